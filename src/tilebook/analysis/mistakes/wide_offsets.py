"""Find an offset into a very large tensor that is computed in 32 bits."""

from collections.abc import Iterator
from contextlib import suppress

from tilebook.adapter import ir, offsets
from tilebook.adapter.ir import Node, tirx
from tilebook.analysis.evaluate import NotAnIndex
from tilebook.analysis.mistakes.subject import Place, Subject
from tilebook.analysis.mistakes.trials import Trials
from tilebook.core.trace import Mistake


def wrapped_constants(traced: Subject, lowered: Subject) -> Iterator[Mistake]:
    """By now a pipeline's first and last steps have constant indices, and TMA's copies none."""
    if not any(map(offsets.is_vast, traced.function.buffer_map.values())):
        return
    known, seen = offsets.fixed_variables(lowered.function.body), set()
    for place in lowered.places:
        for part in () if place.children else [place.statement]:
            for buffer, meant, got in offsets.wrapped_offsets(part, known):
                name = traced.name(buffer)
                if (key := (name, lowered.origin(place))) not in seen:
                    seen.add(key)
                    figures = {"meant": f"{meant:,}", "got": f"{got:,}"}
                    yield lowered.mistake("wrapped_constant", place, tensor=name, **figures)


def _terms(index: Node) -> Iterator[Node]:
    if isinstance(index, tirx.Add):
        yield from (*_terms(index.a), *_terms(index.b))
    else:
        yield from _terms(index.value) if isinstance(index, tirx.Cast) else [index]


def _definitions(traced: Subject, term: Node) -> Iterator[Place]:
    """Where a variable is given its value, if the compiler cannot paste that into the index."""
    if isinstance(term, tirx.BufferLoad) and term.buffer.scope() == "local.var":
        yield from (place for place, access in traced.accesses(term.buffer) if access.writes)
    elif term in traced.bound and traced.loads(term):
        binds = (each for each in traced.places if isinstance(each.statement, tirx.Bind))
        yield from (each for each in binds if each.statement.var.same_as(term))


def _overflows(traced: Subject, place: Place) -> bool:
    value = getattr(place.statement, "value", None)
    if value is None or str(value.dtype) != "int32" or not ir.find(value, tirx.Mul):
        return False
    with suppress(NotAnIndex):
        return max(Trials(traced, place).values(value), default=0) >= offsets.INT32_LIMIT
    return True  # it scales data, to reach along an axis that 32 bits cannot span


def narrow_variables(traced: Subject) -> Iterator[Mistake]:
    for access in (access for place in traced.places for access in place.accesses):
        for index, size in zip(access.corner, access.buffer.shape, strict=False):
            if (length := ir.constant(size) or 0) > offsets.INT32_LIMIT:
                for place in (at for term in _terms(index) for at in _definitions(traced, term)):
                    if _overflows(traced, place):
                        name = traced.name(access.buffer)
                        yield traced.mistake(
                            "narrow_offset", place, tensor=name, size=f"{length:,}"
                        )
