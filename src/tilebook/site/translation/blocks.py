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
from markdown.util import BLOCK_LEVEL_ELEMENTS

# A "label" cannot hold Markdown, and so cannot be marked as untranslated.
Kind = Literal["paragraph", "heading", "label"]
Translate = Callable[[str, Kind], str]

_DIRECTIVE = re.compile(r"\{\{\s.*?\s\}\}", re.DOTALL)
_FENCE = re.compile(r" *(`{3,}|~{3,})[^`]*$")
_HEADING = re.compile(r"( *#{1,6} +)(.*?)(?: +#+)?(?: +\{([^{}]*)\})? *$")
_UNDERLINE = re.compile(r" *(?:(=)+|-+) *$")
_CONTAINER = re.compile(r' *(?:!!!|\?\?\?\+?|===[+!]*) +[\w"]')
_TITLED = re.compile(r'( *(?:!!!|\?\?\?\+?|===[+!]*)[ \w-]* ")(.*)(" *)$')
_SUMMARY = re.compile(r"( *<summary>)(.*)(</summary>)$")
_ITEM = re.compile(r" *(?:(?:[-*+]|\d+\.|:) +)+")
_QUOTE = re.compile(r"( *)> ?")
_HTML = re.compile(rf" *</?(?:{'|'.join(BLOCK_LEVEL_ELEMENTS)})\b")
# Blank lines, attribute lists, rules, displayed maths and the definitions of links.
_STRUCTURE = re.compile(r" *(?:$|\{[ :#.][^{}]*\} *$|([-*_]) ?(?:\1 ?){2,}$|\$\$|\[[^\]]+\]: )")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]+$")
_CELL = re.compile(rf"(?:{_DIRECTIVE.pattern}|`[^`]*`|\\\||[^|])+")
_ID = re.compile(r"(?<!\S)#([\w.-]+)")


def _lines(markdown: str) -> list[str]:
    return _DIRECTIVE.sub(lambda m: " ".join(m[0].splitlines()), markdown).split("\n")


def _continues(line: str) -> bool:
    """Whether a line belongs to the paragraph above it."""
    opens = (_FENCE, _HEADING, _CONTAINER, _ITEM, _QUOTE, _HTML, _STRUCTURE)
    return not line.lstrip().startswith("<!--") and not any(each.match(line) for each in opens)


class _Walk:
    def __init__(self, markdown: str, translate: Translate, anchors: set[str] | None) -> None:
        self.rest, self.translate, self.anchors = _lines(markdown)[::-1], translate, anchors

    def __iter__(self) -> Iterator[str]:
        depth = 0  # how many lists, admonitions and tabs are open
        while self.rest:
            line = self.rest.pop()
            level = (len(line) - len(line.lstrip())) // 4 if line.strip() else depth
            if level > depth and not _FENCE.match(line):
                yield line  # indented code
                continue
            depth = level + bool(_CONTAINER.match(line) or _ITEM.match(line))
            yield from self._block(line, self.rest[-1] if self.rest else "")

    def _block(self, line: str, following: str) -> Iterator[str]:
        text = line.strip()
        if fence := _FENCE.match(line):
            yield re.sub(r'(?<=title=")[^"]+', lambda m: self._quoted(m[0], "label"), line)
            yield from self._through(re.compile(f" *{fence[1]} *$"))
        elif text.startswith("$$") and text.count("$$") == 1:
            yield from (line, *self._through(re.compile(r".*\$\$")))
        elif text.startswith("<!--"):
            yield from (line, *(() if "-->" in line else self._through(re.compile(".*-->"))))
        elif quote := _QUOTE.match(line):
            inner = (_QUOTE.sub("", each, count=1) for each in (line, *self._while(_QUOTE)))
            body = translated("\n".join(inner), self.translate, self.anchors)
            yield from (f"{quote[1]}> {each}" for each in body.split("\n"))
        elif heading := _HEADING.match(line):
            yield self._heading(*heading.groups(""))
        elif titled := _TITLED.match(line) or _SUMMARY.match(line):
            yield titled[1] + self._quoted(titled[2], "heading") + titled[3]
        elif _STRUCTURE.match(line) or _CONTAINER.match(line):
            yield line
        elif _HTML.match(line):
            yield line.replace(text, self.translate(text, "label"))
        elif _TABLE_RULE.match(following):
            yield from (
                _CELL.sub(self._cell, row) for row in (line, *self._while(re.compile(r" *\S")))
            )
        elif underline := _UNDERLINE.match(following):
            self.rest[-1] = line.replace(text, f"{'#' if underline[1] else '##'} {text}")
        else:
            yield self._paragraph(line)

    def _while(self, pattern: re.Pattern[str]) -> Iterator[str]:
        while self.rest and pattern.match(self.rest[-1]):
            yield self.rest.pop()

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
        item = _ITEM.match(first)
        start = item[0] if item else first.removesuffix(first.lstrip())
        broken = re.sub(r" {2,}\n *", "<br>", "\n".join(lines).removeprefix(start))
        text = re.sub(r" *\n *", " ", broken).strip()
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
