"""Scan rows that are longer than a tile.

The task is that of exercise 13, but each block now has one long row and sees `width` elements of it
at a time. Keep the total of the earlier tiles in `carry`.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def long_scan(M: int = 6, N: int = 1000, width: int = 256) -> T.PrimFunc:
    @T.prim_func
    def long_scan(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(M, threads=128) as row:
            tile = T.alloc_shared((width,), "float32")
            carry = T.alloc_var("float32", init=0.0)
            for step in T.serial(T.ceildiv(N, width)):
                first = step * width
                T.copy(X[row, first : first + width], tile)
                # TODO: Scan the tile, store its part of Y, and bring `carry` up to date.
                raise NotImplementedError

    return long_scan


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.cumsum(dim=1)


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(long_scan, reference, cases, tile=[1, "width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
