"""`ops.paged_attention`, from chapter 23."""

from typing import Any

from torch import Tensor

from tilebook.core import harness
from tilebook.ops._registration import compile_for_cpu, register

_script = harness.example("ch23_paged_attention")


def _shape_only(q: Tensor, *others: Any) -> Tensor:
    _script.check_paged(q, *others[:4])
    return q.new_empty(q.shape)


def _on_cpu(q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, *rest: Any) -> Any:
    _script.check_paged(q, k_cache, v_cache, page_table, rest[0])
    plan = _script.make_plan(q, k_cache, page_table, compile_for_cpu)
    return _script.launch(plan, q, k_cache, v_cache, page_table, *rest)


_operator = register(
    "paged_attention(Tensor q, Tensor k_cache, Tensor v_cache, Tensor page_table, Tensor lengths,"
    " float? scale=None) -> Tensor",
    on_gpu=_script.paged_attention,
    on_cpu=_on_cpu,
    shape_only=_shape_only,
    advice="it is for decoding, so use tilebook.ops.attention to train",
)


def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
) -> Tensor:
    """Return attention for one query of each sequence, over keys and values that lie in pages.

    `q` is (B, H, D) and each cache is (pages, page size, key heads, D), all float16 or all
    bfloat16. Sequence b has `lengths[b]` tokens, and row b of `page_table` lists their pages in
    order. A length of zero gives zeros. There is no gradient.
    """
    if scale is not None:
        _script.check_options(False, scale)
    return _operator(q, k_cache, v_cache, page_table, lengths, scale)
