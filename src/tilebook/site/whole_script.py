"""An example as one file that runs alone, in the order that reads best.

A script declares its claims and cases as it is imported, so those statements must follow the
harness. Everything else goes before it: the kernels, the functions that call them, the steps.
"""

import ast
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tilebook.core.definitions import Library, Symbol
from tilebook.core.modules import Definition, Import, Module, is_docstring, root_name
from tilebook.site.context import template
from tilebook.site.pasting import (
    WIDTH,
    Paste,
    Piece,
    heading,
    import_blocks,
    import_lines,
    in_order_of_import,
    is_standard,
    joined,
    too_long,
)

RULE = "# " + "=" * (WIDTH - 6)
HARNESS_TITLE = "The harness: the command line, and what compiles, checks and times the example"
CHECKS_TITLE = "The example's checks: its claims, its cases and its steps"
OPENING_IMPORTS = {Import("os"), Import("sys"), Import("unittest", "mock")}


@dataclass(frozen=True)
class WholeScript:
    """The three parts of the file, each ending in a newline."""

    example: str
    harness: str
    checks: str

    @property
    def text(self) -> str:
        return self.example + self.harness + self.checks


def _step_decorator(definition: Definition) -> ast.expr | None:
    """The `@example.step()` on top of a function, which can be called later instead."""
    node = definition.node
    if isinstance(node, ast.FunctionDef) and len(definition.module.defined[node.name]) == 1:
        for decorator in node.decorator_list[:1]:
            return decorator if root_name(decorator) == "example" else None
    return None


def _names_used_at_once(definition: Definition) -> set[str]:
    decorator = _step_decorator(definition)
    put_off = set(ast.walk(decorator)) if decorator else set()
    return {m.node.id for m in definition.mentions if not m.later and m.node not in put_off}


def needed_at_once(library: Library, definition: Definition) -> Iterator[Definition]:
    """The other definitions that may have to exist when this statement runs, nearest first."""
    module = definition.module
    meanings = [library.resolve(module, name) for name in sorted(_names_used_at_once(definition))]
    seen = {definition}
    for meaning in meanings:
        for needed in library.statements(meaning) if isinstance(meaning, Symbol) else ():
            if needed not in seen:
                seen.add(needed)
                yield needed
                meanings += library.meanings(needed).values()


def _after_the_harness(library: Library, definitions: Iterable[Definition]) -> set[Definition]:
    """What needs the harness as it runs, and what would otherwise overtake such a statement."""
    late, touched = set[Definition](), set[tuple[Module, str | None]]()
    for definition in definitions:
        changed = {(definition.module, name) for name in (*definition.names, *definition.extends)}
        if (
            isinstance(definition.node, ast.If)  # as `if __name__ == "__main__"` is
            or (changed & touched and not _step_decorator(definition))
            or any(
                library.in_harness(needed.module) or needed in late
                for needed in needed_at_once(library, definition)
            )
        ):
            late.add(definition)
            names = {*definition.names, *_names_used_at_once(definition)}
            touched |= {(definition.module, n) for n in names if n in definition.module.defined}
    return late


def _comments_above(definition: Definition) -> list[str]:
    """The comments that stand apart between a statement and the one before it."""
    module, start = definition.module, definition.span.start
    ends = [each.span[-1] for each in module.definitions] + [
        node.end_lineno or 0 for node in module.tree.body
    ]
    above = max((end for end in ends if end < start), default=0)
    return [line for line in module.lines[above : start - 1] if line.startswith("#")]


def _two_parts(
    paste: Paste, definitions: Sequence[Definition], late: set[Definition], main: Module
) -> tuple[list[Piece], list[Piece]]:
    """The pieces that go before the harness, and those that go after it."""
    before, after, title, module = list[Piece](), list[Piece](), None, main
    for definition in definitions:
        if definition.module is not module:
            module = definition.module
            title = heading(f"From {module.path.name}")
            if module.path.parent != main.path.parent:
                title = paste.by_module([definition])[0]
            elif module is main:
                title = heading("The script") if before else None
        lines, comments = paste.lines(definition), _comments_above(definition)
        if module.path.parent == main.path.parent and module is not main:
            comments = []  # they are about a sibling's neighbours, which may not be here
        if comments and comments[0].startswith("# ----"):
            title, comments = Piece("\n".join(comments)), []
        above = [*comments, ""] if comments else []
        if definition in late:
            after.append(Piece("\n".join([*above, *lines.values()]), definition))
            continue
        if decorator := _step_decorator(definition):
            span = range(decorator.lineno, (decorator.end_lineno or 0) + 1)
            call = "\n".join(lines.pop(number) for number in span).removeprefix("@")
            call, mark, remark = call.partition("  # ")
            name = paste.names[Symbol(module, definition.names[0])]
            statement = Definition(module, ast.Expr(decorator), span)
            after.append(Piece(f"{call}({name}){mark}{remark}", statement))
        before += [title] if title else []
        before.append(Piece("\n".join([*above, *lines.values()]), definition))
        title = None
    return before, after


