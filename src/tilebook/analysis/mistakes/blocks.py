"""Find two blocks of one launch that touch the same element of a tensor, when order matters.

A finding has a witness: two blocks and an element, found among a sample of the iterations.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.evaluate import NotAnIndex, Values, evaluate
from tilebook.analysis.mistakes.subject import Access, Place, Subject
from tilebook.analysis.mistakes.trials import Trials
from tilebook.analysis.mistakes.updates import is_update
from tilebook.core.trace import Mistake

SAMPLES = 2048
# With these a kernel may order its blocks itself, or skip a statement with no `if` round it.
_OWN_ORDER = (
    "sync_grid",
    "sync_global",
    "cluster",
    "atomic_load",
    "atomic_store",
    "_ret_",
    "loop_break",
    "break_loop",
    "continue_loop",
    "thread_return",
    "call_extern",
)
Key = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Touch:
    traced: Subject
    place: Place
    access: Access
    how: Literal["reads", "stores", "adds"]
    axes: tuple[Node, ...]  # the grid's variables

    @cached_property
    def samples(self) -> list[tuple[Key, Key, Key]]:
        """The dynamic size and the element; the block; and the step within the block."""
        trials, access = Trials(self.traced, self.place, SAMPLES), self.access
        with suppress(NotAnIndex):
            if None in (extents := access.extents or (1,) * len(access.corner)):
                return []
            within = [trials.below(extent) for extent in extents]
            element = [trials(at) + step for at, step in zip(access.corner, within, strict=True)]
            inside = np.ones(SAMPLES, bool)
            for at, size in zip(element, access.buffer.shape, strict=True):
                inside &= (at >= 0) & (at < trials(size))
            others = self.traced.variables(*access.corner) - {*self.axes, *self.traced.bound}
            steps = [trials(var) for var in sorted(others, key=str)]
            parts = [trials.size, *element], list(map(trials, self.axes)), [*within, *steps]
            kept = inside & trials.reached(surely=True)
            rows = (map(tuple, np.stack(part, 1)[kept].tolist()) for part in parts)
            return list(dict.fromkeys(zip(*rows, strict=True)))
        return []


def _touches(traced: Subject, places: list[Place], axes: tuple[Node, ...]) -> Iterator[_Touch]:
    for place in places:
        calls = [call for each in place.expressions for call in ir.find(each, tirx.Call)]
        is_atomic = "atomic" in place.operator
        pointees = [call.args[0] for call in calls if callee(call) in ("access_ptr", "address_of")]
        chooses = any(callee(call) == "if_then_else" for call in calls)
        for access in (each for each in place.accesses if each.buffer.scope() == "global"):
            if any(access.buffer.same_as(getattr(each, "buffer", None)) for each in pointees):
                if is_atomic:
                    yield _Touch(traced, place, access, "adds", axes)
            elif access.writes:
                yield _Touch(traced, place, access, "adds" if is_atomic else "stores", axes)
            elif not chooses:
                yield _Touch(traced, place, access, "reads", axes)


def _sources(traced: Subject, place: Place) -> list[Node]:
    """Every expression on which what a statement stores may depend."""
    found, pending, seen = [], [place], {place}
    while pending:
        at = pending.pop()
        parts = [*at.expressions, *(() if at is place else at.conditions)]
        parts += [loop.extent for loop in at.loops if at is not place]
        parts += [traced.bound[var] for var in traced.variables(*parts) if var in traced.bound]
        found += parts
        for buffer in {load.buffer for part in parts for load in ir.find(part, tirx.BufferLoad)}:
            if buffer.scope() != "global":
                writers = {each for each, access in traced.accesses(buffer) if access.writes} - seen
                seen |= writers
                pending += writers
    return found


def _store_different_values(touch: _Touch, blocks: tuple[Key, Key]) -> bool:
    """Whether the two blocks load what they store from different places."""
    traced = touch.traced
    both = dict(zip(touch.axes, np.array(blocks).T, strict=True))

    def value_of(var: Node) -> Values:
        if var in both:
            return both[var]
        depends = var in traced.bound and traced.variables(var) & both.keys()
        return evaluate(traced.bound[var], value_of) if depends else np.int64(1)

    loads = (load for part in _sources(traced, touch.place) for load in traced.loads(part))
    tensors = (load for load in loads if load.buffer.scope() == "global")
    for index in (index for load in tensors for index in load.indices):
        with suppress(NotAnIndex):
            if len(np.unique(evaluate(index, value_of))) > 1:
                return True
    return False


def _witness(first: _Touch, second: _Touch) -> tuple[Key, Key, Key] | None:
    """An element, a block that touches it at `first`, and another that does at `second`."""
    same = first is second  # tiles that overlap may hold the same values, so the steps must agree
    seen: dict[tuple[Key, Key], set[Key]] = {}
    for element, block, step in first.samples:
        seen.setdefault((element, step if same else ()), set()).add(block)
    pairs: dict[tuple[Key, Key], Key] = {}
    for element, block, step in sorted(second.samples):
        for other in sorted(seen.get((element, step if same else ()), set()) - {block}):
            if not same:
                return element[1:], other, block
            pairs.setdefault((other, block), element[1:])
    for blocks, element in itertools.islice(pairs.items(), 4):
        if _store_different_values(first, blocks):
            return element, min(blocks), max(blocks)
    return None


def _race(store: _Touch, other: _Touch) -> Mistake | None:
    if not (witness := _witness(store, other)):
        return None
    traced = store.traced
    element, one, another = (", ".join(map(str, each)) for each in witness)
    is_update = other.place is store.place and other.how == "reads"
    return traced.mistake(
        "blocks_update" if is_update else f"block_{other.how}",
        store.place,
        tensor=traced.name(store.access.buffer),
        element=element,
        one=f"({one})" if "," in one else one,
        another=f"({another})" if "," in another else another,
        line=traced.line(traced.origin(other.place), traced.origin(store.place)),
    )


def _is_looked_up(traced: Subject, index: Node) -> bool:
    if isinstance(index, tirx.Var) and index in traced.bound:
        return _is_looked_up(traced, traced.bound[index])
    if isinstance(index, tirx.Cast):
        return _is_looked_up(traced, index.value)
    return isinstance(index, tirx.BufferLoad)


def _scatters_an_update(store: _Touch) -> bool:
    """As `Y[Index[block]] += x` does. There is no witness, since only the data can tell."""
    traced, place, corner = store.traced, store.place, store.access.corner
    if not (isinstance(place.statement, tirx.BufferStore) and is_update(traced, place)):
        return False
    if any(_is_looked_up(traced, index) for index in corner):
        plain = [index for index in corner if not _is_looked_up(traced, index)]
        # A test on other data may pick one block for each element.
        own = {load.buffer for index in corner for load in traced.loads(index)}
        tested = {load.buffer for test in place.conditions for load in traced.loads(test)}
        hidden = traced.variables(*corner) - traced.variables(*plain)
        return bool(hidden & set(store.axes)) and tested <= own
    return False


def races_between_blocks(traced: Subject) -> Iterator[Mistake]:
    for places in traced.launches:
        calls = ir.find(places[0].statement, (tirx.Call, tirx.While))
        if any(isinstance(c, tirx.While) or any(w in callee(c) for w in _OWN_ORDER) for c in calls):
            continue
        axes = tuple(each.statement.loop_var for each in places if ir.is_grid_axis(each.statement))
        touches = list(_touches(traced, places, axes))
        blamed = set()
        for store in (each for each in touches if each.how == "stores"):
            buffer = store.access.buffer
            others = [each for each in touches if each.access.buffer.same_as(buffer)]
            others.sort(key=lambda each: (each.how != "adds", each.how != "reads"))
            races = filter(None, (_race(store, other) for other in others))
            if buffer not in blamed and (race := next(races, None)):
                blamed.add(buffer)
                yield race
            elif buffer not in blamed and _scatters_an_update(store):
                blamed.add(buffer)
                yield traced.mistake("blocks_scatter", store.place, tensor=traced.name(buffer))
