"""Add up each column of a matrix.

Set `Y[n]` to the sum of column `n` of `X`. Each block owns `width` columns, and walks down them
`rows` at a time. Neither size divides the matrix. The buffers are now yours to allocate.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def column_sum(M: int = 200, N: int = 160, rows: int = 32, width: int = 64) -> T.PrimFunc:
    @T.prim_func
    def column_sum(X: T.Tensor((M, N), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, width), threads=128) as block:
            # TODO: Allocate a tile and the totals, add in each tile, and store the totals.
            raise NotImplementedError

    return column_sum


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.sum(dim=0)


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(column_sum, reference, cases, tile=["width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
