"""The programs that a chapter prints, one for each step of its ladder."""

import dataclasses
import functools
import importlib
import linecache
import threading
from collections.abc import Sequence
from typing import Any

from .cases import Function
from .install import INSTALL_BOOK
from .status import MISSING, stop


@functools.cache
def _printed_programs(ladder: str) -> dict[str, str]:
    """They come from the package `tilebook`, which a download does not contain."""
    try:
        folder = importlib.import_module("tilebook.core.paths").EXAMPLES
    except ModuleNotFoundError:
        stop(MISSING, f"The steps are read from tilebook, which is not installed: {INSTALL_BOOK}.")
    steps = importlib.import_module("tilebook.site.ladders").ladder(folder, ladder)
    return {name: step.text for name, step in steps.items()}


@dataclasses.dataclass(frozen=True)
class Printed:
    """One step's program. It is read when first used, and its own small call is left out."""

    ladder: str
    step: str

    @functools.cached_property
    def names(self) -> dict[str, Any]:
        text = _printed_programs(self.ladder)[self.step].rpartition("\n\n\n")[0] + "\n"
        file = f"{self.ladder}.{self.step}.py"
        # TileLang reads a kernel's source, and this is where `inspect` looks for it.
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        names = {"__name__": __name__}
        exec(compile(text, file, "exec"), names)
        return names

    @functools.cached_property
    def jit(self) -> Any:
        """Its one `@tilelang.jit` function."""
        from tilelang.jit import JITImpl

        (found,) = (each for each in self.names.values() if isinstance(each, JITImpl))
        return found

    def takes(self, parameter: str) -> bool:
        return parameter in self.jit.signature.parameters


def each_step(ladder: str, steps: Sequence[str], launch: Function) -> dict[str, Function]:
    """For each step, a function of that name which calls `launch(program, *inputs)`."""

    def function_for(program: Printed) -> Function:
        compiling = threading.Lock()  # cases warm up in threads, and may share one kernel

        def call(*inputs: Any, **options: Any) -> Any:
            with compiling:
                return launch(program, *inputs, **options)

        call.__name__ = program.step
        return call

    return {step: function_for(Printed(ladder, step)) for step in steps}


def check_every_step(ladder: str, timed: Sequence[str]) -> None:
    """Fail unless these are all the ladder's steps, and each defines a kernel."""
    printed = list(_printed_programs(ladder))
    assert list(timed) == printed, f"the steps of {ladder} are {', '.join(printed)}"
    for step in timed:
        print(f"{step}: {Printed(ladder, step).jit.func.orig_func.__name__}")
