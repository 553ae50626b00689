"""Mistakes in using a fragment, which layout inference refuses or gets wrong."""

import tilelang.language as T
import torch

from .mistake import digits, halves, in_kernel, twice


def frag_serial_read_broken() -> T.PrimFunc:
    N = 256

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            for i in T.serial(N):
                Y[i] = 2 * x[i]

    return main


def frag_serial_read_fixed() -> T.PrimFunc:
    N = 256

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            for i in T.Parallel(N):
                Y[i] = 2 * x[i]

    return main


def frag_short_loop_broken() -> T.PrimFunc:
    N, HEAD = 256, 80

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            for i in T.Parallel(HEAD):
                x[i] = 0
            T.copy(x, Y)

    return main


def frag_short_loop_fixed() -> T.PrimFunc:
    N, HEAD = 256, 80

    @T.prim_func
    def main(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            for i in T.Parallel(N):
                if i < HEAD:
                    x[i] = 0
            T.copy(x, Y)

    return main


def frag_two_indices_broken() -> T.PrimFunc:
    M, N = 32, 32

    @T.prim_func
    def main(X: T.Tensor((M, 2 * N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, 2 * N), "float32")
            T.copy(X, x)
            for i, j in T.Parallel(M, N):
                Y[i, j] = x[i, j] * x[i, j + N]

    return main


def frag_two_indices_fixed() -> T.PrimFunc:
    M, N = 32, 32

    @T.prim_func
    def main(X: T.Tensor((M, 2 * N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((M, 2 * N), "float32")
            T.copy(X, x)
            for i, j in T.Parallel(M, N):
                Y[i, j] = x[i, j] * x[i, j + N]

    return main


def frag_inner_serial_broken() -> T.PrimFunc:
    N = 64

    @T.prim_func
    def main(X: T.Tensor((N, N), "float16"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((N, N), "float16")
            gram = T.alloc_fragment((N, N), "float32")
            total = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            T.gemm(x, x, gram, transpose_B=True, clear_accum=True)
            T.clear(total)
            for i in T.Parallel(N):
                for j in T.serial(N):
                    total[i] += gram[i, j]
            T.copy(total, Y)

    return main


def frag_inner_serial_fixed() -> T.PrimFunc:
    N = 64

    @T.prim_func
    def main(X: T.Tensor((N, N), "float16"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((N, N), "float16")
            gram = T.alloc_fragment((N, N), "float32")
            total = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            T.gemm(x, x, gram, transpose_B=True, clear_accum=True)
            T.reduce_sum(gram, total, dim=1)
            T.copy(total, Y)

    return main


def frag_odd_width_broken() -> T.PrimFunc:
    M, N = 16, 200
    width = N

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(M, threads=128) as row:
            x = T.alloc_fragment((1, width), "float32")
            T.copy(X[row, 0], x)
            for i, j in T.Parallel(1, width):
                x[i, j] = x[i, j] * x[i, j]
            T.copy(x, Y[row, 0])

    return main


def frag_odd_width_fixed() -> T.PrimFunc:
    M, N = 16, 200
    width = 256

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(M, threads=128) as row:
            x = T.alloc_fragment((1, width), "float32")
            T.copy(X[row, 0], x)
            for i, j in T.Parallel(1, width):
                x[i, j] = x[i, j] * x[i, j]
            T.copy(x, Y[row, 0])

    return main


def gemm_chain_layout_broken() -> T.PrimFunc:
    N = 64
    policy = T.GemmWarpPolicy.Square

    @T.prim_func
    def main(
        Q: T.Tensor((N, N), "float16"),
        K: T.Tensor((N, N), "float16"),
        Y: T.Tensor((N, N), "float32"),
    ):
        with T.Kernel(1, threads=128):
            q = T.alloc_shared((N, N), "float16")
            k = T.alloc_shared((N, N), "float16")
            scores = T.alloc_fragment((N, N), "float32")
            weights = T.alloc_fragment((N, N), "float16")
            y = T.alloc_fragment((N, N), "float32")
            T.copy(Q, q)
            T.copy(K, k)
            T.gemm(q, k, scores, transpose_B=True, clear_accum=True, policy=policy)
            T.copy(scores, weights)
            T.gemm(weights, k, y, clear_accum=True, policy=policy)
            T.copy(y, Y)

    return main


def gemm_chain_layout_fixed() -> T.PrimFunc:
    N = 64
    policy = T.GemmWarpPolicy.FullRow

    @T.prim_func
    def main(
        Q: T.Tensor((N, N), "float16"),
        K: T.Tensor((N, N), "float16"),
        Y: T.Tensor((N, N), "float32"),
    ):
        with T.Kernel(1, threads=128):
            q = T.alloc_shared((N, N), "float16")
            k = T.alloc_shared((N, N), "float16")
            scores = T.alloc_fragment((N, N), "float32")
            weights = T.alloc_fragment((N, N), "float16")
            y = T.alloc_fragment((N, N), "float32")
            T.copy(Q, q)
            T.copy(K, k)
            T.gemm(q, k, scores, transpose_B=True, clear_accum=True, policy=policy)
            T.copy(scores, weights)
            T.gemm(weights, k, y, clear_accum=True, policy=policy)
            T.copy(y, Y)

    return main


def frag_roll_broken() -> T.PrimFunc:
    M, N = 4, 64

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((M, N), "float32")
            T.copy(X, x)
            for i, j in T.Parallel(M, N):
                Y[i, j] = x[i, (j + 1) % N]

    return main


def frag_roll_fixed() -> T.PrimFunc:
    M, N = 4, 64

    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((M, N), "float32")
            T.copy(X, x)
            for i, j in T.Parallel(M, N):
                Y[i, j] = x[i, (j + 1) % N]

    return main


def reduce_two_axes_broken() -> T.PrimFunc:
    N = 32

    @T.prim_func
    def main(X: T.Tensor((N, N), "float32"), Y: T.Tensor((2, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N, N), "float32")
            top = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            T.reduce_max(x, top, dim=0)
            T.copy(top, Y[0, :])
            T.reduce_max(x, top, dim=1)
            T.copy(top, Y[1, :])

    return main


def reduce_two_axes_fixed() -> T.PrimFunc:
    N = 32

    @T.prim_func
    def main(X: T.Tensor((N, N), "float32"), Y: T.Tensor((2, N), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((N, N), "float32")
            top = T.alloc_fragment((N,), "float32")
            row_top = T.alloc_fragment((N,), "float32")
            T.copy(X, x)
            T.reduce_max(x, top, dim=0)
            T.copy(top, Y[0, :])
            T.reduce_max(x, row_top, dim=1)
            T.copy(row_top, Y[1, :])

    return main


LAYOUT_CASES = [
    in_kernel(frag_serial_read_broken, frag_serial_read_fixed, "silent", "", digits((256,)), twice),
    in_kernel(
        frag_short_loop_broken,
        frag_short_loop_fixed,
        "silent",
        "",
        digits((256,)),
        lambda x: x * (torch.arange(256) >= 80),
    ),
    in_kernel(
        frag_two_indices_broken,
        frag_two_indices_fixed,
        "error",
        "StructuralEqual()(it->second.indices, indices)",
        digits((32, 64)),
        lambda x: x[:, :32] * x[:, 32:],
    ),
    in_kernel(
        frag_inner_serial_broken,
        frag_inner_serial_fixed,
        "error",
        "Cannot lower access to thread-distributed fragment",
        halves((64, 64)),
        lambda x: (x @ x.T).sum(1),
    ),
    in_kernel(
        frag_odd_width_broken,
        frag_odd_width_fixed,
        "error",
        "no available layout found",
        digits((16, 200)),
        torch.square,
    ),
    in_kernel(
        gemm_chain_layout_broken,
        gemm_chain_layout_fixed,
        "error",
        "Layout infer conflict",
        halves((64, 64), (64, 64)),
        lambda q, k: q @ k.T @ k,
    ),
    in_kernel(
        frag_roll_broken,
        frag_roll_fixed,
        "error",
        "non-round-tripping inverse",
        digits((4, 64)),
        lambda x: x.roll(-1, 1),
    ),
    in_kernel(
        reduce_two_axes_broken,
        reduce_two_axes_fixed,
        "error",
        "no available layout found",
        lambda: [torch.randn(32, 32)],
        lambda x: torch.stack([x.amax(0), x.amax(1)]),
    ),
]
