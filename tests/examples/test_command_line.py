"""The example contract, tried on downloads that run alone in an empty folder."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile

import _harness
import pytest

from tilebook.core.definitions import Library
from tilebook.core.examples import Script, all_scripts
from tilebook.core.paths import EXAMPLES, ROOT
from tilebook.recording import forks
from tilebook.site.downloads import has_folder, standalone, whole_harness, zipped

HARNESS = Script(EXAMPLES / "_harness.py")
BARE = ("-S",)  # Python with no installed package


def download(folder, name="ch01_vector_add", edit=lambda text: text):
    script = Script(EXAMPLES / f"{name}.py")
    if has_folder(script):
        zipfile.ZipFile(io.BytesIO(zipped(script, HARNESS))).extractall(folder)
        return folder / name / script.path.name
    path = folder / script.path.name
    path.write_text(edit(standalone(script, HARNESS)), encoding="utf-8")
    return path


def run(path, *arguments, python=(), **environment):
    done = subprocess.run(
        [sys.executable, *python, path.name, *arguments],
        cwd=path.parent,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": ""} | environment,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_forked(path, *arguments):
    """For a test that is not about what the script imports."""
    done = forks.python([path.name, *arguments], path.parent)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_0_a_download_compiles_and_emits(tmp_path):
    def first_kernel_only(text):  # each costs a call of nvcc, and the records have all three
        return re.sub(r'(?m)^example.kernel\(".*\n', "", text)

    script = download(tmp_path, edit=first_kernel_only)
    done = run(script, "--static-only", "--arch", "sm_90a", "--emit", "an out/dir")
    assert done.returncode == 0, done.stdout
    emitted = tmp_path / "an out" / "dir" / "vector_add"
    assert emitted.with_suffix(".cubin").read_bytes().startswith(b"\x7fELF")
    assert ".target sm_90a" in emitted.with_suffix(".ptx").read_text()
    assert "__global__" in emitted.with_suffix(".cu").read_text()


def test_0_an_unzipped_lab_runs_alone(tmp_path):
    done = run_forked(download(tmp_path, "ch04_lab_decoder_block"), "--static-only")
    assert done.returncode == 0, done.stdout
    assert "root mean square" in done.stdout


def test_1_a_false_claim_and_a_kernel_that_does_not_compile(tmp_path):
    def spoil(text):
        text = re.sub(r'example.kernel\("odd_length.*\n', "", text)
        return text.replace("threads=256", "threads=128").replace('{"N": 4096}', '{"tile": "x"}')

    done = run_forked(download(tmp_path, edit=spoil), "--static-only")
    assert done.returncode == 1
    assert "FAIL runs 256 threads a block" in done.stdout
    assert "FAIL whole_tiles: " in done.stdout


# TileLang's C back end stands in for the GPU, so that a real kernel is judged by its values.
ON_THE_CPU = """
import sys, _harness, tilelang, tilelang.language as T, torch
_harness.use_gpu = lambda wanted, supported: "sm_80"
torch.cuda.get_device_name = lambda: "CPU"
make = _harness.Case.make
_harness.Case.make = lambda case, device: make(case, "cpu")

def adder(count, sign):
    @T.prim_func
    def main(A: T.Tensor((9,), "float32"), B: T.Tensor((9,), "float32"), C: T.Tensor((9,), "float32")):
        with T.Kernel(1):
            for i in T.serial(count):
                C[i] = A[i] + sign * B[i]
    kernel = tilelang.compile(main, target="c")
    def add(a, b):
        kernel(a, b, c := torch.empty(9))
        return c
    return add

example = _harness.Example(None)
for label, count, sign in [("right", 9, 1), ("short", 8, 1), ("minus", 9, -1)]:
    case = _harness.Case(label, lambda: [torch.randn(9), torch.randn(9)])
    example.check(adder(count, sign), torch.add, [case])
