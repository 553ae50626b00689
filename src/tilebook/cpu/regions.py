"""The operands of tile operators, and loops over their elements."""

import dataclasses
from collections.abc import Callable, Sequence

from tvm import tirx

from tilebook.cpu import plain
from tilebook.cpu.context import Context
from tilebook.cpu.errors import Unsupported
from tilebook.cpu.expressions import array_of, rewrite, rewrite_all, vector_safe
from tilebook.cpu.memory import Array
from tilebook.cpu.plain import Buffer, Expr, Stmt

_WIDENINGS = {("float16", "float32"): "FROM_FLOAT16", ("bfloat16", "float32"): "FROM_BFLOAT16"}

Indices = Sequence[Expr]


@dataclasses.dataclass(frozen=True)
class Region:
    """A box of an array's elements, indexed from its corner."""

    name: str
    array: Array
    corner: Indices
    extents: Indices
    buffer: Buffer = None

    def moved(self, indices: Indices) -> list[Expr]:
        """The array's own indices of an element."""
        pairs = zip(self.corner, indices, strict=True)
        return [tirx.Add(plain.int64(start), index) for start, index in pairs]

    def offset(self, indices: Indices) -> Expr:
        return self.array.offset(self.moved(indices))

    def load(self, indices: Indices) -> Expr:
        return self.array.load(self.offset(indices))

    def store(self, indices: Indices, value: Expr) -> Stmt:
        return self.array.store(self.offset(indices), value)

    def update(self, combine: str, indices: Indices, value: Expr) -> Stmt:
        return tirx.Evaluate(self.array.update(combine, self.offset(indices), value))

    @property
    def long_extents(self) -> list[Expr]:
        return [extent for extent in self.extents if not plain.is_one(extent)]

    def spread(self, indices: Indices) -> list[Expr]:
        """Indices for every axis, from those for the axes that are longer than one."""
        given = iter(indices)
        return [plain.int64(0) if plain.is_one(extent) else next(given) for extent in self.extents]


def is_region(node: Expr) -> bool:
    return isinstance(node, tirx.Call) and plain.operator_name(node) == "region"


def region_of(context: Context, node: Expr) -> Region:
    if is_region(node):
        first, _, *extents = node.args
    elif isinstance(node, tirx.BufferLoad):
        first, extents = node, [tirx.const(1)] * len(node.indices)
    else:
        raise Unsupported(f"{node} as the operand of a tile operator")
    corner = [index.base if isinstance(index, tirx.Ramp) else index for index in first.indices]
    extents = [plain.simplified(extent) for extent in extents]
    return Region(
        first.buffer.name,
        array_of(context, first.buffer),
        rewrite_all(context, corner),
        [extent if plain.is_one(extent) else rewrite(context, extent) for extent in extents],
        first.buffer,
    )


def for_each(context: Context, extents: Indices, body: Callable[[list[Expr]], Stmt]) -> Stmt:
    indices = [context.variable("int64") for _ in extents]
    nest = body(indices)
    for index, extent in reversed(list(zip(indices, extents, strict=True))):
        nest = plain.loop(index, plain.int64(extent), nest)
    return nest


def temporary(context: Context, name: str, dtype: str, shape: Indices) -> tuple[Stmt, Region]:
    allocation, array = context.allocate(name, dtype, shape)
    return allocation, Region(name, array, [0] * len(shape), shape)


def dense(
    context: Context, name: str, dtype: str, shape: Indices, value: Callable[[list[Expr]], Expr]
) -> tuple[Stmt, Region]:
    """A temporary tile with `value` of its indices in each element."""
    allocation, tile = temporary(context, name, dtype, shape)
    filling = for_each(context, shape, lambda at: tile.store(at, value(at)))
    return plain.sequence([allocation, filling]), tile


def _has_plain_rows(region: Region) -> bool:
    array = region.array
    if (
        not region.extents
        or plain.is_one(region.extents[-1])
        or array.capacity is not None
        or array.watch
    ):
        return False
    return plain.is_one(plain.simplified(plain.int64(array.strides[-1])))


def _window(region: Region, outer: Indices) -> Expr:
    """The region's last two long axes, at these indices of its other long axes."""
    array, zero = region.array, plain.int64(0)
    inner = [axis for axis, extent in enumerate(region.extents) if not plain.is_one(extent)][-2:]
    at = region.moved(region.spread([*outer, zero, zero]))
    axes = [(at[axis], array.shape[axis], array.strides[axis]) for axis in inner]
    down, across = (plain.call("handle", "axis", *each) for each in [(0, 1, 0), *axes][-2:])
    offset = array.offset([zero if axis in inner else index for axis, index in enumerate(at)])
    return plain.call("handle", "window", array.data, offset, down, across)


def transfer(context: Context, source: Region, destination: Region, extents: Indices) -> Stmt:
    """Copy along the long axes: by rows in `support.cc` where it can, and else by elements."""
    before, after = source.array.dtype, destination.array.dtype
    widening = "SAME" if before == after else _WIDENINGS.get((before, after))
    apart = not source.array.data.same_as(destination.array.data)
    if not (widening and apart and _has_plain_rows(source) and _has_plain_rows(destination)):

        def move(at: Indices) -> Stmt:
            value = vector_safe(context, source.load(source.spread(at)), before, after)
            return destination.store(destination.spread(at), value)

        return for_each(context, extents, move)
    function = f"copy<{plain.number_format(after)}, {widening}>"
    rest = *[1, *extents][-2:], source.array.padding
    return for_each(
        context,
        extents[:-2],
        lambda at: plain.do(function, _window(destination, at), _window(source, at), *rest),
    )
