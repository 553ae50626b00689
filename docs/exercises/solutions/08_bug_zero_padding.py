"""Find the bug: a maximum that is right on random data.

`Y[m]` should be the maximum of row `m` of `X`. The rows are shorter than the tile that holds them.
The kernel passes one case and fails the other. Mend it without changing `width`.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def row_max(M: int = 100, N: int = 100, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def row_max(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            best = T.alloc_fragment((rows,), "float32")
            T.copy(X[block * rows, 0], x)
            # FIX
            for i, j in T.Parallel(rows, width):
                x[i, j] = T.if_then_else(j < N, x[i, j], -T.infinity("float32"))
            # BUG
            # END
            T.reduce_max(x, best, dim=1)
            T.copy(best, Y[block * rows])

    return row_max


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.amax(dim=1)


def cases(M: int, N: int) -> Cases:
    return {
        "random values": (torch.randn(M, N),),
        "negative values": (-1 - torch.randn(M, N).abs(),),
    }


exercise = Exercise(row_max, reference, cases, tile=["rows"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
