"""Find the bug: a weighted average that is sometimes right.

`Y[m]` should be the average of the vector `V`, weighted by the softmax of row `m` of `X`. That is
attention with one number for each value, and it takes a single walk. Ask what is special about the
case that passes.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def weighted_average(M: int = 50, N: int = 512, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def weighted_average(
        X: T.Tensor((M, N), "float32"),
        V: T.Tensor((N,), "float32"),
        Y: T.Tensor((M,), "float32"),
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            row_max = T.alloc_fragment((rows,), "float32")
            old_max = T.alloc_fragment((rows,), "float32")
            row_sum = T.alloc_fragment((rows,), "float32")
            acc = T.alloc_fragment((rows,), "float32")
            T.fill(row_max, -T.infinity("float32"))
            T.clear(row_sum)
            T.clear(acc)

            for step in T.serial(N // width):
                T.copy(X[block * rows, step * width], x)
                T.copy(row_max, old_max)
                T.reduce_max(x, row_max, dim=1, clear=False)
                for i in T.Parallel(rows):
                    row_sum[i] *= T.exp(old_max[i] - row_max[i])
                    # FIX
                    acc[i] *= T.exp(old_max[i] - row_max[i])
                    # BUG
                    # END
                for i, j in T.Parallel(rows, width):
                    x[i, j] = T.exp(x[i, j] - row_max[i])
                T.reduce_sum(x, row_sum, dim=1, clear=False)
                for i, j in T.Parallel(rows, width):
                    x[i, j] *= V[step * width + j]
                T.reduce_sum(x, acc, dim=1, clear=False)

            for i in T.Parallel(rows):
                acc[i] /= row_sum[i]
            T.copy(acc, Y[block * rows])

    return weighted_average


def reference(x: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=1) @ v


def cases(M: int, N: int) -> Cases:
    x, v = torch.randn(M, N), torch.randn(N)
    return {
        "falling rows": (x.sort(descending=True).values, v),
        "rising rows": (x.sort().values, v),
        "random rows": (x, v),
    }


exercise = Exercise(weighted_average, reference, cases, tile=["rows"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
