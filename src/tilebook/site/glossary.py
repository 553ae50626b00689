"""The glossary's terms, and the tooltip that a page's first use of each one gets."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import yaml
from markdown.extensions.toc import slugify

PAGE = "C_glossary.md"
# A tooltip would be in the way in these elements, and in any tag's attributes.
_NOT_PROSE = r"<(?P<tag>a|abbr|code|pre|h[1-6]|label|math|summary|svg|script)\b.*?</(?P=tag)>"


@dataclass(frozen=True)
class Term:
    group: str
    term: str
    zh: str
    see: str
    meaning: str
    zh_meaning: str
    also: Sequence[str] = ()
    ambiguous: bool = False  # an everyday word, or one with several meanings
    keep: bool = False  # the Chinese edition writes it in English, as engineers say it

    @property
    def anchor(self) -> str:
        return slugify(self.term, "-")

    @property
    def spellings(self) -> list[str]:
        return [*([] if self.ambiguous else [self.term]), *self.also]

    def spellings_in(self, language: str) -> list[str]:
        """One character is part of too many other words, and two are if the term is ambiguous."""
        if language == "en" or self.keep:
            return self.spellings
        return [self.zh] * (len(self.zh) > 1 + self.ambiguous)

    def tip(self, language: str) -> str:
        other = self.zh if self.keep else self.term
        text = f"{self.meaning} ({self.zh})" if language == "en" else f"{other}：{self.zh_meaning}"
        return text.replace("`", "")


@lru_cache(maxsize=1)
def _load(path: Path, _modified: int) -> tuple[Term, ...]:
    groups = yaml.safe_load(path.read_text(encoding="utf-8"))
    return tuple(Term(group, **entry) for group, entries in groups.items() for entry in entries)


def terms(docs: Path) -> tuple[Term, ...]:
    path = docs / "glossary.yml"
    return _load(path, path.stat().st_mtime_ns) if path.is_file() else ()


def with_tooltips(page: str, known: Sequence[Term], glossary_url: str, language: str = "en") -> str:
    """Link the first use of each term in some HTML, unless the page defines it there in italics."""
    by_spelling = {
        start + spelling[1:]: term
        for term in known
        for spelling in term.spellings_in(language)
        for start in (spelling[0], spelling[0].upper())
    }
    if not by_spelling:
        return page
    longest_first = sorted(by_spelling, key=len, reverse=True)
    words = "|".join(r"\s+".join(map(re.escape, each.split())) for each in longest_first)
    # Chinese has no spaces, so only Latin letters can show that a word goes on.
    start, end = r"(?:(?<![\w./-])|(?=[^\0-~]))", r"(?:(?![\w/-])|(?<=[^\0-~]))"
    pattern = rf"{_NOT_PROSE}|<[^>]*>|(?a:{start})(?P<word>{words})s?(?a:{end})"
    seen: set[str] = set()

    def mark(match: re.Match[str]) -> str:
        term = by_spelling[" ".join(match["word"].split())] if match["word"] else None
        if term is None or term.term in seen:
            return match[0]
        seen.add(term.term)
        if page.endswith("<em>", 0, match.start()):
            return match[0]
        tip = html.escape(term.tip(language))
        link = f'<a class="term" href="{glossary_url}#{term.anchor}">'
        return f'{link}<abbr title="{tip}">{match[0]}</abbr></a>'

    return re.sub(pattern, mark, page, flags=re.DOTALL)
