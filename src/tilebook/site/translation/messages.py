"""A message: some text, with a numbered blank such as {{1}} for each part that is not language.

In a paragraph that an author wrote, only the directives are blanks. In text that a directive made,
so are numbers, names, code and links' targets, since those change whenever a record does.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

HAN = "\u3400-\u9fff"
WIDE = f"{HAN}\u3000-\u303f\uff00-\uffef"  # with full-width punctuation
BLANK = re.compile(r"\{\{(\d+)\}\}")

_DIRECTIVE = r"\{\{(?:\s.*?\s|\d+)\}\}"  # or what would be taken for a blank
_CODE = r"(?P<ticks>`+).+?(?<!`)(?P=ticks)(?!`)"
_MATHS = r"(?<!\\)\$(?!\s)[^$]+(?<!\s)\$"
_TARGET = rf"(?<=\]\()(?:{_DIRECTIVE}|[^()\s]|\([^()]*\))+(?=[ )])"
_ATTRIBUTES = r"(?<![{\\])\{[ :#.][^{}]*\}"
_TAG = r"</?[a-zA-Z][^<>]*>"
_ELEMENT = r"<(?P<inline>code|kbd)\b[^>]*>.*?</(?P=inline)>"
_WORD = r"(?:[A-Za-z0-9_]|<wbr>|&#95;)+"
_NAME = rf"(?<![&#\w]){_WORD}(?:(?:[.×/]|,(?=\d{{3}})|-(?=\d)){_WORD})*[%×]?"
_IS_NAME = re.compile(r"[\d_.<]|[a-z][A-Z]")
_FILE_LINK = rf"\[`[^`]+`\]\([^()]+\)(?:{_ATTRIBUTES})?"
_OTHERS = (f"{_FILE_LINK}(?:, {_FILE_LINK})*", r"\{\w+\}", r"(?<![\w-])--[a-z][\w-]*")
_NOT_LANGUAGE = re.compile(
    "|".join((_DIRECTIVE, _ELEMENT, _CODE, _TARGET, _ATTRIBUTES, *_OTHERS, f"(?P<name>{_NAME})"))
)
# What a translation must keep. The first kind that fits at a place takes it, as in Markdown.
_KEPT = {
    "code": _CODE,
    "maths": _MATHS,
    "target": _TARGET,
    "directive": r"\{\{.*?\}\}|\{\{",
    "attributes": _ATTRIBUTES,
    "tag": _TAG,
    "reference": r"(?<=\])\[[^\]]*\]",
    "image": r"!(?=\[)",
    "bar": r"\|",
}
_ANY_KEPT = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KEPT.items()))
_KIND_NAMES = {"code": "the inline code", "target": "the link's target", "bar": "a table's"}
_UNITS = {"ms", "ns", "us"}


@dataclass(frozen=True)
class Message:
    text: str
    values: tuple[str, ...] = ()  # what fills {{1}}, {{2}} and so on

    @classmethod
    def written(cls, paragraph: str) -> "Message":
        return cls._blanked(paragraph, re.compile(_DIRECTIVE))

    @classmethod
    def generated(cls, sentence: str) -> "Message":
        return cls._blanked(sentence, _NOT_LANGUAGE)

    @classmethod
    def _blanked(cls, text: str, pattern: re.Pattern[str]) -> "Message":
        values: list[str] = []

        def blank(match: re.Match[str]) -> str:
            if match.lastgroup == "name" and not _IS_NAME.search(match[0]):
                return match[0]
            values.append(match[0])
            return f"{{{{{len(values)}}}}}"

        return cls(pattern.sub(blank, text), tuple(values))

    @property
    def has_words(self) -> bool:
        prose = re.sub(r"&#?\w+;", " ", _ANY_KEPT.sub(" ", self.text))
        return bool(set(re.findall("[A-Za-z][a-z]+|^A (?=[A-Z]{2})", prose)) - _UNITS)

    def filled(self, translation: str) -> str:
        return BLANK.sub(lambda blank: self.values[int(blank[1]) - 1], translation)


def _kept(text: str) -> Counter[tuple[str, str]]:
    return Counter((str(match.lastgroup), match[0]) for match in _ANY_KEPT.finditer(text))


def faults(english: str, translation: str) -> Iterator[str]:
    """What a translation has dropped or altered. It may reorder these parts, and repeat them."""
    before, after = _kept(english), _kept(translation)
    # Two prices can look like maths once the spaces between them have gone.
    prices = "$" in _ANY_KEPT.sub("", english)
    added = [part for part in after if part not in before and not (prices and part[0] == "maths")]
    for verb, parts in (("drops", before - after), ("adds", added)):
        for kind, text in parts:
            yield f"{verb} {_KIND_NAMES.get(kind, f'the {kind}')} {text}"
    if _unopened_links(translation) > _unopened_links(english):
        yield "has a link with no opening bracket"
    if _ANY_KEPT.sub("", translation).count("**") % 2 > _ANY_KEPT.sub("", english).count("**") % 2:
        yield "leaves ** open"


def _unopened_links(text: str) -> int:
    prose = _ANY_KEPT.sub("", text)
    return prose.count("]") - prose.count("[")


def blemishes(translation: str) -> Iterator[str]:
    """Where Chinese text lacks full-width punctuation, or a space beside Latin text."""

    def as_seen(match: re.Match[str]) -> str:
        return "x" if match.lastgroup in ("code", "maths", "directive") else ""

    seen = re.sub(r'\]\((?: ".*?")?\)|[\[*]', "", _ANY_KEPT.sub(as_seen, translation))
    rules = {
        "needs a space": f"[{HAN}][A-Za-z0-9]|[A-Za-z0-9%][{HAN}]",
        "needs full-width punctuation": f"[{HAN}](?: ?[,;:?!)]|\\(|\\.(?!\\w))|[,;:?!(] ?[{HAN}]",
    }
    for problem, pattern in rules.items():
        for match in re.finditer(pattern, seen):
            yield f"{problem} at {seen[max(match.start() - 4, 0) : match.end() + 4]!r}"


def sentences(text: str) -> list[str]:
    """Split generated text, which is put together from sentences that each recur."""
    hidden = re.sub(f"{_ELEMENT}|{_CODE}|\\[[^\\]]*\\]|{_TARGET}", _same_length, text)
    ends = [gap.span() for gap in re.finditer(r"(?<=[.?!])(?<!e\.g\.) +", hidden)]
    starts = [0, *(after for _, after in ends)]
    return [text[a:b] for a, b in zip(starts, [*(end for end, _ in ends), None], strict=True)]


def _same_length(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def closed_up(text: str) -> str:
    """Remove the spaces that joining Chinese pieces has left between them."""
    return re.sub(f"(?<=[{WIDE}]) +(?=[{WIDE}])|(?<=[，。；：？！、]) +", "", text)
