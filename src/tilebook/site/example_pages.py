"""A page for each example, the listings that it links to, and an index of the pages."""

import re
from collections.abc import Sequence
from pathlib import Path

from tilebook.core.examples import Script
from tilebook.core.records import Records
from tilebook.site import downloads
from tilebook.site.context import template
from tilebook.site.excerpt import Excerpt
from tilebook.site.kernel_alone import offers

INDEX = "examples/index.md"
# Examples that do not belong to the chapter of their number: how the name starts, and the page.
ELSEWHERE = {
    "ch02_python_and_pytorch": "G_python_and_pytorch.md",
    "ch04_attention_by_hand": "H_attention_background.md",
    "ch04_lab_": "labs.md",
    "ch19_common_errors": "I_error_catalogue.md",
    "ch05_cheat_sheet": "A_tir_cheat_sheet.md",
    "ch05_background": "E_compiler_background.md",
    "ch11_eager": "F_eager_and_cute_dsl.md",
    "ch14_ecosystem": "D_ecosystem.md",
    "ch14_from_triton": "K_from_triton_and_cuda.md",
    "ch17_each_step_attention": "17_hopper_attention.md",
    "ch17_hopper_attention": "17_hopper_attention.md",
    "ch17_": "17_hopper.md",
}


def _chapter(docs: Path, script: Script) -> dict[str, str] | None:
    """The chapter that an example belongs to, if it has been written."""
    pages = (page for start, page in ELSEWHERE.items() if script.name.startswith(start))
    for page in docs.glob(next(pages, f"{script.name[2:4]}_*.md")):
        if title := re.search(r"^# (.+)", page.read_text(encoding="utf-8"), re.MULTILINE):
            return {"file": page.name, "title": title[1], "label": title[1].split()[0]}
    return None


def _as_text(docstring: str) -> str:
    """A docstring as Markdown in which only `code` and indented paragraphs mean anything."""

    def escape(match: re.Match[str]) -> str:
        return match[1] or f"&#{ord(match[0])};"

    def paragraph(text: str) -> str:
        if text.startswith(" ") and "{{" not in text:  # a directive would be expanded in a listing
            return Excerpt().fence(text, "text")
        return re.sub(r"(`[^`{]+`)|[<>&*_\[\]{}$|\\#]", escape, text)

    return "\n\n".join(map(paragraph, docstring.split("\n\n")))


def example_pages(docs: Path, scripts: Sequence[Script], headline_gpu: str) -> dict[str, str]:
    store = Records(docs / "recorded")
    pages, entries, offered = {}, [], offers(docs / "examples")
    for script in scripts:
        measured = store.measured(script.name)
        runs = [record["runs"] for record in measured if record["gpu"] == headline_gpu]
        listings: dict[str, dict[str, str]] = {arch: {} for arch in script.archs}
        for arch, files in listings.items():
            for path in sorted(store.folder(script.name, arch).glob("*")):
                if path.suffix not in (".json", ".txt"):  # .txt makes a browser show the file
                    files[path.name] = f"examples/{script.name}/{arch}/{path.name}.txt"
                    pages[files[path.name]] = path.read_text(encoding="utf-8")
        description = _as_text(script.description)
        entry = {
            "name": script.name,
            "summary": " ".join(description.partition("\n\n")[0].split()),
            "chapter": _chapter(docs, script),
            "kernel": offered.get(script.name),
        }
        entries.append(entry)
        pages[f"examples/{script.name}.md"] = template(
            "example.md",
            **entry,
            description=description,
            folder=downloads.has_folder(script) and downloads.file_name(script),
            siblings=[sibling.name for sibling in script.siblings],
            listings=listings,
            runs=runs[0] if runs else {},
            is_timed=any(record["rows"] for record in measured),
        )
    return {INDEX: template("examples_index.md", examples=entries), **pages}
