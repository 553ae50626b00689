"""Time each step of chapter 26's backward pass, as the page prints it.

`--bench` checks each program, and then times them all in one run. The programs are read from the
package `tilebook`, which must be installed. Without `--bench` they are only loaded.
"""

from _harness import Example, Printed, check_every_step, each_step, preflight

preflight(__name__, __doc__)

from typing import Any

import torch
from ch22_attention import attention, views
from ch26_attention_backward import first_head, library, with_gradient
from torch import Tensor
from torch.nn.attention import SDPBackend

LADDER_FILE = "attention_backward"
PREPARED: list[Any] = [None, None]


def prepare(dout: Tensor, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> list[Tensor]:
    """What the programs take as given. It is made once for a case, and so is not timed."""
    if PREPARED[0] is not dout:
        out, lse = attention(q, k, v, causal, return_lse=True)
        delta = (out.float() * dout).sum(-1)
        PREPARED[:] = dout, [x.flatten(0, 1).contiguous() for x in (q, k, v, dout, lse, delta)]
    return list(PREPARED[1])


def launch(program: Printed, *tensors: Tensor, causal: bool) -> Tensor:
    """Compute all three gradients, and show the check those of the first head's queries."""
    q, k, v, *_ = inputs = prepare(*tensors, causal=causal)  # type: ignore[misc]
    kernel = program.jit(group=len(q) // len(k)) if program.takes("group") else program.jit()
    dq = torch.zeros_like(q, dtype=torch.float32)
    kernel(*inputs, dq, torch.empty_like(k), torch.empty_like(v))
    return dq.to(q.dtype)[0].view(1, 1, -1)


STEPS = each_step(LADDER_FILE, ["plain", "causal", "transposed", "groups"], launch)

example = Example(__doc__, archs=("sm_80",))


@example.step()
def steps() -> None:
    check_every_step(LADDER_FILE, list(STEPS))


for names, kv_heads, causal in [
    (["plain"], 32, False),
    (["causal", "transposed"], 32, True),
    (["groups"], 8, True),
]:
    example.bench(
        [STEPS[name] for name in names],
        first_head,
        {"flash2": library(SDPBackend.FLASH_ATTENTION)},
        [with_gradient(views(4, 32, kv_heads, 4096, 4096, 64, half=True, causal=causal))],
    )

if __name__ == "__main__":
    raise SystemExit(example.main())
