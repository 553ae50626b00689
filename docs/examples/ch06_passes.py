"""Run, watch and configure TileLang's passes, then write two: one counts, and one rewrites.

The common mistakes are here too, each with its result. Only running the rewritten kernel needs a
GPU.
"""

# TVM's visitors and mutators have no type annotations.
# mypy: allow-subclassing-any

from _harness import Case, Example, fails_with, lacks, preflight, uses

preflight(__name__, __doc__)

import dataclasses
import re
import textwrap
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm
from tilelang.backend.module import create_backend_context
from tilelang.backend.pass_pipeline import PassPipeline
from tilelang.cuda.pipeline import CUDAPassPipelineBody
from tilelang.engine.lower import lower_with_context
from tilelang.transform import PassContext
from tvm import tirx
from tvm.tirx.transform import prim_func_pass

TARGET = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})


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


def normalize(N: int = 4096) -> T.PrimFunc:
    @T.prim_func
    def normalize(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, 512), threads=128) as bx:
            for i in T.Parallel(512):
                Y[bx * 512 + i] = (X[bx * 512 + i] / 255 - 0.45) / 0.225

    return normalize


# ---- Watching --------------------------------------------------------------------------------


@tvm.instrument.pass_instrument
class Recorder:
    """Keep the name, the input and the output of each pass that is not inside another."""

    def __init__(self) -> None:
        self.inputs: list[tvm.IRModule] = []
        self.runs: list[tuple[str, tvm.IRModule, tvm.IRModule]] = []

    def run_before_pass(self, mod: tvm.IRModule, info: Any) -> None:
        self.inputs.append(mod.clone())

    def run_after_pass(self, mod: tvm.IRModule, info: Any) -> None:
        before = self.inputs.pop()
        if not self.inputs:
            self.runs.append((info.name, before, mod.clone()))


def record(func: tirx.PrimFunc) -> list[tuple[str, tvm.IRModule, tvm.IRModule]]:
    recorder = Recorder()
    with TARGET, PassContext(instruments=[recorder]):
        tilelang.lower(func, target=TARGET)
    return list(recorder.runs)


@tvm.instrument.pass_instrument
class Skip:
    def __init__(self, unwanted: str) -> None:
        self.unwanted = unwanted

    def should_run(self, mod: tvm.IRModule, info: Any) -> bool:
        return bool(info.name != self.unwanted)


def cuda_source(func: tirx.PrimFunc | tvm.IRModule, **context: Any) -> str:
    with TARGET, PassContext(**context):
        return str(tilelang.lower(func, target=TARGET).kernel_source)


# ---- A pass that reads -----------------------------------------------------------------------


@tirx.functor.visitor
class CopyCounter(tirx.PyStmtExprVisitor):
    """Count the tile copies that one block performs."""

    def __init__(self) -> None:
        super().__init__()
        self.copies = 0
        self.trips = 1  # how many times the node being visited runs

    def visit_for_(self, loop: tirx.For) -> None:
        outside = self.trips
        if loop.kind != tirx.ForKind.THREAD_BINDING:
            self.trips *= int(loop.extent)
        self.visit_stmt(loop.body)
        self.trips = outside

    def visit_call_(self, call: tirx.Call) -> None:
        if call.op.name == "tl.tileop.copy":
            self.copies += self.trips


@prim_func_pass(opt_level=0)
def count_copies(func: tirx.PrimFunc, mod: tvm.IRModule, context: PassContext) -> tirx.PrimFunc:
    counter = CopyCounter()
    counter.visit_stmt(func.body)
    return func.with_attr("book.copies", counter.copies)


# ---- A pass that rewrites --------------------------------------------------------------------


@tirx.functor.mutator
class Reciprocals(tirx.PyStmtExprMutator):
    """Turn x / c into x * (1 / c), where c is a float32 constant of an ordinary size."""

    def visit_div_(self, div: tirx.Div) -> tirx.PrimExpr:
        a, b = self.visit_expr(div.a), self.visit_expr(div.b)
        if isinstance(b, tirx.FloatImm) and b.dtype == "float32" and 1e-30 < abs(b.value) < 1e30:
            return a * tirx.FloatImm(b.dtype, 1 / b.value)
        return div if a.same_as(div.a) and b.same_as(div.b) else tirx.Div(a, b)


