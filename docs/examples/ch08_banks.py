"""Predict bank conflicts from a layout, then measure them.

A transpose writes rows of a shared tile and reads its columns. Only the tile's layout changes from
one version to the next. The book's GEMM is timed too, with and without its swizzle.
"""

from _harness import Case, Claim, Example, preflight, uses

preflight(__name__, __doc__)

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm
from tilelang.layout import cute, make_linear_layout, make_swizzled_layout

LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "plain": lambda tile: T.Layout((32, 32), lambda i, j: i * 32 + j),
    "padded_by_16": lambda tile: T.Layout((32, 32), lambda i, j: i * 48 + j),
    "padded_by_1": lambda tile: T.Layout((32, 32), lambda i, j: i * 33 + j),
    "rotated": lambda tile: T.Layout((32, 32), lambda i, j: i * 32 + (i + j) % 32),
    "swizzled": lambda tile: make_swizzled_layout(tile),
}


@tilelang.jit(out_idx=[1])
def transpose(M: int = 1024, N: int = 1024, layout: str = "plain") -> T.PrimFunc:
    @T.prim_func
    def transpose(X: T.Tensor((M, N), "float32"), Y: T.Tensor((N, M), "float32")):
        with T.Kernel(T.ceildiv(N, 32), T.ceildiv(M, 32), threads=128) as (bx, by):
            tile = T.alloc_shared((32, 32), "float32")
            T.annotate_layout({tile: LAYOUTS[layout](tile)})

            for i, j in T.Parallel(32, 32, coalesced_width=1):
                tile[i, j] = X[by * 32 + i, bx * 32 + j]
            for i, j in T.Parallel(32, 32, coalesced_width=1):
                Y[bx * 32 + i, by * 32 + j] = tile[j, i]

    return transpose


@tilelang.jit(out_idx=[2])
def gemm_relu(M: int = 1024, N: int = 1024, K: int = 1024, swizzle: bool = True) -> T.PrimFunc:
    block_M, block_N, block_K = 128, 128, 32

    @T.prim_func
    def gemm_relu(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((K, N), "float16"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=128) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), "float16")
            B_shared = T.alloc_shared((block_K, block_N), "float16")
            acc = T.alloc_fragment((block_M, block_N), "float32")
            if not swizzle:
                T.annotate_layout({A_shared: make_linear_layout(A_shared)})
                T.annotate_layout({B_shared: make_linear_layout(B_shared)})

            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=3):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc)

            for i, j in T.Parallel(block_M, block_N):
                acc[i, j] = T.max(acc[i, j], 0)
            T.copy(acc, C[by * block_M, bx * block_N])

    return gemm_relu


def turns(words: Iterable[int]) -> int:
    """The turns that shared memory takes to serve these 4-byte words: one word a bank a turn."""
    return max(Counter(word % 32 for word in set(words)).values())


def offset(layout: Any, i: int, j: int) -> int:
    return int(layout.map_linearized_forward_index([i, j]))


example = Example(__doc__, archs=("sm_80",))


@example.step()
def predict() -> dict[str, Any]:
    tile = tvm.tirx.decl_buffer((32, 32), "float32")
    words, predicted = {}, {}
    print("layout         write a row   read a column   bytes")
    for name, make in LAYOUTS.items():
        layout = make(tile)
        at = [[offset(layout, i, j) for j in range(32)] for i in range(32)]
        write = max(turns(row) for row in at)
        read = max(turns(column) for column in zip(*at, strict=True))
        print(f"{name:<14}{write:>12}{read:>16}{4 * (max(map(max, at)) + 1):>8}")
        words[name], predicted[name] = at, read
    assert list(predicted.values()) == [32, 16, 1, 1, 4]
    return {"words": words, "turns": predicted}


