"""Read the function round a line of the user's, for errors that leave no IR to read."""

import ast
import re
from collections.abc import Iterator

from tilebook.core.model import Origin
from tilebook.core.trace import Trace

_ALLOCATION = re.compile(r"\.(?:alloc_(?:shared|fragment|local)|empty)\(")
_ALIAS = re.compile(
    r"[A-Za-z_]\w*|.*\b(?:view|reshape|Tensor|make_tensor|match_buffer)\(.*|.*\bif\b.*\belse \w+"
)
_RUN_TIME_LOOP = re.compile(r"(?:range|T\.\w+)\(")
_TRACED = re.compile(r"\b(?:prim_func|macro|jit)\b")


def _function(origin: Origin | None, trace: Trace) -> ast.FunctionDef | None:
    """The innermost one round a line."""
    if origin is None:
        return None
    try:
        nodes = ast.walk(ast.parse(trace.explanation.sources[origin[0]].text))
    except SyntaxError:
        return None
    functions = (each for each in nodes if isinstance(each, ast.FunctionDef))
    around = (each for each in functions if each.lineno <= origin[1] <= (each.end_lineno or 0))
    return max(around, key=lambda each: each.lineno, default=None)


def _is_traced(function: ast.FunctionDef) -> bool:
    return any(_TRACED.search(ast.unparse(each)) for each in function.decorator_list)


def plain_function(origin: Origin | None, trace: Trace) -> str | None:
    """The name of the function round a line, unless it is a kernel or a macro."""
    function = _function(origin, trace)
    return function.name if function and not _is_traced(function) else None


def _above(origin: Origin | None, trace: Trace) -> list[ast.stmt | ast.arg]:
    """The statements and parameters of the kernel or macro round a line, down to that line."""
    function = _function(origin, trace)
    if origin is None or function is None or not _is_traced(function):
        return []
    nodes, line = ast.walk(function), origin[1]
    found = [each for each in nodes if isinstance(each, ast.stmt | ast.arg) and each.lineno <= line]
    return sorted(found, key=lambda each: each.lineno)


def _pairs(target: ast.expr, value: ast.expr) -> list[tuple[str, str]]:
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return [
            pair for each in zip(target.elts, value.elts, strict=False) for pair in _pairs(*each)
        ]
    return [(ast.unparse(target), ast.unparse(value))]


def buffer_alias(name: str, origin: Origin | None, trace: Trace) -> int | None:
    """The line of the last assignment to `name`, if that gave it another name's buffer."""
    buffers, line = set(), None
    for node in _above(origin, trace):
        if isinstance(node, ast.arg | ast.AnnAssign):
            if node.annotation and re.search("Tensor|Buffer", ast.unparse(node.annotation)):
                buffers.add(node.arg if isinstance(node, ast.arg) else ast.unparse(node.target))
        elif isinstance(node, ast.Assign):
            for target, value in _pairs(node.targets[0], node.value):
                if target == name:
                    line = node.lineno if value in buffers else None
                if value in buffers or _ALLOCATION.search(value):
                    buffers.add(target)
    return line


def appending_loop(name: str, origin: Origin | None, trace: Trace) -> int | None:
    """The line of a loop that the GPU runs, and in which the list `name`, made before it, grows."""
    line = None
    for node in _above(origin, trace):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            line = None
        elif isinstance(node, ast.For) and _RUN_TIME_LOOP.match(ast.unparse(node.iter)):
            grows = re.search(rf"\b{re.escape(name)}\.append\(", ast.unparse(node))
            line = node.lineno if grows else line
    return line


def rebinding(origin: Origin | None, trace: Trace) -> tuple[str, int] | None:
    """A name in the failing statement that was a buffer's, and the line that gave it a value."""
    above = [each for each in _above(origin, trace) if isinstance(each, ast.stmt)]
    buffers = {
        each.arg
        for each in _above(origin, trace)
        if isinstance(each, ast.arg)
        and each.annotation
        and "Tensor" in ast.unparse(each.annotation)
    }
    lost: dict[str, int] = {}
    for node in above[:-1]:
        for target, value in (
            _pairs(node.targets[0], node.value) if isinstance(node, ast.Assign) else ()
        ):
            if _ALLOCATION.search(value):
                buffers.add(target)
                lost.pop(target, None)
            elif target in buffers and not _ALIAS.fullmatch(value):
                lost[target] = node.lineno
    used = re.findall(r"\w+", ast.unparse(above[-1]).partition("\n")[0]) if above else []
    return next(((name, lost[name]) for name in used if name in lost), None)


def headers(origin: Origin | None, trace: Trace) -> Iterator[tuple[int, ast.expr, ast.Call]]:
    """The line, the names and the call of each loop and launch round a line, innermost first."""
    for node in reversed(_above(origin, trace)):
        if isinstance(node, ast.For | ast.With) and origin and origin[1] <= (node.end_lineno or 0):
            if isinstance(node, ast.For):
                names, call = node.target, node.iter
                if isinstance(call, ast.Call):
                    yield node.lineno, names, call
            else:
                for item in node.items:
                    if item.optional_vars and isinstance(item.context_expr, ast.Call):
                        yield node.lineno, item.optional_vars, item.context_expr


def postponed_annotation(name: str, origin: Origin | None, trace: Trace) -> int | None:
    """The line of an annotation that is kept as text, and names a local of a function round it."""
    try:
        tree = ast.parse(trace.explanation.sources[origin[0]].text if origin else "")
    except SyntaxError:
        return None
    imports = (ast.unparse(each) for each in tree.body if isinstance(each, ast.ImportFrom))
    are_postponed = any(re.match("from __future__ .*annotations", each) for each in imports)
    for outer in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
        if not origin or not outer.lineno <= origin[1] <= (outer.end_lineno or 0):
            continue
        nodes = list(ast.walk(outer))
        stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        if name not in stored | {n.arg for n in ast.walk(outer.args) if isinstance(n, ast.arg)}:
            continue
        for each in (n for n in nodes if isinstance(n, ast.arg) and n.annotation):
            assert each.annotation is not None
            is_text = are_postponed or isinstance(each.annotation, ast.Constant)
            if is_text and re.search(rf"\b{name}\b", ast.unparse(each.annotation)):
                return each.lineno
    return None


def ended_launch(name: str, origin: Origin | None, trace: Trace) -> int | None:
    """The line of the T.Kernel in which `name` was last set, if that has ended above `origin`."""
    line = None
    for node in _above(origin, trace):
        if origin and isinstance(node, ast.With) and ".Kernel(" in ast.unparse(node.items[0]):
            stores = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
            if name in map(ast.unparse, stores):
                line = node.lineno if (node.end_lineno or 0) < origin[1] else None
    return line
