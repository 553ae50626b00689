"""The explorers that the site hosts, drawn from their records."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tilebook import explorers, records
from tilebook.explain import storage
from tilebook.explain.model import Explanation
from tilebook.explain.page import render


def url(name: str, arch: str) -> str:
    return f"explorers/{name}.{arch}.html"


@lru_cache(maxsize=16)
def _load(path: Path, _modified: int) -> Explanation:
    return storage.loads(records.read_text(path))


@lru_cache(maxsize=16)
def _page(path: Path, modified: int) -> str:
    return render(_load(path, modified), back=("../explain/", "The TileLang Cookbook"))


def explanation(docs: Path, name: str, arch: str) -> Explanation:
    path = docs / explorers.record_name(name, arch)
    if not path.is_file():
        raise LookupError(f"there is no explorer {name!r} for {arch}: run `make record`")
    return _load(path, path.stat().st_mtime_ns)


def pages(docs: Path) -> Iterator[tuple[str, str]]:
    for name, explorer in explorers.EXPLORERS.items():
        for arch in explorer.archs:
            if (path := docs / explorers.record_name(name, arch)).is_file():
                yield url(name, arch), _page(path, path.stat().st_mtime_ns)
