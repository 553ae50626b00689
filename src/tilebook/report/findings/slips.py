"""Diagnose the slips of someone who is new to the language. `slips.json` has their wordings."""

import ast
import re
from collections.abc import Callable, Mapping

from tilebook.core.trace import Message, Trace
from tilebook.report.findings import user_code
from tilebook.report.findings.clues import Clue, line_at

_SEVERAL_AXES = re.compile(r"\w+\.(?:Parallel|grid|Kernel)")
_ONE_AXIS = re.compile(r"range|\w+\.(?:[Ss]erial|Pipelined|[Uu]nroll|[Vv]ectorized)")
_OTHER_LIBRARY = re.compile(r"(?<![\w.])(?:math|np|numpy|torch|F)\.(\w+)(?=\()")
_FROM_A_LIBRARY = re.compile(r"TypeError: (?!'\w+' object (?:is not|does not))(?!.*\(\) missing)")
_EXPRESSIONS = ("BufferLoad", "Var", "Add", "Sub", "Mul", "Div", "Call", "Cast", "Max", "Min")
_NOT_A_SLIP = re.compile(r"\s*(?:raise|assert)\b")


def _counted(count: int) -> str:
    return f"{count} variable" + "s" * (count != 1)


def _miscounted(clue: Clue, message: Message, trace: Trace) -> Clue | None:
    """A loop or a launch round the line, whose names are not as many as its sizes."""
    for line, names, call in user_code.headers(clue.origin, trace):
        called, named = ast.unparse(call.func), len(getattr(names, "elts", [names]))
        if clue.origin is None or any(
            isinstance(each, ast.Starred | ast.Tuple) for each in call.args
        ):
            continue
        at, source = (clue.origin[0], line), trace.explanation.sources[clue.origin[0]].text
        # One name may hold all the variables, if it is then indexed or unpacked.
        name = re.escape(ast.unparse(names))
        if named == 1 and re.search(rf"\b{name}\[|\*{name}\b|= {name}$", source, re.MULTILINE):
            continue
        if _SEVERAL_AXES.fullmatch(called) and named != len(call.args):
            count = _counted(len(call.args))
            return clue.but("unlisted/variables", at, call=called, count=count, named=named)
        if _ONE_AXIS.fullmatch(called) and named > 1 and "unpack" in message.text:
            return clue.but("unlisted/one_variable", at, call=called, named=named)
    return None


def evident(clue: Clue, message: Message, trace: Trace) -> Clue | None:
    """A slip that the source or the arguments show, whatever error it led to while tracing."""
    line = line_at(clue.origin, trace)
    if not message.details or _NOT_A_SLIP.match(line) or message.undefined is not None:
        return _miscounted(clue, message, trace) if message.undefined else None
    if lost := user_code.rebinding(clue.origin, trace):
        at = clue.origin and (clue.origin[0], lost[1])
        return clue.but("unlisted/rebound", at, name=lost[0], line=lost[1])
    if miscounted := _miscounted(clue, message, trace):
        return miscounted
    if "got" in clue.values:
        is_fraction = "floating-point" in clue.values["got"]
        return clue.but("unlisted/fraction" if is_fraction else "unlisted/wrong_argument")
    if "gemm" in clue.values.get("asserted_in", ""):
        return clue.but("unlisted/gemm_rank")
    call = _OTHER_LIBRARY.search(line)
    is_traced = user_code.plain_function(clue.origin, trace) is None
    if call and is_traced and message.foreign:
        clue = clue.but(function=call[0], instead=_counterpart(call[1]))
        if message.text.endswith(f"has no attribute '{call[1]}'"):
            return clue.but("unlisted/no_such_function")
        if _FROM_A_LIBRARY.match(message.text):
            return clue.but("unlisted/other_library")
    return None


def _counterpart(function: str) -> str:
    known = (
        "log",
        "log2",
        "exp2",
        "sqrt",
        "rsqrt",
        "tanh",
        "erf",
        "sin",
        "cos",
        "max",
        "min",
        "abs",
    )
    return f"T.{function if function in known else 'exp'}"


def _hinted(clue: Clue, _: Trace) -> Clue:
    near = clue.values.get("near")
    return clue.but(hint=f" The nearest name is `{near}`." if near else "")


def _undefined(clue: Clue, trace: Trace) -> Clue | None:
    name = clue.values["name"]
    if clue.origin and (line := user_code.postponed_annotation(name, clue.origin, trace)):
        return clue.but("future_annotations", (clue.origin[0], line))
    is_called = re.search(rf"(?<![\w.]){name}\(", line_at(clue.origin, trace))
    if clue.values.get("in_language") and is_called:
        return clue.but("unlisted/no_prefix")
    return (
        _hinted(clue, trace)
        if "traced" in clue.values or "T." in line_at(clue.origin, trace)
        else None
    )


def _call(clue: Clue, trace: Trace) -> Clue | None:
    """A function of the user's may have the name of one of the language's."""
    called = clue.values.get("called")
    is_theirs = any(f"def {called}(" in file.text for file in trace.explanation.sources)
    is_prefixed = f"T.{called}(" in line_at(clue.origin, trace)
    return _hinted(clue, trace) if called and (is_prefixed or not is_theirs) else None


def _attribute(clue: Clue, trace: Trace) -> Clue | None:
    is_written = f".{clue.values['name']}" in line_at(clue.origin, trace)
    if clue.values["type"] not in _EXPRESSIONS:
        return None
    return clue.but("unlisted/value_method" if is_written else "unlisted/no_extent")


def _buffer_method(clue: Clue, trace: Trace) -> Clue:
    """If the line has no such attribute, TileLang asked for it, of what it took for a value."""
    is_written = f".{clue.values['name']}" in line_at(clue.origin, trace)
    return clue if is_written else clue.but("unlisted/buffer_as_value")


def _reduction_axis(clue: Clue, _: Trace) -> Clue:
    """TileLang has already added the rank to a negative `dim`."""
    rank = len(re.findall(r"[^,()\[\] ][^,]*", clue.values["shape"]))
    return clue if 0 <= int(clue.values["dim"]) < rank else clue.but("unlisted/no_reduction_axis")


def _integer_operator(clue: Clue, trace: Trace) -> Clue:
    is_length = re.match(r"\s*(?:for|with) .*[^/]/[^/]", line_at(clue.origin, trace))
    return clue.but("unlisted/float_size", dtype="float") if is_length else clue


def _while_tracing(clue: Clue, _: Trace) -> Clue | None:
    return clue if "traced" in clue.values else None


DIAGNOSES: Mapping[str, Callable[[Clue, Trace], Clue | None]] = {
    "unlisted/undefined": _undefined,
    "unlisted/no_such_operator": _hinted,
    "unlisted/buffer_method": _buffer_method,
    "unlisted/attribute": _attribute,
    "unlisted/reduction_shape": _reduction_axis,
    "unlisted/integer_operator": _integer_operator,
    "unlisted/keyword": _call,
    "unlisted/missing_argument": _call,
    "unlisted/extra_argument": _call,
    "unlisted/python_number": _while_tracing,
    "unlisted/not_a_buffer": _while_tracing,
    "unlisted/bad_loop": _while_tracing,
    "unlisted/power": _while_tracing,
    "unlisted/at_sign": _while_tracing,
    "unlisted/not_called": _while_tracing,
    "unlisted/text_as_number": _while_tracing,
}
