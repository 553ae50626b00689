"""The silent mistakes that `tilebook explain` finds, and the correct kernels that it lets be."""

import functools
import importlib
import inspect
import runpy
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from ch19_common_errors import CASES

from tilebook.adapter import builder, ir
from tilebook.adapter.lowering import Lowering, Program
from tilebook.analysis import mistakes
from tilebook.analysis.mistakes import containers
from tilebook.core.arch import find_arch
from tilebook.core.sources import Sources
from tilebook.core.trace import Facts, Request, empty_trace
from tilebook.explain.run import explain_file
from tilebook.report.findings.wordings import WORDINGS, silent_mistakes

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SOLUTIONS = EXAMPLES.parent / "exercises" / "solutions"
HEADER, HELPERS, KERNELS, LAUNCH = map(
    runpy.run_path(str(Path(__file__).with_name("silent_kernels.py"))).get,
    ("HEADER", "HELPERS", "KERNELS", "LAUNCH"),
)
SILENT = ["parallel_race" if kind == "race" else kind.replace("-", "_") for kind in KERNELS]
NEED_PASSES = (
    "frag-serial-read",
    "frag-short-loop",
    "pipe-manual-prefetch",
    "index-const-overflow",
)
# Both blocks of these read and write one element of Y, which is a second mistake.
ALSO_RACE = (
    "the second half",
    "one element after a slice, in a cleared tile",
    "first-time flag",
    "returned",
    "one iteration counts",
)

ENOUGH = "no later pass has a check"


def examine(path, build, lower=False, arch="sm_80"):
    """The findings of the checks alone, on the PrimFunc that `build` traces, and that PrimFunc."""
    sources = Sources(path)
    sources.add(str(path))
    with builder.user_spans_only(sources), mistakes.Watcher(sources) as watcher:
        traced = watcher.subject(build())
        found = list(mistakes.as_traced(traced))

        def after(name, module):
            found.extend(mistakes.after_pass(traced, name, module))
            if name == list(mistakes.AFTER_PASS)[-1]:
                raise RuntimeError(ENOUGH)

        if lower:
            with pytest.raises(RuntimeError, match=ENOUGH):
                Lowering(Program(traced.function), arch).run_passes(lambda *_: None, after)
    trace = empty_trace(Request(path, None, {}, find_arch(arch)))
    trace = replace(trace, facts=Facts(mistakes=tuple(found)))
    return list(dict.fromkeys(silent_mistakes(trace))), traced.function


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Save one of `silent_kernels`, and give its path and the lines that are marked."""
    (tmp_path / "silent_helpers.py").write_text(HELPERS)
    monkeypatch.syspath_prepend(tmp_path)

    def write(text):
        if "def kernel" not in text and "kernel =" not in text:
            before, _, body = text.rpartition("---\n")
            text = before + LAUNCH + textwrap.indent(body, " " * 8)
        path = tmp_path / "kernel.py"
        path.write_text(HEADER + text + "\n")
        lines = enumerate(path.read_text().splitlines(), 1)
        return path, [number for number, line in lines if line.endswith("# HERE")]

    yield write
    sys.modules.pop("silent_helpers", None)


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in KERNELS for name in KERNELS[k]])
def test_a_mistake_is_found_on_its_line_and_a_look_alike_is_not(kind, name, write):
    path, lines = write(KERNELS[kind][name])
    found, _ = examine(path, lambda: runpy.run_path(str(path))["kernel"], kind in NEED_PASSES)
    if name in ALSO_RACE:
        assert found.pop().kind == "split-clear-race"
    assert {(each.kind, each.origin) for each in found} == {(kind, (0, line)) for line in lines}
    assert all(each.severity == "warning" and each.link for each in found)


def test_a_prefetch_by_hand_is_found_under_warp_specialization():
    broken = CASES["pipe_manual_prefetch"].broken
    found, _ = examine(EXAMPLES / "ch19_common_errors.py", broken, True, "sm_90a")
    assert [each.kind for each in found] == ["pipe-manual-prefetch"]


TWO_LOADS = """
import tilelang.language as T

@T.prim_func
def kernel(A: T.Tensor((512, 64), "float16"), C: T.Tensor((64, 64), "float32")):
    with T.Kernel(1, threads=128):
        a, c = T.alloc_shared((64, 64), "float16"), T.alloc_fragment((64, 64), "float32")
        b = T.alloc_shared((64, 64), "float16")
        T.clear(c)
        for k in T.Pipelined(4, num_stages=2):
            T.copy(A[128 * k, 0], a)
            T.gemm(a, a, c)
            T.copy(A[128 * k + 64, 0], {0})
            T.gemm({0}, {0}, c)
        T.copy(c, C)
