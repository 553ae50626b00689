"""Findings from a launch's predictions. Each is raised only where its cost matters."""

from collections.abc import Callable, Iterator

from tilebook.core.gpus import GPUS
from tilebook.core.model import Finding, Origin, Resources
from tilebook.core.prediction import Access, Prediction
from tilebook.core.trace import Estimate, Trace
from tilebook.report.units import duration

SHARE = 1 / 3  # of the least time, which a waste must reach
NOTICED_SECONDS = 1e-6  # and this, on the SMs that are in use
TINY_SECONDS = 5e-6  # about what any launch takes
SM_BYTES_PER_CYCLE = 64  # the most that one SM can load
SECTOR, WARP = 32, 32
_PER_CYCLE = {"shared": 1, "global": SM_BYTES_PER_CYCLE / SECTOR}  # wavefronts, or sectors
_VERBS = {"load": "Reading", "store": "Writing", "atomic": "Updating"}
RUNS = (
    "If your loop already does, TileLang has given each thread a run of elements, for a vector "
    "that it could not use: pass `coalesced_width=1` to T.Parallel."
)


def _seconds(cycles: float, guessed: Prediction) -> float:
    """For that many cycles, shared among all the SMs."""
    return cycles / (GPUS[guessed.gpu].hertz * guessed.multiprocessors)


def _floor(guessed: Prediction) -> float:
    """The least time, or that of the requests if none of them wasted anything."""
    cycles = sum((a.requests or 0) * (a.ideal or 0) / _PER_CYCLE[a.space] for a in guessed.accesses)
    return max(guessed.least_seconds or 0, _seconds(cycles, guessed))


def _wasteful(guessed: Prediction, space: str, time: Callable[[float], float]) -> list[Access]:
    """`time` gives the whole GPU's seconds for a number of wasted wavefronts or sectors."""

    def waste(access: Access) -> float:
        return (access.requests or 0) * ((access.cost or 0) - (access.ideal or 0))

    found = [
        a for a in guessed.accesses if a.space == space and not a.note and (a.excess or 1) > 1.9
    ]
    total, crowding = sum(map(waste, found)), guessed.multiprocessors / (guessed.blocks or 1)
    on_its_sms = max(time(total), _seconds(total / _PER_CYCLE[space], guessed) * crowding)
    if time(total) < SHARE * _floor(guessed) or on_its_sms < NOTICED_SECONDS:
        return []
    return [access for access in found if waste(access) > total / 8]


def _bank_conflicts(estimate: Estimate) -> Iterator[Finding]:
    guessed = estimate.guessed
    for access in _wasteful(guessed, "shared", lambda cycles: _seconds(cycles, guessed)):
        if access.buffer in estimate.annotated:
            advice = (
                f"The layout that you gave `{access.buffer}` puts these in the same banks. "
                "Take it out of T.annotate_layout if T.gemm reads the buffer, since the compiler "
                "then swizzles it. Otherwise give it rows that are a little longer, or a swizzle."
            )
        else:
            advice = (
                f"Make a row of `{access.buffer}` a little longer, by 4 bytes for single elements "
                "or 16 for vectors, so that a column falls in different banks. Or swizzle it, "
                "with T.annotate_layout and tilelang.layout.make_swizzled_layout."
            )
        message = (
            f"{_VERBS[access.direction]} `{access.buffer}` has {access.excess:.3g}-way bank "
            f"conflicts: shared memory takes {access.cost:.3g} cycles for a warp's request, where "
            f"{access.ideal:.3g} would do."
        )
        yield Finding("bank-conflict", "warning", access.origin or estimate.origin, message, advice)


def _uncoalesced(estimate: Estimate) -> Iterator[Finding]:
    rate = GPUS[estimate.guessed.gpu].gigabytes_per_second * 1e9
    for access in _wasteful(estimate.guessed, "global", lambda sectors: sectors * SECTOR / rate):
        message = (
            f"{_VERBS[access.direction]} `{access.buffer}` is not coalesced: a warp's request "
            f"touches {access.cost:.3g} sectors of 32 bytes, where {access.ideal:.3g} could hold "
            "its bytes."
        )
        advice = (
            f"Let neighbouring threads touch neighbouring elements of `{access.buffer}`, along its "
            f"last axis. {RUNS} If the computation needs another order, move whole rows of a tile "
            f"between `{access.buffer}` and shared memory, and change the order there."
        )
        if access.instruction == "cp.async" or access.origin in estimate.copies:
            advice = (
                f"The tile's rows are short pieces of `{access.buffer}`, or a fragment's layout "
                "scatters them among the threads. Make a row of the tile at least 32 contiguous "
                "bytes, and pass a fragment through shared memory."
            )
        yield Finding("uncoalesced", "warning", access.origin or estimate.origin, message, advice)


