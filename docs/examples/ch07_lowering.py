"""Experiment on the lowering pipeline: stop it midway, leave passes out, and trip its checks.

The kernels here are small, and each gives work to a pass that has none in the book's GEMM.
"""

from _harness import Case, Example, compiler_warnings, fails_with, preflight

preflight(__name__, __doc__)

import contextlib
import io
import re
import textwrap
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm


def add_mirrored(rows: int = 1001, width: int = 1024) -> T.PrimFunc:
    @T.prim_func
    def add_mirrored(
        X: T.Tensor((rows, width), "float32"),
        Y: T.Tensor((rows, width), "float32"),
        Z: T.Tensor((rows, width), "float32"),
    ):
        with T.Kernel(T.ceildiv(rows, 4), threads=256) as block:
            x = T.alloc_shared((width,), "float32")
            y = T.alloc_shared((width,), "float32")
            for k in T.Pipelined(4, num_stages=2):
                T.copy(X[block * 4 + k, :], x)
                T.copy(Y[block * 4 + k, :], y)
                for i in T.Parallel(width):
                    Z[block * 4 + k, i] = x[i] + y[width - 1 - i]

    return add_mirrored


def copy_rows(rows: int, width: int) -> T.PrimFunc:
    @T.prim_func
    def copy_rows(X: T.Tensor((rows, width), "float32"), Y: T.Tensor((rows, width), "float32")):
        with T.Kernel(rows, T.ceildiv(width, 512), threads=128) as (row, tile):
            for i in T.Parallel(512):
                Y[row, tile * 512 + i] = X[row, tile * 512 + i]

    return copy_rows


def two_in_turn() -> T.PrimFunc:
    @T.prim_func
    def two_in_turn(X: T.Tensor((2, 512), "float32"), Y: T.Tensor((2, 512), "float32")):
        with T.Kernel(1, threads=128):
            first = T.alloc_shared((512,), "float32")
            second = T.alloc_shared((512,), "float32")
            T.copy(X[0, :], first)
            for i in T.Parallel(512):
                Y[0, i] = first[511 - i]
            T.copy(X[1, :], second)
            for i in T.Parallel(512):
                Y[1, i] = second[511 - i]

    return two_in_turn


