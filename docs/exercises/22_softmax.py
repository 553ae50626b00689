"""Turn each row into probabilities.

Set `Y[m, n]` to `exp(X[m, n])`, divided by the sum of the exponentials of row `m`. It must hold for
values whose exponentials do not fit in float32. The rows are shorter than the tile.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def softmax(M: int = 50, N: int = 100, rows: int = 16, width: int = 128) -> T.PrimFunc:
    @T.prim_func
    def softmax(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            x = T.alloc_fragment((rows, width), "float32")
            row_max = T.alloc_fragment((rows,), "float32")
            row_sum = T.alloc_fragment((rows,), "float32")
            T.copy(X[block * rows, 0], x)
            # TODO: Replace each row of `x` with its softmax.
            raise NotImplementedError
            T.copy(x, Y[block * rows, 0])

    return softmax


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=1)


def cases(M: int, N: int) -> Cases:
    x = torch.randn(M, N)
    return {
        "random values": (x,),
        "values near 1000": (x + 1000,),
        "values near -1000": (x - 1000,),
    }


exercise = Exercise(softmax, reference, cases, tile=["rows", "width"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
