"""An example's declarations, and the `main` that runs them."""

import argparse
import dataclasses
import functools
import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from .cases import Case, Function
from .checks import Bench, Check
from .claims import Claim
from .command_line import parse_arguments
from .kernels import KernelTask
from .on_cpu import cpu_refusal, cpu_runner, run_on_cpu
from .run import Run
from .sharing import gpu_turn, launch_in_turn, warm_up
from .status import FAILED, MISSING, NO_GPU, PASSED, stop
from .steps import StepFunction, run_step
from .targets import ARCHS, choose_arch, use_gpu


@dataclasses.dataclass(frozen=True)
class Task:
    kind: Literal["build", "step", "check", "bench"]
    on: str | None  # the one architecture that it applies to
    run: Any  # called with the Run
    calls: Sequence[tuple[Sequence[Function], Case]] = ()  # what it will call, and with what


class Example(Run):
    """What one script shows and checks. Declaring does nothing until `main` is called."""

    def __init__(self, description: str | None, archs: Sequence[str] = ARCHS) -> None:
        super().__init__(archs[0])
        self.description, self.archs = description, archs
        self._tasks: list[Task] = []

    def kernel(
        self,
        name: str,
        kernel: Any,
        arguments: Mapping[str, Any] | Callable[[str], Mapping[str, Any]] | None = None,
        *,
        claims: Sequence[Claim] = (),
        on: str | None = None,
        listings: Sequence[Literal["tir", "cu", "ptx", "sass"]] = ("cu",),
    ) -> None:
        """Declare a kernel for `--static-only` to compile, and what the book says about it.

        `arguments` may be a function of the architecture. `listings` are kept in the report.
        """
        task = KernelTask(name, kernel, arguments or {}, claims, listings)
        self._tasks.append(Task("build", on, task))

    def step(
        self, on: str | None = None, needs: Literal["nvcc", "no gpu", "gpu", "bench"] | None = None
    ) -> Callable[[StepFunction], StepFunction]:
        """Declare a function whose printed output the book shows. It checks with `assert`.

        It may return data for a figure, as JSON. One that needs "bench" runs under `--bench`.
        """

        def declare(function: StepFunction) -> StepFunction:
            task = functools.partial(run_step, function, needs)
            self._tasks.append(Task("bench" if needs == "bench" else "step", on, task))
            return function

        return declare

    def check(
        self, function: Function, reference: Function, cases: Sequence[Case], on: str | None = None
    ) -> None:
        """Declare cases on which `function` must agree with `reference`, a PyTorch operator."""
        calls = [([function], case) for case in cases]
        self._tasks.append(Task("check", on, Check(function, reference, cases), calls))

    def bench(
        self,
        function: Function | Sequence[Function],
        reference: Function,
        baselines: Mapping[str, Function],
        cases: Sequence[Case],
        on: str | None = None,
        warm: Sequence[Function] = (),
    ) -> None:
        """Declare cases for `--bench` to check, then time. Several functions share each run.

        `warm` lists baselines that compile on their first call, which is then made early.
        """
        functions = [function] if callable(function) else function
        calls = [([*functions, *warm], case) for case in cases]
        self._tasks.append(Task("bench", on, Bench(functions, reference, baselines, cases), calls))

    def _of_kind(self, kind: str) -> list[Task]:
        return [task for task in self._tasks if task.kind == kind and task.on in (None, self.arch)]

    def _calls(self, kind: str) -> list[tuple[Sequence[Function], Case]]:
        return [call for task in self._of_kind(kind) for call in task.calls]

    def _prepare(self, args: argparse.Namespace) -> list[str]:
        """Choose the target, and return the kinds of task to run."""
        import torch

        if args.arch and args.arch not in self.archs:
            stop(MISSING, f"This example needs another target: pass --arch {self.archs[0]}.")
        os.environ.setdefault("TILELANG_PRINT_ON_COMPILATION", "0")
        # It advises against compiling one PrimFunc twice, which a step may do on purpose.
        logging.getLogger("tilelang.cache.kernel_cache").setLevel(logging.ERROR)
        self.emit, self.on_gpu = args.emit, not (args.static_only or args.cpu)
        if not self.on_gpu:
            self.arch = args.arch or self.archs[0]
            choose_arch(self.arch)
            return ["step", "build"] if args.static_only else ["build"] * bool(args.emit)

        self.arch = use_gpu(args.arch, self.archs)
        self.results["gpu"] = torch.cuda.get_device_name()
        self.say(f"{self.results['gpu']}, with the {self.arch} lowering")
        if "TILEBOOK_SANITIZING" in os.environ:  # with no reference: racecheck dies in cuBLAS
            launch_in_turn(self._calls("check"))
            torch.cuda.synchronize()
            self.verdict("ok", "every case was launched")
            return []
        kind = "bench" if args.bench and self._of_kind("bench") else "check"
        if args.bench and kind == "check":
            self.say("This example has nothing to time, so it is only checked.")
        warm_up(self._calls(kind))
        return ["step"] * (kind == "check") + ["build"] * bool(args.emit) + [kind]

    def _run_on_cpu(self) -> str | None:
        """Run the checks on the CPU, and return the reason if some could not run there."""
        cpu_runner()
        if "sm_80" not in self.archs:  # its functions ask for their GPU before they compile
            kernels = (task.run.trace(self.arch) for task in self._of_kind("build"))
            return cpu_refusal(kernels, self.arch)
        return run_on_cpu(self, [task.run for task in self._of_kind("check")])

    def main(self, force_static: bool = False) -> int:
        """Do what the command line asks, and return the exit status."""
        args = parse_arguments(self.description)
        args.static_only |= force_static and not args.cpu
        with gpu_turn(alone=False):
            kinds = self._prepare(args)
        refused = self._run_on_cpu() if args.cpu else None
        with gpu_turn(alone=args.bench):
            for kind in kinds:
                for task in self._of_kind(kind):
                    task.run(self)
        passed, failed, skipped = (self.tally[key] for key in ("ok", "FAIL", "skip"))
        if self.tally or not refused:
            self.say(f"{passed} passed, {failed} failed" + f", {skipped} skipped" * bool(skipped))
        if args.report:
            args.report.write_text(json.dumps(self.report(), indent=1))
        if refused and not failed:
            stop(NO_GPU, f"{refused}: run this on a GPU, or again with --static-only.")
        return FAILED if failed else PASSED