def mirrored_sum(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    result: torch.Tensor = tilelang.compile(add_mirrored(*x.shape), out_idx=[2])(x, y)
    return result


def reference(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return x + y.flip(1)


AMPERE = {"kind": "cuda", "arch": "sm_80"}
ESSENTIAL = (
    "MaterializeKernelLaunch",
    "InjectSoftwarePipeline",
    "LayoutInference",
    "LowerTileOp",
    "LegalizeSafeMemoryAccess",
    "FlattenBuffer",
    "VectorizeLoop",
    "SplitHostDevice",
    "MergeSharedMemoryAllocations",
    "ThreadSync",
)


def lower(func: T.PrimFunc, without: str = "", config: dict[str, Any] | None = None) -> str:
    """Return the kernel's CUDA, having skipped the pass named `without`."""

    @tvm.instrument.pass_instrument
    class Skip:
        def should_run(self, mod: tvm.IRModule, info: Any) -> bool:
            return bool(info.name != f"tl.{without}")

    target = tvm.target.Target(AMPERE)
    with target, tvm.transform.PassContext(opt_level=3, config=config, instruments=[Skip()]):
        return str(tilelang.lower(func, target=target).kernel_source)


def run_passes(func: T.PrimFunc, *names: str) -> tvm.IRModule:
    target = tvm.target.Target(AMPERE)
    with target:
        mod = tvm.IRModule({"main": func})
        mod = tvm.tirx.transform.BindTarget(target)(mod)
        mod = tilelang.transform.MaterializeKernelLaunch(lower_thread_binding=True)(mod)
        for name in names:
            mod = getattr(tilelang.transform, name)()(mod)
    return mod


example = Example(__doc__, archs=("sm_80",))


@example.step()
def stop_midway() -> None:
    func = copy_rows(8, 1000)
    mod = run_passes(func, "LayoutInference", "LowerTileOp", "Simplify")
    print(mod.script())
    assert "if " not in mod.script()


@example.step()
def guards() -> None:
    passes = ("LayoutInference", "LowerTileOp", "Simplify", "LegalizeSafeMemoryAccess")
    script = run_passes(copy_rows(8, 1000), *passes).script()
    print(script)
    assert "T.if_then_else" in script
    assert lower(copy_rows(8, 1000)).count("< 125") == 1  # one test reaches the CUDA


@example.step()
def index_width() -> None:
    for rows in (16384, 65536):
        store = next(s for s in lower(copy_rows(rows, 65536)).splitlines() if "(Y + " in s)
        print(f"{rows} x 65536:", "64-bit" if "int64_t" in store else "32-bit", "indices")
        assert ("int64_t" in store) == (rows * 65536 > 2**31)


@example.step()
def reuse() -> None:
    for disabled in (False, True):
        cuda = lower(two_in_turn(), config={"tl.disable_shared_memory_reuse": disabled})
        places = dict(re.findall(r"void\* (\w+) = .*buf_dyn_shmem \+ (\d+)", cuda))
        barriers = cuda.count("__syncthreads")
        print(
            f"reuse {'off' if disabled else 'on '}: first at byte {places['first']},",
            f"second at byte {places['second']}, {barriers} barriers",
        )
        assert (places["first"] != places["second"], barriers) == (disabled, 2 if disabled else 3)


@example.step()
def leave_one_out() -> None:
    def features(cuda: str) -> dict[str, bool]:
        return {
            "no kernel in it": "__global__" in cuda,
            "no asynchronous copies": "cp_async_gs" in cuda,
            "the whole T.Parallel loop in every thread": "< 1024; ++i" not in cuda,
            "no guards": "< 1001" in cuda,
            "no barriers": "__syncthreads" in cuda,
        }

    assert all(features(lower(add_mirrored())).values())
    silent = []
    for name in ESSENTIAL:
        try:
            kept = features(lower(add_mirrored(), without=name))
            outcome = "CUDA, with " + next(loss for loss, present in kept.items() if not present)
            silent.append(name)
        except (RuntimeError, IndexError) as error:
            message = str(error).splitlines()[0].rpartition(" : ")[2].rpartition("false: ")[2]
            message = re.sub(r'ir\.Op\(.*?name="(.*?)".*', r"\1", message)
            outcome = "error: " + textwrap.shorten(message, 54, placeholder=" ...")
        print(f"{name:<29}{outcome}")
    assert len(silent) == 5


@example.step(needs="gpu")
def without_barriers() -> None:
    x, y = torch.randn(2, 4096, 1024, device="cuda")
    for disabled in (False, True):
        config = {"tl.disable_thread_storage_sync": disabled}
        kernel = tilelang.compile(add_mirrored(4096), out_idx=[2], pass_configs=config)
        wrong = int((kernel(x, y) != reference(x, y)).sum())
        print(f"{'without' if disabled else 'with':<7} barriers: {wrong:,} of {x.numel():,} wrong")
        assert ("__syncthreads" in kernel.get_kernel_source()) != disabled
        assert disabled or wrong == 0  # a race may be won, so the other count is only shown


@example.step()
def tile_operation_in_parallel() -> None:
    @T.prim_func
    def main(X: T.Tensor((8, 512), "float32"), Y: T.Tensor((8, 512), "float32")):
        with T.Kernel(1, threads=128):
            for row in T.Parallel(8):
                T.copy(X[row, :], Y[row, :])

    with fails_with("Only elementwise operations"):
        lower(main)


@example.step()
def never_cleared() -> None:
    @T.prim_func
    def main(X: T.Tensor((512,), "float32"), Y: T.Tensor((512,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_fragment((512,), "float32")
            for i in T.Parallel(512):
                total[i] += X[i]
            T.copy(total, Y)

    with contextlib.redirect_stdout(io.StringIO()) as log, compiler_warnings():
        lower(main)
    assert "Buffer read before initialization" in log.getvalue()
    print(*log.getvalue().splitlines()[:2], sep="\n")  # the next line names this file's path


@example.step()
def never_finalized() -> None:
    @T.prim_func
    def main(X: T.Tensor((512,), "float32")):
        with T.Kernel(1, threads=128):
            total = T.alloc_reducer((1,), "float32", op="sum")
            T.reducer_init(total)
            for i in T.Parallel(512):
                T.reducer_update(total[0], X[i])

    with fails_with("never finalized"):
        lower(main)


example.check(
    mirrored_sum,
    reference,
    [Case("1001x1024 float32", lambda: (torch.randn(1001, 1024), torch.randn(1001, 1024)))],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
