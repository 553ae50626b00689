"""A chapter's kernel as a whole program, from its imports to its check, with no harness."""

import ast
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import yaml

from tilebook.core.definitions import Library
from tilebook.core.examples import Script
from tilebook.core.modules import Import, read_module
from tilebook.site.pasting import Paste, Piece, import_blocks, in_order_of_import, joined
from tilebook.site.settling import settled

TABLE = "programs.yml"
USUAL_IMPORTS = {
    "math": Import("math"),
    "tilelang": Import("tilelang"),
    "T": Import("tilelang.language", alias="T"),
    "torch": Import("torch"),
    "cpu": Import("tilebook", "cpu"),
}
LAST_LINE = 'print("The kernel agrees with PyTorch.")'


@dataclass(frozen=True)
class Program:
    """A row of the table, whose opening comment says what each field holds."""

    example: str
    take: Sequence[str]
    call: str
    given: Mapping[str, object] = field(default_factory=dict)


@lru_cache(maxsize=1)
def _load(path: Path, _modified: int) -> dict[str, Program]:
    rows = yaml.safe_load(path.read_text(encoding="utf-8"))
    return {name: Program(**row) for name, row in rows.items()}


def programs(folder: Path) -> dict[str, Program]:
    """By the name of the file that the reader saves, without `.py`."""
    return _load(folder / TABLE, (folder / TABLE).stat().st_mtime_ns)


def _kernel(folder: Path, program: Program) -> tuple[str, set[Import]]:
    """The definitions that are taken, after those that they use, and what they all import."""
    library, script = Library(folder), Script(folder / f"{program.example}.py")
    main = read_module(script.path)
    roots = library.named(main, [name for name in program.take if "." not in name])
    reached = in_order_of_import(library, main, library.reachable(roots))
    if harness := [each.names[0] for each in reached if library.in_harness(each.module)]:
        raise ValueError(f"a whole program must not use the harness's {', '.join(harness)}")
    paste = Paste(library, main, reached)
    nested = [Piece(script.text_of(name)) for name in program.take if "." in name]
    text = re.sub(r"  # type: ignore.*", "", joined([*map(paste.piece, reached), *nested]))
    return settled(text, program.given), paste.imports(reached)


def whole_program(folder: Path, program: Program, gpu: bool) -> str:
    """With no GPU, the same call makes its tensors on the CPU, and the compiler is redirected."""
    kernel, imports = _kernel(folder, program)
    call = program.call.strip()
    if not gpu:
        on_cpu = call.replace(', device="cuda"', "")
        call = f"with cpu.redirected():\n{textwrap.indent(on_cpu, '    ')}"
    code = f"{kernel}\n\n\n{call}\n{LAST_LINE}"
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    imports |= {item for name, item in USUAL_IMPORTS.items() if name in used}
    gap = "\n" * (3 if kernel.startswith(("@", "def ")) else 2)
    return f"{import_blocks(imports)}{gap}{code}\n"
