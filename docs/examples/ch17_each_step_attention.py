"""Time each step of chapter 17b's attention for Hopper, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Case, Example, Printed, check_every_step, each_step, preflight

preflight(__name__, __doc__)

import math

import tilelang
import torch
from ch16_attention_steps import reference
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

LADDER_FILE = "hopper_attention"


def launch(program: Printed, *tensors: torch.Tensor, causal: bool) -> torch.Tensor:
    """A program is causal or not as it stands, so `causal` is for the baseline alone."""
    q, k, v = (x.flatten(0, 1) for x in tensors)
    heads, S, D = q.shape
    gpu = torch.cuda.get_device_properties(q.device)
    numbers = [math.log2(math.e) / math.sqrt(D), tilelang.cdiv(S, program.names["block_M"])]
    if program.step == "sorted":  # a section's keys and values fill a quarter of the cache
        numbers.append(min(heads, max(2, gpu.L2_cache_size // 4 // (4 * S * D))))
    out = torch.empty_like(q)
    program.jit(gpu.multi_processor_count)(q, k, v, out, *numbers)
    return out.view_as(tensors[0])


def cudnn(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return scaled_dot_product_attention(q, k, v, is_causal=causal)


def qkv(B: int, H: int, S: int, D: int, causal: bool = False) -> Case:
    return Case(
        f"{B}x{H}x{S}x{D} float16" + " causal" * causal,
        lambda: [torch.randn(B, H, S, D, dtype=torch.float16) for _ in "qkv"],
        {"causal": causal},
        flops=4 * B * H * S * S * D / (2 if causal else 1),
    )


FULL, CAUSAL = ["in_order", "lazy", "overlap", "ping_pong"], ["causal", "sorted"]
STEPS = each_step(LADDER_FILE, [*FULL, "three_consumers", *CAUSAL], launch)


example = Example(__doc__, archs=("sm_90a",))


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


BASELINES = {"cudnn": cudnn}
example.bench([STEPS[name] for name in FULL], reference, BASELINES, [qkv(4, 16, 4096, 128)])
example.bench(STEPS["three_consumers"], reference, BASELINES, [qkv(4, 32, 4096, 64)])
example.bench(
    [STEPS[name] for name in CAUSAL],
    reference,
    BASELINES,
    [qkv(16384 // S, 16, S, 128, causal=True) for S in (1024, 4096, 16384)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
