"""`ops.cross_entropy`, from chapter 25."""

from typing import Any, Literal

from torch import Tensor

from tilebook.core import harness
from tilebook.ops._registration import Gradient, register_planned

_script = harness.example("ch25_cross_entropy")


def _shape_only(logits: Tensor, target: Tensor, _: int = -100, reduction: str = "mean") -> Any:
    _script.check_loss(logits, target)
    return _script.new_results(logits, reduction)


_backward = register_planned(
    _script,
    "cross_entropy_backward(Tensor dloss, Tensor logits, Tensor target, Tensor stats,"
    " Tensor divisor, int ignore_index) -> Tensor",
    lambda dloss, logits, *_: logits.new_empty(logits.shape),
)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    logits, target, ctx.ignore_index, _ = inputs
    ctx.save_for_backward(logits, target, *output[1:])
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)  # or each of those two costs a launch, to fill in zeros


def _gradients(ctx: Any, dloss: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
    dlogits = None if dloss is None else _backward(dloss, *ctx.saved_tensors, ctx.ignore_index)
    return dlogits, None, None, None


_operator = register_planned(
    _script,
    'cross_entropy(Tensor logits, Tensor target, int ignore_index=-100, str reduction="mean")'
    " -> (Tensor, Tensor, Tensor)",
    _shape_only,
    gradient=Gradient(_save, _gradients),
)


def cross_entropy(
    logits: Tensor,
    target: Tensor,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
) -> Tensor:
    """Return `F.cross_entropy` over the last axis, in float32. No probabilities are stored.

    `logits` is (..., V), and `target` is (...) and holds classes. A row whose target is
    `ignore_index` has no loss and no gradient, and does not count in the mean.
    """
    _script.check_options(ignore_index, reduction)
    return _operator(logits, target, ignore_index, reduction)[0]
