import os
import shutil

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
