"""FlashAttention's forward pass, causal or not, for any sequence length.

`flash_attention_forward(q, k, v)` takes (B, H, S, D) tensors in float16 or bfloat16, with D of
64 or 128. The S x S matrix of scores never exists: each block keeps one tile of it in registers.
B, H, S and the scale are run-time values, so changing them costs no compilation.
"""

from _harness import (
    Case,
    Example,
    check_device,
    check_tensors,
    dtype_name,
    lowering,
    no_spills,
    packed,
    preflight,
    uses,
)

preflight(__name__, __doc__)

import math
from collections.abc import Callable

import tilelang
import tilelang.language as T
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

# Each warp owns whole rows of both products, so the first one's result is already in the
# registers where the second one needs its input.
FULL_ROW = T.GemmWarpPolicy.FullRow


@tilelang.jit(pass_configs={"tl.enable_fast_math": True})  # exp2 becomes one instruction
def flash_attention(
    D: int = 128,
    causal: bool = False,
    dtype: str = "float16",
    block_M: int = 128,
    block_N: int = 64,
    stages: int = 2,
    threads: int = 256,
) -> T.PrimFunc:
    heads, S = T.dynamic("heads"), T.dynamic("S")

    @T.prim_func
    def flash_attention(
        Q: T.Tensor((heads, S, D), dtype),
        K: T.Tensor((heads, S, D), dtype),
        V: T.Tensor((heads, S, D), dtype),
        Out: T.Tensor((heads, S, D), dtype),
        scale: T.float32,  # positive, and includes log2(e) so that exp can be exp2
    ):
        with T.Kernel(T.ceildiv(S, block_M), heads, threads=threads) as (bx, head):
            Q_shared = T.alloc_shared((block_M, D), dtype)
            K_shared = T.alloc_shared((block_N, D), dtype)
            V_shared = T.alloc_shared((block_N, D), dtype)
            Out_shared = T.alloc_shared((block_M, D), dtype)
            scores = T.alloc_fragment((block_M, block_N), "float32")
            probs = T.alloc_fragment((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, D), "float32")
            row_max = T.alloc_fragment((block_M,), "float32")
            old_max = T.alloc_fragment((block_M,), "float32")
            rescale = T.alloc_fragment((block_M,), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")

            # Late queries see the most keys when causal, so their blocks start first.
            m0 = (T.ceildiv(S, block_M) - 1 - bx) * block_M
            keys = T.min(m0 + block_M, S) if causal else S
            T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
            T.clear(acc)
            T.clear(row_sum)
            T.fill(row_max, -T.infinity("float32"))

            for n in T.Pipelined(T.ceildiv(keys, block_N), num_stages=stages):
                T.copy(K[head, n * block_N : (n + 1) * block_N, :], K_shared)
                T.gemm(
                    Q_shared, K_shared, scores, transpose_B=True, policy=FULL_ROW, clear_accum=True
                )
                # Only a tile on the diagonal, or one that hangs over the end, needs a mask.
                if (n + 1) * block_N > (m0 if causal else S):
                    for i, j in T.Parallel(block_M, block_N):
                        visible = n * block_N + j <= (m0 + i if causal else S - 1)
                        scores[i, j] = T.if_then_else(visible, scores[i, j], -T.infinity("float32"))

                # Online softmax: bring what has been summed so far to the new maximum.
                T.copy(row_max, old_max)
                T.reduce_max(scores, row_max, dim=1, clear=False)
                for i in T.Parallel(block_M):
                    rescale[i] = T.exp2((old_max[i] - row_max[i]) * scale)
                    row_sum[i] *= rescale[i]
                for i, j in T.Parallel(block_M, block_N):
                    scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i] * scale)
                T.reduce_sum(scores, row_sum, dim=1, clear=False)
                T.copy(scores, probs)
                for i, j in T.Parallel(block_M, D):
                    acc[i, j] *= rescale[i]

                T.copy(V[head, n * block_N : (n + 1) * block_N, :], V_shared)
                T.gemm(probs, V_shared, acc, policy=FULL_ROW)

            for i, j in T.Parallel(block_M, D):
                acc[i, j] /= row_sum[i]
            T.copy(acc, Out_shared)
            T.copy(Out_shared, Out[head, m0 : m0 + block_M, :])

    return flash_attention


def tiling(arch: str, D: int = 128) -> dict[str, int]:
    """The defaults fit the 99 KB of shared memory of every GPU since Ampere. Hopper has more."""
    return {"block_N": 128} if arch == "sm_90a" else {}


MAX_HEADS = 65535  # a grid is at most this many blocks tall


