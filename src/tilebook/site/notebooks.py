"""Make what mkdocs-jupyter renders look and behave like the rest of the book.

Its page carries JupyterLab's stylesheet and loads MathJax and Mermaid from other hosts. Only the
cells are kept, and their Markdown goes through the book's own renderer.
"""

from collections.abc import Callable
from pathlib import Path

import nbformat
from selectolax.lexbor import LexborHTMLParser, LexborNode

from tilebook.site.context import template


def _code_cell(cell: LexborNode, number: int, say: Callable[[str], str]) -> str:
    source = cell.css_first(".highlight-ipynb pre")
    parts = (
        [f'<div class="highlight"><pre><code>{source.inner_html}</code></pre></div>']
        if source
        else []
    )
    for output in cell.css(".jp-OutputArea-output"):
        for unwanted in output.css("script, style"):
            unwanted.decompose()
        for image in output.css("img"):
            image.attrs["alt"] = say(f"The figure that cell {number} draws")
        parts.append(f'<div class="cell-output wide" tabindex="0">{output.inner_html}</div>')
    return "".join(parts)


def restyle(
    rendered: str,
    path: Path,
    render_markdown: Callable[[str], str],
    say: Callable[[str], str] = str,
) -> str:
    code_cells = LexborHTMLParser(rendered).css(".jp-Notebook > .jp-CodeCell")
    drawn = (_code_cell(cell, number, say) for number, cell in enumerate(code_cells, start=1))
    cells = [
        next(drawn) if cell.cell_type == "code" else render_markdown(cell.source)
        for cell in nbformat.read(path, as_version=4).cells
    ]
    return template(
        "notebook.html", cells=cells, file=path.name, label=say(f"Download {path.name}")
    )
