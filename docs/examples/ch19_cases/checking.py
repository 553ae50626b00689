"""Check that a case goes wrong as the catalogue says, and that its fix is right."""

import contextlib
import dataclasses
import io
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal
from unittest import mock

import tilelang
import torch
from _harness import compiler_warnings, installed_toolkit, one_source, to_cubin

from .common import Target, my_arch, my_target
from .installation import no_arch_broken
from .mistake import Mistake

NEED_A_GPU = ("silent", "launch")
LAUNCHES = 50  # at most, since a race may go well
TOLERANCE = 1e-4  # both absolute and relative
# What differs between machines or runs, or is too long to read.
NOISE = {
    r"(?s)^(\w+: )#.*?\nCompilation error:\n.*?\n[^\n]*?(error: [^\n]*).*": (
        r"\1…\nCompilation error:\n… \2"
    ),
    r"(?m)^ *(--> .*|\d* *\|.*)\n?": "",  # the pointer to a line of this file
    r"(?s)(candidates are:|is defined in frame:|TMA Desc Addr:).*": r"\1 …",
    r"(?s)\n// func_name=.*": " …",  # the kernel's whole source
    r'target=\{.*?("arch":"\w+")\}': r"target={…,\1}",
    r"(Fragment\(\(.*?\) -> \(.*?\)), .*": r"\1, …)",
}


def tidy(said: str) -> str:
    for pattern, replacement in NOISE.items():
        said = re.sub(pattern, replacement, said)
    return said.strip()


@dataclasses.dataclass
class Heard:
    outcome: Literal["error", "warning", "silent"] = "silent"
    said: str = ""


@contextlib.contextmanager
def listening() -> Iterator[Heard]:
    """Catch what the block raises or logs, from Python or from C++."""
    heard, log = Heard(), io.StringIO()
    try:
        with contextlib.redirect_stdout(log), compiler_warnings():
            yield heard
    except Exception as error:
        heard.outcome, heard.said = "error", f"{type(error).__name__}: {error}"
    else:
        if "warning" in log.getvalue().lower():
            heard.outcome, heard.said = "warning", log.getvalue()


def require(heard: Heard, outcome: str, message: str, who: str) -> None:
    if heard.outcome != outcome or message not in heard.said:
        wanted = f"{outcome}: {message}" if message else "no error or warning"
        raise AssertionError(f"{who} should give {wanted}, but gave {heard.outcome}: {heard.said}")


@contextlib.contextmanager
def surroundings(mistake: Mistake) -> Iterator[None]:
    """Give a search a cache even if the reader has none, and a folder for its log."""
    if not mistake.tunes:
        yield
        return
    here = Path.cwd()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        if not tilelang.env.is_cache_enabled():
            os.environ.update(TILELANG_CACHE_DIR=folder, TILELANG_DISABLE_CACHE="0")
        os.environ.update(TILELANG_AUTO_TUNING_DISABLE_CACHE="0")
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(here)


def lowered(make: Callable[[], Any], arch: str) -> str | None:
    """The CUDA source, if `make` returns a PrimFunc. No cache can hide a warning from this."""
    made = make()
    if not isinstance(made, tilelang.tvm.tirx.PrimFunc):
        return None
    with Target({"kind": "cuda", "arch": arch}) as target:
        return str(tilelang.lower(made, target=target).kernel_source)


def complaint(mistake: Mistake) -> str:
    """Require the error or the warning of a case that has one, and return it."""
    no_cache = mock.patch.dict(os.environ, TILELANG_DISABLE_CACHE="1")
    with surroundings(mistake), no_cache, listening() as heard:
        lowered(mistake.broken, mistake.arch)
    require(heard, mistake.expect, mistake.message, "the broken case")
    return tidy(heard.said)


def check_statically(name: str, mistake: Mistake, sources: dict[str, str]) -> dict[str, Any]:
    """Check a case with no GPU, and add to `sources` the CUDA that nvcc has yet to accept."""

    def compiles_cleanly(which: str, make: Callable[[], Any]) -> None:
        with listening() as heard:  # a search needs a GPU, so one of its kernels stands in
            if source := lowered(mistake.tunes[0] if mistake.tunes else make, mistake.arch):
                sources[f"{name}_{which}"] = source
        require(heard, "silent", "", f"the {which} case")

    said = ""
    if mistake.expect in ("error", "warning"):
        said = complaint(mistake)
        print(f"broken: {said}")
    else:
        compiles_cleanly("broken", mistake.broken)
        said = mistake.shows() if mistake.shows else ""
        sign = "The wrong numbers need" if mistake.expect == "silent" else "The error needs"
        print(f"broken: {said or f'compiles without a word. {sign} a GPU.'}")
    compiles_cleanly("fixed", mistake.fixed)
    print("fixed: compiles cleanly." + " The search needs a GPU." * bool(mistake.tunes))
    return {"expect": mistake.expect, "message": mistake.message, "said": said}


