"""The small operators of a language model, from chapter 24."""

from functools import partial

import torch
from torch import Tensor

from tilebook.core import harness
from tilebook.ops import _layer_gradients as gradients
from tilebook.ops._registration import register_planned

_script = harness.example("ch24_layers")
_training = harness.example("ch25_layers_backward")
_register = partial(register_planned, _script)


def _embedding_shape(tokens: Tensor, weight: Tensor) -> Tensor:
    _script.check_embedding(tokens, weight)
    return weight.new_empty((*tokens.shape, weight.shape[1]))


def _norm_shape(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    _script.check_norm(weight, eps, x=x)
    return x.new_empty(x.shape)


def _add_norm_shape(
    x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6
) -> tuple[Tensor, Tensor]:
    _script.check_norm(weight, eps, x=x, residual=residual)
    return x.new_empty(x.shape), x.new_empty(x.shape)


def _rope_shape(q: Tensor, *others: Tensor) -> Tensor:
    _script.check_rope(q, *others)
    return q.new_empty(q.shape)


def _plain_rope_shape(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    _training.check_rope(x, positions, frequencies)
    return x.new_empty(x.shape)


def _swiglu_shape(gate: Tensor, up: Tensor) -> Tensor:
    _script.check_rows(gate=gate, up=up)
    return gate.new_empty(gate.shape)


def _softmax_shape(x: Tensor) -> Tensor:
    _script.check_rows(x=x)
    return x.new_empty(x.shape)


def _argmax_shape(x: Tensor) -> Tensor:
    _script.check_argmax(x)
    return x.new_empty(x.shape[:-1], dtype=torch.int64)


_embedding = _register(
    "embedding(Tensor tokens, Tensor weight) -> Tensor",
    _embedding_shape,
    gradient=gradients.EMBEDDING,
)
_rms_norm = _register(
    "rms_norm(Tensor x, Tensor weight, float eps=1e-06) -> Tensor",
    _norm_shape,
    gradient=gradients.RMS_NORM,
    autocast="widest",
)
_add_rms_norm = _register(
    "add_rms_norm(Tensor x, Tensor residual, Tensor weight, float eps=1e-06) -> (Tensor, Tensor)",
    _add_norm_shape,
    gradient=gradients.ADD_RMS_NORM,
    autocast="widest",
)
_rope_and_cache = _register(
    "rope_and_cache(Tensor q, Tensor k, Tensor v, Tensor positions, Tensor frequencies,"
    " Tensor(a!) k_cache, Tensor(b!) v_cache, Tensor slots) -> Tensor",
    _rope_shape,
    advice="use tilebook.ops.rope to train",
)
_rope = register_planned(
    _training,
    "rope(Tensor x, Tensor positions, Tensor frequencies) -> Tensor",
    _plain_rope_shape,
    gradient=gradients.ROPE,
)
_swiglu = _register(
    "swiglu(Tensor gate, Tensor up) -> Tensor",
    _swiglu_shape,
    gradient=gradients.SWIGLU,
    autocast="widest",
)
_softmax = _register("softmax(Tensor x) -> Tensor", _softmax_shape, gradient=gradients.SOFTMAX)
_argmax = _register("argmax(Tensor x) -> Tensor", _argmax_shape)


def _checked(eps: float) -> float:
    """The dispatcher would refuse another type in its own terms."""
    if not isinstance(eps, int | float):
        raise TypeError(f"eps must be a number, not {type(eps).__name__}")
    return eps


def embedding(tokens: Tensor, weight: Tensor) -> Tensor:
    """Return `weight[tokens]`, as `F.embedding` does. A token that is not a row gives NaN."""
    return _embedding(tokens, weight)


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    """Return `x / sqrt(mean(x², -1) + eps) * weight`, computed in float32 and rounded once."""
    return _rms_norm(x, weight, _checked(eps))


def add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6
) -> tuple[Tensor, Tensor]:
    """Return `x + residual` and the `rms_norm` of that sum, for rows of up to 16,384."""
    total, normalized = _add_rms_norm(x, residual, weight, _checked(eps))
    return total, normalized


def rope(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    """Apply the rotary embedding to `x`, which is (tokens, H, D). It has a gradient for `x`.

    Elements i and i + D/2 of token t turn by `positions[t] * frequencies[i]`.
    """
    return _rope(x, positions, frequencies)


def rope_and_cache(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    positions: Tensor,
    frequencies: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    slots: Tensor,
) -> Tensor:
    """Apply the rotary embedding to `q` and `k`, put `k` and `v` in the caches, and return `q`.

    `q` is (tokens, H, D), `k` and `v` are (tokens, key heads, D), and the caches are (pages, page
    size, key heads, D). Elements i and i + D/2 of token t turn by `positions[t] * frequencies[i]`.
    The token is stored in page `slots[t] // page size`, or nowhere if there is no such page.
    """
    return _rope_and_cache(q, k, v, positions, frequencies, k_cache, v_cache, slots)


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """Return `F.silu(gate) * up`, computed in float32 and rounded once."""
    return _swiglu(gate, up)


def softmax(x: Tensor) -> Tensor:
    """Return `torch.softmax(x, -1)`, computed in float32 and rounded once."""
    return _softmax(x)


def argmax(x: Tensor) -> Tensor:
    """Return `torch.argmax(x, -1)`: the first column that holds each row's largest value."""
    return _argmax(x)
