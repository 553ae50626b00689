"""The gradients of the attention operators on CPU tensors. tests/gpu has the rest."""

import random

import pytest
import torch

from tilebook import ops
from tilebook.core import harness

forward, backward = harness.example("ch22_attention"), harness.example("ch26_attention_backward")
D = 24  # narrower than a tile


def leaves(tensors):
    return [x.detach().requires_grad_() for x in tensors]


def assert_right(found, reference, inputs, options):
    """Against float64, each gradient's error is at most twice PyTorch's own."""
    exact = reference(*(x.double() if x.is_floating_point() else x for x in inputs), **options)
    for ours, wanted, theirs in zip(found, exact, reference(*inputs, **options), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert (ours - wanted).norm() <= 2 * (theirs - wanted).norm() + 1e-4


@pytest.mark.parametrize("seed", range(12))
def test_any_lengths_masks_and_incoming_strides(seed):
    draw = random.Random(seed)
    kv_heads, Sq, Sk = draw.randint(1, 2), draw.randint(2, 200), draw.randint(2, 200)
    options = {
        "causal": draw.random() < 0.5,
        "window": draw.choice([None, draw.randint(2, 100)]),
        "scale": draw.choice([None, -0.3]),
    }
    case = forward.views(2, kv_heads * draw.randint(1, 3), kv_heads, Sq, Sk, D)
    dout, *qkv = backward.with_gradient(case).make("cpu")
    dout = [dout, dout[:1, :, :1].expand(dout.shape), dout.mT.contiguous().mT][seed % 3]
    inputs = leaves(qkv)
    with harness.module().poisoned_outputs():
        found = torch.autograd.grad(ops.attention(*inputs, **options), inputs, dout)
    assert_right(found, backward.torch_gradients, (dout, *qkv), options)


@pytest.mark.parametrize("causal", [False, True])
def test_packed_sequences_ignore_rows_that_are_not_theirs(causal):
    case = backward.with_gradient(forward.sequences(*forward.RAGGED, 4, 2, D, causal))
    *tensors, q_starts, k_starts = case.make("cpu")
    dout, *qkv = (torch.cat([x, torch.full_like(x[:5], torch.nan)]) for x in tensors)
    inputs = leaves(qkv)
    with harness.module().poisoned_outputs():
        out = ops.attention_varlen(*inputs, q_starts, k_starts, **case.options)
        found = torch.autograd.grad(out, inputs, dout)
    assert all(x[-5:].eq(0).all() for x in found)
    real = [x[:-5] for x in found]
    assert_right(
        real, backward.torch_varlen_gradients, (*tensors, q_starts, k_starts), case.options
    )


def test_the_log_sum_exp_has_a_gradient():
    qkv = forward.views(1, 2, 1, 70, 90, D).make("cpu")
    dlse, ours, exact = torch.randn(1, 2, 70), leaves(qkv), leaves(x.double() for x in qkv)
    found = torch.autograd.grad(ops.attention(*ours, True, return_lse=True)[1], ours[:2], dlse)
    lse = forward.reference(*exact, True, return_lse=True)[1]
    for got, wanted in zip(found, torch.autograd.grad(lse, exact[:2], dlse.double()), strict=True):
        assert (got - wanted).norm() < 0.01 * wanted.norm()


@pytest.mark.parametrize(("Sq", "Sk"), [(0, 5), (5, 0)])
def test_with_no_queries_or_no_keys_every_gradient_is_zero(Sq, Sk):
    inputs = leaves(forward.views(1, 2, 1, Sq, Sk, D).make("cpu"))
    with harness.module().poisoned_outputs():
        ops.attention(*inputs).sum().backward()
    assert all(torch.equal(x.grad, torch.zeros_like(x)) for x in inputs)


def test_compiled_and_under_autocast_it_gives_the_same_gradients():
    def loss(q, k, v):
        with torch.autocast("cpu", torch.bfloat16):
            return ops.attention(q, k, v, causal=True).float().square().sum()

    qkv = forward.views(2, 4, 2, 30, 50, D).make("cpu")
    narrow, wide = leaves(qkv), leaves(x.float() for x in qkv)
    loss(*narrow).backward()
    torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")(*wide).backward()
    assert all(torch.equal(a.grad.float(), b.grad) for a, b in zip(narrow, wide, strict=True))


@pytest.mark.parametrize("name", ["attention", "attention_varlen"])
def test_opcheck_with_gradients(name):
    case = forward.views(1, 2, 1, 9, 7, D)
    case = case if name == "attention" else forward.sequences([4, 5], [3, 4], 2, 1, D, True)
    inputs = case.make("cpu")
    inputs[:3] = leaves(inputs[:3])
    torch.library.opcheck(getattr(torch.ops.tilebook, name), tuple(inputs), dict(case.options))


def test_a_second_derivative_is_refused():
    inputs = leaves(forward.views(1, 2, 1, 9, 7, D).make("cpu"))
    (dq,) = torch.autograd.grad(ops.attention(*inputs).sum(), inputs[0], create_graph=True)
    with pytest.raises(NotImplementedError, match=r"ops\.attention has no second derivative"):
        dq.sum().backward()
