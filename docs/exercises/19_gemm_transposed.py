"""Multiply by a transposed matrix.

Set `C` to `A @ B.T`, where `B` has shape `(N, K)`. This is how `torch.nn.Linear` stores its
weights, and how attention meets its keys. Do not transpose anything in memory.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def gemm_transposed(
    M: int = 150,
    N: int = 136,
    K: int = 104,
    block_M: int = 64,
    block_N: int = 64,
    block_K: int = 32,
) -> T.PrimFunc:
    @T.prim_func
    def gemm_transposed(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((N, K), "float16"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            # TODO: Allocate the tiles, sum their products, and store the result.
            raise NotImplementedError

    return gemm_transposed


def reference(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b.T


def cases(M: int, N: int, K: int) -> Cases:
    return {"random values": (torch.randn(M, K).half(), torch.randn(N, K).half())}


exercise = Exercise(gemm_transposed, reference, cases, tile=["block_M", "block_N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
