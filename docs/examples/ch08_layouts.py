"""Write layouts by hand, read the ones that the compiler infers, and see inference fail.

A layout says where each element of a tile is kept. Only the last step needs a GPU: it asks the
threads which elements they were given.
"""

from _harness import Example, fails_with, preflight

preflight(__name__, __doc__)

from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm
from tilelang.layout import PartialFragment, make_gemm_fragment_8x8

example = Example(__doc__, archs=("sm_80",))


def lower(func: T.PrimFunc, config: dict[str, Any] | None = None) -> tuple[dict[str, Any], str]:
    """Lower a kernel. Return the layout of each buffer, by name, and the CUDA."""
    layouts = {}

    def collect(node: Any) -> None:
        if isinstance(node, tvm.tirx.SBlock):
            for buffer, layout in node.annotations.get("layout_map", {}).items():
                layouts[buffer.name] = layout

    @tvm.instrument.pass_instrument
    class Watcher:
        def run_after_pass(self, mod: tvm.IRModule, info: Any) -> None:
            if info.name == "tl.LayoutInference":  # the final IR no longer has them
                for function in mod.functions.values():
                    tvm.tirx.stmt_functor.post_order_visit(function.body, collect)

    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target, tvm.transform.PassContext(config=config, instruments=[Watcher()]):
        source = tilelang.lower(func, target=target).kernel_source
    return layouts, source[source.index("{", source.index("__launch_bounds__")) + 2 :]


def show(name: str, fragment: Any) -> None:
    print(f"{name}: thread {fragment.thread}, register {fragment.index[0]}", end="")
    print(f", {fragment.replicate_size} copies" if int(fragment.replicate_size) > 1 else "")


@example.step()
def by_hand() -> dict[str, Any]:
    row_major = T.Layout((8, 8), lambda i, j: i * 8 + j)
    print("[2, 5] is at offset", *row_major.map_forward_index([2, 5]))

    pairs = T.Fragment(
        (8, 8),
        forward_thread_fn=lambda i, j: i * 4 + j // 2,
        forward_index_fn=lambda i, j: j % 2,
    )
    print("[2, 5] is in thread", *pairs.map_forward_thread([2, 5]), end=", ")
    print("register", *pairs.map_forward_index([2, 5]))

    assert pairs.is_equal(make_gemm_fragment_8x8())
    elements = [[i, j] for i in range(8) for j in range(8)]
    return {
        "buffer": "pairs",
        "window": [8, 8],
        "threads": [int(pairs.map_forward_thread(at)[0]) for at in elements],
        "offsets": [int(pairs.map_forward_index(at)[0]) for at in elements],
    }


