"""Rewrite a kernel's expressions so that C++ gives them the values that a GPU would."""

import dataclasses
import math

from tvm import tirx

from tilebook.cpu import plain
from tilebook.cpu.context import Context
from tilebook.cpu.errors import Unsupported, refusal
from tilebook.cpu.memory import Array, dense_strides
from tilebook.cpu.plain import Buffer, Expr, Stmt
from tilebook.cpu.votes import VOTES

_ARITHMETIC = {
    tirx.Add: "add",
    tirx.Sub: "subtract",
    tirx.Mul: "multiply",
    tirx.Div: "divide",
    tirx.Min: "minimum",
    tirx.Max: "maximum",
}
_INTEGER_DIVISION = {
    tirx.Div: "truncdiv",
    tirx.Mod: "truncmod",
    tirx.FloorDiv: "floordiv",
    tirx.FloorMod: "floormod",
}
# C computes on these in 32 bits, and narrows a result only where it is stored or cast.
_NARROW = ("int8", "uint8", "int16", "uint16")
_HALVES = ("float16", "bfloat16")
_MAY_OVERFLOW = ("add", "subtract", "multiply", "shift_left", "bitwise_not")
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")
_LOGIC = (tirx.EQ, tirx.NE, tirx.LT, tirx.LE, tirx.GT, tirx.GE, tirx.And, tirx.Or)

