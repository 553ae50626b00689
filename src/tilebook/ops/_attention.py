"""`ops.attention` and `ops.attention_varlen`, from chapter 22, with chapter 26's gradients."""

from functools import partial
from typing import Any, Literal, overload

from torch import Tensor

from tilebook.core import harness
from tilebook.ops._registration import Function, Gradient, compile_for_cpu, register

_script = harness.example("ch22_attention")
_backward = harness.example("ch26_attention_backward")


def _batched_shapes(q: Tensor, k: Tensor, v: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    _script.check_heads(q, k, v, "B, H, S, D")
    results: tuple[Tensor, Tensor] = _script.new_results(q)
    return results


def _batched_on_cpu(q: Tensor, k: Tensor, v: Tensor, *options: Any) -> Any:
    _script.check_heads(q, k, v, "B, H, S, D")
    kernel = _script.kernel_for(_script.batched_attention, q, compile_for_cpu)
    return _script.launch_batched(kernel, q, k, v, *options)


def _check_packed(q: Tensor, k: Tensor, v: Tensor, *starts: Tensor) -> None:
    _script.check_heads(q, k, v, "tokens, H, D")
    _script.check_starts(q, *starts)


def _packed_shapes(q: Tensor, *others: Any) -> Any:
    _check_packed(q, *others[:4])
    return _script.new_packed_results(q)


def _packed_on_cpu(q: Tensor, *others: Any) -> Any:
    tensors, options = (q, *others[:4]), others[6:]
    _check_packed(*tensors)
    kernel = _script.kernel_for(_script.packed_attention, q, compile_for_cpu)
    return _script.launch_packed(kernel, *tensors, *options)


def _register_backward(name: str, parameters: str) -> Function:
    tensors = "Tensor dout, Tensor q, Tensor k, Tensor v, Tensor out, Tensor lse"
    function = getattr(_backward, name)
    return register(
        f"{name}({tensors}, {parameters}) -> (Tensor, Tensor, Tensor)",
        on_gpu=function,
        on_cpu=partial(function, build=compile_for_cpu),
        shape_only=lambda dout, q, k, v, *_: _backward.new_gradients(q, k, v),
    )


_batched_backward = _register_backward(
    "attention_backward", "bool causal, float? scale, SymInt? window, Tensor? dlse"
)
_packed_backward = _register_backward(
    "attention_varlen_backward",
    "Tensor cu_seqlens_q, Tensor cu_seqlens_k, bool causal, float? scale",
)


def _save_batched(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(*inputs[:3], *output)
    ctx.options = inputs[3:]


def _batched_gradients(ctx: Any, dout: Tensor, dlse: Tensor) -> tuple[Tensor | None, ...]:
    return *_batched_backward(dout, *ctx.saved_tensors, *ctx.options, dlse), None, None, None


def _save_packed(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(*inputs[:3], *output, *inputs[3:5])
    ctx.mark_non_differentiable(output[1])  # only the backward pass sees this LSE
    ctx.options = inputs[7:]


def _packed_gradients(ctx: Any, dout: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    return *_packed_backward(dout, *ctx.saved_tensors, *ctx.options), *[None] * 6


_batched = register(
    "attention(Tensor q, Tensor k, Tensor v, bool causal=False, float? scale=None,"
    " SymInt? window=None) -> (Tensor, Tensor)",
    on_gpu=partial(_script.attention, return_lse=True),
    on_cpu=_batched_on_cpu,
    shape_only=_batched_shapes,
    gradient=Gradient(_save_batched, _batched_gradients),
    autocast="lower",
)
_packed = register(
    "attention_varlen(Tensor q, Tensor k, Tensor v, Tensor cu_seqlens_q, Tensor cu_seqlens_k,"
    " SymInt max_seqlen_q, SymInt max_seqlen_k, bool causal=False, float? scale=None)"
    " -> (Tensor, Tensor)",
    on_gpu=partial(_script.attention_varlen, return_lse=True),
    on_cpu=_packed_on_cpu,
    shape_only=_packed_shapes,
    gradient=Gradient(_save_packed, _packed_gradients),
    autocast="lower",
)


@overload
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = ...,
    scale: float | None = ...,
    window: int | None = ...,
    return_lse: Literal[False] = ...,
) -> Tensor: ...
@overload
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = ...,
    scale: float | None = ...,
    window: int | None = ...,
    *,
    return_lse: Literal[True],
) -> tuple[Tensor, Tensor]: ...
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
    return_lse: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """Return `softmax(q @ k.mT * scale) @ v`, and with `return_lse` each row's log-sum-exp too.

    `q` is (B, H, Sq, D), and `k` and `v` are (B, key heads, Sk, D), all float16 or all bfloat16.
    Query i stands at key i + Sk - Sq. With `causal` it sees no later key, and with `window` only
    the `window` keys that end there. A query that sees none gives zeros.
    """
    _script.check_options(causal, scale, **{} if window is None else {"window": window})
    out, lse = _batched(q, k, v, causal, scale, window)
    return (out, lse) if return_lse else out


def attention_varlen(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """Return `attention` for each of the sequences that lie end to end in (tokens, H, D) tensors.

    Sequence s has the rows from `cu_seqlens[s]` up to `cu_seqlens[s + 1]`. Rows after the last
    sequence give zeros. The two maximum lengths do not affect the result.
    """
    _script.check_options(causal, scale, max_seqlen_q=max_seqlen_q, max_seqlen_k=max_seqlen_k)
    sequences = cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k
    return _packed(q, k, v, *sequences, causal, scale)[0]
