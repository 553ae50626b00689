"""Find the largest value of rows that are wider than a tile.

Set `Y[m]` to the maximum of row `m` of `X`. The block sees `width` columns at a time, so it must
walk along its rows and remember the best so far. `N` is a multiple of `width`.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def row_max(M: int = 100, N: int = 384, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def row_max(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M,), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            best = T.alloc_fragment((rows,), "float32")
            # TODO: Give `best` a starting value, and fold each tile of the rows into it.
            T.fill(best, -T.infinity("float32"))
            for step in T.serial(N // width):
                T.copy(X[block * rows, step * width], x)
                T.reduce_max(x, best, dim=1, clear=False)
            # END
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
