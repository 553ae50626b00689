"""Compile what each function to import would run on the GPUs that the book has not run on.

Each function is called on a pretended GPU, so it chooses its own kernel and its own target. Run
this as a module, with the arguments of `main`.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import tilelang
import torch
from tilelang import tvm

from tilebook.adapter.interception import intercepted
from tilebook.compiler.pretend_gpu import pretend_gpu
from tilebook.compiler.toolkit import find_toolkit
from tilebook.core import harness, records
from tilebook.core.arch import Arch, find_arch
from tilebook.core.records import Json

PORTABLE = "sm_80"
CHIPS = ("sm_86", "sm_89", "sm_100", "sm_120")
REGISTERS = 2**16  # that one block may have, on each of them
Call = Callable[[ModuleType], object]


def _x(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="meta")


def _w4a16(rows: int) -> Call:
    words, scales = _x(64, 32, 2, 4, 32, 4, dtype=torch.int32), _x(64, 32, 8, 8)
    zeros = _x(64, 32, 8, 8, dtype=torch.uint8)
    return lambda m: m.linear(_x(rows, 4096), m.PackedWeights(words, scales, zeros, 4096))


def _attention(D: int) -> Call:
    return lambda m: m.flash_attention_forward(*[_x(1, 8, 4096, D)] * 3, causal=True)


def calls() -> Iterator[tuple[str, str, Call]]:
    """For each kernel behind a function, the input that gives it its largest tiles."""
    square, long_rows, longer_rows = _x(4096, 4096), _x(8, 16384), _x(8, 131072)
    yield "ch04_lab_first_kernel.swiglu", "any size", lambda m: m.swiglu(square, square)
    yield (
        "ch04_lab_fused_operator.add_rms_norm",
        "rows of 16,384",
        lambda m: m.add_rms_norm(long_rows, long_rows, long_rows[0]),
    )
    yield "ch13_gemm.matmul", "any size", lambda m: m.matmul(square, square)
    yield "ch14_fused_linear.linear", "any size", lambda m: m.linear(square, square, square[0])
    for rows, case in ((long_rows, "rows of 16,384"), (longer_rows, "longer rows")):
        yield "ch14_rmsnorm.rms_norm", case, lambda m, x=rows: m.rms_norm(x, x[0])  # type: ignore[misc]
    for rows, case in ((long_rows, "rows of 16,384"), (longer_rows, "longer rows")):
        yield "ch15_online_softmax.softmax", case, lambda m, x=rows: m.softmax(x)  # type: ignore[misc]
    for D in (64, 128):
        yield "ch16_flash_attention.flash_attention_forward", f"D = {D}", _attention(D)
    yield "ch18_w4a16.linear", "over 8 rows", _w4a16(16)
    codes, scales = _x(4096, 2048, dtype=torch.uint8), _x(4096, 128, dtype=torch.uint8)
    yield (
        "ch18_mxfp4.mxfp4_matmul",
        "over 16 rows",
        lambda m: m.mxfp4_matmul(square.bfloat16(), codes, scales),
    )
    yield "ch21_linear.linear", "64 rows", lambda m: m.make_plan(_x(64, 4096), _x(28672, 4096))
    yield "ch21_linear.linear", "many rows", lambda m: m.make_plan(square, square)
    wide_heads = _x(1, 8, 4096, 256)
    yield (
        "ch22_attention.attention",
        "D = 256",
        lambda m: m.kernel_for(m.batched_attention, wide_heads),
    )
    yield (
        "ch23_paged_attention.paged_attention",
        "D = 256",
        lambda m: m.make_plan(_x(1, 8, 256), _x(4, 16, 2, 256), _x(1, 4)),
    )
    yield (
        "ch24_layers.add_rms_norm",
        "rows of 16,384",
        lambda m: m.add_rms_norm(long_rows, long_rows, long_rows[0]),
    )
    yield "ch24_layers.argmax", "any size", lambda m: m.argmax(longer_rows)
    held, target = _x(8, 8192), _x(8, dtype=torch.int64)
    yield (
        "ch25_norm_backward.rms_norm_backward",
        "rows of 8,192",
        lambda m: m.rms_norm_backward(held, held, held[0]),
    )
    yield "ch25_cross_entropy.cross_entropy", "any size", lambda m: m.cross_entropy(held, target)


@dataclass
class _Requests:
    """Notes each kernel that is asked for, with its target, and launches nothing."""

    seen: list[tuple[Any, Any, Any, Any]] = field(default_factory=list)

    def on_call(self, callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.seen.append((callee, args, kwargs, callee.target or tvm.target.Target.current()))
        return lambda *_: None

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a function to import should only call jitted kernels, not {name}")


def requested(function: str, call: Call, gpu: Arch) -> tuple[Any, Any, Any, Any]:
    """The first jitted kernel that a call asks for on this GPU, its arguments, and its target."""
    module, requests = harness.example(function.partition(".")[0]), _Requests()
    layers = harness.example("ch24_layers")
    checker = module if hasattr(module, "check_device") else layers
    with (
        pretend_gpu(gpu, lambda: None),
        mock.patch.object(torch.cuda, "device", nullcontext),
        mock.patch.object(checker, "check_device", lambda **_: torch.device("cuda", 0)),
        mock.patch.dict(layers.RUNS, clear=True),  # or one chip's plan would serve the next
        intercepted(requests),
    ):
        call(module)
    return requests.seen[0]


def chosen_kernel(function: str, call: Call) -> tuple[Any, dict[str, Any]]:
    """The IR and the options that the call gives on every chip. Raises if one gets another."""
    first = None
    for chip in CHIPS:
        *request, target = requested(function, call, find_arch(chip))
        first = first or request
        if (target.attrs["arch"], *target.attrs["code"]) != (PORTABLE, chip):
            raise ValueError(f"on {chip}, {function} asks for {target}, which no script checks")
        if request[0] is not first[0] or request[1:] != first[1:]:
            raise ValueError(f"{function} chooses another kernel on {chip}: give each a row")
    kernel, args, kwargs = request
    func = kernel.get_tir(*args, **kwargs)
    given = kernel.pass_configs, kernel.compile_flags
    return func, harness.module("cubin").compile_options(func, *given)


def needs(func: Any, config: dict[str, Any]) -> Json:
    """What one block needs on each chip."""
    build, cubin = harness.module("build"), harness.module("cubin")
    toolkit = replace(find_toolkit(), nvdisasm=None)
    lowered, found = build.lower_to_cuda(func, PORTABLE, config), {}
    for chip in CHIPS:
        assembled = cubin.to_cubin(toolkit, lowered.cu, PORTABLE, config, chip)
        made = build.with_machine_code(lowered, assembled)
        static = sum(map(int, re.findall(r"(\d+) bytes smem", assembled.log)))
        found[chip] = {
            "threads": made.threads,
            "shared_bytes": made.shared_bytes + static,
            "registers": made.registers,
            "spill_bytes": made.spill_bytes,
        }
    return found


def check_limits(function: str, chips: Json) -> None:
    for chip, block in chips.items():
        fits = block["shared_bytes"] <= find_arch(chip).shared_limit
        if not fits or block["registers"] * block["threads"] > REGISTERS:
            raise ValueError(f"{function} does not fit on {chip}: {block}")


def main(trusted: str, output: str) -> None:
    """A row of the record `trusted` stands for identical IR, options and versions.

    The first kernel is always compiled.
    """
    earlier = records.read(Path(trusted))["rows"][1:] if Path(trusted).is_file() else []
    known = {row["kernel"]: row["chips"] for row in earlier}
    rows = []
    for function, case, call in calls():
        func, config = chosen_kernel(function, call)
        question = (func.script(), config, CHIPS, tilelang.__version__, find_toolkit().version)
        kernel = hashlib.sha256(repr(question).encode()).hexdigest()[:16]
        chips = known.get(kernel) or needs(func, config)
        check_limits(function, chips)
        rows.append({"function": function, "case": case, "kernel": kernel, "chips": chips})
    Path(output).write_text(records.as_text({"format": records.FORMAT, "rows": rows}), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
