"""Each part of the portable tile language gives on the CPU what PyTorch does."""

import functools
import math

import pytest
import tilelang.language as T
import torch
from hypothesis import given
from hypothesis import strategies as st

from tilebook import cpu

seeds = st.integers(0, 2**31)
sizes = st.integers(0, 70)


def draw(seed, dtype, *shape):
    generator, dtype = torch.Generator().manual_seed(seed), getattr(torch, dtype)
    if dtype.is_floating_point:
        return torch.randn(shape, generator=generator).to(dtype)
    return torch.randint(-100, 100, shape, generator=generator).to(dtype)


def blank(dtype, *shape):
    return torch.full(shape, 77, dtype=getattr(torch, dtype))


def assert_same(got, want):
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("source", "destination", "safe"),
    [
        ("float16", "float32", None),
        ("float32", "bfloat16", -math.inf),
        ("int8", "int64", -3),
        ("uint8", "float64", None),
        ("int16", "bool", None),
    ],
)
def test_a_ragged_copy_pads_converts_and_stays_inside(kernels, source, destination, safe):
    kernel = cpu.compile(kernels.copy(source, destination, safe))

    @given(seeds, sizes, sizes, sizes, sizes, st.integers(-20, 20), st.integers(-20, 20))
    def check(seed, M, N, P, Q, down, across):
        a, fenced = draw(seed, source, M, N), blank(destination, P + 2, Q)
        kernel(a, down, across, fenced[1:-1])
        canvas = torch.full((120, 120), safe or 0, dtype=a.dtype)
        canvas[20 : 20 + M, 20 : 20 + N] = a
        want = blank(destination, P + 2, Q)
        want[1:-1] = canvas[20 + down :, 20 + across :][:P, :Q]
        assert_same(fenced, want)

    check()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_value_and_every_tie_between_two_converts_exactly(kernels, dtype):
    every = torch.arange(-(2**15), 2**15).short().view(getattr(torch, dtype)).view(-1, 32)
    wide = cpu.compile(kernels.copy(dtype, "float32"))
    wide(every, 0, 0, values := torch.empty(every.shape))
    assert_same(values, every.float())

    values = values.flatten().double()
    ties = torch.cat([(values + values.roll(1)) / 2, torch.tensor([65520.0, 3.4e38] * 16)]).float()
    near = [ties.nextafter(torch.tensor(towards)) for towards in (-math.inf, math.inf)]
    values = torch.cat([ties, *near]).view(-1, 32)
    narrow = cpu.compile(kernels.copy("float32", dtype))
    narrow(values, 0, 0, rounded := blank(dtype, *values.shape))
    assert_same(rounded, values.to(rounded.dtype))


@pytest.mark.parametrize(
    ("dtype", "accumulator", "transpose_A", "transpose_B", "tolerance"),
    [
        ("float16", "float32", False, False, 1e-4),
        ("bfloat16", "float32", False, True, 1e-4),
        ("float32", "float32", True, False, 1e-4),
        ("float16", "float16", False, False, 3e-2),
        ("int8", "int32", True, True, 0),
    ],
)
def test_gemm(kernels, dtype, accumulator, transpose_A, transpose_B, tolerance):
    kernel = cpu.compile(kernels.gemm(dtype, accumulator, transpose_A, transpose_B))

    @given(seeds, sizes, st.integers(0, 6), st.integers(0, 6))
    def check(seed, M, n, k):
        M, N, K = M // 16 * 16 if transpose_A else M, n * 16, k * 16
        a, b, c = draw(seed, dtype, M, K), draw(seed + 1, dtype, K, N), blank(accumulator, M, N)
        kernel(a.T.contiguous() if transpose_A else a, b.T.contiguous() if transpose_B else b, c)
        want = a.double() @ b.double()
        torch.testing.assert_close(c.double(), want, rtol=tolerance, atol=tolerance)

    check()


# For each kind: how two values combine, and what is done to each value first.
REDUCTIONS = {
    "sum": (torch.add, torch.clone),
    "abssum": (torch.add, torch.abs),
    "max": (torch.maximum, torch.clone),
    "absmax": (torch.maximum, torch.abs),
    "min": (torch.minimum, torch.clone),
    "bitand": (torch.bitwise_and, torch.clone),
    "bitor": (torch.bitwise_or, torch.clone),
    "bitxor": (torch.bitwise_xor, torch.clone),
}


@pytest.mark.parametrize(
    ("dtype", "dim", "clear"),
    [("float32", 1, True), ("float16", 0, False), ("int32", 0, True), ("int64", 1, False)],
)
def test_every_reduction(kernels, dtype, dim, clear):
    kinds = [kind for kind in REDUCTIONS if "int" in dtype or "bit" not in kind]
    kernel = cpu.compile(kernels.reductions(kinds, dtype, dim, clear))

    @given(seeds, st.sampled_from([0, -128, 128]))
    def check(seed, shift):
        x, before = draw(seed, dtype, 32, 32) + shift, draw(seed + 1, dtype, len(kinds), 32) * 4
        kernel(x, y := before.clone())
        for kind, got, start in zip(kinds, y, before, strict=True):
            combine, prepare = REDUCTIONS[kind]
            terms = prepare(x.double() if x.is_floating_point() else x).unbind(dim)
            want = functools.reduce(combine, terms if clear else [*terms, start])
            torch.testing.assert_close(got, want.to(got.dtype), msg=kind)

    check()


