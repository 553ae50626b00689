"""Turn LaTeX into MathML when the site is built, so that a page needs no script or font for it."""

import html
import re

from latex2mathml.converter import convert

# What pymdownx.arithmatex leaves in a page in its generic mode.
MARKED = re.compile(
    r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>([，。；：、）]?)', re.DOTALL
)


def mathml(latex: str, block: bool) -> str:
    maths = convert(latex.strip(), display="block" if block else "inline")
    if unknown := re.search(r"<mi>(\\\w+)</mi>", maths):
        raise ValueError(f"unknown LaTeX command {unknown[1]} in {latex.strip()!r}")
    return f'<div class="wide maths" tabindex="0">{maths}</div>' if block else maths


def render_maths(page: str) -> str:
    def replace(match: re.Match[str]) -> str:
        maths = mathml(html.unescape(match[2]), match[1] == "div")
        # A line may break after a formula, but must not start with Chinese punctuation.
        return f'<span class="unbroken">{maths}{match[3]}</span>' if match[3] else maths

    return MARKED.sub(replace, page)
