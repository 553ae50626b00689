"""Four small kernels that between them use most of the tile language.

One works in registers, one passes values through shared memory, one copies a slice, and one uses
the tensor cores.
"""

from _harness import Case, Example, compiler_warnings, no_spills, preflight, uses

preflight(__name__, __doc__)

import contextlib
import io

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[2])
def dequantize(M: int = 100, N: int = 200) -> T.PrimFunc:
    @T.prim_func
    def dequantize(
        Q: T.Tensor((M, N), "int8"),
        Scale: T.Tensor((M,), "float16"),
        Y: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, 64), T.ceildiv(M, 32), threads=128) as (bx, by):
            tile = T.alloc_fragment((32, 64), "float32")
            scale = T.alloc_fragment((32,), "float32")

            T.copy(Q[by * 32, bx * 64], tile)
            T.copy(Scale[by * 32], scale)
            for i, j in T.Parallel(32, 64):
                tile[i, j] = tile[i, j] * scale[i]
            T.copy(tile, Y[by * 32, bx * 64])

    return dequantize


@tilelang.jit(out_idx=[1])
def mirror(M: int = 8) -> T.PrimFunc:
    @T.prim_func
    def mirror(X: T.Tensor((M, 128), "float32"), Y: T.Tensor((M, 128), "float32")):
        with T.Kernel(M, threads=128) as row:
            line = T.alloc_shared((128,), "float32")
            T.copy(X[row, :], line)
            for j in T.Parallel(128):
                Y[row, j] = line[127 - j]

    return mirror


@tilelang.jit(out_idx=[1])
def head_one(S: int = 64, H: int = 4, D: int = 32) -> T.PrimFunc:
    @T.prim_func
    def head_one(X: T.Tensor((S, H, D), "float32"), Y: T.Tensor((S, D), "float32")):
        with T.Kernel(T.ceildiv(S, 16), threads=128) as bx:
            tile = T.alloc_shared((16, D), "float32")
            T.copy(X[bx * 16 : (bx + 1) * 16, 1, :], tile)
            T.copy(tile, Y[bx * 16, 0])

    return head_one


@tilelang.jit(out_idx=[1])
def gram(M: int = 256, clear: bool = True) -> T.PrimFunc:
    @T.prim_func
    def gram(X: T.Tensor((M, 64), "float16"), G: T.Tensor((64, 64), "float16")):
        with T.Kernel(1, threads=128):
            rows = T.alloc_shared((32, 64), "float16")
            acc = T.alloc_fragment((64, 64), "float32")

            if clear:
                T.clear(acc)
            for k in T.Pipelined(T.ceildiv(M, 32), num_stages=2):
                T.copy(X[k * 32, 0], rows)
                T.gemm(rows, rows, acc, transpose_A=True)
            T.copy(acc, G)

    return gram


def scaled_rows(q: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return dequantize(*q.shape)(q, scale)


def mirrored(x: torch.Tensor) -> torch.Tensor:
    return mirror(len(x))(x)


def one_head(x: torch.Tensor) -> torch.Tensor:
    return head_one(*x.shape)(x)


def gram_matrix(x: torch.Tensor) -> torch.Tensor:
    return gram(len(x))(x)


def quantized(M: int, N: int) -> Case:
    return Case(
        f"{M}x{N} int8",
        lambda: (torch.randint(-128, 128, (M, N), dtype=torch.int8), torch.rand(M).half()),
    )


def normal(*shape: int, dtype: torch.dtype = torch.float32) -> Case:
    return Case("x".join(map(str, shape)), lambda: [torch.randn(shape, dtype=dtype)])


def cuda_of(func: T.PrimFunc) -> str:
    with tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
        return str(tilelang.lower(func, target=target).kernel_source)


example = Example(__doc__, archs=("sm_80",))
example.kernel("gram", gram, claims=[uses("mma.sync"), uses("cp.async"), no_spills()])
example.check(scaled_rows, lambda q, scale: q * scale[:, None], [quantized(100, 200)])
example.check(mirrored, lambda x: x.flip(1), [normal(8, 128)])
example.check(one_head, lambda x: x[:, 1], [normal(40, 4, 32)])
example.check(gram_matrix, lambda x: x.T @ x, [normal(200, 64, dtype=torch.float16)])


@example.step()
def in_registers() -> None:
    source = cuda_of(dequantize.get_tir())
    assert "float tile[16]" in source and "__shared__" not in source
    print(source)


@example.step()
def through_shared() -> None:
    source = cuda_of(mirror.get_tir())
    assert source.count("__syncthreads()") == 1
    print(source)


@example.step()
def regions() -> None:
    print(head_one.get_tir().script())


@example.step()
def corner_on_wrong_axes() -> None:
    @T.prim_func
    def head_one(X: T.Tensor((64, 4, 32), "float32"), Y: T.Tensor((64, 32), "float32")):
        with T.Kernel(4, threads=128) as bx:
            tile = T.alloc_shared((16, 32), "float32")
            T.copy(X[bx * 16, 1, 0], tile)
            T.copy(tile, Y[bx * 16, 0])

    cuda_of(head_one)  # it compiles
    print(head_one.script())


@example.step()
def two_corners() -> None:
    @T.prim_func
    def duplicate(X: T.Tensor((256,), "float32"), Y: T.Tensor((256,), "float32")):
        with T.Kernel(2, threads=128) as block:
            T.copy(X[block * 128], Y[block * 128])

    print(duplicate.script())


@example.step()
def no_clear() -> None:
    with contextlib.redirect_stdout(io.StringIO()) as log, compiler_warnings():
        cuda_of(gram.get_tir(clear=False))
    assert "`acc` is read before" in log.getvalue()
    print(log.getvalue().partition("  -->")[0], end="")  # this file's path comes next


@example.step()
def by_thread() -> None:
    @T.prim_func
    def swap_pairs(X: T.Tensor((256,), "float32")):
        with T.Kernel(1, threads=128, name="swap_neighbours"):
            t = T.get_thread_binding()
            pair = T.alloc_local((2,), "float32")
            for k in range(2):
                pair[k] = X[2 * t + k]
            for k in range(2):
                X[2 * t + k] = pair[1 - k]

    source = cuda_of(swap_pairs)
    assert "swap_neighbours(" in source and "float pair[2]" in source
    print(source)


if __name__ == "__main__":
    raise SystemExit(example.main())
