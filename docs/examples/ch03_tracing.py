"""See which of a kernel's Python runs while it is built, and which is left for the GPU.

Most of these kernels are wrong on purpose. Each step prints what TileLang recorded, or its error.
"""

# One kernel below uses a value as an annotation, which mypy then refuses to index.
# mypy: disable-error-code="index"

from _harness import Case, Example, fails_with, no_spills, preflight

preflight(__name__, __doc__)

import logging

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[1])
def leaky_relu(N: int = 128) -> T.PrimFunc:
    @T.prim_func
    def leaky_relu(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(N):
                slope = T.alloc_var("float32")
                slope = 1.0
                if X[i] < 0:
                    slope = 0.1
                Y[i] = slope * X[i]

    return leaky_relu


def leaky(x: torch.Tensor) -> torch.Tensor:
    return leaky_relu(len(x))(x)


example = Example(__doc__, archs=("sm_80",))
example.kernel("leaky_relu", leaky_relu, claims=[no_spills()])
example.check(
    leaky,
    lambda x: torch.nn.functional.leaky_relu(x, 0.1),
    [Case("128 float32", lambda: [torch.randn(128)])],
)


@example.step()
def lost_branch() -> None:
    @T.prim_func
    def leaky_relu(X: T.Tensor((128,), "float32"), Y: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                slope = 1.0
                if X[i] < 0:
                    slope = 0.1
                Y[i] = slope * X[i]

    with tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
        source = tilelang.lower(leaky_relu, target=target).kernel_source
    assert "if (" not in source
    print(source)


@example.step()
def two_times() -> None:
    N, halve = 128, False

    @T.prim_func
    def mixed(X: T.Tensor((N,), "float32")):
        with T.Kernel(1, threads=N):
            for i in T.Parallel(N):
                if halve:
                    X[i] = X[i] / 2
                if X[i] > N // 2:
                    X[i] = 0
                for weight in (3, 5):
                    X[i] = X[i] * weight
                for k in range(2):
                    X[i] = X[i] + k

    print(mixed.script())


@example.step()
def builtin_max() -> None:
    with fails_with("Cannot use and / or / not operator to Expr"):

        @T.prim_func
        def relu(X: T.Tensor((128,), "float32")):
            with T.Kernel(1, threads=128):
                for i in T.Parallel(128):
                    X[i] = max(X[i], 0.0)


@example.step()
def out_of_scope() -> None:
    with fails_with("is used outside its defining region"):

        @T.prim_func
        def add_up(X: T.Tensor((128, 8), "float32"), Y: T.Tensor((128,), "float32")):
            with T.Kernel(1, threads=128):
                for i in T.Parallel(128):
                    total = 0.0
                    for j in range(8):
                        total = total + X[i, j]
                    Y[i] = total


@example.step()
def python_counter() -> None:
    @T.prim_func
    def double(X: T.Tensor((512,), "float32")):
        with T.Kernel(1, threads=128):
            offset = 0
            for _step in range(4):
                for i in T.Parallel(128):
                    X[offset + i] *= 2
                offset += 128

    print(double.script())


@example.step()
def helpers() -> None:
    def square(x: T.PrimExpr) -> T.PrimExpr:
        return x * x

    @T.macro
    def load(source: T.Buffer, tile: T.Buffer) -> None:
        T.copy(source, tile)

    def store(tile: T.Buffer, destination: T.Buffer) -> None:
        T.copy(tile, destination)

    @T.prim_func
    def squares(X: T.Tensor((128,), "float32"), Y: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_fragment((128,), "float32")
            load(X, tile)
            for i in T.Parallel(128):
                tile[i] = square(tile[i])
            store(tile, Y)

    assert squares.script().count("T.copy(") == 1
    print(squares.script())


@example.step()
def one_annotation() -> None:
    Vector = T.Tensor((128,), "float32")

    @T.prim_func
    def add(A: Vector, B: Vector, C: Vector):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                C[i] = A[i] + B[i]

    print(add.script())


if __name__ == "__main__":
    # Before each error in tracing, this logger would print the whole rewritten function.
    logging.getLogger("tilelang.language.eager.builder").disabled = True
    raise SystemExit(example.main())
