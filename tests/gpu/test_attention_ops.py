"""What the attention operators promise on a GPU. tests/ops has what a CPU can show."""

import os
import random

import pytest
import torch

if not torch.cuda.is_available():
    pytest.skip("needs a GPU; the A100 workflow runs these", allow_module_level=True)

from tilebook import ops
from tilebook.core import harness

if "TEST_ARCH" in os.environ:  # TEST_ARCH=sm_80 tests that lowering on a newer GPU
    harness.module("targets").use_gpu(os.environ["TEST_ARCH"], harness.module().ARCHS)

prompts, decoding = harness.example("ch22_attention"), harness.example("ch23_paged_attention")
REFERENCES = {
    "attention": prompts.reference,
    "attention_varlen": prompts.reference_varlen,
    "paged_attention": decoding.reference,
}


def random_case(name, draw):
    def length():
        return int(2 ** draw.uniform(0, 11))

    kv_heads, D, causal = draw.randint(1, 3), draw.choice([64, 128]), draw.random() < 0.7
    queries, keys = zip(*((length(), length()) for _ in range(draw.randint(1, 5))), strict=True)
    if name == "attention_varlen":
        return prompts.sequences(queries, keys, 4 * kv_heads, kv_heads, D, causal)
    if name == "paged_attention":
        return decoding.paged([0, *keys], 4 * kv_heads, kv_heads, D)
    mask = {"causal": causal, "window": draw.choice([None, length()])}
    return prompts.views(len(keys), 4 * kv_heads, kv_heads, queries[0], keys[0], D, **mask)


def assert_close(result, name, inputs, options):
    wide = (x.double() if x.is_floating_point() else x for x in inputs)
    reference = REFERENCES[name]
    harness.module().compare(result, reference(*wide, **options), reference(*inputs, **options))


@pytest.mark.parametrize("name", REFERENCES)
def test_any_lengths(name):
    draw = random.Random(0)
    for _ in range(40):
        case = random_case(name, draw)
        inputs = case.make("cuda")
        with harness.module().poisoned_outputs():
            result = getattr(ops, name)(*inputs, **case.options)
        assert_close(result, name, inputs, case.options)


@pytest.mark.parametrize("name", REFERENCES)
def test_a_cuda_graph_replays_on_new_values_and_lengths(name):
    case = random_case(name, random.Random(1))
    inputs, operator, graph = case.make("cuda"), getattr(ops, name), torch.cuda.CUDAGraph()
    operator(*inputs, **case.options)
    with torch.cuda.graph(graph):  # on a stream of its own, and any synchronization is an error
        result = operator(*inputs, **case.options)
    inputs[0].normal_()
    if name != "attention":
        inputs[-1].floor_divide_(2)
    graph.replay()
    assert_close(result, name, inputs, case.options)


@pytest.mark.parametrize("name", REFERENCES)
def test_opcheck(name):
    case = random_case(name, random.Random(2))
    inputs = tuple(x.nan_to_num() for x in case.make("cuda"))
    torch.library.opcheck(getattr(torch.ops.tilebook, name), inputs, dict(case.options))


@pytest.mark.parametrize("name", ["attention", "attention_varlen"])
def test_gradients_for_any_lengths(name):
    backward, draw = harness.example("ch26_attention_backward"), random.Random(3)
    reference = backward.torch_gradients if name == "attention" else backward.torch_varlen_gradients
    for _ in range(20):
        case = backward.with_gradient(random_case(name, draw))
        dout, *inputs = case.make("cuda")
        leaves = [x.detach().requires_grad_() for x in inputs[:3]]
        out = getattr(ops, name)(*leaves, *inputs[3:], **case.options)
        found = torch.autograd.grad(out, leaves, dout)
        wide = (x.double() if x.is_floating_point() else x for x in (dout, *inputs))
        exact, native = reference(*wide, **case.options), reference(dout, *inputs, **case.options)
        for ours, wanted, theirs in zip(found, exact, native, strict=True):
            assert (ours - wanted).norm() <= 2 * (theirs - wanted).norm() + 1e-3, case.label


def test_the_backward_pass_is_refused_when_results_must_repeat():
    inputs = [x.requires_grad_() for x in prompts.views(1, 2, 1, 70, 70, 128).make("cuda")]
    loss = ops.attention(*inputs).sum()
    torch.use_deterministic_algorithms(True)
    try:
        with pytest.raises(RuntimeError, match="does not have a deterministic implementation"):
            loss.backward()
    finally:
        torch.use_deterministic_algorithms(False)


def test_attention_allocates_only_its_output_and_the_lse():
    inputs = prompts.views(2, 8, 2, 300, 500, 128).make("cuda")
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    ops.attention(*inputs, causal=True)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before + 2


def test_a_cache_of_more_than_2_to_the_31_elements():
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 6 * 2**30:
        pytest.skip("needs 6 GB of GPU memory")
    q, k, _, table, lengths = decoding.paged([300], 8, 2, 128).make("cuda")
    cache = k.new_empty(2**19 + len(k), *k.shape[1:])
    cache[2**19 :] = k
    result = ops.paged_attention(q, cache, cache, table + 2**19, lengths)
    assert_close(result, "paged_attention", (q, k, k, table, lengths), {})
