"""Mistakes with T.gemm: its tile rules, its accumulator and TF32."""

import tilelang.language as T
import torch

from .common import product
from .mistake import FACTORS, a_bt, digits, halves, in_kernel


def gemm_shape_mismatch_broken() -> T.PrimFunc:
    @T.prim_func
    def main(
        A: T.Tensor((64, 32), "float16"),
        B: T.Tensor((64, 32), "float16"),
        C: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 32), "float16")
            b = T.alloc_shared((64, 32), "float16")
            c = T.alloc_fragment((64, 64), "float32")
            T.copy(A, a)
            T.copy(B, b)
            T.gemm(a, b, c, clear_accum=True)
            T.copy(c, C)

    return main


def gemm_shape_mismatch_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(
        A: T.Tensor((64, 32), "float16"),
        B: T.Tensor((64, 32), "float16"),
        C: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 32), "float16")
            b = T.alloc_shared((64, 32), "float16")
            c = T.alloc_fragment((64, 64), "float32")
            T.copy(A, a)
            T.copy(B, b)
            T.gemm(a, b, c, transpose_B=True, clear_accum=True)
            T.copy(c, C)

    return main


def gemm_small_m_broken() -> T.PrimFunc:
    return product(M=4, rows=4)


def gemm_small_m_fixed() -> T.PrimFunc:
    return product(M=4, rows=16)


def gemm_k_step_broken() -> T.PrimFunc:
    return product(K=120, depth=40)


def gemm_k_step_fixed() -> T.PrimFunc:
    return product(K=120, depth=32)


def gemm_warp_split_broken() -> T.PrimFunc:
    return product(N=16, rows=16, threads=128)


def gemm_warp_split_fixed() -> T.PrimFunc:
    return product(N=16, rows=16, threads=64)


def gemm_no_clear_broken() -> T.PrimFunc:
    M, N, K = 64, 64, 128

    @T.prim_func
    def main(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((N, K), "float16"),
        C: T.Tensor((M, N), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((M, 32), "float16")
            b = T.alloc_shared((N, 32), "float16")
            c = T.alloc_fragment((M, N), "float32")
            for step in T.Pipelined(T.ceildiv(K, 32), num_stages=2):
                T.copy(A[0, step * 32], a)
                T.copy(B[0, step * 32], b)
                T.gemm(a, b, c, transpose_B=True)
            T.copy(c, C[0, 0])

    return main


def gemm_no_clear_fixed() -> T.PrimFunc:
    M, N, K = 64, 64, 128

    @T.prim_func
    def main(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((N, K), "float16"),
        C: T.Tensor((M, N), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((M, 32), "float16")
            b = T.alloc_shared((N, 32), "float16")
            c = T.alloc_fragment((M, N), "float32")
            T.clear(c)
            for step in T.Pipelined(T.ceildiv(K, 32), num_stages=2):
                T.copy(A[0, step * 32], a)
                T.copy(B[0, step * 32], b)
                T.gemm(a, b, c, transpose_B=True)
            T.copy(c, C[0, 0])

    return main


def gemm_tf32_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((32, 32), "float32"), Y: T.Tensor((32, 32), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((32, 32), "float32")
            y = T.alloc_fragment((32, 32), "float32")
            T.copy(X, x)
            T.clear(y)
            T.gemm(x, x, y, transpose_B=True)
            T.copy(y, Y)

    return main


def gemm_tf32_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((32, 32), "float32"), Y: T.Tensor((32, 32), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((32, 32), "float32")
            y = T.alloc_fragment((32, 32), "float32")
            T.copy(X, x)
            T.clear(y)
            for i, j in T.Parallel(32, 32):
                for k in T.serial(32):
                    y[i, j] += x[i, k] * x[j, k]
            T.copy(y, Y)

    return main


def gemm_shared_acc_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((64, 32), "float16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "float16")
            acc = T.alloc_shared((64, 64), "float32")
            T.copy(X, x)
            T.gemm(x, x, acc, transpose_B=True, clear_accum=True)
            T.copy(acc, Y)

    return main


def gemm_shared_acc_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((64, 32), "float16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "float16")
            acc = T.alloc_fragment((64, 64), "float32")
            T.copy(X, x)
            T.gemm(x, x, acc, transpose_B=True, clear_accum=True)
            T.copy(acc, Y)

    return main


def bf16_accumulator_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((64, 32), "bfloat16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "bfloat16")
            acc = T.alloc_fragment((64, 64), "bfloat16")
            T.copy(X, x)
            T.gemm(x, x, acc, transpose_B=True, clear_accum=True)
            T.copy(acc, Y)

    return main


def bf16_accumulator_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((64, 32), "bfloat16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "bfloat16")
            acc = T.alloc_fragment((64, 64), "float32")
            T.copy(X, x)
            T.gemm(x, x, acc, transpose_B=True, clear_accum=True)
            T.copy(acc, Y)

    return main


GEMM_CASES = [
    in_kernel(
        gemm_shape_mismatch_broken,
        gemm_shape_mismatch_fixed,
        "error",
        "shape check failed",
        halves((64, 32), (64, 32)),
        a_bt,
    ),
    in_kernel(
        gemm_small_m_broken,
        gemm_small_m_fixed,
        "error",
        "M must be divisible by 16",
        halves((4, 128), (64, 128)),
        a_bt,
    ),
    in_kernel(
        gemm_k_step_broken,
        gemm_k_step_fixed,
        "error",
        "K=40 must be divisible by 16",
        halves((64, 120), (64, 120)),
        a_bt,
    ),
    in_kernel(
        gemm_warp_split_broken,
        gemm_warp_split_fixed,
        "error",
        "No valid warp partition",
        halves((64, 128), (16, 128)),
        a_bt,
    ),
    in_kernel(
        gemm_no_clear_broken,
        gemm_no_clear_fixed,
        "warning",
        "Buffer read before initialization",
        FACTORS,
        a_bt,
    ),
    in_kernel(
        gemm_tf32_broken,
        gemm_tf32_fixed,
        "silent",
        "",
        lambda: [torch.randn(32, 32)],
        lambda x: x @ x.T,
    ),
    in_kernel(
        gemm_shared_acc_broken,
        gemm_shared_acc_fixed,
        "error",
        "must be a fragment",
        halves((64, 32)),
        lambda x: x @ x.T,
    ),
    in_kernel(
        bf16_accumulator_broken,
        bf16_accumulator_fixed,
        "error",
        "the operand dtype configuration is not supported",
        digits((64, 32), dtype=torch.bfloat16),
        lambda x: x @ x.T,
    ),
]
