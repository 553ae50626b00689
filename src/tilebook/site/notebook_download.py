"""A notebook as a reader downloads it: with nothing in its Markdown that only the site can read."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import write_file

from tilebook.site.context import release_html

_RELATIVE_LINK = re.compile(
    r"\[(?P<text>[^\]]+)\]\((?![a-z]+:|#)(?P<path>[^)#]+)(?P<anchor>[^)]*)\)"
)


def absolute_links(markdown: str, page: str, files: Files, site_url: str | None) -> str:
    """Point links at the hosted book. If the build does not know its address, keep their text."""

    def replace(link: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), link["path"]))
        target = files.get_file_from_path(path)
        if not (site_url and target):
            return link["text"]
        return f"[{link['text']}]({site_url.rstrip('/')}/{target.url}{link['anchor']})"

    return _RELATIVE_LINK.sub(replace, markdown)


def write(
    page: Page,
    expand: Callable[[str], str],
    files: Files,
    config: MkDocsConfig,
    say: Callable[[str], str] = str,
) -> None:
    """Put a notebook beside its page. `expand` resolves a cell's directives and `tl:` links."""
    source = Path(config.docs_dir, page.file.src_uri)
    notebook = nbformat.read(source, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    for cell in cells:
        text = release_html(expand(cell.source))
        cell.source = absolute_links(text, page.file.src_uri, files, config.site_url)
    book = f"[{config.site_name}]({page.canonical_url})" if config.site_url else config.site_name
    credit = (
        say("From {{1}}. {{2}}").replace("{{1}}", book).replace("{{2}}", config.copyright or "")
    )
    for cell in cells[:1]:  # under the title
        cell.source = cell.source.replace("\n\n", f"\n\n*{credit}*\n\n", 1)
    target = Path(page.file.abs_dest_path).with_name(source.name)
    write_file(f"{nbformat.writes(notebook)}\n".encode(), str(target))
