"""Scale one vector and add another.

Set `Out[n]` to `alpha * X[n] + Y[n]` for every `n`. The grid and the loop are written: each block
owns `tile` neighbouring elements, and `i` counts within them.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def axpy(N: int = 1024, tile: int = 256) -> T.PrimFunc:
    @T.prim_func
    def axpy(
        alpha: T.float32,
        X: T.Tensor((N,), "float32"),
        Y: T.Tensor((N,), "float32"),
        Out: T.Tensor((N,), "float32"),
    ):
        with T.Kernel(N // tile, threads=128) as block:
            for i in T.Parallel(tile):
                # TODO: Work out which element this is, and store it.
                n = block * tile + i
                Out[n] = alpha * X[n] + Y[n]
                # END

    return axpy


def reference(alpha: float, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return alpha * x + y


def cases(N: int) -> Cases:
    return {
        "alpha = 2": (2.0, torch.randn(N), torch.randn(N)),
        "alpha = -0.5": (-0.5, torch.randn(N), torch.randn(N)),
    }


exercise = Exercise(axpy, reference, cases, tile=["tile"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
