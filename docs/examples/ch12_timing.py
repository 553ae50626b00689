"""Five ways to mistime a kernel, each beside the right way. Run it with `--bench`."""

from _harness import Case, Example, preflight, time_calls, uses

preflight(__name__, __doc__)

import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang.profiler import do_bench


@tilelang.jit
def add(block: int = 2048) -> T.PrimFunc:
    N = T.dynamic("N_vectors") * 8

    @T.prim_func
    def add(A: T.Tensor(N, "float16"), B: T.Tensor(N, "float16"), C: T.Tensor(N, "float16")):
        with T.Kernel(T.ceildiv(N, block), threads=256) as bx:
            for i in T.Parallel(block):
                C[bx * block + i] = A[bx * block + i] + B[bx * block + i]

    return add


def added(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    c = torch.empty_like(a)
    add()(a, b, c)
    return c


def addition(megabytes: float) -> Callable[[], Any]:
    """A call that moves this many MiB: two thirds read, and one third written."""
    a, b, c = torch.randn(3, int(megabytes * 2**20) // 6, dtype=torch.float16, device="cuda")
    kernel = add()
    return lambda: kernel(a, b, c)


def terabytes_per_second(megabytes: float, ms: float) -> float:
    return megabytes * 2**20 / ms / 1e9


def wall_ms(call: Callable[[], Any], repeats: int = 1, wait: bool = True) -> float:
    """The time of one call by Python's clock."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    if wait:
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats * 1e3


def event_ms(call: Callable[[], Any], before: Callable[[], Any], repeats: int = 50) -> list[float]:
    """The time of each call by the GPU's clock. `before` is queued ahead of each, untimed."""
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(repeats)]
    for start, end in events:
        before()
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in events]


def spin() -> None:
    """Keep the GPU busy for a moment, without touching memory."""
    torch.cuda._sleep(500_000)


example = Example(__doc__)
example.kernel("add", add, claims=[uses("ld.global.nc.v4"), uses("st.global.v4")])
example.check(
    added,
    torch.add,
    [Case("100,008 elements", lambda: [torch.randn(100_008).half() for _ in "ab"])],
)


@example.step(needs="bench")
def no_synchronize() -> dict[str, float]:
    call = addition(3072)
    call()
    times = {
        "not waiting": wall_ms(call, 20, wait=False),
        "waiting": wall_ms(call, 20, wait=True),
        "events": statistics.median(event_ms(call, spin)),
    }
    for name, ms in times.items():
        print(f"{name:<12}{ms:7.3f} ms {terabytes_per_second(3072, ms):8.1f} TB/s")
    assert times["not waiting"] < times["waiting"]
    return times


@example.step(needs="bench")
def first_call() -> list[float]:
    a, b, c = torch.randn(3, 2**24, dtype=torch.float16, device="cuda")
    tilelang.disable_cache()  # as on a machine that has never seen this kernel
    try:
        times = [wall_ms(lambda: add(block=4096)(a, b, c)) for _ in range(4)]
    finally:
        tilelang.enable_cache()
    for number, ms in enumerate(times, start=1):
        print(f"call {number} {ms:10.3f} ms")
    assert times[0] > 100 * times[-1]
    return times


@example.step(needs="bench")
def warm_l2() -> dict[str, Any]:
    filler = torch.zeros(2**28, device="cuda")  # 1 GiB: reading it leaves nothing else in L2
    l2 = torch.cuda.get_device_properties().L2_cache_size / 2**20
    print(f"L2 holds {l2:.0f} MiB\n{'MiB moved':>9}{'warm':>12}{'flushed':>12}{'ratio':>7}")
    rows = []
    for megabytes in (3, 6, 12, 24, 36, 48, 96, 192, 384, 768):
        call = addition(megabytes)
        warm = statistics.median(event_ms(call, before=spin))
        flushed = statistics.median(event_ms(call, before=filler.max))
        print(f"{megabytes:9}{warm * 1e3:9.1f} µs{flushed * 1e3:9.1f} µs{flushed / warm:7.2f}")
        rows.append({"megabytes": megabytes, "warm_ms": warm, "flushed_ms": flushed})
    return {"l2_megabytes": l2, "rows": rows}


@example.step(needs="bench")
def zeros() -> dict[str, Any]:
    n, series = 8192, {}
    for fill in (torch.zeros, torch.randn):
        a, b = (fill(n, n, dtype=torch.float16, device="cuda") for _ in "ab")
        wall_ms(partial(torch.matmul, a, b))
        time.sleep(0.5)  # each starts from an idle GPU
        times = event_ms(partial(torch.matmul, a, b), before=lambda: None, repeats=500)
        rates = [2 * n**3 / ms / 1e9 for ms in times]
        early, late = statistics.median(rates[:10]), statistics.median(rates[250:])
        print(f"{fill.__name__}: first 10 calls {early:4.0f} TFLOP/s, last 250 {late:4.0f} TFLOP/s")
        medians = [round(statistics.median(rates[i : i + 10]), 1) for i in range(0, 500, 10)]
        series[fill.__name__] = {"early": early, "late": late, "by_ten_calls": medians}
    return series


@example.step(needs="bench")
def host_time() -> dict[str, float]:
    a, b, c = torch.randn(3, 4096, dtype=torch.float16, device="cuda")
    kernel, graph = add(), torch.cuda.CUDAGraph()
    kernel(a, b, c)
    with torch.cuda.graph(graph):
        for _ in range(1000):
            kernel(a, b, c)
    calls = {
        "added(a, b)": lambda: added(a, b),
        "kernel(a, b, c)": lambda: kernel(a, b, c),
        "torch.add(a, b)": lambda: torch.add(a, b),
    }
    # The median of three also discards a first run that loads code.
    times = {
        name: statistics.median(wall_ms(f, 1000) for _ in range(3)) for name, f in calls.items()
    }
    times["in a CUDA graph"] = statistics.median(wall_ms(graph.replay) for _ in range(3)) / 1000
    for name, ms in times.items():
        print(f"{name:<17}{ms * 1e3:6.1f} µs a call")
    return times


@example.step(needs="bench")
def four_clocks() -> dict[str, list[float]]:
    calls = [addition(megabytes) for megabytes in (24, 768)]
    times = {"time_calls": [statistics.median(time_calls({"": call})[""]) for call in calls]}
    for backend in ("event", "cupti", "cudagraph", "wall"):
        timer = partial(do_bench, warmup=5, rep=20, return_mode="median", device=0)
        with contextlib.redirect_stdout(sys.__stdout__):  # "cupti" needs a real file there
            times[f"do_bench, {backend}"] = [timer(call, backend=backend) for call in calls]
    print(f"{'':<20}{'24 MiB':>11}{'768 MiB':>11}")
    for name, (small, large) in times.items():
        print(f"{name:<20}{small * 1e3:8.1f} µs{large * 1e3:8.1f} µs")
    return times


if __name__ == "__main__":
    raise SystemExit(example.main())