def assemble(sources: dict[str, str], arch: str) -> None:
    """Take the kernels to a cubin as one file, since nvcc spends its time on the headers."""
    toolkit = installed_toolkit()
    assert toolkit, "nvcc or g++ was not found"
    made = to_cubin(dataclasses.replace(toolkit, nvdisasm=None), one_source(sources), arch, {})
    assert made.succeeded, f"nvcc failed:\n{made.log}"


def runs_here(mistake: Mistake) -> bool:
    return mistake.arch in ("sm_80", my_arch())


def launchable(made: Any, arch: str) -> Any:
    """A PrimFunc lowered for `arch` and assembled for this GPU. Anything else is ready."""
    if not isinstance(made, tilelang.tvm.tirx.PrimFunc):
        return made
    code = {} if arch == my_arch() else {"code": [my_arch().rstrip("a")]}
    return tilelang.compile(made, target={"kind": "cuda", "arch": arch, **code})


def compile_side_by_side(mistakes: Sequence[Mistake]) -> dict[Any, Future[Any]]:
    """Compile the kernels that will be launched. A failure waits in its future."""
    with ThreadPoolExecutor(min(16, os.cpu_count() or 1)) as pool:
        for make in (make for mistake in mistakes for make in mistake.tunes):
            pool.submit(tilelang.compile, make(), target=my_target())  # only to fill the cache
        return {
            make: pool.submit(lambda f, arch: launchable(f(), arch), make, mistake.arch)
            for mistake in mistakes
            if mistake.kernel and runs_here(mistake)
            for make in [mistake.fixed, mistake.broken][: 1 + (mistake.expect in NEED_A_GPU)]
        }


def widened(value: Any) -> Any:
    return value.double() if torch.is_tensor(value) and value.is_floating_point() else value


def wrong_values(kernel: Any, mistake: Mistake) -> str | None:
    """Launch a kernel, and describe its wrong values if it has any."""
    torch.manual_seed(0)
    inputs = mistake.inputs()
    want = mistake.reference(*map(widened, inputs))
    dtype = torch.float32 if want.dtype == torch.float64 else want.dtype
    unwritten = torch.nan if dtype.is_floating_point else -1
    output = torch.full(want.shape, unwritten, dtype=dtype, device="cuda")
    kernel(*(x.cuda() if torch.is_tensor(x) else x for x in inputs), output)
    got, want = output.cpu().double(), want.double()
    wrong = ~torch.isclose(got, want, rtol=TOLERANCE, atol=TOLERANCE)
    if not wrong.any():
        return None
    at = tuple(wrong.nonzero()[0].tolist())
    first = f"element {list(at)} is {got[at]:.6g} and should be {want[at]:.6g}"
    return f"{int(wrong.sum()):,} of {wrong.numel():,} values are wrong: {first}"


def check_on_gpu(mistake: Mistake, ready: dict[Any, Future[Any]]) -> dict[str, Any]:
    def kernel_of(make: Callable[[], Any]) -> Any:
        if make in ready:
            return ready[make].result()
        with surroundings(mistake), listening() as heard:
            kernel = launchable(make(), mistake.arch)
        assert heard.outcome != "error", heard.said
        return kernel

    if mistake.broken is no_arch_broken:
        said = "nothing, because this machine has a GPU to ask."
    elif mistake.expect not in NEED_A_GPU:
        said = complaint(mistake)
    elif mistake.expect == "launch":
        kernel = kernel_of(mistake.broken)
        with listening() as heard:
            wrong_values(kernel, mistake)
        require(heard, "error", mistake.message, "the broken case's launch")
        said = tidy(heard.said)
    elif mistake.shows:
        said = mistake.shows()
    else:
        kernel = kernel_of(mistake.broken)
        said = next(filter(None, (wrong_values(kernel, mistake) for _ in range(LAUNCHES))), "")
        assert said, "the broken case gave the right numbers"
    print(f"broken: {said}")
    wrong = wrong_values(kernel_of(mistake.fixed), mistake)
    assert wrong is None, f"in the fixed case, {wrong}"
    print("fixed: agrees with PyTorch.")
    return {"said": said}