"""


@pytest.mark.parametrize(
    ("tile", "expected"), [("a", [("pipe-reused-buffer", (0, 13))]), ("b", [])]
)
def test_two_loads_into_one_buffer_are_found_where_they_compile(tmp_path, tile, expected):
    (path := tmp_path / "two.py").write_text(TWO_LOADS.format(tile))
    found, _ = examine(path, lambda: runpy.run_path(str(path))["kernel"], True, "sm_90a")
    assert [(each.kind, each.origin) for each in found] == expected


@pytest.mark.parametrize("name", ["first_try", "staged"])
def test_the_bugs_that_chapter_19_hunts_have_no_finding_as_it_says(name):
    kernel = getattr(importlib.import_module("ch19_bug_hunt"), name)
    assert examine(EXAMPLES / "ch19_bug_hunt.py", kernel.get_tir, True)[0] == []


def test_every_wording_links_to_a_case_of_the_catalogue():
    warned_of = {each.case for each in WORDINGS.values() if each.severity == "warning"}
    assert warned_of == {*SILENT, "pipe_reused_buffer", "autotune_random_lengths"}
    assert {each.case for each in WORDINGS.values()} <= set(CASES)
    assert all(CASES[name].expect == "silent" for name in SILENT)


@pytest.mark.parametrize("name", SILENT)
def test_explain_finds_the_catalogues_mistake(name, tmp_path):
    path = tmp_path / "case.py"
    path.write_text(f"from ch19_common_errors import CASES\nkernel = CASES[{name!r}].broken()\n")
    explanation = explain_file(path, "kernel", arch=CASES[name].arch, until="cuda")
    link = "I_error_catalogue/#" + name.replace("_", "-")
    (finding,) = (each for each in explanation.findings if each.link == link)
    file, line = finding.origin
    source, start = inspect.getsourcelines(CASES[name].broken)
    assert finding.severity == "warning"
    assert explanation.sources[file].name == Path(inspect.getfile(CASES[name].broken)).name
    assert line in range(start, start + len(source))
    assert "check-failed" not in {each.kind for each in explanation.findings}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.kernel])
def test_no_fixed_case_has_a_finding(name):
    case = CASES[name]
    lower = name.startswith(("frag_", "pipe_", "index_"))
    assert examine(EXAMPLES / "ch19_common_errors.py", case.fixed, lower, case.arch)[0] == []


def declared_kernels(path):
    """A function that traces each kernel that an example declares, for each set of arguments."""
    example = importlib.import_module(path.stem).example
    for task in (each for each in example._tasks if hasattr(each.run, "trace")):
        archs = [arch for arch in example.archs if task.on in (None, arch)]
        for arch in {repr(task.run.arguments_for(arch)): arch for arch in archs}.values():
            yield functools.partial(task.run.trace, arch)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(EXAMPLES.glob("ch*.py")) if "\nexample.kernel(" in path.read_text()],
    ids=lambda path: path.stem,
)
def test_no_kernel_of_the_book_has_a_finding(path):
    found = [examine(path, trace)[0] for trace in declared_kernels(path)]
    assert found and not any(found)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(SOLUTIONS.glob("[0-9]*.py")) if "= Exercise(" in path.read_text()],
    ids=lambda path: path.stem,
)
def test_no_solution_has_a_finding(path, monkeypatch):
    monkeypatch.syspath_prepend(SOLUTIONS)
    assert examine(path, runpy.run_path(str(path))["exercise"].factory)[0] == []


def test_a_finding_names_the_line_in_the_helpers_own_file(write):
    path, _ = write("far_load(X, Y)\nY[0] = 1")
    explanation = explain_file(path, until="cuda")
    (finding,) = (each for each in explanation.findings if each.kind == "helper-not-macro")
    assert (explanation.sources[finding.origin[0]].name, finding.origin[1]) == (
        "silent_helpers.py",
        4,
    )
    assert "This T.copy is not in the kernel" in finding.message
    assert finding.advice == "Decorate `far_load` with @T.macro."


def test_a_line_in_another_file_is_given_with_that_files_name(write):
    body = "x = T.alloc_fragment((16, 128), F)\nr = T.alloc_fragment((16,), F)\n"
    path, _ = write(body + "far_load(Ragged[0, 0], x)\nT.reduce_max(x, r, dim=1)")
    path.with_name("silent_helpers.py").write_text(HELPERS.replace("def ", "@T.macro\ndef "))
    (finding,), _ = examine(path, lambda: runpy.run_path(str(path))["kernel"])
    assert finding.message.startswith("The load on line 5 of silent_helpers.py reaches")


def test_a_store_that_depends_on_data_is_weighed_and_has_its_own_line(write):
    path, lines = write("""\
