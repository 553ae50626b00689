"""Time each step of chapter 16's FlashAttention, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Example, Printed, check_every_step, each_step, preflight

preflight(__name__, __doc__)

import math

import torch
from ch16_attention_steps import flash2, qkv, reference

LADDER_FILE = "attention"


def launch(program: Printed, *tensors: torch.Tensor, causal: bool) -> torch.Tensor:
    q, k, v = (x.flatten(0, 1) for x in tensors)
    kernel = program.jit(causal=True) if causal else program.jit()
    out: torch.Tensor
    if program.jit.out_idx:
        out = kernel(q, k, v)
    else:
        out = torch.empty_like(q)
        kernel(q, k, v, out, math.log2(math.e) / math.sqrt(q.shape[-1]))
    return out.view_as(tensors[0])


NAMES = [
    "tiled",
    "mask",
    "skip",
    "four_warps",
    "any_length",
    "partial_sums",
    "slack",
    "vote",
    "padding",
    "longest_first",
    "async_queries",
    "staged_store",
    "finished",
]
STEPS = each_step(LADDER_FILE, NAMES, launch)


example = Example(__doc__, archs=("sm_80",))


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


# The first program has no mask, and the next two change nothing unless there is one.
FULL = [STEPS[name] for name in NAMES if name not in ("mask", "skip")]
CAUSAL = [STEPS[name] for name in NAMES if name != "tiled"]
BASELINES = {"flash2": flash2}
example.bench(FULL, reference, BASELINES, [qkv(4, 16, 4096)])
example.bench(
    CAUSAL, reference, BASELINES, [qkv(4, 16, 4096, causal=True), qkv(16, 16, 1024, causal=True)]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