@prim_func_pass(opt_level=0)
def use_reciprocals(func: tirx.PrimFunc, mod: tvm.IRModule, context: PassContext) -> tirx.PrimFunc:
    return func.with_body(Reciprocals().visit_stmt(func.body))


def rewritten(N: int = 4096) -> tirx.PrimFunc:
    mod = tvm.IRModule({"normalize": normalize(N)})
    return use_reciprocals(mod)["normalize"]


def normalized(x: torch.Tensor) -> torch.Tensor:
    return tilelang.compile(rewritten(len(x)), out_idx=[1])(x)


def formula(func: tirx.PrimFunc) -> str:
    """The value that `normalize` stores, on one short line."""
    value = func.script().splitlines()[-1].partition(" = ")[2].replace("X[bx * 512 + i]", "x")
    return re.sub(r"T\.float32\((.*?)\)", lambda constant: f"{float(constant[1]):g}", value)


example = Example(__doc__, archs=("sm_80",))
example.kernel("dividing", normalize, claims=[uses("div.rn.f32")], listings=["sass"])
example.kernel("multiplying", rewritten, claims=[lacks("div")], listings=["sass"])


@example.step()
def one_pass() -> None:
    mod = tvm.IRModule({"gemm_relu": gemm_relu.get_tir()})
    bind_target = tirx.transform.BindTarget(TARGET)
    result = bind_target(mod)
    print("before:", sorted(mod["gemm_relu"].attrs.keys()))
    print("after: ", sorted(result["gemm_relu"].attrs.keys()))


@example.step()
def kinds() -> None:
    for made in (
        tilelang.transform.Simplify(),
        tilelang.transform.SplitHostDevice(),
        tvm.get_global_func("tl.transform.IfStmtBinding")(),
    ):
        print(f"{made.info.name:<20}{type(made).__name__}")


@example.step()
def watch() -> dict[str, int]:
    runs = record(normalize())
    changed = [name for name, before, after in runs if before.script() != after.script()]
    print(textwrap.fill(", ".join(changed), 84))
    assert "tl.VectorizeLoop" in changed and "tl.InjectSoftwarePipeline" not in changed
    return {"run": len(runs), "changed": len(changed)}


@example.step()
def configure() -> None:
    for config in ({}, {"tirx.disable_vectorize": True}):
        with TARGET, PassContext(config=config):
            source = tilelang.lower(normalize(), target=TARGET).kernel_source
        print(config, "uses float4:", "float4" in source)
        assert ("float4" in source) == (not config)


@example.step(needs="no gpu")
def configure_jit() -> None:
    scalar = {tilelang.PassConfigKey.TIR_DISABLE_VECTORIZE: True}
    with PassContext(config=scalar):
        outside = tilelang.compile(normalize(), target=TARGET)
    passed = tilelang.compile(normalize(), target=TARGET, pass_configs=scalar)
    print("inside a PassContext, uses float4:", "float4" in outside.get_kernel_source())
    print("with pass_configs=,   uses float4:", "float4" in passed.get_kernel_source())
    assert "float4" in outside.get_kernel_source() and "float4" not in passed.get_kernel_source()


@example.step()
def annotate() -> None:
    @T.prim_func
    def zeros(X: T.Tensor((512,), "float32")):
        T.annotate_pass_configs({"tirx.disable_vectorize": True})
        with T.Kernel(1, threads=128):
            T.clear(X)

    config = dict(zeros.attrs["tilelang_pass_configs"])
    assert "float4" in cuda_source(zeros)  # lower does not read the attribute
    assert "float4" not in cuda_source(zeros, config=config)


@example.step()
def misspelt() -> None:
    try:
        PassContext(config={"tl.disable_vectorize": True})
    except AttributeError as error:
        print("AttributeError:", str(error).partition(" candidates")[0], "candidates are: …")
    else:
        raise AssertionError("a misspelt option was accepted")


