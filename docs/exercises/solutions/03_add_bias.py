"""Add a vector to every row of a matrix.

Set `Y[m, n]` to `X[m, n] + Bias[n]`. Each block owns a tile of `block_M` rows and `block_N`
columns. `bx` counts tiles across the matrix, and `by` counts them down.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def add_bias(M: int = 100, N: int = 200, block_M: int = 32, block_N: int = 64) -> T.PrimFunc:
    @T.prim_func
    def add_bias(
        X: T.Tensor((M, N), "float32"),
        Bias: T.Tensor((N,), "float32"),
        Y: T.Tensor((M, N), "float32"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            # TODO: Loop over the block's tile, and store each element of Y.
            for i, j in T.Parallel(block_M, block_N):
                m = by * block_M + i
                n = bx * block_N + j
                Y[m, n] = X[m, n] + Bias[n]
            # END

    return add_bias


def reference(x: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return x + bias


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N), torch.randn(N))}


exercise = Exercise(add_bias, reference, cases, tile=["block_M", "block_N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
