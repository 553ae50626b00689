"""Mistakes with the part of a buffer that an operator is given."""

import tilelang.language as T
import torch

from .mistake import digits, in_kernel


def reduce_slice_broken() -> T.PrimFunc:
    M, N, USED = 16, 128, 32

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            total = T.alloc_fragment((M,), "float32")
            T.copy(X, x)
            T.reduce_sum(x[:, 0:USED], total, dim=1)
            T.copy(total, Y)

    return main


def reduce_slice_fixed() -> T.PrimFunc:
    M, N, USED = 16, 128, 32

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, USED), "float32")
            total = T.alloc_fragment((M,), "float32")
            T.copy(X[:, 0:USED], x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Y)

    return main


def copy_step_slice_broken() -> T.PrimFunc:
    M, N = 16, 64

    @T.prim_func
    def main(X: T.Tensor((2 * M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            odd_rows = T.alloc_shared((M, N), "float32")
            T.copy(X[1::2, :], odd_rows)
            T.copy(odd_rows, Y)

    return main


def copy_step_slice_fixed() -> T.PrimFunc:
    M, N = 16, 64

    @T.prim_func
    def main(X: T.Tensor((2 * M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            odd_rows = T.alloc_shared((M, N), "float32")
            for i, j in T.Parallel(M, N):
                odd_rows[i, j] = X[2 * i + 1, j]
            T.copy(odd_rows, Y)

    return main


def atomic_whole_buffer_broken() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((1,), "float32")):
        with T.Kernel(1, threads=N):
            total = T.alloc_shared((1,), "float32")
            t = T.get_thread_binding()
            T.clear(total)
            T.sync_threads()
            T.atomic_add(total, T.abs(X[t]))
            T.sync_threads()
            T.copy(total, Y)

    return main


def atomic_whole_buffer_fixed() -> T.PrimFunc:
    N = 128

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((1,), "float32")):
        with T.Kernel(1, threads=N):
            total = T.alloc_shared((1,), "float32")
            t = T.get_thread_binding()
            T.clear(total)
            T.sync_threads()
            T.atomic_add(total[0], T.abs(X[t]))
            T.sync_threads()
            T.copy(total, Y)

    return main


REGION_CASES = [
    in_kernel(
        reduce_slice_broken,
        reduce_slice_fixed,
        "silent",
        "",
        lambda: [torch.ones(16, 128)],
        lambda x: x[:, :32].sum(1),
    ),
    in_kernel(
        copy_step_slice_broken,
        copy_step_slice_fixed,
        "error",
        "slicing with step is not supported",
        digits((32, 64)),
        lambda x: x[1::2],
    ),
    in_kernel(
        atomic_whole_buffer_broken,
        atomic_whole_buffer_fixed,
        "silent",
        "",
        lambda: [-torch.ones(128)],
        lambda x: x.abs().sum(0, keepdim=True),
    ),
]