@example.step()
def count() -> int:
    mod = count_copies(tvm.IRModule({"gemm_relu": gemm_relu.get_tir()}))
    copies = int(mod["gemm_relu"].attrs["book.copies"])
    print(copies, "copies")
    assert copies == 2 * 32 + 1
    return copies


@example.step()
def rewrite() -> None:
    print("before:", formula(normalize()))
    print("after: ", formula(rewritten()))
    gemm = gemm_relu.get_tir()
    assert Reciprocals().visit_stmt(gemm.body).same_as(gemm.body)


@example.step(needs="gpu")
def last_bits() -> None:
    pixels = torch.arange(256, dtype=torch.float32, device="cuda").repeat(16)
    divided = tilelang.compile(normalize(), out_idx=[1])(pixels)[:256]
    multiplied = normalized(pixels)[:256]
    print(f"{int((divided != multiplied).sum())} of 256 pixel values give a different result")
    print(f"largest difference: {(divided - multiplied).abs().max():.1e}")
    torch.testing.assert_close(multiplied, divided, rtol=0, atol=2e-6)


@example.step()
def own_pipeline() -> None:
    def passes(mod: tvm.IRModule, target: tvm.target.Target) -> tvm.IRModule:
        return CUDAPassPipelineBody(use_reciprocals(mod), target)

    stock = create_backend_context(TARGET)
    backend = dataclasses.replace(stock.module, pipelines={"cuda": PassPipeline("cuda", passes)})
    with TARGET:
        artifact = lower_with_context(normalize(), dataclasses.replace(stock, module=backend))
    assert artifact.kernel_source == cuda_source(rewritten()) != cuda_source(normalize())


