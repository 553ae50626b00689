"""Tell a function that makes a kernel from any other, without calling it."""

import ast
import functools
import inspect
import linecache
import re
import types
from typing import Any

from tilebook.compiler.sources import Sources

_DECORATORS = ("prim_func", "jit")


def _last_name(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def defines_kernel(node: ast.AST) -> bool:
    """Whether this is a `def` under @T.prim_func or @tilelang.jit, or a call of T.prim_func."""
    if isinstance(node, ast.FunctionDef):
        return any(_last_name(each) in _DECORATORS for each in node.decorator_list)
    return isinstance(node, ast.Call) and _last_name(node) == "prim_func"


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[int, ast.FunctionDef]:
    """The functions in a file, by their first line."""
    return {
        min(each.lineno for each in (node, *node.decorator_list)): node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef)
    }


def is_factory(value: Any, sources: Sources, _visiting: tuple[Any, ...] = ()) -> bool:
    """Whether a function of the user's defines a kernel, or returns what such a function does."""
    if not isinstance(value, types.FunctionType | functools._lru_cache_wrapper):
        return False
    function = inspect.unwrap(value)
    if not isinstance(function, types.FunctionType) or function in _visiting:
        return False
    code = function.__code__
    if not sources.is_users(code.co_filename):
        return False
    tree = _definitions("".join(linecache.getlines(code.co_filename))).get(code.co_firstlineno)
    for node in (node for statement in (tree.body if tree else ()) for node in ast.walk(statement)):
        if defines_kernel(node):
            return True
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Call):
            callee = function.__globals__.get(getattr(node.value.func, "id", ""))
            if is_factory(callee, sources, (*_visiting, function)):
                return True
    return False


def const_names(source: str) -> list[str]:
    """The sizes that a function's text declares with T.const."""
    declarations = re.findall(r"""\.const\(\s*["']([^"']*)["']""", source)
    return [name for names in declarations for name in re.findall(r"\w+", names)]
