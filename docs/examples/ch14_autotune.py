"""Search twenty configurations of one GEMM with TileLang's autotuner, for two shapes.

With no option it tunes the kernel and checks the winner. `--bench` shows every trial.
"""

from _harness import Case, Example, no_spills, preflight, time_calls

preflight(__name__, __doc__)

import contextlib
import io
import statistics
from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang.autotuner import AutoTuner, set_autotune_inputs

N = K = 4096


def gemm(block_M: int = 128, block_N: int = 128, threads: int = 128, stages: int = 3) -> T.PrimFunc:
    M, block_K, dtype = T.dynamic("M"), 64, "float16"

    @T.prim_func
    def gemm(A: T.Tensor((M, K), dtype), B: T.Tensor((K, N), dtype), C: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), dtype)
            B_shared = T.alloc_shared((block_K, block_N), dtype)
            C_shared = T.alloc_shared((block_M, block_N), dtype)
            acc = T.alloc_fragment((block_M, block_N), "float32")

            T.use_swizzle(8)
            T.clear(acc)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=stages):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, acc, policy=T.GemmWarpPolicy.FullRow)
            T.copy(acc, C_shared)
            T.copy(C_shared, C[by * block_M, bx * block_N])

    return gemm


# The thread count follows from the tile: no thread gets more than 128 accumulators.
TILES = [(64, 64, 128), (64, 128, 128), (128, 128, 128), (128, 256, 256)]
CONFIGS = [
    {"block_M": block_M, "block_N": block_N, "threads": threads, "stages": stages}
    for block_M, block_N, threads in TILES
    for stages in (1, 2, 3, 4, 5)
]


def search(a: torch.Tensor, b: torch.Tensor) -> tuple[Any, list[dict[str, Any]]]:
    """Return the tuner's result for these inputs, and a record of every trial."""
    trials: list[dict[str, Any]] = []
    tuner = AutoTuner.from_kernel(gemm, CONFIGS).set_compile_args(out_idx=[2])
    with set_autotune_inputs(a, b):  # M is dynamic, so the tuner cannot invent inputs
        tuner.set_profile_args(ref_prog=torch.matmul, rtol=1e-2, atol=0.1, max_mismatched_ratio=0)
    with contextlib.redirect_stdout(io.StringIO()):  # it prints a line for each trial
        result = tuner.run(warmup=25, rep=100, on_trial=trials.append)
    return result, trials


# The same machinery as a decorator: the first call searches, and later calls reuse the winner.
autotuned = tilelang.autotune(configs=CONFIGS[11:14], ref_prog=torch.matmul, atol=0.1)
tuned_gemm = autotuned(tilelang.jit(out_idx=[2])(gemm))


def tuned_matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    with set_autotune_inputs(a, b):
        kernel = tuned_gemm()
    return kernel(a, b)


def matrices(M: int) -> Case:
    return Case(
        f"{M}x{N}x{K} float16",
        lambda: (torch.randn(M, K).half(), torch.randn(K, N).half()),
        flops=2 * M * N * K,
    )


def label(config: dict[str, int]) -> str:
    return "{block_M}x{block_N}, {stages} stages".format(**config)


def survey(M: int) -> dict[str, Any]:
    """Search, print the trials as a grid, and race the best three again in turns."""
    a, b = matrices(M).make("cuda")
    result, trials = search(a, b)
    assert len(trials) == len(CONFIGS), "the result came from a cache"
    trials.sort(key=lambda trial: trial["index"])
    print(f"M = {M}: microseconds, with 1 to 5 stages")
    for row, (block_M, block_N, _) in enumerate(TILES):
        times = [trial["latency_ms"] for trial in trials[5 * row : 5 * row + 5]]
        cells = "".join(f"{ms * 1e3:8.1f}" if ms else "  failed" for ms in times)
        print(f"{block_M:4}x{block_N:<4}{cells}")
    print(f"best: {label(result.config)}")

    ranked = sorted((t for t in trials if t["status"] == "ok"), key=lambda t: t["latency_ms"])
    finalists = {
        label(trial["config"]): tilelang.compile(gemm(**trial["config"]), out_idx=[2])
        for trial in ranked[:3]
    }
    calls = {name: partial(f, a, b) for name, f in (finalists | {"cuBLAS": torch.matmul}).items()}
    rematch = {name: statistics.median(times) for name, times in time_calls(calls).items()}
    print("timed again, in turns:")
    for name, ms in rematch.items():
        print(f"  {name:<19}{ms * 1e3:6.1f}")
    for trial in trials:  # keep the message, and not the traceback before it
        trial["error"] = trial["error"] and trial["error"].strip().splitlines()[-1]
    return {"trials": trials, "best": result.config, "rematch_ms": rematch}


example = Example(__doc__)
example.kernel("gemm", gemm, claims=[no_spills()])


@example.step(needs="gpu")
def tune() -> None:
    a, b = matrices(128).make("cuda")
    result, trials = search(a, b)
    torch.testing.assert_close(result.kernel(a, b), a @ b, rtol=1e-2, atol=0.1)
    failures = [trial for trial in trials if trial["status"] != "ok"]
    print(f"{len(trials) - len(failures)} of {len(CONFIGS)} configurations ran and were right")
    for trial in failures:
        print(f"{label(trial['config'])}: {trial['status']}")
        print(f"  {trial['error'].strip().splitlines()[-1]}")


@example.step(needs="gpu")
def tune_by_decorator() -> None:
    a, b = matrices(1000).make("cuda")
    with contextlib.redirect_stdout(io.StringIO()):
        c = tuned_matmul(a, b)
    torch.testing.assert_close(c, a @ b, rtol=1e-2, atol=0.1)
    assert tuned_gemm() is tuned_gemm()
    print("the second call reuses the first one's winner")


@example.step(needs="bench")
def large_batch() -> dict[str, Any]:
    return survey(M=4096)


@example.step(needs="bench")
def small_batch() -> dict[str, Any]:
    return survey(M=128)


if __name__ == "__main__":
    raise SystemExit(example.main())
