"""Masks that end in NaN."""

import tilelang.language as T
import torch

from .mistake import in_kernel


def attention_empty_row_broken() -> T.PrimFunc:
    M, N = 8, 128

    @T.prim_func
    def main(
        S: T.Tensor((M, N), "float32"), Seen: T.Tensor((M,), "int32"), Y: T.Tensor((M,), "float32")
    ):
        with T.Kernel(1, threads=128):
            s = T.alloc_fragment((M, N), "float32")
            row_max = T.alloc_fragment((M,), "float32")
            row_sum = T.alloc_fragment((M,), "float32")
            for i, j in T.Parallel(M, N):
                s[i, j] = T.if_then_else(j < Seen[i], S[i, j], -T.infinity("float32"))
            T.reduce_max(s, row_max, dim=1)
            for i, j in T.Parallel(M, N):
                s[i, j] = T.exp(s[i, j] - row_max[i])
            T.reduce_sum(s, row_sum, dim=1)
            T.copy(row_sum, Y)

    return main


def attention_empty_row_fixed() -> T.PrimFunc:
    M, N = 8, 128

    @T.prim_func
    def main(
        S: T.Tensor((M, N), "float32"), Seen: T.Tensor((M,), "int32"), Y: T.Tensor((M,), "float32")
    ):
        with T.Kernel(1, threads=128):
            s = T.alloc_fragment((M, N), "float32")
            row_max = T.alloc_fragment((M,), "float32")
            row_sum = T.alloc_fragment((M,), "float32")
            for i, j in T.Parallel(M, N):
                s[i, j] = T.if_then_else(j < Seen[i], S[i, j], -T.infinity("float32"))
            T.fill(row_max, T.min_value("float32"))
            T.reduce_max(s, row_max, dim=1, clear=False)
            for i, j in T.Parallel(M, N):
                s[i, j] = T.exp(s[i, j] - row_max[i])
            T.reduce_sum(s, row_sum, dim=1)
            T.copy(row_sum, Y)

    return main


def denominators(scores: torch.Tensor, seen: torch.Tensor) -> torch.Tensor:
    """Of the softmax over the first `seen` scores of each row. With none, the sum is empty."""
    rows = [row[:count] for row, count in zip(scores, seen.tolist(), strict=True)]
    return torch.stack([(row - max(row, default=0)).exp().sum() for row in rows])


def bwd_padding_nan_broken() -> T.PrimFunc:
    N = 256

    @T.prim_func
    def main(Saved: T.Tensor((N,), "float32"), length: T.int32, Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                Y[i] = T.exp(Saved[i]) * T.cast(i < length, "float32")

    return main


def bwd_padding_nan_fixed() -> T.PrimFunc:
    N = 256

    @T.prim_func
    def main(Saved: T.Tensor((N,), "float32"), length: T.int32, Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                Y[i] = T.if_then_else(i < length, T.exp(Saved[i]), 0.0)

    return main


MASK_CASES = [
    in_kernel(
        attention_empty_row_broken,
        attention_empty_row_fixed,
        "silent",
        "",
        lambda: [torch.randn(8, 128), torch.tensor([128, 7, 90, 0, 1, 64, 33, 5]).int()],
        denominators,
    ),
    in_kernel(
        bwd_padding_nan_broken,
        bwd_padding_nan_fixed,
        "silent",
        "",
        lambda: [torch.cat([torch.randn(200), torch.full((56,), torch.nan)]), 200],
        lambda saved, length: saved.exp().where(torch.arange(256) < length, 0),
    ),
]
