"""Give a kernel a gradient: what autograd asks of it, what it keeps, and what can go wrong.

The kernels run on the CPU here, so `--static-only` shows everything.
"""

from _harness import Case, Example, check_case, cpu_runner, preflight

preflight(__name__, __doc__)

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from ch24_layers import Run, new_like, swiglu, torch_norm, torch_swiglu
from ch25_cross_entropy import both_passes, tokens, torch_sample
from ch25_layers_backward import swiglu_backward, swiglu_dgate, views
from ch25_linear_backward import backward_of
from ch25_norm_backward import norm_dweight, norm_dx, rows
from torch import Tensor


@torch.library.custom_op("cookbook::swiglu", mutates_args=())
def swiglu_op(gate: Tensor, up: Tensor) -> Tensor:
    return swiglu(gate, up)


@torch.library.custom_op("cookbook::swiglu_backward", mutates_args=())
def swiglu_backward_op(dy: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    return swiglu_backward(dy, gate, up)


def save(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def backward(ctx: Any, dy: Tensor) -> Any:
    return swiglu_backward_op(dy, *ctx.saved_tensors)


def register() -> None:
    swiglu_op.register_fake(lambda gate, up: new_like(gate))
    swiglu_backward_op.register_fake(lambda dy, gate, up: (new_like(gate), new_like(up)))
    swiglu_op.register_autograd(backward, setup_context=save)


class BareSwiglu(torch.autograd.Function):  # type: ignore[misc]
    """Its backward pass calls the kernel directly, where autograd cannot see it."""

    @staticmethod
    def forward(ctx: Any, gate: Tensor, up: Tensor) -> Tensor:
        ctx.save_for_backward(gate, up)
        return swiglu(gate, up)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> Any:
        return swiglu_backward(*(each.detach() for each in (dy, *ctx.saved_tensors)))


example = Example(__doc__, archs=("sm_80",))


@example.step()
def jacobian() -> None:
    x, dy = torch.tensor([1.0, 2.0, 3.0]), torch.tensor([1.0, 0.0, -2.0])
    y = x.softmax(0)
    J = torch.func.jacrev(lambda x: x.softmax(0))(x)
    print(J)
    print("with J:   ", dy @ J)
    print("without J:", y * (dy - (y * dy).sum()))
    torch.testing.assert_close(dy @ J, y * (dy - (y * dy).sum()))


def saved_megabytes(function: Callable[..., Tensor], *inputs: Tensor) -> int:
    saved: list[Tensor] = []
    with torch.autograd.graph.saved_tensors_hooks(saved.append, lambda _: saved[0]):
        function(*inputs)
    return round(sum({x.untyped_storage(): x.nbytes for x in saved}.values()) / 1e6)


@example.step()
def saved() -> dict[str, int]:
    """For 8,192 tokens of Llama 3 8B. A tensor on the meta device has a shape and no memory."""
    gate, up, logits = (
        torch.empty(8192, N, dtype=torch.bfloat16, device="meta", requires_grad=True)
        for N in (14336, 14336, 128256)
    )
    target = torch.empty(8192, dtype=torch.int64, device="meta")
    return {
        "torch_swiglu": saved_megabytes(torch_swiglu, gate, up),
        "our_swiglu": saved_megabytes(swiglu_op, gate, up),
        "torch_loss": saved_megabytes(F.cross_entropy, logits, target),
        "torch_float_loss": saved_megabytes(F.cross_entropy, logits.float(), target),
    }


@example.step(needs="no gpu")
def checked() -> None:
    gate, up = (torch.randn(4, 64, requires_grad=True) for _ in range(2))
    with cpu_runner().redirected():
        for test, verdict in torch.library.opcheck(swiglu_op, (gate, up)).items():
            print(test, verdict)


@example.step(needs="no gpu")
def errors() -> None:
    pairs: list[tuple[str, Run, Run, Case]] = [
        ("SwiGLU, dgate", swiglu_dgate, backward_of(torch_swiglu), views(8, 1024, 3, 2)),
        ("RMSNorm, dx", norm_dx, backward_of(torch_norm), rows(200, 128)),
        ("RMSNorm, dw", norm_dweight, backward_of(torch_norm, 1), rows(200, 128)),
        ("cross-entropy", both_passes, torch_sample, tokens(8, 50257)),
    ]
    with cpu_runner().redirected():
        for name, ours, theirs, case in pairs:
            print(f"{name:<14}", check_case(ours, theirs, case, "cpu"))


@example.step()
def order_of_a_sum() -> None:
    for a, b, c in [(1e8, -1e8, 1.0), (1e8, 1.0, -1e8)]:
        total = (torch.tensor(a) + torch.tensor(b)) + torch.tensor(c)
        print(f"({a:g} + {b:g}) + {c:g} = {total:g}")


@example.step()
def sum_in_bfloat16() -> None:
    total = torch.zeros((), dtype=torch.bfloat16)
    for _ in range(8192):
        total += 1
    print(total.item())
    assert total == 256


@example.step()
def incoming_strides() -> None:
    y, z = torch.ones(4, 64, requires_grad=True), torch.ones(4, 64)
    for name, loss in {
        "y.square().sum()": y.square().sum(),
        "y.sum()": y.sum(),
        "torch.cat([y, z], 1).square().sum()": torch.cat([y, z], 1).square().sum(),
    }.items():
        (dy,) = torch.autograd.grad(loss, y)
        print(f"{dy.stride()!s:<9} from {name}")


@example.step(needs="no gpu")
def second_derivative() -> None:
    functions: dict[str, Any] = {
        "PyTorch": torch_swiglu,
        "bare kernel": BareSwiglu.apply,
        "operator": swiglu_op,
    }
    for name, function in functions.items():
        g = torch.zeros(64, requires_grad=True)
        with cpu_runner().redirected():
            y = function(g, torch.ones(64)) + g**2
            (first,) = torch.autograd.grad(y.sum(), g, create_graph=True)
        try:
            print(f"{name + ':':<12}", torch.autograd.grad(first.sum(), g)[0][0].item())
        except RuntimeError as error:
            assert name == "operator"
            print(f"{name + ':':<12} RuntimeError: {str(error).split('. Please')[0]}.")


if __name__ == "__main__":
    register()
    raise SystemExit(example.main())
