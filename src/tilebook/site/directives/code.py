"""Code from the example scripts."""

import difflib
from typing import Any

from tilebook.site.context import Context
from tilebook.site.directives import directive
from tilebook.site.excerpt import GAP, Excerpt


@directive
def listing(
    context: Context, example: str, symbol: str | None = None, body: bool = False, **cut: Any
) -> str:
    """A function, class or constant of an example; with `body`, a function without its header."""
    script = context.script(example)
    text = script.text_of(symbol, body) if symbol else script.source
    return Excerpt(**cut).fence(text, "python", script.path.name)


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
    **cut: Any,
) -> str:
    """How one function of an example differs from another."""
    script = context.script(example)
    changes = unified(script.text_of(before, body), script.text_of(after_, body), around)
    return Excerpt(**cut).fence(changes, "diff", f"{before} → {after_}")


@directive
def script(context: Context, example: str) -> str:
    """A link to an example's page."""
    return f"[`{context.script(example).path.name}`]({context.link(f'examples/{example}.md')})"