@pytest.mark.parametrize(
    ("dtype", "dim", "reverse"),
    [("float32", 1, False), ("int32", 1, True), ("int32", 0, False), ("float32", 0, True)],
)
def test_scans(kernels, dtype, dim, reverse):
    kernel = cpu.compile(kernels.scans(dtype, dim, reverse))

    @given(seeds)
    def check(seed):
        kernel(x := draw(seed, dtype, 32, 64), y := blank(dtype, 2, 32, 64))
        x, y = (x.flip(dim), y.flip(dim + 1)) if reverse else (x, y)
        torch.testing.assert_close(y, torch.stack([x.cumsum(dim).to(x), x.cummax(dim).values]))

    check()


def test_atomics(kernels):
    kernel = cpu.compile(kernels.atomics())

    @given(seeds, st.integers(1, 9))
    def check(seed, N):
        kernel(x := draw(seed, "int32", N, 128) * 2, y := torch.zeros(4, 128, dtype=torch.int32))
        assert y[0].tolist() == x[(x >= 0) & (x < 128)].bincount(minlength=128).tolist()
        assert y[1].tolist() == x.sum(0).tolist()
        assert y[2, :2].tolist() == [x.max(), x.min()]
        assert y[3, 0] == N * 128  # once for each thread, as on a GPU

    check()


def test_an_atomic_that_reads_past_a_tensor_is_skipped(kernels):
    y = torch.full((4, 128), 5, dtype=torch.int32)
    cpu.compile(kernels.ragged_atomics())(torch.ones(100, dtype=torch.int32), y)
    assert y[:3, :2].tolist() == [[5, 105], [205, 5], [33, 105]]
    assert y[3].tolist() == [1] * 100 + [5] * 28


@pytest.mark.parametrize(("op", "reference"), [("sum", torch.sum), ("max", torch.amax)])
def test_reducers(kernels, op, reference):
    kernel = cpu.compile(kernels.reducer(op))

    @given(seeds, st.integers(1, 400))
    def check(seed, N):
        kernel(x := draw(seed, "float32", 8, N) - 5, y := blank("float32", 8))
        torch.testing.assert_close(y, reference(x, dim=1))

    check()


def test_control_flow_and_scalar_variables(kernels):
    kernel = cpu.compile(kernels.collatz())

    def steps(x, taken=0):
        return taken if x == 1 or taken == 50 else steps(3 * x + 1 if x % 2 else x // 2, taken + 1)

    @given(st.lists(st.integers(1, 999)))
    def check(xs):
        kernel(torch.tensor(xs, dtype=torch.int32), y := blank("int32", 2, len(xs)))
        assert y.tolist() == [[steps(x) for x in xs], [7 + 20 * x for x in xs]]

    check()


def unary(ours, theirs):
    return lambda a, b: ours(a), lambda a, b: theirs(a)


def both(function):
    return function, function


SAME_NAME = (
    "abs exp exp2 log log2 log10 log1p sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh"
    " asinh acosh atanh erf sigmoid floor ceil trunc round isnan isinf isfinite"
)
MATHS = [
    *(unary(getattr(T, name), getattr(torch, name)) for name in SAME_NAME.split()),
    *((getattr(T, name), getattr(torch, name)) for name in ("pow", "atan2", "fmod", "copysign")),
    (T.max, torch.fmax),
    (T.min, torch.fmin),
    unary(T.exp10, lambda a: 10**a),
    unary(lambda a: T.pow(a, 3), lambda a: a * a * a),
    (
        lambda a, b: T.if_then_else(a < b, a, -T.infinity(a.dtype)),
        lambda a, b: a.where(a < b, -math.inf),
    ),
]
ARITHMETIC = [
    both(lambda a, b: a + b),
    both(lambda a, b: a / b),
    both(lambda a, b: a * b - a),  # two roundings
]
INTEGER = [
    both(lambda a, b: a * b * b * b * b * b),  # it wraps
    both(lambda a, b: a // (b | 1)),
    both(lambda a, b: a % (b | 1)),
    both(lambda a, b: (a ^ b) & ~a),
    both(lambda a, b: a >> (b & 3)),
    both(lambda a, b: a << (b & 3)),
    unary(T.abs, torch.abs),
    (lambda a, b: T.truncmod(a, b | 1), lambda a, b: a.fmod(b | 1)),
]


@pytest.mark.parametrize(
    ("pairs", "dtype", "exact"),
    [
        (MATHS, "float32", False),
        (ARITHMETIC, "float16", True),
        (ARITHMETIC, "bfloat16", True),
        (INTEGER, "int8", True),
        (INTEGER, "int32", True),
    ],
)
def test_arithmetic_and_maths_functions(kernels, pairs, dtype, exact):
    kernel = cpu.compile(kernels.elementwise([ours for ours, _ in pairs], dtype, dtype))

    @given(seeds, st.integers(4, 200))
    def check(seed, N):
        a, b = draw(seed, dtype, N) * 2, draw(seed + 1, dtype, N)
        if a.is_floating_point():
            a[:4] = torch.tensor([math.nan, math.inf, -math.inf, 2.5])
        kernel(a, b, y := blank(dtype, len(pairs), N))
        want = torch.stack([theirs(a, b).to(y) for _, theirs in pairs])
        assert_same(y, want) if exact else torch.testing.assert_close(y, want, equal_nan=True)

    check()


def test_a_cast_to_an_integer_saturates_as_on_a_gpu(kernels):
    kernel = cpu.compile(kernels.copy("float32", "int32"))
    kernel(torch.tensor([[-1.9, 1.9, 3e9, -math.inf, math.nan]]), 0, 0, y := blank("int32", 1, 5))
    assert y.tolist() == [[-1, 1, 2**31 - 1, -(2**31), 0]]
