"""Run a script as `__main__`, and hand on each kernel that it compiles, as it does so."""

import ast
import inspect
import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any
from unittest import mock

import numpy as np
import torch

from tilebook.adapter import builder, ir, messages, provenance
from tilebook.adapter.interception import check_target
from tilebook.adapter.ir import Node
from tilebook.adapter.lowering import Program, fingerprint
from tilebook.adapter.stand_ins import Call, standing_in
from tilebook.compiler import makers
from tilebook.compiler.absent import Absent, absent_modules
from tilebook.compiler.latent import named_arch
from tilebook.compiler.makers import Maker
from tilebook.compiler.pretend_tensors import NoValue
from tilebook.compiler.user_file import Script, parser_complaint
from tilebook.core.sources import Sources, read_python
from tilebook.core.trace import Latent, Message, Remark, Request, UsageError


@dataclass(frozen=True)
class Reached:
    """A kernel that the script compiles, or the error that tracing it raised.

    The origins of its messages are in the script's `sources`.
    """

    maker: Maker
    outcome: Program | BaseException
    notes: tuple[Message, ...] = ()
    latent: Latent = field(default_factory=Latent)
    tuned_blindly: bool = False  # on inputs that the autotuner makes up


class _Call(threading.local):
    """What this thread is in the middle of."""

    maker: Callable[[], Maker] | None = None
    tuning: Message | None = None
    blindly = False
    compiled = False


@contextmanager
def _real_gpu_work_skipped() -> Iterator[None]:
    """No kernel has results to compare, and a kernel under `torch.compile` must still be called."""

    def uncompiled(model: Any = None, **_: Any) -> Any:
        return uncompiled if model is None else model

    def call_operator(operator: Any, *args: Any, **kwargs: Any) -> Any:
        return operator._init_fn(*args, **kwargs)  # torch would call its fake implementation

    def passes(*_: Any, **__: Any) -> bool:
        return True

    with (
        mock.patch.multiple(torch, allclose=passes, compile=uncompiled),
        mock.patch.multiple(torch.Tensor, allclose=passes),
        mock.patch.multiple(torch.testing, assert_close=passes),
        mock.patch.multiple(np.testing, assert_allclose=passes, assert_array_equal=passes),
        mock.patch.object(torch.library.CustomOpDef, "__call__", call_operator),
    ):
        yield


