"""Add up each row of a matrix.

Set `Y[m]` to the sum of row `m` of `X`. Each block takes `rows` whole rows, which are short enough
to fit in a fragment. Use tile operations: the fragment is spread over the threads, so `range` loops
that add up its elements would be right on the CPU and wrong on a GPU.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def row_sum(M: int = 100, N: int = 128, rows: int = 16) -> T.PrimFunc:
    @T.prim_func
    def row_sum(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, N), "float32")
            total = T.alloc_fragment((rows,), "float32")
            # TODO: Load the block's rows, reduce each to one number, and store those.
            T.copy(X[block * rows, 0], x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Y[block * rows])
            # END

    return row_sum


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.sum(dim=1)


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(row_sum, reference, cases, tile=["rows"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
