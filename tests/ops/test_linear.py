"""`ops.linear` on CPU tensors, which run the portable kernels. tests/gpu has the rest."""

import runpy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given
from hypothesis import strategies as st
from torch.autograd import forward_ad

from tilebook import cpu, ops
from tilebook.core import harness, paths

script = harness.example("ch21_linear")
compare = harness.module().compare


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).bfloat16()


def inside_nans(tensor, before, after, step=1):
    """The same values, in rows that have NaN on both sides and between their elements."""
    *leading, K = tensor.shape
    wide = tensor.new_full((*leading, before + K * step + after), torch.nan)
    return wide[..., before : before + K * step : step].copy_(tensor)


LAYOUTS = {
    "contiguous": lambda t: t,
    "aligned slice": lambda t: inside_nans(t, 8, 16),
    "unaligned slice": lambda t: inside_nans(t, 3, 5),
    "odd stride": lambda t: inside_nans(t, 0, 1),
    "every other": lambda t: inside_nans(t, 0, 0, step=2),
    "axes reversed": lambda t: t.transpose(0, -1).contiguous().transpose(0, -1),
    "expanded": lambda t: t[:1].expand(t.shape),
}
layouts = st.sampled_from(list(LAYOUTS))


def assert_right(*inputs):
    exact = F.linear(*(each.double() for each in inputs))
    result = ops.linear(*inputs)
    assert result.is_contiguous()
    compare(result, exact, exact.to(result.dtype))


@given(
    leading=st.lists(st.integers(0, 4), max_size=2),
    N=st.integers(0, 70),
    K=st.integers(0, 20).map(lambda n: n * 8) | st.integers(0, 20),
    names=st.lists(layouts, min_size=2, max_size=3),
)
@example(leading=[3, 50], N=136, K=72, names=["aligned slice"] * 3)  # the tiled kernel
@example(leading=[150], N=131, K=136, names=["aligned slice"] * 3)  # the last tile moves up
def test_any_shape_and_strides(leading, N, K, names):
    inputs = random(*leading, K), random(N, K), random(N)
    assert_right(*(LAYOUTS[name](each) for name, each in zip(names, inputs, strict=False)))


def test_float16_is_summed_in_float32():
    x = torch.tensor([60000, 60000, -60000, -60000, 1, 0, 0, 0], dtype=torch.float16)
    assert ops.linear(x, torch.ones(2, 8, dtype=torch.float16)).tolist() == [1, 1]


@pytest.mark.parametrize(
    "cut",
    [lambda t: t, lambda t: t[..., 8:24], lambda t: t[:, -1], lambda t: t[1:], lambda t: t[0, 0]],
)
def test_aligned_rows_reach_the_kernel_uncopied(cut, monkeypatch):
    x = cut(random(3, 4, 32))
    weight, seen = random(8, 40)[::2, 8 : 8 + x.shape[-1]], []
    monkeypatch.setattr(cpu.Kernel, "__call__", lambda _, *tensors: seen.extend(tensors))
    y = ops.linear(x, weight)
    assert [seen[at].data_ptr() for at in (0, 1, 3)] == [t.data_ptr() for t in (x, weight, y)]


