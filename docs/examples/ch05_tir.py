"""Read a kernel as TIR: print it, walk its tree, and build a changed copy.

Only the last check, which runs the changed copy, needs a GPU.
"""

from _harness import Case, Example, fails_with, preflight

preflight(__name__, __doc__)

import linecache
import math
from collections import Counter
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm
from tvm import tirx
from tvm.tirx.stmt_functor import ir_transform, post_order_visit


@tilelang.jit(out_idx=[1])
def twice(N: int = 1000) -> T.PrimFunc:
    @T.prim_func
    def twice(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, 512), threads=128) as bx:
            for i in T.Parallel(512):
                Y[bx * 512 + i] = X[bx * 512 + i] * 2

    return twice


@tilelang.jit(out_idx=[2])
def gemm_relu(M: int = 1024, N: int = 1024, K: int = 1024, stages: int = 3) -> T.PrimFunc:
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

            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc)

            for i, j in T.Parallel(block_M, block_N):
                acc[i, j] = T.max(acc[i, j], 0)
            T.copy(acc, C[by * block_M, bx * block_N])

    return gemm_relu


def find(root: tirx.Stmt, kind: type) -> list[Any]:
    """Every node of this kind under `root`, with children before their parents."""
    nodes: list[Any] = []
    post_order_visit(root, nodes.append)
    return [node for node in nodes if isinstance(node, kind)]


def outline(node: tirx.Stmt, depth: int = 0) -> None:
    """Print a statement and, indented, the statements inside it."""
    match node:
        case tirx.SBlockRealize():
            note, children = "", [node.block]
        case tirx.SBlock():
            note, children = node.name_hint, [node.body]
        case tirx.For():
            note, children = f"{node.loop_var}, {node.extent} times", [node.body]
        case tirx.SeqStmt():
            note, children = "", node.seq
        case tirx.Bind():
            note, children = node.var.name, []
        case tirx.Evaluate():
            note, children = node.value.op.name, []
        case tirx.BufferStore():
            note, children = node.buffer.name, []
        case _:
            raise NotImplementedError(type(node).__name__)
    print(f"{'  ' * depth}{type(node).__name__} {note}".rstrip())
    for child in children:
        outline(child, depth + 1)


def with_factor(func: tirx.PrimFunc, factor: float) -> tirx.PrimFunc:
    """A copy of `twice` that multiplies by another number."""

    def replace(store: tirx.BufferStore) -> tirx.BufferStore:
        return tirx.BufferStore(store.buffer, store.value.a * factor, store.indices)

    return func.with_body(ir_transform(func.body, None, replace, ["tirx.BufferStore"]))


def thrice(x: torch.Tensor) -> torch.Tensor:
    return tilelang.compile(with_factor(twice.get_tir(len(x)), 3.0), out_idx=[1])(x)


def lowered(func: tirx.PrimFunc) -> Any:
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target:
        return tilelang.lower(func, target=target)


example = Example(__doc__, archs=("sm_80",))


@example.step()
def graph() -> None:
    traced = torch.fx.symbolic_trace(lambda a, b: torch.relu(a @ b))
    for node in traced.graph.nodes:
        if node.op == "call_function":
            print(node.name, "of", node.args)


@example.step()
def script() -> None:
    print(twice.get_tir().script())


@example.step()
def one_store() -> None:
    (store,) = find(twice.get_tir().body, tirx.BufferStore)
    product, index = store.value, store.indices[0]
    for node in (product, product.a, product.b, index, index.a, index.a.b, index.b):
        print(f"{type(node).__name__:<11}{node.dtype!s:<9}{node}")
    assert index.b.same_as(product.a.indices[0].b)


@example.step()
def statements() -> None:
    outline(gemm_relu.get_tir().body)


@example.step()
def loops() -> None:
    @T.prim_func
    def loops(X: T.Tensor((64,), "float32")):
        with T.Kernel(1, threads=32):
            for a in T.serial(4, 12):
                X[a] = 0
            for b in T.unroll(4):
                X[b] = 0
            for c in T.vectorized(4):
                X[c] = 0
            for d in T.Parallel(64):
                X[d] = 0
            for e in T.Pipelined(8, num_stages=2):
                X[e] = 0

    print("var  min  extent  kind            annotations")
    for loop in find(loops.body, tirx.For):
        name, kind = loop.loop_var.name, tirx.ForKind(loop.kind).name
        print(f"{name:<5}{loop.min!s:<5}{loop.extent!s:<8}{kind:<16}{loop.annotations}")


@example.step()
def buffers() -> None:
    func = gemm_relu.get_tir()
    parameters = [func.buffer_map[handle] for handle in func.params]
    allocated = [b for block in find(func.body, tirx.SBlock) for b in block.alloc_buffers]
    print("name      dtype    scope           shape         strides")
    for b in parameters + allocated:
        print(f"{b.name:<10}{b.dtype!s:<9}{b.scope():<16}{list(b.shape)!s:<14}{list(b.strides)}")


@example.step()
def two_descriptions() -> None:
    @T.prim_func
    def corners(X: T.Tensor((4, 8), "float32")):
        with T.Kernel(1, threads=1):
            flat = T.reshape(X, (32,))
            X[2, 3] = flat[0]

    (store,) = find(corners.body, tirx.BufferStore)
    square, flat = store.buffer, store.value.buffer
    print("shapes:      ", list(square.shape), list(flat.shape))
    print("same buffer: ", square.same_as(flat))
    print("same data:   ", square.data.same_as(flat.data))
    print("[2, 3] is at:", square.offset_of([2, 3])[0])
    assert square.data.same_as(flat.data) and not square.same_as(flat)


