"""The operators' gradients on CPU tensors. Each new dtype or alignment costs a compilation."""

import runpy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tilebook import cpu, ops
from tilebook.core import harness, paths

layers = harness.example("ch24_layers")
compare = harness.module().compare
few = settings(max_examples=15)


def random(*shape, seed=0):
    generator = torch.Generator().manual_seed(sum(shape) + seed)
    return torch.randn(shape, generator=generator).bfloat16()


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
    "one row": lambda t: t[:1].expand(t.shape),
    "one number": lambda t: t.new_full((), 0.75).expand(t.shape),
}
layouts = st.sampled_from(list(LAYOUTS))
leading = st.lists(st.integers(0, 5), max_size=2)
widths = st.integers(65, 128) | st.sampled_from([72, 128])  # they share a tile


@pytest.fixture(autouse=True, scope="module")
def _deterministic():
    """No operator objects to this mode, and it fills new tensors with NaN."""
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def gradients(function, inputs, layout="contiguous", dtype=None):
    """The results, then the gradient of each floating-point input."""
    leaves = [x.detach().to(dtype).requires_grad_() if x.is_floating_point() else x for x in inputs]
    results = function(*leaves)
    results = results if isinstance(results, tuple) else (results,)
    incoming = [
        (LAYOUTS[layout] if y.ndim else abs)(random(*y.shape, seed=9 + at).to(y.dtype))
        for at, y in enumerate(results)
    ]
    return *results, *torch.autograd.grad(results, [x for x in leaves if x.requires_grad], incoming)


def assert_right(ours, theirs, inputs, layout="contiguous", skip=0):
    got, native = gradients(ours, inputs, layout), gradients(theirs, inputs, layout)
    exact = gradients(theirs, inputs, layout, torch.float64)
    for each in list(zip(got, exact, native, strict=True))[skip:]:
        compare(*(x.detach() for x in each))


@few
@given(leading, st.integers(0, 20), st.integers(0, 20), layouts, layouts)
@example([3, 200], 136, 72, "aligned slice", "aligned slice")  # the bias has two partial sums
def test_linear(leading, N, K, of_dy, of_x):
    inputs = LAYOUTS[of_x](random(*leading, K)), random(N, K, seed=1), random(N)
    assert_right(ops.linear, F.linear, inputs, of_dy)


def test_linear_transposes_and_copies_nothing(monkeypatch):
    x, weight = random(2, 3, 32).requires_grad_(), random(16, 32).requires_grad_()
    y, dy, seen = ops.linear(x, weight), random(2, 3, 48)[..., 8:24], []
    monkeypatch.setattr(cpu.Kernel, "__call__", lambda _, *tensors: seen.extend(tensors))
    dx, dw = torch.autograd.grad(y, (x, weight), dy)
    assert [t.data_ptr() for t in seen] == [t.data_ptr() for t in (dy, weight, dx, dy, x, dw)]


def saved_by(function, *inputs):
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(saved.append, lambda _: None):
        function(*inputs)
    return saved


def test_a_frozen_weight_lets_go_of_x():
    x, weight = random(2, 32).requires_grad_(), random(16, 32)
    assert [each.shape for each in saved_by(ops.linear, x, weight)] == [weight.shape]


def torch_add_norm(x, residual, weight):
    return (total := x + residual), layers.torch_norm(total, weight)


@few
@given(leading, widths, layouts, layouts)
@example([300], 72, "aligned slice", "contiguous")  # a block takes several tiles
@example([7], 8200, "aligned slice", "aligned slice")  # two passes
def test_the_norms(leading, N, of_dy, of_x):
    x, weight = LAYOUTS[of_x](random(*leading, N)), random(N, seed=2)
    assert_right(ops.rms_norm, layers.torch_norm, [x, weight], of_dy)
    inputs = x, random(*leading, N, seed=1), weight
    assert_right(ops.add_rms_norm, torch_add_norm, inputs, of_dy)


@pytest.mark.parametrize("eps", [0.0, 0.5])
def test_the_norm_uses_eps_and_leaves_out_the_rows_that_pad_a_tile(eps):
    assert_right(
        lambda x, w: ops.rms_norm(x, w, eps),
        lambda x, w: F.rms_norm(x, w.shape, w, eps),
        [random(3, 128), random(128)],
    )


def test_either_result_of_add_rms_norm_may_go_unused():
    x, residual, weight = random(3, 128), random(3, 128, seed=1), random(128)
    assert_right(lambda *a: ops.add_rms_norm(*a)[1], layers.torch_add_norm, [x, residual, weight])
    assert_right(lambda *a: ops.add_rms_norm(*a, weight)[0], torch.add, [x, residual])


@few
@given(leading, widths | st.just(0), layouts, layouts)
@example([2], 4104, "aligned slice", "contiguous")
def test_swiglu_and_softmax(leading, N, of_dy, of_x):
    x = LAYOUTS[of_x](random(*leading, N))
    assert_right(ops.swiglu, layers.torch_swiglu, [x * 50, x], of_dy)
    if of_dy != "one number":  # that gradient is zero, so every error is infinitely large
        assert_right(ops.softmax, layers.torch_softmax, [x], of_dy)


