"""Find out what makes TileLang compile a kernel again, by changing one thing at a time.

The experiments run with --static-only, in a temporary cache folder: yours is left as it is. On a
GPU, the script launches one kernel through each execution back end, and --bench times the calls.
"""

from _harness import Example, fails_with, preflight

preflight(__name__, __doc__)

import contextlib
import importlib
import logging
import os
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import tilelang
import tilelang.language as T
import torch
from tilelang.cache import kernel_cache
from tilelang.contrib import nvcc
from tilelang.jit.adapter.kernel_cache import TVMFFIKernelCache

FACTOR = 2.0


def scale(n: int, label: str = "") -> T.PrimFunc:
    @T.prim_func
    def scale(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, 128), threads=128) as bx:
            for i in T.Parallel(128):
                Y[bx * 128 + i] = FACTOR * X[bx * 128 + i]

    return scale


def forget() -> None:
    """Drop the kernels that this process holds by key, as the end of a program would."""
    TVMFFIKernelCache()._memory_cache.clear()


@contextlib.contextmanager
def empty_cache() -> Iterator[Path]:
    """Point TileLang at a new cache folder, and silence its advice about hits in memory."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, TILELANG_CACHE_DIR=folder, TILELANG_DISABLE_CACHE="0"),
        mock.patch.object(logging.getLogger(kernel_cache.__name__), "disabled", True),
    ):
        forget()
        yield Path(folder)
        forget()


def watch(change: str, request: Callable[[], Any]) -> str:
    """Ask for a kernel, and report which of three stages ran."""

    def spy(owner: Any, name: str) -> Any:
        return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))

    with (
        spy(T, "prim_func") as trace,
        spy(tilelang.JITKernel, "_compile_artifact") as lower,
        spy(nvcc, "compile_cuda") as compile_cuda,
    ):
        request()
    stages = {"trace": trace, "lower": lower, "nvcc": compile_cuda}
    ran = " ".join(name for name, stage in stages.items() if stage.called) or "nothing"
    print(f"{change:<36}{ran}")
    return ran


def product(kernel: Any) -> str:
    """The constant that the kernel's CUDA multiplies by."""
    return f"multiplies by {float(re.findall(r'/[*](.*?)[*]/', kernel.get_kernel_source())[0]):g}"


EVERYTHING = "trace lower nvcc"
example = Example(__doc__, archs=("sm_80",))


@example.step(needs="no gpu")
def arguments() -> None:
    with empty_cache():
        jitted = tilelang.jit(scale)
        assert watch("the first request, n = 1024", lambda: jitted(1024)) == EVERYTHING
        assert watch("the same again", lambda: jitted(1024)) == "nothing"
        assert watch("the same, by keyword", lambda: jitted(n=1024)) == "nothing"
        assert watch("an argument that is not used", lambda: jitted(1024, "a")) == "trace"
        assert watch("n = 1000", lambda: jitted(1000)) == EVERYTHING
        assert watch("n = 2048", lambda: jitted(2048)) == "trace lower"
        forget()
        assert watch("n = 1024, in the next run", lambda: tilelang.jit(scale)(1024)) == "trace"


@example.step(needs="no gpu")
def options() -> None:
    changes: dict[str, dict[str, Any]] = {
        "the first request": {},
        "out_idx": {"out_idx": [1]},
        "a pass option with no effect here": {"pass_configs": {"tl.disable_wgmma": True}},
        "a flag for nvcc": {"compile_flags": ["-DUNUSED"]},
        "another target": {"target": {"kind": "cuda", "arch": "sm_90a"}},
    }
    with empty_cache() as folder:
        ran = [
            watch(change, lambda: tilelang.jit(scale, **option)(1024))  # noqa: B023
            for change, option in changes.items()
        ]
        assert ran == [EVERYTHING, "trace lower", "trace lower", EVERYTHING, EVERYTHING]

        print()
        for kind, expected in ("kernels", 5), ("cuda-binaries", 3):
            entries = list(folder.glob(f"**/{kind}/[0-9a-f]*"))
            assert len(entries) == expected
            print(f"{kind}/ has {len(entries)} entries, each with")
            print("   ", *sorted({file.name for entry in entries for file in entry.iterdir()}))


@example.step(needs="no gpu")
def stale() -> None:
    with empty_cache() as folder:
        jitted = tilelang.jit(scale)
        print("FACTOR is 2, and the kernel", product(jitted(1024)))
        with mock.patch.dict(globals(), FACTOR=3.0):
            print("FACTOR is 3, and the kernel", product(jitted(1024)))
            assert product(jitted(1024)) == "multiplies by 2"

        (library,) = folder.glob("**/executable.so")
        library.unlink()
        library.write_bytes(b"damaged")
        forget()
        try:
            tilelang.jit(scale)(1024)
        except ValueError as error:
            print("ValueError:", str(error).replace(str(library.parent), "…/kernels/<key>"))
        else:
            raise AssertionError("a damaged entry was accepted")


@example.step(needs="no gpu")
def header() -> None:
    with empty_cache() as folder:
        included = folder / "mine.h"
        flags = [f"--pre-include='{included}'"]

        def request() -> None:
            forget()
            tilelang.jit(scale, compile_flags=flags)(1024)

        included.write_text("// Nothing yet.\n")
        assert watch("with a header", request) == EVERYTHING
        included.write_text("#error This does not even compile.\n")
        assert watch("after editing the header", request) == "trace"


@example.step()
def unhashable() -> None:
    with fails_with("hashable"):
        tilelang.jit(scale)([1024])


def has_nvrtc() -> bool:
    try:
        importlib.import_module("tilelang.contrib.nvrtc").get_nvrtc_version()
    except (ImportError, RuntimeError):  # no Python binding, or no library for it to load
        return False
    return True


def through_each_back_end() -> Iterator[tuple[str, Any]]:
    for name in ("tvm_ffi", "cython", "nvrtc"):
        if name == "nvrtc" and not has_nvrtc():
            print("nvrtc was not tried: it needs `pip install cuda-python nvidia-cuda-nvrtc`")
            continue
        yield name, tilelang.compile(scale(1024), [1], target="auto", execution_backend=name)


@example.step(needs="gpu")
def back_ends() -> None:
    x = torch.randn(1024, device="cuda")
    for name, kernel in through_each_back_end():
        assert torch.equal(kernel(x), FACTOR * x)
        print(f"{name:<9}{type(kernel.adapter).__name__:<22}gives the right answer")


@example.step(needs="bench")
def time_to_queue() -> None:
    x = torch.randn(1024, device="cuda")
    for name, kernel in through_each_back_end():
        rounds = []
        for _ in range(30):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(100):
                kernel(x)
            rounds.append((time.perf_counter() - start) / 100)
        torch.cuda.synchronize()
        print(f"{name:<9}{statistics.median(rounds) * 1e6:5.1f} microseconds to queue a call")


if __name__ == "__main__":
    raise SystemExit(example.main())