def flash_attention_forward(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    sm_scale: float | None = None,
) -> torch.Tensor:
    """Return softmax(q kᵀ · sm_scale) v for CUDA tensors of one shape. It records no gradient.

    `sm_scale` defaults to 1 / sqrt(D). An input that is not contiguous is copied first.
    """
    check_tensors((torch.float16, torch.bfloat16), rank=4, q=q, k=k, v=v)
    if not q.shape == k.shape == v.shape:
        shapes = f"q {tuple(q.shape)}, k {tuple(k.shape)} and v {tuple(v.shape)}"
        raise ValueError(f"q, k and v must have one shape (B, H, S, D), not {shapes}")
    B, H, S, D = q.shape
    if D not in (64, 128):
        raise ValueError(f"the head size D must be 64 or 128, not {D}")
    scale = 1 / math.sqrt(D) if sm_scale is None else float(sm_scale)
    if not math.isfinite(scale):
        raise ValueError(f"sm_scale must be finite, not {sm_scale}")
    device = check_device(q=q, k=k, v=v)
    out = q.new_empty(q.shape)
    if q.numel() == 0:
        return out

    # The kernel takes the maximum before it scales, which is right only for a positive scale.
    if scale < 1e-30:
        q, scale = (-q, -scale) if scale < -1e-30 else (q * scale, 1.0)
    tensors = [packed(x).view(B * H, S, D) for x in (q, k, v, out)]
    with torch.cuda.device(device):
        tiles = tiling(lowering(device), D)
        kernel = flash_attention(D, bool(causal), dtype_name(q.dtype), **tiles)
        for head in range(0, B * H, MAX_HEADS):
            kernel(*(x[head : head + MAX_HEADS] for x in tensors), scale * math.log2(math.e))
    return out


def reference(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    causal: bool = False,
    sm_scale: float | None = None,
) -> torch.Tensor:
    # One sequence at a time, because in float64 PyTorch does build the S x S matrix.
    out = torch.empty_like(q)
    for b in range(len(q)):
        qb, kb, vb = (x[b : b + 1].contiguous() for x in (q, k, v))
        out[b] = scaled_dot_product_attention(qb, kb, vb, is_causal=causal, scale=sm_scale)[0]
    return out


def library(backend: SDPBackend) -> Callable[..., torch.Tensor]:
    def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(q, k, v, is_causal=causal)

    return attention


def qkv(B: int, H: int, S: int, D: int, causal: bool, dtype: torch.dtype = torch.float16) -> Case:
    return Case(
        f"{B}x{H}x{S}x{D} {dtype_name(dtype)}" + " causal" * causal,
        lambda: [torch.randn(B, H, S, D, dtype=dtype) for _ in "qkv"],
        {"causal": causal},
        flops=4 * B * H * S * S * D / (2 if causal else 1),
    )


def growing_keys() -> list[torch.Tensor]:
    """Each tile of keys raises the row maximum, so every step has to rescale."""
    q, k, v = torch.randn(3, 1, 2, 1000, 128)
    return [q.half(), (k * torch.linspace(1, 16, 1000)[:, None]).half(), v.half()]


example = Example(__doc__)
CLAIMS = [
    uses("mma.sync", on="sm_80"),
    uses("cp.async.cg", on="sm_80"),
    uses("wgmma.mma_async", on="sm_90a"),
    uses("cp.async.bulk.tensor", on="sm_90a"),
    uses("ex2.approx"),
    no_spills(),
]
example.kernel("flash_attention", flash_attention, tiling, claims=CLAIMS)
example.kernel(
    "flash_attention_causal_64",
    flash_attention,
    lambda arch: {"D": 64, "causal": True, "dtype": "bfloat16", **tiling(arch, 64)},
    claims=CLAIMS,
)
example.check(
    flash_attention_forward,
    reference,
    [
        *(qkv(2, 3, 1000, D, causal) for D in (64, 128) for causal in (False, True)),
        *(qkv(2, 3, S, 128, causal) for S in (1, 65, 256) for causal in (False, True)),
        qkv(1, 2, 333, 64, True, torch.bfloat16),
        qkv(1, 2, 333, 128, False, torch.bfloat16),
        qkv(0, 2, 16, 64, False),
        Case("growing keys", growing_keys),
        Case("sm_scale=0.02", growing_keys, {"sm_scale": 0.02, "causal": True}),
        Case("(B, S, H, D) views", lambda: torch.randn(3, 2, 200, 4, 64).half().transpose(2, 3)),
    ],
)
example.bench(
    flash_attention_forward,
    reference,
    {"cudnn": library(SDPBackend.CUDNN_ATTENTION), "flash2": library(SDPBackend.FLASH_ATTENTION)},
    [
        *(qkv(4, 2048 // D, 4096, D, causal) for D in (64, 128) for causal in (False, True)),
        qkv(4, 16, 4096, 128, False, torch.bfloat16),
    ],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
