"""Gather rows that lie apart in memory.

`X` holds `S` tokens, each with `heads` rows of `D` numbers. Attention wants each head's rows
together, so set `Y[h, s, :]` to `X[s, h, :]`. Each block moves `rows` tokens of one head. Use two
calls of `T.copy`, and no loop.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def split_heads(S: int = 100, heads: int = 4, D: int = 64, rows: int = 32) -> T.PrimFunc:
    @T.prim_func
    def split_heads(X: T.Tensor((S, heads, D), "float32"), Y: T.Tensor((heads, S, D), "float32")):
        with T.Kernel(T.ceildiv(S, rows), heads, threads=128) as (block, head):
            tile = T.alloc_shared((rows, D), "float32")
            first = block * rows
            # TODO: Copy this head's rows from X into the tile, and from the tile into Y.
            T.copy(X[first : first + rows, head, :], tile)
            T.copy(tile, Y[head, first : first + rows, :])
            # END

    return split_heads


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.transpose(0, 1)


def cases(S: int, heads: int, D: int) -> Cases:
    return {"random values": (torch.randn(S, heads, D),)}


exercise = Exercise(split_heads, reference, cases, tile=[1, "rows", "D"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
