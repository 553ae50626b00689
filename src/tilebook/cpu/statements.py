"""Rewrite a kernel as one serial function: each block in turn, and each loop in order."""

import contextlib
import dataclasses
import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tvm import tirx

from tilebook.adapter import ir, lowering, offsets
from tilebook.cpu import plain
from tilebook.cpu.context import Context, Storage
from tilebook.cpu.early_copies import check_early_copies
from tilebook.cpu.errors import Unsupported, refusal
from tilebook.cpu.expressions import Undefined, if_reads_are_inside, layout_of, rewrite, target
from tilebook.cpu.memory import Array
from tilebook.cpu.plain import Buffer, Expr, Stmt
from tilebook.cpu.races import MOST_AXES
from tilebook.cpu.tile_ops import rewrite_tile_op, wide
from tilebook.cpu.votes import check_votes

_SCOPES = (
    "global",
    "shared",
    "shared.dyn",
    "local",
    "local.fragment",
    "local.var",
    "local.reducer",
)
_HINTS = ("threadblock_swizzle_pattern", "tl.min_blocks_per_sm", "tl.assume", "pragma_")
_JUMPS = {"break_loop": "leave_loop", "loop_break": "leave_loop", "continue_loop": "next_iteration"}


@dataclasses.dataclass(frozen=True)
class Program:
    """A serial PrimFunc, and what the numbers in its faults stand for."""

    func: Any
    reports: Sequence[Exception]
    scratch: Sequence[str]
    watched: Sequence[tuple[Buffer, str]] = ()


