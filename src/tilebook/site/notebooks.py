"""Make what mkdocs-jupyter renders look and behave like the rest of the book.

Its page carries JupyterLab's stylesheet and loads MathJax and Mermaid from other hosts. Only the
cells are kept, and their Markdown goes through the book's own renderer.
"""

from collections.abc import Callable
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup, Tag

from tilebook.site.context import template


def _code_cell(cell: Tag, number: int) -> str:
    source = cell.select_one(".highlight-ipynb pre")
    parts = (
        [f'<div class="highlight"><pre><code>{source.decode_contents()}</code></pre></div>']
        if source
        else []
    )
    for output in cell.select(".jp-OutputArea-output"):
        for unwanted in output.select("script, style"):
            unwanted.decompose()
        for image in output.select("img"):
            image["alt"] = f"The figure that cell {number} draws"
        parts.append(f'<div class="cell-output wide" tabindex="0">{output.decode_contents()}</div>')
    return "".join(parts)


def restyle(rendered: str, path: Path, render_markdown: Callable[[str], str]) -> str:
    code_cells = BeautifulSoup(rendered, "html.parser").select(".jp-Notebook > .jp-CodeCell")
    drawn = (_code_cell(cell, number) for number, cell in enumerate(code_cells, start=1))
    cells = [
        next(drawn) if cell.cell_type == "code" else render_markdown(cell.source)
        for cell in nbformat.read(path, as_version=4).cells
    ]
    return template("notebook.html", cells=cells, file=path.name)
