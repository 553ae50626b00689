"""What a case must do, and the inputs and references that several cases share."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import tilelang.language as T
import torch


@dataclasses.dataclass(frozen=True)
class Mistake:
    """One entry of the catalogue. A kernel's last parameter is its output."""

    arch: str
    expect: Literal["error", "warning", "silent", "launch"]
    message: str  # part of what is said; a silent case has none
    broken: Callable[[], Any]
    fixed: Callable[[], Any]
    inputs: Callable[[], Sequence[Any]]
    reference: Callable[..., torch.Tensor]  # it is given floating-point inputs in float64
    # True if the mistake is inside a kernel, and the two functions only return a PrimFunc.
    # Otherwise it is in a call of the compiler, which they make themselves.
    kernel: bool = True
    tunes: Sequence[Callable[[], T.PrimFunc]] = ()  # the kernels that its search tries
    shows: Callable[[], str] | None = None  # the harm of a silent case whose numbers are right

    @property
    def name(self) -> str:
        return self.broken.__name__.removesuffix("_broken")


def in_kernel(
    broken: Any, fixed: Any, expect: Any, message: str, inputs: Any, reference: Any, **options: Any
) -> Mistake:
    arch = options.pop("arch", "sm_80")
    return Mistake(arch, expect, message, broken, fixed, inputs, reference, **options)


in_call = partial(in_kernel, kernel=False)


def digits(*shapes: tuple[int, ...], dtype: Any = torch.float32) -> Callable[[], list[Any]]:
    """Small whole numbers, which every dtype holds exactly, so that rounding excuses nothing."""
    return lambda: [torch.randint(-8, 9, shape).to(dtype) for shape in shapes]


halves = partial(digits, dtype=torch.float16)
fp8s = partial(digits, dtype=torch.float8_e4m3fn)
SQUARE, FACTORS = digits((32, 32)), halves((64, 128), (64, 128))


def twice(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


def a_bt(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b.T
