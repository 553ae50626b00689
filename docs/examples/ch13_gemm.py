"""Matrix multiplication on the tensor cores, for any M, N and K.

`matmul(a, b)` multiplies float16 or bfloat16 matrices and accumulates in float32. All three
sizes are dynamic, so a new shape costs no compilation.
"""

from _harness import (
    Case,
    Example,
    block_size,
    check_device,
    check_tensors,
    dtype_name,
    lowering,
    matrices,
    no_spills,
    preflight,
    running_on,
    shared_memory,
    uses,
)

preflight(__name__, __doc__)

from typing import Any

import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F

VECTOR = 8  # elements in a 16-byte load


@tilelang.jit
def gemm(
    dtype: str = "float16",
    block_M: int = 128,
    block_N: int = 128,
    block_K: int = 64,
    stages: int = 3,
    threads: int = 128,
    policy: T.GemmWarpPolicy = T.GemmWarpPolicy.Square,
) -> T.PrimFunc:
    # Asynchronous copies move 16 bytes at a time, so the compiler must be able to prove that
    # every row starts on such a boundary. A multiple of a dynamic size is that proof.
    M = T.dynamic("M")
    N = T.dynamic("N_vectors") * VECTOR
    K = T.dynamic("K_vectors") * VECTOR

    @T.prim_func
    def gemm(A: T.Tensor((M, K), dtype), B: T.Tensor((K, N), dtype), C: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), dtype)
            B_shared = T.alloc_shared((block_K, block_N), dtype)
            C_shared = T.alloc_shared((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")

            T.use_swizzle(8)  # blocks that run together then share their tiles of A and B in L2
            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc, policy=policy)
            # A thread's share of `acc` is scattered. Shared memory regroups it into whole rows.
            T.copy(acc, C_shared)
            T.copy(C_shared, C[by * block_M, bx * block_N])

    return gemm


def view_sizes(transpose_A: bool, transpose_B: bool) -> list[Any]:
    """M, N and K. Each is a multiple of 8 if it is the length of some matrix's stored rows."""
    along_rows = {"M": transpose_A, "N": True, "K": transpose_B or not transpose_A}
    return [
        T.dynamic(f"{x}_vectors") * VECTOR if y else T.dynamic(x) for x, y in along_rows.items()
    ]


def view_type(name: str, shape: tuple[Any, Any], dtype: str, transposed: bool) -> T.Buffer:
    """A matrix, or its transpose, with a row stride that is read at each call."""
    stored = shape[::-1] if transposed else shape
    return T.StridedTensor(stored, (T.dynamic(f"{name}_stride"), 1), dtype)


@tilelang.jit
def gemm_on_views(
    dtype: str,
    transpose_A: bool,
    transpose_B: bool,
    block_M: int = 128,
    block_N: int = 128,
    block_K: int = 64,
    stages: int = 3,
    threads: int = 128,
    policy: T.GemmWarpPolicy = T.GemmWarpPolicy.Square,
) -> T.PrimFunc:
    """`gemm`, for operands that have gaps between their rows, or that are stored transposed."""
    M, N, K = view_sizes(transpose_A, transpose_B)
    order_A, order_B = (slice(None, None, -1 if each else 1) for each in (transpose_A, transpose_B))

    @T.prim_func
    def gemm_on_views(
        A: view_type("a", (M, K), dtype, transpose_A),
        B: view_type("b", (K, N), dtype, transpose_B),
        C: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            T.assume(A.strides[0] % VECTOR == 0)
            T.assume(B.strides[0] % VECTOR == 0)
            A_shared = T.alloc_shared((block_M, block_K)[order_A], dtype)
            B_shared = T.alloc_shared((block_K, block_N)[order_B], dtype)
            C_shared = T.alloc_shared((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")

            T.use_swizzle(8)
            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[(by * block_M, k * block_K)[order_A]], A_shared)
                T.copy(B[(k * block_K, bx * block_N)[order_B]], B_shared)
                T.gemm(A_shared, B_shared, acc, transpose_A, transpose_B, policy=policy)
            T.copy(acc, C_shared)
            T.copy(C_shared, C[by * block_M, bx * block_N])

    return gemm_on_views


def as_stored(matrix: torch.Tensor) -> tuple[torch.Tensor, bool]:
    """The matrix or its transpose, whichever has rows of whole vectors, or else a copy."""
    for stored, transposed in ((matrix.detach(), False), (matrix.detach().T, True)):
        gap, step = stored.stride()
        whole_vectors = stored.shape[1] % VECTOR == gap % VECTOR == stored.data_ptr() % 16 == 0
        if whole_vectors and step == 1 and 0 < gap < 2**30:
            return stored, transposed
    return matrix.new_empty(matrix.shape).copy_(matrix.detach()), False


def tiling(arch: str) -> dict[str, object]:
    """The defaults fit the 99 KB of shared memory of every GPU since Ampere. Hopper has more."""
    if arch == "sm_90a":
        return {"block_N": 256, "stages": 4, "threads": 256, "policy": T.GemmWarpPolicy.FullRow}
    return {}


MAX_ROWS = 65535 * 128  # a grid is at most 65,535 blocks tall


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Return `a @ b` for CUDA matrices of shapes (M, K) and (K, N). It records no gradient.

    A slice or a transpose is read in place if its stored rows start and end on 16-byte boundaries.
    Any other input is copied first, as is one whose K or N is not a multiple of 8.
    """
    check_tensors((torch.float16, torch.bfloat16), rank=2, a=a, b=b)
    (M, K), N = a.shape, b.shape[1]
    if b.shape[0] != K:
        raise ValueError(f"inner sizes differ: a has shape {(M, K)} and b {tuple(b.shape)}")
    device = check_device(a=a, b=b)
    if 0 in (M, N, K):
        return a.new_zeros(M, N)

    # Zeros add nothing to a product, so padding changes no result.
    pad_N, pad_K = -N % VECTOR, -K % VECTOR
    a, transpose_A = as_stored(F.pad(a, (0, pad_K)) if pad_K else a)
    b, transpose_B = as_stored(F.pad(b, (0, pad_N, 0, pad_K)) if pad_N or pad_K else b)
    plain = a.is_contiguous() and b.is_contiguous() and not (transpose_A or transpose_B)
    c = a.new_empty(M, N + pad_N)
    with running_on(device):
        dtype, tiles = dtype_name(a.dtype), tiling(lowering(device))
        if plain:
            kernel = gemm(dtype, **tiles)
        else:
            kernel = gemm_on_views(dtype, transpose_A, transpose_B, **tiles)
        for rows, out in zip(a.split(MAX_ROWS, int(transpose_A)), c.split(MAX_ROWS), strict=True):
            kernel(rows, b, out)
    return c[:, :N].contiguous() if pad_N else c


example = Example(__doc__)
example.kernel(
    "gemm",
    gemm,
    tiling,
    claims=[
        uses("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", on="sm_80"),
        uses("cp.async.cg", on="sm_80"),
        shared_memory(3 * (128 * 64 + 64 * 128) * 2, "three stages of A and B", on="sm_80"),
        uses("wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16", on="sm_90a"),
        uses("cp.async.bulk.tensor", on="sm_90a"),
        shared_memory(4 * (128 * 64 + 64 * 256) * 2, "four stages of A and B", on="sm_90a"),
        block_size(256 + 128, on="sm_90a"),
        no_spills(),
    ],
)
example.check(
    matmul,
    torch.matmul,
    [
        matrices(512, 768, 1024),
        matrices(512, 768, 1024, torch.bfloat16),
        matrices(1000, 776, 328),  # every edge is ragged
        matrices(129, 257, 65, torch.bfloat16),  # rows that need padding
        matrices(1, 1, 1),
        matrices(300, 200, 64),  # fewer steps than pipeline stages
        matrices(300, 200, 128),
        matrices(1, 4096, 16384),
        matrices(0, 8, 8),
        matrices(8, 8, 0),
        Case("transposed views", lambda: [torch.randn(264, 264).half().T for _ in "ab"]),
        Case("x @ W.T", lambda: [torch.randn(130, 264).half(), torch.randn(520, 264).half().T]),
        Case("slices", lambda: [torch.randn(200, 272).half()[:, 8:208] for _ in "ab"]),
        Case("offset views", lambda: [torch.randn(4097).half()[1:].view(64, 64) for _ in "ab"]),
    ],
)
example.bench(
    matmul,
    torch.matmul,
    {"cublas": torch.matmul},
    [*(matrices(n, n, n) for n in (2048, 4096, 8192)), matrices(4096, 4096, 4096, torch.bfloat16)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
