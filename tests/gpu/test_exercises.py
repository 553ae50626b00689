"""Every exercise's solution passes on a GPU, and a wrong answer is diagnosed there too."""

import subprocess
import sys

import pytest
import torch

if not torch.cuda.is_available():
    pytest.skip("needs a GPU; the A100 workflow runs these", allow_module_level=True)

from tilebook.exercises.attempts import edited, saved
from tilebook.exercises.check import check
from tilebook.exercises.skeletons import EXERCISES, exercise_files

SOLUTIONS = EXERCISES / "solutions"


def test_the_script_finds_the_gpu():
    command = [sys.executable, SOLUTIONS / "01_axpy.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "on the GPU" in done.stdout
    assert "compiles to a cubin for sm_80" in done.stdout


@pytest.mark.parametrize("path", exercise_files(SOLUTIONS)[::-1], ids=lambda path: path.stem)
def test_a_solution_passes(path, tmp_path):
    report = check(saved(tmp_path / path.name, path.read_text("utf-8")), "cuda", until=None)
    assert {verdict.outcome for verdict in report.verdicts} == {"ok"}, report.text()


def test_an_unwritten_tail_is_diagnosed(tmp_path):
    path = SOLUTIONS / "02_ragged_tail.py"
    text = edited(path.read_text("utf-8"), "T.ceildiv(N, tile)", "N // tile")
    printed = check(saved(tmp_path / path.name, text), "cuda", until=None).text()
    assert "where  only the last tile\n       how    never written" in printed