@given(M=st.integers(1, 2**30), N=st.integers(1, 2**20), sms=st.integers(1, 200))
def test_the_rule_picks_a_kernel_that_can_launch(M, N, sms):
    for arch, limit in [("sm_80", 99), ("sm_90a", 227)]:
        kernel, block_M, block_N, block_K, stages, more = script.choose_tiling(M, N, arch, sms)
        staged = block_M * more[0] if kernel is script.persistent_linear else 0
        assert 2 * (stages * block_K * (block_M + block_N) + staged) < limit * 1024
        assert kernel is script.thin_linear or N % 8 == 0
        assert kernel is not script.tiled_linear or -(-M // block_M) < 2**16
        assert arch == "sm_90a" or not more


X, W = random(2, 8), random(4, 8)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([1.0], W), TypeError, "x must be a torch.Tensor, not list"),
        ((X, None), TypeError, "weight must be a torch.Tensor, not NoneType"),
        ((X, W, 1.0), TypeError, "bias must be a torch.Tensor, not float"),
        ((X.float(), W), TypeError, "x has dtype torch.float32"),
        ((X, W.half()), TypeError, "one dtype.*weight is torch.float16"),
        ((X, W.to_sparse()), TypeError, "weight must be dense"),
        ((torch.nested.as_nested_tensor([X], layout=torch.jagged), W), TypeError, "x .* nested"),
        ((X, W[0]), ValueError, r"weight must have 2 dimensions.*\(8,\)"),
        ((X, W.T), ValueError, r"x has shape \(2, 8\), but weight \(8, 4\) needs \(\.\.\., 4\)"),
        ((X[0, 0], W), ValueError, r"x has shape \(\)"),
        ((X, W, random(8)), ValueError, r"bias has shape \(8,\).*needs \(4,\)"),
        ((X, W.to("meta")), ValueError, "one device.*weight is on meta"),
        ((X.expand(2**30, 2, 8), W), ValueError, r"x .* at most 2\*\*30 rows"),
        ((X, W[:1].expand(2**24 + 1, 8)), ValueError, "weight has 16777217 rows"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        ops.linear(*arguments)


def test_opcheck():
    torch.library.opcheck(torch.ops.tilebook.linear, (random(2, 3, 16)[..., 8:], W, random(4)))


def test_one_graph_serves_every_size():
    weight = torch.nn.Parameter(W.clone())
    layer = torch.compile(
        lambda x: ops.linear(x, weight) + 1, fullgraph=True, dynamic=True, backend="aot_eager"
    )
    layer(random(2, 3, 8))
    with torch.compiler.set_stance("fail_on_recompile"):
        y = layer(x := random(3, 5, 8))
    assert torch.equal(y, ops.linear(x, W) + 1)
    got, wanted = (torch.autograd.grad(each.sum(), weight) for each in (y, ops.linear(x, weight)))
    assert torch.equal(*got, *wanted)


@pytest.mark.parametrize("which", range(3))
def test_no_gradient_is_silently_dropped(which):
    inputs = [X.clone(), W.clone(), random(4)]
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="carries a tangent"):
        dual = forward_ad.make_dual(inputs[which], inputs[which])
        ops.linear(*inputs[:which], dual, *inputs[which + 1 :])
    inputs[which].requires_grad_()
    with torch.no_grad():
        assert not ops.linear(*inputs).requires_grad
    got, wanted = (
        torch.autograd.grad(f(*inputs).sum(), inputs[which]) for f in (ops.linear, F.linear)
    )
    torch.testing.assert_close(got, wanted)


def test_nor_is_one_dropped_inside_vmap():
    x = X.clone().requires_grad_()
    torch.vmap(lambda row: ops.linear(row, W))(x).sum().backward()
    torch.testing.assert_close(x.grad, W.sum(0).expand(2, 8))


def test_the_page_lists_the_operators_that_exist():
    page = (paths.DOCS / "operators.md").read_text("utf-8")
    listed = [line.strip("#` ") for line in page.splitlines() if line.startswith("## `")]
    assert sorted(listed) == sorted(ops.__all__)


def test_the_page_opens_with_a_program_that_is_right(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    torch.manual_seed(0)
    v = runpy.run_path(str(paths.DOCS / "snippets" / "feed_forward.py"))
    x, gate_up, down = (v[name].double() for name in ("x", "gate_up", "down"))
    gate, up = F.linear(F.rms_norm(x, [128]), gate_up).chunk(2, dim=-1)
    exact = x + F.linear(F.silu(gate) * up, down)
    compare(v["y"], exact, exact.bfloat16())
