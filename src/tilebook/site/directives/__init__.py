"""The functions that a page may call. Every module here is imported, and registers its own."""

from collections.abc import Callable
from typing import TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])
REGISTRY: dict[str, Callable[..., object]] = {}


def directive(function: _Function) -> _Function:
    """Make a function callable from a page. Its first argument, the Context, is supplied."""
    if function.__name__ in REGISTRY:
        raise ValueError(f"two directives are named {function.__name__}")
    REGISTRY[function.__name__] = function
    return function
