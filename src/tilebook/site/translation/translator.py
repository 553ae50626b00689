"""Translate what one page shows. Whatever is asked for is noted, for the catalogues to list."""

import html
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tilebook.site.context import Html, Verbatim, log
from tilebook.site.measurements import STALE
from tilebook.site.translation import blocks, catalogues, markup, messages
from tilebook.site.translation.messages import Message

UNTRANSLATED = "<span class='untranslated' lang='en'>{}</span>"


class Edition:
    """A language, and its catalogues."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.language = folder, folder.name
        self.known = catalogues.load(folder)
        self.used: dict[str, dict[str, Message]] = {}

    def translator(self, name: str) -> "Translator":
        return Translator(self, name)

    def look_up(self, name: str, message: Message) -> str | None:
        is_new = message.text not in self.used.setdefault(name, {})
        self.used[name].setdefault(message.text, message)
        for home in (name, catalogues.COMMON):
            if translation := self.known.get(home, {}).get(message.text):
                faults = list(messages.faults(message.text, translation))
                if faults and is_new:
                    where = f"translations/{self.language}/{home}.po"
                    what = f"the translation of {message.text[:50]!r}"
                    log.warning(f"{where}: {what} {', and '.join(faults)}")
                return None if faults else translation
        return None


@dataclass
class Translator:
    edition: Edition
    catalogue: str
    anchors: set[str] = field(default_factory=set)

    def _message(self, message: Message, mark: bool, escape: bool = False) -> str:
        if not message.has_words:
            return message.filled(message.text)
        translation = self.edition.look_up(self.catalogue, message)
        if translation is None:
            english = message.filled(message.text)
            return UNTRANSLATED.format(english) if mark else english
        if escape:
            translation = html.escape(html.unescape(translation), quote=False)
        return message.filled(translation)

    def _written(self, text: str, kind: blocks.Kind) -> str:
        return self._message(Message.written(text), mark=kind != "label")

    def _generated(self, text: str, mark: bool, escape: bool = False) -> str:
        def line(text: str) -> str:
            pieces = []
            for sentence in messages.sentences(" ".join(text.split())):
                # The note stands apart, or a record that went stale would need new translations.
                pieces += [sentence.replace(f" {STALE}", "")] + [STALE] * (f" {STALE}" in sentence)
            parts = map(Message.generated, pieces)
            return messages.closed_up(" ".join(self._message(m, mark, escape) for m in parts))

        return "<br>".join(map(line, text.split("<br>")))

    def page(self, markdown: str, anchors: bool = True) -> str:
        """Markdown as its author wrote it, with its directives still to expand."""
        self.anchors |= blocks.explicit_anchors(markdown)
        return blocks.translated(markdown, self._written, self.anchors if anchors else None)

    def generated_page(self, markdown: str) -> str:
        def translate(text: str, kind: blocks.Kind) -> str:
            return self._generated(text, mark=kind != "label")

        self.anchors |= blocks.explicit_anchors(markdown)
        return blocks.translated(markdown, translate, self.anchors)

    def html(self, text: str) -> str:
        return markup.translated(text, partial(self._generated, escape=True))

    def value(self, value: object) -> object:
        """What a directive gave. Its HTML waits until the page is rendered."""
        if isinstance(value, str) and not isinstance(value, Html | Verbatim):
            return self.generated_page(value)
        return value

    def label(self, text: str) -> str:
        """Plain text that may have names and numbers in it."""
        return self._generated(text, mark=False)

    def phrase(self, text: str) -> str:
        """Plain text, taken whole. Any blanks in it are for a script to fill."""
        return self.edition.look_up(self.catalogue, Message(text)) or text
