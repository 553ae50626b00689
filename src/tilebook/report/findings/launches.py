"""Launches that the GPU will refuse."""

import re
from collections.abc import Iterator

from tilebook.core.model import Finding, Origin, Resources
from tilebook.core.trace import Trace
from tilebook.report.catalogue import entry_link

MOST_THREADS = 1024
MOST_BLOCKS = {"first": 2**31 - 1, "second": 65535, "third": 65535}


def launch_origins(trace: Trace) -> Iterator[tuple[Resources, Origin | None]]:
    """Each launch, with the line of its T.Kernel."""
    places = dict(enumerate(trace.facts.launch_origins))
    for at, launch in enumerate(trace.explanation.launches):
        yield launch, places.get(at) or trace.kernel_origin


def _faults(launch: Resources) -> Iterator[tuple[str, str, str]]:
    if (launch.threads or 0) > MOST_THREADS:
        yield (
            "launch_too_large",
            f"A block has {launch.threads:,} threads, and the limit is {MOST_THREADS:,}",
            "Lower `threads`. A T.Parallel loop may have more iterations than there are threads.",
        )
    for (axis, most), side in zip(MOST_BLOCKS.items(), launch.grid, strict=False):
        if not (size := re.fullmatch(r"(?:T\.int64\()?(-?\d+)\)?", side)):
            continue
        if int(size[1]) > most:
            yield (
                "launch_too_large",
                f"The grid's {axis} axis has {int(size[1]):,} blocks, and the limit is {most:,}",
                "Put the longest axis first in T.Kernel, where it may have 2**31 - 1 blocks, or "
                "give each block more work.",
            )
        elif int(size[1]) < 1:
            yield (
                "grid_zero",
                f"The grid's {axis} axis is {size[1]}, so it has no blocks",
                "Check that each size is positive, and count the tiles with T.ceildiv, since // "
                "rounds down.",
            )


def limits(trace: Trace) -> Iterator[Finding]:
    for launch, origin in launch_origins(trace):
        for case, fault, advice in _faults(launch):
            message = f"{fault}: the launch will fail."
            yield Finding("launch-limit", "error", origin, message, advice, entry_link(case))
