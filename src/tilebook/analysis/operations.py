"""List a traced kernel's buffers and the statements that use them, to account for an error."""

import math
from collections.abc import Iterator
from typing import Any

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, tirx
from tilebook.adapter.lowering import pass_options
from tilebook.core.sources import Sources
from tilebook.core.trace import Declaration, Operation


def _sizes(expressions: Node) -> tuple[int | str, ...]:
    return tuple(ir.text(each) if ir.constant(each) is None else int(each) for each in expressions)


def _threads(function: Node) -> dict[Node, int]:
    """The block size of the T.Kernel in which each buffer is allocated."""
    found: dict[Node, int] = {}
    for block in ir.walk(function.body):
        if isinstance(block, tirx.SBlock) and "tl.launch_threads" in block.annotations:
            size = math.prod(ir.constant(n) or 0 for n in block.annotations["tl.launch_threads"])
            for inner in ir.walk(block):
                found |= dict.fromkeys(getattr(inner, "alloc_buffers", ()), size)
    return found


def _declarations(function: Node, sources: Sources) -> dict[Node, Declaration]:
    threads = _threads(function)
    return {
        buffer: Declaration(
            name=ir.text(buffer.name),
            scope=ir.text(buffer.scope()),
            dtype=ir.text(buffer.dtype),
            element_bits=int(buffer.dtype.bits * buffer.dtype.lanes),
            shape=_sizes(buffer.shape),
            strides=_sizes(buffer.strides),
            threads=threads.get(buffer) or None,
            origin=ir.origin(buffer, sources),
        )
        for buffer in ir.buffers(function)
    }


def _operations(
    function: Node, declared: dict[Node, Declaration], sources: Sources
) -> Iterator[Operation]:
    for statement in ir.walk(function.body):
        if isinstance(statement, tirx.BufferStore):
            name, parts = "store", [statement.value]
            buffers = [statement.buffer]
        elif name := ir.operator(statement):
            parts, buffers = list(statement.value.args), []
        else:
            continue
        for part in parts:  # the operand itself is met last, after the loads in its indices
            buffers += [load.buffer for load in reversed(ir.find(part, tirx.BufferLoad))]
        operands = tuple(declared[each] for each in buffers if each in declared)
        name = name.rpartition(".")[2]
        axis = ir.constant(parts[3]) if name == "reduce" else None
        yield Operation(name, operands, ir.origin(statement, sources), axis)


def inventory(function: Node | None, sources: Sources) -> dict[str, Any]:
    """Fields of `Facts`. There is no function if tracing failed."""
    if function is None:
        return {}
    declared = _declarations(function, sources)
    return {
        "buffers": tuple(declared.values()),
        "operations": tuple(_operations(function, declared, sources)),
        "pass_options": pass_options(),
    }
