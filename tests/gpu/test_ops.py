"""What `tilebook.ops` promises on a GPU. tests/ops has what a CPU can show."""

import os
import random

import pytest
import torch

if not torch.cuda.is_available():
    pytest.skip("needs a GPU; the A100 workflow runs these", allow_module_level=True)

import torch.nn.functional as F

from tilebook import ops
from tilebook.core import harness

if "TEST_ARCH" in os.environ:  # TEST_ARCH=sm_80 tests that lowering on a newer GPU
    harness.module("targets").use_gpu(os.environ["TEST_ARCH"], harness.module().ARCHS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randn(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def assert_close(y, *inputs):
    exact = F.linear(*(each.double() for each in inputs))
    harness.module().compare(y, exact, exact.to(y.dtype))


def inside_nans(rows, K, before, after):
    wide = randn(rows + 2, before + K + after).fill_(torch.nan)
    return wide[1:-1, before : before + K].normal_()


def test_any_shape_and_strides():
    draw = random.Random(0)
    for _ in range(150):
        M, N = (int(2 ** draw.uniform(0, bits)) for bits in (12, 14))
        N += -N % draw.choice([1, 8, 8])
        K = draw.randint(1, 200) * draw.choice([1, 8, 8])
        margins = [draw.choice([(0, 0), (8, 16), (8, 16), (3, 5)]) for _ in "xw"]
        inputs = [inside_nans(M, K, *margins[0]), inside_nans(N, K, *margins[1])]
        inputs += [randn(N + 1)[1:]] * draw.randint(0, 1)
        with harness.module().poisoned_outputs():
            y = ops.linear(*inputs)
        assert_close(y, *inputs)


@pytest.mark.parametrize(
    "make",
    [
        lambda: randn(64),
        lambda: randn(64, 1).T,
        lambda: randn(1, 64).expand(5, 64),
        lambda: randn(400).as_strided((5, 64), (8, 1)),
        lambda: randn(3, 4, 64).transpose(0, 1),
        lambda: randn(0, 3, 64),
    ],
)
def test_unusual_views(make):
    x, weight = make(), randn(64, 40).T
    assert_close(ops.linear(x, weight), x, weight)


@pytest.mark.parametrize(("M", "N"), [(1, 4096), (40, 4099), (2048, 4096)])
def test_only_the_result_is_allocated(M, N):
    x, weight, bias = randn(2, M, 1024)[..., 512:], randn(N, 1024)[:, :512], randn(N)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    y = ops.linear(x, weight, bias)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before + 1
    assert_close(y, x, weight, bias)


def test_new_sizes_use_a_fixed_set_of_kernels(monkeypatch):
    script, kernels = harness.example("ch21_linear"), []
    monkeypatch.setattr(script, "launch", lambda plan, x, *_: kernels.append(plan.kernel) or x + 1)
    for M in [*range(1, 70), *range(70, 5000, 97)]:
        ops.linear(randn(M, 8 + M % 50), randn(4096, 8 + M % 50))
    assert len(set(map(id, kernels))) <= len(script.HOPPER_TILINGS) < len(kernels)


@pytest.mark.parametrize(
    ("M", "N", "K"), [(2**16 + 9, 2**15 + 8, 8), (2**16 + 9, 2**15 + 1, 8), (3, 2**19 + 72, 4096)]
)
def test_more_than_2_to_the_31_elements(M, N, K):
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 6 * 2**30:
        pytest.skip("needs 6 GB of GPU memory")
    x, weight = randn(M, K), randn(N, K)
    assert_close(ops.linear(x, weight)[-200:, -200:], x[-200:], weight[-200:])


@pytest.mark.parametrize("M", [3, 2048])
def test_a_cuda_graph_replays_on_new_values(M):
    x, weight, bias = randn(M, 256), randn(4096, 256), randn(4096)
    ops.linear(x, weight, bias)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # on a stream of its own, and any synchronization is an error
        y = ops.linear(x, weight, bias)
    x.normal_()
    graph.replay()
    assert_close(y, x, weight, bias)


def test_opcheck():
    torch.library.opcheck(torch.ops.tilebook.linear, (randn(2, 3, 64), randn(40, 64), randn(40)))


@torch.no_grad()
def test_one_compiled_graph_serves_every_size():
    weight = torch.nn.Parameter(randn(40, 64))
    layer = torch.compile(lambda x: ops.linear(x, weight), fullgraph=True, dynamic=True)
    layer(randn(2, 3, 64))
    with torch.compiler.set_stance("fail_on_recompile"):
        y = layer(x := randn(5, 70, 64))
    assert_close(y, x, weight)


@pytest.mark.filterwarnings("error:the gradient")
def test_a_parameter_gets_its_gradient():
    x, weight = randn(3, 64), torch.nn.Parameter(randn(40, 64))
    y = ops.linear(x, weight)
    assert_close(y.detach(), x, weight.detach())
    y.sum().backward()
    torch.testing.assert_close(weight.grad, x.float().sum(0).bfloat16().expand(40, 64))


def test_a_tensor_left_on_the_cpu_is_named():
    with pytest.raises(ValueError, match="weight is on cpu"):
        ops.linear(randn(3, 64), randn(40, 64).cpu())


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_another_gpu_than_the_current_one():
    x, weight = randn(3, 64).to("cuda:1"), randn(40, 64).to("cuda:1")
    assert_close(ops.linear(x, weight), x, weight)
    assert torch.cuda.current_device() == 0