class WholeScript(Script):
    """`on_reached` is given each distinct kernel, and returns its CUDA.

    `on_launch` is told of each call of a kernel.
    """

    def __init__(
        self,
        request: Request,
        sources: Sources,
        on_reached: Callable[[Reached], str],
        on_launch: Callable[[Program, Call], None] = lambda *_: None,
    ) -> None:
        super().__init__(request, sources)
        self._launched = on_launch
        self._on_reached = on_reached
        self._makers: dict[Node, Maker] = {}  # by the body of what each made
        self._cuda: dict[Hashable, str] = {}
        self._errors: list[BaseException] = []  # those that were handed on as a kernel's
        self._call, self._lock = _Call(), threading.RLock()
        self._explaining = False
        self.missing: dict[str, Remark] = {}
        self.names: list[str] = []

    def _answers(self) -> AbstractContextManager[Any]:
        stack = ExitStack()
        for context in (
            standing_in(self),
            builder.on_finish(self._note_maker),
            _real_gpu_work_skipped(),
            absent_modules(self.sources, self._note_missing),
        ):
            stack.enter_context(context)
        return stack

    def remark(self, message: Message) -> Remark:
        if message.origin is None:
            return Remark(message.text)
        file, line = self.sources.files[message.origin[0]], message.origin[1]
        return Remark(message.text, file.name, line)

    def _note_missing(self, module: str) -> None:
        text = f"`{module}` is not installed, so what the script does with it was skipped."
        self.missing.setdefault(module, self.remark(Message(text, provenance.caller(self.sources))))

    def _note_maker(self, tracer: Any, function: Node) -> None:
        if self._explaining:  # a pass traces functions of its own
            return
        if self._call.maker:
            maker = self._call.maker()
        else:
            frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
            maker = makers.of_frames(frames, ir.text(function.attrs["global_symbol"]), self.sources)
        sizes = {name: str(size) for name, size in builder.const_values(tracer).items()}
        self._makers[function.body] = replace(maker, settings={**maker.settings, **sizes})

    def _reach(self, key: Hashable, maker: Maker, outcome: Any, **more: Any) -> str:
        with self._lock:
            key = key, maker.name
            if key not in self._cuda:
                self.names.append(maker.name)
                notes = (*self.notes, *more.pop("notes", ()), *filter(None, [self._call.tuning]))
                self._explaining = True
                try:
                    reached = Reached(maker, outcome, tuple(dict.fromkeys(notes)), **more)
                    self._cuda[key] = self._on_reached(reached)
                finally:
                    self._explaining = False
            return self._cuda[key]

    def on_kernel(self, program: Program, target: Any) -> str:
        function = program.function
        if not isinstance(function, ir.tirx.PrimFunc):
            raise TypeError(f"TileLang compiles a @T.prim_func, not {type(function).__name__}")
        self._call.compiled = True
        unknown = self._call.maker() if self._call.maker else None
        maker = self._makers.get(function.body) or unknown
        maker = maker or Maker(ir.text(function.attrs["global_symbol"]))
        place, errors, notes = provenance.caller(self.sources), [], []
        try:
            check_target(target)
        except Exception as error:
            errors.append(replace(provenance.attributed(error, self.sources), origin=place))
        arch, own = self.request.arch.name, named_arch(target)
        if own and own.rstrip("a") != arch.rstrip("a"):
            text = f"The script compiles this for {own}. It is explained for {arch}: see --arch."
            notes.append(Message(text, place))
        latent = Latent(tuple(errors), names_plain_sm90=own == "sm_90")
        known = {"notes": notes, "latent": latent, "tuned_blindly": self._call.blindly}
        return self._reach(fingerprint(program), maker, program, **known)

    def on_launch(self, program: Program, call: Call) -> None:
        with self._lock:
            self._launched(program, call)

    def _failed(self, maker: Maker, error: BaseException) -> None:
        if not isinstance(error, NoValue | ModuleNotFoundError) and error not in self._errors:
            self._errors.append(error)
            self._reach((str(error), *maker.settings.items()), maker, error)

    def on_jit(
        self, jitted: Any, args: tuple[Any, ...], kwargs: dict[str, Any], proceed: Callable[[], Any]
    ) -> Any:
        for argument in (*args, *kwargs.values()):
            if isinstance(argument, Absent):
                argument.refuse()
        call, outer = self._call, self._call.maker
        call.maker, call.compiled = lambda: makers.of_call(jitted, args, kwargs), False
        try:
            return proceed()
        except Exception as error:
            if not call.compiled:
                self._failed(call.maker(), error)
            raise
        finally:
            call.maker = outer

    def on_tune(self, configurations: int, proceed: Callable[[], Any], blindly: bool) -> Any:
        text = f"Tuning needs a GPU, so this is configuration 1 of {configurations}."
        self._call.tuning = Message(text, kind="first_configuration")
        self._call.blindly = blindly
        try:
            return proceed()
        finally:
            self._call.tuning, self._call.blindly = None, False

    def run_as_main(self) -> Message | None:
        """Return what stopped it, unless that is the error of a kernel that was handed on."""
        linecache.checkcache()
        self._stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.argv[1:] = self.request.arguments or ()
        try:
            tree = ast.parse(read_python(self.path), str(self.path))
            exec(
                compile(tree, self.path, "exec", dont_inherit=True), vars(self._module("__main__"))
            )
        except SystemExit as error:
            if complaint := parser_complaint(error):
                raise UsageError(self.complaint_about_arguments(complaint)) from None
            return messages.from_exception(error, self.sources) if error.code else None
        except (Exception, KeyboardInterrupt) as error:
            return self._stopped_by(error)
        return None

    def _stopped_by(self, error: BaseException) -> Message | None:
        if provenance.is_from_tracing(error):
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            bodies = (f.f_code.co_name for f in frames if builder.is_rewritten(f.f_code))
            outside = list(takewhile(lambda f: not builder.is_rewritten(f.f_code), frames))
            name = next(bodies, self.path.stem)
            self._failed(makers.of_frames(reversed(outside), name, self.sources), error)
        if isinstance(error, ModuleNotFoundError) and not self.names:
            self.require_module(error)
        message = messages.from_exception(error, self.sources)
        if error in self._errors:
            return replace(message, text="a kernel could not be traced")
        return replace(message, text=str(error)) if isinstance(error, NoValue) else message
