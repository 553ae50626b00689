"""An example's function to import, as an ordinary module with no command line and no checks."""

import ast
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from tilebook.core.definitions import EXAMPLE, Library
from tilebook.core.modules import Import, Module
from tilebook.site.context import template
from tilebook.site.pasting import (
    Paste,
    Piece,
    heading,
    import_blocks,
    import_lines,
    in_order_of_import,
    joined,
    too_long,
)
from tilebook.site.whole_script import needed_at_once

TABLE = "kernels.yml"


@dataclass(frozen=True)
class Offer:
    """A module that a reader can take. Its `usage` begins `from MODULE import NAMES`."""

    usage: str
    module: str
    names: tuple[str, ...]

    @property
    def address(self) -> str:
        """Relative to the examples' folder."""
        return f"kernels/{self.module}.py"


def offers(folder: Path) -> dict[str, Offer]:
    """By the name of the example, for those that have a function to import."""
    table, found = folder / TABLE, {}
    usages = yaml.safe_load(table.read_text(encoding="utf-8")) if table.is_file() else {}
    for example, usage in usages.items():
        first = ast.parse(usage).body[0]
        if not (isinstance(first, ast.ImportFrom) and first.module):
            raise ValueError(f"{TABLE}: {example} must begin with `from MODULE import NAMES`")
        imported, _, calls = usage.strip().partition("\n")
        names = tuple(alias.name for alias in first.names)
        found[example] = Offer(f"import torch\n{imported}\n\n{calls}", first.module, names)
    return found


def _without_imports(piece: Piece, imports: set[Import]) -> Piece:
    """The harness imports torch inside its functions. This module has it at the top."""
    known = "|".join(map(re.escape, import_lines(imports)))
    return piece._replace(text=re.sub(rf"(?m)^(    ({known})\n)+\n", "", piece.text))


def kernel_alone(library: Library, main: Module, offer: Offer) -> str:
    reached = in_order_of_import(library, main, library.reachable(library.named(main, offer.names)))
    if any(each.names == (EXAMPLE,) for each in reached):
        raise ValueError(f"{', '.join(offer.names)} of {main.path.name} must not use `example`")
    paste = Paste(library, main, reached)
    imports = paste.imports(reached)
    own = [each for each in reached if each.module is main]
    ahead = {needed for each in own for needed in needed_at_once(library, each)}
    pieces = [paste.piece(each) for each in reached if each in ahead or each in own]
    if rest := [each for each in reached if each not in ahead and each not in own]:
        pieces += [heading("What it shares with the book's other kernels"), *map(paste.piece, rest)]
    if too_long(pieces):
        pieces.insert(0, Piece("# ruff: noqa: E501"))
    summary = (ast.get_docstring(main.tree) or "").partition("\n\n")[0]
    opening = template(
        "kernel_opening.py.jinja",
        script=main.path.name,
        summary=summary,
        usage=textwrap.indent(offer.usage, "    "),
        imports=import_blocks(imports),
    )
    return joined([Piece(opening), *(_without_imports(piece, imports) for piece in pieces)]) + "\n"
