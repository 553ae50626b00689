"""Choose the kernel to explain, settle its arguments, and trace it."""

import difflib
import inspect
import linecache
import re
from dataclasses import replace
from typing import Any

import torch

from tilebook.adapter import ir, jit
from tilebook.adapter.lowering import Program
from tilebook.analysis.speed.predict import dynamic_sizes
from tilebook.compiler import settings
from tilebook.compiler.factories import const_names
from tilebook.compiler.user_file import Call, NotRun, Script, StandIn
from tilebook.core.trace import Message, Request, UsageError

Parameter = inspect.Parameter
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def defining_file(value: Any) -> str | None:
    """The file that defines a kernel."""
    if isinstance(value, ir.tirx.PrimFunc):
        return place[0] if (place := ir.location(value)) else None
    function = jit.python_function(getattr(value, "__func__", value))
    return inspect.unwrap(function).__code__.co_filename if inspect.isfunction(function) else None


def _call_that_made(function: Any, script: Script) -> Call | None:
    """The outermost call that returned this PrimFunc."""
    return next((call for call in script.calls if call.result is function), None)


def _shown_arguments(call: Call) -> tuple[str, ...]:
    values = (*call.args, *call.kwargs.values())
    return tuple(settings.show(each) for each in values if not isinstance(each, StandIn))


def _has_float_size(program: Program) -> bool:
    """TileLang traces such a buffer without a word, and a pass then fails on it."""
    is_function = isinstance(program.function, ir.tirx.PrimFunc)
    buffers = ir.buffers(program.function) if is_function else ()
    return any(isinstance(size, ir.tirx.FloatImm) for each in buffers for size in each.shape)


