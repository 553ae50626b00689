"""Races, and barriers that not every thread reaches."""

import tilelang.language as T
import torch

from .mistake import digits, in_kernel


def parallel_race_broken() -> T.PrimFunc:
    M, N = 32, 64

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_shared((M,), "float32")
            T.clear(total)
            for i, j in T.Parallel(M, N):
                total[i] += X[i, j]
            T.copy(total, Y)

    return main


def parallel_race_fixed() -> T.PrimFunc:
    M, N = 32, 64

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            total = T.alloc_fragment((M,), "float32")
            T.copy(X, x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Y)

    return main


def sync_in_branch_broken() -> T.PrimFunc:
    N = 80

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((N,), "float32")
            t = T.get_thread_binding()
            if t < N:
                x[t] = X[t]
                T.sync_threads()
                Y[t] = x[N - 1 - t]

    return main


def sync_in_branch_fixed() -> T.PrimFunc:
    N = 80

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((N,), "float32")
            t = T.get_thread_binding()
            if t < N:
                x[t] = X[t]
            T.sync_threads()
            if t < N:
                Y[t] = x[N - 1 - t]

    return main


def sync_hoisted_broken() -> T.PrimFunc:
    N, ROUNDS = 128, 4

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=N):
            board = T.alloc_shared((N,), "float32")
            value = T.alloc_var("float32")
            t = T.get_thread_binding()
            value = X[t]
            if t % 2 == 0:
                for _ in T.serial(ROUNDS):
                    board[t] = value
                    value += board[N - 2 - t]
            Y[t] = value

    return main


def sync_hoisted_fixed() -> T.PrimFunc:
    N, ROUNDS = 128, 4

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=N):
            board = T.alloc_shared((N,), "float32")
            value = T.alloc_var("float32")
            t = T.get_thread_binding()
            value = X[t]
            for _ in T.serial(ROUNDS):
                if t % 2 == 0:
                    board[t] = value
                T.sync_threads()
                if t % 2 == 0:
                    value += board[N - 2 - t]
                T.sync_threads()
            Y[t] = value

    return main


def traded(x: torch.Tensor) -> torch.Tensor:
    y = x.clone()
    for _ in range(4):
        y[::2] += y[::2].flip(0)
    return y


def split_clear_race_broken() -> T.PrimFunc:
    BLOCKS, N = 256, 4096

    @T.prim_func
    def main(X: T.Tensor((BLOCKS, N), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(BLOCKS, threads=128) as block:
            squares = T.alloc_fragment((N,), "float32")
            for i in T.Parallel(N):
                squares[i] = X[block, i] * X[block, i]
            if block == 0:
                T.clear(Y)
            for i in T.Parallel(N):
                T.atomic_add(Y[i], squares[i])

    return main


def split_clear_race_fixed() -> T.PrimFunc:
    BLOCKS, N = 256, 4096

    @T.prim_func
    def main(X: T.Tensor((BLOCKS, N), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            T.clear(Y)
        with T.Kernel(BLOCKS, threads=128) as block:
            squares = T.alloc_fragment((N,), "float32")
            for i in T.Parallel(N):
                squares[i] = X[block, i] * X[block, i]
            for i in T.Parallel(N):
                T.atomic_add(Y[i], squares[i])

    return main


RACE_CASES = [
    in_kernel(
        parallel_race_broken,
        parallel_race_fixed,
        "silent",
        "",
        lambda: [torch.ones(32, 64)],
        lambda x: x.sum(1),
    ),
    in_kernel(
        sync_in_branch_broken,
        sync_in_branch_fixed,
        "error",
        "participating threads (not a multiple of 32)",
        digits((80,)),
        lambda x: x.flip(0),
    ),
    in_kernel(
        sync_hoisted_broken,
        sync_hoisted_fixed,
        "warning",
        "Hoisting sync out of an if",
        digits((128,)),
        traded,
    ),
    in_kernel(
        split_clear_race_broken,
        split_clear_race_fixed,
        "silent",
        "",
        lambda: [torch.ones(256, 4096)],
        lambda x: x.square().sum(0),
    ),
]
