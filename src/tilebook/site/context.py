"""What a directive knows about the page that it is expanded on."""

import hashlib
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape
from mkdocs.utils import get_relative_url

from tilebook.core.examples import Script
from tilebook.core.records import Records

log = logging.getLogger("mkdocs.plugins.tilebook")


def _with_code(text: str) -> Markup:
    """Text in which only `code` means anything."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _breakable(name: str) -> Markup:
    """A name that a narrow column may break after a dot, or between the words of a CamelCase."""
    return Markup(re.sub(r"(?<=\.)|(?<=[a-z]{3})(?=[A-Z][a-z])", "<wbr>", str(escape(name))))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tilebook.site"),
        autoescape=jinja2.select_autoescape(["html", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"with_code": _with_code, "breakable": _breakable}
    return environment


def template(name: str, /, **values: object) -> str:
    """Fill in a file of `templates/`. Values are escaped in HTML and SVG."""
    return _templates().get_template(name).render(values)


class Html(str):
    """A finished block of HTML. Markdown leaves it alone, however deep it is nested."""

    def held(self) -> str:
        """The block as one word, which `release_html` turns back after Markdown has run."""
        key = hashlib.sha256(self.encode()).hexdigest()  # every later step would scan a long word
        _HELD[key] = self
        return f"tilebookhtml{key}lmthkoobelit"


class Verbatim(str):
    """Markdown that is already in the page's language."""


_HELD: dict[str, str] = {}


def release_html(page: str, translate: Callable[[str], str] = str) -> str:
    held = r"(?:<p>)?tilebookhtml([0-9a-f]*)lmthkoobelit(?:</p>)?"
    return re.sub(held, lambda word: translate(_HELD[word[1]]), page)


@dataclass(frozen=True)
class Context:
    docs: Path
    page: str  # the page's source, relative to `docs`
    headline_gpu: str  # the GPU whose figures the prose quotes
    language: str = "en"

    @property
    def records(self) -> Records:
        return Records(self.docs / "recorded")

    def script(self, example: str) -> Script:
        path = self.docs / "examples" / f"{example}.py"
        if path.with_suffix("").is_dir():
            return Script(path)
        if not path.is_file():
            raise LookupError(f"there is no example named {example!r}")
        return _script(path, path.stat().st_mtime_ns)

    def link(self, target: str) -> str:
        """The path from this page's source to a file under `docs`, for a Markdown link."""
        return get_relative_url(target, self.page)


@cache
def _script(path: Path, _modified: int) -> Script:
    return Script(path)
