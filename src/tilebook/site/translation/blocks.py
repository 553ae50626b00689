"""Find the text in a page's Markdown, and put other text in its place.

This reads the dialect of mkdocs.yml line by line. The parsers that report source positions know
only CommonMark, which would take the indented body of an admonition or a tab for code.
"""

import html
import re
from collections.abc import Callable, Iterator
from typing import Literal

from markdown import Markdown
from markdown.extensions.toc import slugify, unique

# A "label" cannot hold Markdown, and so cannot be marked as untranslated.
Kind = Literal["paragraph", "heading", "label"]
Translate = Callable[[str, Kind], str]

_DIRECTIVE = re.compile(r"\{\{\s.*?\s\}\}", re.DOTALL)
_FENCE = re.compile(r" *(`{3,})[^`]*$")
_HEADING = re.compile(r"( *#{1,6} +)(.*?)(?: +\{([^{}]*)\})? *$")
_TITLED = re.compile(r'( *(?:!!!|\?\?\?\+?|===)[ \w-]* ")(.*)(" *)$')
_SUMMARY = re.compile(r"( *<summary>)(.*)(</summary>)$")
_ITEM = re.compile(r" *(?:(?:[-*+]|\d+\.|:|>) +)*")
_STRUCTURE = re.compile(r" *(?:$|</?(?:div|details)\b|\{[ :#.][^{}]*\} *$|---+$|\$\$)")
_CELL = re.compile(rf"(?:{_DIRECTIVE.pattern}|`[^`]*`|\\\||[^|])+")
_ID = re.compile(r"(?<!\S)#([\w.-]+)")


def _lines(markdown: str) -> list[str]:
    return _DIRECTIVE.sub(lambda m: " ".join(m[0].splitlines()), markdown).split("\n")


def _continues(line: str) -> bool:
    """Whether a line belongs to the paragraph above it."""
    opens = (_FENCE, _HEADING, _TITLED, _SUMMARY, _STRUCTURE)
    starts_item = re.match(r" *(?:(?:[-*+]|\d+\.|:) |\|)", line)
    return not starts_item and not any(pattern.match(line) for pattern in opens)


class _Walk:
    def __init__(self, markdown: str, translate: Translate, anchors: set[str] | None) -> None:
        self.rest, self.translate, self.anchors = _lines(markdown)[::-1], translate, anchors

    def __iter__(self) -> Iterator[str]:
        while self.rest:
            line = self.rest.pop()
            if fence := _FENCE.match(line):
                yield re.sub(r'(?<=title=")[^"]+', lambda m: self._quoted(m[0], "label"), line)
                yield from self._through(re.compile(f" *{fence[1]} *$"))
            elif line.lstrip().startswith("$$") and line.count("$$") == 1:
                yield line
                yield from self._through(re.compile(r".*\$\$"))
            elif heading := _HEADING.match(line):
                yield self._heading(*heading.groups(""))
            elif titled := _TITLED.match(line) or _SUMMARY.match(line):
                yield titled[1] + self._quoted(titled[2], "heading") + titled[3]
            elif _STRUCTURE.match(line):
                yield line
            elif line.lstrip().startswith("|"):
                yield _CELL.sub(self._cell, line)
            else:
                yield self._paragraph(line)

    def _through(self, last: re.Pattern[str]) -> Iterator[str]:
        while self.rest:
            yield (line := self.rest.pop())
            if last.match(line):
                return

    def _quoted(self, text: str, kind: Kind) -> str:
        translation = self.translate(text, kind)
        return translation.replace('"', "”") if kind == "label" else translation

    def _cell(self, cell: re.Match[str]) -> str:
        text = cell[0].strip()
        return cell[0].replace(text, self.translate(text, "paragraph")) if text else cell[0]

    def _heading(self, marks: str, text: str, attributes: str) -> str:
        """It keeps the anchor that its English has."""
        if self.anchors is None:
            return marks + self.translate(text, "heading")
        if not _ID.search(attributes):
            plain = html.unescape(re.sub("<[^>]+>", "", Markdown().convert(f"# {text}")))
            attributes += f" #{unique(slugify(plain, '-'), self.anchors)}"
        return f"{marks}{self.translate(text, 'heading')} {{ {attributes.strip()} }}"

    def _paragraph(self, first: str) -> str:
        lines = [first]
        while self.rest and _continues(self.rest[-1]):
            lines.append(self.rest.pop())
        start = first[: len(first) - len(_ITEM.sub("", first, count=1))]
        text = " ".join(line.strip() for line in (first[len(start) :], *lines[1:]))
        translation = self.translate(text, "paragraph")
        return "\n".join(lines) if translation == text else start + translation


def explicit_anchors(markdown: str) -> set[str]:
    headings = filter(None, map(_HEADING.match, _lines(markdown)))
    return {found[1] for heading in headings if (found := _ID.search(heading[3] or ""))}


def translated(markdown: str, translate: Translate, anchors: set[str] | None) -> str:
    """The same blocks, with each text replaced.

    `anchors` holds the page's anchors so far, and gains these headings'. With None, they get none.
    """
    return "\n".join(_Walk(markdown, translate, anchors))
