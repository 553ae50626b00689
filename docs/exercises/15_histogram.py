"""Count how often each value occurs.

`X` holds integers from 0 to `bins - 1`. Set `Counts[b]` to the number of them that equal `b`.
`Counts` is all zeros when the kernel starts. Each block takes one tile of `X`, and any of its
threads may meet any value.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def histogram(N: int = 5000, bins: int = 32, tile: int = 1024) -> T.PrimFunc:
    @T.prim_func
    def histogram(X: T.Tensor((N,), "int32"), Counts: T.Tensor((bins,), "int32")):
        with T.Kernel(T.ceildiv(N, tile), threads=128) as block:
            # TODO: For each element of the tile, add one to its bin.
            raise NotImplementedError

    return histogram


def reference(x: torch.Tensor, bins: int) -> torch.Tensor:
    return torch.bincount(x, minlength=bins)


def cases(N: int, bins: int) -> Cases:
    return {
        "random values": (torch.randint(bins, (N,), dtype=torch.int32),),
        "one value throughout": (torch.full((N,), bins - 1, dtype=torch.int32),),
    }


exercise = Exercise(histogram, reference, cases, accumulates=True)

if __name__ == "__main__":
    raise SystemExit(exercise.main())