def idle_lines(estimate: Estimate, launch: Resources) -> list[Access]:
    """Much of the loading, if at most one warp of a larger block does it."""
    loads = [a for a in estimate.guessed.accesses if a.space == "global" and a.direction == "load"]
    volumes = [(a.requests or 0) * (a.ideal or 0) for a in loads]
    return [
        access
        for access, volume in zip(loads, volumes, strict=True)
        if volume * SECTOR >= SHARE * (estimate.guessed.bytes or 0)
        and (access.requests or 0) >= 64 * (estimate.guessed.blocks or 1)
        and (access.threads or 0) <= min(WARP, (launch.threads or 0) / 4)
    ]


def _idle_threads(estimate: Estimate, launch: Resources) -> Iterator[Finding]:
    by_size = sorted(idle_lines(estimate, launch), key=lambda each: each.ideal or 0)
    for access in {each.origin: each for each in by_size}.values():
        yield Finding(
            "idle-threads",
            "warning",
            access.origin or estimate.origin,
            f"Only {access.threads:.3g} of a block's {launch.threads} threads read "
            f"`{access.buffer}` here, and the others are idle. The reads go one after another.",
            "Load the whole tile in one T.Parallel loop or one T.copy, in place of a serial loop "
            "over small pieces, so that every thread takes a part.",
        )


def _low_occupancy(estimate: Estimate, launch: Resources) -> Iterator[Finding]:
    guessed, held = estimate.guessed, estimate.guessed.occupancy
    if not held or (guessed.waves or 0) <= 1 or (guessed.least_seconds or 0) < TINY_SECONDS / 2:
        return
    # A pipeline hides its loads with few warps, and a product has independent work of its own.
    runs_ahead = any(name.startswith("cp.async") for name in launch.copy_instructions)
    if held.warps_per_sm > (3 if runs_ahead or guessed.tensor_flops else 8):
        return
    needs = {
        "shared memory": f"{launch.shared_bytes:,} bytes of shared memory",
        "registers": f"{launch.registers} registers in each thread",
    }
    causes = [needs[each] for each in held.limited_by if each in needs]
    smaller = "shared buffers" if "shared memory" in held.limited_by else "fragments"
    yield Finding(
        "low-occupancy",
        "warning",
        estimate.origin,
        f"An SM of the {guessed.gpu} holds only {held.warps_per_sm} of its {held.max_warps_per_sm} "
        f"warps, since a block of {launch.threads} threads needs {' and '.join(causes)}. That is "
        "too few to keep it busy while they wait for memory.",
        f"Use smaller {smaller}, so that more blocks fit, or more threads in a block.",
    )


def _small_grid(estimate: Estimate, known: Prediction) -> Iterator[Finding]:
    guessed = estimate.guessed
    if not known.blocks or known.blocks >= guessed.multiprocessors or not known.least_seconds:
        return
    share = known.blocks / guessed.multiprocessors
    loading = _seconds((known.bytes or 0) / SM_BYTES_PER_CYCLE, guessed)
    time = max(known.compute_seconds or 0, loading) / share
    if time >= 2 * known.least_seconds and time - known.least_seconds >= TINY_SECONDS:
        yield Finding(
            "small-grid",
            "warning",
            estimate.origin,
            f"The grid has {known.blocks} block{'s' * (known.blocks > 1)}, so most of the "
            f"{guessed.gpu}'s {guessed.multiprocessors} SMs are idle. On that many SMs this work "
            f"takes at least {duration(time)}, where the whole GPU could do it in "
            f"{duration(known.least_seconds)}.",
            "Make more blocks: give each a smaller tile, or share its long loop among several "
            "blocks. If that loop is a sum, add up their results afterwards, as split-K does.",
        )


def _launches(trace: Trace) -> Iterator[tuple[Estimate, Resources, Prediction]]:
    launches = {each.name: each for each in trace.explanation.launches}
    known = {each.launch: each for each in trace.explanation.predictions}
    for estimate in trace.facts.estimates:
        yield estimate, launches[estimate.guessed.launch], known[estimate.guessed.launch]


def lines_with_idle_threads(trace: Trace) -> set[Origin | None]:
    return {a.origin for each, launch, _ in _launches(trace) for a in idle_lines(each, launch)}


def costs(trace: Trace) -> Iterator[Finding]:
    for estimate, launch, known in _launches(trace):
        yield from _small_grid(estimate, known)
        yield from _low_occupancy(estimate, launch)
        yield from _idle_threads(estimate, launch)
        yield from _uncoalesced(estimate)
        yield from _bank_conflicts(estimate)
