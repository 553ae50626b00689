"""Find the bug: a leaky ReLU that does not compile.

`Y[n]` should be the larger of `X[n]` and a tenth of `X[n]`. The error complains of `and`, `or` and
`not`, although the kernel has none of them. Run it, read the error, and mend one line.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def leaky_relu(N: int = 1000, tile: int = 256) -> T.PrimFunc:
    @T.prim_func
    def leaky_relu(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, tile), threads=min(tile, 128)) as block:
            for i in T.Parallel(tile):
                n = block * tile + i
                # FIX
                Y[n] = T.max(X[n], 0.1 * X[n])
                # BUG
                # Y[n] = max(X[n], 0.1 * X[n])
                # END

    return leaky_relu


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.maximum(x, 0.1 * x)


def cases(N: int) -> Cases:
    return {"random values": (torch.randn(N),)}


exercise = Exercise(leaky_relu, reference, cases, tile=["tile"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
