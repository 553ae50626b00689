"""Find an operator that takes a region otherwise than it was written."""

from collections.abc import Iterator
from contextlib import suppress

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.evaluate import NotAnIndex
from tilebook.analysis.mistakes.subject import Place, Subject, shape
from tilebook.analysis.mistakes.trials import Trials
from tilebook.core.trace import Mistake

_TILE_ATOMICS = {"atomicadd": "atomic_add", "atomicmax": "atomic_max", "atomicmin": "atomic_min"}


def reduced_slices(traced: Subject) -> Iterator[Mistake]:
    """A slice of shared memory is not among these: it has been copied to a fragment."""
    for place in traced.places:
        for access in place.accesses[:2] if place.operator == "reduce" else ():
            whole = shape(access.buffer)
            if access.extents is not None and access.extents != whole and None not in whole:
                name, sizes = traced.name(access.buffer), " × ".join(map(str, whole))
                yield traced.mistake("reduce_slice", place, buffer=name, shape=sizes)
                break


def _differs_by_thread(traced: Subject, expression: Node, seen: frozenset[Node]) -> bool:
    if any(
        callee(traced.bound.get(v)) == "launch_thread_idx" for v in traced.variables(expression)
    ):
        return True
    private = {each.buffer for each in traced.loads(expression)} - seen
    for buffer in (each for each in private if each.scope() in ("local", "local.var")):
        for place in (place for place, access in traced.accesses(buffer) if access.writes):
            parts = (*place.expressions, *place.conditions)
            if place.parallel_loops or any(
                _differs_by_thread(traced, part, seen | private) for part in parts
            ):
                return True
    return False


def _is_for_the_first_thread(traced: Subject, place: Place) -> bool:
    trials = Trials(traced, place)
    threads = (v for v, value in traced.bound.items() if callee(value) == "launch_thread_idx")
    tested = set(threads) & traced.variables(*place.conditions)
    with suppress(NotAnIndex):
        return bool(tested) and all(trials.values(var) <= {0} for var in tested)
    return True


def whole_buffer_atomics(traced: Subject) -> Iterator[Mistake]:
    for place in traced.places:
        if place.operator not in _TILE_ATOMICS:
            continue
        value, target = place.statement.value.args[:2]
        if callee(value) == "region" or any(ir.constant(n) != 1 for n in target.args[2:]):
            continue
        parts = (value, *place.conditions)
        varies = any(_differs_by_thread(traced, part, frozenset()) for part in parts)
        if varies and not _is_for_the_first_thread(traced, place):
            load: tirx.BufferLoad = target.args[0]
            name = traced.name(load.buffer)
            element = f"{name}[{', '.join(map(ir.text, load.indices))}]"
            operator = _TILE_ATOMICS[place.operator]
            yield traced.mistake(
                "atomic_whole_buffer", place, operator=operator, buffer=name, element=element
            )