@few
@given(leading, st.integers(1, 9), layouts)
@example([300], 2, "contiguous")
def test_embedding(leading, V, of_dy):
    tokens = (random(*leading) * 9).int() % V
    assert_right(ops.embedding, F.embedding, [tokens, random(V, 1032)], of_dy)


def test_a_token_that_does_not_exist_changes_no_row():
    tokens = torch.tensor([-1, 2, 3, 2**32 + 1])
    _, dweight = gradients(ops.embedding, [tokens, random(3, 8)], "one number")
    assert dweight[:, 0].tolist() == [0, 0, 0.75]


def frequencies(D):
    return 1e4 ** -(torch.arange(0, D, 2) / D)


@few
@given(st.integers(0, 3), st.integers(0, 3), st.sampled_from([2, 6, 48, 64]), layouts, layouts)
@example(2, 19, 160, "aligned slice", "aligned slice")
def test_rope(tokens, H, D, of_dy, of_x):
    others = torch.arange(tokens) * 9973 + 1, frequencies(D)
    x = LAYOUTS[of_x](random(tokens, H, D))
    assert_right(
        lambda x: ops.rope(x, *others), lambda x: layers.torch_rope(x, *others), [x], of_dy
    )


def torch_loss(logits, target, **options):
    wide = logits.to(torch.promote_types(logits.dtype, torch.float32))
    loss = F.cross_entropy(wide.reshape(-1, wide.shape[-1]), target.flatten(), **options)
    return loss.view(target.shape) if options.get("reduction") == "none" else loss


def assert_loss_right(logits, target, layout="contiguous", **options):
    assert_right(
        lambda *a: ops.cross_entropy(*a, **options),
        lambda *a: torch_loss(*a, **options),
        [logits, target],
        layout,
    )


@settings(max_examples=40)
@given(
    leading,
    st.integers(1, 40) | st.sampled_from([8199, 50257]),
    st.sampled_from(["mean", "sum", "none"]),
    st.sampled_from([-100, 0, 3]),
    layouts,
    layouts,
)
@example([9000], 3, "mean", 0, "contiguous", "contiguous")
def test_cross_entropy(leading, V, reduction, ignored, of_dy, of_x):
    target = (random(*leading) * 9).long() % (V + 1)  # often near the ends of a row
    logits, target = LAYOUTS[of_x](random(*leading, V) * 3), target.where(target < V, ignored)
    assert_loss_right(logits, target, of_dy, ignore_index=ignored, reduction=reduction)


def test_cross_entropy_of_extreme_logits():
    logits = random(5, 8199).float()
    logits[0] -= 30000
    logits[1, 2:-3] = -torch.inf
    logits[2, 7] = 3e38
    logits[3, 3] = 12  # nearly certain, and right
    assert_loss_right(logits, torch.tensor([0, 8198, 7, 3, -100]), reduction="none")


def test_cross_entropy_saves_the_logits_in_place_and_two_numbers_a_row():
    logits, target = random(6, 1024)[:, :1001].requires_grad_(), torch.arange(6)
    first, *others = saved_by(ops.cross_entropy, logits, target)
    assert first.data_ptr() == logits.data_ptr()
    assert [each.numel() for each in others] == [6, 2 * 6, 1]


def test_a_target_that_does_not_exist_gives_nan_where_it_cannot_raise(monkeypatch):
    monkeypatch.setattr(harness.example("ch25_cross_entropy"), "check_targets", lambda *_: None)
    inputs = [random(4, 9), torch.tensor([8, 9, -1, 2**32])]
    loss, dlogits = gradients(lambda *a: ops.cross_entropy(*a, reduction="none"), inputs)
    assert loss.isnan().tolist() == dlogits.isnan().all(1).tolist() == [False, True, True, True]


X, W, TOKENS = random(3, 128), random(128), torch.tensor([1, 0, 1])
CALLS = {
    "add_rms_norm": [X, X + 1, W],
    "cross_entropy": [X, TOKENS],
    "embedding": [TOKENS, X],
    "linear": [X, random(8, 128), W[:8]],
    "rms_norm": [X, W],
    "rope": [X.view(3, 2, 64), TOKENS, frequencies(64)],
    "softmax": [X],
    "swiglu": [X, X + 1],
}


def tracked(name):
    return [x.clone().requires_grad_(x.dtype == torch.bfloat16) for x in CALLS[name]]


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name):
    # The model below traces them all. tests/gpu runs the whole of opcheck.
    checks = ("test_schema", "test_autograd_registration", "test_faketensor")
    torch.library.opcheck(getattr(torch.ops.tilebook, name), tracked(name), test_utils=checks)


