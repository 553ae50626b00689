"""Launches and offsets that are too small or too large."""

import tilelang.language as T
import torch

from .mistake import digits, in_kernel, twice


def grid_zero_broken() -> T.PrimFunc:
    N, TILE = 300, 512

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(N // TILE, threads=128) as block:
            for i in T.Parallel(TILE):
                Y[block * TILE + i] = T.max(X[block * TILE + i], 0)

    return main


def grid_zero_fixed() -> T.PrimFunc:
    N, TILE = 300, 512

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, TILE), threads=128) as block:
            for i in T.Parallel(TILE):
                Y[block * TILE + i] = T.max(X[block * TILE + i], 0)

    return main


def launch_too_large_broken() -> T.PrimFunc:
    TOKENS, HEADS, DIM = 70_000, 2, 32

    @T.prim_func
    def main(
        X: T.Tensor((TOKENS, HEADS, DIM), "float32"), Y: T.Tensor((TOKENS, HEADS, DIM), "float32")
    ):
        with T.Kernel(HEADS, TOKENS, threads=DIM) as (head, token):
            for d in T.Parallel(DIM):
                Y[token, head, d] = 2 * X[token, head, d]

    return main


def launch_too_large_fixed() -> T.PrimFunc:
    TOKENS, HEADS, DIM = 70_000, 2, 32

    @T.prim_func
    def main(
        X: T.Tensor((TOKENS, HEADS, DIM), "float32"), Y: T.Tensor((TOKENS, HEADS, DIM), "float32")
    ):
        with T.Kernel(TOKENS, HEADS, threads=DIM) as (token, head):
            for d in T.Parallel(DIM):
                Y[token, head, d] = 2 * X[token, head, d]

    return main


def index_const_overflow_broken() -> T.PrimFunc:
    layers = 17

    @T.prim_func
    def main(Cache: T.Tensor((layers, 2**28), "int8"), Y: T.Tensor((256,), "int8")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(256):
                Y[i] = Cache[layers - 1, i]

    return main


def index_const_overflow_fixed() -> T.PrimFunc:
    layers = T.dynamic("layers")

    @T.prim_func
    def main(Cache: T.Tensor((layers, 2**28), "int8"), Y: T.Tensor((256,), "int8")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(256):
                Y[i] = Cache[layers - 1, i]

    return main


def numbered_layers() -> list[torch.Tensor]:
    """4.6 GB, of which only what the kernels read is set: each layer starts with its number."""
    cache = torch.empty(17, 2**28, dtype=torch.int8)
    cache[:, :256] = torch.arange(17)[:, None]
    return [cache]


LIMIT_CASES = [
    in_kernel(
        grid_zero_broken,
        grid_zero_fixed,
        "launch",
        "grid dimension must be positive",
        digits((300,)),
        torch.relu,
    ),
    in_kernel(
        launch_too_large_broken,
        launch_too_large_fixed,
        "launch",
        "CUDALaunch Error: CUDA_ERROR_",
        digits((70_000, 2, 32)),
        twice,
    ),
    in_kernel(
        index_const_overflow_broken,
        index_const_overflow_fixed,
        "silent",
        "",
        numbered_layers,
        lambda cache: cache[-1, :256].clone(),
    ),
]
