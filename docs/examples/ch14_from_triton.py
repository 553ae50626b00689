"""Vector add, softmax and GEMM in Triton, checked and timed beside the book's TileLang kernels.

Only a run on a GPU imports Triton, which comes with the CUDA builds of PyTorch. Triton always
compiles for the GPU that it finds: `--arch` chooses the lowering of the TileLang kernels alone.
"""

from _harness import (
    Claim,
    Example,
    check_case,
    fails_with,
    matrices,
    preflight,
)

preflight(__name__, __doc__)

import functools
import logging
from typing import Any

import tilelang
import tilelang.language as T
import torch
from ch01_vector_add import add, vectors
from ch13_gemm import matmul
from ch15_online_softmax import extremes, logits, reference, softmax


@functools.cache
def add_kernel() -> Any:
    import triton
    import triton.language as tl

    @triton.jit
    def vector_add(A, B, C, N, tile: tl.constexpr):
        i = tl.program_id(0) * tile + tl.arange(0, tile)
        inside = i < N
        tl.store(C + i, tl.load(A + i, mask=inside) + tl.load(B + i, mask=inside), mask=inside)

    return vector_add


def triton_add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    c = torch.empty_like(a)
    grid = (tilelang.cdiv(len(a), 1024),)
    add_kernel()[grid](a, b, c, len(a), tile=1024, num_warps=8)
    return c


@functools.cache
def softmax_kernel() -> Any:
    import triton
    import triton.language as tl

    @triton.autotune([triton.Config({}, num_warps=n) for n in (1, 2, 4, 8, 16)], key=["N"])
    @triton.jit
    def softmax_rows(X, Y, N, width: tl.constexpr):
        start = tl.program_id(0).to(tl.int64) * N
        j = tl.arange(0, width)
        x = tl.load(X + start + j, mask=j < N, other=-float("inf")).to(tl.float32)
        weights = tl.exp(x - tl.max(x, axis=0))
        tl.store(Y + start + j, weights * (1 / tl.sum(weights, axis=0)), mask=j < N)

    return softmax_rows


def triton_softmax(x: torch.Tensor) -> torch.Tensor:
    """For a contiguous matrix whose rows fit in a block's registers."""
    M, N = x.shape
    y = torch.empty_like(x)
    softmax_kernel()[(M,)](x, y, N, width=1 << (N - 1).bit_length())
    return y


TILINGS = [  # block_M, block_N, block_K, warps, stages
    (128, 256, 64, 8, 3),
    (128, 256, 64, 8, 4),
    (256, 128, 64, 8, 3),
    (256, 128, 64, 8, 4),
    (128, 128, 64, 4, 3),
    (128, 128, 64, 8, 4),
    (128, 128, 32, 4, 4),
    (64, 128, 64, 4, 4),
]