@example.step()
def analyze() -> None:
    bx, i = tirx.Var("bx", "int32"), tirx.Var("i", "int32")
    index = bx * 512 + i
    analyzer = tvm.arith.Analyzer()
    analyzer.bind(bx, tvm.ir.Range(0, 8))
    analyzer.bind(i, tvm.ir.Range(0, 512))

    for value in (index // 512, index % 512):
        print(f"{value!s:<24}is {analyzer.simplify(value)}")
    for claim in (index < 4096, index < 4000, index >= 4000):
        print(f"{claim!s:<24}proved: {analyzer.can_prove(claim)}")


@example.step()
def budget() -> None:
    i = tirx.Var("i", "int32")
    proved = []
    for limit in (100_000, 1):
        with PassContext(config={"arith.z3_rlimit": limit}):
            analyzer = tvm.arith.Analyzer()
            analyzer.bind(i, tvm.ir.Range(0, 512))
            proved.append(analyzer.can_prove(i * i >= i))
        print(f"budget {limit:<7} i * i >= i proved: {proved[-1]}")
    assert proved == [True, False]


# ---- The traps -------------------------------------------------------------------------------


@example.step()
def no_recursion() -> None:
    @tirx.functor.mutator
    class Shallow(tirx.PyStmtExprMutator):
        def visit_div_(self, div: tirx.Div) -> tirx.PrimExpr:
            return div.a * (1 / div.b.value)

    func = normalize()
    result = formula(func.with_body(Shallow().visit_stmt(func.body)))
    print(result)
    assert result.count("/") == 1


@example.step()
def method_returns_none() -> None:
    @tirx.functor.mutator
    class Forgetful(tirx.PyStmtExprMutator):
        def visit_div_(self, div: tirx.Div) -> None:
            tirx.Div(self.visit_expr(div.a), self.visit_expr(div.b))

    with fails_with("a is undefined"):
        Forgetful().visit_stmt(normalize().body)


@example.step()
def super_returns_none() -> None:
    @tirx.functor.mutator
    class Deferring(tirx.PyStmtExprMutator):
        def visit_div_(self, div: tirx.Div) -> tirx.PrimExpr:
            return super().visit_div_(div)

    with fails_with("a is undefined"):
        Deferring().visit_stmt(normalize().body)


@example.step()
def pass_returns_none() -> None:
    @prim_func_pass(opt_level=0)
    def look(func: tirx.PrimFunc, mod: tvm.IRModule, context: PassContext) -> None:
        CopyCounter().visit_stmt(func.body)

    mod = look(tvm.IRModule({"normalize": normalize()}))
    print(mod.script())
    assert not mod.functions


@example.step()
def unrestored() -> None:
    @tirx.functor.visitor
    class Leaky(tirx.PyStmtExprVisitor):
        def __init__(self) -> None:
            super().__init__()
            self.copies, self.trips = 0, 1

        def visit_for_(self, loop: tirx.For) -> None:
            if loop.kind != tirx.ForKind.THREAD_BINDING:
                self.trips *= int(loop.extent)
            self.visit_stmt(loop.body)

        def visit_call_(self, call: tirx.Call) -> None:
            if call.op.name == "tl.tileop.copy":
                self.copies += self.trips

    counter = Leaky()
    counter.visit_stmt(gemm_relu.get_tir().body)
    print(f"{counter.copies:,} copies")
    assert counter.copies == 2 * 32 + 32 * 128 * 128


@example.step()
def wrong_position() -> None:
    places = ("tirx.BindTarget", "tl.InjectSoftwarePipeline", "tl.LowerTileOp")
    runs, counts = record(gemm_relu.get_tir()), []
    for name, _, after in runs:
        if name in places:
            counts.append(int(count_copies(after)["gemm_relu"].attrs["book.copies"]))
            print(f"after {name:<27}{counts[-1]:>3} copies")
    assert counts == [65, 65, 0]

    last_to_see = {
        "T.copy(": "tl.LowerTileOp",
        "T.parallel(": "tl.LowerTileOp",
        "T.sblock(": "tl.LowerOpaqueBlock",
        "T.Buffer((1024, 1024)": "tl.FlattenBuffer",
    }
    bodies = [
        (name, before["gemm_relu"].body.script())
        for name, before, _ in runs[: [run[0] for run in runs].index("tl.SplitHostDevice")]
    ]
    for text, expected in last_to_see.items():
        seen = [name for name, body in bodies if text in body]
        assert seen[-1] == expected, f"{text} is last seen by {seen[-1]}"


@example.step()
def too_early() -> None:
    with TARGET, fails_with("Require the target attribute"):
        tilelang.transform.LayoutInference()(tvm.IRModule({"gemm_relu": gemm_relu.get_tir()}))


# ---- The exercises ---------------------------------------------------------------------------


@example.step()
def skip_barriers() -> None:
    func = gemm_relu.get_tir()
    listed = cuda_source(func, disabled_pass=["tl.ThreadSync"])
    skipped = cuda_source(func, instruments=[Skip("tl.ThreadSync")])
    print("with disabled_pass:", listed.count("__syncthreads"), "barriers")
    print("with Skip:         ", skipped.count("__syncthreads"), "barriers")
    assert "__syncthreads" in listed and "__syncthreads" not in skipped


@example.step()
def change_stages() -> None:
    @tirx.functor.mutator
    class TwoStages(tirx.PyStmtExprMutator):
        def visit_for_(self, loop: tirx.For) -> tirx.For:
            notes = dict(loop.annotations)
            if "num_stages" in notes:
                notes["num_stages"] = tirx.IntImm("int32", 2)
            header = loop.loop_var, loop.min, loop.extent, loop.kind
            body = self.visit_stmt(loop.body)
            return tirx.For(*header, body, loop.thread_binding, notes, loop.step)

    func = gemm_relu.get_tir(stages=3)
    edited = func.with_body(TwoStages().visit_stmt(func.body))
    tvm.ir.assert_structural_equal(edited, gemm_relu.get_tir(stages=2))


@example.step()
def dynamic_extent() -> None:
    with fails_with("int()"):
        CopyCounter().visit_stmt(gemm_relu.get_tir(K=T.dynamic("K")).body)


example.check(
    normalized,
    lambda x: (x / 255 - 0.45) / 0.225,
    [Case("4096 pixels", lambda: (torch.randint(0, 256, (4096,)).float(),))],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
