"""The same kernels, with the same inputs, give the same results on the CPU and on a GPU."""

import importlib.util
import math
from pathlib import Path

import pytest
import tilelang
import tilelang.language as T
import torch

from tilebook import cpu

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

path = Path(__file__).parents[1] / "cpu" / "portable_kernels.py"
spec = importlib.util.spec_from_file_location(path.stem, path)
spec.loader.exec_module(kernels := importlib.util.module_from_spec(spec))


def integers(*shape, low=-50, high=50):
    return torch.randint(low, high, shape, dtype=torch.int32)


def awkward():
    values = torch.tensor([math.nan, math.inf, -math.inf, 0.5, 1.5, -2.5, 7e4, 3e9, -3e9, 1e-7])
    return torch.cat([values, torch.randn(290) * 10])


# Each is a kernel, its arguments and a tolerance. The last argument is the result.
CASES = {
    "a padded copy": (
        lambda: kernels.copy("float32", "bfloat16", safe=-3.0),
        lambda: [torch.randn(37, 45), -3, 5, torch.zeros(41, 50).bfloat16()],
        0,
    ),
    "gemm": (
        lambda: kernels.gemm("float16", "float32", transpose_B=True),
        lambda: [torch.randn(70, 112).half(), torch.randn(80, 112).half(), torch.zeros(70, 80)],
        1e-3,
    ),
    "float reductions": (
        lambda: kernels.reductions(["sum", "max", "min", "absmax"], "float32", 1, False),
        lambda: [torch.randn(32, 32), torch.randn(4, 32) * 3],
        1e-4,
    ),
    "integer reductions": (
        lambda: kernels.reductions(["sum", "abssum", "min", "bitxor"], "int32", 0, True),
        lambda: [integers(32, 32), integers(4, 32)],
        0,
    ),
    "scans": (
        lambda: kernels.scans("float32", 1, True),
        lambda: [torch.randn(32, 64), torch.zeros(2, 32, 64)],
        1e-4,
    ),
    "atomics": (
        kernels.atomics,
        lambda: [integers(9, 128, low=-5, high=140), integers(4, 128)],
        0,
    ),
    "ragged atomics": (kernels.ragged_atomics, lambda: [integers(100), integers(4, 128)], 0),
    "control flow": (kernels.collatz, lambda: [integers(60, low=1, high=99), integers(2, 60)], 0),
    "a reducer": (
        lambda: kernels.reducer("sum"),
        lambda: [torch.randn(8, 300), torch.zeros(8)],
        1e-4,
    ),
    "integer arithmetic": (
        lambda: kernels.elementwise(
            [lambda a, b: a // b, lambda a, b: a % b, T.truncdiv, T.truncmod, lambda a, b: a >> 2],
            "int32",
            "int32",
        ),
        lambda: [integers(300), integers(300) * 2 + 1, integers(5, 300)],
        0,
    ),
    "float16 rounding": (
        lambda: kernels.elementwise(
            [lambda a, b: a + b, lambda a, b: a * b, lambda a, b: a - b], "float16", "float16"
        ),
        lambda: [awkward().half(), awkward().flip(0).half(), torch.zeros(3, 300).half()],
        0,
    ),
    "maths, with NaN and infinity": (
        lambda: kernels.elementwise(
            [
                T.max,
                T.min,
                lambda a, b: T.exp(a),
                lambda a, b: T.tanh(a),
                lambda a, b: T.rsqrt(a),
                lambda a, b: T.round(a),
            ],
            "float32",
            "float32",
        ),
        lambda: [awkward(), awkward().flip(0), torch.zeros(6, 300)],
        1e-5,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_cpu_agrees_with_the_gpu(name):
    kernel, arguments, tolerance = CASES[name]
    torch.manual_seed(0)
    on_cpu = arguments()
    on_gpu = [each.cuda() if isinstance(each, torch.Tensor) else each for each in on_cpu]
    before = on_cpu[-1].clone()
    cpu.compile(kernel())(*on_cpu)
    tilelang.compile(kernel())(*on_gpu)
    assert not torch.equal(on_cpu[-1], before)
    torch.testing.assert_close(
        on_cpu[-1], on_gpu[-1].cpu(), rtol=tolerance, atol=tolerance, equal_nan=True
    )
