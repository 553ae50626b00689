"""TileLang's own bugs are found, on kernels other than the catalogue's."""

import textwrap
from types import SimpleNamespace

import pytest

from tilebook.analysis.machine_code import cuda_listing
from tilebook.core.paths import RECORDED
from tilebook.explain.run import explain_file
from tilebook.report.findings.miscompiles import stale_temporaries, unfilled_copies

KERNEL = """\
import tilelang.language as T

@T.prim_func
def twice(X: T.Tensor(({n},), "float32"), Y: T.Tensor((2, {n}), "{dtype}")):
    with T.Kernel(1, threads=128):
{body}"""
TILES = """\
wide = T.alloc_fragment(({n},), "float32")
narrow = T.alloc_fragment(({n},), "{dtype}")
T.copy(X, wide)
T.copy(wide, narrow)
T.copy(narrow, Y[0, :])
for i in T.Parallel({n}):
    wide[i] += 1
T.copy(wide, narrow)  # here
T.copy(narrow, Y[1, :])
"""
BITS = """\
wide, tx = T.alloc_local((1,), "float32"), T.get_thread_binding()
wide[0] = X[tx]
Y[0, tx] = T.reinterpret(wide[0], "int32")
wide[0] *= 2
Y[1, tx] = T.reinterpret(wide[0], "int32")  # here
"""
KEPT = """\
wide, tx = T.alloc_local((1,), "float32"), T.get_thread_binding()
wide[0] = X[tx]
v_ = wide[0]
wide[0] *= 2
Y[0, tx] = v_ + wide[0]
"""


@pytest.mark.parametrize(
    ("body", "n", "dtype", "is_stale"),
    [
        (TILES, 256, "bfloat16", True),
        (TILES, 1024, "float16", False),  # each copy is a loop, which ends the temporary's scope
        (BITS, 128, "int32", True),
        (KEPT, 128, "float32", False),
    ],
)
def test_a_stale_conversion_is_found_on_its_line(tmp_path, body, n, dtype, is_stale):
    text = KERNEL.replace("{body}", textwrap.indent(body, " " * 8)).format(n=n, dtype=dtype)
    (tmp_path / "twice.py").write_text(text)
    explanation = explain_file(tmp_path / "twice.py", until="cuda")
    assert explanation.cuda
    found = [each for each in explanation.findings if each.kind == "stale-conversion"]
    assert len(found) == is_stale
    for finding in found:
        assert text.splitlines()[finding.origin[1] - 1].endswith("# here")
        assert "`wide`" in finding.message
        assert finding.link == "I_error_catalogue/#stale-conversion"


GATED = """\
import tilelang.language as T

@T.prim_func
def gated(
    A: T.Tensor((512, 64), "float16"),
    G: T.Tensor((512,), "float32"),
    Y: T.Tensor((64, 64), "float32"),
):
    with T.Kernel(1, threads=128):
        a, hidden = T.alloc_shared((64, 64), "float16"), T.alloc_shared((64, 64), "float16")
        first, second = T.alloc_fragment((64, 64), "float32"), T.alloc_fragment((64, 64), "float32")
        T.clear(second)
        for k in T.Pipelined(8, num_stages=3):
            T.copy(A[k * 64, 0], a)
            T.gemm(a, a, first, clear_accum=True)
            for i, j in T.Parallel(64, 64):
                hidden[i, j] = {}
            T.gemm(hidden, a, second)
        T.copy(second, Y)
"""


@pytest.mark.parametrize(
    ("value", "arch", "is_moved"),
    [
        ("T.max(first[i, j], 0) * G[k * 64 + i]", "sm_90a", True),
        ("T.max(first[i, j], 0) * G[k * 64 + i]", "sm_80", False),
        ("T.max(first[i, j], 0)", "sm_90a", False),
        ("G[k * 64 + i]", "sm_90a", False),  # this one is a load
    ],
)
def test_a_producer_that_reads_a_fragment_is_found(tmp_path, value, arch, is_moved):
    (tmp_path / "gated.py").write_text(GATED.format(value))
    explanation = explain_file(tmp_path / "gated.py", arch=arch, until="cuda")
    assert explanation.cuda
    found = [each for each in explanation.findings if each.kind == "producer-reads-fragment"]
    assert ["`first`" in each.message for each in found] == [True] * is_moved


def test_none_of_the_books_kernels_has_one():
    sources = list(RECORDED.rglob("*.cu"))
    assert len(sources) > 50
    for path in sources:
        made = SimpleNamespace(cuda=cuda_listing(path.read_text()), traced=cuda_listing(""))
        trace = SimpleNamespace(explanation=made, kernel_origin=None)
        assert not [*stale_temporaries(trace), *unfilled_copies(trace)]
