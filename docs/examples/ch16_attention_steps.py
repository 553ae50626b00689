"""Attention from three lines of PyTorch to one tiled kernel, with its memory, time and error.

The kernel is for study: float16, and S a multiple of 128. The one to use is in
ch16_flash_attention.py.
"""

from _harness import Case, Example, build_kernel, fails_with, no_spills, preflight, uses

preflight(__name__, __doc__)

import math
from typing import Any

import tilelang
import tilelang.language as T
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

FULL_ROW = T.GemmWarpPolicy.FullRow


def naive(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    scores = (q / math.sqrt(q.shape[-1])) @ k.mT
    if causal:
        future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device).triu(1)
        scores.masked_fill_(future, -math.inf)
    return torch.softmax(scores, dim=-1) @ v


def tiled_in_pytorch(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    """What one block does: some queries, against 64 keys and values at a time."""
    row_max = q.new_full((len(q), 1), -math.inf)
    row_sum = q.new_zeros(len(q), 1)
    acc = torch.zeros_like(q)
    for k_tile, v_tile in zip(k.split(64), v.split(64), strict=True):
        scores = q @ k_tile.T / math.sqrt(q.shape[-1])
        old_max, row_max = row_max, torch.maximum(row_max, scores.amax(1, keepdim=True))
        rescale = torch.exp(old_max - row_max)
        probs = torch.exp(scores - row_max)
        row_sum = row_sum * rescale + probs.sum(1, keepdim=True)
        acc = acc * rescale + probs @ v_tile
    return acc / row_sum


@tilelang.jit(out_idx=[3], pass_configs={"tl.enable_fast_math": True})
def tiled_attention(
    D: int = 128,
    causal: bool = False,
    skip: bool = True,
    block_M: int = 128,
    block_N: int = 64,
    stages: int = 2,
    threads: int = 256,
    policy: int = FULL_ROW,
) -> T.PrimFunc:
    heads, S = T.dynamic("heads"), T.dynamic("S")
    scale = math.log2(math.e) / math.sqrt(D)  # exp(x / sqrt(D)) is exp2(x * scale)

    @T.prim_func
    def attention(
        Q: T.Tensor((heads, S, D), "float16"),
        K: T.Tensor((heads, S, D), "float16"),
        V: T.Tensor((heads, S, D), "float16"),
        Out: T.Tensor((heads, S, D), "float16"),
    ):
        with T.Kernel(T.ceildiv(S, block_M), heads, threads=threads) as (bx, head):
            Q_shared = T.alloc_shared((block_M, D), "float16")
            K_shared = T.alloc_shared((block_N, D), "float16")
            V_shared = T.alloc_shared((block_N, D), "float16")
            scores = T.alloc_fragment((block_M, block_N), "float32")
            probs = T.alloc_fragment((block_M, block_N), "float16")
            acc = T.alloc_fragment((block_M, D), "float32")
            row_max = T.alloc_fragment((block_M,), "float32")
            old_max = T.alloc_fragment((block_M,), "float32")
            rescale = T.alloc_fragment((block_M,), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")

            m0 = bx * block_M
            T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
            T.fill(row_max, -T.infinity("float32"))
            T.clear(row_sum)
            T.clear(acc)

            steps = T.ceildiv(m0 + block_M if causal and skip else S, block_N)
            for n in T.Pipelined(steps, num_stages=stages):
                n0 = n * block_N
                T.copy(K[head, n0 : n0 + block_N, :], K_shared)
                T.clear(scores)
                T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=policy)
                if causal:
                    for i, j in T.Parallel(block_M, block_N):
                        visible = n0 + j <= m0 + i
                        scores[i, j] = T.if_then_else(visible, scores[i, j], -T.infinity("float32"))

                T.copy(row_max, old_max)
                T.reduce_max(scores, row_max, dim=1, clear=False)
                for i in T.Parallel(block_M):
                    rescale[i] = T.exp2((old_max[i] - row_max[i]) * scale)
                    row_sum[i] *= rescale[i]
                for i, j in T.Parallel(block_M, block_N):
                    scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i] * scale)
                T.reduce_sum(scores, row_sum, dim=1, clear=False)
                for i, j in T.Parallel(block_M, D):
                    acc[i, j] *= rescale[i]

                T.copy(scores, probs)
                T.copy(V[head, n0 : n0 + block_N, :], V_shared)
                T.gemm(probs, V_shared, acc, policy=policy)

            for i, j in T.Parallel(block_M, D):
                acc[i, j] /= row_sum[i]
            T.copy(acc, Out[head, m0 : m0 + block_M, :])

    return attention


def run_tiled(*tensors: torch.Tensor, **options: Any) -> torch.Tensor:
    B, H, S, D = tensors[0].shape
    if S % 128:
        raise ValueError(f"S must be a multiple of 128, not {S}")
    out: torch.Tensor = tiled_attention(D, **options)(*(x.view(B * H, S, D) for x in tensors))
    return out.view(B, H, S, D)


