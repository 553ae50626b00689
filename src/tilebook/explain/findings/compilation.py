"""Findings about the compilation itself: why it stopped, and what it said on the way."""

import re
from collections.abc import Iterator

from tilebook.explain.model import Finding, Origin
from tilebook.explain.trace import Stage, Trace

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


def failure(trace: Trace) -> Iterator[Finding]:
    if trace.failure is None:
        return
    activity, advice = _STAGES[trace.stage]
    activity = activity.format(name=trace.running_pass)
    if trace.running_pass == "pass_fn":  # the name of every pass that was given none
        activity = "A Python pass"
    text, origin = trace.failure.message.text, trace.failure.message.origin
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
    else:
        origin = origin or _named_origin(text, trace) or trace.kernel_origin
        yield Finding("compile-error", "error", origin, f"{activity} failed: {text}", advice)


def warnings(trace: Trace) -> Iterator[Finding]:
    for warning in trace.facts.warnings:
        if not warning.text.startswith("Data race detected"):  # a finding of its own
            yield Finding(
                "compiler-warning",
                "warning",
                warning.origin or _named_origin(warning.text, trace) or trace.kernel_origin,
                warning.text,
                "The compiler went on, but the kernel may not do what you meant. Check its "
                "results against a reference.",
            )


def assumptions(trace: Trace) -> Iterator[Finding]:
    for note in trace.facts.assumptions:
        if trace.failure and note.text.endswith(trace.failure.message.text):
            continue  # the statement that was skipped is the one that the error is about
        advice = "Check that the settings shown are those that you run with."
        yield Finding("assumption", "note", note.origin, note.text, advice)
