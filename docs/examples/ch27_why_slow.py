"""One slow kernel, taken to its bound one finding at a time.

X is a batch of images as (B, C, P): C channels, each with P pixels. Every kernel divides a pixel's
channels by their root mean square, and writes the result with the channels last, as (B, P, C).
"""

from _harness import Case, Example, no_spills, preflight, running_on

preflight(__name__, __doc__)

from collections.abc import Callable
from typing import Any

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[1])
def per_image(B: int = 16, C: int = 128, P: int = 16384) -> T.PrimFunc:
    @T.prim_func
    def channel_norm(X: T.Tensor((B, C, P), "float32"), Y: T.Tensor((B, P, C), "float32")):
        with T.Kernel(B, threads=128) as b:
            for step in T.serial(T.ceildiv(P, 128)):
                for i in T.Parallel(128):
                    p = step * 128 + i
                    squares = T.alloc_var("float32", init=0.0)
                    for c in T.serial(C):
                        squares += X[b, c, p] * X[b, c, p]
                    for c in T.serial(C):
                        Y[b, p, c] = X[b, c, p] * T.rsqrt(squares / C + 1e-6)

    return channel_norm


@tilelang.jit(out_idx=[1])
def per_tile(B: int = 16, C: int = 128, P: int = 16384) -> T.PrimFunc:
    @T.prim_func
    def channel_norm(X: T.Tensor((B, C, P), "float32"), Y: T.Tensor((B, P, C), "float32")):
        with T.Kernel(T.ceildiv(P, 128), B, threads=128) as (bx, b):
            for i in T.Parallel(128):
                p = bx * 128 + i
                squares = T.alloc_var("float32", init=0.0)
                for c in T.serial(C):
                    squares += X[b, c, p] * X[b, c, p]
                for c in T.serial(C):
                    Y[b, p, c] = X[b, c, p] * T.rsqrt(squares / C + 1e-6)

    return channel_norm


@tilelang.jit(out_idx=[1])
def staged(
    B: int = 16, C: int = 128, P: int = 16384, block_P: int = 256, padding: int = 0
) -> T.PrimFunc:
    @T.prim_func
    def channel_norm(X: T.Tensor((B, C, P), "float32"), Y: T.Tensor((B, P, C), "float32")):
        with T.Kernel(T.ceildiv(P, block_P), B, threads=128) as (bx, b):
            tile = T.alloc_shared((C, block_P + padding), "float32")
            scale = T.alloc_shared((block_P,), "float32")
            p0 = bx * block_P

            for c, p in T.Parallel(C, block_P, coalesced_width=1):
                tile[c, p] = X[b, c, p0 + p]
            for p in T.Parallel(block_P, coalesced_width=1):
                squares = T.alloc_var("float32", init=0.0)
                for c in T.serial(C):
                    squares += tile[c, p] * tile[c, p]
                scale[p] = T.rsqrt(squares / C + 1e-6)
            for p, c in T.Parallel(block_P, C, coalesced_width=1):
                Y[b, p0 + p, c] = tile[c, p] * scale[p]

    return channel_norm


@tilelang.jit(out_idx=[1])
def in_registers(B: int = 16, C: int = 128, P: int = 16384, block_P: int = 512) -> T.PrimFunc:
    @T.prim_func
    def channel_norm(X: T.Tensor((B, C, P), "float32"), Y: T.Tensor((B, P, C), "float32")):
        with T.Kernel(T.ceildiv(P, block_P), B, threads=128) as (bx, b):
            tile = T.alloc_fragment((C, block_P), "float32")
            squares = T.alloc_fragment((C, block_P), "float32")
            scale = T.alloc_fragment((block_P,), "float32")
            p0 = bx * block_P

            T.copy(X[b, :, p0 : p0 + block_P], tile)
            for c, p in T.Parallel(C, block_P):
                squares[c, p] = tile[c, p] * tile[c, p]
            T.reduce_sum(squares, scale, dim=0)
            for c, p in T.Parallel(C, block_P):
                Y[b, p0 + p, c] = tile[c, p] * T.rsqrt(scale[p] / C + 1e-6)

    return channel_norm


# Each version's kernel, and its arguments besides the sizes.
VERSIONS: dict[str, tuple[Any, dict[str, int]]] = {
    "per_image": (per_image, {}),
    "per_tile": (per_tile, {}),
    "staged": (staged, {}),
    "padded": (staged, {"padding": 1}),
    "small_tile": (staged, {"padding": 1, "block_P": 32}),
    "in_registers": (in_registers, {}),
}


def version(name: str) -> Callable[[torch.Tensor], torch.Tensor]:
    kernel, arguments = VERSIONS[name]

    def run(x: torch.Tensor) -> torch.Tensor:
        with running_on(x.device):
            return kernel(*x.shape, **arguments)(x)

    run.__name__ = name
    return run


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x.mT.contiguous(), x.shape[1:2], eps=1e-6)


def images(B: int, C: int, P: int) -> Case:
    return Case(f"{B}x{C}x{P} float32", lambda: [torch.randn(B, C, P)], bytes_moved=8 * B * C * P)


example = Example(__doc__)
example.kernel("small_tile", staged, VERSIONS["small_tile"][1], claims=[no_spills()], listings=())
FUNCTIONS = [version(name) for name in VERSIONS]
for function in FUNCTIONS:
    example.check(function, reference, [images(2, 128, 1000)])
example.bench(
    FUNCTIONS, reference, {"copy": torch.clone, "torch": reference}, [images(16, 128, 16384)]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
