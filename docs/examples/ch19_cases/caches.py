"""Mistakes with the cache and the autotuner."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from unittest import mock

import tilelang
import tilelang.language as T
import torch
from tilelang.autotuner import AutoTuner, set_autotune_inputs
from tilelang.engine.param import KernelParam
from tilelang.utils.tensor import get_tensor_supply

from .common import my_target, product, scale
from .mistake import FACTORS, SQUARE, a_bt, in_call, twice

FACTOR = 2.0


def unhashable_argument_broken() -> Any:
    @tilelang.jit(target=my_target())
    def kernel(settings: Sequence[Any]):
        return scale(*settings)

    return kernel([2.0, 128])


def unhashable_argument_fixed() -> Any:
    @tilelang.jit(target=my_target())
    def kernel(settings: Sequence[Any]):
        return scale(*settings)

    return kernel((2.0, 128))


def unknown_pass_config_broken() -> Any:
    options = {"tl.fast_math": True}
    return tilelang.compile(scale(), target=my_target(), pass_configs=options)


def unknown_pass_config_fixed() -> Any:
    options = {tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True}
    return tilelang.compile(scale(), target=my_target(), pass_configs=options)


def stale_global_broken() -> Any:
    @tilelang.jit(target=my_target())
    def kernel():
        return scale(FACTOR)

    kernel()
    with mock.patch.dict(globals(), FACTOR=3.0):
        return kernel()


def stale_global_fixed() -> Any:
    @tilelang.jit(target=my_target())
    def kernel(factor: float):
        return scale(factor)

    kernel(FACTOR)
    with mock.patch.dict(globals(), FACTOR=3.0):
        return kernel(FACTOR)


def scale_by_argument(threads: int = 128) -> T.PrimFunc:
    @T.prim_func
    def main(X: T.Tensor((256,), "float32"), factor: T.float32, Y: T.Tensor((256,), "float32")):
        with T.Kernel(1, threads=threads):
            for i in T.Parallel(256):
                Y[i] = factor * X[i]

    return main


def autotune_dynamic_inputs_broken() -> Any:
    tune = tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
    tuned = tune(tilelang.jit(scale_by_argument, target=my_target()))
    return tuned()


def autotune_dynamic_inputs_fixed() -> Any:
    tune = tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
    tuned = tune(tilelang.jit(scale_by_argument, target=my_target()))
    x, y = torch.randn(2, 256, device="cuda")
    with set_autotune_inputs(x, 2.0, y):
        return tuned()


def autotune_all_fail_broken() -> Any:
    tune = tilelang.autotune(configs=[{"rows": 4}, {"rows": 8}])
    return tune(tilelang.jit(product, target=my_target()))()


def autotune_all_fail_fixed() -> Any:
    tune = tilelang.autotune(configs=[{"rows": 16}, {"rows": 32}])
    return tune(tilelang.jit(product, target=my_target()))()


def autotune_stale_broken() -> Any:
    def program() -> Any:
        @tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
        @tilelang.jit(target=my_target())
        def kernel(threads: int = 128):
            return scale(FACTOR, threads)

        AutoTuner._memory_cache.clear()  # as in a new process
        return kernel()

    program()
    with mock.patch.dict(globals(), FACTOR=3.0):
        return program()


def autotune_stale_fixed() -> Any:
    def program() -> Any:
        @tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
        @tilelang.jit(target=my_target())
        def kernel(factor: float, threads: int = 128):
            return scale(factor, threads)

        AutoTuner._memory_cache.clear()  # as in a new process
        return kernel(FACTOR)

    program()
    with mock.patch.dict(globals(), FACTOR=3.0):
        return program()


def copy_prefixes(threads: int = 128) -> T.PrimFunc:
    @T.prim_func
    def main(
        X: T.Tensor((256, 1024), "float32"),
        Length: T.Tensor((256,), "int32"),
        Y: T.Tensor((256, 1024), "float32"),
    ):
        with T.Kernel(256, threads=threads) as row:
            for step in T.serial(T.ceildiv(Length[row], 128)):
                for i in T.Parallel(128):
                    Y[row, step * 128 + i] = X[row, step * 128 + i]

    return main


def full_rows() -> list[torch.Tensor]:
    return [torch.randn(256, 1024), torch.full((256,), 1024, dtype=torch.int32)]


def invented_lengths() -> str:
    """Ask the autotuner's own supply for `Length`."""
    function = copy_prefixes()
    parameter = KernelParam.from_buffer(function.buffer_map[function.params[1]])
    torch.manual_seed(0)
    lengths = get_tensor_supply(tilelang.TensorSupplyType.Auto)(parameter)
    assert int(lengths.max()) < 128, "the autotuner's lengths now fill more than one step"
    return f"the autotuner invents lengths from {int(lengths.min())} to {int(lengths.max())}"


def autotune_random_lengths_broken() -> Any:
    tune = tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
    tuned = tune(tilelang.jit(copy_prefixes, target=my_target()))
    return tuned()


def autotune_random_lengths_fixed() -> Any:
    tune = tilelang.autotune(configs=[{"threads": 64}, {"threads": 128}])
    tuned = tune(tilelang.jit(copy_prefixes, target=my_target()))
    x, length = (tensor.cuda() for tensor in full_rows())
    with set_autotune_inputs(x, length, torch.empty_like(x)):
        return tuned()


CACHE_CASES = [
    in_call(
        unhashable_argument_broken,
        unhashable_argument_fixed,
        "error",
        "arguments must be hashable",
        SQUARE,
        twice,
    ),
    in_call(
        unknown_pass_config_broken,
        unknown_pass_config_fixed,
        "error",
        "Invalid config option",
        SQUARE,
        twice,
    ),
    in_call(stale_global_broken, stale_global_fixed, "silent", "", SQUARE, lambda x: 3 * x),
    in_call(
        autotune_dynamic_inputs_broken,
        autotune_dynamic_inputs_fixed,
        "error",
        "does not support auto-generated scalar inputs",
        lambda: [torch.randn(256), 2.0],
        torch.mul,
        tunes=[partial(scale_by_argument, threads) for threads in (64, 128)],
    ),
    in_call(
        autotune_all_fail_broken,
        autotune_all_fail_fixed,
        "error",
        "No configuration successfully compiled",
        FACTORS,
        a_bt,
        tunes=[partial(product, rows=rows) for rows in (16, 32)],
    ),
    in_call(
        autotune_stale_broken,
        autotune_stale_fixed,
        "silent",
        "",
        SQUARE,
        lambda x: 3 * x,
        tunes=[partial(scale, factor, threads) for factor in (2.0, 3.0) for threads in (64, 128)],
    ),
    in_call(
        autotune_random_lengths_broken,
        autotune_random_lengths_fixed,
        "silent",
        "",
        full_rows,
        lambda x, length: x,
        tunes=[partial(copy_prefixes, threads) for threads in (64, 128)],
        shows=invented_lengths,
    ),
]
