"""Find the mistakes that TileLang compiles without a word. Each check stays quiet when unsure.

To add one, write a check, list it here, and word it in `tilebook.report.findings.wordings`.
"""

from collections.abc import Callable, Iterable

from tilebook.adapter import pass_names
from tilebook.adapter.ir import Node
from tilebook.analysis.mistakes import (
    blocks,
    calls,
    copies,
    dropped,
    empty_rows,
    fragments,
    padding,
    parameters,
    prefetch,
    rebinding,
    regions,
    row_lengths,
    scatters,
    updates,
    wgmma,
    wide_offsets,
    zero_masks,
)
from tilebook.analysis.mistakes.calls import views
from tilebook.analysis.mistakes.notes import Tracing
from tilebook.analysis.mistakes.subject import Subject
from tilebook.analysis.mistakes.watching import Watcher
from tilebook.core.trace import Mistake

__all__ = ["Subject", "Tracing", "Watcher", "after_pass", "as_traced", "as_tuned", "views"]

TRACED: tuple[Callable[[Subject], Iterable[Mistake]], ...] = (
    parameters.shared_annotations,
    dropped.dropped_operations,
    rebinding.lost_assignments,
    copies.wrong_axes,
    copies.two_corners,
    padding.reduced_padding,
    updates.parallel_updates,
    scatters.data_dependent_stores,
    wgmma.missing_waits,
    regions.reduced_slices,
    regions.whole_buffer_atomics,
    blocks.races_between_blocks,
    empty_rows.masked_rows,
    zero_masks.multiplied_masks,
    wide_offsets.narrow_variables,
)
# These are also given the function as the pass left it.
AFTER_PASS: dict[str, tuple[Callable[[Subject, Subject], Iterable[Mistake]], ...]] = {
    pass_names.INFERS_LAYOUTS: (fragments.serial_accesses, fragments.short_loops),
    pass_names.LOWERS_TILE_OPERATORS: (
        prefetch.manual_prefetches,
        prefetch.second_loads,
        row_lengths.unchecked_rows,
        wide_offsets.wrapped_constants,
    ),
}


def _run(check: Callable[..., Iterable[Mistake]], *subjects: Subject) -> list[Mistake]:
    """A check that fails is reported, and costs the explanation nothing else."""
    found: list[Mistake] = []
    try:
        found += check(*subjects)
    except Exception as error:  # an unfamiliar kernel may break any assumption
        names = {"check": check.__name__.replace("_", " "), "error": type(error).__name__}
        found.append(Mistake("check_failed", None, names))
    return found


def as_traced(traced: Subject) -> tuple[Mistake, ...]:
    return tuple(mistake for check in TRACED for mistake in _run(check, traced))


def as_tuned(traced: Subject) -> tuple[Mistake, ...]:
    """For a kernel that the autotuner times on inputs of its own making."""
    return tuple(_run(calls.invented_lengths, traced))


def after_pass(traced: Subject, name: str, module: Node) -> tuple[Mistake, ...]:
    return tuple(
        mistake
        for check in AFTER_PASS.get(name, ())
        for function in module.functions.values()
        for mistake in _run(check, traced, Subject(function, traced.tracing, traced.sources))
    )
