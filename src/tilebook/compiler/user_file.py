"""Run the user's file, noting the kernels that it asks for instead of compiling them."""

import __future__

import argparse
import ast
import functools
import io
import json
import linecache
import os
import re
import sys
import traceback
import types
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NoReturn
from unittest import mock

from tilebook.adapter import jit, messages
from tilebook.adapter.interception import intercepted
from tilebook.adapter.ir import Node, tirx
from tilebook.adapter.lowering import Program, target
from tilebook.compiler.factories import defines_kernel, is_factory
from tilebook.compiler.pretend_gpu import pretend_gpu
from tilebook.core.sources import Sources, read_python
from tilebook.core.trace import Message, Request, UsageError

_NEEDS_GPU = re.compile(r"cuda|nvidia|meta tensor|\bgpu\b", re.IGNORECASE)
_MAIN_BLOCK = re.compile(r"""^if .*["']__main__["']""", re.MULTILINE)


def parser_complaint(error: BaseException) -> str | None:
    """What argparse said, if this is its exit."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code is argparse.ArgumentParser.error.__code__:
            return str(frame.f_locals["message"])
    return None


class NotRun(Exception):
    """The script tried to use a kernel, which was never compiled."""


@dataclass
class Call:
    """A call that makes a kernel: of a factory, or of a jitted or tuned function."""

    callee: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any = field(default=None, repr=False)


class StandIn:
    """What the script gets in place of a compiled kernel, or of an eager kernel's result."""

    def __init__(
        self, made_by: Call | Program, on_launch: Callable[..., None] = lambda *_: None
    ) -> None:
        self.made_by, self._on_launch = made_by, on_launch

    def __call__(self, *arguments: Any, **_: object) -> NoReturn:
        self._on_launch(self.made_by, arguments)
        raise NotRun

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotRun

    __getitem__ = __iter__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("__") else NotRun


