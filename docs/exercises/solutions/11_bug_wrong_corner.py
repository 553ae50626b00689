"""Find the bug: a kernel that works while the matrix is small.

`Y` should be twice `X`. Its author tried it on a matrix of one tile, and it was right. Let the
pattern of the wrong elements lead you to the line.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def twice(M: int = 100, N: int = 200, block_M: int = 32, block_N: int = 64) -> T.PrimFunc:
    @T.prim_func
    def twice(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            x = T.alloc_fragment((block_M, block_N), "float32")
            # FIX
            T.copy(X[by * block_M, bx * block_N], x)
            # BUG
            # T.copy(X[by, bx], x)
            # END
            for i, j in T.Parallel(block_M, block_N):
                x[i, j] *= 2
            T.copy(x, Y[by * block_M, bx * block_N])

    return twice


def reference(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(twice, reference, cases, tile=["block_M", "block_N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
