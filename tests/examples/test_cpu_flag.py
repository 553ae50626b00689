"""`--cpu` runs every portable example as it stands, and says why it will not run the others."""

import importlib
import os
import sys

import _harness
import pytest
import torch

from tilebook.core.examples import Script, all_scripts
from tilebook.core.paths import EXAMPLES
from tilebook.recording import forks
from tilebook.site.downloads import standalone

REFUSED = {
    "ch10_codegen": "T.call_extern of negate",
    "ch10_own_instruction": "T.call_extern of relu_pack",
    "ch17_each_step_attention": "Code for sm_90a alone",
    "ch17_each_step_gemm": "Code for sm_90a alone",
    "ch17_hopper_attention": "T.any_sync on anything but",
    "ch17_hopper_gemm": "T.alloc_barrier",
    "ch17_hopper_ladder": "T.alloc_barrier",
    "ch18_blockscaled": "the dtype float8_e4m3fn",
    "ch18_fp8_gemm": "the dtype float8_e4m3fn",
    "ch18_w4a16": "T.get_thread_binding",
}
# The doctor makes its Example only after it has looked at the machine.
SCRIPTS = [script for script in all_scripts() if script.name != "ch00_check_env"]


@pytest.fixture
def run_here(monkeypatch):
    """Run an example in this process, which saves importing TileLang for each."""
    monkeypatch.setattr(sys, "argv", ["example", "--cpu"])
    monkeypatch.setattr(os, "environ", os.environ.copy())
    threads = torch.get_num_threads()
    torch.set_num_threads(1)

    def run(name):
        try:
            return importlib.import_module(name).example.main()
        except SystemExit as stop:
            return stop.code

    yield run
    torch.set_num_threads(threads)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_every_example_passes_or_says_why_not(script, run_here, capsys):
    status, (out, err) = run_here(script.name), capsys.readouterr()
    assert "FAIL" not in out
    if script.name in REFUSED:
        assert status == 3
        assert err.startswith(REFUSED[script.name])
        assert err.count("\n") == 1
    elif "example.check(" in script.source:
        assert status == 0, out + err
        assert "  ok   " in out
    else:
        assert (status, err) == (2, "This example has no cases to run: try --static-only.\n")
    if script.name == "ch01_gemm_relu":
        assert "skip 1024x1024x1024 float16: too large for the CPU" in out
    with pytest.raises(ValueError, match="CUDA device"):
        _harness.check_device(x=torch.zeros(1))


def run_download(folder, edit=lambda text: text):
    text = standalone(Script(EXAMPLES / "ch01_vector_add.py"), Script(EXAMPLES / "_harness.py"))
    (folder / "add.py").write_text(edit(text), encoding="utf-8")
    return forks.python(["add.py", "--cpu"], folder)


def test_a_wrong_kernel_in_a_download_fails(tmp_path):
    done = run_download(tmp_path, lambda text: text.replace("T.ceildiv(N, tile)", "N // tile"))
    assert done.returncode == 1
    assert "FAIL 5000 float32: NaN or an unwritten element at (4096,)" in done.stdout
    assert "ok   4096 float32" in done.stdout


def test_without_tilebook_it_stops_with_one_sentence(run_here, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tilebook.cpu", None)
    assert run_here("ch01_vector_add") == 2
    assert capsys.readouterr().err == (
        "Running on the CPU needs tilebook, which is not installed:"
        " download the wheel from the book's chapter 00, and run"
        ' `python -m pip install "./tilebook-0.1.0-py3-none-any.whl[kernels]"`.\n'
    )