def tiled(*tensors: torch.Tensor, causal: bool = False) -> torch.Tensor:
    return run_tiled(*tensors, causal=causal)


def mask_only(*tensors: torch.Tensor, causal: bool) -> torch.Tensor:
    return run_tiled(*tensors, causal=causal, skip=False)


def four_warps(*tensors: torch.Tensor, causal: bool = False) -> torch.Tensor:
    return run_tiled(*tensors, causal=causal, threads=128, stages=1)


def flash2(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal)


def reference(*tensors: torch.Tensor, causal: bool = False) -> torch.Tensor:
    """A head at a time, to spare memory."""
    heads = zip(*(x.flatten(0, 1) for x in tensors), strict=True)
    return torch.stack([naive(q, k, v, causal) for q, k, v in heads]).view_as(tensors[0])


def qkv(B: int, H: int, S: int, causal: bool = False) -> Case:
    return Case(
        f"{B}x{H}x{S}x128 float16" + " causal" * causal,
        lambda: [torch.randn(B, H, S, 128, dtype=torch.float16) for _ in "qkv"],
        {"causal": causal},
        flops=4 * B * H * S * S * 128 / (2 if causal else 1),
    )


def relative_error(got: torch.Tensor, exact: torch.Tensor) -> float:
    return float((got.double() - exact).norm() / exact.norm())


LENGTHS = (256, 512, 1024, 2048, 4096, 8192, 16384)
example = Example(__doc__, archs=("sm_80",))


@example.step()
def tiles_change_nothing() -> None:
    torch.manual_seed(0)
    q, k, v = torch.randn(3, 1000, 64, dtype=torch.float64)
    error = relative_error(tiled_in_pytorch(q[:128], k, v), naive(q, k, v)[:128])
    assert error < 1e-14
    print("in float64, the relative difference is below 1e-14")


@example.step(needs="no gpu")
def square_policy() -> None:
    with fails_with("Layout infer conflict"):
        build_kernel(tiled_attention, "sm_80", policy=T.GemmWarpPolicy.Square)


@example.step(needs="gpu")
def memory() -> dict[str, list[tuple[int, float]]]:
    """The most megabytes that a call holds, beyond its inputs."""

    def peak(function: Any, S: int) -> float:
        inputs = qkv(1, 8, S).make("cuda")
        function(*inputs)  # cuBLAS allocates a workspace on its first call
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        function(*inputs)
        return float(torch.cuda.max_memory_allocated() - before) / 2**20

    return {f.__name__: [(S, peak(f, S)) for S in LENGTHS] for f in (naive, tiled)}


@example.step(needs="gpu")
def errors() -> dict[str, list[float]]:
    """The error against float64, as q is scaled up and attention falls on fewer keys."""
    table = {}
    for spread in (1, 4, 16):
        q, k, v = qkv(1, 4, 4096).make("cuda")
        q *= spread
        exact = naive(q.double(), k.double(), v.double())
        results = (naive(q, k, v), tiled(q, k, v), flash2(q, k, v), exact.half())
        table[str(spread)] = [relative_error(result, exact) for result in results]
    return table


@example.step(needs="gpu")
def ragged_without_a_mask() -> None:
    for S in (128, 129, 1000):
        q, k, v = torch.randn(3, 1, S, 128, dtype=torch.float16, device="cuda")
        out = tiled_attention(128, causal=False)(q, k, torch.ones_like(v))
        print(f"S = {S:4}: every value is 1, and their weighted mean is {out.float().mean():.3f}")


CLAIMS = [uses("mma.sync"), uses("cp.async.cg"), uses("ex2.approx")]
example.kernel("tiled", tiled_attention, claims=[*CLAIMS, no_spills()], listings=("cu", "sass"))
FOUR_WARPS = {"threads": 128, "stages": 1}
example.kernel("four_warps", tiled_attention, FOUR_WARPS, claims=CLAIMS, listings=("sass",))
example.check(tiled, reference, [qkv(2, 3, 128), qkv(2, 3, 1024), qkv(2, 3, 1024, causal=True)])
example.check(mask_only, reference, [qkv(2, 3, 1024, causal=True)])
example.check(four_warps, reference, [qkv(2, 3, 1024)])
BASELINES = {"flash2": flash2}
example.bench([naive, tiled], reference, BASELINES, [qkv(1, 8, S) for S in LENGTHS])
example.bench([naive, tiled, four_warps], reference, BASELINES, [qkv(4, 16, 4096)])
example.bench([mask_only, tiled], reference, BASELINES, [qkv(4, 16, 4096, causal=True)])

if __name__ == "__main__":
    raise SystemExit(example.main())
