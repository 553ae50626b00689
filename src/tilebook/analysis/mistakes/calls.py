"""Find what is wrong with how a kernel is called or tuned, though the kernel is right."""

from collections.abc import Iterable, Iterator
from typing import Any

from tilebook.adapter import ir
from tilebook.adapter.arguments import refused_views
from tilebook.adapter.ir import Node, tirx
from tilebook.analysis.mistakes.subject import Subject
from tilebook.core.model import Origin
from tilebook.core.trace import Mistake


def views(pairs: Iterable[tuple[Node, Any]], origin: Origin | None) -> Iterator[Mistake]:
    for view in refused_views(pairs):
        yield Mistake("strided_view", origin, {k: str(v) for k, v in view._asdict().items()})


def _tensors(traced: Subject, expression: Node, seen: set[Node]) -> Iterator[Node]:
    """The tensors from which an integer comes, directly or by way of other buffers."""
    for buffer in dict.fromkeys(load.buffer for load in traced.loads(expression)):
        if buffer not in seen and "int" in str(buffer.dtype):
            seen.add(buffer)
            writers = [place for place, access in traced.accesses(buffer) if access.writes]
            if buffer.scope() == "global" and not writers:
                yield buffer
            for place in writers:
                yield from _tensors(traced, place.statement.value, seen)


def invented_lengths(traced: Subject) -> Iterator[Mistake]:
    """For a kernel that is tuned on made-up inputs: a loop whose length is one of them."""
    seen: set[Node] = set()
    for place in traced.places:
        each = place.statement
        is_work = isinstance(each, tirx.IfThenElse) and ir.find(each, tirx.For)
        if isinstance(each, tirx.For | tirx.While) or is_work:
            length = each.extent if isinstance(each, tirx.For) else each.condition
            for tensor in _tensors(traced, length, seen):
                yield traced.mistake("invented_lengths", place, tensor=traced.name(tensor))
