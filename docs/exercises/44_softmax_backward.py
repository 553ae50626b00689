"""Compute the gradient of softmax's input.

`Y` is the softmax of each row of some matrix, and `DY` is the gradient of `Y`. Write the gradient
of that matrix to `DX`. For one row it is `y * (dy - sum(y * dy))`. Compute in float32.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def softmax_backward(M: int = 40, N: int = 128, rows: int = 8) -> T.PrimFunc:
    @T.prim_func
    def softmax_backward(
        DY: T.Tensor((M, N), "float16"),
        Y: T.Tensor((M, N), "float16"),
        DX: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(M, rows), threads=128) as block:
            y = T.alloc_fragment((rows, N), "float32")
            dy = T.alloc_fragment((rows, N), "float32")
            T.copy(Y[block * rows, 0], y)
            T.copy(DY[block * rows, 0], dy)
            # TODO: Compute this block's rows of DX, and store them.
            raise NotImplementedError

    return softmax_backward


def reference(dy: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """It builds each row's whole Jacobian, which a kernel must not."""
    p = y.double()
    jacobians = torch.diag_embed(p) - p[:, :, None] * p[:, None, :]
    return (dy.double()[:, None, :] @ jacobians)[:, 0].to(y.dtype)


def cases(M: int, N: int) -> Cases:
    dy, y = torch.randn(M, N), torch.randn(M, N).softmax(1).half()
    return {"random values": (dy.half(), y), "a large common part": ((dy + 100).half(), y)}


exercise = Exercise(softmax_backward, reference, cases, tile=["rows"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
