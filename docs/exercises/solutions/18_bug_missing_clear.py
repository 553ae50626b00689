"""Find the bug: a product that depends on what ran before.

`C` should be `A @ B`. On a GPU this kernel may be right one day and wrong the next. Every index in
it is correct.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def gemm(
    M: int = 150,
    N: int = 136,
    K: int = 104,
    block_M: int = 64,
    block_N: int = 64,
    block_K: int = 32,
) -> T.PrimFunc:
    @T.prim_func
    def gemm(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((K, N), "float16"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), "float16")
            B_shared = T.alloc_shared((block_K, block_N), "float16")
            acc = T.alloc_fragment((block_M, block_N), "float32")
            # FIX
            T.clear(acc)
            # BUG
            # END
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=2):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc)
            T.copy(acc, C[by * block_M, bx * block_N])

    return gemm


def reference(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b


def cases(M: int, N: int, K: int) -> Cases:
    return {"random values": (torch.randn(M, K).half(), torch.randn(K, N).half())}


exercise = Exercise(gemm, reference, cases, tile=["block_M", "block_N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
