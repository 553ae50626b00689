"""Take a traced kernel through the passes and nvcc, and note what each step shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tilebook.adapter import ir, messages, pass_names, spans
from tilebook.adapter.ir import Node
from tilebook.adapter.lowering import Lowering, Program
from tilebook.adapter.provenance import attributed
from tilebook.analysis import machine_code, mistakes, structure
from tilebook.analysis.accesses import AccessLines, access_lines, scalar_accesses
from tilebook.analysis.layouts import inferred_layouts
from tilebook.analysis.operations import inventory
from tilebook.analysis.races import is_plausible
from tilebook.analysis.sass_origins import reconciled
from tilebook.analysis.speed.predict import dynamic_sizes, predict
from tilebook.analysis.speed.runs import grid
from tilebook.compiler import blame, nvcc_log
from tilebook.compiler.toolkit import Assembled, Toolkit, assemble
from tilebook.core.gpus import GPUS
from tilebook.core.model import Listing, PassRun, Resources
from tilebook.core.prediction import Prediction
from tilebook.core.sources import Sources
from tilebook.core.trace import (
    INSTALL,
    AddedThreads,
    Estimate,
    Failure,
    Message,
    Request,
    Trace,
    empty_trace,
)


class Stages:
    """One kernel's compilation, for `tilebook explain` and for the exercises' checker.

    `logged` returns what has been printed since it was last called. With `detailed` false, what
    only the explorer and the advice on speed need is left out: the IR after each pass, whether
    the pass changed it, the layouts and the widths of accesses.
    """

    def __init__(
        self,
        request: Request,
        sources: Sources,
        logged: Callable[[], str],
        report: Callable[[Trace], None] = lambda _: None,
        detailed: bool = True,
    ) -> None:
        self.request, self.sources = request, sources
        self._logged, self._report, self._detailed = logged, report, detailed
        self.trace = empty_trace(request)
        self.traced: mistakes.Subject | None = None  # with the notes on its tracing, if any
        self.lowering: Lowering | None = None
        self.device: Node = None  # the module that the CUDA was printed from
        self._print = spans.Printer()
        self._input = ""  # the text of the running pass's input
        self._input_module: Node = None
        self._launches: list[structure.Launch] = []
        self._race_check_input: Node = None
        self._lost_lines: AccessLines = frozenset()

    def update(self, **changes: Any) -> None:
        """Change fields of the trace, of its explanation or of its facts, and report it."""
        parts = {}
        changes["sources"] = self.sources.files
        for name in ("explanation", "facts"):
            part = getattr(self.trace, name)
            own = {field: changes.pop(field) for field in list(changes) if hasattr(part, field)}
            parts[name] = replace(part, **own)
        self.trace = replace(self.trace, **parts, **changes)
        self._report(self.trace)

    def _resources(self, name: str, launch: structure.Launch, shared: int | None) -> Resources:
        limit = self.request.arch.shared_limit
        return Resources(name, launch.grid, launch.threads, shared, limit, None, None)

    def _before_pass(self, name: str, module: Node) -> None:
        self.update(stage="pass", running_pass=name)
        if name in pass_names.DROP_SPANS:
            self._input_module = module.clone()
        if self._detailed:
            self._input = self._print(module)
            if name == pass_names.STAGES_CONVERSIONS:
                self._lost_lines = access_lines(module, self.sources)

    def _after_pass(self, name: str, module: Node) -> None:
        changed = self._detailed and self._print(module) != self._input
        if name in pass_names.DROP_SPANS and (changed or not self._detailed):
            spans.restore_spans(module, self._input_module)
        run = PassRun(name, changed, spans.listing(module, self.sources) if changed else None)
        self.update(stage="lowering", running_pass="", passes=(*self.trace.explanation.passes, run))
        if self.traced and (noticed := mistakes.after_pass(self.traced, name, module)):
            self.update(mistakes=self.trace.facts.mistakes + noticed)
        if name == pass_names.BINDS_THREADS or name in pass_names.SPECIALIZE_WARPS:
            self._note_launches(module)
        elif name == pass_names.BEFORE_RACE_CHECK:
            self._race_check_input = module.clone()
        elif name == pass_names.SETTLES_LAUNCHES:
            self._note_kernels(module)
        elif self._detailed:
            self._note_details(name, module)

    def _note_details(self, name: str, module: Node) -> None:
        if name == pass_names.INFERS_LAYOUTS:
            self.update(layouts=inferred_layouts(module, self.sources))
        elif name == pass_names.STAGES_CONVERSIONS:
            self._lost_lines -= access_lines(module, self.sources)
        elif name == pass_names.VECTORIZES:
            found = scalar_accesses(module, self._lost_lines, self.sources)
            self.update(scalar_accesses=tuple(found))

    def _note_launches(self, module: Node) -> None:
        ((name, function),) = module.functions.items()
        launches = structure.launches(function, self.sources)
        added = tuple(
            AddedThreads(old.threads, new.threads, old.origin)
            for old, new in zip(self._launches, launches, strict=False)
            if old.threads and new.threads and new.threads > old.threads
        )
        self._launches = launches
        self.update(
            launches=tuple(self._resources(str(name.name_hint), each, None) for each in launches),
            pipelines_dropped=bool(self.trace.facts.pipelines)
            and not (added or self.trace.facts.added_threads)
            and not any(structure.pipelines(function, self.sources)),
            launch_origins=tuple(each.origin for each in launches),
            added_threads=self.trace.facts.added_threads + added,
            kernel_origin=launches[0].origin if launches else self.trace.kernel_origin,
        )

    def _note_kernels(self, module: Node) -> None:
        kernels = [
            (str(each.attrs["global_symbol"]), launch, each.attrs.get("dyn_shared_memory_buf", 0))
            for each in module.functions.values()
            for launch in structure.launches(each, self.sources)[:1]
        ]
        kernels.sort(key=lambda kernel: (len(kernel[0]), kernel[0]))  # as they are numbered
        launches = (self._resources(name, each, ir.constant(size)) for name, each, size in kernels)
        self.update(launches=tuple(launches))

    def lower(self, program: Program) -> Listing:
        """Run the passes and the checks, and return the CUDA. Give what it raises to `fail`."""
        self.traced = self.traced or mistakes.Subject(
            program.function, mistakes.Tracing(), self.sources
        )
        lowering = self.lowering = Lowering(program, self.request.arch.name)
        function = lowering.function
        self.update(
            stage="lowering",
            traced=spans.listing(lowering.module, self.sources),
            kernel_origin=ir.origin(function, self.sources),
            allocations=tuple(structure.allocations(function, self.sources)),
            gemms=tuple(dict.fromkeys(structure.gemms(function, self.sources))),
            pipelines=tuple(structure.pipelines(function, self.sources)),
        )
        self._logged()
        try:
            device = self.device = lowering.run_passes(self._before_pass, self._after_pass)
        finally:
            self.update(warnings=messages.logged_warnings(self._logged(), self.sources))
        self.update(stage="checks")
        self._logged()
        lowering.check_races(self._race_check_input)
        races = messages.logged_races(self._logged(), self.sources)
        plausible = (race for race in races if is_plausible(self._race_check_input, race.text))
        self.update(stage="codegen", races=tuple(plausible))

        with spans.numbered_spans(device, self.sources):
            cuda = machine_code.cuda_listing(lowering.generate_cuda(device))
        self.update(stage="nvcc", cuda=cuda)
        return cuda

    def assemble(self, toolkit: Toolkit) -> None:
        """Give nvcc the CUDA that `lower` made."""
        cuda, lowering = self.trace.explanation.cuda, self.lowering
        assert cuda is not None and lowering is not None
        self.note_machine_code(
            assemble(toolkit, cuda.text, self.request.arch.name, lowering.config)
        )

    def note_machine_code(self, made: Assembled) -> None:
        cuda = self.trace.explanation.cuda
        assert cuda is not None
        ptx = machine_code.ptx_listing(made.ptx, cuda) if made.ptx else None
        sass = machine_code.sass_listing(made.sass, cuda) if made.sass else None
        usage = machine_code.ptxas_usage(made.log)
        self.update(
            ptx=ptx,
            sass=reconciled(sass, ptx) if sass and ptx else sass,
            launches=tuple(
                machine_code.measured(launch, ptx, usage.get(launch.name))
                for launch in self.trace.explanation.launches
            ),
            stack_bytes=max((each.stack_bytes for each in usage.values()), default=0),
            warnings=self.trace.facts.warnings + nvcc_log.ptxas_warnings(made.log),
        )
        if not made.succeeded:
            self.update(failure=Failure("error", nvcc_log.from_nvcc(made.log, cuda, self.sources)))
        elif not made.sass:
            missing = Message(f"There is no SASS, for want of a working nvdisasm: {INSTALL}.")
            self.update(assumptions=(*self.trace.facts.assumptions, missing))

    def predict(self) -> None:
        """Work out each launch's speed, from the module that `lower` made."""
        assert self.lowering is not None
        traced, explanation = self.lowering.function, self.trace.explanation
        functions = {ir.text(f.attrs["global_symbol"]): f for f in self.device.functions.values()}
        given = explanation.settings
        sizes = {name: int(given[name]) for name in dynamic_sizes(traced) if name in given}
        gpu, known, estimates = GPUS[self.request.arch.gpu], [], []
        as_written = structure.annotated_buffers(traced), structure.copy_lines(traced, self.sources)
        places = self.trace.facts.launch_origins
        for launch, place in zip(explanation.launches, places, strict=False):
            function = functions[launch.name]
            try:
                prediction, guessed = predict(function, traced, launch, gpu, sizes, self.sources)
                sides = grid(function, sizes)
            except Exception as error:  # the rest of the explanation stands without it
                note = f"Its speed could not be predicted ({type(error).__name__}: {error})."
                prediction = Prediction(launch.name, gpu.name, gpu.multiprocessors, notes=(note,))
            else:
                origin = place or self.trace.kernel_origin
                estimates.append(Estimate(guessed, origin, *as_written, sides))
            known.append(prediction)
        self.update(predictions=tuple(known), estimates=tuple(estimates))

    def fail(self, error: BaseException) -> None:
        """Note an error, with the line that caused it and what is needed to account for it."""
        message, lowering = attributed(error, self.sources), self.lowering
        self.update(failure=Failure("error", message))
        self.update(**inventory(lowering.function if lowering else None, self.sources))
        # The line that declares a buffer says less than the line that misuses it.
        vague = {None, *(each.origin for each in self.trace.facts.buffers)}
        if message.origin in vague and lowering and self.trace.running_pass:
            statement = blame.culprit(lowering, error, len(self.trace.explanation.passes) + 1)
            if statement is not None and (origin := ir.origin(statement, self.sources)):
                self.update(failure=Failure("error", replace(message, origin=origin)))
