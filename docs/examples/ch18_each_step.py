"""Time each step of chapter 18's product with 4-bit weights, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Case, Example, Printed, check_every_step, each_step, preflight

preflight(__name__, __doc__)

import dataclasses

import torch
from ch18_w4a16 import cublas, layer, plain, reference

LADDER_FILE = "w4a16"
NAMES = ["registers", "split_k", "magic_number", "prefetch"]


def launch(program: Printed, x: torch.Tensor, *forms: torch.Tensor) -> torch.Tensor:
    N, K = forms[0].shape
    first = len(forms) - 3 * (len(NAMES) - NAMES.index(program.step))
    y = x.new_empty(len(x), N)
    program.jit(N, K)(x, *forms[first : first + 3], y)
    return y


def packed_by_each(case: Case) -> Case:
    """Each program orders the weights in its own way. Append its three tensors, before timing."""

    def inputs() -> list[torch.Tensor]:
        x, *forms = case.inputs()
        packs = [Printed(LADDER_FILE, name).names["pack"](*forms[:3]) for name in NAMES]
        return [x, *forms, *(tensor.contiguous() for pack in packs for tensor in pack)]

    return dataclasses.replace(case, inputs=inputs)


STEPS = each_step(LADDER_FILE, NAMES, launch)


example = Example(__doc__)


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


example.bench(
    [plain, *STEPS.values()], reference, {"cublas": cublas}, [packed_by_each(layer(16, 8192, 8192))]
)

if __name__ == "__main__":
    raise SystemExit(example.main())
