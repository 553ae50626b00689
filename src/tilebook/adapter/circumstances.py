"""What an error's traceback shows, and its message leaves out: near names, wrong arguments."""

import difflib
import inspect
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

import tilelang.language as T

from tilebook.adapter.ir import tirx

_LANGUAGE = Path(T.__file__).resolve().parents[1]
_BUFFER, _SHAPE = "a buffer, or a slice of one", "a tuple of whole numbers"
_DTYPE, _SIZE = 'a dtype, such as "float32"', "a whole number for each axis"
# By the name of a parameter of the language's functions.
_WANTED = {
    "shape": _SHAPE,
    "dtype": _DTYPE,
    **dict.fromkeys(("src", "dst", "buffer", "out", "A", "B", "C"), _BUFFER),
    **dict.fromkeys(("extents", "blocks", "start", "stop"), _SIZE),
}
# What other libraries and languages call things, where the spelling does not lead to TileLang's.
_ELSEWHERE = {
    "axis": "dim",
    "num_threads": "threads",
    "stages": "num_stages",
    "dot": "gemm",
    "matmul": "gemm",
    "where": "if_then_else",
    "cdiv": "ceildiv",
    "maximum": "max",
    "minimum": "min",
    "sum": "reduce_sum",
    "zeros": "alloc_fragment",
    "load": "copy",
    "store": "copy",
    "inf": "infinity",
    "syncthreads": "sync_threads",
}


def _nearest(name: str, known: Iterable[str]) -> str:
    names = sorted(each for each in known if not each.startswith("_") and each != name)
    by_lower = {each.lower(): each for each in reversed(names)}
    if _ELSEWHERE.get(name) in names:
        return _ELSEWHERE[name]
    close = difflib.get_close_matches(name.lower(), by_lower, 1, cutoff=0.7)
    return by_lower[close[0]] if close else ""


def _is_fraction(value: Any) -> bool:
    is_expression = isinstance(value, tirx.PrimExpr)
    return isinstance(value, float) or (is_expression and "float" in str(value.dtype))


def _misfit(wanted: str, value: Any) -> str | None:
    """What a value is, if it surely is not what is wanted."""
    is_sequence = isinstance(value, tuple | list)
    if isinstance(value, tirx.Buffer):
        return None if wanted == _BUFFER else f"the buffer `{value.name}`"
    if isinstance(value, str):
        return None if wanted == _DTYPE else f'the dtype or string "{value}"'
    if wanted in (_SHAPE, _SIZE):
        for each in value if is_sequence else [value]:
            if _is_fraction(each):
                return f"the floating-point value {each}"
            if isinstance(each, tuple | list):
                return f"the tuple {tuple(each)}"
            if is_sequence and (found := _misfit(wanted, each)):
                return found
        return None
    if is_sequence or isinstance(value, int | float):
        return f"the {'tuple' if is_sequence else 'number'} {value}"
    is_arithmetic = isinstance(value, tirx.PrimExpr) and not isinstance(
        value, tirx.BufferLoad | tirx.Call | tirx.Var
    )
    return f"the value `{value}`" if is_arithmetic else None


def _signature(name: str) -> inspect.Signature | None:
    with suppress(AttributeError, TypeError, ValueError):
        signature = inspect.signature(getattr(T, name))
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        return inspect.Signature(bare)
    return None


def _wrong_argument(frames: list[FrameType]) -> Iterator[tuple[str, str]]:
    """In the outermost call of the language that has one."""
    for frame in frames:
        code = frame.f_code
        is_tensor = code.co_name == "__call__" and code.co_filename.endswith("proxy.py")
        name = "Tensor" if is_tensor else code.co_name
        if not Path(code.co_filename).resolve().is_relative_to(_LANGUAGE) or not hasattr(T, name):
            continue
        given = inspect.getargvalues(frame)
        for parameter in (each for each in (*given.args, given.varargs) if each in _WANTED):
            assert parameter is not None
            if got := _misfit(_WANTED[parameter], given.locals.get(parameter)):
                yield from (("operator", name), ("parameter", parameter), ("got", got))
                yield "wanted", _WANTED[parameter]
                return


def circumstances(error: BaseException) -> tuple[tuple[str, str], ...]:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    found = dict(_wrong_argument(frames))
    if isinstance(error, NameError) and error.name and frames:
        found["near"] = _nearest(error.name, [*frames[-1].f_locals, *frames[-1].f_globals])
        found["in_language"] = "yes" * (len(error.name) > 1 and hasattr(T, error.name))
    elif isinstance(error, AttributeError) and error.name and error.obj is not None:
        found["near"] = _nearest(error.name, dir(error.obj))
    elif isinstance(error, TypeError) and (call := re.match(r"(?:\w+\.)*(\w+)\(\) ", str(error))):
        name = "Tensor" if str(error).startswith("TensorProxy") else call[1]
        if signature := _signature(name):
            shown = [each for each in signature.parameters.values() if each.name != "annotations"]
            found["called"] = name
            found["signature"] = re.sub(r"<[^>]*>", "…", str(inspect.Signature(shown)))
            keyword = re.search(r"keyword argument '(\w+)'", str(error))
            found["near"] = _nearest(keyword[1], signature.parameters) if keyword else ""
    elif isinstance(error, AssertionError) and not str(error) and frames:
        found["asserted_in"] = frames[-1].f_code.co_name
    return tuple(found.items())