class Kernel:
    """One of the file's kernels. `settings` fills as `build` settles the arguments."""

    def __init__(self, name: str, value: Any, script: Script, request: Request) -> None:
        self.name, self._script, self._request = name, script, request
        self.settings: dict[str, str] = {}
        self._known: list[str] = []  # the names that --set can give
        self._options = Program(None)  # how the script compiled it
        if isinstance(value, StandIn):
            value = value.made_by
        if isinstance(value, Program):
            self._options, value = value, value.function
        if isinstance(value, ir.tirx.PrimFunc):
            value = _call_that_made(value, script) or value
        elif not isinstance(value, Call | BaseException):
            calls = [call for call in script.calls if call.callee is value]
            if len(set(map(_shown_arguments, calls))) > 1:
                text = f"The file calls {name} with several sets of arguments. This is the first."
                script.notes.append(Message(text))
            value = calls[0] if calls else Call(value, (), {})
        self._value = value
        traced = value.result if isinstance(value, Call) else value
        if self._options.function is None:
            compiled = (each for each in script.programs if each.function is traced)
            self._options = next(compiled, self._options)
        filename = defining_file(value.callee if isinstance(value, Call) else value)
        is_users = filename and script.sources.is_users(filename)
        self.filename = filename if filename and is_users else str(script.path)

    def build(self) -> Program:
        if isinstance(self._value, BaseException):
            for error in self._script.skipped if isinstance(self._value, NameError) else ():
                self._script.fail(error)  # the name is missing because of that
            self._script.fail(self._value)
        try:
            program = self._resolve(self._value)
        except UsageError:
            raise
        except Exception:
            self._reject_floats()
            raise
        for name in dynamic_sizes(program.function):  # these serve only the predictions
            if name in self._request.settings and name not in self._known:
                self.settings[name] = settings.show(self._size(name))
            self._known.append(name)
        self._reject_unknown(traced=True)
        if _has_float_size(program):
            self._reject_floats()
        return program

    def _reject_floats(self) -> None:
        """After a failure: raise if it goes when the settings that are floats are rounded."""
        given = self._request.settings
        values = {name: settings.parse(name, text) for name, text in given.items()}
        floats = {name: v for name, v in values.items() if type(v) is float and 1 <= abs(v) < 2**63}
        if not floats:
            return
        rounded = {**given, **{name: round(value) for name, value in floats.items()}}
        kept = self._request, self.settings
        self._request, self.settings = replace(self._request, settings=rounded), {}
        try:
            if _has_float_size(self._resolve(self._value)):
                return
        except Exception:
            return
        finally:
            self._request, self.settings = kept
        name = max(floats, key=lambda each: abs(floats[each]))
        raise settings.not_whole(name, given[name], floats[name]) from None

    def _resolve(self, value: Any) -> Program:
        if isinstance(value, StandIn):
            value = value.made_by
        if isinstance(value, Program):
            return value
        if isinstance(value, ir.tirx.PrimFunc):
            return replace(self._options, function=value)
        if jit.jitted(value) is not None:
            value = Call(value, (), {})
        if not isinstance(value, Call) or value.callee is None:
            raise UsageError(
                f"{self.name} returned {type(value).__name__}, not a kernel: "
                "end it with `return` and the name of its @T.prim_func."
            )
        if jit.jitted(value.callee) is not None:
            return self._call_jit(value)
        return self._call_factory(value)

    def _size(self, name: str) -> int:
        size = settings.parse(name, self._request.settings[name], 1024)
        if type(size) is not int or size < 1:
            raise UsageError(f"--set {name}={size}: a size is a positive integer.")
        return size

    def _reject_unknown(self, traced: bool = False) -> None:
        """Until the kernel is traced, any name in quotes in its file may be a dynamic size."""
        source = "" if traced else "".join(linecache.getlines(self.filename))
        possible = {
            *self._request.inherited,
            *re.findall(r"(?<=[\"' ,])\w+(?=[\w ,]*[\"'])", source),
        }
        for name in self._request.settings:
            if name not in self._known and name not in possible:
                close = [known for known in self._known if known.lower() == name.lower()]
                close += difflib.get_close_matches(name, self._known, 1)
                takes = ", ".join(dict.fromkeys(self._known))
                raise UsageError(
                    f"{self.name} has no setting {name!r}. "
                    + (f"Did you mean {close[0]}? " if close else "")
                    + (f"It takes {takes}." if takes else "It takes none: its sizes are fixed.")
                )

    def _require(self, missing: list[str]) -> None:
        if missing:
            self._reject_unknown()
            command = self._request.command(self.name, tuple(missing))
            values = "a value" if len(missing) == 1 else "values"
            problem = f"{self.name} needs {values} for {', '.join(missing)}"
            raise UsageError(f"{problem}:\n  {command}{self._script.run_hint()}")

    def _arguments(
        self, signature: inspect.Signature, call: Call, tensors: tuple[str, ...] = ()
    ) -> dict[str, Any]:
        """By name: the defaults, then what the script passed, then what --set gives."""
        named = {name: p for name, p in signature.parameters.items() if p.kind not in _VARIADIC}
        values = {name: p.default for name, p in named.items() if p.default is not p.empty}
        values |= dict(zip(named, call.args, strict=False)) | call.kwargs
        names = [name for name in {**named, **values} if name not in tensors]
        if any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
            names += [name for name in self._request.settings if name not in names]
        for name in names:
            if name in self._request.settings:
                annotated = named[name].annotation if name in named else None
                usual = values.get(name, 128 if annotated in (int, "int") else None)
                values[name] = settings.parse(name, self._request.settings[name], usual)
        self._known += names
        self.settings |= {name: settings.show(values[name]) for name in names if name in values}
        return values

    def _call_factory(self, call: Call) -> Program:
        if call.result is not None and not self._request.settings:
            self._arguments(inspect.signature(call.callee), call)
            return self._resolve(call.result)
        signature = inspect.signature(call.callee)
        if next(iter(signature.parameters), None) == "self" and not call.args:
            raise UsageError(
                f"{self.name} is a method, and there is no object to call it on. Make one at the "
                f"file's top level, as in `op = {self.name.partition('.')[0]}(...)`."
                + self._script.run_hint()
            )
        values = self._arguments(signature, call)
        named = [p for p in signature.parameters.values() if p.kind not in _VARIADIC]
        self._require([p.name for p in named if p.name not in values])
        positional = [values.pop(p.name) for p in named if p.kind is p.POSITIONAL_ONLY]
        if any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values()):
            before = [values.pop(p.name) for p in named if p.kind is p.POSITIONAL_OR_KEYWORD]
            positional += [*before, *call.args[len(positional) + len(before) :]]
        self._script.last_request = None
        try:
            result = call.callee(*positional, **values)
        except NotRun:  # it went on to launch the kernel
            result = None
        if isinstance(result, tuple | list):
            result = next(filter(self._script.is_kernel, result), result)
        is_kernel = isinstance(result, StandIn) or self._script.is_kernel(result)
        return self._resolve(result if is_kernel else self._script.last_request or result)

    def _first_config(self, tuner: Any, call: Call) -> dict[str, Any]:
        configs, parameters = tuner.configs, jit.jitted(tuner).signature.parameters
        if callable(configs):
            given = {name: settings.parse(name, v) for name, v in self._request.settings.items()}
            names = list(parameters)[: len(call.args)]
            args = [given.pop(name, arg) for name, arg in zip(names, call.args, strict=False)]
            takes = inspect.signature(configs).parameters
            kwargs = call.kwargs | {name: given[name] for name in takes if name in given}
            try:
                inspect.signature(configs).bind(*args, **kwargs)
            except TypeError:
                required = (p for p in takes.values() if p.kind not in _VARIADIC)
                required = (p for p in list(required)[len(args) :] if p.default is p.empty)
                self._known += parameters
                self._require([p.name for p in required if p.name not in kwargs])
            configs = configs(*args, **kwargs)
        configs = list(configs)
        self._script.notes.append(
            Message(
                f"Tuning needs a GPU, so this is configuration 1 of {len(configs)}. "
                "Choose another with --set.",
                kind="first_configuration" if configs else "no_configurations",
            )
        )
        return dict(configs[0]) if configs else {}

    def _call_jit(self, call: Call) -> Program:
        jitted = jit.jitted(call.callee)
        pass_configs = jitted.pass_configs
        if call.callee is not jitted:
            config = self._first_config(call.callee, call)
            pass_configs = {**(pass_configs or {}), **(config.pop("pass_configs", None) or {})}
            given = list(jitted.signature.parameters)[: len(call.args)]
            config = {name: value for name, value in config.items() if name not in given}
            call = replace(call, kwargs=config | call.kwargs)
        tensors = jit.eager_tensors(jitted)
        values = self._arguments(jitted.signature, call, tensors)
        given_tensors = {name: values.pop(name, None) for name in tensors}
        named = [p.name for p in jitted.signature.parameters.values() if p.kind not in _VARIADIC]
        missing = [name for name in named if name not in values and name not in tensors]
        if tensors:
            jit.make_eager(jitted)
            values |= self._sizes(jitted, values, given_tensors, missing)
        self._require(missing)
        self._reject_unknown()
        with jit.untraced(jitted):
            function = jitted.get_tir(**values)
        if self._options.function is not None:  # the script compiled the result of get_tir
            return replace(self._options, function=function)
        return Program(function, jitted.out_idx, pass_configs, jitted.compile_flags)

    def _sizes(
        self, jitted: Any, values: dict[str, Any], tensors: dict[str, Any], missing: list[str]
    ) -> dict[str, Any]:
        """The T.const sizes of an eager kernel. Those that nothing gives are added to `missing`."""
        sizes = const_names(inspect.getsource(jit.python_function(jitted)))
        if missing:  # it cannot be traced, so its source must do
            self._known += sizes
            if not any(isinstance(each, torch.Tensor) for each in tensors.values()):
                missing += [name for name in sizes if name not in self._request.settings]
            return {}
        found = {}
        matches = jit.const_sizes(jitted, values)
        for name in dict.fromkeys([*filter(matches.__contains__, sizes), *sorted(matches)]):
            self._known.append(name)
            if name in self._request.settings:
                found[name] = self._size(name)
            elif name in values:
                found[name] = values[name]
            elif isinstance(given := tensors.get(matches[name].tensor), torch.Tensor):
                found[name] = matches[name].measure(given)
            else:
                missing.append(name)
        self.settings |= {name: settings.show(size) for name, size in found.items()}
        return found


