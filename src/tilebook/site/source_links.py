"""Turn `tl:path::symbol` links into links to that line of TileLang's pinned release."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tilebook.core import records
from tilebook.site.context import log

REPOSITORY = "https://github.com/tile-ai/tilelang"
LINK = re.compile(r"\]\(tl:([^)\s]+)\)")


def _unknown(what: str, name: str, known: list[str]) -> LookupError:
    close = [k for k in known if k.endswith(f".{name}")] or difflib.get_close_matches(name, known)
    return LookupError(f"{what} {name!r}" + f"; did you mean {' or '.join(close)}?" * bool(close))


@dataclass(frozen=True)
class SourceIndex:
    version: str
    files: dict[str, dict[str, int]]

    @classmethod
    def load(cls, path: Path) -> "SourceIndex":
        index = records.read(path)
        return cls(index["version"], index["files"])

    def resolve(self, reference: str) -> tuple[str, str]:
        """Return the URL and a tooltip for `folder/`, `path` or `path::symbol`."""
        path, _, symbol = reference.partition("::")
        is_folder = path.endswith("/") and any(name.startswith(path) for name in self.files)
        if path not in self.files and not (is_folder and not symbol):
            raise _unknown(f"TileLang {self.version} has no file", path, list(self.files))
        symbol = symbol.replace("::", ".")
        if symbol and symbol not in self.files[path]:
            raise _unknown(f"{path} does not define", symbol, list(self.files[path]))
        line = self.files[path][symbol] if symbol else None
        where = f"{path}, line {line}" if line else path
        if path.startswith("3rdparty/"):  # a submodule's files have no URL under the tag
            return f"{REPOSITORY}/tree/v{self.version}/3rdparty", f"{where}, in the TVM submodule"
        url = f"{REPOSITORY}/{'tree' if is_folder else 'blob'}/v{self.version}/{path}"
        return url + f"#L{line}" * bool(line), where

    def link(self, markdown: str, page: str, say: Callable[[str], str] = str) -> str:
        def replace(match: re.Match[str]) -> str:
            try:
                url, tooltip = self.resolve(match[1])
            except LookupError as error:
                log.warning(f"{page}: {error}")
                return f"]({REPOSITORY})"
            return f']({url} "{say(tooltip) if " " in tooltip else tooltip}")'

        return LINK.sub(replace, markdown)
