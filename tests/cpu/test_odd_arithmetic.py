"""Where a GPU's arithmetic is not PyTorch's. Each value is what an H200 gave `random_kernels`."""

import math

import pytest
import tilelang.language as T
import torch

from tilebook import cpu


def applied(formula, dtype, values, loop=T.serial):
    @T.prim_func
    def main(X: T.Tensor((len(values),), dtype), Y: T.Tensor((len(values),), "float64")):
        with T.Kernel(1, threads=32):
            for i in loop(len(values)):
                Y[i] = T.cast(formula(X[i]), "float64")

    y = torch.zeros(len(values), dtype=torch.float64)
    cpu.compile(main)(torch.tensor(values, dtype=getattr(torch, dtype)), y)
    return y.tolist()


@pytest.mark.parametrize(
    ("before", "after", "value", "expected"),
    [
        ("float32", "uint8", -1.0, 0),
        ("float16", "uint16", -1.0, 0),
        ("float32", "int32", math.nan, 0),
        ("float32", "int64", math.nan, -(2**63)),
        ("bfloat16", "uint64", math.nan, 2**63),
        ("float64", "int32", math.nan, -(2**31)),
        ("float64", "uint32", math.nan, 2**31),
        ("int16", "bfloat16", 32767, 32640),
        ("int32", "bfloat16", -216934237, -216006656),
        ("uint32", "bfloat16", 3280387012, 3271557120),
    ],
)
def test_casts(before, after, value, expected):
    assert applied(lambda x: T.cast(x, after), before, [value]) == [expected]


@pytest.mark.parametrize(("dtype", "expected"), [("float16", 0), ("bfloat16", 0), ("float32", 1)])
def test_a_16_bit_nan_is_not_unequal_to_a_number(dtype, expected):
    values = [math.nan, 0.0, 2.0]
    assert applied(lambda x: x != T.cast(0, dtype), dtype, values) == [expected, 0, 1]


def test_a_conversion_that_a_vector_would_saturate_is_refused():
    def narrow(x):
        return T.cast(x, "int8")

    assert applied(narrow, "float16", [127.5, -128.0], T.Parallel) == [127, -128]
    with pytest.raises(cpu.Unsupported, match="float16 that does not fit int8"):
        applied(narrow, "float16", [200.0, 1.0], T.Parallel)

    @T.prim_func
    def copy(X: T.Tensor((2,), "float16"), Y: T.Tensor((2,), "int8")):
        with T.Kernel(1, threads=32):
            T.copy(X, Y)

    with pytest.raises(cpu.Unsupported, match="clamp it first"):
        cpu.compile(copy)(torch.tensor([200.0, 1.0]).half(), torch.zeros(2, dtype=torch.int8))