@example.step()
def gemm_tiles() -> dict[str, Any]:
    """Where each 16-byte chunk of the GEMM's tiles starts, and what ldmatrix pays for eight."""
    words, predicted = {}, {}
    for name, shape in {"A_shared": (128, 32), "B_shared": (32, 128)}.items():
        tile = tvm.tirx.decl_buffer(shape, "float16")
        for kind, make in {"plain": make_linear_layout, "swizzled": make_swizzled_layout}.items():
            layout, label = make(tile), f"{name}, {kind}"
            at = [[offset(layout, i, j) // 2 for j in range(0, shape[1], 8)] for i in range(8)]
            words[label] = at
            predicted[label] = max(
                turns(first + word for first in column for word in range(4))
                for column in zip(*at, strict=True)
            )
            print(f"{label:<20}{predicted[label]}")
    assert list(predicted.values()) == [4, 1, 8, 1]
    return {"words": words, "turns": predicted}


@example.step()
def swizzles() -> None:
    for columns in (16, 32, 64, 128):
        layout = make_swizzled_layout(tvm.tirx.decl_buffer((8, columns), "float16"))
        swizzle = cute.ComposedLayout.from_tilelang(layout).swizzle
        print(f"rows of {2 * columns:>3} bytes: {swizzle}")
        assert 16 * 2**swizzle.b_bits == min(2 * columns, 128)
    print("padded by 1, to CuTe:", cute.Layout.from_tilelang(LAYOUTS["padded_by_1"](None)))


@example.step()
def paddings() -> None:
    for extra in (0, 1, 2, 3, 4, 8, 16, 32):
        cost = turns(i * (32 + extra) for i in range(32))
        print(f"rows of 32 + {extra:>2} words: {cost:>2}")
        assert cost == math.gcd(extra, 32)


@example.step()
def padded_gemm_tile() -> None:
    for extra in (0, 8, 16):
        cost = turns(i * (32 + extra) // 2 + word for i in range(8) for word in range(4))
        print(f"rows of 32 + {extra:>2} elements: {cost}")
        assert (cost == 1) == (extra == 8)


def one_word_a_lane(build: Any) -> bool:
    """Whether every access to shared memory is 4 bytes wide, as `predict` supposes."""
    found = {name for name in build.instructions("sass") if re.match("LDS|STS", name)}
    return found == {"LDS", "STS"}


def transposer(layout: str) -> Callable[[torch.Tensor], torch.Tensor]:
    def run(x: torch.Tensor) -> torch.Tensor:
        return transpose(*x.shape, layout)(x)

    run.__name__ = layout
    return run


def transposed(x: torch.Tensor) -> torch.Tensor:
    return x.T.contiguous()


def matrix(M: int, N: int) -> Case:
    return Case(f"{M}x{N} float32", lambda: (torch.randn(M, N),), bytes_moved=2 * M * N * 4)


def gemm_swizzled(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return gemm_relu(a.shape[0], b.shape[1], a.shape[1], True)(a, b)


def gemm_plain(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return gemm_relu(a.shape[0], b.shape[1], a.shape[1], False)(a, b)


def matmul_relu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.relu(a @ b)


def matrices(n: int) -> Case:
    return Case(
        f"{n}x{n}x{n} float16",
        lambda: (torch.randn(n, n).half(), torch.randn(n, n).half()),
        flops=2 * n**3,
    )


example.kernel(
    "transpose",
    transpose,
    claims=[Claim("moves one word a lane through shared memory", one_word_a_lane, stage="sass")],
)
example.kernel(
    "gemm_plain",
    gemm_relu,
    {"swizzle": False},
    claims=[uses("cp.async.cg"), uses("ldmatrix"), uses("mma.sync.aligned.m16n8k16")],
)

TRANSPOSERS = [transposer(layout) for layout in LAYOUTS]
for function in TRANSPOSERS:
    example.check(function, transposed, [matrix(1000, 776)])
example.check(gemm_plain, matmul_relu, [matrices(1024)])
example.bench(TRANSPOSERS, transposed, {"copy": torch.clone}, [matrix(8192, 8192)])
example.bench([gemm_swizzled, gemm_plain], matmul_relu, {"torch": matmul_relu}, [matrices(4096)])

if __name__ == "__main__":
    raise SystemExit(example.main())
