"""Find a softmax in which a mask can hide a whole row, so that infinity is taken from itself."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.evaluate import NotAnIndex, Values, real_constant
from tilebook.analysis.mistakes.subject import Place, Subject
from tilebook.analysis.mistakes.trials import Trials
from tilebook.core.trace import Mistake

_COMPARISONS = (tirx.LT, tirx.LE, tirx.GT, tirx.GE, tirx.EQ, tirx.NE)
NO_KEYS = (0, -1)  # as a length or a flag, and as the index in an unused slot


def _choices(expression: Node) -> list[tuple[Node, Node, Node]]:
    calls = (each for each in ir.find(expression, tirx.Call) if callee(each) == "if_then_else")
    selects = ir.find(expression, tirx.Select)
    return [
        *(tuple(call.args) for call in calls),
        *((each.condition, each.true_value, each.false_value) for each in selects),
    ]


def _hidden_if(traced: Subject, place: Place) -> Node | None:
    """The condition on which a store in a parallel loop gives minus infinity."""
    value = place.statement.value
    if real_constant(value) == -np.inf:
        loops = {loop.loop_var for loop in place.parallel_loops}
        tests = [each for each in place.conditions if traced.variables(each) & loops]
        return tirx.all(*tests) if tests else None
    parts = [value, *(traced.bound[v] for v in traced.variables(value) if v in traced.bound)]
    for test, kept, otherwise in (choice for part in parts for choice in _choices(part)):
        if real_constant(otherwise) == -np.inf:
            return tirx.Not(test)
        if real_constant(kept) == -np.inf:
            return test
    return None


def _is_guarded(traced: Subject, places: list[Place], mask: Place, maximum: Node) -> bool:
    """Whether anything might give the maximum a floor, or mend the row afterwards."""
    for place in places:
        later = places.index(place) > places.index(mask)
        for part in place.expressions:
            tests = [*ir.find(part, _COMPARISONS), *ir.find(part, tirx.Max)]
            sides = [side for test in tests for side in (test.a, test.b)]
            numbers = [real_constant(side) for side in sides if "float" in str(side.dtype)]
            uses_it = any(load.buffer.same_as(maximum) for load in traced.loads(part))
            is_test = ir.find(part, _COMPARISONS) and numbers
            is_floor = uses_it and any(number is not None for number in numbers)
            names = set(map(callee, ir.find(part, tirx.Call)))
            mends = _choices(part) and any(each.writes for each in place.accesses)
            if later and (is_test or is_floor or mends or names & {"isnan", "isinf", "isfinite"}):
                return True
        if any(each.writes and each.buffer.same_as(maximum) for each in place.accesses):
            value = place.statement.value
            start = value.args[1] if place.operator == "fill" else value
            is_merge = isinstance(value, tirx.Max) and later
            if place.operator != "reduce" and not is_merge and real_constant(start) != -np.inf:
                return True
    return False


def _subtraction(traced: Subject, places: list[Place], maximum: Node, tile: Node) -> Place | None:
    for place in places:
        for each in (each for part in place.expressions for each in ir.find(part, tirx.Sub)):
            left, right = ({load.buffer for load in traced.loads(x)} for x in (each.a, each.b))
            if tile in left and maximum in right:
                return place
    return None


def _stored(places: list[Place], trials: Trials, row: Values, rows: int | None) -> Values:
    """The trials whose row reaches a tensor. One that only pads a tile may be NaN."""
    kept = np.ones(trials.count, bool)
    for place in places:
        for access in (a for a in place.accesses if a.writes and a.buffer.scope() == "global"):
            loops = place.parallel_loops
            given = {loop.loop_var: np.int64(0) for loop in loops}
            given |= {loop.loop_var: row for loop in loops[:1] if ir.constant(loop.extent) == rows}
            extents = list(access.extents or ())
            along = extents.index(rows) if rows in extents else None
            for axis, (at, size) in enumerate(zip(access.corner, access.buffer.shape, strict=True)):
                kept &= trials.given(at, given) + (row if axis == along else 0) < trials(size)
            for condition in place.conditions:
                kept &= trials.given(condition, given).astype(bool)
    return kept


def _hides_a_row(
    traced: Subject, places: list[Place], mask: Place, hidden: Node, axis: int, data: int | None
) -> bool:
    """`data` stands for every integer that the kernel loads."""
    loops = {loop.loop_var: ir.constant(loop.extent) for loop in mask.parallel_loops}
    indices = list(mask.statement.indices)
    column = indices.pop(axis)
    if not (width := loops.get(column)) or width != ir.constant(mask.statement.buffer.shape[axis]):
        return False
    trials = Trials(traced, mask, data=data)
    row = trials(indices[-1]) if indices else np.int64(0)
    empty = np.all(trials.given(hidden, {column: np.arange(width)[:, None]}), axis=0)
    for loop in mask.loops:  # a running maximum is finite from the first key that a row sees
        if loop.kind not in (tirx.ForKind.PARALLEL, tirx.ForKind.THREAD_BINDING):
            empty = empty & (trials(loop.loop_var) == trials(loop.min))
    for condition in (c for c in mask.conditions if column not in traced.variables(c)):
        empty = empty & trials(condition).astype(bool)
    rows = loops.get(indices[-1]) if indices else None
    return bool(np.any(empty & _stored(places, trials, row, rows) & trials.reached(surely=False)))


def _samples(traced: Subject, hidden: Node) -> tuple[int | None, ...]:
    if not traced.loads(hidden):
        return (None,)
    tests = ir.find(hidden, _COMPARISONS)
    slots = any(traced.loads(each.a) and ir.constant(each.b) in NO_KEYS for each in tests)
    return NO_KEYS if slots else NO_KEYS[:1]


def masked_rows(traced: Subject) -> Iterator[Mistake]:
    for places in traced.launches:
        for at, reduction in enumerate(places):
            if reduction.operator != "reduce" or reduction.statement.value.args[2].value != "max":
                continue
            tile, maximum = (each.buffer for each in reduction.accesses[:2])
            axis = int(reduction.statement.value.args[3])
            subtraction = _subtraction(traced, places[at:], maximum, tile)
            for mask in places[:at] if subtraction else ():
                store = mask.statement
                if not isinstance(store, tirx.BufferStore) or not store.buffer.same_as(tile):
                    continue
                hidden = _hidden_if(traced, mask)
                if hidden is None or _is_guarded(traced, places, mask, maximum):
                    continue
                for data in _samples(traced, hidden):
                    with suppress(NotAnIndex):
                        if subtraction and _hides_a_row(traced, places, mask, hidden, axis, data):
                            yield traced.mistake(
                                "empty_row" if data is None else "empty_row_from_data",
                                subtraction,
                                tile=traced.name(tile),
                                maximum=traced.name(maximum),
                                line=traced.line(traced.origin(mask), traced.origin(subtraction)),
                            )
                            break
