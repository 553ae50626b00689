"""The small operators on CPU tensors. Each new dtype or alignment costs a compilation."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tilebook import cpu, ops
from tilebook.core import harness

script = harness.example("ch24_layers")
compare = harness.module().compare
few = settings(max_examples=20)


def random(*shape, dtype=torch.bfloat16, seed=0):
    generator = torch.Generator().manual_seed(sum(shape) + seed)
    return torch.randn(shape, generator=generator).to(dtype)


def among_nans(tensor, before, after, step=1):
    *leading, N = tensor.shape
    wide = tensor.new_full((*leading, before + N * step + after), torch.nan)
    return wide[..., before : before + N * step : step].copy_(tensor)


LAYOUTS = {
    "contiguous": lambda t: t,
    "aligned slice": lambda t: among_nans(t, 8, 16),
    "unaligned slice": lambda t: among_nans(t, 3, 5),
    "every other": lambda t: among_nans(t, 0, 0, step=2),
    "axes reversed": lambda t: t.transpose(0, -1).contiguous().transpose(0, -1),
    "expanded": lambda t: t[:1].expand(t.shape),
}
layouts = st.sampled_from(list(LAYOUTS))
leading = st.lists(st.integers(0, 5), max_size=2)
widths = st.integers(65, 128) | st.sampled_from([72, 128])  # they share a tile


def assert_right(result, reference, *inputs):
    exact = reference(*(each.double() for each in inputs))
    assert result.is_contiguous()
    compare(result, exact, exact.to(result.dtype))


@few
@given(leading, widths, st.lists(layouts, min_size=3, max_size=3))
def test_the_norms_on_any_shape_and_strides(leading, N, names):
    inputs = random(*leading, N), random(*leading, N, seed=1), random(N, seed=2)
    x, residual, weight = (LAYOUTS[name](each) for name, each in zip(names, inputs, strict=True))
    assert_right(ops.rms_norm(x, weight), script.torch_norm, x, weight)
    total, y = ops.add_rms_norm(x, residual, weight)
    assert torch.equal(total, x + residual)
    assert_right(y, script.torch_norm, total, weight)


def test_a_norm_of_long_float16_rows_neither_overflows_nor_forgets_eps():
    x = among_nans(random(3, 50257).half() * torch.tensor([[10000], [0.1], [0]]).half(), 3, 5)
    weight = random(50257).half()
    y = ops.rms_norm(x, weight, eps=0.01)
    assert_right(y, lambda x, w: F.rms_norm(x, w.shape, w, 0.01), x, weight)


@few
@given(leading, widths | st.just(0), layouts, layouts)
@example([2], 2056, "aligned slice", "contiguous")
def test_swiglu_on_any_shape_and_strides(leading, N, first, second):
    gate, up = LAYOUTS[first](random(*leading, N) * 50), LAYOUTS[second](random(*leading, N))
    assert_right(ops.swiglu(gate, up), script.torch_swiglu, gate, up)


def awkward_rows(N, dtype):
    x = random(8, N, dtype=dtype)
    x[0] -= 30000  # padding with zeros would win the maximum
    x[1] = torch.finfo(dtype).min
    x[2, N // 2 :] = torch.finfo(dtype).max
    x[3, :-3] = -torch.inf
    x[4] = -torch.inf
    x[5, [5, -1]] = torch.inf
    x[6, [0, -2, -1]] = torch.tensor([torch.inf, torch.nan, torch.nan], dtype=dtype)
    return x


@pytest.mark.parametrize("name", LAYOUTS)
def test_softmax_of_a_float32_vocabulary(name):
    x = LAYOUTS[name](awkward_rows(50257, torch.float32).view(2, 4, -1))
    assert_right(ops.softmax(x), script.torch_softmax, x)


@few
@given(leading, st.integers(1, 20000) | st.sampled_from([8, 8192, 8200]), layouts)
def test_argmax_takes_the_first_of_equals(leading, N, name):
    x = LAYOUTS[name](random(*leading, N).round() - 9)
    assert torch.equal(ops.argmax(x), x.argmax(-1))


@pytest.mark.parametrize("N", [16, 8199])
def test_argmax_treats_infinities_and_nan_as_pytorch_does(N):
    x = awkward_rows(N, torch.bfloat16)
    assert torch.equal(ops.argmax(x), x.argmax(-1))


@pytest.mark.parametrize("name", ["contiguous", "aligned slice", "axes reversed"])
def test_embedding_gives_nan_for_a_token_that_does_not_exist(name):
    weight = LAYOUTS[name](random(7, 1032))
    tokens = torch.tensor([[6, 0, 3, 3], [-1, 7, 2**32 + 1, -(2**63)]]).T
    y = ops.embedding(tokens, weight)
    assert torch.equal(y[:, 0], weight[tokens[:, 0]])
    assert y[:, 1].isnan().all()
    assert torch.equal(ops.embedding(tokens[0, 0], weight), weight[6])
    assert ops.embedding(tokens[:0], weight).shape == (0, 2, 1032)


def rope_inputs(tokens=3, kv_heads=1, page_size=16):
    qkv = random(tokens, 4 * kv_heads, 64).split([2 * kv_heads, kv_heads, kv_heads], dim=1)
    order = torch.randperm(9 * page_size, generator=torch.Generator().manual_seed(tokens)).int()
    caches = (random(9, page_size, kv_heads, 64, seed=seed) for seed in (1, 2))
    return [*qkv, order[:tokens] * 997, 1e4 ** -(torch.arange(32) / 32), *caches, order[:tokens]]


@few
@given(st.integers(0, 9), st.integers(1, 3), st.integers(1, 20), layouts, layouts)
def test_rope_writes_its_slots_and_nothing_else(tokens, kv_heads, page_size, layout, of_cache):
    q, k, v, positions, frequencies, *caches, slots = rope_inputs(tokens, kv_heads, page_size)
    q, k, v = map(LAYOUTS[layout], (q, k, v))
    caches = [LAYOUTS[of_cache.replace("expanded", "contiguous")](each) for each in caches]
    expected = [each.double() for each in caches]
    exact = script.torch_rope_and_cache(
        q.double(), k.double(), v.double(), positions, frequencies, *expected, slots
    )
    y = ops.rope_and_cache(q, k, v, positions, frequencies, *caches, slots)
    for got, wanted in zip([y, *caches], [exact, *expected], strict=True):
        compare(got, wanted, wanted.bfloat16())


def test_a_slot_outside_the_cache_stores_nothing():
    inputs, untouched = rope_inputs(), rope_inputs()
    y = ops.rope_and_cache(*inputs[:7], torch.tensor([-1, 9 * 16, 2**31 - 1]).int())
    assert all(map(torch.equal, inputs, untouched))
    assert torch.equal(y, ops.rope_and_cache(*inputs))


X, W, TOKENS = random(2, 128), random(128), torch.tensor([1, 0, 1])
CALLS = {
    "add_rms_norm": lambda M: [random(M, 128), random(M, 256)[:, 128:], W.clone()],
    "argmax": lambda M: [random(M, 128)],
    "embedding": lambda M: [torch.arange(M) % 2, X.clone()],
    "rms_norm": lambda M: [random(M, 128), W.clone()],
    "rope_and_cache": rope_inputs,
    "softmax": lambda M: [random(M, 256)[:, :128]],
    "swiglu": lambda M: [*random(M, 256).chunk(2, 1)],
}


@pytest.mark.parametrize("name", CALLS)
def test_views_reach_one_kernel_uncopied_whatever_their_rows(name, monkeypatch):
    seen = []
    monkeypatch.setattr(cpu.Kernel, "__call__", lambda *values: seen.append(values))
    for M in (2, 3, 100):
        getattr(ops, name)(*(inputs := CALLS[name](M)))
        passed = {each.data_ptr() for each in seen[-1] if torch.is_tensor(each)}
        assert {each.data_ptr() for each in inputs} <= passed
    assert len({id(kernel) for kernel, *_ in seen}) == 1


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name):
    # The test below traces them all, which is what the costliest of opcheck's tests would do.
    # tests/gpu runs the whole of it.
    checks = ("test_schema", "test_autograd_registration", "test_faketensor")
    torch.library.opcheck(getattr(torch.ops.tilebook, name), CALLS[name](3), test_utils=checks)


def test_one_graph_serves_every_size():
    def everything(inputs):
        return [getattr(ops, name)(*inputs[name]) for name in CALLS], inputs["rope_and_cache"][5:7]

    def inputs(M):
        return {name: [each.clone() for each in make(M)] for name, make in CALLS.items()}

    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend="aot_eager")
    compiled(inputs(5))
    with torch.compiler.set_stance("fail_on_recompile"):
        got = compiled(inputs(7))
    torch.testing.assert_close(got, everything(inputs(7)), rtol=0, atol=0)


def test_autograd_sees_that_the_cache_has_changed():
    inputs, scale = rope_inputs(), torch.ones((), requires_grad=True)
    loss = (inputs[5] * scale).sum()
    ops.rope_and_cache(*inputs)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def rope_with(at, change):
    inputs = rope_inputs()
    return "rope_and_cache", [*inputs[:at], change(inputs[at]), *inputs[at + 1 :]]


LONG = W[:1].expand(2**26)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("softmax", [[1.0]], TypeError, "x must be a torch.Tensor, not list"),
        ("softmax", [X.double()], TypeError, "x has dtype torch.float64"),
        ("softmax", [X.to_sparse()], TypeError, "x must be dense"),
        ("softmax", [X[0, 0]], ValueError, "x must have at least 1 dimension"),
        ("argmax", [X[:, :0]], ValueError, r"x has shape \(2, 0\), and an empty row"),
        ("argmax", [W[:1].expand(2**30 + 1)], ValueError, r"x has 1 rows of 1073741825"),
        ("rms_norm", [X, W.float()], TypeError, "one dtype.*weight is torch.float32"),
        ("rms_norm", [X, W[:8]], ValueError, r"as long as the last axis.*weight has shape \(8,\)"),
        ("rms_norm", [X, W, None], TypeError, "eps must be a number, not NoneType"),
        ("rms_norm", [X, W, -1.0], ValueError, "eps must be finite and not negative"),
        ("rms_norm", [X, W.to("meta")], ValueError, "one device.*weight is on meta"),
        ("add_rms_norm", [X, X[:1], W], ValueError, r"one shape.*residual has shape \(1, 128\)"),
        ("add_rms_norm", [LONG] * 3, ValueError, "x has rows of 67108864, and the limit is 16384"),
        ("swiglu", [X, W], ValueError, r"one shape.*up has shape \(128,\)"),
        ("swiglu", [LONG, LONG], ValueError, "gate has rows of 67108864"),
        ("embedding", [W, X], TypeError, "tokens has dtype torch.bfloat16"),
        ("embedding", [TOKENS, W], ValueError, "weight must have 2 dimensions"),
        ("embedding", [TOKENS, X[:0]], ValueError, "weight must have a row"),
        (*rope_with(0, lambda q: q[None]), ValueError, "q must have 3 dimensions"),
        (*rope_with(0, lambda q: q[:, :0]), ValueError, "q has 0 heads"),
        (*rope_with(2, lambda v: v[1:]), ValueError, r"v has shape \(2, 1, 64\)"),
        (*rope_with(3, lambda p: p.long()), TypeError, "one dtype.*positions is torch.int64"),
        (*rope_with(4, lambda f: f[:16]), ValueError, r"frequencies has shape \(16,\)"),
        (*rope_with(4, lambda f: f.half()), TypeError, "frequencies has dtype torch.float16"),
        (*rope_with(5, lambda _: None), TypeError, "k_cache must be a torch.Tensor"),
        (*rope_with(6, lambda cache: cache[:3]), ValueError, r"v_cache has shape \(3, "),
        (*rope_with(6, LAYOUTS["expanded"]), ValueError, "v_cache .* share memory"),
        (*rope_with(7, lambda s: s[:2]), ValueError, r"3 tokens.*slots has shape \(2,\)"),
    ],
)
def test_bad_input_is_named(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(ops, name)(*arguments)
