"""Branches, loops whose length depends on the data, and sizes that are known only at launch."""

from _harness import Case, Claim, Example, fails_with, preflight

preflight(__name__, __doc__)

import logging

import tilelang
import tilelang.language as T
import torch


@tilelang.jit
def gcd() -> T.PrimFunc:
    N = T.dynamic("N")

    @T.prim_func
    def gcd(A: T.Tensor((N,), "int32"), B: T.Tensor((N,), "int32"), G: T.Tensor((N,), "int32")):
        with T.Kernel(T.ceildiv(N, 128), threads=128) as block:
            for i in T.Parallel(128):
                a = T.alloc_var("int32")
                b = T.alloc_var("int32")
                a = A[block * 128 + i]
                b = B[block * 128 + i]
                while b != 0:
                    remainder = a % b
                    a = b
                    b = remainder
                G[block * 128 + i] = a

    return gcd


@tilelang.jit(out_idx=[1])
def first_negative(M: int = 128, N: int = 8) -> T.PrimFunc:
    @T.prim_func
    def first_negative(X: T.Tensor((M, N), "float32"), At: T.Tensor((M,), "int32")):
        with T.Kernel(T.ceildiv(M, 128), threads=128) as block:
            for i in T.Parallel(128):
                row = block * 128 + i
                At[row] = -1
                for j in range(N):
                    if X[row, j] < 0:
                        At[row] = j
                        break

    return first_negative


def common_divisors(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    divisors = torch.empty_like(a)
    gcd()(a, b, divisors)
    return divisors


def torch_gcd(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.gcd(a.cpu(), b.cpu()).to(a.device)  # on a GPU, PyTorch would need NVRTC for this


def find_negative(x: torch.Tensor) -> torch.Tensor:
    return first_negative(*x.shape)(x)


def first_index(x: torch.Tensor) -> torch.Tensor:
    return torch.where((x < 0).any(1), (x < 0).int().argmax(1), -1).int()


def integers(N: int) -> Case:
    return Case(f"{N} int32", lambda: [torch.randint(1000, (N,), dtype=torch.int32) for _ in "ab"])


def cuda_of(func: T.PrimFunc) -> str:
    with tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
        return str(tilelang.lower(func, target=target).kernel_source)


example = Example(__doc__, archs=("sm_80",))
example.kernel("gcd", gcd, claims=[Claim("takes N as an argument", lambda b: "int N)" in b.cu)])
example.check(common_divisors, torch_gcd, [integers(1), integers(300)])
example.check(find_negative, first_index, [Case("200x8", lambda: [torch.randn(200, 8) + 1])])


@example.step()
def early_exit() -> None:
    assert "break;" in cuda_of(first_negative.get_tir())
    print("the loop ends with a break")


def copy_100(pad_with: float | None) -> T.PrimFunc:
    @T.prim_func
    def copy_100(X: T.Tensor((100,), "float32"), Y: T.Tensor((100,), "float32")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_fragment((128,), "float32")
            if pad_with is not None:
                T.annotate_safe_value({X: pad_with})
            T.copy(X[0], tile)
            T.copy(tile, Y[0])

    return copy_100


@example.step()
def padding() -> None:
    source = cuda_of(copy_100(None))
    assert "/*0.000000e+00*/" in source
    print(source)
    assert "/*7.000000e+00*/" in cuda_of(copy_100(7.0))


@example.step()
def promises() -> None:
    def double(N: T.PrimExpr, assume: bool = False) -> T.PrimFunc:
        @T.prim_func
        def double(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
            with T.Kernel(T.ceildiv(N, 512), threads=128) as block:
                if assume:
                    T.assume(N % 4 == 0)
                for i in T.Parallel(512):
                    Y[block * 512 + i] = 2 * X[block * 512 + i]

        return double

    for label, func in {
        'T.dynamic("N")': double(T.dynamic("N")),
        'T.dynamic("n") * 4': double(T.dynamic("n") * 4),
        "T.assume(N % 4 == 0)": double(T.dynamic("N"), assume=True),
    }.items():
        print(f"{label:22} loads {16 if 'float4' in cuda_of(func) else 4:2} bytes at a time")


@example.step()
def dynamic_tile() -> None:
    N = T.dynamic("N")

    @T.prim_func
    def duplicate(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_fragment((N,), "float32")
            T.copy(X, tile)
            T.copy(tile, Y)

    with fails_with("Can not use non-constant range"):
        cuda_of(duplicate)


@example.step()
def short_loop() -> None:
    N = T.dynamic("N")

    @T.prim_func
    def double(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, 128), threads=128) as block:
            tile = T.alloc_fragment((128,), "float32")
            T.copy(X[block * 128], tile)
            for i in T.Parallel(T.min(128, N - block * 128)):
                Y[block * 128 + i] = 2 * tile[i]

    with fails_with("T.Parallel loop with symbolic range"):
        cuda_of(double)


@example.step()
def endless() -> None:
    with fails_with("Infinite while loop detected"):

        @T.prim_func
        def count(X: T.Tensor((8,), "int32")):
            with T.Kernel(1, threads=1):
                i = 0
                while i < 8:
                    X[i] = i
                    i += 1


if __name__ == "__main__":
    # Before each error in tracing, this logger would print the whole rewritten function.
    logging.getLogger("tilelang.language.eager.builder").disabled = True
    raise SystemExit(example.main())
