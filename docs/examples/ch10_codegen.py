"""Follow a small kernel from IR to machine code, and put CUDA of your own into a kernel.

A sigmoid is short enough to read whole as CUDA, PTX and SASS. The steps drive the code generator
by hand, and show what TileLang asks of nvcc.
"""

from _harness import Case, Example, lacks, preflight, uses

preflight(__name__, __doc__)

import re
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import tilelang
import tilelang.language as T
import torch
import tvm_ffi
from tilelang import tvm
from tilelang.engine.callback import register_cuda_postproc


def sigmoid(N: int = 4096) -> T.PrimFunc:
    @T.prim_func
    def sigmoid(X: T.Tensor((N,), "float32"), Y: T.Tensor((N,), "float32")):
        with T.Kernel(T.ceildiv(N, 128), threads=128) as bx:
            for i in T.Parallel(128):
                Y[bx * 128 + i] = 1 / (1 + T.exp(-X[bx * 128 + i]))

    return sigmoid


precise = tilelang.jit(sigmoid, out_idx=[1])
fast = tilelang.jit(sigmoid, out_idx=[1], pass_configs={"tl.enable_fast_math": True})

NEGATE = """
extern "C" __global__ void negate(const float* X, float* Y) {
  int i = blockIdx.x * 128 + threadIdx.x;
  Y[i] = -X[i];
}
"""


@tilelang.jit(out_idx=[1])
def all_cuda(blocks: int = 32) -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((blocks * 128,), "float32"), Y: T.Tensor((blocks * 128,), "float32")):
        T.CUDASourceCodeKernel(blocks, threads=128, source_code_or_path=NEGATE, entry_name="negate")

    return main


def negate(x: torch.Tensor) -> torch.Tensor:
    return all_cuda(len(x) // 128)(x)


def lowered(func: T.PrimFunc, config: dict[str, Any] | None = None) -> Any:
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target, tvm.transform.PassContext(config=config):
        return tilelang.lower(func, target=target)


example = Example(__doc__, archs=("sm_80",))
example.kernel(
    "fast",
    fast,
    listings=["cu", "ptx", "sass"],
    claims=[uses("ex2.approx.ftz"), uses("MUFU.EX2", stage="sass"), lacks("CALL", stage="sass")],
)
example.kernel(
    "precise",
    precise,
    listings=["cu", "sass"],
    claims=[uses("rcp.rn"), uses("MUFU.EX2", stage="sass"), uses("CALL", stage="sass")],
)
example.kernel("all_cuda", all_cuda, claims=[uses("neg.f32")])
example.check(negate, torch.neg, [Case("4096 float32", lambda: (torch.randn(4096),))])


@example.step()
def device_function() -> None:
    (func,) = lowered(sigmoid()).device_mod.functions.values()
    for name in ("thread_extent", "tirx.kernel_launch_params", "tl.readonly_param_indices"):
        print(f"{name}: {func.attrs[name]}")
    print()
    print(func.script().splitlines()[-1].strip())


@example.step()
def same_source() -> None:
    source = lowered(sigmoid()).kernel_source
    assert lowered(sigmoid(), {"tl.enable_fast_math": True}).kernel_source == source
    print("Fast math leaves the CUDA as it was.")


@example.step()
def line_directives() -> None:
    source = lowered(sigmoid(), {"tl.emit_line_directives": True}).kernel_source
    number, file = re.findall(r'#line (\d+) "(.*)"', source)[-1]
    print(f'#line {number} "{Path(file).name}"')
    line = Path(file).read_text().splitlines()[int(number) - 1].strip()
    assert "T.exp" in line
    print("which is:", line)


@example.step()
def edit_the_text() -> None:
    register_cuda_postproc(lambda code, target: code.replace("expf(", "__expf("))
    try:
        source = lowered(sigmoid()).kernel_source
    finally:  # or it would edit every kernel that this process compiles
        tvm_ffi.remove_global_func("tilelang_callback_cuda_postproc")
    (line,) = (line for line in source.splitlines() if "__expf(" in line)
    print(line.strip())


@example.step()
def parameter_order() -> None:
    @T.prim_func
    def main(X: T.Tensor((128,), "float32"), Out: T.Tensor((128,), "float32")):
        T.CUDASourceCodeKernel(1, threads=128, source_code_or_path=NEGATE, entry_name="negate")

    (func,) = lowered(main).device_mod.functions.values()
    passed = [param.name for param in func.params]
    assert passed == ["Out", "X"]
    print("declared as (X, Out), and passed to the CUDA as", f"({', '.join(passed)})")


@example.step(needs="no gpu")
def undefined_function() -> None:
    @T.prim_func
    def typo(X: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                X[i] = T.call_pure_extern("float32", "my_function", X[i])

    try:
        tilelang.compile(typo)
    except RuntimeError as error:
        message = re.sub(r"/\S+/", "…/", str(error))
        message = message[message.index("…/tvm_kernels.cu(") :]
        assert '"my_function" is undefined' in message
        message = re.sub(r"-ccbin=\S+", "-ccbin=…", message)
        for line in message.strip().splitlines():
            print(textwrap.fill(line, 84, break_on_hyphens=False, subsequent_indent="    "))
    else:
        raise AssertionError("nvcc accepted a function that does not exist")


@example.step(needs="no gpu")
def exported_ptx() -> None:
    tilelang.set_log_level("WARNING")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fast.ptx")
        fast().export_ptx(str(path))
        instructions = re.findall(r"rcp\.\S+", path.read_text())
    assert instructions == ["rcp.rn.f32"]
    print("the reciprocal in fast().export_ptx:", *instructions)


@example.step(needs="gpu")
def accuracy() -> None:
    x = torch.linspace(-80, 80, 4096, device="cuda")
    x[0] = -88
    exact = torch.sigmoid(x.double())
    print("         largest relative error, -80 to 80   sigmoid(-88)")
    for name, kernel in ("precise", precise()), ("fast", fast()):
        y = kernel(x)
        error = ((y - exact).abs() / exact)[1:].max().item()
        print(f"{name:<9}{error:<36.1e}{y[0].item():.3g}")
        assert error < 1e-4


if __name__ == "__main__":
    raise SystemExit(example.main())
