"""Paste definitions from several modules into one file, where each name keeps its meaning."""

import ast
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tilebook.core.definitions import Library, Symbol
from tilebook.core.modules import Definition, Import, Module

WIDTH = 100


class Piece(NamedTuple):
    text: str
    definition: Definition | None = None  # what the text came from, unless it is a heading


def comment(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def heading(title: str) -> Piece:
    return Piece(f"# ---- {title} ".ljust(WIDTH - 4, "-").rstrip())


def _is_block(piece: Piece) -> bool:
    node = piece.definition and piece.definition.node
    return isinstance(node, ast.FunctionDef | ast.ClassDef)


def _blank_lines(above: Piece, below: Piece, then: Piece) -> int:
    if _is_block(above) or _is_block(
        then if below.text.startswith("# ----") and not below.definition else below
    ):
        return 2
    if above.definition and below.definition and above.definition.module is below.definition.module:
        return int(not below.definition.module.lines[below.definition.span.start - 2].strip())
    return 1


def joined(pieces: Sequence[Piece]) -> str:
    """The pieces, as far apart as a formatter would put them."""
    pieces = [piece for piece in pieces if piece.text]
    text = [piece.text for piece in pieces[:1]]
    for above, below, then in zip(pieces, pieces[1:], [*pieces[2:], Piece("")], strict=False):
        text += [""] * _blank_lines(above, below, then) + [below.text]
    return "\n".join(text)


def in_order_of_import(
    library: Library, main: Module, some: Iterable[Definition]
) -> list[Definition]:
    place = {module: at for at, module in enumerate(library.imported_by(main))}
    return sorted(some, key=lambda each: (place[each.module], each.span.start))


def is_standard(item: Import) -> bool:
    return item.module.partition(".")[0] in sys.stdlib_module_names


def import_lines(imports: Iterable[Import]) -> list[str]:
    """One block of import statements, in isort's order. That puts TileLang before its TVM."""
    plain, names = [], defaultdict(list)
    for item in sorted(imports, key=lambda item: (item.module, item.alias or "")):
        alias = f" as {item.alias}" * bool(item.alias)
        if item.name is None:
            plain.append(f"import {item.module}{alias}")
        else:  # a name with an alias has a statement to itself
            names[item.module, item.alias].append(item.name + alias)
    for (module, _), some in names.items():
        some.sort(key=lambda n: (not (n.isupper() and n[1:]), not n[0].isupper(), n.lower()))
        line = f"from {module} import {', '.join(some)}"
        each = "".join(f"    {name},\n" for name in some)
        plain += (
            [line] if len(line) <= WIDTH - 4 else f"from {module} import (\n{each})".split("\n")
        )
    return plain


def import_blocks(imports: set[Import]) -> str:
    """The standard library's imports, then the others."""
    standard = set(filter(is_standard, imports))
    blocks = (import_lines(block) for block in (standard, imports - standard) if block)
    return "\n\n".join(map("\n".join, blocks))


class Paste:
    """The names of one file. `main` keeps its own, and a clashing one of another gets a suffix."""

    def __init__(self, library: Library, main: Module, definitions: Sequence[Definition]) -> None:
        self.library = library
        self.names: dict[Symbol, str] = {}
        uses = [
            (definition.module, name, meaning)
            for definition in sorted(definitions, key=lambda each: each.module is not main)
            for name, meaning in self._meanings(definition).items()
        ]
        # An import or a builtin cannot be renamed, and neither can anything that `main` names.
        taken: dict[str, tuple[Module, object]] = {}
        for module, name, meaning in uses:
            if isinstance(meaning, Symbol) and module is not main:
                continue
            if isinstance(meaning, Symbol):
                self.names.setdefault(meaning, name)
            identity = meaning if isinstance(meaning, Symbol) else _what_is_imported(meaning)
            other, theirs = taken.setdefault(name, (module, identity))
            if theirs != identity:
                files = f"{other.path.name} and {module.path.name}"
                raise ValueError(f"{files} both define {name}, so they cannot share a download")
        for _, _, symbol in uses:
            if isinstance(symbol, Symbol) and symbol not in self.names:
                name = next(name for name in self._choices(symbol) if name not in taken)
                self.names[symbol], taken[name] = name, (symbol.module, symbol)

    def _meanings(self, definition: Definition) -> dict[str, Symbol | tuple[Import, ...]]:
        own = {name: Symbol(definition.module, name) for name in definition.names}
        return self.library.meanings(definition) | own

    def _choices(self, symbol: Symbol) -> Iterable[str]:
        stem = "harness" if self.library.in_harness(symbol.module) else symbol.module.path.stem
        yield symbol.name
        for suffix in (stem.partition("_")[0], stem, f"{stem}_"):
            yield f"{symbol.name}_{suffix.upper() if symbol.name.isupper() else suffix}"

    def imports(self, definitions: Iterable[Definition]) -> set[Import]:
        """What these definitions import from outside the book."""
        meanings = (m for each in definitions for m in self.library.meanings(each).values())
        return {item for meaning in meanings if not isinstance(meaning, Symbol) for item in meaning}

    def lines(self, definition: Definition) -> dict[int, str]:
        """A definition's text by line number, with this file's names in it."""
        renamed = {
            name: self.names[meaning]
            for name, meaning in self._meanings(definition).items()
            if isinstance(meaning, Symbol) and self.names[meaning] != name
        }
        lines, node = dict(definition.lines), definition.node
        found = (mention.node for mention in definition.mentions if mention.node.id in renamed)
        for name in sorted(found, key=lambda name: -name.col_offset):
            line = lines[name.lineno].encode()  # a column counts bytes
            before, after = line[: name.col_offset].decode(), line[name.col_offset :].decode()
            if not after.startswith(name.id):  # before Python 3.12, in some f-strings
                where = f"{definition.module.path.name}:{name.lineno}"
                raise ValueError(f"{where}: another file of the download defines {name.id} too")
            lines[name.lineno] = before + renamed[name.id] + after.removeprefix(name.id)
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in renamed:
            new = rf"\1 {renamed[node.name]}"
            lines[node.lineno] = re.sub(r"^(def|class) \w+", new, lines[node.lineno])
        return lines

    def piece(self, definition: Definition) -> Piece:
        return Piece("\n".join(self.lines(definition).values()), definition)

    def by_module(self, definitions: Iterable[Definition]) -> list[Piece]:
        """The pieces of each module, under a heading made of its docstring's first sentence."""
        pieces, module = [], None
        for definition in definitions:
            if definition.module is not module:
                module = definition.module
                summary = (ast.get_docstring(module.tree) or module.path.name).partition("\n")[0]
                title = summary.partition(". ")[0].removesuffix(".")
                fits = len(title) < WIDTH - 8
                pieces.append(heading(title) if fits else Piece(comment(title)))
            pieces.append(self.piece(definition))
        return pieces


def _what_is_imported(imports: tuple[Import, ...]) -> object:
    """Equal for imports that bind the same object, as `import os` and `import os.path` do."""
    return {(i.module, i.name) if i.name or i.alias else (i.binds, None) for i in imports}


def too_long(pieces: Iterable[Piece]) -> bool:
    """A suffix on a name may push a line past the width."""
    return any(len(line) > WIDTH for piece in pieces for line in piece.text.split("\n"))