@functools.cache
def gemm_kernel() -> Any:
    import triton
    import triton.language as tl

    configs = [
        triton.Config({"block_M": m, "block_N": n, "block_K": k}, num_warps=w, num_stages=s)
        for m, n, k, w, s in TILINGS
    ]

    @triton.autotune(configs, key=["M", "N", "K"])
    @triton.heuristics({"ragged_K": lambda args: args["K"] % args["block_K"] != 0})
    @triton.jit
    def gemm(
        A,
        B,
        C,
        M,
        N,
        K,
        block_M: tl.constexpr,
        block_N: tl.constexpr,
        block_K: tl.constexpr,
        ragged_K: tl.constexpr,
    ):
        # Blocks that run together share tiles in L2, if they go down 8 rows before going across.
        down, across = tl.cdiv(M, block_M), tl.cdiv(N, block_N)
        tile = tl.program_id(0)
        by, bx = tl.swizzle2d(tile // across, tile % across, down, across, 8)

        i = by * block_M + tl.arange(0, block_M)[:, None]
        j = bx * block_N + tl.arange(0, block_N)[None, :]
        k = tl.arange(0, block_K)
        A_tile = A + i * K + k[None, :]
        B_tile = B + k[:, None] * N + j
        acc = tl.zeros((block_M, block_N), tl.float32)
        for k0 in range(0, K, block_K):
            a_inside, b_inside = i < M, j < N
            if ragged_K:
                a_inside &= k[None, :] < K - k0
                b_inside &= k[:, None] < K - k0
            a = tl.load(A_tile, mask=a_inside, other=0.0)
            b = tl.load(B_tile, mask=b_inside, other=0.0)
            acc = tl.dot(a, b, acc)
            A_tile += block_K
            B_tile += block_K * N
        tl.store(C + i * N + j, acc, mask=(i < M) & (j < N))

    return gemm


def triton_matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """For contiguous matrices of fewer than 2**31 elements."""
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty(M, N)

    def grid(config: dict[str, int]) -> tuple[int]:
        return (tilelang.cdiv(M, config["block_M"]) * tilelang.cdiv(N, config["block_N"]),)

    gemm_kernel()[grid](a, b, c, M, N, K)
    return c


@tilelang.jit(out_idx=[1])
def reverse(blocks: int = 4) -> T.PrimFunc:
    @T.prim_func
    def reverse(X: T.Tensor((blocks, 128), "float32"), Y: T.Tensor((blocks, 128), "float32")):
        with T.Kernel(blocks, threads=128) as bx:
            tx = T.get_thread_binding()
            row = T.alloc_shared((128,), "float32")
            row[tx] = X[bx, tx]
            Y[bx, tx] = row[127 - tx]

    return reverse


example = Example(__doc__)
example.kernel(
    "reverse",
    reverse,
    claims=[Claim("gets one barrier", lambda build: build.cu.count("__syncthreads") == 1)],
)


@example.step(on="sm_80")
def tile_arithmetic() -> None:
    with fails_with("unsupported operand"):

        @T.prim_func
        def double(X: T.Tensor((128,), "float32"), Y: T.Tensor((128,), "float32")):
            with T.Kernel(1, threads=128):
                x = T.alloc_fragment((128,), "float32")
                T.copy(X, x)
                T.copy(x * 2, Y)


@example.step(needs="gpu")
def ragged_edges() -> None:
    """Triton's kernels are not for the CPU runner, so they are checked in a step."""
    checks: list[tuple[Any, Any, Any]] = [
        (triton_add, torch.add, vectors(5001)),
        (triton_softmax, reference, extremes(4000, torch.float16)),
        (triton_matmul, torch.matmul, matrices(1008, 784, 336)),
    ]
    for function, exact, case in checks:
        print(f"{function.__name__}, {case.label}: {check_case(function, exact, case)}")
    x = torch.randn(4, 128, device="cuda")
    assert torch.equal(reverse()(x), x.flip(1))


ROWS = [logits(2**27 // N, N) for N in (1024, 4096, 5120, 16384)]
CUBES = [matrices(n, n, n) for n in (2048, 4096, 8192)]


@example.step(needs="bench")
def tuned() -> list[list[str]]:
    """Search again now that the GPU is quiet: the first calls shared it with other kernels."""
    choices = []
    searches: list[tuple[Any, Any, Any]] = [
        (softmax_kernel(), triton_softmax, ROWS),
        (gemm_kernel(), triton_matmul, CUBES),
    ]
    for kernel, function, cases in searches:
        kernel.cache.clear()
        for case in cases:
            function(*case.make("cuda"))
            best = kernel.best_config
            tile = " × ".join(map(str, best.kwargs.values()))
            stages = str(best.num_stages) if tile else ""
            choices.append([case.label, tile, str(best.num_warps), stages])
    return choices


example.bench([add, triton_add], torch.add, {"torch": torch.add}, [vectors(2**26)])
example.bench([softmax, triton_softmax], reference, {"copy": torch.clone, "torch": reference}, ROWS)
example.bench([matmul, triton_matmul], torch.matmul, {"cublas": torch.matmul}, CUBES)

if __name__ == "__main__":
    # On a failed trace, TileLang logs the whole rewritten function.
    logging.getLogger("tilelang.language.eager.builder").disabled = True
    raise SystemExit(example.main())
