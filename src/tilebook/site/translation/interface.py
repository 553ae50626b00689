"""Translate what surrounds the pages: the theme's settings, the navigation, and the scripts."""

import io
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from babel.messages.extract import extract_javascript
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.pages import Page
from selectolax.lexbor import LexborHTMLParser

from tilebook.report import diff
from tilebook.report.passes import catalogue
from tilebook.report.reading.fold import KINDS
from tilebook.site.translation.markup import as_script
from tilebook.site.translation.translator import Translator

CATALOGUE = "interface"
_EXPLORER_WORDS = '<script type="application/json" id="words">{}</script>'


def configure(config: MkDocsConfig, translator: Translator) -> None:
    language, say = translator.edition.language, translator.phrase
    config.theme["language"] = language
    config.site_name = say(config.site_name)
    config.site_description = say(config.site_description or "")
    config.copyright = say(config.copyright or "")
    config.mdx_configs.setdefault("toc", {})["permalink_title"] = say("Permanent link")
    for palette in config.theme.get("palette", []):
        palette["toggle"]["name"] = say(palette["toggle"]["name"])
    if config.site_url:
        config.site_url = f"{config.site_url.rstrip('/')}/{language}/"


def navigation(nav: object, translator: Translator) -> object:
    if isinstance(nav, list):
        return [navigation(item, translator) for item in nav]
    if isinstance(nav, dict):
        return {
            title if "_" in title else translator.phrase(title): navigation(item, translator)
            for title, item in nav.items()
        }
    return nav


def retitle_contents(page: Page, html: str) -> None:
    """mkdocs-jupyter makes a notebook's table of contents from the English file."""
    headings = {
        tag.id: tag.text().removesuffix("¶") for tag in LexborHTMLParser(html).css("h1, h2, h3")
    }
    entries = list(page.toc)
    for entry in entries:
        entry.title = headings.get(entry.id, entry.title)
        entries += entry.children


def _script_words(sources: Iterable[bytes], translator: Translator) -> dict[str, str]:
    """A translation of the first argument of each call of `_`."""
    words = {}
    for source in sources:
        for _, _, found, _ in extract_javascript(io.BytesIO(source), {"_": None}, (), {}):
            if text := found if isinstance(found, str) else found[0]:
                words[text] = translator.phrase(text)
    return words


def site_words(docs: Path, translator: Translator) -> str:
    """The module that `assets/say.js` reads."""
    scripts = (path.read_bytes() for path in sorted(docs.glob("assets/**/*.js")))
    return f"export default {as_script(_script_words(scripts, translator))};\n"


def explorer(page: str, translator: Translator) -> str:
    """A hosted explorer, with the words that its script shows and those that its data holds."""
    assets = sorted(files("tilebook.report.page").joinpath("assets").iterdir(), key=str)
    words = _script_words((a.read_bytes() for a in assets if a.name.endswith(".js")), translator)
    notes = (diff.UNCHANGED, diff.ONLY_FOLDED, diff.ONLY_HIDDEN, *KINDS)
    summaries = (entry.summary for entry in catalogue())
    words |= {text: translator.label(text) for text in (*notes, *summaries)}
    page = translator.html(page).replace(
        _EXPLORER_WORDS, _EXPLORER_WORDS.replace("{}", as_script(words))
    )
    return re.sub('(?<=<html lang=")en', translator.edition.language, page, count=1)
