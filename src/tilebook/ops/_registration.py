"""What every operator needs from PyTorch's dispatcher, and from the CPU runner."""

import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

import torch
from torch.autograd import forward_ad

from tilebook import cpu

Function = Callable[..., Any]
# Under torch.autocast, floating-point inputs go to its dtype, or to the widest of their own.
Autocast = Literal["lower", "widest"]


class Gradient(NamedTuple):
    """The two halves of a `torch.autograd.Function`.

    `save(ctx, inputs, output)` gets every input, defaults included. `backward(ctx, *incoming)`
    returns a gradient or None for each. It computes only by registered operators, so that
    torch.compile can trace it. Those are named `NAME_backward...`, and have no gradient themselves.
    """

    save: Function
    backward: Function


_LIBRARY = torch.library.Library("tilebook", "FRAGMENT")
# A parameter in a schema. With (a!) it is written to, and with ? it may be None.
_TENSOR = re.compile(r"Tensor(?:\(\w!\))?(\?)? (\w+)")
_CPU_KERNELS: dict[tuple[Any, ...], cpu.Kernel] = {}


def compile_for_cpu(kernel: Any, *arguments: Any, **keywords: Any) -> cpu.Kernel:
    """Stands in for a call of `kernel`. Unlike `cpu.redirected`, it affects no other thread."""
    # A jit function has no hash, and lives as long as its script.
    key = (id(kernel), *arguments, *keywords.items())
    if key not in _CPU_KERNELS:
        _CPU_KERNELS[key] = cpu.compile(kernel.get_tir(*arguments, **keywords))
    return _CPU_KERNELS[key]


def _run_on_cpu(plan: Function, *arguments: Any) -> Any:
    def launcher(**_: torch.Tensor) -> Function:
        return lambda kernel, settings: compile_for_cpu(kernel, **settings)

    return plan(launcher, *arguments)(*arguments)


def _raise_for_gradient(message: str, incoming: torch.Tensor, shape: list[int]) -> torch.Tensor:
    raise NotImplementedError(message)


# An operator, so that torch.compile can trace a backward pass that raises only if it runs.
_missing_gradient = torch.library.custom_op(
    "tilebook::missing_gradient", _raise_for_gradient, mutates_args=()
)
_missing_gradient.register_fake(lambda message, incoming, shape: incoming.new_empty(shape))


def refused(message: str, incoming: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """What a `Gradient` returns for the input `like`, if it has none. It raises when it runs."""
    return _missing_gradient(message, incoming, like.shape)


def _refusal(name: str, advice: str) -> Gradient:
    forward, is_backward, _ = name.partition("_backward")
    lacks = "second derivative" if is_backward else "gradient"
    message = f"tilebook.ops.{forward} has no {lacks}: {advice}"

    def remember_shapes(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.shapes = [getattr(each, "shape", None) for each in inputs]

    def backward(ctx: Any, incoming: torch.Tensor, *_: Any) -> tuple[Any, ...]:
        return tuple(
            _missing_gradient(message, incoming, shape) if needed else None
            for shape, needed in zip(ctx.shapes, ctx.needs_input_grad, strict=False)
        )

    return Gradient(remember_shapes, backward)


def _refuse_inputs_with_gradients(name: str, advice: str) -> None:
    """PyTorch lets no operator that writes to its inputs have a backward pass, so raise at once."""
    operator = getattr(torch.ops.tilebook, name).default
    parameters = operator._schema.arguments

    def forward(keys: Any, *arguments: Any) -> Any:
        for parameter, value in zip(parameters, arguments, strict=False):
            if torch.is_grad_enabled() and getattr(value, "requires_grad", False):
                raise NotImplementedError(
                    f"tilebook.ops.{name} has no gradient, but {parameter.name} requires one:"
                    f" call it inside torch.no_grad(), or {advice}"
                )
        with torch._C._AutoDispatchBelowAutograd():
            return operator.redispatch(keys & torch._C._after_autograd_keyset, *arguments)

    _LIBRARY.impl(name, forward, "Autograd", with_keyset=True)


def _convert_under_autocast(name: str, rule: Autocast, device: str) -> None:
    """The dispatcher comes here only inside `torch.autocast`, so no other call pays for it."""
    operator, key = getattr(torch.ops.tilebook, name).default, f"Autocast{device.upper()}"
    keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key))

    def eligible(x: Any) -> bool:  # as in PyTorch, float64 is left alone
        return getattr(x, "dtype", None) in (torch.float16, torch.bfloat16, torch.float32)

    def convert(*arguments: Any) -> Any:
        dtype = torch.get_autocast_dtype(device)
        if rule == "widest" and (found := [x.dtype for x in arguments if eligible(x)]):
            dtype = reduce(torch.promote_types, found)
        with torch._C._ExcludeDispatchKeyGuard(keys):
            return operator(*(x.to(dtype) if eligible(x) else x for x in arguments))

    _LIBRARY.impl(name, convert, key)