at = T.alloc_shared((256,), "int32")
T.copy(X, at)
for i, j in T.Parallel(16, 128):
    if i < 9 and bx * 128 + j == at[i]:
        Y[i] = A[i, j]
for i, j in T.Parallel(16, 128):
    B[at[i], j] = A[i, j]  # HERE
for i in T.Parallel(256):
    X[at[i]] += 1  # HERE
for i, j in T.Parallel(16, 128):
    if j // 2 == at[i]:
        Q[i, 0, 0] = A[i, j]  # HERE
for i, j in T.Parallel(16, 128):
    Ragged[at[i], 0] = A[i, j]  # HERE""")
    races = {
        f.origin[1]: f.severity
        for f in explain_file(path, until="cuda").findings
        if f.kind == "race"
    }
    assert [races[line] for line in sorted(races)] == ["note", "warning", "warning", "warning"]
    assert sorted(races)[:3] == lines[:3]


@pytest.mark.parametrize(
    ("length", "options", "noted"),
    [("n", "", True), ("n * 4", "", False), ("n", ", disable_tma=True", False)],
)
def test_a_dynamic_row_length_that_tma_takes_on_trust_is_a_note(length, options, noted, write):
    path, lines = write(f"""\
@T.prim_func
def kernel(X: T.Tensor((16, {length}), F), Y: T.Tensor((16, 32), F)):
    with T.Kernel(1, threads=128):
        x = T.alloc_shared((16, 32), F)
        for k in T.Pipelined(4, num_stages=2):
            T.copy(X[0, k * 32], x{options})  # HERE
            for i, j in T.Parallel(16, 32):
                Y[i, j] += x[i, j]""")
    found, _ = examine(path, lambda: runpy.run_path(str(path))["kernel"], True, "sm_90a")
    expected = [("dyn-alignment", "note", (0, lines[0]))] * noted
    assert [(each.kind, each.severity, each.origin) for each in found] == expected
    assert all("a multiple of 4," in each.message for each in found)


def test_only_the_chosen_kernel_is_blamed(write):
    path, _ = write(KERNELS["python-counter"]["spelled out"])
    path.write_text(path.read_text() + LAUNCH.replace("kernel", "other") + "        Y[bx] = 1\n")
    assert [each.kind for each in explain_file(path, "other", until="cuda").findings] == []


def test_a_finding_uses_the_users_name_for_a_buffer_that_tilelang_renames(write):
    body = "x = T.alloc_fragment((128,), F)\nr = T.alloc_fragment((1,), F)\nT.cumsum(x)\n"
    path, _ = write(body + "T.copy(Ragged[0, 0], x)\nT.reduce_max(x, r, dim=0)")
    (finding,), function = examine(path, lambda: runpy.run_path(str(path))["kernel"])
    assert "x" not in {buffer.name for buffer in ir.buffers(function)}
    assert "maximum of `x`" in finding.message
    assert "`Ragged` whose size is 100" in finding.message


def test_a_race_that_tilelang_reports_is_one_finding_with_a_link(write):
    path, lines = write("for i, j in T.Parallel(16, 128):\n    Y[0] += X[i]  # HERE")
    races = [each for each in explain_file(path, until="cuda").findings if each.kind == "race"]
    expected = [((0, lines[0]), "I_error_catalogue/#parallel-race")]
    assert [(each.origin, each.link) for each in races] == expected


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("const-in-if", "a variable"),
        ("const-in-if", "in a macro"),
        ("python-counter", "while"),
        ("python-counter", "eager"),
        ("helper-not-macro", "operations that emit themselves"),
    ],
)
def test_watching_does_not_change_the_kernel(kind, name, write):
    path, _ = write(KERNELS[kind][name])
    _, watched = examine(path, lambda: runpy.run_path(str(path))["kernel"])
    assert watched.script() == runpy.run_path(str(path))["kernel"].script()


def test_a_check_that_fails_is_a_note_and_the_rest_go_on(write, monkeypatch):
    monkeypatch.setattr(containers, "contents", lambda _: 1 / 0)
    path, _ = write(KERNELS["tail-zero-max"]["minimum"])
    explanation = explain_file(path, until="cuda")
    failed = [each for each in explanation.findings if each.kind == "check-failed"]
    assert failed
    assert all(each.severity == "note" and "ZeroDivisionError" in each.message for each in failed)
    assert "tail-zero-max" in {each.kind for each in explanation.findings}
    assert explanation.cuda is not None
