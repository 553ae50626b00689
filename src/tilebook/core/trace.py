"""What is asked of the compiler, and what it reports back on its way, as plain data."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tilebook.core.arch import ARCHS, DEFAULT_ARCH, Arch
from tilebook.core.model import Explanation, Origin
from tilebook.core.prediction import Prediction

INSTALL = "run `tilebook doctor` to see how to mend that"


class UsageError(Exception):
    """The request cannot be carried out as it was made, or a dependency is missing."""


@dataclass(frozen=True)
class Request:
    path: Path
    kernel: str | None
    settings: Mapping[str, object]  # a string is read as it would be after --set
    arch: Arch
    arguments: tuple[str, ...] | None = None  # with --run, those of the script
    # For the other side of a comparison, which need not have all that the first has:
    inherited: frozenset[str] = frozenset()  # the settings that it may lack
    preferred: str | None = None  # the kernel to take, if it has one of this name

    def command(self, kernel: str | None, missing: tuple[str, ...] = ()) -> str:
        """The command line that makes this request of `kernel`, with room for more settings."""
        words = ["tilebook", "explain", f"{self.path}:{kernel}" if kernel else str(self.path)]
        for name, value in (*self.settings.items(), *((name, "VALUE") for name in missing)):
            words += ["--set", f"{name}={value}"]
        return shlex.join([*words, *self._target()])

    def run_command(self) -> str:
        return shlex.join(["tilebook", "explain", str(self.path), *self._target(), "--run"])

    def _target(self) -> list[str]:
        words = []
        has_own_gpu = self.arch.gpu != ARCHS.get(self.arch.name, self.arch).gpu
        if self.arch.name != DEFAULT_ARCH or has_own_gpu:
            words += ["--arch", self.arch.name]
        if has_own_gpu:
            words += ["--gpu", self.arch.gpu]
        return words


AssumptionKind = Literal["first_configuration", "no_configurations"]


@dataclass(frozen=True)
class Message:
    """An error or a warning, without its stack and without this machine's paths."""

    text: str
    origin: Origin | None = None
    foreign: bool = False  # raised by the user's code, or by a library other than TileLang
    undefined: str | None = None  # the name that a NameError is about
    kind: AssumptionKind | None = None  # of an assumption that the findings tell from the others
    cause: "Message | None" = None  # the error for which a statement was skipped
    details: tuple[tuple[str, str], ...] = ()  # by name: what an exception's traceback shows


@dataclass(frozen=True)
class Latent:
    """What a real run of the file would meet, and explaining it does not."""

    errors: tuple[Message, ...] = ()  # of the calls that are not really made
    passed: tuple[Message, ...] = ()  # of the statements that failed, and were skipped
    names_plain_sm90: bool = False  # the kernel's own target is sm_90, without the a


@dataclass(frozen=True)
class Declaration:
    """A parameter or an allocated buffer. A size that is not a constant is its text."""

    name: str
    scope: str
    dtype: str
    element_bits: int
    shape: tuple[int | str, ...]
    strides: tuple[int | str, ...]
    threads: int | None  # of the T.Kernel that allocates it
    origin: Origin | None


@dataclass(frozen=True)
class Operation:
    """A call such as "gemm" or "copy", or a "store", in the traced IR."""

    name: str
    operands: tuple[Declaration, ...]
    origin: Origin | None
    axis: int | None = None  # of a reduction


@dataclass(frozen=True)
class Allocation:
    buffer: str
    kind: Literal["shared", "registers"]
    size: int  # in bytes, for one stage of a pipeline
    origin: Origin | None
    launch: Origin | None = None  # the line of the T.Kernel that it is in


@dataclass(frozen=True)
class Gemm:
    """A matrix product in the traced IR."""

    dtype: str  # of the left operand
    written_as_loops: bool
    origin: Origin | None


@dataclass(frozen=True)
class Load:
    """A statement that fills shared memory from global memory."""

    source: str
    target: str
    origin: Origin | None


@dataclass(frozen=True)
class Pipeline:
    """A `T.Pipelined` loop in the traced IR."""

    stages: int
    loads: tuple[Load, ...]
    body: frozenset[Origin]
    origin: Origin | None


@dataclass(frozen=True)
class ScalarAccess:
    """A read or write of global memory that is still one element wide after vectorization."""

    buffer: str
    is_store: bool
    element_bytes: int
    repeats: int  # the distinct elements that a thread touches in the innermost loop
    coalesced: bool  # a warp uses more than half of the bytes that it moves
    consecutive: bool  # a thread's elements are neighbours, so a vector could have held them
    broadcast: bool  # the statement is vectorized, and all its lanes share this one element
    origin: Origin | None


@dataclass(frozen=True)
class AddedThreads:
    before: int
    after: int
    origin: Origin | None


@dataclass(frozen=True)
class Mistake:
    """Something that compiles, and does not compute what it appears to."""

    pattern: str  # a key of `findings.wordings.WORDINGS`, or "check_failed"
    origin: Origin | None
    names: Mapping[str, str]  # the user's names and figures, for the wording to use


@dataclass(frozen=True)
class Estimate:
    """What the findings on one launch's speed need."""

    guessed: Prediction  # with a guess for each figure that is not known
    origin: Origin | None  # of its T.Kernel
    annotated: frozenset[str]  # the buffers that the user gave a layout
    copies: frozenset[Origin | None]  # the lines that call T.copy
    grid: tuple[int | None, ...] = ()  # for the sizes that were given


@dataclass(frozen=True)
class Facts:
    """What the findings need to know beyond the explanation itself."""

    allocations: tuple[Allocation, ...] = ()
    gemms: tuple[Gemm, ...] = ()
    pipelines: tuple[Pipeline, ...] = ()
    scalar_accesses: tuple[ScalarAccess, ...] = ()
    added_threads: tuple[AddedThreads, ...] = ()
    races: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    stack_bytes: int = 0
    assumptions: tuple[Message, ...] = ()  # choices made on the user's behalf
    mistakes: tuple[Mistake, ...] = ()
    tracing_warnings: tuple[Message, ...] = ()
    latent: Latent = Latent()
    # These are read only after a failure, to account for it.
    buffers: tuple[Declaration, ...] = ()
    operations: tuple[Operation, ...] = ()
    pass_options: tuple[str, ...] = ()
    # These are about each launch and its speed.
    pipelines_dropped: bool = False  # by a warp specialization that gave up
    launch_origins: tuple[Origin | None, ...] = ()  # of each T.Kernel
    estimates: tuple[Estimate, ...] = ()


Stage = Literal["start", "script", "tracing", "pass", "lowering", "codegen", "nvcc", "checks"]


@dataclass(frozen=True)
class Failure:
    cause: Literal["error", "timeout", "crash"]
    message: Message


@dataclass(frozen=True)
class Trace:
    """Everything known so far. The compiler reports a new one before each step that may fail."""

    explanation: Explanation  # with no findings yet
    facts: Facts = Facts()
    stage: Stage = "start"
    running_pass: str = ""
    kernel_origin: Origin | None = None
    failure: Failure | None = None
    finished: bool = False


@dataclass(frozen=True)
class Remark:
    """Something about a whole script, and not about one of its kernels."""

    message: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Ending:
    """How a script ran."""

    stopped: Remark | None = None  # None if it reached its end
    notes: tuple[Remark, ...] = ()


def empty_trace(request: Request) -> Trace:
    name = request.kernel or request.path.stem
    return Trace(
        Explanation(name, request.arch.name, {}, {}, (), None, (), None, None, None, (), (), ())
    )