@pytest.mark.parametrize("name", CALLS)
def test_a_second_derivative_raises(name):
    inputs = tracked(name)
    result = getattr(ops, name)(*inputs)
    loss = (result[1] if isinstance(result, tuple) else result).square().sum()
    for first in torch.autograd.grad(
        loss, [x for x in inputs if x.requires_grad], create_graph=True
    ):
        with pytest.raises(
            NotImplementedError, match=rf"{name.removeprefix('add_')} has no second"
        ):
            first.sum().backward(retain_graph=True)


def test_a_refusal_names_what_to_use():
    x, positions, rates = tracked("rope")
    with pytest.raises(NotImplementedError, match="rope has no gradient for frequencies"):
        ops.rope(x, positions, rates.requires_grad_()).sum().backward()
    caches = torch.zeros(2, 1, 16, 2, 64).bfloat16()
    with pytest.raises(NotImplementedError, match=r"rope_and_cache has no.*ops\.rope to train"):
        ops.rope_and_cache(x, x, x, positions, frequencies(64), *caches, positions)


def model(tokens, table, norm, wide, narrow):
    x = ops.embedding(tokens, table)
    update = ops.swiglu(*ops.linear(ops.rms_norm(x, norm), wide).chunk(2, -1))
    update = ops.rope(update.unflatten(1, (2, 64)), tokens, frequencies(64)).flatten(1)
    x, y = ops.add_rms_norm(x, ops.linear(ops.softmax(update), narrow), norm)
    return ops.cross_entropy(ops.linear(x + y, table), tokens.flip(0))


def torch_model(tokens, table, norm, wide, narrow):
    x = F.embedding(tokens, table)
    update = layers.torch_swiglu(*F.linear(layers.torch_norm(x, norm), wide).chunk(2, -1))
    update = layers.torch_rope(update.unflatten(1, (2, 64)), tokens, frequencies(64)).flatten(1)
    x, y = torch_add_norm(x, F.linear(update.softmax(-1), narrow), norm)
    return torch_loss(F.linear(x + y, table), tokens.flip(0))


def under_autocast(function):
    def converted(*inputs):
        with torch.autocast("cpu", torch.bfloat16):
            return function(*inputs)

    return converted


def test_float32_weights_train_under_autocast_in_one_graph_for_every_size():
    weights = [x.float() / 8 for x in (random(24, 128), W, random(256, 128), random(128, 128))]
    ours = under_autocast(model)
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    gradients(compiled, [torch.arange(5), *weights])
    inputs = [torch.arange(19) % 11, *weights]
    with torch.compiler.set_stance("fail_on_recompile"):
        got = gradients(compiled, inputs)
    torch.testing.assert_close(got, gradients(ours, inputs), rtol=0, atol=0)
    exact = gradients(torch_model, inputs, dtype=torch.float64)
    native = gradients(under_autocast(torch_model), inputs)
    for each in list(zip(got, exact, native, strict=True))[1:]:
        compare(*(x.flatten() for x in each))


def test_autocast_needs_no_gradient_and_leaves_float64_to_be_refused():
    with torch.autocast("cpu", torch.bfloat16), torch.no_grad():
        assert ops.linear(X.float(), X.float()).dtype == torch.bfloat16
        assert ops.rms_norm(X, W.float()).dtype == torch.float32
        with pytest.raises(TypeError, match=r"x has dtype torch\.float64"):
            ops.linear(X.double(), X)


def test_the_chapter_trains_a_model(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    torch.manual_seed(0)
    assert runpy.run_path(str(paths.DOCS / "snippets" / "training_step.py"))["loss"] < 0.1


HEADS = CALLS["rope"][0]


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("cross_entropy", [X, [1, 0, 1]], TypeError, "target must be a torch.Tensor, not list"),
        ("cross_entropy", [X, X], TypeError, "target has dtype torch.bfloat16"),
        ("cross_entropy", [X.double(), TOKENS], TypeError, "logits has dtype torch.float64"),
        ("cross_entropy", [X, TOKENS[:2]], ValueError, r"target has shape \(2,\)"),
        ("cross_entropy", [X[:, :0], TOKENS], ValueError, "V at least 1"),
        ("cross_entropy", [X, TOKENS.to("meta")], ValueError, "target is on meta"),
        ("cross_entropy", [X, TOKENS * 128], ValueError, "target holds 128.*only 128 classes"),
        ("cross_entropy", [X, TOKENS, None], TypeError, "ignore_index must be an integer"),
        ("cross_entropy", [X, TOKENS, 2**63], ValueError, "ignore_index must fit in int64"),
        ("cross_entropy", [X, TOKENS, 0, "max"], ValueError, "reduction must be.*not 'max'"),
        ("rope", [X, TOKENS, frequencies(64)], ValueError, "x must have 3 dimensions"),
        ("rope", [HEADS, TOKENS[:2], frequencies(64)], ValueError, r"positions has shape \(2,\)"),
        ("rope", [HEADS, TOKENS, frequencies(32)], ValueError, r"frequencies has shape \(16,\)"),
        ("rope", [HEADS, TOKENS, W[:32]], TypeError, "frequencies has dtype torch.bfloat16"),
    ],
)
def test_bad_input_is_named(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(ops, name)(*arguments)
