"""Mistakes about what Python does while a kernel is traced."""

from functools import partial
from typing import Any

import tilelang.language as T
import torch

from .mistake import digits, in_kernel, twice


def const_in_if_broken() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                slope = 1.0
                if X[i] < 0:
                    slope = 0.1
                Y[i] = slope * X[i]

    return main


def const_in_if_fixed() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                slope = T.alloc_var("float32")
                slope = 1.0
                if X[i] < 0:
                    slope = 0.1
                Y[i] = slope * X[i]

    return main


def python_counter_broken() -> T.PrimFunc:
    STEPS, TILE = 4, 128

    @T.prim_func
    def main(X: T.Tensor((STEPS * TILE,), "float32"), Y: T.Tensor((TILE,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_fragment((TILE,), "float32")
            T.clear(total)
            offset = 0
            for _ in range(STEPS):
                for i in T.Parallel(TILE):
                    total[i] += X[offset + i]
                offset += TILE
            T.copy(total, Y)

    return main


def python_counter_fixed() -> T.PrimFunc:
    STEPS, TILE = 4, 128

    @T.prim_func
    def main(X: T.Tensor((STEPS * TILE,), "float32"), Y: T.Tensor((TILE,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_fragment((TILE,), "float32")
            T.clear(total)
            for step in range(STEPS):
                for i in T.Parallel(TILE):
                    total[i] += X[step * TILE + i]
            T.copy(total, Y)

    return main


def helper_not_macro_broken() -> T.PrimFunc:
    N = 128

    def load(source: Any, tile: Any):
        T.copy(source, tile)

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.clear(x)
            load(X, x)
            T.copy(x, Y)

    return main


def helper_not_macro_fixed() -> T.PrimFunc:
    N = 128

    @T.macro
    def load(source: Any, tile: Any):
        T.copy(source, tile)

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.clear(x)
            load(X, x)
            T.copy(x, Y)

    return main


def shared_annotation_broken() -> T.PrimFunc:
    Vector: Any = T.Tensor((256,), "float32")

    @T.prim_func
    def main(A: Vector, B: Vector, Y: Vector):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(256):
                Y[i] = A[i] + B[i]

    return main


def shared_annotation_fixed() -> T.PrimFunc:
    vector = partial(T.Tensor, (256,), "float32")

    @T.prim_func
    def main(A: vector(), B: vector(), Y: vector()):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(256):
                Y[i] = A[i] + B[i]

    return main


def value_out_of_scope_broken() -> T.PrimFunc:
    M, N = 128, 8

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(M):
                total = 0.0
                for j in T.serial(N):
                    total = total + X[i, j]
                Y[i] = total

    return main


def value_out_of_scope_fixed() -> T.PrimFunc:
    M, N = 128, 8

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(M):
                total = T.alloc_var("float32")
                total = 0.0
                for j in T.serial(N):
                    total = total + X[i, j]
                Y[i] = total

    return main


def python_builtin_max_broken() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                Y[i] = max(X[i], 0.0)

    return main


def python_builtin_max_fixed() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                Y[i] = T.max(X[i], 0.0)

    return main


def infinite_while_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((8,), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=1):
            i = 0
            while i < 8:
                Y[i] = 2 * X[i]
                i += 1

    return main


def infinite_while_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((8,), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=1):
            i = T.alloc_var("int32", init=0)
            while i < 8:
                Y[i] = 2 * X[i]
                i += 1

    return main


def tile_op_in_parallel_broken() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((8, 512), "float32"), Y: T.Tensor((8, 512), "float32")):
        with T.Kernel(1, threads=128):
            for row in T.Parallel(8):
                T.copy(X[row, :], Y[row, :])

    return main


def tile_op_in_parallel_fixed() -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((8, 512), "float32"), Y: T.Tensor((8, 512), "float32")):
        with T.Kernel(1, threads=128):
            for row in T.serial(8):
                T.copy(X[row, :], Y[row, :])

    return main


def future_annotations_broken() -> T.PrimFunc:
    rows = 4

    @T.prim_func
    def main(X: 'T.Tensor((rows, 128), "float32")', Y: 'T.Tensor((rows, 128), "float32")'):
        with T.Kernel(1, threads=128):
            T.copy(X, Y)

    return main


def future_annotations_fixed() -> T.PrimFunc:
    rows = 4

    @T.prim_func
    def main(X: T.Tensor((rows, 128), "float32"), Y: T.Tensor((rows, 128), "float32")):
        with T.Kernel(1, threads=128):
            T.copy(X, Y)

    return main


STAGING_CASES = [
    in_kernel(
        const_in_if_broken,
        const_in_if_fixed,
        "silent",
        "",
        digits((128,)),
        lambda x: x.where(x >= 0, 0.1 * x),
    ),
    in_kernel(
        python_counter_broken,
        python_counter_fixed,
        "silent",
        "",
        digits((512,)),
        lambda x: x.view(4, 128).sum(0),
    ),
    in_kernel(
        helper_not_macro_broken, helper_not_macro_fixed, "silent", "", digits((128,)), torch.clone
    ),
    in_kernel(
        shared_annotation_broken,
        shared_annotation_fixed,
        "silent",
        "",
        digits((256,), (256,)),
        torch.add,
    ),
    in_kernel(
        value_out_of_scope_broken,
        value_out_of_scope_fixed,
        "error",
        "is used outside its defining region",
        digits((128, 8)),
        lambda x: x.sum(1),
    ),
    in_kernel(
        python_builtin_max_broken,
        python_builtin_max_fixed,
        "error",
        "Cannot use and / or / not operator to Expr",
        digits((128,)),
        torch.relu,
    ),
    in_kernel(
        infinite_while_broken,
        infinite_while_fixed,
        "error",
        "Infinite while loop detected",
        digits((8,)),
        twice,
    ),
    in_kernel(
        tile_op_in_parallel_broken,
        tile_op_in_parallel_fixed,
        "error",
        "Only elementwise operations are allowed",
        digits((8, 512)),
        torch.clone,
    ),
    in_kernel(
        future_annotations_broken,
        future_annotations_fixed,
        "error",
        "is not defined",
        digits((4, 128)),
        torch.clone,
    ),
]
