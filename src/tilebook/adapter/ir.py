"""Walk TIR, and read the Python line that each statement came from."""

from collections.abc import Iterator
from typing import Any

from tilelang import tvm
from tilelang.ir import get_buffer_span, get_prim_func_span, get_stmt_span
from tilelang.utils import side_effect

from tilebook.core.model import Origin
from tilebook.core.sources import Sources

tirx = tvm.tirx
Node = Any  # TileLang has no type information

_CHILDREN = {
    tirx.For: ("body",),
    tirx.While: ("body",),
    tirx.AttrStmt: ("body",),
    tirx.IfThenElse: ("then_case", "else_case"),
    tirx.SBlockRealize: ("block",),
    tirx.SBlock: ("init", "body"),
}
_HAS_EFFECT = (3, 6)  # TVM's CallEffectKind: it updates state, or it jumps


def children(statement: Node) -> list[Node]:
    if isinstance(statement, tirx.SeqStmt):
        return list(statement.seq)
    found = (getattr(statement, name) for name in _CHILDREN.get(type(statement), ()))
    return [child for child in found if child is not None]


def walk(statement: Node) -> Iterator[Node]:
    """A statement and all the statements inside it, in the order in which they print."""
    pending = [statement]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(children(current))


def statements(module: Node) -> Iterator[Node]:
    for function in module.functions.values():
        yield from walk(function.body)


def find(node: Node, kind: type | tuple[type, ...]) -> list[Node]:
    """Every expression or statement of one class under `node`."""
    found: list[Node] = []
    tirx.stmt_functor.post_order_visit(
        node, lambda child: found.append(child) if isinstance(child, kind) else None
    )
    return found


def operator(statement: Node) -> str:
    """The name of what a statement calls, such as "tl.tileop.copy"; empty if it is no call."""
    if isinstance(statement, tirx.Evaluate) and isinstance(statement.value, tirx.Call):
        return str(getattr(statement.value.op, "name", ""))
    return ""


def callee(expression: Node) -> str:
    """The last part of the name of what an expression calls, such as "copy"; empty if no call."""
    is_call = isinstance(expression, tirx.Call)
    return str(getattr(expression.op, "name", "")).rpartition(".")[2] if is_call else ""


def is_statement(node: Node) -> bool:
    """Whether a call or a store is built for its effect rather than for its value."""
    if isinstance(node, tirx.BufferStore):
        return True
    name = getattr(node.op, "name", "")
    if not name or constant(node.op.get_attr("TCallEffectKind")) not in _HAS_EFFECT:
        return False
    return str(node.dtype) in ("handle", "void", "") or "atomic" in name or "storage_sync" in name


def has_effects(expression: Node) -> bool:
    """Whether it does more than read, as a shuffle does."""
    return bool(side_effect(expression) > tirx.expr.CallEffectKind.ReadState.value)


def constant(expression: Node) -> int | None:
    value = getattr(expression, "value", expression)
    return value if isinstance(value, int) else None


def text(value: object) -> str:
    """A plain string. On TVM's objects `str` gives a subclass, which crashes if it is copied."""
    return "".join(str(value))


def buffers(function: Node) -> Iterator[Node]:
    """The buffers that a function takes or allocates."""
    yield from function.buffer_map.values()
    for statement in walk(function.body):
        if isinstance(statement, tirx.SBlock):
            yield from statement.alloc_buffers
        elif isinstance(statement, tirx.AllocBuffer):
            yield statement.buffer


def location(node: Node) -> tuple[str, int] | None:
    """The file and line in the span of a statement, a buffer or a function."""
    if isinstance(node, tirx.Buffer):
        span = get_buffer_span(node)
    elif isinstance(node, tirx.PrimFunc):
        span = get_prim_func_span(node)
    else:
        span = get_stmt_span(node)
    return None if span is None else (str(span.source_name.name), int(span.line))


def origin(node: Node, sources: Sources) -> Origin | None:
    place = location(node)
    return sources.origin(*place) if place else None


def is_equal(first: Node, second: Node) -> bool:
    """Whether the compiler can prove that two integers are."""
    return bool(tvm.arith.Analyzer().can_prove_equal(first, second))


def is_grid_axis(statement: Node) -> bool:
    """In the traced IR, where a launch is still a nest of loops."""
    binding = statement.thread_binding if isinstance(statement, tirx.For) else None
    return binding is not None and str(binding.thread_tag).startswith("blockIdx")


def is_launch(statement: Node) -> bool:
    return isinstance(statement, tirx.AttrStmt) and statement.attr_key == "thread_extent"
