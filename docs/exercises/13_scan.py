"""Compute the running total along each row.

Set `Y[m, n]` to the sum of `X[m, 0]` up to and including `X[m, n]`. This is called a scan. Each
block takes `rows` whole rows.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def scan(M: int = 50, N: int = 128, rows: int = 16) -> T.PrimFunc:
    @T.prim_func
    def scan(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            # TODO: Load the rows into shared memory, scan them there, and store them.
            raise NotImplementedError

    return scan


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.cumsum(dim=1)


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(scan, reference, cases, tile=["rows", "N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