def preamble(module: Module) -> str:
    """Its docstring, and any comments above its first import."""
    first = next((node for node in module.tree.body if not is_docstring(node)), None)
    if isinstance(first, ast.Import | ast.ImportFrom):
        return "\n".join(module.lines[: first.lineno - 1]).strip()
    end = module.tree.body[0].end_lineno if ast.get_docstring(module.tree) else 0
    return "\n".join(module.lines[:end])


def _is_preflight(piece: Piece) -> bool:
    node = piece.definition and piece.definition.node
    return isinstance(node, ast.Expr) and root_name(node.value) == "preflight"


def _preflight_first(pieces: list[Piece], main: Module, raise_after: bool) -> list[Piece]:
    """Run it before a sibling's declarations, and never go past it with stand-ins."""
    end = next(at for at, piece in enumerate(pieces, 1) if _is_preflight(piece))
    first = [
        piece for piece in pieces[:end] if piece.definition and piece.definition.module is main
    ]
    stop = [Piece("if import_error:\n    raise import_error")] * raise_after
    return [*first, *stop, *(piece for piece in pieces if piece not in first)]


def _banner(*lines: str) -> Piece:
    return Piece("\n".join([RULE, f"# {lines[0]}", RULE, *lines[1:]]))


def _assignments(names: Iterable[str], value: str) -> list[str]:
    """`a = b = value`, on as many lines as it takes."""
    rows = textwrap.wrap(" ".join(f"{name}~=" for name in names), WIDTH - len(value) - 5)
    return [f"{row.replace('~', ' ')} {value}" for row in rows]


def whole_script(library: Library, main: Module, parts: Sequence[Module] = ()) -> WholeScript:
    """`main` and its `parts` whole, with what they use of their siblings and of the harness."""
    roots = [definition for module in (main, *parts) for definition in module.definitions]
    reached = in_order_of_import(library, main, library.reachable(roots))
    harness = [each for each in reached if library.in_harness(each.module)]
    code = [each for each in reached if not library.in_harness(each.module)]
    late = _after_the_harness(library, code)
    # A sibling's code follows the example's own, unless the example needs it as it is imported.
    early = [each for each in roots if each not in late]
    ahead = {*roots, *late, *(n for each in early for n in needed_at_once(library, each))}
    code.sort(key=lambda each: each not in ahead)

    paste = Paste(library, main, reached)
    before, after = _two_parts(paste, code, late, main)
    imports, packages = paste.imports(code), set()
    if any(map(_is_preflight, after)):
        packages = {item for item in imports if not is_standard(item)}
        imports |= OPENING_IMPORTS if packages else set()
        after = _preflight_first(after, main, raise_after=bool(packages))

    shared = list(paste.by_module(harness))
    allowed = "# ruff: noqa: E402" + ", E501" * too_long(before + shared + after)
    more_imports = Piece(import_blocks(paste.imports(harness) - imports))
    middle = joined([_banner(HARNESS_TITLE, allowed), more_imports, *shared]) + "\n\n\n"

    def top(harness_line: int, checks_line: int) -> str:
        opening = template(
            "script_opening.py.jinja",
            preamble=preamble(main),
            harness_line=harness_line,
            checks_line=checks_line,
            imports=import_blocks(imports - packages),
            packages=import_lines(packages),
            stand_ins=_assignments(sorted({item.binds for item in packages}), "mock.MagicMock()"),
        )
        return joined([Piece(opening.strip()), *before]) + "\n\n\n"

    title_line = top(0, 0).count("\n") + 2
    end = joined([_banner(CHECKS_TITLE), *after]) + "\n"
    return WholeScript(top(title_line, title_line + middle.count("\n")), middle, end)
