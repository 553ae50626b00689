"""The three attention operators on CPU tensors. tests/gpu has the rest."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tilebook import cpu, ops
from tilebook.core import harness
from tilebook.ops._registration import compile_for_cpu

decoding = harness.example("ch23_paged_attention")
D = 24  # narrower than a tile


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).bfloat16()


def inside_nans(tensor, before):
    wide = tensor.new_full((*tensor.shape[:-1], before + tensor.shape[-1] + 8), torch.nan)
    return wide[..., before : before + tensor.shape[-1]].copy_(tensor)


LAYOUTS = {
    "contiguous": lambda t: t,
    "second and third axes swapped": lambda t: t.transpose(1, 2).contiguous().transpose(1, 2),
    "aligned slice": lambda t: inside_nans(t, 8),
    "unaligned slice": lambda t: inside_nans(t, 3),
    "axes reversed": lambda t: t.transpose(0, -1).contiguous().transpose(0, -1),
}
layouts = st.lists(st.sampled_from(list(LAYOUTS.values())), min_size=3, max_size=3)
lengths = st.integers(0, 3) | st.integers(0, 200)
scales = st.sampled_from([None, None, 1.5, 0.0, -0.3])


def exact(q, k, v, causal=False, scale=None, window=None):
    """PyTorch's own, on (..., H, S, D), with a mask that owes nothing to the chapter's code."""
    Sq, Sk = q.shape[-2], k.shape[-2]
    mask = torch.ones(Sq, Sk, dtype=torch.bool)
    mask = mask.tril(Sk - Sq) if causal or window else mask
    mask = mask.triu(Sk - Sq - window + 1) if window else mask
    k, v = (x.double().repeat_interleave(q.shape[-3] // k.shape[-3], -3) for x in (k, v))
    scores = q.double() @ k.mT * (D**-0.5 if scale is None else scale)
    bias = scores.masked_fill(~mask, -math.inf)
    return F.scaled_dot_product_attention(0 * q.double(), k, v, bias), bias.logsumexp(-1)


def assert_right(result, expected):
    torch.testing.assert_close(result.double(), expected, rtol=1e-2, atol=1e-2)


@settings(max_examples=40)
@given(
    B=st.integers(0, 2),
    heads=st.sampled_from([(1, 1), (4, 2), (3, 1)]),
    S=st.tuples(lengths, lengths),
    causal=st.booleans(),
    scale=scales,
    window=st.none() | st.integers(1, 150),
    forms=layouts,
)
@example(
    B=1, heads=(4, 2), S=(300, 130), causal=True, scale=None, window=1, forms=[torch.clone] * 3
)
def test_attention_on_any_shape_mask_and_strides(B, heads, S, causal, scale, window, forms):
    q, (k, v) = random(B, heads[0], S[0], D), random(2, B, heads[1], S[1], D)
    views = (form(x) for form, x in zip(forms, (q, k, v), strict=True))
    out, lse = ops.attention(*views, causal, scale, window, return_lse=True)
    expected, expected_lse = exact(q, k, v, causal, scale, window)
    assert_right(out, expected)
    torch.testing.assert_close(lse, expected_lse.float(), rtol=1e-4, atol=1e-4)


@settings(max_examples=30)
@given(
    pairs=st.lists(st.tuples(lengths, lengths), max_size=5),
    spare=st.sampled_from([0, 0, 5, 140]),
    causal=st.booleans(),
    scale=scales,
    forms=layouts,
)
def test_packed_sequences_are_each_attended_alone(pairs, spare, causal, scale, forms):
    starts = torch.tensor([(0, 0), *pairs]).cumsum(0).T
    Sq, Sk = starts[:, -1].tolist()
    q, (k, v) = random(Sq + spare, 4, D), random(2, Sk + spare, 2, D)
    q[Sq:] = k[Sk:] = v[Sk:] = torch.nan
    views = (form(x) for form, x in zip(forms, (q, k, v), strict=True))
    out = ops.attention_varlen(*views, *starts, 200, 200, causal, scale)
    for (q0, k0), (q1, k1) in itertools.pairwise(starts.T.tolist()):
        one = (x.transpose(0, 1) for x in (q[q0:q1], k[k0:k1], v[k0:k1]))
        assert_right(out[q0:q1].transpose(0, 1), exact(*one, causal, scale)[0])
    assert not out[Sq:].any()


def test_one_sequence_of_nans_spoils_no_other():
    q, k, v = random(3, 30, 2, D)
    v[10:20], starts = torch.nan, torch.tensor([0, 10, 20, 30])
    out = ops.attention_varlen(q, k, v, starts, starts, 10, 10)
    assert out.isnan().any(-1).any(-1).tolist() == [False] * 10 + [True] * 10 + [False] * 10


def in_pages(sizes, page_size, kv_heads=2):
    """Each sequence's keys and values, then shuffled caches that are otherwise NaN, and a table."""
    width = -(-max(sizes, default=0) // page_size) + 1
    order = torch.randperm(len(sizes) * width, generator=torch.Generator().manual_seed(0))
    table = order.view(len(sizes), width)
    caches = torch.full((2, table.numel(), page_size, kv_heads, D), torch.nan).bfloat16()
    tokens = [random(2, size, kv_heads, D) for size in sizes]
    for row, size, both in zip(table, sizes, tokens, strict=True):
        at = torch.arange(size)
        caches[:, row[at // page_size], at % page_size] = both
        row[-(-size // page_size) :] = -1
    return tokens, *caches, table


@settings(max_examples=30)
@given(
    sizes=st.lists(st.integers(0, 3) | st.integers(0, 900), max_size=4),
    kernel=st.sampled_from([(3, 16), (18, 128)]),
    scale=scales,
    forms=layouts,
    index=st.sampled_from([torch.Tensor.long, torch.Tensor.int, lambda t: t.int().T.clone().T]),
)
def test_paged_attention_on_any_lengths_and_strides(sizes, kernel, scale, forms, index):
    group, page_size = kernel
    tokens, k_cache, v_cache, table = in_pages(sizes, page_size)
    q = random(len(sizes), 2 * group, D)
    views = (form(x) for form, x in zip(forms, (q, k_cache, v_cache), strict=True))
    out = ops.paged_attention(*views, index(table), torch.tensor(sizes).long(), scale)
    assert out.shape == q.shape
    for result, query, both in zip(out, q, tokens, strict=True):
        assert_right(result, exact(query[:, None], *both.transpose(1, 2), scale=scale)[0][:, 0])


@settings(max_examples=25)
@given(
    sizes=st.lists(st.integers(0, 3) | st.integers(0, 1500), min_size=1, max_size=2),
    splits=st.integers(1, 64),
    taper=st.integers(0, 1),
)
@example(sizes=[1500, 65], splits=5, taper=1)
def test_any_way_of_sharing_the_keys_visits_each_once(sizes, splits, taper):
    tokens, k_cache, v_cache, table = in_pages(sizes, 16)
    q = random(len(sizes), 6, D)
    plan = decoding.make_plan(q, k_cache, table, compile_for_cpu)
    plan = plan._replace(splits=splits, taper=taper)
    out = decoding.launch(plan, q, k_cache, v_cache, table, torch.tensor(sizes))
    for result, query, both in zip(out, q, tokens, strict=True):
        assert_right(result, exact(query[:, None], *both.transpose(1, 2))[0][:, 0])


@pytest.mark.parametrize(
    ("B", "room", "taper"), [(1, 2**20, 0), (16, 4096, 0), (64, 2048, 0), (32, 15600, 1)]
)
def test_shares_taper_only_when_the_blocks_make_two_waves(B, room, taper):
    q, cache = random(B, 32, D), random(1, 16, 8, D)
    plan = decoding.make_plan(q, cache, torch.empty(B, room // 16), lambda *_: None)
    assert plan.taper == taper


def test_a_cache_of_more_than_2_to_the_31_elements(tmp_path):
    pages = 2**31 // (16 * 2 * D) + 9
    size = pages * 16 * 2 * D  # in a sparse file, of which two pages are touched
    cache = torch.from_file(str(tmp_path / "cache"), True, size, dtype=torch.bfloat16)
    cache, q, tokens = cache.view(pages, 16, 2, D), random(1, 6, D), random(32, 2, D)
    cache[-1], cache[0] = tokens.split(16)
    out = ops.paged_attention(q, cache, cache, torch.tensor([[pages - 1, 0]]), torch.tensor([32]))
    assert_right(out[0], exact(q[0, :, None], *[tokens.transpose(0, 1)] * 2)[0][:, 0])
    (tmp_path / "cache").unlink()


Q, K = random(2, 5, 6, D).transpose(1, 2), random(2, 7, 2, D).transpose(1, 2)
STARTS = torch.tensor([0, 2, 5], dtype=torch.int32)
CACHE, TABLE = random(4, 16, 2, D), torch.tensor([[3, 1], [0, -1]], dtype=torch.int32)
CALLS = {
    "attention": {"q": Q, "k": K, "v": K + 1},
    "attention_varlen": {
        **{"q": Q[0].transpose(0, 1), "k": K[0].transpose(0, 1), "v": K[1].transpose(0, 1)},
        **{"cu_seqlens_q": STARTS, "cu_seqlens_k": STARTS, "max_seqlen_q": 3, "max_seqlen_k": 3},
    },
    "paged_attention": {
        **{"q": Q[:, :, -1], "k_cache": CACHE, "v_cache": CACHE + 1, "page_table": TABLE},
        "lengths": torch.tensor([20, 3], dtype=torch.int32),
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_a_models_views_reach_the_kernel_uncopied(name, monkeypatch):
    inputs, seen = list(CALLS[name].values()), []
    monkeypatch.setattr(cpu.Kernel, "__call__", lambda _, *tensors: seen.extend(tensors))
    getattr(ops, name)(*inputs)
    assert sorted(x.data_ptr() for x in seen[:3]) == sorted(x.data_ptr() for x in inputs[:3])


def test_the_result_lies_as_the_queries_do():
    assert ops.attention(Q, K, K).transpose(1, 2).is_contiguous()
    assert ops.attention(Q.contiguous(), K, K).is_contiguous()


@pytest.mark.parametrize(
    ("name", "change", "error", "message"),
    [
        ("attention", {"q": Q.float()}, TypeError, "q has dtype torch.float32"),
        ("attention", {"v": K.half()}, TypeError, "one dtype.*v is torch.float16"),
        ("attention", {"k": None}, TypeError, "k must be a torch.Tensor"),
        ("attention", {"q": Q[0]}, ValueError, "q must have 4 dimensions"),
        ("attention", {"q": Q[:, :5]}, ValueError, "heads of q must be a multiple"),
        ("attention", {"q": Q[:1]}, ValueError, "one batch size"),
        ("attention", {"v": K[:, :, :6]}, ValueError, "k and v must have one shape"),
        ("attention", dict.fromkeys("qkv", K[..., :12]), ValueError, "multiple of 8"),
        ("attention", {"k": K.to("meta")}, ValueError, "k is on meta"),
        ("attention", {"window": 0}, ValueError, "window must be at least 1"),
        ("attention", {"window": (3, 0)}, TypeError, "window must be an int, not tuple"),
        ("attention", {"causal": 0.1}, TypeError, "causal must be a bool"),
        ("attention", {"scale": math.nan}, ValueError, "scale must be finite"),
        ("attention_varlen", {"cu_seqlens_q": STARTS[1:]}, ValueError, "one entry more"),
        ("attention_varlen", {"cu_seqlens_q": STARTS + 1}, ValueError, "cu_seqlens_q must start"),
        ("attention_varlen", {"cu_seqlens_k": STARTS * 2}, ValueError, "before 7 tokens"),
        ("attention_varlen", {"cu_seqlens_k": [0, 7]}, TypeError, "cu_seqlens_k must be a torch"),
        ("attention_varlen", {"max_seqlen_q": None}, TypeError, "max_seqlen_q must be an int"),
        ("paged_attention", {"q": Q}, ValueError, "q must have 3 dimensions"),
        ("paged_attention", {"q": Q[:1, :, 0]}, ValueError, "a row for each sequence"),
        ("paged_attention", {"q": Q[:, :5, 0]}, ValueError, "heads of q must be a multiple"),
        ("paged_attention", {"v_cache": CACHE[:3]}, ValueError, "must have one shape"),
        (
            "paged_attention",
            dict.fromkeys(["k_cache", "v_cache"], CACHE[:, :12]),
            ValueError,
            "page size.*power of two",
        ),
        ("paged_attention", {"page_table": TABLE.float()}, TypeError, "page_table has dtype"),
        ("paged_attention", {"page_table": TABLE + 1}, ValueError, r"\[0, 0\] is 4.* 4 pages"),
        ("paged_attention", {"lengths": torch.tensor([20, 17])}, ValueError, r"\[1, 1\] is -1"),
        ("paged_attention", {"lengths": torch.tensor([33, 3])}, ValueError, "lengths holds 33"),
        ("paged_attention", {"lengths": torch.tensor([1, -1])}, ValueError, "lengths holds -1"),
        ("paged_attention", {"scale": "1"}, TypeError, "scale must be a number"),
    ],
)
def test_bad_input_is_named(name, change, error, message):
    with pytest.raises(error, match=message):
        getattr(ops, name)(**CALLS[name] | change)


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name):
    torch.library.opcheck(getattr(torch.ops.tilebook, name), tuple(CALLS[name].values()))


def test_paged_attention_refuses_a_gradient():
    name = "paged_attention"
    q = CALLS[name]["q"].clone().requires_grad_()
    with pytest.raises(NotImplementedError, match=rf"ops\.{name} has no gradient"):
        getattr(ops, name)(**CALLS[name] | {"q": q}).sum().backward()


def test_one_graph_serves_every_size():
    def all_three(q, k, cache, table, lengths, starts):
        packed = (x[0].transpose(0, 1) for x in (q, k, k))
        return (
            *ops.attention(q, k, k, causal=True, window=k.shape[2] - 1, return_lse=True),
            ops.attention_varlen(*packed, starts, starts, q.shape[2], k.shape[2]),
            ops.paged_attention(q[:, :, 0], cache, cache, table, lengths, scale=0.1),
        )

    def inputs(B, S, pages):
        table, starts = torch.arange(B * pages).view(B, pages), torch.arange(pages + 5)
        tensors = random(B, 6, S, D), random(B, 2, S + 1, D), random(B * pages, 16, 2, D)
        return *tensors, table, torch.full((B,), S), starts

    compiled = torch.compile(all_three, fullgraph=True, dynamic=True, backend="aot_eager")
    compiled(*inputs(3, 19, 5))
    with torch.compiler.set_stance("fail_on_recompile"):
        results = compiled(*inputs(4, 70, 7))
    assert all(map(torch.equal, results, all_three(*inputs(4, 70, 7))))
