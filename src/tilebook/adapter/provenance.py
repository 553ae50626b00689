"""Who raised an error, and which line of the user's is running."""

import inspect
import traceback
from dataclasses import replace
from pathlib import Path

import tilelang
import tvm_ffi

from tilebook.adapter import builder, messages
from tilebook.adapter.circumstances import circumstances
from tilebook.core.model import Origin
from tilebook.core.sources import Sources
from tilebook.core.trace import Message

_FOLDERS = [Path(package.__file__).resolve().parent for package in (tilelang, tvm_ffi)]


def caller(sources: Sources) -> Origin | None:
    """The innermost line of the user's on the stack."""
    frames = traceback.walk_stack(inspect.currentframe())
    origins = (sources.origin(frame.f_code.co_filename, line) for frame, line in frames)
    return next(filter(None, origins), None)


def _is_tilelangs(error: BaseException) -> bool:
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    # An error from C++ or Cython has frames of its own below the last one of Python's.
    python = [code for code in codes if code.co_filename.endswith((".py", "<string>"))]
    if not python or builder.is_users_assertion(python[-1]):
        return False
    return any(map(Path(python[-1].co_filename).resolve().is_relative_to, _FOLDERS))


def attributed(error: BaseException, sources: Sources) -> Message:
    """The error's message, marked if TileLang did not raise it."""
    details = circumstances(error) + (("traced", "yes"),) * is_from_tracing(error)
    message = messages.from_exception(error, sources)
    return replace(message, foreign=not _is_tilelangs(error), details=details)


def is_from_tracing(error: BaseException) -> bool:
    """Whether it was raised in a kernel's body, or by a function of TileLang's language."""
    codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    language = _FOLDERS[0] / "language"
    return any(
        builder.is_rewritten(code) or Path(code.co_filename).resolve().is_relative_to(language)
        for code in codes
    )


def keep_class_of(error: type[Exception]) -> None:
    """Let an error that is raised inside a pass keep its class on the way out."""
    tvm_ffi.register_error(error)
