"""Each step of a ladder is on a page, stands alone, and is the kernel whose time is quoted.

A step is built from those before it, so the last of each ladder pins most of them. With
EVERY_STEP=1, as in the static workflow, each step is compared, compiled and run on the CPU.
"""

import collections
import importlib
import os
import re
import runpy
import subprocess
import sys

import pytest
import tilelang
import torch
from tilelang.jit import JITImpl
from tvm import IRModule, ir, tirx
from tvm.target import Target

from tilebook import cpu
from tilebook.core.paths import DOCS, EXAMPLES
from tilebook.site.excerpt import Excerpt
from tilebook.site.ladders import all_steps, changed

STEPS = all_steps(EXAMPLES)
EVERY = list(STEPS) if os.environ.get("EVERY_STEP") else []
LAST = ["softmax.stash", "attention.finished", "hopper_gemm.multicast", "w4a16.prefetch"]
TIMED = [name for name in EVERY or [*LAST, "hopper_attention.sorted"] if STEPS[name].same]
PORTABLE = [name for name in EVERY if name.startswith(("softmax", "attention", "model"))]
# For each ladder: its target, the arguments of its kernel, and instructions that all its steps use.
COMPILED = {
    "softmax": ("sm_80", {"M": 8, "N": 131072}, ["ex2.approx", "ld.global.nc.v4"]),
    "attention": ("sm_80", {}, ["mma.sync", "cp.async.cg"]),
    "attention_backward": ("sm_80", {}, ["mma.sync", "cp.async.cg", "add.f32"]),
    "model_attention": ("sm_80", {}, ["mma.sync", "cp.async.cg"]),
    "hopper_gemm": ("sm_90a", {"M": 4096, "N": 4096, "K": 4096}, ["mma"]),
    "hopper_attention": ("sm_90a", {}, ["wgmma.mma_async", "cp.async.bulk.tensor"]),
    "w4a16": ("sm_80", {"N": 8192, "K": 8192}, ["mma.sync.aligned.m16n8k16", "ld.global.nc.v4"]),
    "fp8_gemm": ("sm_90a", {}, ["f32.e4m3.e4m3"]),
}


def run(text, folder):
    (folder / "program.py").write_text(text, encoding="utf-8")
    return runpy.run_path(str(folder / "program.py"), run_name="__main__")


def definitions(text, folder):
    """Run a program as far as its call, which is what follows the last two empty lines."""
    return run(text.rpartition("\n\n\n")[0], folder)


def without_single_iterations(loop):
    once = isinstance(loop.extent, tirx.IntImm) and loop.extent.value == 1
    return tirx.stmt_functor.substitute(loop.body, {loop.loop_var: loop.min}) if once else None


def traced(call, names):
    """A kernel's options, and its IR with named expressions pasted in and arithmetic simplified."""
    function, _, arguments = call.partition("(")
    jit = names[function]
    func = eval(f"jit.get_tir({arguments}", {"jit": jit})
    passes = tilelang.transform
    with Target({"kind": "cuda", "arch": "sm_90a"}) as target:
        mod = tirx.transform.BindTarget(target)(IRModule({"main": func}))
        func = passes.Simplify()(passes.LetInline()(passes.MaterializeKernelLaunch()(mod)))["main"]
        body = tirx.stmt_functor.ir_transform(
            func.body, None, without_single_iterations, ["tirx.For"]
        )
        mod = tirx.transform.RemoveNoOp()(IRModule({"main": func.with_body(body)}))
        func = passes.Simplify()(mod)["main"]
    return jit.pass_configs, func.without_attr("global_symbol")


def assert_same_kernel(text, same, folder):
    example, _, timed = same[1].partition(".")
    options, ours = traced(same[0], definitions(text, folder))
    timed_options, theirs = traced(timed, vars(importlib.import_module(example)))
    assert options == timed_options
    ir.assert_structural_equal(ours, theirs, map_free_vars=True)


@pytest.mark.parametrize("name", TIMED)
def test_a_step_is_the_kernel_that_was_timed(name, tmp_path):
    step = STEPS[name]
    assert_same_kernel(changed(step.text, step.but_for), step.same, tmp_path)


def test_a_wrong_count_of_arrivals_is_another_kernel(tmp_path):
    step = STEPS["hopper_gemm.producer"]
    with pytest.raises(ValueError, match="StructuralEqual"):
        assert_same_kernel(step.text.replace("[8] *", "[4] *"), step.same, tmp_path)


