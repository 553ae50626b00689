"""Find the bugs: the gradient of a weight that scales each column.

The forward pass was `y[m, n] = x[m, n] * w[n]`, so the gradient of `w[n]` is the sum of
`DY[m, n] * X[m, n]` over all rows. Block `p` should add up rows `p`, `p + parts`, `p + 2 * parts`
and so on, and write its sum to row `p` of `Partial`. There are two bugs.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise

PARTS = 4


@tilelang.jit
def partial_sums(M: int = 2050, N: int = 128, parts: int = PARTS) -> T.PrimFunc:
    @T.prim_func
    def partial_sums(
        DY: T.Tensor((M, N), "float32"),
        X: T.Tensor((M, N), "float32"),
        Partial: T.Tensor((parts, N), "float32"),
    ):
        with T.Kernel(parts, threads=128) as p:
            # FIX
            total = T.alloc_fragment((N,), "float32")
            steps = T.ceildiv(M - p, parts)
            # BUG
            # total = T.alloc_fragment((N,), "float16")
            # steps = M // parts
            # END
            T.clear(total)
            for step in T.serial(steps):
                m = step * parts + p
                for n in T.Parallel(N):
                    total[n] += DY[m, n] * X[m, n]
            T.copy(total, Partial[p, :])

    return partial_sums


def reference(dy: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    terms = dy * x
    return torch.stack([terms[p::PARTS].sum(0) for p in range(PARTS)])


def cases(M: int, N: int) -> Cases:
    dy, x = torch.randint(1, 10, (2, M, N)).float()
    few = dy * (torch.arange(M) >= M - 20)[:, None]
    return {"only the last rows count": (few, x), "terms of one sign": (dy, x)}


exercise = Exercise(partial_sums, reference, cases)

if __name__ == "__main__":
    raise SystemExit(exercise.main())
