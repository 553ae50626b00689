"""Compute attention over one tile of keys.

Set `Out` to `softmax(Q @ K.T / sqrt(D)) @ V`. Each block takes `block_M` queries. There are so few
keys that all of `K` and `V` fit in shared memory, so there is no loop. Pass `policy=FULL_ROW` to
both products.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def attention(M: int = 100, N: int = 32, D: int = 64, block_M: int = 64) -> T.PrimFunc:
    scale = D**-0.5
    FULL_ROW = T.GemmWarpPolicy.FullRow  # each warp owns whole rows of a product

    @T.prim_func
    def attention(
        Q: T.Tensor((M, D), "float16"),
        K: T.Tensor((N, D), "float16"),
        V: T.Tensor((N, D), "float16"),
        Out: T.Tensor((M, D), "float16"),
    ):
        with T.Kernel(T.ceildiv(M, block_M), threads=128) as block:
            Q_shared = T.alloc_shared((block_M, D), "float16")
            K_shared = T.alloc_shared((N, D), "float16")
            V_shared = T.alloc_shared((N, D), "float16")
            scores = T.alloc_fragment((block_M, N), "float32")
            probs = T.alloc_fragment((block_M, N), "float16")
            acc = T.alloc_fragment((block_M, D), "float32")
            row_max = T.alloc_fragment((block_M,), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")
            T.copy(Q[block * block_M, 0], Q_shared)
            T.copy(K, K_shared)
            T.copy(V, V_shared)

            # TODO: Set `scores` to the queries times the transposed keys, times `scale`.
            T.clear(scores)
            T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=FULL_ROW)
            for i, j in T.Parallel(block_M, N):
                scores[i, j] *= scale
            # END

            # TODO: Set `probs` to the softmax of each row of `scores`.
            T.reduce_max(scores, row_max, dim=1)
            for i, j in T.Parallel(block_M, N):
                scores[i, j] = T.exp(scores[i, j] - row_max[i])
            T.reduce_sum(scores, row_sum, dim=1)
            for i, j in T.Parallel(block_M, N):
                scores[i, j] /= row_sum[i]
            T.copy(scores, probs)
            # END

            # TODO: Set `acc` to `probs` times the values.
            T.clear(acc)
            T.gemm(probs, V_shared, acc, policy=FULL_ROW)
            # END
            T.copy(acc, Out[block * block_M, 0])

    return attention


def reference(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, D: int) -> torch.Tensor:
    return torch.softmax(q @ k.T / D**0.5, dim=1) @ v


def cases(M: int, N: int, D: int) -> Cases:
    q, k, v = (torch.randn(length, D).half() for length in (M, N, N))
    return {"random values": (q, k, v), "large scores": (50 * q, k, v)}


exercise = Exercise(attention, reference, cases, tile=["block_M", "D"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