@example.step()
def replication() -> None:
    @T.prim_func
    def row_sums(X: T.Tensor((8, 16), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=32):
            x = T.alloc_fragment((8, 16), "float32")
            total = T.alloc_fragment((8,), "float32")
            T.copy(X, x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Y)

    layouts, cuda = lower(row_sums)
    show("x", layouts["x"])
    show("total", layouts["total"])
    print(cuda)
    assert int(layouts["total"].replicate_size) == 4


@example.step()
def partial_sums() -> None:
    @T.prim_func
    def row_sums(X: T.Tensor((8, 16), "float32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(1, threads=32):
            x = T.alloc_fragment((8, 16), "float32")
            partial = T.alloc_reducer((8,), "float32", op="sum")
            total = T.alloc_fragment((8,), "float32")
            T.copy(X, x)
            T.reducer_init(partial)
            for i, j in T.Parallel(8, 16):
                T.reducer_update(partial[i], x[i, j])
            T.finalize_reducer(partial, total)
            T.copy(total, Y)

    layouts, _ = lower(row_sums)
    for name in ("partial", "total"):
        print(name, "is a", type(layouts[name]).__name__)
    assert isinstance(layouts["partial"], PartialFragment)


@example.step()
def cost_models() -> None:
    @T.prim_func
    def spread(X: T.Tensor((64, 64), "float16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((64, 64), "float16")
            for j, i in T.Parallel(64, 64):
                x[i, j] = X[j, i]  # wants neighbouring threads down a column of x
            T.copy(x, Y)  # wants them along a row, and moves twice the bytes

    chosen = []
    for model in ("register-count", "io-aware"):
        layouts, _ = lower(spread, {"tl.layout_cost_model": model})
        print(f"{model:<15} thread", layouts["x"].thread)
        chosen.append(layouts["x"])
    assert not chosen[0].is_equal(chosen[1])


@tilelang.jit
def owners() -> T.PrimFunc:
    @T.prim_func
    def owners(Owner: T.Tensor((8, 8), "int32")):
        with T.Kernel(1, threads=32):
            for i, j in T.Parallel(8, 8, loop_layout=make_gemm_fragment_8x8()):
                Owner[i, j] = T.get_thread_binding()

    return owners


def chain(policy: T.GemmWarpPolicy) -> T.PrimFunc:
    @T.prim_func
    def chain(X: T.Tensor((64, 64), "float16"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 64), "float16")
            square = T.alloc_fragment((64, 64), "float32")
            rounded = T.alloc_fragment((64, 64), "float16")
            cube = T.alloc_fragment((64, 64), "float32")
            T.copy(X, x)
            T.gemm(x, x, square, clear_accum=True, policy=policy)
            T.copy(square, rounded)
            T.gemm(rounded, x, cube, clear_accum=True, policy=policy)
            T.copy(cube, Y)

    return chain


@example.step()
def conflict() -> None:
    with fails_with("Layout infer conflict"):
        lower(chain(T.GemmWarpPolicy.Square))


@example.step()
def full_rows() -> None:
    layouts, _ = lower(chain(T.GemmWarpPolicy.FullRow))
    print("square: ", layouts["square"].thread)
    print("rounded:", layouts["rounded"].thread)
    assert str(layouts["square"].thread) == str(layouts["rounded"].thread)


@example.step()
def two_indices() -> None:
    @T.prim_func
    def gate(X: T.Tensor((32, 64), "float32"), Y: T.Tensor((32, 32), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((32, 64), "float32")
            T.copy(X, x)
            for i, j in T.Parallel(32, 32):
                Y[i, j] = x[i, j] * x[i, j + 32]

    with fails_with("StructuralEqual"):
        try:
            lower(gate)
        except tvm.error.InternalError as error:  # the lines after the first give this file's path
            raise type(error)(str(error).splitlines()[0]) from None


def squares(width: int) -> T.PrimFunc:
    @T.prim_func
    def squares(X: T.Tensor((16, 200), "float32"), Y: T.Tensor((16, 200), "float32")):
        with T.Kernel(16, threads=128) as row:
            x = T.alloc_fragment((1, width), "float32")
            T.copy(X[row, 0], x)
            for i, j in T.Parallel(1, width):
                x[i, j] = x[i, j] * x[i, j]
            T.copy(x, Y[row, 0])

    return squares


@example.step()
def odd_width() -> None:
    with fails_with("no available layout found"):
        lower(squares(200))
    lower(squares(256))


@example.step()
def serial_read() -> None:
    @T.prim_func
    def double(X: T.Tensor((256,), "float32"), Y: T.Tensor((256,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((256,), "float32")
            T.copy(X, x)
            for i in T.serial(256):
                Y[i] = 2 * x[i]

    _, cuda = lower(double)
    print(cuda)
    assert "threadIdx.x) <= (i >> 1)" in cuda


@example.step()
def short_loop() -> None:
    @T.prim_func
    def zero_head(X: T.Tensor((256,), "float32"), Y: T.Tensor((256,), "float32")):
        with T.Kernel(1, threads=128):
            x = T.alloc_fragment((256,), "float32")
            T.copy(X, x)
            for i in T.Parallel(80):
                x[i] = 0
            T.copy(x, Y)

    layouts, cuda = lower(zero_head)
    print(cuda)
    assert int(layouts["x"].get_input_shape()[0]) == 80


@example.step(needs="gpu")
def ask_the_threads() -> None:
    seen = torch.empty(8, 8, dtype=torch.int32, device="cuda")
    owners()(seen)
    for row in seen.tolist():
        print(*(f"{thread:2}" for thread in row))
    assert seen.tolist() == [[i * 4 + j // 2 for j in range(8)] for i in range(8)]


example.kernel("owners", owners)

if __name__ == "__main__":
    raise SystemExit(example.main())
