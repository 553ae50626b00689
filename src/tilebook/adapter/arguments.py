"""Compare the tensors of a call with a kernel's parameters, as the launch would."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch

from tilebook.adapter import ir
from tilebook.adapter.ir import Node


class View(NamedTuple):
    """A tensor whose strides are not those that its parameter declares."""

    parameter: str
    strides: tuple[int, ...]
    declared: tuple[int, ...]


def _declared(buffer: Node, tensor: torch.Tensor) -> tuple[int, ...]:
    """A stride that is left open is whatever the tensor has."""
    dense = ir.tirx.const(1, "int32")
    found, packed = [], 1
    for axis in reversed(range(tensor.dim())):
        stride = buffer.strides[axis] if buffer.strides else dense
        known = ir.constant(stride)
        if known is None:
            known = packed if ir.is_equal(stride, dense) else tensor.stride(axis)
        found.append(known if tensor.shape[axis] > 1 else tensor.stride(axis))
        dense, packed = dense * buffer.shape[axis], packed * tensor.shape[axis]
    return tuple(reversed(found))


def refused_views(pairs: Iterable[tuple[Node, Any]]) -> Iterator[View]:
    """Of pairs of a buffer and its argument. One of another shape is another mistake."""
    for buffer, tensor in pairs:
        if not isinstance(tensor, torch.Tensor) or tensor.dim() != len(buffer.shape):
            continue
        sizes = zip(map(ir.constant, buffer.shape), tensor.shape, strict=True)
        if tensor.numel() and all(size in (None, given) for size, given in sizes):
            declared = _declared(buffer, tensor)
            if declared != tensor.stride():
                yield View(ir.text(buffer.name), tuple(tensor.stride()), declared)


def paired(function: Node, outputs: Any, arguments: tuple[Any, ...]) -> list[tuple[Node, Any]]:
    """Each tensor parameter with its argument. Those at `outputs` are not passed."""
    outputs = function.attrs.get("tilelang_out_idx", ()) if outputs is None else outputs
    count = len(function.params)
    made = {int(at) % count for at in ([outputs] if isinstance(outputs, int) else outputs)}
    inputs = [each for at, each in enumerate(function.params) if at not in made]
    pairs = zip(inputs, arguments, strict=False) if len(inputs) == len(arguments) else ()
    return [(function.buffer_map[p], given) for p, given in pairs if p in function.buffer_map]
