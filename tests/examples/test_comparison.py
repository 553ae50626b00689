"""The comparison that decides whether a kernel is right must reject what is wrong."""

import math

import pytest
import torch
from _harness import Case, check_case, compare
from hypothesis import given
from hypothesis import strategies as st

DTYPES = [torch.float16, torch.bfloat16, torch.float32]


def softmax_results(dtype, seed=0):
    """Rows whose largest values are very different, as (exact, native)."""
    x = torch.randn(8, 300, generator=torch.Generator().manual_seed(seed))
    x = (x * torch.tensor([30.0, 1, 1, 1, 1, 1, 1, 0.1])[:, None]).to(dtype)
    return x.double().softmax(-1), x.softmax(-1)


@given(st.sampled_from(DTYPES), st.integers(0, 1000))
def test_a_correctly_rounded_result_passes(dtype, seed):
    exact, native = softmax_results(dtype, seed)
    assert compare(exact.to(dtype), exact, native).startswith("error")


@given(st.sampled_from(DTYPES), st.integers(0, 7), st.integers(0, 299), st.integers(0, 3))
def test_one_bad_element_is_found_by_its_index(dtype, row, column, kind):
    exact, native = softmax_results(dtype)
    got = native.clone()
    got[row, column] = [math.nan, math.inf, -math.inf, got[row, column] + got[row].max() / 10][kind]
    with pytest.raises(AssertionError, match=rf"at \({row}, {column}\)"):
        compare(got, exact, native)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("part", [(), (-1,), (-1, -1)], ids=["all", "last row", "last element"])
def test_zeros_fail_even_where_the_values_are_small(dtype, part):
    exact, native = softmax_results(dtype)
    got = native.clone()
    got[part] = 0
    with pytest.raises(AssertionError, match="got 0"):
        compare(got, exact, native)


def test_accumulating_in_float16_fails():
    torch.manual_seed(0)
    a, b = torch.randn(16, 4096).half(), torch.randn(4096, 16).half()
    sloppy = sum(a[:, k : k + 16] @ b[k : k + 16] for k in range(0, 4096, 16))
    with pytest.raises(AssertionError, match="PyTorch's"):
        compare(sloppy, a.double() @ b.double(), (a.float() @ b.float()).half())


def test_nan_and_infinity_must_stand_where_the_reference_has_them():
    exact = torch.tensor([math.nan, math.inf, 1e6, 1.0], dtype=torch.float64)
    assert compare(exact.half(), exact, exact.half()).startswith("error 0")
    for at in range(3):
        got = exact.half()
        got[at] = 1
        with pytest.raises(AssertionError, match=rf"at \({at},\)"):
            compare(got, exact, exact.half())


def test_a_broken_pytorch_result_excuses_nothing():
    exact = torch.ones(4, dtype=torch.float64)
    with pytest.raises(AssertionError, match="got 0"):
        compare(torch.zeros(4), exact, torch.full((4,), math.nan))


@pytest.mark.parametrize("got", [torch.ones(1), torch.ones(4).half()], ids=["shape", "dtype"])
def test_the_shape_and_dtype_must_match(got):
    with pytest.raises(AssertionError, match=r"want torch\.float32 \(4,\)"):
        compare(got, torch.ones(4).double(), torch.ones(4))


def test_an_unwritten_tail_is_poisoned():
    def forgets_the_tail(x):
        y = torch.empty_like(x)
        y[:96] = x[:96]
        return y

    # Fresh memory is often zero, which here would be the right answer.
    with pytest.raises(AssertionError, match=r"unwritten element at \(96,\)"):
        check_case(forgets_the_tail, torch.clone, Case("", lambda: [torch.zeros(100)]), "cpu")
    assert not torch.are_deterministic_algorithms_enabled()
