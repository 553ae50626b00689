"""Use the GPU sparingly: compile side by side, and be timed alone."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from .cases import Case, Function
from .comparison import poisoned_outputs

WARM_UP_BYTES = 2**31  # the inputs that may wait in GPU memory for their kernels to compile


def warm_up(calls: Sequence[tuple[Sequence[Function], Case]]) -> None:
    """Call the cases from several threads. A failure is left for the check to meet again."""
    import torch

    def call(function: Function, inputs: Sequence[Any], case: Case) -> None:
        function(*inputs, **case.options)

    with poisoned_outputs():  # its first use imports for seconds: not while holding the GPU
        pass
    launches: list[Future[None]] = []
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for functions, case in calls:
            if torch.cuda.memory_allocated() > WARM_UP_BYTES:
                wait(launches)
                torch.cuda.empty_cache()
            inputs = case.make("cuda")
            launches += [pool.submit(call, function, inputs, case) for function in functions]


def launch_in_turn(calls: Sequence[tuple[Sequence[Function], Case]]) -> None:
    """With launches from several threads, racecheck has lost track of one, and has hung."""
    for functions, case in calls:
        inputs = case.make("cuda")
        for function in functions:
            function(*inputs, **case.options)


@contextlib.contextmanager
def gpu_turn(alone: bool) -> Iterator[None]:
    """When several examples run at once, let them compile together but be timed one by one."""
    import fcntl

    if "TILEBOOK_GPU_LOCK" not in os.environ:
        yield
        return
    with Path(os.environ["TILEBOOK_GPU_LOCK"]).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
        sys.modules["torch"].cuda.empty_cache()
