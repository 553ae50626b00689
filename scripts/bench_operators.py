"""Time how long the host takes to queue each of `tilebook.ops`, beside PyTorch's own call.

It needs a GPU. The inputs are so small that the GPU keeps up. Exits with 1 if an operator misses
the target.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

MAX_RATIO = 2
Call = Callable[[], Any]


def calls() -> dict[str, tuple[Call, Call]]:
    """For each operator, our call and the shortest way to do the same in PyTorch."""
    from tilebook import ops
    from tilebook.core import harness

    layers, prompts = harness.example("ch24_layers"), harness.example("ch22_attention")
    x, other = (torch.randn(1, 4096, dtype=torch.bfloat16, device="cuda") for _ in range(2))
    weight, vector, token = x.repeat(512, 1), other[0], torch.zeros(1, device="cuda").long()
    q, k, v = prompts.views(1, 32, 8, 128, 128, 128).make("cuda")
    packed = prompts.sequences([50, 70], [50, 70], 32, 8, 128, causal=True)
    sequences = packed.make("cuda")
    paged = harness.example("ch23_paged_attention").paged([512], 32, 8, 128).make("cuda")
    unpaged = (
        paged[0][:, :, None],
        *(each.flatten(0, 1)[None].transpose(1, 2) for each in paged[1:3]),
    )
    rope = layers.projections(1, 32, 8, 128).make("cuda")
    attend = partial(F.scaled_dot_product_attention, enable_gqa=True)
    return {
        "linear": (lambda: ops.linear(x, weight), lambda: F.linear(x, weight)),
        "attention": (
            lambda: ops.attention(q, k, v, True),
            lambda: attend(q, k, v, is_causal=True),
        ),
        "attention_varlen": (
            lambda: ops.attention_varlen(*sequences, **packed.options),
            lambda: prompts.flash2_varlen(*sequences, **packed.options),
        ),
        "paged_attention": (lambda: ops.paged_attention(*paged), lambda: attend(*unpaged)),
        "embedding": (lambda: ops.embedding(token, weight), lambda: F.embedding(token, weight)),
        "rms_norm": (lambda: ops.rms_norm(x, vector), lambda: F.rms_norm(x, (4096,), vector)),
        "add_rms_norm": (
            lambda: ops.add_rms_norm(x, other, vector),
            lambda: F.rms_norm(x + other, (4096,), vector),
        ),
        "rope_and_cache": (
            lambda: ops.rope_and_cache(*rope),
            lambda: layers.torch_rope_and_cache(*rope),
        ),
        "swiglu": (lambda: ops.swiglu(x, other), lambda: F.silu(x) * other),
        "softmax": (lambda: ops.softmax(x), lambda: torch.softmax(x, -1)),
        "argmax": (lambda: ops.argmax(x), lambda: torch.argmax(x, -1)),
    }


def microseconds(pair: tuple[Call, Call], rounds: int = 15, repeats: int = 100) -> list[float]:
    """The two calls take turns. Each figure is the median of the rounds."""
    samples: list[list[float]] = [[], []]
    for _ in range(rounds):
        for call, times in zip(pair, samples, strict=True):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            times.append((time.perf_counter() - start) / repeats * 1e6)
    return [round(statistics.median(times), 1) for times in samples]


def main() -> int:
    from tilebook.core import paths, records

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="write docs/recorded/host_time.json")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU")

    pairs = calls()
    with ThreadPoolExecutor() as pool:  # compiles the kernels
        list(pool.map(lambda pair: pair[0](), pairs.values()))
    times = {name: microseconds(pair) for name, pair in pairs.items()}
    for name, (ours, theirs) in times.items():
        print(f"{name:18}{ours:6.1f} µs, PyTorch {theirs:6.1f} µs: {ours / theirs:.2f} times")
    if args.record:
        record = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__}
        text = records.as_text(record | {"microseconds": times})
        records.write_text(paths.RECORDED / "host_time.json", text)
    met = all(ours <= MAX_RATIO * theirs for ours, theirs in times.values())
    print(f"Target of {MAX_RATIO} times: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
    raise SystemExit(main())
