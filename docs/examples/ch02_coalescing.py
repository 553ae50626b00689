"""Predict what a stride costs by counting sectors, then measure it with `--bench`.

The kernel adds a multiple of one column of a matrix to a vector. Its arithmetic and the number of
elements that it uses stay the same as the matrix grows wider. Only their addresses change.
"""

from _harness import Case, Claim, Example, block_size, no_spills, preflight, shared_memory

preflight(__name__, __doc__)

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[2])
def column_axpy(N: int = 4096, width: int = 8, a: float = 2.0) -> T.PrimFunc:
    @T.prim_func
    def column_axpy(
        X: T.Tensor((N, width), "float32"),
        Y: T.Tensor((N,), "float32"),
        Z: T.Tensor((N,), "float32"),
    ):
        with T.Kernel(T.ceildiv(N, 1024), threads=256) as block:
            for i in T.Parallel(1024, coalesced_width=1):
                row = block * 1024 + i
                Z[row] = a * X[row, 0] + Y[row]

    return column_axpy


def axpy(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return column_axpy(*x.shape)(x, y)


def reference(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.add(y, x[:, 0], alpha=2.0)


def sectors(stride: int) -> int:
    """How many sectors a warp touches, if its lanes read floats `stride` apart."""
    addresses = [lane * stride * 4 for lane in range(32)]
    return len({address // 32 for address in addresses})


def matrix(N: int, width: int) -> Case:
    return Case(
        f"{N}x{width} float32",
        lambda: (torch.randn(N, width), torch.randn(N)),
        flops=2 * N,
        bytes_moved=3 * 4 * N,
    )


ROWS, WIDTHS = 2**24, (1, 2, 4, 8, 16)

example = Example(__doc__, archs=("sm_80",))
example.kernel(
    "column_axpy",
    column_axpy,
    claims=[
        block_size(256),
        shared_memory(0, "none"),
        no_spills(),
        Claim("puts neighbouring lanes 8 floats apart", lambda b: "threadIdx.x) * 8)" in b.cu),
    ],
)
example.check(axpy, reference, [matrix(3000, 1), matrix(3000, 8)])
example.bench(axpy, reference, {"torch": reference}, [matrix(ROWS, width) for width in WIDTHS])


@example.step()
def predict() -> dict[str, int]:
    print("width   sectors of X   of Y and Z   MiB moved")
    moved = {}
    for width in WIDTHS:
        of_x, of_y_and_z = sectors(width), 2 * sectors(1)
        moved[str(width)] = ROWS // 32 * (of_x + of_y_and_z) * 32
        print(f"{width:5}{of_x:15}{of_y_and_z:13}{moved[str(width)] >> 20:12}")
    return moved


if __name__ == "__main__":
    raise SystemExit(example.main())
