"""Ask TileLang for the offset that it gives an element, and compare that with the true one."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tilelang import tvm

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, tirx

INT32_LIMIT = 2**31


class Wrapped(NamedTuple):
    """The constant part of an offset, in elements."""

    buffer: Node
    meant: int
    got: int


def _strides(buffer: Node) -> list[int | None]:
    if buffer.strides:
        return list(map(ir.constant, buffer.strides))
    strides: list[int | None] = [1]
    for size in map(ir.constant, reversed(buffer.shape[1:])):
        strides.insert(0, size and strides[0] and size * strides[0])
    return strides


def fixed_variables(body: Node) -> dict[Node, Node]:
    """The integers that the compiler replaces by constants: named ones, and loops of one step."""
    known: dict[Node, Node] = {}
    for each in ir.walk(body):
        if isinstance(each, tirx.For) and ir.constant(each.extent) == 1:
            var, value = each.loop_var, each.min
        elif isinstance(each, tirx.Bind) and "int" in str(each.var.dtype):
            var, value = each.var, each.value
        else:
            continue
        if isinstance(value := _simplified(value, known), tirx.IntImm):
            known[var] = value
    return known


def _simplified(index: Node, known: Mapping[Node, Node]) -> Node:
    return tvm.arith.Analyzer().simplify(tirx.stmt_functor.substitute(index, dict(known)))


def _wrapped(access: Node, known: Mapping[Node, Node]) -> Wrapped | None:
    buffer = access.buffer
    terms = [
        (ir.constant(_simplified(index, known)) or 0, stride or 0)
        for index, stride in zip(access.indices, _strides(buffer), strict=True)
    ]
    if (meant := sum(index * stride for index, stride in terms)) < INT32_LIMIT:
        return None
    constants = [
        tirx.const(index if stride else 0, size.dtype)
        for (index, stride), size in zip(terms, buffer.shape, strict=True)
    ]
    got = ir.constant(buffer.offset_of(constants)[0])
    return None if got in (None, meant) else Wrapped(buffer, meant, got or 0)


def is_vast(buffer: Node) -> bool:
    """Whether a constant index could have an offset that needs more than 32 bits."""
    sizes = (ir.constant(size) or INT32_LIMIT for size in buffer.shape)
    reach = sum((n - 1) * (step or 0) for n, step in zip(sizes, _strides(buffer), strict=False))
    return bool(buffer.scope() == "global" and reach >= INT32_LIMIT)


def wrapped_offsets(node: Node, known: Mapping[Node, Node]) -> Iterator[Wrapped]:
    """Of the accesses under a statement. `known` is from `fixed_variables`."""
    for access in ir.find(node, (tirx.BufferLoad, tirx.BufferStore)):
        if is_vast(access.buffer) and (found := _wrapped(access, known)):
            yield found
