"""Compute attention's dQ with no atomics.

A block owns a tile of queries, and loops over the keys, as the forward pass does. There is no mask,
but S need not be a multiple of a tile. `Lse` is each query's natural log-sum-exp of its scaled
scores, and `Delta` is the dot product of its output with that output's gradient.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise

FULL_ROW = T.GemmWarpPolicy.FullRow


@tilelang.jit
def query_gradient(S: int = 100, D: int = 32, block_M: int = 64, block_N: int = 32) -> T.PrimFunc:
    scale = D**-0.5

    @T.prim_func
    def query_gradient(
        Q: T.Tensor((S, D), "float16"),
        K: T.Tensor((S, D), "float16"),
        V: T.Tensor((S, D), "float16"),
        dOut: T.Tensor((S, D), "float16"),
        Lse: T.Tensor((S,), "float32"),
        Delta: T.Tensor((S,), "float32"),
        dQ: T.Tensor((S, D), "float16"),
    ):
        with T.Kernel(T.ceildiv(S, block_M), threads=128) as bx:
            Q_shared = T.alloc_shared((block_M, D), "float16")
            dOut_shared = T.alloc_shared((block_M, D), "float16")
            K_shared = T.alloc_shared((block_N, D), "float16")
            V_shared = T.alloc_shared((block_N, D), "float16")
            scores = T.alloc_fragment((block_M, block_N), "float32")
            dP = T.alloc_fragment((block_M, block_N), "float32")
            dS = T.alloc_fragment((block_M, block_N), "float16")
            dq = T.alloc_fragment((block_M, D), "float32")
            m0 = bx * block_M

            T.copy(Q[m0, 0], Q_shared)
            T.copy(dOut[m0, 0], dOut_shared)
            T.clear(dq)
            for n in T.serial(T.ceildiv(S, block_N)):
                n0 = n * block_N
                T.copy(K[n0, 0], K_shared)
                T.copy(V[n0, 0], V_shared)
                # TODO: Add what this tile of keys gives to `dq`. Use FULL_ROW in each product.
                raise NotImplementedError
            T.copy(dq, dQ[m0, 0])

    return query_gradient


def reference(*tensors: torch.Tensor) -> torch.Tensor:
    q, k, v, dout, lse, delta = tensors
    scale = q.shape[1] ** -0.5
    weights = (q.to(lse.dtype) @ k.T.to(lse.dtype) * scale - lse[:, None]).exp()
    return (weights * (dout @ v.T - delta[:, None]) * scale).to(q.dtype) @ k


def cases(S: int, D: int) -> Cases:
    def inputs(shift: float) -> tuple[torch.Tensor, ...]:
        q, k, v, dout = torch.randn(4, S, D).half()
        q, k = q + shift, k - shift
        scores = q.float() @ k.T.float() * D**-0.5
        delta = (scores.softmax(1) @ v.float() * dout).sum(1)
        return q, k, v, dout, scores.logsumexp(1), delta

    return {"random values": inputs(0), "negative scores": inputs(3)}


exercise = Exercise(query_gradient, reference, cases)

if __name__ == "__main__":
    raise SystemExit(exercise.main())
