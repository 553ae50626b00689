"""Let a program use TileLang to the end, with kernels that have results of the right shape only."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import tilelang
import torch
from tilelang import tvm
from tilelang.autotuner.param import AutotuneResult
from tilelang.engine.param import KernelParam
from tilelang.jit import _merge_func_compile_args
from tilelang.profiler import Profiler

from tilebook.adapter import ir, patches
from tilebook.adapter.arguments import paired
from tilebook.adapter.ir import Node, tirx
from tilebook.adapter.lowering import Program

_COMPILE = inspect.signature(tilelang.compile)


def do_bench(fn: Callable[[], Any], *_: Any, quantiles: Any = None, **__: Any) -> Any:
    """Call it once, since it may compile a kernel. No time is known."""
    with suppress(Exception):  # a baseline may need a real GPU, and nothing here uses its result
        fn()
    return [math.nan] * len(quantiles) if quantiles and len(quantiles) > 1 else math.nan


def _nothing(*_: Any, **__: Any) -> None:
    pass


def _empty(param: KernelParam, sizes: dict[Node, int]) -> torch.Tensor:
    values = {var: tirx.const(size, var.dtype) for var, size in sizes.items()}
    shape = []
    for size in param.shape:
        if not isinstance(size, int):
            size = tvm.arith.Analyzer().simplify(tirx.stmt_functor.substitute(size, values))
        if (known := ir.constant(size)) is None:
            raise ValueError(f"no argument of the kernel gives the size {size}")
        shape.append(known)
    return torch.empty(shape, dtype=param.torch_dtype(), device="meta")


def _solve(size: Node, value: int, sizes: dict[Node, int]) -> None:
    """Note the variable of a size such as `n`, `n * 8` or `n + 1`."""
    if isinstance(size, tirx.Var):
        sizes[size] = value
    elif len(unknown := set(ir.find(size, tirx.Var)) - set(sizes)) == 1:
        line = [ir.constant(each) for each in tvm.arith.detect_linear_equation(size, [*unknown])]
        if line and line[0] and line[1] is not None:
            sizes[unknown.pop()] = (value - line[1]) // line[0]


class _Profiler(Profiler):  # type: ignore[misc, unused-ignore]
    assert_allclose = manual_assert_close = assert_consistent = run_once = _nothing

    def __post_init__(self) -> None:
        self.supply = lambda param: _empty(param, {})

    def do_bench(self, func: Any = None, *_: Any, **options: Any) -> Any:
        def call() -> None:
            (func or self)(*(options.get("input_tensors") or self._get_inputs()))

        return do_bench(call, quantiles=options.get("quantiles"))


class Call(NamedTuple):
    tensors: list[tuple[Node, Any]]  # each buffer, with its argument
    sizes: dict[str, int]  # the dynamic ones


class Compiled:
    """What a program gets for a compiled kernel. A call computes nothing."""

    latency = ref_latency = config = None
    export_library = export_sources = export_ptx = export_sass = run_once = _nothing
    show_source = show_ptx = show_sass = print_source_code = _nothing

    def __init__(
        self, program: Program, cuda: str, on_launch: Callable[..., None] = _nothing
    ) -> None:
        self._on_launch = on_launch
        self.prim_func = function = program.function
        self.pass_configs, self.compile_flags = program.pass_configs, program.compile_flags
        self.kernel_source, self.host_source = cuda, ""
        self.adapter = self.torch_function = self.func = self
        self.params = [
            KernelParam.from_buffer(function.buffer_map[each])
            if each in function.buffer_map
            else KernelParam.from_var(each)
            for each in function.params
        ]
        outputs = program.out_idx
        if outputs is None:
            outputs = _merge_func_compile_args(function, None, None, None)[0] or ()
        outputs = [outputs] if isinstance(outputs, int) else outputs
        self.out_idx = [int(at) % len(self.params) for at in outputs]

    def __call__(self, *arguments: Any, **_: Any) -> Any:
        function = self.prim_func
        inputs = [each for at, each in enumerate(function.params) if at not in self.out_idx]
        if len(arguments) != len(inputs):
            raise TypeError(f"the kernel takes {len(inputs)} arguments, and got {len(arguments)}")
        sizes: dict[Node, int] = {}
        for param, argument in zip(inputs, arguments, strict=True):
            if param in function.buffer_map:
                buffer = function.buffer_map[param]
                for size, value in zip(buffer.shape, getattr(argument, "shape", ()), strict=False):
                    _solve(size, value, sizes)
                strides = argument.stride() if isinstance(argument, torch.Tensor) else ()
                for stride, value in zip(buffer.strides, strides, strict=False):
                    _solve(stride, value, sizes)
            elif isinstance(argument, int):
                sizes[param] = argument
        by_name = {ir.text(var.name): int(size) for var, size in sizes.items()}
        self._on_launch(Call(paired(function, self.out_idx, arguments), by_name))
        results = [_empty(self.params[at], sizes) for at in self.out_idx]
        return results[0] if len(results) == 1 else results or None

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        return self.kernel_source

    def get_host_source(self) -> str:
        return self.host_source

    def get_profiler(self, tensor_supply_type: Any = None) -> Any:
        return _Profiler(self.params, self.out_idx, tensor_supply_type, self)

    def get_tuner_result(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("latency", "config", "ref_latency")}


class Listener(Protocol):
    def on_kernel(self, program: Program, target: Any) -> str:
        """A kernel is to be compiled. Return its CUDA."""

    def on_launch(self, program: Program, call: Call) -> None:
        """A kernel is called."""

    def on_jit(
        self, jitted: Any, args: tuple[Any, ...], kwargs: dict[str, Any], proceed: Callable[[], Any]
    ) -> Any:
        """A jitted function is called, or asked for its IR. Return what `proceed` does."""

    def on_tune(self, configurations: int, proceed: Callable[[], Any], blindly: bool) -> Any:
        """`proceed` compiles the first of so many configurations. `blindly`: on made-up inputs."""


def _tune(listener: Listener, tuner: Any) -> Any:
    args, kwargs = tuner._kernel_parameters or ((), ())
    configs = tuner.configs(*args, **dict(kwargs)) if callable(tuner.configs) else tuner.configs
    if not (configs := list(configs)):
        raise ValueError("The autotuner was given no configurations.")
    config, compile_ = dict(configs[0]), tuner._ensure_jit_functions()[0]
    options = config.pop("pass_configs", None)
    if {*list(inspect.signature(tuner.fn).parameters)[: len(args)], *dict(kwargs)} & {*config}:
        kernel = compile_()  # a call that gives any of the tuned arguments is not tuned
        return AutotuneResult(kernel=kernel, func=kernel.prim_func)
    blindly = tuner.profile_args.supply_prog is None
    kernel = listener.on_tune(
        len(configs), lambda: compile_(**config, __pass_configs__=options), blindly
    )
    kernel.config, kernel.latency, kernel.ref_latency = config, math.nan, math.nan
    return AutotuneResult(
        math.nan, config, math.nan, kernel.kernel_source, kernel.prim_func, kernel
    )


@contextmanager
def standing_in(listener: Listener) -> Iterator[None]:
    """Inside this block kernels are traced as usual, but never compiled, timed or compared."""

    def compile_(_: Any, /, *args: Any, **kwargs: Any) -> Compiled:
        known = {name: kwargs[name] for name in _COMPILE.parameters if name in kwargs}
        given = _COMPILE.bind(*args, **known).arguments
        program = Program(*map(given.get, ("func", "out_idx", "pass_configs", "compile_flags")))
        # `tilelang.compile` has by now copied the places of any `T.empty` into out_idx.
        own = (getattr(program.function, "attrs", None) or {}).get("tilelang_out_idx")
        if own is not None and [*map(int, own)] == program.out_idx:
            program = replace(program, out_idx=None)
        cuda = listener.on_kernel(program, given.get("target"))
        return Compiled(program, cuda, partial(listener.on_launch, program))

    def compile_many(_: Any, /, funcs: Any, *args: Any, **kwargs: Any) -> list[Compiled]:
        return [compile_(None, function, *args[:7], **kwargs) for function in funcs]

    def lower(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(("func_or_mod", "target"), args, strict=False)) | kwargs
        if isinstance(function := given.get("func_or_mod"), tirx.PrimFunc):
            options = dict(tvm.transform.PassContext.current().config)
            listener.on_kernel(Program(function, None, options or None), given.get("target"))
        return original(*args, **kwargs)

    def jit_call(original: Any, jit: Any, /, *args: Any, **kwargs: Any) -> Any:
        named = {**kwargs, **kwargs.get("__tune_params", {})}
        named.pop("__tune_params", None)
        return listener.on_jit(jit, args, named, lambda: original(jit, *args, **kwargs))

    def bench(_: Any, /, *args: Any, **kwargs: Any) -> Any:
        return do_bench(*args, **kwargs)

    wrappers: dict[patches.Patch, patches.Wrapper] = {
        patches.JIT_CALL: jit_call,
        patches.JIT_TRACE: jit_call,
        patches.CACHED_KERNEL: compile_,
        patches.NEW_KERNEL: compile_,
        patches.COMPILE_MANY: compile_many,
        patches.COMPILE_MANY_IN_JIT: compile_many,
        patches.LOWER: lower,
        patches.TUNE: lambda _, tuner, *__, **___: _tune(listener, tuner),
        patches.BENCH: bench,
        patches.BENCH_IN_PROFILER: bench,
        patches.COMPARE: _nothing,
        patches.COMPARE_IN_UTILS: _nothing,
    }
    with ExitStack() as stack:
        for patch, wrapper in wrappers.items():
            stack.enter_context(patch.around(wrapper))
        yield
