"""Code from the example scripts."""

import ast
import difflib
from collections.abc import Mapping, Sequence
from typing import Any

from tilebook.site.context import Context
from tilebook.site.directives import directive
from tilebook.site.excerpt import GAP, Excerpt
from tilebook.site.settling import settled

Given = Mapping[str, object]


@directive
def listing(
    context: Context,
    example: str,
    symbol: str | None = None,
    body: bool = False,
    given: Given | None = None,
    **cut: Any,
) -> str:
    """A function, class or constant of an example; with `body`, a function without its header."""
    script = context.script(example)
    text = script.text_of(symbol, body) if symbol else script.source
    text = settled(text, given) if given else text
    return Excerpt(**cut).fence(text, "python", script.path.name)


@directive
def constant_rows(context: Context, example: str, symbol: str, form: str) -> list[list[str]]:
    """A constant that maps tuples to tuples of numbers, as the rows of a table."""
    constant = ast.literal_eval(context.script(example).text_of(symbol).partition("=")[2].strip())
    return [[*map(str, key), *map(form.format, values)] for key, values in constant.items()]


def unified(before: str, after: str, around: int) -> str:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=around, lineterm="")
    changes = [f" {GAP}" if line.startswith("@@") else line for line in list(lines)[3:]]
    if not changes:
        raise ValueError("the two texts are the same")
    return "\n".join(changes)


@directive
def diff(
    context: Context,
    example: str,
    before: str,
    after_: str,
    body: bool = False,
    around: int = 2,
    given: Sequence[Given] = ({}, {}),
    **cut: Any,
) -> str:
    """How one function of an example differs from another, or from itself with other arguments."""
    texts = (context.script(example).text_of(symbol, body) for symbol in (before, after_))
    old, new = (settled(text, values) for text, values in zip(texts, given, strict=True))
    changes = unified(old, new, around)
    return Excerpt(**cut).fence(changes, "diff", f"{before} → {after_}")


@directive
def script(context: Context, example: str) -> str:
    """A link to an example's page."""
    return f"[`{context.script(example).path.name}`]({context.link(f'examples/{example}.md')})"


@directive
def snippet(context: Context, name: str, **cut: Any) -> str:
    """A whole file of `docs/snippets/`, for a reader to save."""
    path = context.docs / "snippets" / name
    language = {".py": "python", ".yml": "yaml"}[path.suffix]
    title = f"From {name}" if {"start", "end", "lines"} & cut.keys() else f"Save as {name}"
    return Excerpt(title=title, **cut).fence(path.read_text("utf-8"), language)
