"""Launches that the GPU will refuse."""

import re
from collections.abc import Iterable, Iterator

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


def _constant(side: str) -> int | None:
    size = re.fullmatch(r"(?:T\.int64\()?(-?\d+)\)?", side)
    return int(size[1]) if size else None


def _faults(launch: Resources, grid: Iterable[int | None]) -> Iterator[tuple[str, str, str]]:
    if (launch.threads or 0) > MOST_THREADS:
        yield (
            "launch_too_large",
            f"A block has {launch.threads:,} threads, and the limit is {MOST_THREADS:,}",
            "Lower `threads`. A T.Parallel loop may have more iterations than there are threads.",
        )
    for (axis, most), size in zip(MOST_BLOCKS.items(), grid, strict=False):
        if size is None:
            continue
        if size > most:
            yield (
                "launch_too_large",
                f"The grid's {axis} axis has {size:,} blocks, and the limit is {most:,}",
                "Put the longest axis first in T.Kernel, where it may have 2**31 - 1 blocks, or "
                "give each block more work.",
            )
        elif size < 1:
            yield (
                "grid_zero",
                f"The grid's {axis} axis is {size}, so it has no blocks",
                "Check that each size is positive, and count the tiles with T.ceildiv, since // "
                "rounds down.",
            )


def limits(trace: Trace) -> Iterator[Finding]:
    given = {each.guessed.launch: each.grid for each in trace.facts.estimates}
    for launch, origin in launch_origins(trace):
        grid = given.get(launch.name) or map(_constant, launch.grid)
        for case, fault, advice in _faults(launch, grid):
            message = f"{fault}: the launch will fail."
            yield Finding("launch-limit", "error", origin, message, advice, entry_link(case))
