"""Measure a GPU's two ceilings, and hold a kernel to them. Run it with `--bench`."""

from _harness import Case, Example, no_spills, preflight, time_calls, uses

preflight(__name__, __doc__)

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
import torch


@tilelang.jit
def sum_rows(N: int = 4096) -> T.PrimFunc:
    M = T.dynamic("M")

    @T.prim_func
    def sum_rows(X: T.Tensor((M, N), "float16"), Sums: T.Tensor(M, "float16")):
        with T.Kernel(M, threads=128) as row:
            x = T.alloc_fragment((1, N), "float32")
            total = T.alloc_fragment((1,), "float32")
            T.copy(X[row, 0], x)
            T.reduce_sum(x, total, dim=1)
            T.copy(total, Sums[row : row + 1])

    return sum_rows


def row_sum(x: torch.Tensor) -> torch.Tensor:
    sums = x.new_empty(x.shape[0])
    sum_rows(x.shape[1])(x, sums)
    return sums


def reference(x: torch.Tensor) -> torch.Tensor:
    return x.sum(dim=1)


def rows_of_4096(M: int) -> Case:
    return Case(
        f"{M}x4096 float16",
        lambda: [torch.randn(M, 4096, dtype=torch.float16)],
        flops=M * 4095,
        bytes_moved=2 * (M * 4096 + M),
    )


def random_half(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.float16, device="cuda")


def median_ms(call: Callable[[], Any]) -> float:
    return statistics.median(time_calls({"call": call})["call"])


example = Example(__doc__)
example.kernel("sum_rows", sum_rows, claims=[uses("shfl.sync"), no_spills()])
example.check(row_sum, reference, [rows_of_4096(77)])
example.bench(
    row_sum, reference, {"torch": reference}, [rows_of_4096(M) for M in (128, 2048, 32768, 131072)]
)


@example.step(needs="bench")
def ceilings() -> dict[str, float]:
    x = random_half(2**29)
    bandwidth = 2 * x.nbytes / median_ms(x.clone) * 1e3  # a copy reads each byte and writes it
    a, b = random_half(2, 8192, 8192)
    rate = 2 * 8192**3 / median_ms(partial(torch.matmul, a, b)) * 1e3
    launch = median_ms(random_half(8).clone) / 1e3
    print(f"a copy of 1 GiB      {bandwidth / 1e12:7.2f} TB/s")
    print(f"cuBLAS on 8192³      {rate / 1e12:7.0f} TFLOP/s")
    print(f"their ratio          {rate / bandwidth:7.0f} FLOPs a byte")
    print(f"a copy of 16 bytes   {launch * 1e6:7.1f} µs")
    sms = torch.cuda.get_device_properties().multi_processor_count
    return {"bytes_per_s": bandwidth, "flops_per_s": rate, "launch_s": launch, "sms": sms}


@example.step(needs="bench")
def batch_sweep() -> list[dict[str, float]]:
    """Multiply more and more rows by the same weights, as a model does when its batch grows."""
    N = K = 8192
    weights, points = random_half(K, N), []
    print(f"{'M':>5}{'FLOPs a byte':>14}{'µs':>8}{'TB/s':>7}{'TFLOP/s':>9}")
    for M in (1, 4, 16, 64, 128, 256, 512, 1024, 4096):
        ms = median_ms(partial(torch.matmul, random_half(M, K), weights))
        flops, moved = 2 * M * N * K, 2 * (M * K + K * N + M * N)
        rates = f"{moved / ms / 1e9:7.2f}{flops / ms / 1e9:9.0f}"
        print(f"{M:5}{flops / moved:14.0f}{ms * 1e3:8.0f}{rates}")
        points.append({"M": M, "flops": flops, "bytes": moved, "ms": ms})
    return points


if __name__ == "__main__":
    raise SystemExit(example.main())
