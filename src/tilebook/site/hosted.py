"""The explorers that the site hosts, drawn from their records."""

import gc
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from tilebook.core import explorers, records, storage
from tilebook.core.model import Explanation
from tilebook.report.page import render
from tilebook.site.context import template


def url(name: str, arch: str) -> str:
    return f"explorers/{name}.{arch}.html"


@lru_cache(maxsize=16)
def _load(path: Path, _modified: int) -> Explanation:
    return storage.loads(records.read_text(path))


def explanation(docs: Path, name: str, arch: str) -> Explanation:
    path = docs / explorers.record_name(name, arch)
    if not path.is_file():
        raise LookupError(f"there is no explorer {name!r} for {arch}: run `make record`")
    return _load(path, path.stat().st_mtime_ns)


def recorded(docs: Path) -> dict[str, Path]:
    """The record of each explorer that has one, by its URL."""
    return {
        url(name, arch): path
        for name, explorer in explorers.EXPLORERS.items()
        for arch in explorer.archs
        if (path := docs / explorers.record_name(name, arch)).is_file()
    }


def pages(docs: Path) -> Iterator[tuple[str, str]]:
    back = ("../explain/", "The TileLang Cookbook")
    every = {Path(at): _load(path, path.stat().st_mtime_ns) for at, path in recorded(docs).items()}
    for address, shown in every.items():
        alike = (at for at in every if at.match(f"{address.name.partition('.')[0]}.*"))
        yield (
            str(address),
            render(shown, back, {at.name: every[at] for at in alike if at != address}),
        )


def with_switch(page: str, address: str, language: str) -> str:
    """An explorer, with a link to itself in the other edition."""
    link = template("explorer_switch.html", address=address, language=language)
    return page.replace("</header>", f"{link}\n</header>", 1)


def _pages_from_a_child(docs: Path) -> dict[str, str]:
    command = [sys.executable, "-m", __name__, str(docs)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the explorers could not be drawn:\n{done.stderr}")
    return dict(json.loads(done.stdout))


@lru_cache(maxsize=1)
def _drawing(docs: Path, _modified: tuple[int, ...]) -> Future[dict[str, str]]:
    return ThreadPoolExecutor(1).submit(_pages_from_a_child, docs)


def start_drawing(docs: Path) -> Future[dict[str, str]]:
    """Make `pages` on another core, while MkDocs renders the Markdown on this one."""
    modified = tuple(path.stat().st_mtime_ns for path in recorded(docs).values())
    return _drawing(docs.resolve(), modified)


if __name__ == "__main__":
    gc.disable()  # it ends as soon as it has drawn them
    sys.stdout.write(json.dumps(dict(pages(Path(sys.argv[1])))))
