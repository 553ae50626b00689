"""Findings about the compilation itself: why it stopped, and what it said on the way."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tilebook.adapter import pass_names
from tilebook.core.model import Finding, Origin, Severity
from tilebook.core.trace import Message, Stage, Trace
from tilebook.report.findings.clues import Clue
from tilebook.report.findings.diagnoses import no_configurations, plain_sm90
from tilebook.report.findings.recognition import Recognised, describe, recognise

# For each stage: what was going on, and what to try when it raises an error.
_STAGES: dict[Stage, tuple[str, str]] = {
    "start": ("Importing TileLang", "Run `tilebook doctor`."),
    "script": (
        "Running the file",
        "Mend that line. If the kernel does not need it, move it under "
        '`if __name__ == "__main__":`, which is not run.',
    ),
    "tracing": (
        "Tracing the kernel",
        "The error came while Python was building the IR, before any pass. Check that line, "
        "and the arguments that the kernel was given.",
    ),
    "pass": (
        "The pass {name}",
        "Find what the message names in the last IR on the page, which is what the pass was given.",
    ),
    "lowering": ("Lowering", "Find what the message names in the last IR on the page."),
    "checks": (
        "The race check",
        'Turn it off with pass_configs={"tl.disable_data_race_check": True}.',
    ),
    "codegen": (
        "Generating CUDA",
        "Something in the last IR on the page has no CUDA form: look for what the message names.",
    ),
    "nvcc": (
        "nvcc",
        "The generated CUDA is on the page. Check that this architecture has the dtypes and "
        "instructions that the kernel uses, or choose another with --arch.",
    ),
}


def _named_origin(text: str, trace: Trace) -> Origin | None:
    """For a message with no line of its own: the allocation of the buffer that it names first."""
    origins = {each.buffer: each.origin for each in trace.facts.allocations}
    # A short name, such as `a`, is also a word or an index.
    names = re.findall(r"(?:`|[Bb]uffer |between |fragment )(\w+)|(\w{3,})", text)
    return next(filter(None, (origins.get(quoted or word) for quoted, word in names)), None)


def _explained(kind: str, severity: Severity, known: Recognised, lead: str) -> Finding:
    """The cause comes first, and then TileLang's own words after `lead`."""
    message = f"{known.cause}\n{lead}{known.text}".strip()
    return Finding(kind, severity, known.origin, message, known.advice, known.link)


def _placed(message: Message, trace: Trace) -> Message:
    origin = message.origin or _named_origin(message.text, trace) or trace.kernel_origin
    return replace(message, origin=origin)


def failure(trace: Trace) -> Iterator[Finding]:
    if trace.failure is None:
        return
    activity, advice = _STAGES[trace.stage]
    activity = activity.format(name=trace.running_pass)
    if trace.running_pass == pass_names.UNNAMED:
        activity = "A Python pass"
    error = _placed(trace.failure.message, trace)
    text = error.text
    in_script = trace.stage in ("script", "tracing")
    if trace.failure.cause == "timeout":
        advice = "Raise the limit with --timeout SECONDS. " + (
            'Move slow work under `if __name__ == "__main__":`, which is not run.'
            if in_script
            else "Very large tiles and long unrolled loops are the usual causes."
        )
        message = f"{activity} had not finished at the time limit of {text}, and was stopped."
        yield Finding("timeout", "error", trace.kernel_origin, message, advice)
    elif trace.failure.cause == "crash":
        advice = (
            "Check that the file runs under plain `python`, and that memory did not run out."
            if in_script or trace.stage == "start"
            else "Unless memory ran out, this is a bug in the compiler. Shrink the kernel until "
            "the crash goes, to find a way round it and a case to report."
        )
        message = f"{activity} crashed the process ({text})."
        yield Finding("crash", "error", trace.kernel_origin, message, advice)
    elif known := recognise(error, trace):
        yield _explained("compile-error", "error", known, f"{activity} failed: ")
    else:
        yield Finding("compile-error", "error", error.origin, f"{activity} failed: {text}", advice)


def has_cause(finding: Finding) -> bool:
    """Whether a finding of `failure` says more than which stage failed, and with what words."""
    stock = {advice for _, advice in _STAGES.values()}
    return finding.kind == "compile-error" and finding.advice not in stock


def latent_errors(trace: Trace) -> Iterator[Finding]:
    """Those that would stop the file under plain Python, though the kernel could be explained."""
    for error in trace.facts.latent.errors:
        if known := recognise(error, trace):
            yield _explained("compile-error", "error", known, "Run for real, the file meets this: ")
    if clue := plain_sm90(trace):
        yield _explained("compile-error", "error", describe(clue), "")


def warnings(trace: Trace) -> Iterator[Finding]:
    for logged in (*trace.facts.tracing_warnings, *trace.facts.warnings):
        warning = _placed(logged, trace)
        if known := recognise(warning, trace):
            yield _explained("compiler-warning", "warning", known, "TileLang warned: ")
        else:
            yield Finding(
                "compiler-warning",
                "warning",
                warning.origin,
                warning.text,
                "The compiler went on, but the kernel may not do what you meant. Check its "
                "results against a reference.",
            )


def assumptions(trace: Trace) -> Iterator[Finding]:
    told = [trace.failure.message.text] if trace.failure else []
    for error in trace.facts.latent.passed:
        if error.text not in told and (known := recognise(error, trace)) and known.link:
            told.append(error.text)
            lead = "A statement of the file failed, and was skipped: "
            yield _explained("assumption", "note", known, lead)
    is_refused = trace.failure is not None and trace.failure.cause == "error"
    for note in trace.facts.assumptions:
        if note.cause and note.cause.text in told:
            continue  # the statement that was skipped is one that another finding is about
        if is_refused and note.cause and note.cause.undefined == trace.explanation.kernel:
            continue  # it follows from the error in the kernel's definition
        if note.kind == "no_configurations":
            yield _explained("compile-error", "error", describe(no_configurations(trace)), "")
        elif is_refused and note.kind == "first_configuration":
            known = describe(Clue("autotune_all_fail", {}, note.origin))
            message = f"{note.text} {known.cause}"
            yield Finding("assumption", "note", note.origin, message, known.advice, known.link)
        else:
            advice = "Check that the settings shown are those that you run with."
            yield Finding("assumption", "note", note.origin, note.text, advice)