if EVERY:

    @pytest.mark.parametrize("name", EVERY)
    def test_a_step_compiles_to_the_instructions_of_its_chapter(name, tmp_path):
        from _harness import build_kernel

        arch, sizes, instructions = COMPILED[name.partition(".")[0]]
        names = definitions(STEPS[name].text, tmp_path).values()
        (jit,) = (each for each in names if isinstance(each, JITImpl))
        arguments = {key: sizes[key] for key in sizes if key in jit.signature.parameters}
        ptx = build_kernel(jit, arch, **arguments).ptx
        assert [each for each in instructions if each not in ptx] == []

    @pytest.mark.parametrize("name", PORTABLE)
    def test_a_portable_step_compiles_soundly_for_hopper(name, tmp_path):
        from _harness import build_kernel

        sizes = COMPILED[name.partition(".")[0]][1]
        names = definitions(STEPS[name].text, tmp_path).values()
        (jit,) = (each for each in names if isinstance(each, JITImpl))
        arguments = {key: sizes[key] for key in sizes if key in jit.signature.parameters}
        assert "_producer_ws" not in build_kernel(jit, "sm_90a", **arguments).cu


@pytest.mark.parametrize(
    "name", PORTABLE or ["model_attention.packed", "attention_backward.groups"]
)
def test_a_portable_step_passes_its_own_check_on_the_cpu(name, tmp_path, capsys):
    with cpu.redirected():
        run(STEPS[name].text.replace(', device="cuda"', ""), tmp_path)
    assert capsys.readouterr().out.endswith("The kernel agrees with PyTorch.\n")


def test_the_weights_are_packed_as_the_timed_kernel_reads_them(tmp_path):
    from ch18_w4a16 import pack, quantize

    torch.manual_seed(0)
    parts = quantize(torch.randn(128, 384).half())
    ours = definitions(STEPS["w4a16.prefetch"].text, tmp_path)["pack"](*parts)
    assert all(
        a.is_contiguous() and torch.equal(a, b) for a, b in zip(ours, pack(*parts)[:3], strict=True)
    )


def test_every_name_in_a_step_is_defined(tmp_path):
    for name, step in STEPS.items():
        (tmp_path / f"{name}.py").write_text(step.text, encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout


def test_no_step_is_missing_from_the_book():
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    diffs, wholes = (re.findall(rf'step_{kind}\("([^"]+)"', pages) for kind in ("diff", "program"))
    assert sorted(diffs) == sorted(name for name, step in STEPS.items() if step.before)
    starts = {name for name, step in STEPS.items() if not step.before}
    wholes += re.findall(r'step_part\("([^"]+)", title="Save as', pages)
    assert starts - set(wholes) == {"softmax.three_passes", "attention.tiled", "hopper_gemm.ampere"}


def test_the_parts_on_a_page_add_up_to_their_program():
    parts = collections.defaultdict(list)

    def step_part(name, **cut):
        parts[name] += Excerpt(**cut, dedent=False).cut(STEPS[name].text)

    for page in DOCS.glob("*.md"):
        for call in re.findall(r"\{\{ (step_part\(.*) \}\}", page.read_text(encoding="utf-8")):
            eval(call, {"step_part": step_part})
    for name in ("hopper_gemm.tma", "hopper_attention.in_order", "w4a16.registers"):
        assert sorted(filter(None, parts[name])) == sorted(
            filter(None, STEPS[name].text.split("\n"))
        )


def test_a_change_matches_whole_lines():
    assert changed("a\nba\n\nc\n", "-a\n+x\n@@\n\n-c\n") == "x\nba\n\n"


@pytest.mark.parametrize(
    ("change", "message"), [("-a\n", "2 places"), ("-b\n", "0 places"), ("a\n", "must start")]
)
def test_a_change_that_is_unclear_is_refused(change, message):
    with pytest.raises((LookupError, ValueError), match=message):
        changed("a\nc\na\n", change)


def test_the_steps_can_be_read_where_the_site_cannot_be_built():
    code = "import sys; sys.modules['mkdocs'] = None; import tilebook.site.ladders"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_step_that_is_not_timed_is_noticed():
    from _harness import check_every_step

    with pytest.raises(AssertionError, match="the steps of w4a16 are registers, split_k"):
        check_every_step("w4a16", ["registers", "prefetch"])


def test_the_timed_softmax_steps_are_called_rightly():
    from _harness import check_case
    from ch15_each_step import STEPS, logits, reference

    with cpu.redirected():
        for name in ("two_passes", "backwards"):  # one allocates its output, and one does not
            assert check_case(STEPS[name], reference, logits(3, 1001), "cpu").startswith("error")
