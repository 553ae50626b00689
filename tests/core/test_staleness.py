"""A measurement is stale when the code that took it changes, and only then."""

import shutil

import pytest

from tilebook.core import paths, staleness
from tilebook.core.examples import Script

NAME = "ch13_gemm.py"


@pytest.mark.parametrize(
    ("module", "old", "new", "stale"),
    [
        ("timing", "filler.max()", "pass", True),
        ("guards", "> 2**30", "> 2**29", True),
        ("cases", "torch.randn(M", "torch.zeros(M", True),
        ("timing", "# Reading this", "# To read this", False),
        ("cases", "def matrices(", "def unused(): ...\ndef matrices(", False),
        ("command_line", "time it beside", "measure it beside", False),
    ],
)
def test_an_edit_of_the_harness(tmp_path, module, old, new, stale):
    record = staleness.hashes(Script(paths.EXAMPLES / NAME))
    shutil.copytree(paths.EXAMPLES / "_harness", tmp_path / "_harness")
    script = Script(shutil.copy(paths.EXAMPLES / NAME, tmp_path / NAME))
    file = tmp_path / "_harness" / f"{module}.py"
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")
    assert staleness.is_stale(record, script) == stale


def test_a_released_record_is_judged_by_its_script():
    script = Script(paths.EXAMPLES / NAME)
    assert not staleness.is_stale({"source_hash": script.hash}, script)
    assert staleness.is_stale({"source_hash": "0"}, script)


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        ("ladders/hopper_gemm.yml", "T.wait_wgmma(1)", "T.wait_wgmma(0)", True),
        ("ladders/hopper_gemm.yml", "STAGES, PANEL = 3, 16", "STAGES, PANEL = 3, 8", True),
        ("programs.yml", "{wgmma: false,", "{wgmma: true,", True),
        ("ch17_hopper_ladder.py", "def pipelined(", "def pipelined(unused, ", True),
        ("ch17_hopper_ladder.py", "def two_roles(", "def two_roles(unused, ", False),
        ("ladders/hopper_gemm.yml", "# the producer", "# the warp that loads", False),
        ("ladders/softmax.yml", "kept: int = 3", "kept: int = 2", False),
    ],
)
def test_an_edit_of_a_ladder(tmp_path, file, old, new, stale):
    folder = shutil.copytree(paths.EXAMPLES, tmp_path / "examples")
    script = Script(folder / "ch17_each_step_gemm.py")
    record = staleness.hashes(script)
    text = (folder / file).read_text("utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new), "utf-8")
    assert staleness.is_stale(record, script) == stale
