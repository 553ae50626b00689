"""Run the build of the Chinese edition, in a process of its own, beside the English one."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mkdocs.livereload import LiveReloadServer

LANGUAGE = "zh"  # and the folder of the site that it is built into
VARIABLE = "TILEBOOK_LANGUAGE"  # mkdocs.yml reads it


def folder(docs: Path, language: str = LANGUAGE) -> Path:
    return docs / "translations" / language


def start(config: Path, site: Path, strict: bool = True) -> "subprocess.Popen[bytes]":
    """Start to build. It prints only warnings and errors."""
    code = "import sys, logging, mkdocs.__main__ as m; logging.disable(logging.INFO); m.cli()"
    command = [sys.executable, "-c", code, "build", "--strict" if strict else "--no-strict"]
    return subprocess.Popen(
        [*command, "--config-file", str(config.resolve()), "--site-dir", str(site.resolve())],
        cwd=Path(__file__).parents[3],  # so that it imports this copy of the package
        env=os.environ | {VARIABLE: LANGUAGE, "NO_MKDOCS_2_WARNING": "1"},
    )


class Preview:
    """The edition under `tilebook serve`, built when a reader first asks for it after a change."""

    def __init__(self, server: LiveReloadServer, config: Path) -> None:
        self.server, self.config, self.stale = server, config, True
        self._site = tempfile.TemporaryDirectory(prefix="tilebook-")
        self._lock = threading.Lock()
        server.set_app(self._serve)

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if f"{environ['PATH_INFO']}/".startswith(f"{self.server.mount_path}{LANGUAGE}/"):
            with self._lock:
                if self.stale:
                    self.stale = False
                    print("Building the Chinese edition...", file=sys.stderr)
                    start(self.config, Path(self._site.name), strict=False).wait()
                # MkDocs empties its own folder on each rebuild, but does not follow a link.
                if not (link := Path(self.server.root, LANGUAGE)).is_symlink():
                    link.symlink_to(self._site.name)
        return self.server.serve_request(environ, start_response)