def _members(script: Script) -> dict[str, Any]:
    """The kernels in the file's classes. A method is bound to an object that the file made."""
    found = {}
    for title, owner in script.namespace.items():
        if isinstance(owner, type) and owner.__module__ == script.namespace["__name__"]:
            objects = (each for each in script.namespace.values() if type(each) is owner)
            instance = next(objects, None)
            for name, member in vars(owner).items():
                if not name.startswith("__") and script.is_kernel(
                    getattr(member, "__func__", member)
                ):
                    holder = (
                        instance if inspect.isfunction(member) and instance is not None else owner
                    )
                    found[f"{title}.{name}"] = getattr(holder, name)
    return found


def _dotted(name: str, script: Script) -> Any:
    """A member of a class, of an object or of a module that the file imports."""
    first, *rest = name.split(".")
    value = script.namespace.get(first)
    for part in rest:
        value = None if isinstance(value, StandIn) else getattr(value, part, None)
    return value


def _candidates(script: Script) -> dict[str, Any]:
    """The file's kernels, without its imports and private helpers if it has others."""
    found: dict[str, Any] = {}
    for name, value in script.namespace.items():
        if script.is_kernel(value) and not any(value is other for other in found.values()):
            found[name] = value
    callees = {id(value) for value in found.values()}
    found = {
        name: value
        for name, value in found.items()
        if not ((call := _call_that_made(value, script)) and id(call.callee) in callees)
    }
    own = {name: value for name, value in found.items() if defining_file(value) == str(script.path)}
    called = {name: v for name, v in found.items() if any(c.callee is v for c in script.calls)}
    found = (own | script.broken) or called or found or _members(script)
    return {name: value for name, value in found.items() if not name.startswith("_")} or found


