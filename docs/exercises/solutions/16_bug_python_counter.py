"""Find the bug: an offset that does not move.

`Y` should be the absolute value of `X`. Each block walks along its rows, `width` columns at a time,
and keeps its place in `offset`. The same loop would be right in plain Python.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def absolute(M: int = 50, N: int = 512, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def absolute(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            # FIX
            # BUG
            # offset = 0
            # END
            for step in range(N // width):
                # FIX
                offset = step * width
                # BUG
                # END
                T.copy(X[block * rows, offset], x)
                for i, j in T.Parallel(rows, width):
                    x[i, j] = T.abs(x[i, j])
                T.copy(x, Y[block * rows, offset])
                # FIX
                # BUG
                # offset += width
                # END

    return absolute


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.abs()


def cases(M: int, N: int) -> Cases:
    return {"random values": (torch.randn(M, N),)}


exercise = Exercise(absolute, reference, cases, tile=["rows", "width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
