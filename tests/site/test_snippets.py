"""The files that a page tells its reader to save, used as the page says."""

import json
import shlex
import shutil
import subprocess

import pytest
import yaml

from tilebook.cli import main
from tilebook.core.paths import DOCS
from tilebook.recording import forks

SNIPPETS = DOCS / "snippets"


def test_the_pytest_file_passes_and_fails_without_the_padding(tmp_path):
    shutil.copytree(SNIPPETS, tmp_path, dirs_exist_ok=True)
    done = forks.python(["-m", "pytest", "-q", "test_my_kernels.py"], tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr

    kernels = tmp_path / "my_kernels.py"
    kernels.write_text(kernels.read_text().replace("padding: int = 1", "padding=0"))
    done = forks.python(["-m", "pytest", "-q", "test_my_kernels.py", "-k", "A100"], tmp_path)
    assert done.returncode == 1
    assert "32-way bank conflict" in done.stdout


def test_the_workflow_is_valid_and_its_last_step_passes(tmp_path, monkeypatch, require_program):
    subprocess.run([require_program("actionlint"), SNIPPETS / "kernels.yml"], check=True)
    workflow = yaml.safe_load((SNIPPETS / "kernels.yml").read_text())
    shutil.copy(SNIPPETS / "my_kernels.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(workflow["jobs"]["no-gpu"]["steps"][-1]["run"])[1:]) == 0


def test_the_tiny_model_learns_as_it_does_on_pytorchs_kernels(tmp_path):
    shutil.copy(SNIPPETS / "train.py", tmp_path)
    (tmp_path / "text").write_bytes(
        "Ünïcode, a BOM and CRLF are only bytes.\r\n".encode("utf-16") * 9
    )
    options = ["--cpu", "--steps", "4", "--text", "text", "--save", "runs.json"]
    done = forks.python(["train.py", *options], tmp_path)
    assert done.returncode == 0, done.stderr
    runs = json.loads((tmp_path / "runs.json").read_text())
    ours = runs["ours"]["losses"]
    assert ours == pytest.approx(runs["float32"]["losses"], abs=0.02)
    assert ours[-1] < ours[0] - 0.5
