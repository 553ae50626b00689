"""A function under inspection: its statements, what surrounds each, and what each touches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.mistakes.notes import Tracing
from tilebook.core.model import Origin
from tilebook.core.sources import Sources
from tilebook.core.trace import Mistake

_READ, _WRITE = 1, 2  # the bits of a region's mask


@dataclass(frozen=True, eq=False)
class Access:
    """An element of a buffer, or the region that a tile operation takes."""

    buffer: Node
    corner: tuple[Node, ...]
    extents: tuple[int | None, ...] | None  # None for an element; one is None if not constant
    reads: bool
    writes: bool

    @property
    def is_whole(self) -> bool:
        return self.extents == shape(self.buffer) and None not in (self.extents or ())

    @property
    def long_axes(self) -> list[int]:
        """Those along which a region has more than one element."""
        return [axis for axis, extent in enumerate(self.extents or ()) if extent != 1]


@dataclass(frozen=True, eq=False)
class Place:
    """A statement, with the statements around it and the conditions under which it runs."""

    statement: Node
    around: tuple[Node, ...] = ()
    conditions: tuple[Node, ...] = ()

    @property
    def loops(self) -> list[Node]:
        return [each for each in self.around if isinstance(each, tirx.For)]

    @property
    def parallel_loops(self) -> list[Node]:
        """Without the loop of one iteration that the compiler puts round a lone store."""
        return [
            loop
            for loop in self.loops
            if loop.kind == tirx.ForKind.PARALLEL and ir.constant(loop.extent) != 1
        ]

    def is_in(self, statement: Node) -> bool:
        return any(statement.same_as(each) for each in self.around)

    @cached_property
    def children(self) -> list["Place"]:
        statement, around = self.statement, (*self.around, self.statement)
        tests: list[tuple[Node, ...]] = [()] * len(children := ir.children(statement))
        if isinstance(statement, tirx.IfThenElse | tirx.While):
            tests = [(statement.condition,), (tirx.Not(statement.condition),)]
        return [
            Place(child, around, self.conditions + test)
            for child, test in zip(children, tests, strict=False)
        ]

    def walk(self) -> Iterator["Place"]:
        pending = [self]
        while pending:
            yield (place := pending.pop())
            pending += reversed(place.children)

    @cached_property
    def expressions(self) -> list[Node]:
        """Those of the statement itself, and not of the statements inside it."""
        statement = self.statement
        if isinstance(statement, tirx.BufferStore):
            return [statement.value, *statement.indices]
        if isinstance(statement, tirx.Bind | tirx.Evaluate):
            return [statement.value]
        return [statement.condition] if isinstance(statement, tirx.IfThenElse | tirx.While) else []

    @cached_property
    def accesses(self) -> list[Access]:
        """A tile operation's regions come first, in the order of its arguments."""
        found, corners = [], set()
        for call in (call for each in self.expressions for call in ir.find(each, tirx.Call)):
            if callee(call) == "region":
                load, mask, *extents = call.args
                sizes = tuple(map(ir.constant, extents))
                modes = bool(mask.value & _READ), bool(mask.value & _WRITE)
                found.append(Access(load.buffer, tuple(load.indices), sizes, *modes))
                corners.add(load)
        for load in (load for each in self.expressions for load in ir.find(each, tirx.BufferLoad)):
            if load not in corners:
                found.append(Access(load.buffer, tuple(load.indices), None, True, False))
        if isinstance(store := self.statement, tirx.BufferStore):
            found.append(Access(store.buffer, tuple(store.indices), None, False, True))
        return found

    @cached_property
    def operator(self) -> str:
        """The last part of the name of what the statement calls, such as "copy"."""
        return ir.operator(self.statement).rpartition(".")[2]


def shape(buffer: Node) -> tuple[int | None, ...]:
    return tuple(map(ir.constant, buffer.shape))


class Subject:
    def __init__(self, function: Node, tracing: Tracing, sources: Sources) -> None:
        self.function, self.tracing, self.sources = function, tracing, sources
        self.root = Place(function.body)

    @cached_property
    def places(self) -> list[Place]:
        return list(self.root.walk())

    @cached_property
    def launches(self) -> list[list[Place]]:
        """The statements of each T.Kernel, as it was traced."""
        axes = (place for place in self.places if ir.is_grid_axis(place.statement))
        return [list(at.walk()) for at in axes if not any(map(ir.is_grid_axis, at.around))]

    @cached_property
    def bound(self) -> dict[Node, Node]:
        """The value of each variable that an assignment defines."""
        binds = (each.statement for each in self.places if isinstance(each.statement, tirx.Bind))
        return {bind.var: bind.value for bind in binds}

    @cached_property
    def promises(self) -> list[Node]:
        """The conditions of the function's assertions and assumptions."""
        found = []
        for place in self.places:
            if isinstance(place.statement, tirx.AssertStmt):
                found.append(place.statement.condition)
            elif place.operator == "assume":
                found.append(place.statement.value.args[0])
        return found

    @cached_property
    def sizes(self) -> set[Node]:
        """The variables in the shapes of the parameters."""
        axes = (axis for buffer in self.function.buffer_map.values() for axis in buffer.shape)
        return {var for axis in axes for var in ir.find(axis, tirx.Var)}

    def annotated(self, key: str) -> dict[Node, Node]:
        """All that the function's blocks map under one key of their annotations."""
        blocks = (each.statement for each in self.places if isinstance(each.statement, tirx.SBlock))
        return {k: v for block in blocks for k, v in block.annotations.get(key, {}).items()}

    def accesses(self, buffer: Node) -> Iterator[tuple[Place, Access]]:
        for place in self.places:
            for access in place.accesses:
                if access.buffer.data.same_as(buffer.data):
                    yield place, access

    def variables(self, *expressions: Node) -> set[Node]:
        """The variables that the expressions depend on, directly or through assignments."""
        found: set[Node] = set()
        pending = list(expressions)
        while pending:
            new = set(ir.find(pending.pop(), tirx.Var)) - found
            found |= new
            pending += [self.bound[var] for var in new if var in self.bound]
        return found

    def loads(self, expression: Node) -> list[Node]:
        """The loads in an expression, and in the assignments that it depends on."""
        parts = [self.bound[var] for var in self.variables(expression) if var in self.bound]
        return [load for part in (expression, *parts) for load in ir.find(part, tirx.BufferLoad)]

    def name(self, buffer: Node) -> str:
        """What the user calls a buffer."""
        return self.tracing.names.get(buffer.data) or ir.text(buffer.name)

    def origin(self, place: Place) -> Origin | None:
        """The statement's line, or failing that the line of the nearest one around it."""
        nodes = (place.statement, *reversed(place.around))
        return next(filter(None, (ir.origin(node, self.sources) for node in nodes)), None)

    def line(self, other: Origin | None, seen_from: Origin | None) -> str:
        """How a finding refers to another line: with its file, if that is not the finding's."""
        if other is None:
            return "?"
        if seen_from and seen_from[0] == other[0]:
            return str(other[1])
        return f"{other[1]} of {self.sources.files[other[0]].name}"

    def mistake(self, pattern: str, place: Place, **names: object) -> Mistake:
        return Mistake(pattern, self.origin(place), {k: ir.text(v) for k, v in names.items()})
