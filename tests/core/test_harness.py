"""The package loads the book's harness and examples, whatever a reader has by the same names."""

import sys
from types import ModuleType

import tilelang  # noqa: F401  (it adds its own folders to sys.path)

from tilebook.core import harness, status
from tilebook.recording import forks


def test_a_readers_own_modules_are_neither_used_nor_replaced(monkeypatch):
    theirs = {name: ModuleType(name) for name in ("_harness", "ch16_flash_attention")}
    for name, module in theirs.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.delitem(sys.modules, "tilebook._book.ch17_hopper_attention", raising=False)
    path = list(sys.path)

    example = harness.example("ch17_hopper_attention")
    assert example.Example is harness.module().Example
    assert example.reference is harness.example("ch16_flash_attention").reference
    assert {name: sys.modules[name] for name in theirs} == theirs
    assert sys.path == path


def test_an_examples_folder_of_parts_is_found_without_the_examples_on_the_path(tmp_path):
    program = """
import sys
from tilebook.core import harness
sys.path[:] = [each for each in sys.path if "examples" not in each]
assert harness.example("ch22_attention").hopper_batched
assert not [name for name in sys.modules if name.startswith("ch2")]
"""
    (tmp_path / "program.py").write_text(program)
    done = forks.python(["program.py"], tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_script_and_a_command_end_with_the_same_statuses():
    for name in ("PASSED", "FAILED", "MISSING", "NO_GPU"):
        assert getattr(harness.module(), name) == getattr(status, name)