@example.step()
def calls() -> None:
    every_call = find(gemm_relu.get_tir().body, tirx.Call)
    copy = next(call for call in every_call if call.op.name == "tl.tileop.copy")
    for region in copy.args:
        corner, access, *extents = region.args
        print(f"{region.op.name}: corner {corner}, access {access}, extents {extents}")


@example.step()
def dtypes() -> None:
    half, single = tirx.Var("half", "float16"), tirx.Var("single", "float32")
    for value in (half + single, half * 2, half * 2.0):
        print(f"{value.dtype!s:<9}{value}")
    with fails_with("mismatched types"):
        tirx.Add(half, single)


@example.step()
def after_lowering() -> None:
    module = lowered(twice.get_tir()).device_mod
    print(module.script())


@example.step()
def vectors() -> None:
    kernel = lowered(twice.get_tir()).device_mod["twice_kernel"]
    for key in ("thread_extent", "tl.readonly_param_indices"):
        print(key, "=", kernel.attrs[key])
    store = next(s for s in find(kernel.body, tirx.BufferStore) if s.buffer.name == "Y")
    (index,) = store.indices
    print(type(index).__name__, "of stride", index.stride, "and", index.lanes, "lanes")
    print("stores a", store.value.dtype)
    assert isinstance(index, tirx.Ramp) and store.value.dtype == "float32x4"


@example.step()
def identity() -> None:
    func = twice.get_tir()
    i, other_i = tirx.Var("i", "int32"), tirx.Var("i", "int32")
    print("two references, is:        ", func.body is func.body)
    print("two references, same_as:   ", func.body.same_as(func.body))
    print("built twice, same_as:      ", (i + 1).same_as(i + 1))
    print("built twice, structurally: ", tvm.ir.structural_equal(i + 1, i + 1))
    print("two called i, structurally:", tvm.ir.structural_equal(i + 1, other_i + 1))


@example.step()
def immutable() -> None:
    (store,) = find(twice.get_tir().body, tirx.BufferStore)
    try:
        store.value = store.value.a * 3
    except AttributeError as error:  # its wording depends on the version of Python
        print(type(error).__name__)
    else:
        raise AssertionError("a node was changed in place")


@example.step()
def rebuild() -> None:
    before = twice.get_tir()
    after = with_factor(before, 3.0)
    (old,), (new,) = find(before.body, tirx.BufferStore), find(after.body, tirx.BufferStore)
    print("before:", old.value)
    print("after: ", new.value)
    print("same load:", old.value.a.same_as(new.value.a))
    print("same root:", before.body.same_as(after.body))
    assert old.value.a.same_as(new.value.a) and old.indices[0].same_as(new.indices[0])
    assert not before.body.same_as(after.body)
    assert "3.000000e+00" in lowered(after).kernel_source


@example.step()
def spans() -> None:
    for statement in find(gemm_relu.get_tir().body, tirx.Evaluate):
        span = tilelang.ir.get_stmt_span(statement)
        line = linecache.getline(span.source_name.name, span.line)
        print(f"{statement.value.op.name:<16}{line.strip()}")


@example.step()
def fields() -> None:
    for kind in (tirx.For, tirx.BufferStore, tirx.IfThenElse, tirx.AttrStmt):
        print(kind.__name__ + ":", *(field.name for field in kind.__tvm_ffi_type_info__.fields))


@example.step()
def python_conditions() -> None:
    i = tirx.Var("i", "int32")
    print("taken" if i + 1 == i + 1 else "not taken")
    with fails_with("Cannot use and / or / not"):
        print("taken" if i < 4 else "not taken")


@example.step()
def operator_as_text() -> None:
    every_call = find(gemm_relu.get_tir().body, tirx.Call)
    print("by str(op):", sum(str(call.op) == "tl.tileop.copy" for call in every_call))
    print("by op.name:", sum(call.op.name == "tl.tileop.copy" for call in every_call))


@example.step()
def lookalike() -> None:
    func = twice.get_tir()
    inner = find(func.body, tirx.For)[0]
    body = tirx.stmt_functor.substitute(func.body, {inner.loop_var: tirx.Var("i", "int32")})
    with fails_with("are used, but are not passed in"):
        lowered(func.with_body(body))


@example.step()
def census() -> None:
    func = gemm_relu.get_tir()
    kernel = lowered(func).device_mod["gemm_relu_kernel"]
    before, after = (
        Counter(type(node).__name__ for node in find(f.body, tirx.Stmt)) for f in (func, kernel)
    )
    print("               traced  lowered")
    for kind in sorted(before | after):
        print(f"{kind:<15}{before[kind]:>6}{after[kind]:>9}")
    assert not after["SBlock"] and not before["AllocBuffer"]


@example.step()
def count_flops() -> None:
    body = gemm_relu.get_tir().body
    (gemm,) = (call for call in find(body, tirx.Call) if call.op.name == "tl.tileop.gemm")
    m, n, k = map(int, gemm.args[5:8])
    around = [
        loop for loop in find(body, tirx.For) if any(map(gemm.same_as, find(loop, tirx.Call)))
    ]
    flops = 2 * m * n * k * math.prod(int(loop.extent) for loop in around)
    print("inside", *(loop.loop_var for loop in around), f"for {flops:,} operations")
    assert flops == 2 * 1024**3


example.check(thrice, lambda x: 3 * x, [Case("1000 float32", lambda: (torch.randn(1000),))])

if __name__ == "__main__":
    raise SystemExit(example.main())