def _check_tensor(name: str, tensor: object) -> None:
    """Refuse what the dispatcher would report in its own terms, or would silently drop."""
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(tensor).__name__}")
    if tensor.is_nested:
        raise TypeError(f"{name} must be dense, but is a nested tensor")
    if forward_ad.unpack_dual(tensor).tangent is not None:
        raise NotImplementedError(f"tilebook.ops has no forward mode, but {name} carries a tangent")


def register(
    schema: str,
    *,
    on_gpu: Function,
    on_cpu: Function,
    shape_only: Function,
    gradient: Gradient | None = None,
    autocast: Autocast | None = None,
    advice: str = "detach its inputs, or use PyTorch's own operator",
) -> Function:
    """Define `torch.ops.tilebook.NAME`, and return a function to pass all its arguments, in order.

    Each of the three functions checks its input. `on_gpu` also gets sparse tensors and those of
    other devices, and must refuse them. With no `gradient`, asking for one raises, and the message
    ends with `advice`.
    """
    name, _, signature = schema.partition("(")
    # A gradient that is registered from Python costs every call as much host time as a launch. So
    # a call that needs none goes to a second operator, which has none.
    for each in (name, f"_{name}_no_grad"):
        _LIBRARY.define(f"{each}({signature}")
        _LIBRARY.impl(each, on_gpu, "CompositeExplicitAutograd")
        _LIBRARY.impl(each, on_cpu, "CPU")
        torch.library.register_fake(f"tilebook::{each}", shape_only, lib=_LIBRARY)
        if autocast:
            _convert_under_autocast(each, autocast, "cpu")
            _convert_under_autocast(each, autocast, "cuda")
    operator = getattr(torch.ops.tilebook, name).default
    if operator._schema.is_mutable:
        _refuse_inputs_with_gradients(name, advice)
    else:
        save, backward = gradient or _refusal(name, advice)
        torch.library.register_autograd(operator, backward, setup_context=save, lib=_LIBRARY)
    overload = getattr(torch.ops.tilebook, f"_{name}_no_grad").default
    without_gradient = overload._op  # spares each call a Python frame
    tensors = [
        (position, found[2], bool(found[1]))
        for position, parameter in enumerate(signature.split(", "))
        if (found := _TENSOR.match(parameter))
    ]
    written = [at for at, each in enumerate(operator._schema.arguments) if each.is_write]

    def call(*arguments: Any) -> Any:
        tracked, forward_mode = False, forward_ad._current_level >= 0
        for position, tensor_name, optional in tensors:
            tensor = arguments[position]
            if not (optional and tensor is None):
                if forward_mode or not isinstance(tensor, torch.Tensor) or tensor.is_nested:
                    _check_tensor(tensor_name, tensor)  # a call costs more than these tests
                tracked = tracked or tensor.requires_grad
        if torch.compiler.is_compiling():
            return operator(*arguments)
        for position in written:  # so that a backward pass that saved the old values will raise
            torch.autograd.graph.increment_version(arguments[position])
        # Inside torch.vmap, a tensor does not show that it requires a gradient.
        if torch.is_grad_enabled() and (tracked or torch._C._are_functorch_transforms_active()):
            return operator(*arguments)
        return without_gradient(*arguments)

    return call


def register_planned(script: Any, schema: str, shape_only: Function, **options: Any) -> Function:
    """`register` a script's function NAME, which has a `plan_NAME` as those of chapter 24 do."""
    name = schema.partition("(")[0]
    on_gpu, on_cpu = getattr(script, name), partial(_run_on_cpu, getattr(script, f"plan_{name}"))
    return register(schema, on_gpu=on_gpu, on_cpu=on_cpu, shape_only=shape_only, **options)
