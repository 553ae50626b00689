"""What a kernel's author should know. To add a finding, write a check and list it in CHECKS."""

from collections.abc import Callable, Iterable

from tilebook.core.model import Finding
from tilebook.core.trace import Trace
from tilebook.report.findings import (
    compilation,
    launches,
    memory,
    miscompiles,
    scheduling,
    speed,
    tensor_cores,
    wordings,
)

CHECKS: tuple[Callable[[Trace], Iterable[Finding]], ...] = (
    compilation.failure,
    compilation.latent_errors,
    launches.limits,
    memory.shared_memory,
    wordings.silent_mistakes,
    miscompiles.stale_temporaries,
    miscompiles.unfilled_copies,
    scheduling.races,
    compilation.warnings,
    memory.spills,
    tensor_cores.off_tensor_cores,
    tensor_cores.tf32,
    speed.costs,
    memory.scalar_accesses,
    scheduling.synchronous_pipelines,
    scheduling.added_threads,
    compilation.assumptions,
)
_SEVERITIES = ("error", "warning", "note")


def findings(trace: Trace) -> tuple[Finding, ...]:
    """The gravest first."""
    found = dict.fromkeys(finding for check in CHECKS for finding in check(trace))
    return tuple(sorted(found, key=lambda finding: _SEVERITIES.index(finding.severity)))
