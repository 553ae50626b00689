"""Find a row's maximum and its sum in one walk.

This is softmax again, on rows of several whole tiles. The second loop, which writes `Y`, is done.
Write the first. After each tile, `row_max` must be the largest value so far, and `row_sum` the sum
of `exp(value - row_max)` over all the values so far.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def online_softmax(M: int = 50, N: int = 512, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def online_softmax(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            row_max = T.alloc_fragment((rows,), "float32")
            old_max = T.alloc_fragment((rows,), "float32")
            row_sum = T.alloc_fragment((rows,), "float32")
            T.fill(row_max, -T.infinity("float32"))
            T.clear(row_sum)

            for step in T.serial(N // width):
                T.copy(X[block * rows, step * width], x)
                # TODO: Bring `row_max` and `row_sum` up to date with this tile.
                T.copy(row_max, old_max)
                T.reduce_max(x, row_max, dim=1, clear=False)
                for i in T.Parallel(rows):
                    row_sum[i] *= T.exp(old_max[i] - row_max[i])
                for i, j in T.Parallel(rows, width):
                    x[i, j] = T.exp(x[i, j] - row_max[i])
                T.reduce_sum(x, row_sum, dim=1, clear=False)
                # END

            for step in T.serial(N // width):
                T.copy(X[block * rows, step * width], x)
                for i, j in T.Parallel(rows, width):
                    x[i, j] = T.exp(x[i, j] - row_max[i]) / row_sum[i]
                T.copy(x, Y[block * rows, step * width])

    return online_softmax


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=1)


def cases(M: int, N: int) -> Cases:
    x = torch.randn(M, N)
    return {
        "random values": (x,),
        "values near 1000": (x + 1000,),
        "values near -1000": (x - 1000,),
    }


exercise = Exercise(online_softmax, reference, cases, tile=["rows", "width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