def choose(script: Script, request: Request) -> Kernel:
    candidates = _candidates(script)
    name = request.kernel
    if name is None and request.preferred in candidates:
        name = request.preferred
    if name is None and (title := re.fullmatch(r"ch\d\d_(\w+)", request.path.stem)):
        name = title[1] if title[1] in candidates else None  # the book's ch13_gemm.py means gemm
    if name is not None:
        value = (_members(script) | script.broken).get(name, _dotted(name, script))
        if script.is_kernel(getattr(value, "__func__", value)) or isinstance(
            value, StandIn | BaseException
        ):
            return Kernel(name, value, script, request)
        if not candidates and inspect.isfunction(value):  # it may get one from elsewhere
            return Kernel(name, value, script, request)
    elif len(candidates) == 1:
        return Kernel(*candidates.popitem(), script, request)
    elif not candidates and (last := script.last_request) and getattr(last, "callee", last):
        return Kernel(request.path.stem, last, script, request)
    if not candidates:
        for error in script.skipped[:1]:
            script.fail(error)
        raise UsageError(
            f"{request.path} has no kernel outside its `__main__` block. At its top level, define "
            "a @T.prim_func, a function that returns one, or a @tilelang.jit function."
            + script.run_hint()
        )
    problem = f"has no kernel named {name!r}" if name else f"has {len(candidates)} kernels"
    commands = "".join(f"\n  {request.command(each)}" for each in candidates)
    raise UsageError(f"{request.path} {problem}. Choose with:{commands}{script.run_hint()}")
