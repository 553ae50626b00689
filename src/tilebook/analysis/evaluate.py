"""Evaluate an expression at many points at once: an index, or arithmetic on real numbers."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tilebook.adapter.ir import Node, callee, tirx

Values = Any  # a number or an array of them
Choice = Callable[[Node, Values, Values], Values]  # of a condition, and the values of its branches
Operations = dict[type | str, Callable[..., Values]]  # by a node's class, or by what it calls

_SHARED: Operations = {
    tirx.Add: operator.add,
    tirx.Sub: operator.sub,
    tirx.Mul: operator.mul,
    tirx.Min: np.minimum,
    tirx.Max: np.maximum,
    tirx.LT: operator.lt,
    tirx.LE: operator.le,
    tirx.GT: operator.gt,
    tirx.GE: operator.ge,
    tirx.EQ: operator.eq,
    tirx.NE: operator.ne,
}
_INTEGER: Operations = {
    **_SHARED,
    tirx.FloorDiv: operator.floordiv,
    tirx.FloorMod: operator.mod,
    tirx.Div: lambda a, b: (a - np.fmod(a, b)) // b,
    tirx.Mod: np.fmod,
    tirx.And: np.logical_and,
    tirx.Or: np.logical_or,
    tirx.Not: np.logical_not,
    tirx.Cast: lambda value: value,
    "likely": lambda value: value,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
}
_REAL: Operations = {
    **_SHARED,
    tirx.Div: operator.truediv,
    tirx.Cast: lambda value: value * 1.0,
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "log1p", "sqrt")},
    **{name: getattr(np, name) for name in ("fabs", "tanh", "sin", "cos", "floor", "ceil")},
    "pow": np.power,
    "erf": np.vectorize(math.erf),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


class NotAnIndex(Exception):
    """The expression is more than the evaluator knows. An index may not read memory."""


def _operands(node: Node) -> list[Node]:
    if isinstance(node, tirx.Call):
        return list(node.args)
    if isinstance(node, tirx.Select):
        return [node.condition, node.true_value, node.false_value]
    if isinstance(node, tirx.Cast):
        return [node.value]
    return [node.a] if isinstance(node, tirx.Not) else [node.a, node.b]


def evaluate(
    expression: Node,
    value_of: Callable[[Node], Values],
    *,
    real: bool = False,
    choose: Choice | None = None,
    other: Callable[[Node, Callable[[Node], Values]], Values] | None = None,
) -> Values:
    """`value_of` gives the value of each variable, and with `real` that of each load too.

    `choose` gives the value of a choice, in place of testing its condition. `other` gives that of
    any other node, and is passed the function that evaluates its parts. Raises NotAnIndex.
    """
    operations, number = (_REAL, np.float64) if real else (_INTEGER, np.int64)

    def visit(node: Node) -> Values:
        if isinstance(node, tirx.IntImm) or (real and isinstance(node, tirx.FloatImm)):
            return number(node.value)
        if isinstance(node, tirx.Var) or (real and isinstance(node, tirx.BufferLoad)):
            return value_of(node)
        kind = callee(node).lstrip("_") or type(node)
        if kind in (tirx.Select, "if_then_else"):
            test, *branches = _operands(node)
            if choose:
                return choose(test, *map(visit, branches))
            return np.where(visit(test), *map(visit, branches))
        if real and kind == "infinity":
            return np.float64(np.inf)
        if kind in operations:
            return operations[kind](*map(visit, _operands(node)))
        if other:
            return other(node, visit)
        raise NotAnIndex(type(node).__name__)

    with np.errstate(all="ignore"):
        return visit(expression)


def real_constant(expression: Node) -> float | None:
    """The value of an expression with no variables, such as minus infinity."""

    def refuse(_: Node) -> Values:
        raise NotAnIndex("not a constant")

    try:
        return float(evaluate(expression, refuse, real=True))
    except NotAnIndex:
        return None
