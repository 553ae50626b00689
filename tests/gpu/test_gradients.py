"""The operators' gradients on a GPU. tests/ops has what a CPU can show."""

import os

import pytest
import torch
import torch.nn.functional as F

if not torch.cuda.is_available():
    pytest.skip("needs a GPU; the A100 workflow runs these", allow_module_level=True)

from tilebook import ops
from tilebook.core import harness

if "TEST_ARCH" in os.environ:  # TEST_ARCH=sm_80 tests that lowering on a newer GPU
    harness.module("targets").use_gpu(os.environ["TEST_ARCH"], harness.module().ARCHS)

layers, book = harness.example("ch24_layers"), harness.module()
torch_loss = harness.example("ch25_cross_entropy").torch_losses
DEVICE = "cuda"
RATES = 500000 ** -(torch.arange(64, device=DEVICE) / 64)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randn(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, device=DEVICE, dtype=dtype)


def integers(limit, count):
    return torch.randint(limit, (count,), device=DEVICE)


def call(name, M=300, N=4096, dtype=torch.bfloat16):
    """The operator's inputs, and the same function in PyTorch."""
    x, other, weight = randn(M, N, dtype=dtype), randn(M, N, dtype=dtype), randn(N, dtype=dtype)
    heads = randn(M, 5, 128, dtype=dtype)
    return {
        "add_rms_norm": ([x, other, weight], layers.torch_add_norm),
        "cross_entropy": ([x, integers(N, M)], lambda *a: torch_loss(*a, "none")),
        "embedding": ([integers(7, M), x], F.embedding),
        "linear": ([x, other, randn(M, dtype=dtype)], F.linear),
        "rms_norm": ([x, weight], layers.torch_norm),
        "rope": ([heads, integers(2**17, M)], lambda *a: layers.torch_rope(*a, RATES)),
        "softmax": ([x], layers.torch_softmax),
        "swiglu": ([x, other], layers.torch_swiglu),
    }[name]


OURS = {
    "add_rms_norm": lambda *a: ops.add_rms_norm(*a)[1],
    "cross_entropy": lambda *a: ops.cross_entropy(*a, reduction="none"),
    "rope": lambda *a: ops.rope(*a, RATES),
    **{
        name: getattr(ops, name)
        for name in ("embedding", "linear", "rms_norm", "softmax", "swiglu")
    },
}
LAYOUTS = [
    lambda dy: dy,
    lambda dy: torch.cat([dy, dy], -1)[..., dy.shape[-1] :],
    lambda dy: dy.transpose(0, -1).contiguous().transpose(0, -1),
    lambda dy: dy[:1].expand(dy.shape),
]


def gradients(function, inputs, dy, dtype=None):
    leaves = [x.detach().to(dtype).requires_grad_() if x.is_floating_point() else x for x in inputs]
    y = function(*leaves)
    return torch.autograd.grad(y, [x for x in leaves if x.requires_grad], dy.to(y.dtype))


@pytest.mark.parametrize("dtype", layers.FLOATS)
@pytest.mark.parametrize("name", OURS)
def test_any_shape_and_incoming_strides(name, dtype):
    if name == "linear" and dtype == torch.float32:
        dtype = torch.float16
    for M, N in [(7, 100), (3001, 576), (2000, 4096), (600, 8192), (33, 16383), (9, 50257)]:
        if name == "add_rms_norm" and N > 16384:
            continue
        inputs, theirs = call(name, M, N, dtype)
        for layout in LAYOUTS:
            dy = layout(torch.randn_like(theirs(*inputs)))
            exact, native = (gradients(theirs, inputs, dy, each) for each in (torch.float64, None))
            with harness.module("comparison").poisoned_outputs():
                got = gradients(OURS[name], inputs, dy)
            for each in zip(got, exact, native, strict=True):
                book.compare(*each)


@pytest.mark.parametrize("name", OURS)
def test_every_run_gives_the_same_bits_even_compiled_or_replayed(name):
    inputs, theirs = call(name, 3000)
    dy = torch.randn_like(theirs(*inputs))
    first = gradients(OURS[name], inputs, dy)
    torch.compiler.reset()
    compiled = torch.compile(OURS[name], fullgraph=True)
    for function in [OURS[name]] * 10 + [compiled]:
        assert all(map(torch.equal, first, gradients(function, inputs, dy)))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):  # it fails if a call waits for the GPU
        replayed = gradients(OURS[name], inputs, dy)
    graph.replay()
    assert all(map(torch.equal, first, replayed))


@pytest.mark.parametrize("name", OURS)
def test_opcheck(name):
    inputs = [x.requires_grad_(x.is_floating_point()) for x in call(name, 16, 128)[0]]
    torch.library.opcheck(getattr(torch.ops.tilebook, name), inputs + [RATES] * (name == "rope"))


def test_autocast_gives_float32_weights_float32_gradients():
    inputs, dy = call("linear", dtype=torch.float32)[0], randn(300, 300)
    exact = gradients(F.linear, inputs, dy, torch.float64)
    with torch.autocast(DEVICE, torch.bfloat16):
        got, native = gradients(ops.linear, inputs, dy), gradients(F.linear, inputs, dy)
    for each in zip(got, exact, native, strict=True):
        book.compare(*each)


def test_a_target_that_does_not_exist_gives_nan():
    logits, target = randn(4, 9).requires_grad_(), torch.tensor([8, 9, -1, -100], device=DEVICE)
    (loss := ops.cross_entropy(logits, target, reduction="none")).sum().backward()
    assert loss.isnan().tolist() == logits.grad.isnan().all(1).tolist() == [0, 1, 1, 0]


def test_more_than_2_to_the_31_logits_need_room_only_for_their_gradient():
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 10 * 2**30:
        pytest.skip("needs 10 GiB of free GPU memory")
    logits, target = randn(43000, 50257).requires_grad_(), integers(50257, 43000)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    ops.cross_entropy(logits, target, reduction="sum").backward()
    assert torch.cuda.max_memory_allocated() - before < 1.01 * logits.nbytes
    last, dy = [logits[-8:], target[-8:]], torch.ones(8, device=DEVICE)
    theirs = call("cross_entropy", 1, 1)[1]
    (exact,), (native,) = (gradients(theirs, last, dy, each) for each in (torch.float64, None))
    book.compare(logits.grad[-8:], exact, native)
