"""Take each kernel of a running script through every stage."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tilebook.adapter import builder, ir, provenance
from tilebook.adapter.lowering import Program, fingerprint
from tilebook.adapter.stand_ins import Call
from tilebook.adapter.tracing_log import TracingLog
from tilebook.analysis import mistakes
from tilebook.compiler import pipeline
from tilebook.compiler.stages import Stages
from tilebook.compiler.whole_script import Reached, WholeScript
from tilebook.core.output import output_to
from tilebook.core.sources import Sources
from tilebook.core.trace import Ending, Message, Request, Trace, UsageError

LAST_LINES = 40


def run(
    request: Request,
    report: Callable[[int, Trace], None],
    log: Path,
    *,
    until: pipeline.Until = "sass",
) -> Ending:
    """`report` is given each kernel's number, and its trace so far. Raises UsageError."""
    toolkit = pipeline.toolkit_for(until)
    sources = Sources(request.path)
    watcher, warnings = mistakes.Watcher(sources), TracingLog(sources)
    explained: list[Stages] = []
    programs: list[tuple[Program, Stages]] = []
    largest: dict[ir.Node, int] = {}  # the bytes of each function's largest call so far

    def load(reached: Reached, stages: Stages) -> Program:
        own, maker, outcome = stages.sources, reached.maker, reached.outcome

        def moved(message: Message) -> Message:
            """Each kernel numbers its own files, starting with the one that defines it."""
            file, line = message.origin or (None, None)
            place = None if file is None else own.origin(str(sources.path(file)), line)
            return replace(message, origin=place)

        is_users = maker.filename and own.is_users(maker.filename)
        own.add(str(maker.filename if is_users else sources.script))
        stages.update(
            stage="tracing",
            kernel=maker.name,
            kernel_origin=own.origin(maker.filename or "", maker.line),
            settings=dict(maker.settings),
            assumptions=tuple(map(moved, reached.notes)),
            latent=replace(reached.latent, errors=tuple(map(moved, reached.latent.errors))),
        )
        if isinstance(outcome, BaseException):
            raise outcome
        function: ir.Node = outcome.function
        programs.append((outcome, stages))
        stages.traced = mistakes.Subject(function, watcher.subject(function).tracing, own)
        stages.update(
            tracing_warnings=tuple(map(moved, warnings.warnings(function))),
            mistakes=mistakes.as_traced(stages.traced)
            + (mistakes.as_tuned(stages.traced) if reached.tuned_blindly else ()),
        )
        return outcome

    def explain(reached: Reached) -> str:
        name = reached.maker.name
        if request.kernel not in (None, name, name.rpartition(".")[2]):
            return ""
        number = len(explained)
        with output_to(log) as logged:
            stages = Stages(request, Sources(sources.script), logged, lambda t: report(number, t))
            explained.append(stages)
            stages.update(kernel=name)
            cuda = pipeline.finish(
                stages, lambda _: load(reached, stages), toolkit
            ).explanation.cuda
        return cuda.text if cuda else ""

    def launch(program: Program, call: Call) -> None:
        """A kernel with dynamic sizes is predicted for its largest call."""
        size = sum(getattr(tensor, "nbytes", 0) for _, tensor in call.tensors)
        if is_largest := bool(call.sizes) and size > largest.get(program.function, -1):
            largest[program.function] = size
        if is_largest or any(mistakes.views(call.tensors, None)):
            for stages in (s for each, s in programs if fingerprint(each) == fingerprint(program)):
                known = stages.trace.facts.mistakes
                found = mistakes.views(call.tensors, provenance.caller(stages.sources))
                if new := tuple(each for each in found if each not in known):
                    stages.update(mistakes=known + new)
                if is_largest and stages.trace.explanation.predictions:
                    sizes = {name: str(value) for name, value in call.sizes.items()}
                    stages.update(settings={**stages.trace.explanation.settings, **sizes})
                    stages.predict()

    script = WholeScript(request, sources, explain, launch)
    with output_to(log) as printed, builder.user_spans_only(sources):
        with script, watcher, warnings.listening(), builder.without_dumps():
            stop = script.run_as_main()
        last_lines = "\n".join(printed().strip().splitlines()[-LAST_LINES:])
    if not explained and script.names:
        names = ", ".join(dict.fromkeys(script.names))
        raise UsageError(
            f"{request.path} compiled no kernel named {request.kernel!r}, only {names}."
        )
    if not explained and stop is None:
        for module in script.missing:
            script.require_module(ModuleNotFoundError(name=module))
        said = f" It printed:\n{textwrap.indent(last_lines, '  ')}" if last_lines else ""
        raise UsageError(
            f"{request.path} ran to its end, and compiled no kernel. To explain one that it "
            f"defines and does not call, leave out --run.{said}"
        )
    return Ending(script.remark(stop) if stop else None, tuple(script.missing.values()))
