"""Mistakes with tails and dynamic shapes."""

from typing import Any

import tilelang
import tilelang.language as T
import torch

from .common import my_target, scale
from .mistake import SQUARE, digits, halves, in_call, in_kernel, twice


def tail_zero_max_broken() -> T.PrimFunc:
    M, N, TILE = 16, 100, 128

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, TILE), "float32")
            top = T.alloc_fragment((M,), "float32")
            T.copy(X[0, 0], x)
            T.reduce_max(x, top, dim=1)
            T.copy(top, Y)

    return main


def tail_zero_max_fixed() -> T.PrimFunc:
    M, N, TILE = 16, 100, 128

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, TILE), "float32")
            top = T.alloc_fragment((M,), "float32")
            T.copy(X[0, 0], x)
            for i, j in T.Parallel(M, TILE):
                x[i, j] = T.if_then_else(j < N, x[i, j], -T.infinity("float32"))
            T.reduce_max(x, top, dim=1)
            T.copy(top, Y)

    return main


def dyn_parallel_extent_broken() -> T.PrimFunc:
    TILE = 256
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, TILE), threads=128) as block:
            x = T.alloc_fragment((TILE,), "float32")
            T.copy(X[block * TILE], x)
            for i in T.Parallel(T.min(TILE, n - block * TILE)):
                Y[block * TILE + i] = 2 * x[i]

    return main


def dyn_parallel_extent_fixed() -> T.PrimFunc:
    TILE = 256
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, TILE), threads=128) as block:
            x = T.alloc_fragment((TILE,), "float32")
            T.copy(X[block * TILE], x)
            for i in T.Parallel(TILE):
                if block * TILE + i < n:
                    Y[block * TILE + i] = 2 * x[i]

    return main


def dyn_fragment_shape_broken() -> T.PrimFunc:
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((n,), "float32")
            T.copy(X, x)
            T.copy(x, Y)

    return main


def dyn_fragment_shape_fixed() -> T.PrimFunc:
    TILE = 256
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, TILE), threads=128) as block:
            x = T.alloc_fragment((TILE,), "float32")
            T.copy(X[block * TILE], x)
            T.copy(x, Y[block * TILE])

    return main


def dyn_alignment_broken() -> T.PrimFunc:
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((64, n), "float16"), Y: T.Tensor((64, 32), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "float16")
            total = T.alloc_fragment((64, 32), "float32")
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(n, 32), num_stages=2):
                T.copy(X[0, step * 32], x)
                for i, j in T.Parallel(64, 32):
                    total[i, j] += x[i, j]
            T.copy(total, Y)

    return main


def dyn_alignment_fixed() -> T.PrimFunc:
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((64, n), "float16"), Y: T.Tensor((64, 32), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 32), "float16")
            total = T.alloc_fragment((64, 32), "float32")
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(n, 32), num_stages=2):
                T.copy(X[0, step * 32], x, disable_tma=True)
                for i, j in T.Parallel(64, 32):
                    total[i, j] += x[i, j]
            T.copy(total, Y)

    return main


def argument_mismatch_broken() -> Any:
    kernel = tilelang.compile(scale(), target=my_target())
    return lambda x, y: kernel(x.T, y)


def argument_mismatch_fixed() -> Any:
    kernel = tilelang.compile(scale(), target=my_target())
    return lambda x, y: kernel(x.T.contiguous(), y)


def strided_cache_view_broken() -> Any:
    SEQ, DIM = 32, 64

    @T.prim_func
    def main(Keys: T.Tensor((SEQ, DIM), "float32"), Y: T.Tensor((SEQ, DIM), "float32")):
        with T.Kernel(1, threads=128):
            T.copy(Keys, Y)

    kernel = tilelang.compile(main, target=my_target())
    return lambda cache, y: kernel(cache[:, 1, :], y)  # one head of (SEQ, HEADS, DIM)


def strided_cache_view_fixed() -> Any:
    SEQ, DIM = 32, 64
    strides = (T.dynamic("step"), 1)

    @T.prim_func
    def main(
        Keys: T.StridedTensor((SEQ, DIM), strides, "float32"), Y: T.Tensor((SEQ, DIM), "float32")
    ):
        with T.Kernel(1, threads=128):
            T.copy(Keys, Y)

    kernel = tilelang.compile(main, target=my_target())
    return lambda cache, y: kernel(cache[:, 1, :], y)  # one head of (SEQ, HEADS, DIM)


SHAPE_CASES = [
    in_kernel(
        tail_zero_max_broken,
        tail_zero_max_fixed,
        "silent",
        "",
        lambda: [-1 - torch.rand(16, 100)],
        lambda x: x.amax(1),
    ),
    in_kernel(
        dyn_parallel_extent_broken,
        dyn_parallel_extent_fixed,
        "error",
        "T.Parallel loop with symbolic range",
        digits((1000,)),
        twice,
    ),
    in_kernel(
        dyn_fragment_shape_broken,
        dyn_fragment_shape_fixed,
        "error",
        "Can not use non-constant range",
        digits((1000,)),
        torch.clone,
    ),
    in_kernel(
        dyn_alignment_broken,
        dyn_alignment_fixed,
        "launch",
        "Invalid TMA descriptor arguments",
        halves((64, 100)),
        lambda x: torch.nn.functional.pad(x, (0, 28)).view(64, 4, 32).sum(1),
        arch="sm_90a",
    ),
    in_call(
        argument_mismatch_broken,
        argument_mismatch_fixed,
        "launch",
        "violates packed ABI constraint",
        SQUARE,
        lambda x: 2 * x.T,
    ),
    in_call(
        strided_cache_view_broken,
        strided_cache_view_fixed,
        "launch",
        "violates packed ABI constraint",
        digits((32, 4, 64)),
        lambda cache: cache[:, 1],
    ),
]
