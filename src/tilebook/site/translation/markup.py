"""Find the text in generated HTML and SVG, and put other text in its place.

Everything else keeps its bytes. A text runs from one tag to the next, but takes in inline code.
"""

import html
import json
import re
from collections.abc import Callable
from typing import Any

# It is given HTML, and whether the place allows an element around it.
Translate = Callable[[str, bool], str]

_PIECE = re.compile(
    r"""(?P<data><script[ ]type="application/json">)(?P<json>.*?)(?=</script>)
    | <(?P<verbatim>pre|samp|script|style)\b.*?</(?P=verbatim)>
    | <(?P<kept>\w+)[^<>]*[ ]translate="no".*?</(?P=kept)>
    | (?P<text>(?:[^<]+|<wbr>|<(?P<inline>code|kbd)\b[^>]*>.*?</(?P=inline)>)+)
    | <(?P<closes>/?)(?P<tag>[\w!]*)[^<>]*>""",
    re.DOTALL | re.VERBOSE,
)
_READ_ATTRIBUTE = re.compile(r'( (?:alt|aria-label|data-sentence|placeholder|title)=")([^"]*)')
_LABEL = re.compile(r'( role="group" aria-label=")([^"]*)')  # of a listing, or of a part of one
_ONLY_TEXT_INSIDE = {"svg", "select", "title"}


def _strings(data: Any, translate: Callable[[str], str]) -> Any:
    """A figure's data. Its sentences, and the keys that its menus show, have spaces in them."""
    if isinstance(data, dict):
        return {_strings(key, translate): _strings(data[key], translate) for key in data}
    if isinstance(data, list):
        return [_strings(each, translate) for each in data]
    return translate(data) if isinstance(data, str) and " " in data else data


def as_script(data: object) -> str:
    """JSON that cannot end the element that it is in."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")


def translated(markup: str, translate: Translate) -> str:
    depth = 0  # of the elements that may hold only text

    def plain(text: str) -> str:
        return html.unescape(translate(html.escape(text, quote=False), False))

    def attribute(match: re.Match[str]) -> str:
        return match[1] + html.escape(plain(html.unescape(match[2])))

    def replace(piece: re.Match[str]) -> str:
        nonlocal depth
        if piece["data"]:
            return piece["data"] + as_script(_strings(json.loads(piece["json"]), plain))
        if piece["tag"] is not None:
            depth += (piece["tag"] in _ONLY_TEXT_INSIDE) * (-1 if piece["closes"] else 1)
            return _READ_ATTRIBUTE.sub(attribute, piece[0])
        if text := (piece["text"] or "").strip():
            readable = text.replace("&#39;", "'").replace("&#34;", '"')
            return piece[0].replace(text, translate(readable, depth == 0))
        if piece["verbatim"] == "pre":
            return _LABEL.sub(attribute, piece[0])
        return piece[0]

    return _PIECE.sub(replace, markup)
