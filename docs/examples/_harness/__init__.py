"""The command line and the checks that every example of The TileLang Cookbook shares.

An example declares kernels, claims, cases and steps on an `Example`, and this package runs them.
A download gets the parts that it uses pasted in, so no two modules define the same name. torch
and TileLang are imported only inside functions, so that `--help` works with nothing installed.
"""

from .build import Build, build_kernel
from .cases import Case, Function, matrices
from .claims import Claim, block_size, lacks, no_spills, shared_memory, uses
from .command_line import is_replaceable, parse_arguments, preflight
from .comparison import ULP_FLOOR, check_case, compare, poisoned_outputs
from .cubin import installed_toolkit, one_source, to_cubin
from .example import Example
from .guards import check_device, check_tensors, cpu_stands_in, dtype_name, packed
from .install import (
    INSTALL_GXX,
    INSTALL_NVCC,
    INSTALL_NVDISASM,
    INSTALL_TILELANG,
    INSTALL_TORCH,
    PIP_INSTALL,
    TILELANG_VERSION,
)
from .ladders import Printed, check_every_step, each_step
from .on_cpu import CPU_MAX_ELEMENTS, CPU_MAX_FLOPS, cpu_runner
from .printing import compiler_warnings, fails_with
from .status import FAILED, MISSING, NO_GPU, PASSED, stop
from .targets import ARCHS, lowering, running_on, use_gpu
from .timing import time_calls
from .tools import find_nvcc, find_nvdisasm, nvcc_version, pip_tool, tool_output

__all__ = [
    "ARCHS",
    "CPU_MAX_ELEMENTS",
    "CPU_MAX_FLOPS",
    "FAILED",
    "INSTALL_GXX",
    "INSTALL_NVCC",
    "INSTALL_NVDISASM",
    "INSTALL_TILELANG",
    "INSTALL_TORCH",
    "MISSING",
    "NO_GPU",
    "PASSED",
    "PIP_INSTALL",
    "TILELANG_VERSION",
    "ULP_FLOOR",
    "Build",
    "Case",
    "Claim",
    "Example",
    "Function",
    "Printed",
    "block_size",
    "build_kernel",
    "check_case",
    "check_device",
    "check_every_step",
    "check_tensors",
    "compare",
    "compiler_warnings",
    "cpu_runner",
    "cpu_stands_in",
    "dtype_name",
    "each_step",
    "fails_with",
    "find_nvcc",
    "find_nvdisasm",
    "installed_toolkit",
    "is_replaceable",
    "lacks",
    "lowering",
    "matrices",
    "no_spills",
    "nvcc_version",
    "one_source",
    "packed",
    "parse_arguments",
    "pip_tool",
    "poisoned_outputs",
    "preflight",
    "running_on",
    "shared_memory",
    "stop",
    "time_calls",
    "to_cubin",
    "tool_output",
    "use_gpu",
    "uses",
]
