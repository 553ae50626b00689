"""What `matmul`, `softmax` and `flash_attention_forward` promise to a program that imports them."""

import math
import os

import pytest
import torch

if not torch.cuda.is_available():
    pytest.skip("needs a GPU; the A100 workflow runs these", allow_module_level=True)

import _harness
import ch13_gemm
import ch15_online_softmax
import ch16_flash_attention
import tilelang
import tilelang.language as T
from ch13_gemm import matmul
from ch15_online_softmax import softmax
from ch16_flash_attention import flash_attention_forward

attention_reference = ch16_flash_attention.reference

if "TEST_ARCH" in os.environ:  # TEST_ARCH=sm_80 tests that lowering on a newer GPU
    _harness._use_gpu(os.environ["TEST_ARCH"], _harness.ARCHS)


def half(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.float16)


def assert_right(function, reference, *inputs, **options):
    case = _harness.Case("", lambda: inputs, options)
    _harness.check_case(function, reference, case)


def need_memory(gigabytes):
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < gigabytes * 2**30:
        pytest.skip(f"needs {gigabytes} GB of GPU memory")


# Each makes inputs whose row count or sequence length is n.
CALLS = {
    "matmul": (matmul, torch.matmul, lambda n: [half(n, n + 8), half(n + 8, n)]),
    "softmax": (softmax, ch15_online_softmax.reference, lambda n: [half(n, 2056 + 8 * (n % 99))]),
    "attention": (
        flash_attention_forward,
        attention_reference,
        lambda n: list(half(3, 1, 2, n, 64)),
    ),
}
each_function = pytest.mark.parametrize(
    ("function", "reference", "inputs"), CALLS.values(), ids=CALLS
)


@each_function
def test_new_sizes_do_not_compile(function, reference, inputs, monkeypatch):
    function(*inputs(16))
    monkeypatch.setattr(type(ch13_gemm.gemm), "compile", None)
    for n in (1, 2, 16, 63, 64, 127, 129, 192, 257, 385, 777):
        assert_right(function, reference, *inputs(n))


@each_function
def test_the_current_stream_is_used(function, reference, inputs):
    values = inputs(256)
    want = function(*values)
    late = [torch.zeros_like(x) for x in values]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)  # a kernel on any other stream would read the zeros
        for x, value in zip(late, values, strict=True):
            x.copy_(value)
        got = function(*late)
    torch.cuda.synchronize()
    assert torch.equal(got, want)


@each_function
def test_views_and_parameters(function, reference, inputs):
    def offset(x):
        return torch.cat([x.new_zeros(1), x.flatten()])[1:].view(x.shape)

    def strided(x):
        return torch.stack([x, x], dim=-1)[..., 0]

    for n in (1, 72):
        values = inputs(n)
        want = function(*values)
        for view in (offset, strided, torch.nn.Parameter, lambda x: x.mT.contiguous().mT):
            assert torch.equal(function(*map(view, values)), want)


@each_function
def test_a_cuda_graph_replays_it(function, reference, inputs):
    values, other = inputs(128), inputs(128)
    want = function(*other)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        got = function(*values)
    for x, value in zip(values, other, strict=True):
        x.copy_(value)
    graph.replay()
    assert torch.equal(got, want)


@each_function
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_tensors_on_another_gpu(function, reference, inputs):
    values = inputs(256)
    got = function(*(x.to("cuda:1") for x in values))
    assert torch.equal(got.to("cuda:0"), function(*values))


def test_matmul_past_int32_and_past_the_tallest_grid():
    need_memory(16)
    a, b = half(ch13_gemm.MAX_ROWS + 1000, 264), half(264, 264)
    assert a.numel() > 2**31
    for rows in (slice(0, 300), slice(-2000, None)):
        assert_right(lambda *_, rows=rows: matmul(a, b)[rows], torch.matmul, a[rows], b)


@pytest.mark.parametrize("N", [4096, 50257])
def test_softmax_past_int32(N):
    need_memory(16)
    x = half(2**31 // N + 100, N)
    assert_right(lambda _: softmax(x)[-200:], ch15_online_softmax.reference, x[-200:])


def test_attention_past_int32_and_past_the_tallest_grid():
    need_memory(16)
    x = half(1, ch16_flash_attention.MAX_HEADS + 9, 520, 64)
    assert x.numel() > 2**31
    last = x[:, -20:]
    whole = flash_attention_forward(x, x, x)
    assert_right(lambda *_: whole[:, -20:], attention_reference, last, last, last)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("scale", [0.0, -0.3, 2.0])
def test_attention_with_any_scale(scale, causal):
    q, k, v = half(3, 1, 2, 200, 64)
    scores = q.double() @ k.double().mT * scale
    if causal:
        scores.masked_fill_(torch.ones_like(scores).triu(1).bool(), -math.inf)
    exact = scores.softmax(-1) @ v.double()
    _harness.compare(flash_attention_forward(q, k, v, causal, scale), exact, exact.half())


def test_attention_allocates_only_its_output():
    q, k, v = half(3, 1, 2, 8192, 64)
    flash_attention_forward(q, k, v)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    flash_attention_forward(q, k, v)
    assert torch.cuda.max_memory_allocated() - before <= q.nbytes


@pytest.mark.parametrize("N", [3, 64, 100, 129, 512, 1025, 8191, 16384, 32767, 32769])
def test_softmax_in_each_size_class(N):
    assert_right(softmax, ch15_online_softmax.reference, half(67, N) - 100)


def test_an_output_that_tilelang_allocates_is_poisoned():
    @tilelang.jit(out_idx=[1])
    def forgets_the_tail():
        @T.prim_func
        def main(A: T.Tensor((256,), "float32"), B: T.Tensor((256,), "float32")):
            with T.Kernel(1, threads=128):
                for i in T.Parallel(128):
                    B[i] = A[i]

        return main

    with pytest.raises(AssertionError, match=r"unwritten element at \(128,\)"):
        assert_right(forgets_the_tail(), torch.clone, torch.zeros(256, device="cuda"))
