"""Import the examples and their harness, which live with the book and not in the package.

They are loaded under `tilebook._book`, so `sys.path` stays as it was, and a reader's own
`_harness.py` or copy of an example is never mistaken for the book's.
"""

import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType

from tilebook.core import paths
from tilebook.core.examples import Script

_PACKAGE = "tilebook._book"
_LOADING = threading.RLock()


def _imported(name: str) -> ModuleType:
    with _LOADING:
        if _PACKAGE not in sys.modules:
            spec = ModuleSpec(_PACKAGE, None, is_package=True)
            spec.submodule_search_locations = [str(paths.EXAMPLES)]
            sys.modules[_PACKAGE] = module_from_spec(spec)
    return importlib.import_module(f"{_PACKAGE}.{name}")


def module(name: str = "") -> ModuleType:
    """The harness, or one of its modules, such as "cubin". This imports no torch."""
    return _imported(f"_harness.{name}".rstrip("."))


@contextmanager
def _known_as(name: str, ours: ModuleType) -> Iterator[None]:
    theirs, sys.modules[name] = sys.modules.get(name), ours
    try:
        yield
    finally:
        del sys.modules[name]
        if theirs:
            sys.modules[name] = theirs


def example(name: str) -> ModuleType:
    """An example, such as "ch13_gemm"."""
    with _LOADING:
        if loaded := sys.modules.get(f"{_PACKAGE}.{name}"):
            return loaded
        # While it runs, its own imports must find the book's copies by their plain names.
        script = Script(paths.EXAMPLES / f"{name}.py")
        with ExitStack() as stack:
            stack.enter_context(_known_as("_harness", module()))
            for sibling in script.siblings:
                stack.enter_context(_known_as(sibling.name, example(sibling.name)))
            for part in (part for each in (*script.siblings, script) for part in each.parts):
                plain = f"{part.path.parent.name}.{part.name}".removesuffix(".__init__")
                stack.enter_context(_known_as(plain, _imported(plain)))
            return _imported(name)
