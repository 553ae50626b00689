"""Errors and warnings are recognised by their kind, in kernels that the catalogue does not have."""

import re
from importlib import import_module
from pathlib import Path
from string import Template

import pytest

from tilebook.compiler import pipeline
from tilebook.core import paths
from tilebook.explain.run import explain_file
from tilebook.report.catalogue import PAGE, entry_link
from tilebook.report.findings import slips
from tilebook.report.findings.diagnoses import DIAGNOSES
from tilebook.report.findings.recognition import UNLISTED, rules

CATALOGUE = "ch19_common_errors"
KERNELS = re.findall(
    r"^## (\w+) (\w+)\n((?:(?!## ).*\n)*)",
    Path(__file__).with_name("test_recognition_kernels.txt").read_text(encoding="utf-8"),
    re.MULTILINE,
)
# TileLang takes longer to rewrite this than most of the kernels, so only those that use it get it.
PRODUCT = """\
@T.macro
def product(m, n, k, dtype, sums="float32", gemm=T.gemm, transposed=True, threads=128):
    with T.Kernel(1, threads=threads):
        left = T.alloc_shared((m, k), dtype)
        right = T.alloc_shared((n, k) if transposed else (k, n), dtype)
        result = T.alloc_fragment((m, n), sums)
        gemm(left, right, result, transpose_B=transposed, clear_accum=True)

"""
HEADER = """\
import tilelang.language as T

n = T.dynamic("n")

{macro}@T.prim_func
def kernel(
    H: T.Tensor((256, 256), "float16"),
    F: T.Tensor((256, 256), "float32"),
    D: T.Tensor((256, n), "float16"),
    Odd: T.Tensor((256, 63), "float16"),
    Out: T.Tensor((256, 256), "float32"),
):
"""
# These are faults of a machine, not of a file: explain has its own nvcc check, and its own --arch.
NOT_IN_A_FILE = ("no_nvcc", "no_arch")


def explain(tmp_path, text, arch="sm_80", kernel=None, until="cuda"):
    path = tmp_path / "mine.py"
    header = HEADER.format(macro=PRODUCT * (" product(" in text))
    path.write_text(header + text if text.startswith(" ") else text, encoding="utf-8")
    return explain_file(path, kernel, arch=arch, until=until)


def line_of(finding, explanation):
    file, line = finding.origin
    return explanation.sources[file].text.split("\n")[line - 1]


@pytest.mark.parametrize(
    ("case", "arch", "text"), KERNELS, ids=[f"{case}-{arch}" for case, arch, _ in KERNELS]
)
def test_a_kernel_gets_its_cause_its_line_and_its_link(tmp_path, case, arch, text):
    explanation = explain(tmp_path, text, arch)
    (words,) = re.findall(r"# <- (.*)", text)
    found = [f for f in explanation.findings if words in f"{f.message} {f.advice}"]
    assert found, explanation.findings
    assert found[0].link == (None if case == "none" else entry_link(case))
    assert ("gemm(left" if " product(" in text else "# <-") in line_of(found[0], explanation)


def test_a_recognised_error_keeps_its_kind_and_tilelangs_words(tmp_path):
    finding = explain(tmp_path, '    product(8, 64, 32, "float16")\n').findings[0]
    assert (finding.kind, finding.severity) == ("compile-error", "error")
    cause, said = finding.message.split("\n")
    assert cause.startswith("The result tile of this T.gemm has M = 8")
    assert said.startswith("The pass tl.LayoutInference failed: ")
    assert said.endswith("M must be divisible by 16, but got 8")


def test_a_call_of_a_kernel_that_could_not_be_defined_is_no_second_finding(tmp_path):
    text = "import tilelang\n@tilelang.jit\ndef zero(shape=[8]):\n    pass\nkernel = zero()\n"
    findings = explain(tmp_path, text).findings
    assert [each.link for each in findings] == [entry_link("unhashable_argument")]


def test_errors_of_nvcc_are_recognised(tmp_path):
    text = """\
    with T.Kernel(1, threads=128):
        Out[0, 0] = 1
        T.cluster_sync()
"""
    explanation = explain(tmp_path, text, until="sass")
    assert explanation.findings[0].link == entry_link("barrier_on_ampere")
    assert "nvcc failed" in explanation.findings[0].message
    assert "T.cluster_sync()" in line_of(explanation.findings[0], explanation)


SOUND = """\
import tilelang
import tilelang.language as T
import torch
from tilelang.autotuner import set_autotune_inputs

@T.prim_func
def other(A: T.Tensor((8,), "float32")):
    with T.Kernel(1):
        while False:
            A[0] = 0

@tilelang.autotune(configs=[{"threads": 32}, {"threads": 64}])
@tilelang.jit(target="cuda")
def first(threads=32, mode="fast"):
    @T.prim_func
    def kernel(A: T.Tensor((T.dynamic("length"),), "float32")):
        with T.Kernel(1, threads=threads):
            if mode:
                A[0] = 0
    return kernel

with set_autotune_inputs(torch.zeros(8, device="cuda")):
    first()
first(threads=32)
with tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
    tilelang.lower(other, target=target)
"""


def test_sound_uses_and_another_kernels_warning_raise_no_alarm(tmp_path):
    findings = explain(tmp_path, SOUND, kernel="first").findings
    assert [each for each in findings if each.link or each.severity != "note"] == []


def test_every_error_and_warning_of_the_catalogue_gets_its_own_link(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(paths.EXAMPLES)
    missed = {}
    for name, case in import_module(CATALOGUE).CASES.items():
        if case.expect in ("error", "warning") and name not in NOT_IN_A_FILE:
            text = f"import {CATALOGUE}\nkernel = {CATALOGUE}.CASES[{name!r}].broken()\n"
            findings = explain(tmp_path, text, case.arch).findings
            if entry_link(name) not in [finding.link for finding in findings]:
                missed[name] = findings
    assert missed == {}


def test_every_link_names_an_anchor_of_the_catalogue():
    page = (paths.DOCS / f"{PAGE.rstrip('/')}.md").read_text(encoding="utf-8")
    anchors = {f"{PAGE}#{name}" for name in re.findall(r"^#+ .*\{ ?#([\w-]+) ?\}", page, re.M)}
    cases = {name.partition("/")[0] for name in rules()} - {UNLISTED}
    for source in (Path(pipeline.__file__).parents[1] / "report" / "findings").glob("*.py"):
        cases |= set(re.findall(r'entry_link\("(\w+)"\)', source.read_text(encoding="utf-8")))
    assert {"gemm_tf32", "parallel_race"} < cases
    assert set(map(entry_link, cases)) <= anchors


def test_a_wording_with_no_diagnosis_needs_only_what_its_patterns_match():
    diagnosed = {*DIAGNOSES, *slips.DIAGNOSES}
    assert diagnosed <= set(rules())
    for name, rule in rules().items():
        for pattern in rule.get("patterns", ()) if name not in diagnosed else ():
            values = dict.fromkeys(["arch", *re.compile(pattern).groupindex], "")
            assert "$" not in Template(rule["cause"] + rule["advice"]).safe_substitute(values)
