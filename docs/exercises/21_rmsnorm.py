"""Normalize each row by its root mean square.

Set `Y[m, n]` to `X[m, n] * W[n] / sqrt(mean + eps)`, where `mean` is the mean of the squares of row
`m`. The tensors are float16, and the rows are shorter than the tile.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def rms_norm(
    M: int = 50, N: int = 200, rows: int = 16, width: int = 256, eps: float = 1e-5
) -> T.PrimFunc:
    @T.prim_func
    def rms_norm(
        X: T.Tensor((M, N), "float16"),
        W: T.Tensor((N,), "float16"),
        Y: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            # TODO: Load the rows, sum their squares, scale them, and store them.
            raise NotImplementedError

    return rms_norm


def reference(x: torch.Tensor, w: torch.Tensor, eps: float) -> torch.Tensor:
    return x * w / torch.sqrt((x * x).mean(dim=1, keepdim=True) + eps)


def cases(M: int, N: int) -> Cases:
    x, w = torch.randn(M, N).half(), torch.randn(N).half()
    return {
        "random values": (x, w),
        "values in the hundreds": (300 * x, w),
        "values near zero": (x / 1000, w),
    }


exercise = Exercise(rms_norm, reference, cases, tile=["rows", "width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
