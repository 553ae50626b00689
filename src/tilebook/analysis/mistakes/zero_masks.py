"""Find a mask that multiplies by zero what may be NaN or infinite."""

from collections.abc import Iterator

import numpy as np

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.evaluate import real_constant
from tilebook.analysis.mistakes.subject import Place, Subject
from tilebook.core.trace import Mistake


def _writers(traced: Subject, buffer: Node) -> list[Place]:
    return [place for place, access in traced.accesses(buffer) if access.writes]


def _mask(traced: Subject, factor: Node, depth: int = 4) -> Node | None:
    """The condition that makes a factor zero or one."""
    if str(factor.dtype) == "bool":
        return traced.bound.get(factor, factor)
    inner = None
    if isinstance(factor, tirx.Select) or callee(factor) == "if_then_else":
        is_select = isinstance(factor, tirx.Select)
        parts = (
            (factor.condition, factor.true_value, factor.false_value) if is_select else factor.args
        )
        test, *values = parts
        inner = test if set(map(real_constant, values)) == {0, 1} else None
    elif isinstance(factor, tirx.Cast):
        inner = factor.value
    elif isinstance(factor, tirx.Sub) and real_constant(factor.a) == 1:
        inner = factor.b
    elif isinstance(factor, tirx.Var):
        inner = traced.bound.get(factor)
    elif isinstance(factor, tirx.BufferLoad) and factor.buffer.scope() != "global":
        stores = [each.statement for each in _writers(traced, factor.buffer)]
        if len(stores) == 1 and isinstance(stores[0], tirx.BufferStore):
            inner = stores[0].value
    return None if inner is None or not depth else _mask(traced, inner, depth - 1)


def _positions(traced: Subject, condition: Node) -> bool:
    """Whether it compares a position in a tile with a length that comes with the call."""
    loops = {each.loop_var for each in ir.find(traced.function.body, tirx.For)}
    for test in ir.find(condition, (tirx.LT, tirx.LE, tirx.GT, tirx.GE)):
        if "int" not in str(test.a.dtype):
            continue
        for position, length in ((test.a, test.b), (test.b, test.a)):
            is_given = traced.loads(length) or traced.variables(length) & {*traced.function.params}
            if is_given and traced.variables(position) & loops and not traced.loads(position):
                return True
    return False


def _tensors(traced: Subject, value: Node, seen: set[Node]) -> Iterator[Node]:
    """The floating-point tensors whose elements reach a value with no choice on the way."""
    parts = [value, *(traced.bound[v] for v in traced.variables(value) if v in traced.bound)]
    if any("if_then_else" in map(callee, ir.find(part, tirx.Call)) for part in parts):
        return
    for buffer in dict.fromkeys(load.buffer for load in traced.loads(value)):
        if buffer in seen or "float" not in str(buffer.dtype):
            continue
        seen.add(buffer)
        if buffer.scope() == "global":
            yield buffer
        else:
            for writer in (each for each in _writers(traced, buffer) if not each.conditions):
                yield from _tensors(traced, writer.statement.value, seen)


def multiplied_masks(traced: Subject) -> Iterator[Mistake]:
    for place in traced.places:
        products = (each for part in place.expressions for each in ir.find(part, tirx.Mul))
        for product in (each for each in products if "float" in str(each.dtype)):
            for factor, other in ((product.a, product.b), (product.b, product.a)):
                if (condition := _mask(traced, factor)) is None:
                    continue
                if real_constant(other) in (np.inf, -np.inf):
                    yield traced.mistake("zero_times_infinity", place)
                elif _positions(traced, condition) and not any(map(traced.loads, place.conditions)):
                    names = [f"`{traced.name(each)}`" for each in _tensors(traced, other, set())]
                    if names:
                        yield traced.mistake(
                            "zero_times_padding", place, tensors=" or ".join(names)
                        )
