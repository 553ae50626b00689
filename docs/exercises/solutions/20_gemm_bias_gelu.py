"""Fuse a bias and an activation into a GEMM.

Set `C` to `gelu(A @ B + Bias)`, where `gelu(x)` is `0.5 * x * (1 + erf(x / sqrt(2)))`. The product
is written. Finish the job while it is still in registers.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def linear_gelu(
    M: int = 150,
    N: int = 136,
    K: int = 104,
    block_M: int = 64,
    block_N: int = 64,
    block_K: int = 32,
) -> T.PrimFunc:
    @T.prim_func
    def linear_gelu(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((K, N), "float16"),
        Bias: T.Tensor((N,), "float32"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), "float16")
            B_shared = T.alloc_shared((block_K, block_N), "float16")
            acc = T.alloc_fragment((block_M, block_N), "float32")
            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=2):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc)
            # TODO: Add the bias to `acc`, and apply GELU to it.
            for i, j in T.Parallel(block_M, block_N):
                x = acc[i, j] + Bias[bx * block_N + j]
                acc[i, j] = 0.5 * x * (1 + T.erf(x / 2**0.5))
            # END
            T.copy(acc, C[by * block_M, bx * block_N])

    return linear_gelu


def reference(a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(a @ b + bias)


def cases(M: int, N: int, K: int) -> Cases:
    a, b = torch.randn(M, K), torch.randn(K, N) / K**0.5  # small sums, where GELU bends
    return {"random values": (a.half(), b.half(), torch.randn(N))}


exercise = Exercise(linear_gelu, reference, cases, tile=["block_M", "block_N"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
