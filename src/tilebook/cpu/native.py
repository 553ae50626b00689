"""Turn a serial program into machine code, and call it."""

import contextlib
import ctypes
import hashlib
import platform
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import tilelang
import tvm
from tilelang.contrib.cc import get_cplus_compiler

from tilebook.cpu.errors import MissingCompiler
from tilebook.cpu.statements import Program

_RUNTIME = Path(__file__).with_name("runtime.h")
# Integers wrap, views alias, and no product is fused into a sum, so every machine agrees.
_FLAGS = (
    "-std=c++17",
    "-O1",
    "-funroll-loops",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-w",
)
_REPORTED, _TOO_LARGE = 1, 2


class _Launch(ctypes.Structure):
    _fields_ = (
        ("arguments", ctypes.POINTER(ctypes.c_int64)),
        ("interrupted", ctypes.c_int64),
        ("fault", ctypes.c_int64),
        ("detail", ctypes.c_int64),
    )


def c_source(program: Program) -> str:
    """The program as TileLang's C back end prints it."""
    generate = tvm.ffi.get_global_func("target.build.tilelang_c")
    module = generate(tvm.IRModule({"kernel": program.func}), tvm.target.Target("c"))
    text: str = module.inspect_source()
    # Above the definition are TileLang's own headers, and guesses at `runtime.h`'s prototypes.
    return text[text.rindex("void kernel(") :]


def build(source: str) -> ctypes.CDLL:
    """Compile and load the source, or reuse the library from TileLang's cache folder."""
    text = f"{_RUNTIME.read_text()}\n{source}"
    key = hashlib.sha256(repr((text, _FLAGS, platform.platform())).encode()).hexdigest()
    kept = Path(tilelang.env.get_cache_read_dirs()[0], "cookbook-cpu", f"{key}.so")
    caching = tilelang.env.is_cache_enabled()
    if caching:
        with contextlib.suppress(OSError):  # absent or damaged
            if _digest(kept) == kept.with_suffix(".sha256").read_bytes():
                return ctypes.CDLL(str(kept))
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, kept.name)
        _compile(text, library)
        if caching:
            with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
                _keep(library, kept)
        return ctypes.CDLL(str(library))


def _digest(library: Path) -> bytes:
    """Loading a library that was cut short can crash the process, so each is kept with this."""
    return hashlib.sha256(library.read_bytes()).hexdigest().encode()


def _keep(library: Path, kept: Path) -> None:
    kept.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept.parent) as drafts:
        Path(shutil.copy(library, drafts)).replace(kept)
    kept.with_suffix(".sha256").write_bytes(_digest(library))


def _compile(text: str, library: Path) -> None:
    compiler = get_cplus_compiler()
    if compiler is None or shutil.which(compiler) is None:
        raise MissingCompiler("g++ was not found: run `sudo apt-get install g++`")
    command = [compiler, *_FLAGS, "-shared", "-fPIC", "-pipe", "-x", "c++", "-", "-o", str(library)]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{Path(compiler).name} could not compile the kernel:\n{done.stderr}")


def run(library: ctypes.CDLL, program: Program, words: Sequence[int]) -> None:
    """Run the kernel to its end, or raise what stopped it."""
    launch = _Launch((ctypes.c_int64 * len(words))(*words))
    slots = len(program.scratch)
    scratch = (ctypes.c_void_p * slots)()
    finished = threading.Event()

    def work() -> None:
        library.launch(ctypes.byref(launch), scratch, ctypes.c_int64(slots))
        finished.set()

    # In a thread of its own, so that Ctrl-C can end a loop that never would.
    worker = threading.Thread(target=work)
    try:
        worker.start()
        while not finished.wait(0.1):  # an endless wait misses a signal that comes as it begins
            pass
    finally:
        launch.interrupted = 1
        if worker.is_alive():
            worker.join()
    if launch.fault == _REPORTED:
        report = program.reports[launch.detail]
        raise type(report)(*report.args)
    if launch.fault == _TOO_LARGE:
        raise MemoryError(f"{program.scratch[launch.detail]} must take between 0 and 1 GiB")
