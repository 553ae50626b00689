"""Time each rung of chapter 17's GEMM, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Example, Printed, check_every_step, each_step, matrices, preflight

preflight(__name__, __doc__)

import torch

LADDER_FILE = "hopper_gemm"


def launch(program: Printed, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (M, K), N = a.shape, b.shape[1]
    sms = torch.cuda.get_device_properties(a.device).multi_processor_count
    kernel = program.jit(M, N, K, sms) if program.takes("sms") else program.jit(M, N, K)
    c = a.new_empty(M, N)
    kernel(a, b, c)
    return c


NAMES = [
    "ampere",
    "wgmma",
    "compiler",
    "tma",
    "empty_barriers",
    "producer",
    "fourth_stage",
    "in_flight",
    "persistent",
    "multicast",
]
STEPS = each_step(LADDER_FILE, NAMES, launch)


example = Example(__doc__, archs=("sm_90a",))


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


example.bench(
    list(STEPS.values()),
    torch.matmul,
    {"cublas": torch.matmul},
    [matrices(4096, 4096, 4096), matrices(4096, 4088, 4088)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