def serial_program(
    func: Any, inputs: Sequence[Expr | Buffer], check_races: bool = False
) -> Program:
    """Rewrite `func`. It reads 64 bits for each of `inputs`: numbers first, and then buffers."""
    check_early_copies(func.body)
    check_votes(func.body)
    context, body = Context(check_races), []
    for position, each in enumerate(inputs):
        bits = plain.call("int64", "argument", context.run, position)
        if isinstance(each, tirx.Buffer):
            body.append(_bind_tensor(context, each, bits))
        else:
            dtype = plain.dtype_of(each)
            if plain.is_float(dtype):
                bits = plain.call("float64", "reinterpret<float64, int64>", bits)
            body.append(_define(context, each, plain.convert(dtype, bits)))
    with _deep_recursion():
        func = _with_wrapped_indices(func)
        _check_offsets(func)
        body.append(_statement(context, func.body))
    serial = tirx.PrimFunc([context.run], plain.sequence(body)).with_attr("global_symbol", "kernel")
    return Program(serial, context.reports, context.scratch, context.watched)


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    """A sum of n terms is a tree of depth n."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 10_000))
    try:
        yield
    except RecursionError:
        raise Unsupported("an expression of thousands of terms") from None
    finally:
        sys.setrecursionlimit(limit)


def _with_wrapped_indices(func: Any) -> Any:
    """On a GPU an index counts from the end if the compiler can prove that it is negative."""
    accesses = ir.find(func.body, (tirx.BufferLoad, tirx.BufferStore))
    parts = (
        part
        for each in accesses
        for index in each.indices
        for part in ir.find(index, (tirx.IntImm, tirx.Sub))
    )
    could_be_negative = any(isinstance(part, tirx.Sub) or part.value < 0 for part in parts)
    return lowering.wrap_negative_indices(func) if could_be_negative else func


def _check_offsets(func: Any) -> None:
    """On a GPU the constant part of an offset is computed in 32 bits, and may wrap round."""
    if any(map(offsets.is_vast, func.buffer_map.values())):
        for wrapped in offsets.wrapped_offsets(func.body, offsets.fixed_variables(func.body)):
            raise Unsupported(
                f"a constant offset of {wrapped.meant:,} into {wrapped.buffer.name} (on a GPU it "
                f"wraps round to {wrapped.got:,}, so give the index at run time)"
            )


def _define(context: Context, variable: Expr, value: Expr) -> Stmt:
    context.values[variable] = context.variable(plain.dtype_of(variable))
    return tirx.Bind(context.values[variable], value)


def _bind_tensor(context: Context, buffer: Buffer, address: Expr) -> Stmt:
    dtype, data = plain.dtype_of(buffer), context.variable("handle")
    shape, strides = layout_of(context, buffer)
    last = plain.int64(0)
    for extent, stride in zip(shape, strides, strict=True):
        last += (plain.int64(extent) - 1) * plain.int64(stride)
    size = tirx.Select(
        plain.product(shape) > 0, (last + 1) * plain.item_size(dtype), plain.int64(0)
    )
    array = Array(data, dtype, shape, strides, plain.constant(dtype, 0))
    context.storage[buffer.data] = Storage(buffer, array, size)
    return tirx.Bind(data, plain.call("handle", "pointer", address))


def _allocate(context: Context, buffer: Buffer) -> Stmt:
    scope = buffer.scope()
    if scope not in _SCOPES:
        raise refusal("alloc_descriptor" if "descriptor" in scope else scope)
    dtype, (shape, _) = plain.dtype_of(buffer), layout_of(context, buffer)
    kept_as = wide(dtype) if scope == "local.reducer" else dtype
    first = plain.format_call(kept_as, "unwritten")
    if scope == "local.var":
        first = plain.constant(dtype, 0)  # as on a GPU
    allocation, array = context.allocate(buffer.name, kept_as, shape, first)
    size = plain.product([*shape, plain.int64(plain.item_size(dtype))])
    context.storage[buffer.data] = Storage(buffer, array, size)
    return allocation


@contextlib.contextmanager
def _scope(context: Context, copies: int | None = None) -> Iterator[None]:
    """Forget the variables that are defined inside, as C++ will."""
    values, before = dict(context.values), context.copies
    context.copies = copies or before
    yield
    context.values, context.copies = values, before


def _scoped(context: Context, node: Stmt) -> Stmt:
    with _scope(context):
        return _statement(context, node)


def _statement(context: Context, node: Stmt) -> Stmt:
    match node:
        case tirx.SeqStmt():
            return plain.sequence(_statement(context, each) for each in node.seq)
        case tirx.SBlockRealize():
            return _block(context, node.block)
        case tirx.For():
            return _for(context, node)
        case tirx.While():
            body = plain.sequence([plain.do("poll", context.run), _scoped(context, node.body)])
            return tirx.While(rewrite(context, node.condition), body)
        case tirx.IfThenElse():
            condition, then = rewrite(context, node.condition), _scoped(context, node.then_case)
            otherwise = None if node.else_case is None else _scoped(context, node.else_case)
            return tirx.IfThenElse(condition, then, otherwise)
        case tirx.Bind():
            return _bind(context, node)
        case tirx.BufferStore():
            array, offset = target(context, node.buffer, node.indices)
            return array.store(offset, rewrite(context, node.value))
        case tirx.Evaluate():
            return _evaluate(context, node.value)
        case tirx.AssertStmt():
            return _assertion(context, node.condition, node.message_parts)
        case tirx.AttrStmt():
            if not node.attr_key.startswith(_HINTS):
                raise refusal(node.attr_key.removeprefix("tl."))
            return _statement(context, node.body)
        case tirx.AllocBuffer():
            return _allocate(context, node.buffer)
        case tirx.DeclBuffer():
            return plain.sequence([])
    raise Unsupported(f"the statement {type(node).__name__}")


def _block(context: Context, block: Stmt) -> Stmt:
    if block.iter_vars or block.match_buffers or block.init is not None:
        raise Unsupported("a T.sblock with axes or matched buffers")
    notes = block.annotations
    context.safe_values |= dict(notes.get("safe_value_map", {}).items())
    for data, reducer in notes.get("reducer_info_v2", {}).items():
        context.reducers[data] = str(getattr(reducer["op"], "value", reducer["op"]))
    threads = notes.get("tl.launch_threads")
    with _scope(context, threads and math.prod(map(int, threads))):
        allocations = [_allocate(context, buffer) for buffer in block.alloc_buffers]
        return plain.sequence([*allocations, _statement(context, block.body)])


def _for(context: Context, node: Stmt) -> Stmt:
    if node.thread_binding is not None and not node.thread_binding.thread_tag.startswith("block"):
        raise refusal("thread_binding")
    dtype = plain.dtype_of(node.loop_var)
    first, extent = (
        plain.convert(dtype, rewrite(context, each)) for each in (node.min, node.extent)
    )
    if node.step is not None and not tirx.analysis.expr_deep_equal(node.step, tirx.const(1, dtype)):
        raise Unsupported("a tirx.For with a step")  # T.serial's step is not kept there
    counter, outer = context.variable(dtype), (context.grid_axes, context.parallel_axes)
    is_grid, is_parallel = node.thread_binding is not None, node.kind == tirx.ForKind.PARALLEL
    context.grid_axes += is_grid
    context.parallel_axes += is_parallel
    with _scope(context, 1 if is_parallel else None):
        body = [_define(context, node.loop_var, first + counter), _statement(context, node.body)]
    context.grid_axes, context.parallel_axes = outer
    before, after = [], []
    if not is_parallel:
        body.insert(0, plain.do("poll", context.run))
    if is_grid:
        empty = ValueError(f"an axis of the grid, {node.extent}, has no blocks: a GPU refuses that")
        tensors = (each for each in context.storage.values() if each.owner.scope() == "global")
        has_work = tirx.any(extent > 0, *(each.size == 0 for each in tensors))  # or none to do
        before.append(plain.do("require", context.run, has_work, context.report(empty)))
    if context.check_races and is_grid:
        before += [plain.do("begin_launch")] * (not context.grid_axes)
        body.insert(0, plain.do("in_block", context.grid_axes, counter, extent))
    elif context.check_races and is_parallel:
        if context.parallel_axes == MOST_AXES:
            raise Unsupported(f"a search for races in a loop of over {MOST_AXES} axes")
        if not context.parallel_axes:
            before, after = [plain.do("begin_parallel")], [plain.do("end_parallel")]
        body.insert(0, plain.do("in_iteration", context.parallel_axes, counter, extent))
    return plain.sequence([*before, plain.loop(counter, extent, plain.sequence(body)), *after])


def _bind(context: Context, node: Stmt) -> Stmt:
    # Every kernel defines its thread indices, and may name a slice: only to use them is refused.
    # T.Persistent defines its coordinates above the loop that they depend on.
    value = node.value
    is_thread = isinstance(value, tirx.Call) and plain.operator_name(value) == "launch_thread_idx"
    is_slice = isinstance(value, tirx.BufferLoad) and value.dtype.lanes != 1
    if not is_thread and not is_slice:
        with contextlib.suppress(Undefined):
            return _define(context, node.var, rewrite(context, value))
    context.deferred[node.var] = value
    return plain.sequence([])


def _assertion(context: Context, condition: Expr, message: Sequence[Expr]) -> Stmt:
    text = "".join(part.value for part in message).strip() or str(condition)
    report = context.report(AssertionError(f"an assertion in the kernel failed: {text}"))
    return plain.do("require", context.run, rewrite(context, condition), report)


def _evaluate(context: Context, node: Expr) -> Stmt:
    if not isinstance(node, tirx.Call):
        return tirx.Evaluate(rewrite(context, node))
    name, arguments = plain.operator_name(node), list(node.args)
    if name in _JUMPS:
        return plain.do(_JUMPS[name])
    if name == "assume":
        return plain.sequence([])
    if name in ("device_assert", "device_assert_with_msg"):
        return _assertion(context, arguments[0], arguments[1:])
    if (loops := rewrite_tile_op(context, node)) is not None:
        return loops
    once = tirx.Evaluate(rewrite(context, node))
    if name.endswith("_elem_op") and node.dtype == "handle":
        once = if_reads_are_inside(context, arguments, once)
    if name == "atomic_add_elem_op" and context.copies > 1:
        # Outside T.Parallel, every thread of the block makes the addition.
        return plain.loop(context.variable("int32"), tirx.const(context.copies), once)
    return once