class Script:
    """The user's file, and the pretence under which it runs while the context is open."""

    def __init__(self, request: Request, sources: Sources) -> None:
        self.request, self.sources = request, sources
        self.path = request.path.resolve()
        self.namespace: dict[str, Any] = {}
        self.calls: list[Call] = []
        self.programs: list[Program] = []  # what was passed to tilelang.compile
        self.last_request: Call | Program | None = None
        self.broken: dict[str, BaseException] = {}  # kernels whose definition raised
        self.skipped: list[BaseException] = []  # other errors that the file was run past
        self.notes: list[Message] = []
        self._stack = ExitStack()

    def __enter__(self) -> "Script":
        arch = self.request.arch
        note = Message(
            f"The kernel asked for the properties of the GPU, and was given those of the "
            f"{arch.gpu}: {arch.multiprocessors} multiprocessors."
        )
        default_target = json.dumps({"kind": "cuda", "arch": arch.name})
        for context in (
            mock.patch.dict(os.environ, TILELANG_DEFAULT_TARGET=default_target),
            mock.patch.multiple(sys, argv=[str(self.path)], stdin=io.StringIO()),
            mock.patch.multiple(sys, path=list(sys.path), dont_write_bytecode=True),
            pretend_gpu(arch, lambda: self.notes.append(note)),
            target(arch.name),
            self._answers(),
        ):
            self._stack.enter_context(context)
        self._stack.callback(os.chdir, Path.cwd())
        self._stack.callback(self._forget_modules, set(sys.modules))
        return self

    def _answers(self) -> AbstractContextManager[Any]:
        """What the file gets when it asks TileLang to compile."""
        return intercepted(self)

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _forget_modules(self, kept: set[str]) -> None:
        """The next file may have other siblings of the same names."""
        for name in set(sys.modules) - kept:
            filename = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if filename and self.sources.is_users(filename):
                del sys.modules[name]

    def _stand_in(self, made_by: Call | Program) -> StandIn:
        self.last_request = made_by
        return StandIn(made_by, self._on_launch)

    def _on_launch(self, made_by: Call | Program, arguments: tuple[Any, ...]) -> None:
        """The file calls a kernel with these, and gets no further in that statement."""

    def on_call(self, callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> StandIn:
        self.calls.append(Call(callee, args, kwargs))
        return self._stand_in(self.calls[-1])

    def on_trace(
        self, callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any], trace: Callable[[], Node]
    ) -> Node:
        self.calls.append(call := Call(callee, args, kwargs))
        call.result = trace()
        return call.result

    def on_compile(self, program: Program, target: Any) -> StandIn:
        self.programs.append(program)
        return self._stand_in(program)

    def on_lower(self, function: Node, target: Any, check_context: Callable[[], None]) -> NoReturn:
        self.on_batch()

    def on_batch(self) -> NoReturn:
        self.last_request = self.last_request or Call(None, (), {})
        raise NotRun

    def _recorded(self, factory: Callable[..., Any]) -> Any:
        @functools.wraps(factory)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            trace = functools.partial(factory, *args, **kwargs)
            return self.on_trace(recorded, args, kwargs, trace)

        return recorded

    def _module(self, own_name: str | None = None) -> types.ModuleType:
        """An empty module that can import its siblings, and its package if it is in one."""
        root = self.path.parent
        package: list[str] = []
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            root, package = root.parent, [root.name, *package]
        sys.path[:0] = [str(self.path.parent), str(root)]
        name = ".".join([*package, self.path.stem])
        taken = name in sys.modules or name in sys.stdlib_module_names
        if taken or (PathFinder.find_spec(self.path.stem, sys.path[2:]) and not package):
            name = "_explained"
        name = own_name or name
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__, module.__package__ = str(self.path), ".".join(package)
        return module

    def run(self) -> None:
        """Run the top-level statements one by one, going past those that needed a real GPU."""
        linecache.checkcache()
        tree = ast.parse(read_python(self.path), str(self.path))
        self.namespace = vars(self._module())
        flags = 0
        seen: set[int] = set()
        for statement in tree.body:
            code = compile(ast.Module([statement], []), self.path, "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            try:
                exec(code, self.namespace)
            except (Exception, SystemExit) as error:
                self._go_past(statement, error)
                if isinstance(error, SystemExit):
                    break
            for name, value in list(self.namespace.items()):
                if isinstance(value, types.FunctionType) and id(value) not in seen:
                    if is_factory(value, self.sources):
                        value = self.namespace[name] = self._recorded(value)
                    seen.add(id(value))

    def is_kernel(self, value: Any) -> bool:
        is_traced_or_jitted = isinstance(value, tirx.PrimFunc) or jit.jitted(value) is not None
        return is_traced_or_jitted or is_factory(value, self.sources)

    def _go_past(self, statement: ast.stmt, error: BaseException) -> None:
        """Note an error, or raise it if the file failed for a reason of its own with no kernel."""
        if isinstance(statement, ast.FunctionDef) and defines_kernel(statement):
            self.broken[statement.name] = error
        elif self.last_request is None:  # from then on, errors follow from there being no result
            self.skipped.append(error)
            has_kernel = self.broken or any(map(self.is_kernel, self.namespace.values()))
            needs_gpu = isinstance(error, NotRun) or _NEEDS_GPU.search(str(error))
            if not has_kernel and not needs_gpu:
                self.fail(error)

    def fail(self, error: BaseException) -> NoReturn:
        if isinstance(error, ModuleNotFoundError):
            self.require_module(error)
        if complaint := parser_complaint(error):
            raise UsageError(self.complaint_about_arguments(complaint))
        raise error

    def require_module(self, error: ModuleNotFoundError) -> None:
        package = (error.name or "").partition(".")[0]
        if package and package not in sys.modules:
            problem = f"{self.request.path} needs the module {package!r}"
            hint = self.run_hint("If only a baseline or a check needs it")
            raise UsageError(f"{problem}: install it, or put it beside the file.{hint}")

    def complaint_about_arguments(self, complaint: str) -> str:
        return (
            f"{self.request.path} reads its command line, and says: {complaint}. "
            f"Give its arguments after --run --, as in:\n  {self.request.run_command()} -- ARGS"
        )

    def run_hint(self, lead: str = "Or, to take what the file itself compiles") -> str:
        """The end of a message, if running the file as a script might help."""
        if self.request.arguments is not None or not self.request.run_command():
            return ""
        if not _MAIN_BLOCK.search(self.path.read_text(encoding="utf-8", errors="replace")):
            return ""
        return f"\n{lead}, run it as a script:\n  {self.request.run_command()}"

    def assumptions(self) -> tuple[Message, ...]:
        notes = list(self.notes)
        for error in self.skipped[:1]:
            if not isinstance(error, NotRun | SystemExit):
                cause = messages.from_exception(error, self.sources)
                text = f"A statement of the file failed, and was skipped: {cause.text}"
                notes.append(Message(text, cause.origin, cause=cause))
        return tuple(dict.fromkeys(notes))
