"""Findings about shared memory, registers and global memory."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tilebook.core.model import Finding, Origin
from tilebook.core.trace import Allocation, ScalarAccess, Trace
from tilebook.report.catalogue import entry_link
from tilebook.report.findings.launches import launch_origins
from tilebook.report.findings.speed import RUNS, lines_with_idle_threads

MINOR_SPILL_BYTES = 64  # for each thread; a few registers' worth rarely shows in a timing
MINOR_STACK_BYTES = 256  # printf and the slow path of sin take less than this
MIN_REPEATS = 4


def _largest(trace: Trace, kind: str, launch: Origin | None = None) -> list[Allocation]:
    """With `launch`, the line of a T.Kernel, only the buffers that it allocates."""
    found = (each for each in trace.facts.allocations if each.kind == kind)
    own = (each for each in found if launch is None or each.launch in (launch, None))
    return sorted(own, key=lambda each: -each.size)


def _origin(buffers: list[Allocation], otherwise: Origin | None) -> Origin | None:
    return (buffers[0].origin if buffers else None) or otherwise


def _largest_in_registers(buffers: list[Allocation]) -> str:
    return f" The largest buffer in registers is {buffers[0].buffer}." if buffers else ""


def shared_memory(trace: Trace) -> Iterator[Finding]:
    buffers = _largest(trace, "shared")
    stages = max((each.stages for each in trace.facts.pipelines), default=1)
    failure = trace.failure.message.text if trace.failure else ""
    link = entry_link("shared_overflow")
    if static := re.search(r"too much shared data \((0x\w+) bytes, (0x\w+) max", failure):
        yield Finding(
            "shared-memory",
            "error",
            _origin(buffers, trace.kernel_origin),
            f"A block declares {int(static[1], 16):,} bytes of static shared memory, and the "
            f"limit is {int(static[2], 16):,}.",
            'Leave out scope="shared". The default, "shared.dyn", has a higher limit.',
            link,
        )
    for launch, place in launch_origins(trace):
        if launch.shared_bytes is None or launch.shared_bytes <= launch.shared_limit:
            continue
        message = (
            f"A block needs {launch.shared_bytes:,} bytes of shared memory and "
            f"{trace.explanation.arch} allows {launch.shared_limit:,}, so the launch will fail."
        )
        if buffers := _largest(trace, "shared", place):
            sizes = ", ".join(f"{each.buffer} ({each.size:,} bytes)" for each in buffers[:3])
            copies = ", counting one copy of each" if stages > 1 else ""
            message += f" The largest buffers{copies}: {sizes}."
        advice = "Use smaller tiles or a narrower dtype."
        if stages > 1:
            advice = (
                f"Lower num_stages from {stages}, since each stage has its own copy of the "
                "buffers that the loop loads, or use smaller tiles."
            )
        yield Finding("shared-memory", "error", _origin(buffers, place), message, advice, link)


def spills(trace: Trace) -> Iterator[Finding]:
    spilling = [(launch, place) for launch, place in launch_origins(trace) if launch.spill_bytes]
    for launch, place in spilling:
        buffers = _largest(trace, "registers", place)
        yield Finding(
            "spills",
            "note" if (launch.spill_bytes or 0) <= MINOR_SPILL_BYTES else "warning",
            _origin(buffers, place),
            f"Each thread spills {launch.spill_bytes:,} bytes from its {launch.registers} "
            f"registers to local memory, which is far slower.{_largest_in_registers(buffers)}",
            "Use smaller fragments, or spread them over more threads.",
        )
    if not spilling and trace.facts.stack_bytes >= MINOR_STACK_BYTES:
        buffers = _largest(trace, "registers")
        yield Finding(
            "spills",
            "warning",
            _origin(buffers, trace.kernel_origin),
            f"Each thread keeps {trace.facts.stack_bytes:,} bytes in local memory, which is far "
            f"slower than registers.{_largest_in_registers(buffers)}",
            "A buffer stays in registers only if it fits and every index into it is a constant "
            "once loops are unrolled. Make it smaller, use more threads, or move it to shared "
            "memory.",
        )


def _moves_vectors(trace: Trace) -> bool:
    copies = (name for launch in trace.explanation.launches for name in launch.copy_instructions)
    return any(re.search(r"^cp\.|\.v\d\.", name) for name in copies)


def _names(accesses: list[ScalarAccess]) -> str:
    return ", ".join(dict.fromkeys(each.buffer for each in accesses))


def _access_finding(origin: Origin | None, accesses: list[ScalarAccess]) -> Finding:
    names = _names(accesses)
    width = min(each.element_bytes for each in accesses)
    message = (
        f"Access to {names} in global memory is not vectorized. It moves one element at a time, "
        f"{width} of the 16 bytes that an instruction can move."
    )
    if strided := [each for each in accesses if not (each.coalesced or each.consecutive)]:
        message += f" In {_names(strided)}, neighbouring threads also touch addresses far apart."
        advice = (
            "Let the last index of the tensor be the last variable of a T.Parallel loop, with "
            f"step 1. {RUNS} To transpose or stride, first T.copy the tile to shared memory."
        )
        return Finding("not-vectorized", "warning", origin, message, advice)
    if max(each.repeats for each in accesses) == 1:
        advice = "Give each thread several neighbouring elements: a larger tile, or fewer threads."
        return Finding("not-vectorized", "note", origin, message, advice)
    advice = (
        "Every access in the loop must be to neighbouring elements, provably aligned and in "
        "bounds. Make the row length, and any offset into it, a known multiple of 16 bytes: pad "
        'it, or declare a dynamic size as a multiple, such as T.dynamic("n") * 8. If they already '
        "are, look for a tile that does not divide evenly among the threads, or a transposed or "
        "shifted index into another buffer."
    )
    if not all(each.coalesced for each in accesses):
        advice += " Where vectors cannot be had, as with shared rows padded by one element, give"
        advice += " the loop `coalesced_width=1`, so that at least a warp's elements are adjacent."
    if all(each.broadcast for each in accesses):
        advice = (
            "Neighbouring iterations share one element, as with an index such as `j // 2`. "
            "T.copy the tile to shared memory first, and index it there."
        )
    # A warp that moves four bytes a thread, side by side, still fills a whole cache line.
    is_mild = width >= 4 and all(each.coalesced for each in accesses)
    if is_mild:
        message += " A warp's elements are side by side, though, so there may be little to gain."
    return Finding("not-vectorized", "note" if is_mild else "warning", origin, message, advice)


def scalar_accesses(trace: Trace) -> Iterator[Finding]:
    by_line: dict[Origin | None, list[ScalarAccess]] = defaultdict(list)
    # In a kernel that moves its tiles in vectors, a few single elements are beside the point.
    least = MIN_REPEATS if trace.explanation.ptx is None or _moves_vectors(trace) else 1
    graver = {race.origin for race in trace.facts.races} | lines_with_idle_threads(trace)
    for access in trace.facts.scalar_accesses:
        if access.repeats >= least and access.origin not in graver - {None}:
            by_line[access.origin or trace.kernel_origin].append(access)
    for origin, accesses in by_line.items():
        yield _access_finding(origin, accesses)