# Operators by the C library's name for them, and then by their template's in `runtime.h`.
_LIBRARY = {
    **{name: name for name in ("exp", "exp2", "log", "log2", "log10", "log1p", "pow", "sqrt")},
    **{name: name for name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot")},
    **{name: name for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf")},
    **{name: name for name in ("floor", "ceil", "trunc", "nearbyint", "fmod", "copysign")},
    **{name: name for name in ("fma", "ldexp", "nextafter")},
    **{f"__{name}": name for name in ("exp", "log", "log2", "log10", "sin", "cos", "tan")},
    "round": "nearbyint",
    "round_ties_away_from_zero": "round",
}
_TEMPLATES = {
    **{name: name for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not")},
    **{name: name for name in ("shift_left", "shift_right", "popcount", "clz", "pow_of_int")},
    **{name: name for name in ("rsqrt", "sigmoid", "max_nan", "min_nan")},
    "fabs": "magnitude",
    "fmul": "multiply",
    "fast_rcp": "reciprocal",
    "exp10": "power_of_ten",
    "__exp10": "power_of_ten",
}
_ATOMICS = {
    "atomic_add": "add",
    "atomic_max": "maximum",
    "atomic_min": "minimum",
    "atomic_or": "bitwise_or",
    "atomic_store": "replace",
}


class Undefined(Unsupported):
    """A variable has no value here."""


def _step(node: Expr) -> str:
    return (
        plain.operator_name(node)
        if isinstance(node, tirx.Call)
        else _ARITHMETIC.get(type(node), "")
    )


def _is_promoted(node: Expr) -> bool:
    return str(node.dtype) in _NARROW and _step(node) in (*_MAY_OVERFLOW, *_BITWISE)


def _promoted(context: Context, node: Expr) -> Expr:
    """A narrow integer's value in an int32. Its low bits are right however it is computed."""
    if not _is_promoted(node):
        return plain.convert("int32", rewrite(context, node))
    operands = node.args if isinstance(node, tirx.Call) else (node.a, node.b)
    return apply(_step(node), "int32", *(_promoted(context, each) for each in operands))


def _operand(context: Context, node: Expr) -> Expr:
    """A value whose high bits count too, as they do in a comparison or a division."""
    if str(node.dtype) not in _NARROW:
        return rewrite(context, node)
    value, dtype = _promoted(context, node), plain.dtype_of(node)
    if not (context.parallel_axes and _is_promoted(node)):
        return value
    # The compiler may vectorize a parallel loop, and a vector is narrowed after every step.
    doubt = Unsupported(
        f"{node}, which overflows {dtype} in a T.Parallel loop (a GPU keeps the extra bits unless"
        " it vectorizes the loop, so cast the operands to int32),"
    )
    function = f"fitting<{plain.number_format(dtype)}>"
    return plain.call("int32", function, context.run, value, context.report(doubt))


def vector_safe(context: Context, value: Expr, before: str, after: str) -> Expr:
    """A value that is about to be converted, in a loop that the compiler may vectorize."""
    if before not in _HALVES or after not in _NARROW:
        return value
    doubt = Unsupported(
        f"converting a {before} that does not fit {after} (a GPU saturates it in a vector, and"
        " otherwise wraps it round, so clamp it first),"
    )
    function, wide = f"fitting<{plain.number_format(after)}>", plain.convert("int32", value)
    return plain.call("int32", function, context.run, wide, context.report(doubt))


def _operation(context: Context, template: str, dtype: str, operands: Expr) -> Expr:
    if dtype not in _NARROW:
        return apply(template, dtype, *_operands(context, operands))
    return plain.convert(dtype, apply(template, "int32", *_operands(context, operands)))


def _operands(context: Context, nodes: Expr) -> list[Expr]:
    return [_operand(context, node) for node in nodes]


def rewrite(context: Context, node: Expr) -> Expr:
    kind = type(node)
    if _is_promoted(node):
        return plain.convert(plain.dtype_of(node), _promoted(context, node))
    if isinstance(node, tirx.Var):
        return _variable(context, node)
    if kind is tirx.Call:
        return _call(context, node)
    if kind is tirx.BufferLoad:
        array = array_of(context, node.buffer)
        return array.load(array.offset(rewrite_all(context, node.indices)))
    if kind in (tirx.Ramp, tirx.Broadcast, tirx.Shuffle):
        raise Unsupported("a slice used as a vector of values")
    dtype = plain.dtype_of(node)
    if kind is tirx.IntImm:
        return node if dtype == "int32" else plain.constant(dtype, node.value)
    if kind is tirx.FloatImm:
        return plain.constant(dtype, node.value)
    if kind is tirx.Cast:
        narrows = dtype in _NARROW and node.dtype.bits <= node.value.dtype.bits
        value = (rewrite if narrows else _operand)(context, node.value)
        if context.parallel_axes:
            value = vector_safe(context, value, plain.dtype_of(node.value), dtype)
        return plain.convert(dtype, value)
    if kind is tirx.Not:
        return tirx.Not(rewrite(context, node.a))
    if kind is tirx.Select:
        parts = node.condition, node.true_value, node.false_value
        return tirx.Select(*rewrite_all(context, parts))
    if kind is tirx.NE and str(node.a.dtype) in _HALVES:  # on a GPU it is false for a NaN
        a, b = _operands(context, (node.a, node.b))
        return plain.call("bool", "less_or_greater", a, b)
    if kind in _LOGIC:
        return kind(*_operands(context, (node.a, node.b)))
    if kind in _INTEGER_DIVISION and not plain.is_float(dtype):
        return _operation(context, _INTEGER_DIVISION[kind], dtype, (node.a, node.b))
    if kind in _ARITHMETIC:
        return _operation(context, _ARITHMETIC[kind], dtype, (node.a, node.b))
    raise Unsupported(f"{kind.__name__} of {dtype} values")


def rewrite_all(context: Context, nodes: Expr) -> list[Expr]:
    return [rewrite(context, node) for node in nodes]


def apply(template: str, dtype: str, *operands: Expr) -> Expr:
    """One step of arithmetic, rounded to `dtype`."""
    result = plain.call(dtype, f"{template}<{plain.c_type(dtype)}>", *operands)
    return result if plain.held_as(dtype) == dtype else plain.convert(dtype, result)


def _variable(context: Context, node: Expr) -> Expr:
    if node in context.deferred:
        return rewrite(context, context.deferred[node])
    if node not in context.values:
        raise Undefined(f"the variable {node.name}, which has no value where it is used,")
    return context.values[node]


def _call(context: Context, node: Expr) -> Expr:
    name, arguments = plain.operator_name(node), list(node.args)
    if name in ("likely", "__ldg"):
        return rewrite(context, arguments[0])
    if name == "if_then_else":
        return tirx.Select(*rewrite_all(context, arguments))
    if name in VOTES:  # `check_votes` has shown that this thread speaks for the block
        return plain.convert("int32", plain.convert("bool", rewrite(context, arguments[-1])))
    if name == "infinity":
        return plain.constant(plain.dtype_of(node), math.inf)
    if name == "large_uint_imm":
        low, high = (int(part) for part in arguments)
        return plain.constant("uint64", (high << 32 | low) - (1 << 64))
    if name == "reinterpret":
        formats = (plain.number_format(plain.dtype_of(each)) for each in (node, arguments[0]))
        function = f"reinterpret<{', '.join(formats)}>"
        return plain.call(plain.dtype_of(node), function, rewrite(context, arguments[0]))
    if name in ("isnan", "isinf", "isfinite"):
        value = plain.convert("float64", rewrite(context, arguments[0]))
        return plain.convert("bool", plain.call("int32", f"__builtin_{name}", value))
    if name in _LIBRARY:
        dtype = plain.dtype_of(node)
        function = f"__builtin_{_LIBRARY[name]}" + "f" * (plain.held_as(dtype) == "float32")
        return plain.convert(dtype, plain.call(dtype, function, *rewrite_all(context, arguments)))
    if name == "shift_right":
        return _operation(context, name, plain.dtype_of(node), arguments)
    if name in _TEMPLATES:
        result = apply(
            _TEMPLATES[name], plain.dtype_of(arguments[0]), *rewrite_all(context, arguments)
        )
        return plain.convert(plain.dtype_of(node), result)
    if name == "atomic_load_elem_op":
        element = _pointee(arguments[0])
        array = dataclasses.replace(array_of(context, element.buffer), watch=())
        return array.load(array.offset(rewrite_all(context, element.indices)))
    if (atomic := name.removesuffix("_elem_op").removesuffix("_ret")) in _ATOMICS:
        if name.endswith("_ret_elem_op") and context.copies > 1:
            raise Unsupported(f"T.{atomic} with return_prev outside T.Parallel (thread-level code)")
        element = _pointee(arguments[0])
        array, offset = target(context, element.buffer, element.indices)
        return array.update(_ATOMICS[atomic], offset, rewrite(context, arguments[1]))
    if name in ("call_extern", "call_pure_extern"):
        function = arguments[0].value
        printing = function.startswith("debug_print")
        raise Unsupported("T.print" if printing else f"T.call_extern of {function} (CUDA code)")
    raise refusal(name.removesuffix("_elem_op"))


def _pointee(pointer: Expr) -> Expr:
    """The element that `T.access_ptr` points to."""
    if isinstance(pointer, tirx.Call) and isinstance(pointer.args[0], tirx.BufferLoad):
        return pointer.args[0]
    raise Unsupported("an atomic operation through a raw pointer")


def layout_of(context: Context, buffer: Buffer) -> tuple[list[Expr], list[Expr]]:
    """A buffer's shape and strides."""
    shape = rewrite_all(context, buffer.shape)
    return shape, rewrite_all(context, buffer.strides) or dense_strides(shape)


def array_of(context: Context, buffer: Buffer) -> Array:
    if buffer.data not in context.storage:
        raise Unsupported(f"the buffer {buffer.name}, which is made from a raw pointer,")
    storage = context.storage[buffer.data]
    array = storage.array
    if not buffer.same_as(storage.owner):
        dtype = plain.dtype_of(buffer)
        array = Array(
            array.data,
            dtype,
            *layout_of(context, buffer),
            padding=plain.format_call(dtype, "unwritten"),
            start=plain.int64(rewrite(context, buffer.elem_offset)),
            capacity=tirx.Div(storage.size, plain.int64(plain.item_size(dtype))),
        )
    array = context.watch(storage.owner, array)
    return padded(context, buffer, array) if buffer.scope() == "global" else array


def padded(context: Context, buffer: Buffer, array: Array) -> Array:
    """The array, giving zero or the annotated safe value when it is read out of range."""
    safe = context.safe_values.get(buffer.data, 0)
    if isinstance(safe, int | float):
        value = plain.constant("float64" if isinstance(safe, float) else "int64", safe)
    else:
        value = rewrite(context, safe)
    return dataclasses.replace(array, padding=plain.convert(array.dtype, value))


def if_reads_are_inside(context: Context, operands: Expr, atomic: Stmt) -> Stmt:
    """A GPU skips an atomic whose index or value reads a tensor out of range: it does not pad."""
    nodes: list[Expr] = []
    for operand in operands:
        tirx.stmt_functor.post_order_visit(operand, nodes.append)
    for node in nodes:
        if isinstance(node, tirx.Call) and plain.operator_name(node).endswith("_ret_elem_op"):
            raise Unsupported("an atomic operation inside another")
        if isinstance(node, tirx.BufferLoad) and node.buffer.scope() == "global":
            offset = array_of(context, node.buffer).offset(rewrite_all(context, node.indices))
            atomic = tirx.IfThenElse(offset >= 0, atomic, None)
    return atomic


def target(context: Context, buffer: Buffer, indices: Expr) -> tuple[Array, Expr]:
    """Where a write goes. A GPU guards only tensors, so to miss a scratch buffer is an error."""
    array = array_of(context, buffer)
    offset = array.offset(rewrite_all(context, indices))
    if buffer.scope() == "global":
        return array, offset
    place, shape = (", ".join(map(str, each)) for each in (indices, buffer.shape))
    error = IndexError(f"the kernel writes {buffer.name}[{place}] outside its shape [{shape}]")
    return array, plain.call("int64", "checked", context.run, offset, context.report(error))
