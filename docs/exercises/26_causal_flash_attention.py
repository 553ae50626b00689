"""Write causal FlashAttention.

For each head, set `Out` to `softmax(Q @ K.T / sqrt(D)) @ V`, where query `m` sees only keys 0 to
`m`. Each block takes `block_M` queries of one head, and walks along the keys `block_N` at a time.
Only one tile of scores ever exists. You have already written every part but the mask. As in
exercise 25, pass `policy=FULL_ROW` to both products.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def flash_attention(
    heads: int = 2, S: int = 150, D: int = 64, block_M: int = 64, block_N: int = 32
) -> T.PrimFunc:
    scale = D**-0.5
    FULL_ROW = T.GemmWarpPolicy.FullRow  # each warp owns whole rows of a product

    @T.prim_func
    def flash_attention(
        Q: T.Tensor((heads, S, D), "float16"),
        K: T.Tensor((heads, S, D), "float16"),
        V: T.Tensor((heads, S, D), "float16"),
        Out: T.Tensor((heads, S, D), "float16"),
    ):
        with T.Kernel(T.ceildiv(S, block_M), heads, threads=128) as (block, head):
            Q_shared = T.alloc_shared((block_M, D), "float16")
            K_shared = T.alloc_shared((block_N, D), "float16")
            V_shared = T.alloc_shared((block_N, D), "float16")
            scores = T.alloc_fragment((block_M, block_N), "float32")
            probs = T.alloc_fragment((block_M, block_N), "float16")
            acc = T.alloc_fragment((block_M, D), "float32")
            row_max = T.alloc_fragment((block_M,), "float32")
            old_max = T.alloc_fragment((block_M,), "float32")
            rescale = T.alloc_fragment((block_M,), "float32")
            row_sum = T.alloc_fragment((block_M,), "float32")

            m0 = block * block_M  # the block's first query
            T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
            T.fill(row_max, -T.infinity("float32"))
            T.clear(row_sum)
            T.clear(acc)

            # No query of this block sees a key beyond m0 + block_M - 1.
            for step in T.serial(T.ceildiv(m0 + block_M, block_N)):
                n0 = step * block_N  # the tile's first key
                T.copy(K[head, n0 : n0 + block_N, :], K_shared)
                T.copy(V[head, n0 : n0 + block_N, :], V_shared)

                # TODO: Compute the scaled scores, with minus infinity where a key is hidden.
                raise NotImplementedError

                # TODO: Update `row_max`, and rescale all that was summed under the old one.
                raise NotImplementedError

                # TODO: Add this tile's weights to `row_sum`, and its weighted values to `acc`.
                raise NotImplementedError

            # TODO: Turn the weighted sums in `acc` into averages.
            raise NotImplementedError
            T.copy(acc, Out[head, m0 : m0 + block_M, :])

    return flash_attention


def reference(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, S: int, D: int) -> torch.Tensor:
    future = torch.ones(S, S, dtype=torch.bool).triu(1)
    scores = (q @ k.mT / D**0.5).masked_fill(future, -torch.inf)
    return torch.softmax(scores, dim=-1) @ v


def cases(heads: int, S: int, D: int) -> Cases:
    q, k, v = torch.randn(3, heads, S, D).half()
    return {"random values": (q, k, v), "large scores": (50 * q, k, v)}


exercise = Exercise(flash_attention, reference, cases, tile=[1, "block_M", "D"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
