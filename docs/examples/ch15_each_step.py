"""Time each step of chapter 15's softmax for long rows, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Example, Printed, check_every_step, each_step, preflight

preflight(__name__, __doc__)

import torch
from ch15_softmax_passes import logits, reference

LADDER_FILE = "softmax"


def launch(program: Printed, x: torch.Tensor) -> torch.Tensor:
    y: torch.Tensor
    if program.takes("N"):  # the sizes are compiled in, and the kernel allocates
        y = program.jit(*x.shape)(x)
    else:
        y = torch.empty_like(x)
        program.jit()(x, y)
    return y


NAMES = ["three_passes", "two_passes", "per_thread", "any_alignment", "backwards", "stash"]
STEPS = each_step(LADDER_FILE, NAMES, launch)


example = Example(__doc__, archs=("sm_80",))


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


example.bench(
    list(STEPS.values()),
    reference,
    {"copy": torch.clone, "torch": reference},
    [logits(2**27 // N, N) for N in (131072, 50257)],
)

if __name__ == "__main__":
    raise SystemExit(example.main())
