"""Mistakes with Hopper's target, TMA and WGMMA."""

from typing import Any

import tilelang
import tilelang.language as T

from .common import product
from .mistake import FACTORS, a_bt, fp8s, halves, in_call, in_kernel


def plain_sm90_broken() -> Any:
    return tilelang.compile(product(), target={"kind": "cuda", "arch": "sm_90"})


def plain_sm90_fixed() -> Any:
    return tilelang.compile(product(), target={"kind": "cuda", "arch": "sm_90a"})


def tma_row_stride_broken() -> T.PrimFunc:
    TILE = 64
    columns = 100

    @T.prim_func
    def main(X: T.Tensor((TILE, columns), "float16"), Y: T.Tensor((TILE, TILE), "float16")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((TILE, TILE), "float16")
            loaded = T.alloc_barrier(128)
            T.tma_copy(X[0:TILE, 0:TILE], x, barrier=loaded)
            T.barrier_arrive(loaded)
            T.barrier_wait(loaded, 0)
            T.copy(x, Y)

    return main


def tma_row_stride_fixed() -> T.PrimFunc:
    TILE = 64
    columns = 104

    @T.prim_func
    def main(X: T.Tensor((TILE, columns), "float16"), Y: T.Tensor((TILE, TILE), "float16")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((TILE, TILE), "float16")
            loaded = T.alloc_barrier(128)
            T.tma_copy(X[0:TILE, 0:TILE], x, barrier=loaded)
            T.barrier_arrive(loaded)
            T.barrier_wait(loaded, 0)
            T.copy(x, Y)

    return main


def wgmma_fp8_layout_broken() -> T.PrimFunc:
    M, N, K = 64, 64, 128
    FP8 = "float8_e4m3fn"
    b_shape = (K, N)
    transpose_b = False

    @T.prim_func
    def main(A: T.Tensor((M, K), FP8), B: T.Tensor(b_shape, FP8), C: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((M, K), FP8)
            b = T.alloc_shared(b_shape, FP8)
            c = T.alloc_fragment((M, N), "float32")
            T.copy(A, a)
            T.copy(B, b)
            T.wgmma_gemm(a, b, c, transpose_B=transpose_b, clear_accum=True)
            T.wait_wgmma(0)
            T.copy(c, C)

    return main


def wgmma_fp8_layout_fixed() -> T.PrimFunc:
    M, N, K = 64, 64, 128
    FP8 = "float8_e4m3fn"
    b_shape = (N, K)
    transpose_b = True

    @T.prim_func
    def main(A: T.Tensor((M, K), FP8), B: T.Tensor(b_shape, FP8), C: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((M, K), FP8)
            b = T.alloc_shared(b_shape, FP8)
            c = T.alloc_fragment((M, N), "float32")
            T.copy(A, a)
            T.copy(B, b)
            T.wgmma_gemm(a, b, c, transpose_B=transpose_b, clear_accum=True)
            T.wait_wgmma(0)
            T.copy(c, C)

    return main


def wgmma_no_wait_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((1024, 64, 64), "float16"), Y: T.Tensor((1024, 64, 64), "float32")):
        with T.Kernel(1024, threads=128) as block:
            x = T.alloc_shared((64, 64), "float16")
            y = T.alloc_fragment((64, 64), "float32")
            T.copy(X[block, :, :], x)
            T.wgmma_gemm(x, x, y, transpose_B=True, clear_accum=True)
            T.clear(x)  # the tile's next use
            T.wait_wgmma(0)
            T.copy(y, Y[block, :, :])

    return main


def wgmma_no_wait_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((1024, 64, 64), "float16"), Y: T.Tensor((1024, 64, 64), "float32")):
        with T.Kernel(1024, threads=128) as block:
            x = T.alloc_shared((64, 64), "float16")
            y = T.alloc_fragment((64, 64), "float32")
            T.copy(X[block, :, :], x)
            T.wgmma_gemm(x, x, y, transpose_B=True, clear_accum=True)
            T.wait_wgmma(0)
            T.clear(x)  # the tile's next use
            T.copy(y, Y[block, :, :])

    return main


def producer_reads_fragment_broken() -> T.PrimFunc:
    @T.prim_func
    def main(
        X: T.Tensor((256, 64), "float16"),
        Bias: T.Tensor((64,), "float16"),
        Y: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            x, p = T.alloc_shared((64, 64), "float16"), T.alloc_shared((64, 64), "float16")
            s, y = T.alloc_fragment((64, 64), "float32"), T.alloc_fragment((64, 64), "float32")
            T.clear(y)
            for step in T.Pipelined(4, num_stages=2):
                T.copy(X[step * 64, 0], x)
                T.gemm(x, x, s, transpose_B=True, clear_accum=True)
                for i, j in T.Parallel(64, 64):
                    p[i, j] = s[i, j] + Bias[j]
                T.gemm(p, x, y)
            T.copy(y, Y)

    return main


def producer_reads_fragment_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(
        X: T.Tensor((256, 64), "float16"),
        Bias: T.Tensor((64,), "float16"),
        Y: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            x, p = T.alloc_shared((64, 64), "float16"), T.alloc_shared((64, 64), "float16")
            s, y = T.alloc_fragment((64, 64), "float32"), T.alloc_fragment((64, 64), "float32")
            T.clear(y)
            for step in T.Pipelined(4, num_stages=2):
                T.copy(X[step * 64, 0], x)
                T.gemm(x, x, s, transpose_B=True, clear_accum=True)
                for i, j in T.Parallel(64, 64):
                    s[i, j] += Bias[j]
                T.copy(s, p)
                T.gemm(p, x, y)
            T.copy(y, Y)

    return main


def two_products(x: Any, bias: Any) -> Any:
    tiles = x.view(4, 64, 64)
    return ((tiles @ tiles.mT + bias) @ tiles).sum(0)


HOPPER_CASES = [
    in_call(
        plain_sm90_broken, plain_sm90_fixed, "error", "such as sm_90a", FACTORS, a_bt, arch="sm_90a"
    ),
    in_kernel(
        tma_row_stride_broken,
        tma_row_stride_fixed,
        "error",
        "TMA is not available",
        halves((64, 104)),
        lambda x: x[:, :64].half(),
        arch="sm_90a",
    ),
    in_kernel(
        wgmma_fp8_layout_broken,
        wgmma_fp8_layout_fixed,
        "error",
        "requires Hopper WGMMA lowering",
        fp8s((64, 128), (64, 128)),
        a_bt,
        arch="sm_90a",
    ),
    in_kernel(
        wgmma_no_wait_broken,
        wgmma_no_wait_fixed,
        "silent",
        "",
        halves((1024, 64, 64)),
        lambda x: x @ x.mT,
        arch="sm_90a",
    ),
    in_kernel(
        producer_reads_fragment_broken,
        producer_reads_fragment_fixed,
        "silent",
        "",
        lambda: [x.sign() for x in halves((256, 64), (64,))()],  # so that float16 holds each sum
        two_products,
        arch="sm_90a",
    ),
]
