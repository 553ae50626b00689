import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading

import pytest
from hypothesis import settings

settings.register_profile("book", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("book")


def _program(*names):
    """Find a program that pip cannot install. CI must have it; elsewhere its tests skip."""
    for name in names:
        if path := shutil.which(name):
            return path
    message = f"{names[-1].upper()} IS NOT INSTALLED, SO THIS WAS NOT CHECKED: see CONTRIBUTING.md"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


@pytest.fixture(scope="session")
def require_program():
    return _program


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chosen = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else None
    path = _program(*chosen or ["google-chrome", "chromium-browser", "chromium"])
    with sync_playwright() as playwright:
        instance = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield instance
        instance.close()


BUILD = """
import sys
from tilebook.cli import main
status = main(["build", "-o", sys.argv[1]])
heavy = {"torch", "tilelang", "tilebook.compiler.pipeline"} & set(sys.modules)
sys.exit(status or (f"the build imported {heavy}" if heavy else 0))
"""


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """The book, built strictly into a folder named `cookbook`."""
    site = tmp_path_factory.mktemp("host") / "cookbook"
    done = subprocess.run([sys.executable, "-c", BUILD, site], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return site


@pytest.fixture(scope="session")
def site_url(built_site):
    """Where the built book is served: under a sub-path, as on GitHub Pages."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=built_site.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/cookbook/"
        server.shutdown()
