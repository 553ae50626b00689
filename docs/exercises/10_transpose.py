"""Transpose a matrix through shared memory.

Set `Y[n, m]` to `X[m, n]`. Each block loads one square tile of `X` into shared memory, and writes
it out turned over. Both the read of `X` and the write of `Y` should run along rows.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def transpose(M: int = 128, N: int = 96, side: int = 32) -> T.PrimFunc:
    @T.prim_func
    def transpose(X: T.Tensor((M, N), "float32"), Y: T.Tensor((N, M), "float32")):
        with T.Kernel(T.ceildiv(N, side), T.ceildiv(M, side), threads=128) as (bx, by):
            # TODO: Load the tile of X that is `by` down and `bx` across, and store it in Y.
            raise NotImplementedError

    return transpose


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.T


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(transpose, reference, cases, tile=["side", "side"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
