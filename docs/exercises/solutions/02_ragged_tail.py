"""Square a vector that does not fill its last tile.

Set `Y[n]` to the square of `X[n]`. This time the grid is yours to write, and `N` is not a multiple
of `tile`. Give each block one tile and 128 threads. An element has no `**`, so multiply.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def square(N: int = 1000, tile: int = 256) -> T.PrimFunc:
    @T.prim_func
    def square(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        # TODO: Launch enough blocks to cover X, and square one tile in each.
        with T.Kernel(T.ceildiv(N, tile), threads=128) as block:
            for i in T.Parallel(tile):
                n = block * tile + i
                Y[n] = X[n] * X[n]
        # END

    return square


def reference(x: torch.Tensor) -> torch.Tensor:
    return x * x


def cases(N: int) -> Cases:
    return {"random values": (torch.randn(N),)}


exercise = Exercise(square, reference, cases, tile=["tile"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
