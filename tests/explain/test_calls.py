"""Mistakes in how a correct kernel is called or tuned, with and without --run."""

import pytest

from tilebook.compiler import script_kernels
from tilebook.core.arch import find_arch
from tilebook.core.trace import Request
from tilebook.explain.run import conclude, explain_file
from tilebook.report.catalogue import entry_link

FILE = """\
import tilelang
import tilelang.language as T
import torch
from tilelang.autotuner import set_autotune_inputs

n, step = T.dynamic("n"), T.dynamic("step")
x, lengths = torch.zeros(8, 8, device="cuda"), torch.ones(8, dtype=torch.int32, device="cuda")

{decorators}
def first(threads=32):
    @T.prim_func
    def kernel(X: {annotation}, L: T.Tensor((8,), "int32"), Y: T.Tensor((8,), "float32")):
        with T.Kernel(8, threads=threads) as b:
            for k in T.serial({length}):
                Y[b] = X[b, k]
    return kernel

{call}
"""
JIT = "@tilelang.jit(out_idx=[-1])"
TUNED = '@tilelang.autotune(configs=[{"threads": 32}, {"threads": 64}])\n' + JIT
DENSE = 'T.Tensor((8, 8), "float32")'


@pytest.fixture(params=["as a file", "with --run"])
def lines(request, tmp_path):
    """The lines whose findings link to a case."""

    def lines(case, call, decorators=JIT, annotation=DENSE, length="8"):
        text = FILE.format(**locals())
        (path := tmp_path / "mine.py").write_text(text)
        if request.param == "as a file":
            explanation = explain_file(path, "first", until="cuda")
        else:
            asked, traces = Request(path, None, {}, find_arch("sm_80"), ()), {}
            script_kernels.run(asked, traces.__setitem__, tmp_path / "log", until="cuda")
            explanation = conclude(traces[0], asked)
        found = (each for each in explanation.findings if each.link == entry_link(case))
        return [text.split("\n")[each.origin[1] - 1].strip() for each in found]

    return lines


@pytest.mark.parametrize(
    ("annotation", "argument", "refused"),
    [
        (DENSE, "x.T", True),
        ('T.Tensor((8, n), "float32")', "x[:, :4]", True),
        ('T.Tensor((n, 8), "float32")', "x[2:6]", False),
        ('T.StridedTensor((8, n), (step, 1), "float32")', "x[:, :4]", False),
    ],
)
def test_a_view_that_the_launch_would_refuse(lines, annotation, argument, refused):
    call = f"y = first()({argument}, lengths)"
    assert lines("strided_cache_view", call, annotation=annotation) == [call] * refused


@pytest.mark.parametrize(
    ("call", "length", "blind"),
    [
        ("first()", "L[b]", True),
        ("first()", "8", False),
        ("with set_autotune_inputs(x, lengths):\n    first()", "L[b]", False),
    ],
)
def test_lengths_that_the_autotuner_would_invent(lines, call, length, blind):
    found = lines("autotune_random_lengths", call, TUNED, length=length)
    assert found == ["for k in T.serial(L[b]):"] * blind
