"""Add two vectors: the smallest kernel that shows a grid, a tile and a guard.

Each block of threads adds one tile of 1,024 elements. The length is not a multiple of that, so
the compiler has to keep the last block from running off the end.
"""

from _harness import Case, Claim, Example, block_size, lacks, preflight, uses

preflight(__name__, __doc__)

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[2])
def vector_add(N: int = 5000, tile: int = 1024) -> T.PrimFunc:
    @T.prim_func
    def vector_add(
        A: T.Tensor((N,), "float32"),
        B: T.Tensor((N,), "float32"),
        C: T.Tensor((N,), "float32"),
    ):
        with T.Kernel(T.ceildiv(N, tile), threads=256) as block:
            for i in T.Parallel(tile):
                C[block * tile + i] = A[block * tile + i] + B[block * tile + i]

    return vector_add


def add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    kernel = vector_add(len(a))  # compiles, the first time that it sees this length
    return kernel(a, b)  # allocates C, launches the grid, and returns C


def vectors(N: int) -> Case:
    return Case(f"{N} float32", lambda: (torch.randn(N), torch.randn(N)), bytes_moved=3 * 4 * N)


GUARDED = Claim("guards the last tile", lambda build: "if (" in build.cu)
UNGUARDED = Claim("has no guard", lambda build: "if (" not in build.cu)

example = Example(__doc__)
example.kernel(
    "vector_add",
    vector_add,
    claims=[
        Claim("launches 5 blocks", lambda build: build.grid == ["5"]),
        block_size(256),
        uses("ld.global.nc.v4"),
        GUARDED,
    ],
)
example.kernel("whole_tiles", vector_add, {"N": 4096}, claims=[uses("ld.global.nc.v4"), UNGUARDED])
example.kernel("odd_length", vector_add, {"N": 5001}, claims=[lacks("ld.global.nc.v4"), GUARDED])
example.check(add, torch.add, [vectors(5000), vectors(4096), vectors(5001), vectors(1)])
example.bench(add, torch.add, {"torch": torch.add}, [vectors(2**26)])

if __name__ == "__main__":
    raise SystemExit(example.main())
