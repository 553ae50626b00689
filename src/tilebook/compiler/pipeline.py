"""Take a kernel from its file to SASS, and report what is known after each step."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import tilelang

from tilebook.adapter import builder
from tilebook.adapter.lowering import Program
from tilebook.adapter.tracing_log import TracingLog
from tilebook.analysis import mistakes
from tilebook.compiler.kernels import Kernel, choose
from tilebook.compiler.latent import CheckedScript
from tilebook.compiler.stages import Stages
from tilebook.compiler.toolkit import Toolkit, find_toolkit
from tilebook.compiler.user_file import Script
from tilebook.core.output import output_to
from tilebook.core.sources import Sources
from tilebook.core.trace import (
    Request,
    Trace,
    UsageError,
)

Until = Literal["cuda", "sass"]


def _from_file(script: Script) -> Kernel:
    script.run()
    return choose(script, script.request)


def load(stages: Stages, find: Callable[[Script], Kernel] = _from_file) -> Program:
    """Trace a kernel: by default, run the file and take the one that the request names."""
    request, sources = stages.request, stages.sources
    stages.update(stage="script")
    script, watcher = CheckedScript(request, sources), mistakes.Watcher(sources)
    log = TracingLog(sources)
    with script, watcher, log.listening():
        kernel = find(script)
        sources.add(kernel.filename)
        place = script.place_of(kernel.name)
        stages.update(stage="tracing", kernel=kernel.name, kernel_origin=place)
        try:
            program = kernel.build()
        finally:
            stages.update(settings=kernel.settings, assumptions=script.assumptions())
        latent = script.latent(kernel.name, program.function)
        stages.update(latent=latent, tracing_warnings=log.warnings(program.function))
    stages.traced = watcher.subject(program.function)
    stages.update(
        mistakes=mistakes.as_traced(stages.traced) + script.misuses(stages.traced, program)
    )
    return program


def toolkit_for(until: Until) -> Toolkit | None:
    return find_toolkit() if until == "sass" else None


def finish(stages: Stages, trace: Callable[[Stages], Program], toolkit: Toolkit | None) -> Trace:
    """Take what `trace` returns as far as it will go. Raises UsageError."""
    versions = {"tilelang": str(tilelang.__version__)}
    stages.update(versions=versions | ({"nvcc": toolkit.version} if toolkit else {}))
    try:
        stages.lower(trace(stages))
        if toolkit:
            stages.assemble(toolkit)
        stages.predict()
    except UsageError:
        raise
    except (Exception, SystemExit) as error:  # the user's code and the compiler raise anything
        stages.fail(error)
    stages.update(finished=True)
    return stages.trace


def run(
    request: Request,
    report: Callable[[Trace], None],
    log: Path,
    *,
    until: Until = "sass",
    find: Callable[[Script], Kernel] = _from_file,
) -> Trace:
    """Whatever is printed meanwhile goes to `log`.

    A kernel that does not compile gives a trace with a failure. Raises UsageError.
    """
    toolkit, sources = toolkit_for(until), Sources(request.path)
    with output_to(log) as logged, builder.user_spans_only(sources):
        return finish(Stages(request, sources, logged, report), partial(load, find=find), toolkit)
