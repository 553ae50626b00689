"""`ops.linear`, from chapter 21, and its gradients, from chapter 25."""

from typing import Any

from torch import Tensor

from tilebook.core import harness
from tilebook.ops._registration import Gradient, compile_for_cpu, register, register_planned

_script = harness.example("ch21_linear")
_backward = harness.example("ch25_linear_backward")


def _shape_only(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    _script.check_linear(x, weight, bias)
    return x.new_empty((*x.shape[:-1], weight.shape[0]))


def _on_cpu(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    _script.check_linear(x, weight, bias)
    return _script.launch(_script.make_plan(x, weight, compile_for_cpu), x, weight, bias)


_of_x = register_planned(
    _backward,
    "linear_backward_x(Tensor dy, Tensor weight) -> Tensor",
    lambda dy, weight: dy.new_empty((*dy.shape[:-1], weight.shape[1])),
)
_of_weight = register_planned(
    _backward,
    "linear_backward_weight(Tensor dy, Tensor x) -> Tensor",
    lambda dy, x: dy.new_empty((dy.shape[-1], x.shape[-1])),
)
_of_bias = register_planned(
    _backward, "linear_backward_bias(Tensor dy) -> Tensor", lambda dy: dy.new_empty(dy.shape[-1])
)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, _ = inputs  # each is needed only for the other's gradient
    ctx.save_for_backward(x if weight.requires_grad else None, weight if x.requires_grad else None)


def _gradients(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
    x, weight = ctx.saved_tensors
    return (
        None if weight is None else _of_x(dy, weight),
        None if x is None else _of_weight(dy, x),
        _of_bias(dy) if any(ctx.needs_input_grad[2:]) else None,
    )


_operator = register(
    "linear(Tensor x, Tensor weight, Tensor? bias=None) -> Tensor",
    on_gpu=_script.linear,
    on_cpu=_on_cpu,
    shape_only=_shape_only,
    gradient=Gradient(_save, _gradients),
    autocast="lower",
)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `x @ weight.T + bias`, as `torch.nn.functional.linear` does.

    `x` is (..., K), `weight` is (N, K) and `bias` is (N,), all float16 or all bfloat16. Sums are
    taken in float32. The result is contiguous.
    """
    return _operator(x, weight, bias)
