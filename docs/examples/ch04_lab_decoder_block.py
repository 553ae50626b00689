"""Lab 3, a transformer's decoder block, built from the book's kernels.

`decoder_block(x, *weights)` is RMSNorm, causal attention, a second RMSNorm and a SwiGLU layer, with
a residual connection around each half. It has no position encoding and no KV cache. Each stage is
checked alone, and then the whole block.
"""

from _harness import Case, Example, preflight

preflight(__name__, __doc__)

from typing import NamedTuple

import torch
import torch.nn.functional as F
from ch04_lab_first_kernel import swiglu
from ch04_lab_fused_operator import EPS, add_rms_norm
from ch13_gemm import matmul
from ch14_fused_linear import linear
from ch14_rmsnorm import rms_norm
from ch16_attention_steps import tiled
from ch16_flash_attention import flash_attention_forward
from torch import Tensor

D = 64  # the size of a head


class Weights(NamedTuple):
    """E is the size of a token's vector, and I the size of the SwiGLU layer's inside."""

    norm_1: Tensor  # (E,)
    qkv: Tensor  # (3E, E): a row for each output, as `linear` wants
    qkv_bias: Tensor  # (3E,)
    out: Tensor  # (E, E): this and the rest have a column for each output, as `matmul` wants
    norm_2: Tensor  # (E,)
    gate: Tensor  # (E, I)
    up: Tensor  # (E, I)
    down: Tensor  # (I, E)


def random_weights(E: int, inside: int) -> Weights:
    """A sum of n random terms grows as √n, so dividing by √n keeps every tensor near 1."""
    return Weights(
        norm_1=1 + torch.randn(E) / 10,
        qkv=torch.randn(3 * E, E) / E**0.5,
        qkv_bias=torch.randn(3 * E) / 10,
        out=torch.randn(E, E) / E**0.5,
        norm_2=1 + torch.randn(E) / 10,
        gate=torch.randn(E, inside) / E**0.5,
        up=torch.randn(E, inside) / E**0.5,
        down=torch.randn(inside, E) / inside**0.5,
    )


def split_heads(qkv: Tensor) -> Tensor:
    """From (B, S, 3E) to (3, B, H, S, D). It is a view: nothing is copied."""
    return qkv.unflatten(2, (3, -1, D)).permute(2, 0, 3, 1, 4)


def join_heads(heads: Tensor) -> Tensor:
    """From (B, H, S, D) to (B, S, E)."""
    return heads.transpose(1, 2).flatten(2)


def torch_project(x: Tensor, *weights: Tensor) -> Tensor:
    w = Weights(*weights)
    return F.linear(F.rms_norm(x, w.norm_1.shape, w.norm_1, EPS), w.qkv, w.qkv_bias)


def torch_attend(qkv: Tensor, *weights: Tensor) -> Tensor:
    q, k, v = split_heads(qkv)
    heads = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    return join_heads(heads) @ Weights(*weights).out


def torch_feed_forward(attended: Tensor, x: Tensor, *weights: Tensor) -> Tensor:
    w, h = Weights(*weights), x + attended
    normed = F.rms_norm(h, w.norm_2.shape, w.norm_2, EPS)
    return h + (F.silu(normed @ w.gate) * (normed @ w.up)) @ w.down


def torch_block(x: Tensor, *weights: Tensor) -> Tensor:
    qkv = torch_project(x, *weights)
    return torch_feed_forward(torch_attend(qkv, *weights), x, *weights)


def project(x: Tensor, *weights: Tensor) -> Tensor:
    w = Weights(*weights)
    normed = rms_norm(x.flatten(0, 1), w.norm_1, EPS)
    return linear(normed, w.qkv, w.qkv_bias, "none").unflatten(0, x.shape[:2])


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    if q.is_cuda:
        return flash_attention_forward(q, k, v, causal=True)
    # The CPU cannot run that kernel's thread-level code. The plain one needs whole tiles.
    S = q.shape[2]
    padded = (F.pad(t, (0, 0, 0, -S % 128)).contiguous() for t in (q, k, v))
    return tiled(*padded, causal=True)[:, :, :S]


def attend(qkv: Tensor, *weights: Tensor) -> Tensor:
    joined = join_heads(attention(*split_heads(qkv)))
    return matmul(joined.flatten(0, 1), Weights(*weights).out).view(joined.shape)


def feed_forward(attended: Tensor, x: Tensor, *weights: Tensor) -> Tensor:
    w = Weights(*weights)
    h, normed = add_rms_norm(attended.flatten(0, 1), x.flatten(0, 1), w.norm_2)
    inside = swiglu(matmul(normed, w.gate), matmul(normed, w.up))
    return (h + matmul(inside, w.down)).view(x.shape)


def decoder_block(x: Tensor, *weights: Tensor) -> Tensor:
    """Apply one block to CUDA tokens of shape (B, S, E). It records no gradient."""
    if x.ndim != 3 or x.shape[2] % D:
        raise ValueError(f"x must be (B, S, E) with E a multiple of {D}, not {tuple(x.shape)}")
    qkv = project(x, *weights)
    return feed_forward(attend(qkv, *weights), x, *weights)


def tokens(B: int, S: int, E: int, inside: int, widths: tuple[int, ...] = (1,)) -> Case:
    """One float16 input for each of `widths`, that many times E wide, and then the weights."""

    def inputs() -> list[Tensor]:
        given = [torch.randn(B, S, width * E) for width in widths]
        return [t.half() for t in (*given, *random_weights(E, inside))]

    return Case(f"{B}x{S}x{E} float16", inputs)


example = Example(__doc__)


@example.step()
def sizes() -> None:
    x, *weights = (t.double() for t in tokens(2, 70, 128, 352).make("cpu"))
    qkv = torch_project(x, *weights)
    attended = torch_attend(qkv, *weights)
    y = torch_feed_forward(attended, x, *weights)
    for name, t in {"x": x, "qkv": qkv, "attended": attended, "y": y}.items():
        print(f"{name:<9}{tuple(t.shape)!s:<14} root mean square {t.square().mean().sqrt():.1f}")


@example.step()
def causality() -> None:
    x, *weights = (t.double() for t in tokens(2, 70, 128, 352).make("cpu"))
    changed = x.clone()
    changed[:, 50] += 1
    moved = (torch_block(changed, *weights) - torch_block(x, *weights)).abs().amax((0, 2)) > 1e-9
    print(f"Changing token 50 changes {moved.sum()} outputs, from {moved.nonzero().min()} on.")
    assert moved.tolist() == [False] * 50 + [True] * 20


example.check(project, torch_project, [tokens(2, 70, 128, 352)])
example.check(attend, torch_attend, [tokens(2, 70, 128, 352, widths=(3,))])
example.check(feed_forward, torch_feed_forward, [tokens(2, 70, 128, 352, widths=(1, 1))])
WHOLE = [tokens(2, 70, 128, 352), tokens(1, 1, 128, 352), tokens(1, 300, 128, 352)]
example.check(decoder_block, torch_block, WHOLE)

LARGE = (4, 2048, 2048, 5632)
example.bench(project, torch_project, {"torch": torch_project}, [tokens(*LARGE)])
example.bench(attend, torch_attend, {"torch": torch_attend}, [tokens(*LARGE, widths=(3,))])
example.bench(
    feed_forward, torch_feed_forward, {"torch": torch_feed_forward}, [tokens(*LARGE, widths=(1, 1))]
)
example.bench(
    decoder_block, torch_block, {"torch": torch_block}, [tokens(*LARGE), tokens(1, 16, 2048, 5632)]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