sys.exit(example.main())
"""  # noqa: E501


def test_1_a_wrong_kernel(tmp_path):
    (tmp_path / "wrong.py").write_text(ON_THE_CPU)
    (tmp_path / "_harness.py").write_text(whole_harness(Library()))
    done = run_forked(tmp_path / "wrong.py")
    assert done.returncode == 1
    assert "ok   right" in done.stdout
    assert "FAIL short: NaN or an unwritten element at (8,)" in done.stdout
    assert re.search(r"FAIL minus: .* first at \(0,\)", done.stdout)


SANITIZING = """
import os, sys, threading, _harness, torch
os.environ["TILEBOOK_SANITIZING"] = "1"
_harness.use_gpu = lambda wanted, supported: "sm_80"
torch.cuda.get_device_name = lambda: "CPU"
torch.cuda.synchronize = lambda: None
make = _harness.Case.make
_harness.Case.make = lambda case, device: make(case, "cpu")

def launch(x):
    print("launched", len(x), "in", threading.current_thread().name)

example = _harness.Example(None)
cases = [_harness.Case(str(size), lambda size=size: [torch.ones(size)]) for size in (3, 1, 2)]
example.check(launch, lambda x: sys.exit("the reference ran"), cases)
sys.exit(example.main())
"""


def test_under_the_sanitizer_one_thread_launches_each_case_and_no_reference(tmp_path):
    (tmp_path / "watched.py").write_text(SANITIZING)
    (tmp_path / "_harness.py").write_text(whole_harness(Library()))
    done = run_forked(tmp_path / "watched.py")
    assert done.returncode == 0, done.stdout + done.stderr
    launches = re.findall(r"launched (\d) in (.*)", done.stdout)
    assert launches == [(size, "MainThread") for size in "312"]


def test_2_a_missing_package_gets_one_sentence(tmp_path):
    done = run(download(tmp_path), "--static-only", python=BARE)
    assert done.returncode == 2
    fix = "python -m pip install torch==2.13.0 tilelang==0.1.16"
    assert done.stderr == f"torch is not installed: run `{fix}`.\n"


@pytest.mark.parametrize(
    "arguments",
    [["--arch", "sm_90"], ["--static-only", "--bench"], ["--emit", "ch01_vector_add.py"], ["-x"]],
)
def test_2_wrong_usage(tmp_path, arguments):
    done = run(download(tmp_path), *arguments, python=BARE)
    assert done.returncode == 2
    assert "error:" in done.stderr


def test_3_no_gpu(tmp_path):
    done = run_forked(download(tmp_path))
    assert done.returncode == 3
    assert done.stderr.count("\n") == 1
    assert "--static-only" in done.stderr


def test_with_no_nvcc_it_stops_at_cuda_and_says_so(tmp_path):
    options = ("--static-only", "--emit", "out", "--report", "report.json")
    done = run(download(tmp_path), *options, CUDA_HOME=str(tmp_path))
    assert done.returncode == 0
    assert "skip PTX and the cubin, because nvcc was not found: run `python -m pip" in done.stdout
    assert "ok   guards the last tile" in done.stdout
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".cu"}
    assert json.loads((tmp_path / "report.json").read_text())["skipped"] > 0


@pytest.mark.parametrize("script", all_scripts(), ids=lambda script: script.name)
def test_every_download_has_help_with_nothing_installed(tmp_path, script):
    done = run(download(tmp_path, script.name), "--help", python=BARE)
    assert done.returncode == 0
    assert script.description.splitlines()[0] in done.stdout


def test_the_fixes_install_what_the_project_pins():
    fixes = f"{_harness.INSTALL_NVCC} {_harness.INSTALL_NVDISASM} {_harness.INSTALL_TILELANG}"
    pinned = re.findall(r'"([\w-]+==[\d.]+)"', (ROOT / "pyproject.toml").read_text())
    assert sorted(re.findall(r"\S+==\S+", fixes)) == sorted(pinned)
