"""Centre any number of rows with one kernel.

Subtract from each row of `X` its mean, and store the result in `Y`. The kernel is compiled once and
then called with three different numbers of rows, so `M` cannot be a Python integer.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def centre(N: int = 128, rows: int = 16) -> T.PrimFunc:
    # TODO: Define M, as a size that is not known until the kernel is called.
    raise NotImplementedError

    @T.prim_func
    def centre(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, N), "float32")
            total = T.alloc_fragment((rows,), "float32")
            T.copy(X[block * rows, 0], x)
            # TODO: Subtract each row's mean from its elements, in `x`.
            raise NotImplementedError
            T.copy(x, Y[block * rows, 0])

    return centre


def reference(x: torch.Tensor) -> torch.Tensor:
    return x - x.mean(dim=1, keepdim=True)


def cases(N: int) -> Cases:
    return {f"M = {M}": (torch.randn(M, N),) for M in (64, 1, 100)}


exercise = Exercise(centre, reference, cases, tile=["rows", "N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
