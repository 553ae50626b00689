"""Find the errors that the pretence under which a file runs would otherwise hide.

`Script` compiles and tunes nothing, ignores the targets that the file names, and runs past a
statement that fails. Each check here asks TileLang itself what a real run would have met.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

from tilebook.adapter import ir, jit, provenance
from tilebook.adapter.arguments import paired
from tilebook.adapter.interception import check_target
from tilebook.adapter.ir import Node
from tilebook.adapter.lowering import Program, current_target
from tilebook.analysis import mistakes
from tilebook.compiler.user_file import Call, Script, StandIn
from tilebook.core.model import Origin
from tilebook.core.sources import Sources
from tilebook.core.trace import Latent, Message, Mistake, Request


def named_arch(target: Any) -> str | None:
    attributes = target if isinstance(target, dict) else getattr(target, "attrs", {})
    return ir.text(attributes["arch"]) if "arch" in attributes else None


def _will_tune(call: Call) -> bool:
    """A call that gives any of the tuned arguments is compiled as it stands."""
    tuner = call.callee
    configs = tuner.configs(*call.args, **call.kwargs) if callable(tuner.configs) else tuner.configs
    given = {*list(jit.jitted(tuner).signature.parameters)[: len(call.args)], *call.kwargs}
    return given.isdisjoint(next(iter(configs), ()))


class CheckedScript(Script):
    def __init__(self, request: Request, sources: Sources) -> None:
        super().__init__(request, sources)
        self._errors: list[Message] = []
        self._passed: list[Message] = []
        self._places: list[tuple[Call, Origin | None]] = []
        self._unsupplied: list[tuple[Call, Origin | None]] = []  # tuned with no inputs given
        self._targets: list[tuple[Node, Any]] = []  # a kernel, and the target named for it
        self._launches: list[tuple[Call | Program, tuple[Any, ...], Origin | None]] = []
        self._pretended: Any = None  # the target that is current unless the file enters its own

    def __enter__(self) -> "CheckedScript":
        super().__enter__()
        self._pretended = current_target()
        return self

    @contextmanager
    def _noting_errors(self, origin: Origin | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            message = provenance.attributed(error, self.sources)
            self._errors.append(replace(message, origin=origin))

    def _check_target(self, function: Node, target: Any) -> None:
        self._targets.append((function, target))
        check_target(target)

    def on_compile(self, program: Program, target: Any) -> StandIn:
        with self._noting_errors(provenance.caller(self.sources)):
            self._check_target(program.function, target)
        return super().on_compile(program, target)

    def on_lower(self, function: Node, target: Any, check_context: Callable[[], None]) -> NoReturn:
        if isinstance(function, ir.tirx.PrimFunc):
            self.last_request = self.last_request or Program(function)
        with self._noting_errors(provenance.caller(self.sources)):
            self._check_target(function, target)
            if current_target().same_as(self._pretended):
                check_context()
        super().on_lower(function, target, check_context)

    def _stand_in(self, made_by: Call | Program) -> StandIn:
        if isinstance(made_by, Call):
            self._places.append((made_by, provenance.caller(self.sources)))
            if jit.is_tuned(made_by.callee) and jit.lacks_inputs(made_by.callee):
                self._unsupplied.append(self._places[-1])
        return super()._stand_in(made_by)

    def _on_launch(self, made_by: Call | Program, arguments: tuple[Any, ...]) -> None:
        self._launches.append((made_by, arguments, provenance.caller(self.sources)))

    def _go_past(self, statement: ast.stmt, error: BaseException) -> None:
        if not isinstance(statement, ast.FunctionDef):  # that is another kernel's affair
            self._passed.append(provenance.attributed(error, self.sources))
        super()._go_past(statement, error)

    def place_of(self, kernel: str) -> Origin | None:
        """Where the file first calls a jitted function, or else where it defines it."""
        value = self.namespace.get(kernel)
        places = (place for call, place in self._places if call.callee is value or value is None)
        code = None if jit.jitted(value) is None else jit.python_function(value).__code__
        defined = self.sources.origin(code.co_filename, code.co_firstlineno) if code else None
        return next(places, defined)

    def _maker(self, function: Node) -> Any:
        """The jitted or tuned function that was traced to this, if any."""
        makers = (call.callee for call in self.calls if call.result is function)
        return next((each for each in makers if jit.jitted(each) is not None), None)

    def _tunes_blindly(self, maker: Any) -> bool:
        """Whether the autotuner will make up the inputs, as far as the file shows."""
        calls = [call for call, _ in self._places if jit.is_tuned(call.callee)]
        if calls := [call for call in calls if jit.jitted(call.callee) is maker]:
            return any(
                call is each and _will_tune(call) for each, _ in self._unsupplied for call in calls
            )
        tuners = (each for each in self.namespace.values() if jit.is_tuned(each))
        may_supply = any("set_autotune_inputs(" in file.text for file in self.sources.files)
        return not may_supply and any(
            jit.jitted(t) is maker and jit.lacks_inputs(t) for t in tuners
        )

    def misuses(self, traced: mistakes.Subject, program: Program) -> tuple[Mistake, ...]:
        """The mistakes in how the file tunes and calls the chosen kernel."""
        function, maker = traced.function, self._maker(traced.function)
        found = list(mistakes.as_tuned(traced) if maker and self._tunes_blindly(maker) else ())
        for made_by, arguments, origin in self._launches:
            if isinstance(made_by, Program):
                is_chosen = made_by.function is function
            else:
                is_chosen = maker is not None and jit.jitted(made_by.callee) is maker
            if is_chosen:
                found += mistakes.views(paired(function, program.out_idx, arguments), origin)
        for call, origin in self._places:
            if maker is not None and jit.jitted(call.callee) is maker and jit.eager_tensors(maker):
                given = dict(zip(maker.signature.parameters, call.args, strict=False)) | call.kwargs
                buffers = function.buffer_map.values()
                found += mistakes.views(((b, given.get(ir.text(b.name))) for b in buffers), origin)
        return tuple(found)

    def latent(self, kernel: str, function: Node) -> Latent:
        """What was hidden, once the chosen kernel has been traced to `function`."""
        maker = self._maker(function)
        if maker is not None:
            with self._noting_errors(self.place_of(kernel)):
                self._check_target(function, maker.target)
        for call, origin in self._unsupplied:
            with self._noting_errors(origin):
                if jit.jitted(call.callee) is maker and _will_tune(call):
                    jit.make_up_inputs(call.callee, function)
        targets = (target for compiled, target in self._targets if compiled is function)
        return Latent(tuple(self._errors), tuple(self._passed), "sm_90" in map(named_arch, targets))
