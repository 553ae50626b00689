"""The gradients of the small operators, from chapter 25: what each saves, and what it calls."""

from typing import Any

from torch import Tensor

from tilebook.core import harness
from tilebook.ops._registration import Gradient, refused, register_planned

_layers = harness.example("ch25_layers_backward")
Gradients = tuple[Tensor | None, ...]


def _like(*tensors: Tensor) -> tuple[Tensor, ...]:
    return tuple(each.new_empty(each.shape) for each in tensors)


_norm_backward = register_planned(
    harness.example("ch25_norm_backward"),
    "rms_norm_backward(Tensor dy, Tensor x, Tensor weight, float eps, Tensor? dsum)"
    " -> (Tensor, Tensor)",
    lambda dy, x, weight, *_: _like(x, weight),
)
_swiglu_backward = register_planned(
    _layers,
    "swiglu_backward(Tensor dy, Tensor gate, Tensor up) -> (Tensor, Tensor)",
    lambda dy, gate, up: _like(gate, up),
)
_softmax_backward = register_planned(
    _layers, "softmax_backward(Tensor dy, Tensor y) -> Tensor", lambda dy, y: y.new_empty(y.shape)
)
_embedding_backward = register_planned(
    _layers,
    "embedding_backward(Tensor dy, Tensor tokens, SymInt V) -> Tensor",
    lambda dy, tokens, V: dy.new_empty((V, dy.shape[-1])),
)
_rope_backward = register_planned(
    _layers,
    "rope_backward(Tensor dy, Tensor positions, Tensor frequencies) -> Tensor",
    lambda dy, *_: dy.new_empty(dy.shape),
)


def _save_norm(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, ctx.eps = inputs
    ctx.save_for_backward(x, weight)


def _norm(ctx: Any, dy: Tensor) -> Gradients:
    return *_norm_backward(dy, *ctx.saved_tensors, ctx.eps, None), None


def _save_sum(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    _, _, weight, ctx.eps = inputs
    ctx.save_for_backward(output[0], weight)
    ctx.set_materialize_grads(False)  # an unused result gives None, not a tensor of zeros to read


def _add_norm(ctx: Any, dsum: Tensor | None, dy: Tensor | None) -> Gradients:
    if dy is None:
        return dsum, dsum, None, None
    dx, dweight = _norm_backward(dy, *ctx.saved_tensors, ctx.eps, dsum)
    return dx, dx, dweight, None


def _save_tokens(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(inputs[0])
    ctx.V = inputs[1].shape[0]


def _rope(ctx: Any, dy: Tensor) -> Gradients:
    positions, frequencies = ctx.saved_tensors
    message = "tilebook.ops.rope has no gradient for frequencies: detach them"
    of_frequencies = refused(message, dy, frequencies) if ctx.needs_input_grad[2] else None
    return _rope_backward(dy, positions, frequencies), None, of_frequencies


RMS_NORM = Gradient(_save_norm, _norm)
ADD_RMS_NORM = Gradient(_save_sum, _add_norm)
SWIGLU = Gradient(
    lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
    lambda ctx, dy: _swiglu_backward(dy, *ctx.saved_tensors),
)
SOFTMAX = Gradient(
    lambda ctx, inputs, output: ctx.save_for_backward(output),
    lambda ctx, dy: _softmax_backward(dy, *ctx.saved_tensors),
)
EMBEDDING = Gradient(
    _save_tokens, lambda ctx, dy: (None, _embedding_backward(dy, *ctx.saved_tensors, ctx.V))
)
ROPE = Gradient(lambda ctx, inputs, output: ctx.save_for_backward(*inputs[1:]), _rope)
