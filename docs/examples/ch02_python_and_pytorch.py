"""The Python and the PyTorch that this book leans on, for a reader who comes from C++.

Each step shows one feature, and prints what it does. None needs a GPU.
"""

from _harness import Example, fails_with, preflight

preflight(__name__, __doc__)

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import tilelang.language as T
import torch

example = Example(__doc__, archs=("sm_80",))


@example.step()
def names() -> None:
    a = torch.zeros(3)
    b = a  # a second name for the same tensor
    b[0] = 1  # changes that tensor
    b += 1  # so does this
    b = b + 1  # makes a new tensor, and moves the name to it
    print(a, b)


@example.step()
def division() -> None:
    print(7 / 2, 7 // 2, -7 // 2, -7 % 2)
    print(-1000 % 128)  # how far it is from 1000 up to a multiple of 128


@example.step()
def unpacking() -> None:
    def tile(block_M: int, block_N: int = 64, stages: int = 2) -> str:
        return f"{block_M} x {block_N}, {stages} stages"

    M, N = torch.zeros(32, 48).shape  # like a structured binding
    sizes, options = (M, N), {"stages": 3}
    print(tile(128, stages=4))
    print(tile(*sizes, **options))  # tile(32, 48, stages=3)
    print([tile(m) for m in (16, 32, 64) if m <= M])


@example.step()
def closures() -> None:
    def scaler(factor: int) -> Callable[[int], int]:
        def scale(x: int) -> int:
            return factor * x

        return scale

    double, triple = scaler(2), scaler(3)
    print(double(10), triple(10))


@example.step()
def decorators() -> None:
    def remembered(function: Callable[[int], str]) -> Callable[[int], str]:
        made = {}

        def lookup(size: int) -> str:
            if size not in made:
                made[size] = function(size)
            return made[size]

        return lookup

    @remembered  # short for: kernel_for = remembered(kernel_for)
    def kernel_for(size: int) -> str:
        print(f"building for {size}")
        return f"kernel {size}"

    print(kernel_for(128), kernel_for(256), kernel_for(128), sep=", ")


@example.step()
def annotations() -> None:
    def kernel(A: T.Tensor((4, 8), "float16")) -> None: ...

    buffer = kernel.__annotations__["A"]
    print(type(buffer).__name__, list(buffer.shape), buffer.dtype)


@example.step()
def context_managers() -> None:
    @contextlib.contextmanager
    def scope(name: str) -> Iterator[int]:
        print(f"open {name}")
        try:
            yield 7  # the block runs here
        finally:
            print(f"close {name}")

    with scope("grid") as index:
        inside = index + 1
        print("in the block")
    print(inside)  # the block has ended, but its names have not


@example.step()
def operators() -> None:
    i = T.dynamic("i")
    index = i * 128 + 5
    print(type(index).__name__, index, sep=": ")


@example.step()
def slices() -> None:
    a = torch.arange(12).view(3, 4)
    print(a[1])  # one row
    print(a[-1, 1:3])  # the last row, columns 1 and 2
    print(a[:, ::2].tolist())  # every row, every other column
    print(a[0, 2:100])  # a slice stops at the edge


@example.step()
def strides() -> None:
    a = torch.arange(12).view(3, 4)
    views = {"a": a, "a.T": a.T, "a[:, 1:3]": a[:, 1:3], "a.T.contiguous()": a.T.contiguous()}
    print(f"{'':18}shape   strides  offset  contiguous  a's memory")
    for name, t in views.items():
        shares = t.untyped_storage().data_ptr() == a.data_ptr()
        layout = f"{tuple(t.shape)}  {t.stride()}   {t.storage_offset()}"
        print(f"{name:18}{layout}       {t.is_contiguous()!s:12}{shares}")


@example.step()
def broadcasting() -> None:
    x = torch.tensor([[1.0, 3.0], [2.0, 6.0]])
    print((x / x.sum(dim=1, keepdim=True)).tolist())  # (2, 2) / (2, 1)
    print((x / x.sum(dim=1)).tolist())  # (2, 2) / (2,)


@example.step()
def dtypes() -> None:
    print(f"{'':16}bytes  largest   epsilon  2048 + 1")
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        info, total = torch.finfo(dtype), torch.tensor(2048, dtype=dtype) + 1
        print(f"{dtype!s:16}{dtype.itemsize:<7}{info.max:<10.3g}{info.eps:<9.1e}{total:.0f}")


def row_sums(x: torch.Tensor) -> torch.Tensor:
    return x @ x.new_ones(x.shape[1])


def test_row_sums() -> None:
    torch.manual_seed(0)
    for shape in [(1, 1), (4, 128), (5, 131)]:
        x = torch.randn(shape)
        torch.testing.assert_close(row_sums(x), x.sum(dim=1), rtol=1e-5, atol=1e-4)


@example.step()
def a_failed_comparison() -> None:
    test_row_sums()
    want = torch.ones(2, 4)
    got = want.clone()
    got[1, 3] = 0
    with fails_with("not close"):
        torch.testing.assert_close(got, want)


@example.step()
def late_binding() -> None:
    scalers: list[Any] = []
    for factor in (2, 3):
        scalers.append(lambda x: factor * x)  # noqa: B023
    print([scale(10) for scale in scalers])


@example.step()
def split_into_heads() -> None:
    x = torch.zeros(2, 10, 64)
    heads = x.view(2, 10, 4, 16).transpose(1, 2)
    print(tuple(heads.shape), heads.stride(), heads.is_contiguous())


@example.step()
def writes_through() -> None:
    a = torch.zeros(2, 3)
    a.T[2] = 1
    a.T.reshape(6)[0] = 5
    print(a.tolist())


if __name__ == "__main__":
    raise SystemExit(example.main())
