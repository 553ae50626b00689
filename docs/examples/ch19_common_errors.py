"""Reproduce each mistake of the error catalogue, and check its fix.

With --static-only, a broken case must fail or warn with its message, or compile without a word if
it is a silent one, and its fix must compile cleanly. On a GPU, the silent cases must also give
wrong numbers, and every fix is run and compared with PyTorch. --arch keeps only the cases that
belong to one architecture.
"""

from _harness import Example, parse_arguments, preflight

# The keys of CASES, which --help must list before TileLang has been imported.
NAMES = """
    frag_serial_read frag_short_loop frag_two_indices frag_inner_serial frag_odd_width
    gemm_chain_layout copy_corner_axes copy_two_corners no_nvcc no_arch target_string
    no_target_context wrong_gpu fp8_on_ampere barrier_on_ampere shared_overflow tail_zero_max
    dyn_parallel_extent dyn_fragment_shape dyn_alignment argument_mismatch const_in_if
    python_counter helper_not_macro shared_annotation value_out_of_scope python_builtin_max
    infinite_while tile_op_in_parallel unhashable_argument unknown_pass_config stale_global
    autotune_dynamic_inputs autotune_all_fail autotune_stale gemm_shape_mismatch gemm_small_m
    gemm_k_step gemm_warp_split gemm_no_clear gemm_tf32 parallel_race sync_in_branch sync_hoisted
    pipe_manual_prefetch pipe_reused_buffer plain_sm90 tma_row_stride wgmma_fp8_layout
    wgmma_no_wait stale_conversion frag_roll reduce_two_axes reduce_slice copy_step_slice
    atomic_whole_buffer strided_cache_view grid_zero launch_too_large index_const_overflow
    attention_empty_row bwd_padding_nan future_annotations autotune_random_lengths gemm_shared_acc
    bf16_accumulator split_clear_race producer_reads_fragment
"""
CASE_OPTION = {
    "choices": ["all", *NAMES.split()],
    "default": "all",
    "metavar": "NAME",
    "help": f"all (the default), or one of: {', '.join(NAMES.split())}",
}
preflight(__name__, __doc__, {"--case": CASE_OPTION})

from functools import cache, partial
from typing import Any

# Every case can be imported from this script. The order is the catalogue's, and the download's.
# ruff: noqa: F403, F405, I001
from ch19_cases.common import *
from ch19_cases.mistake import *
from ch19_cases.layouts import *
from ch19_cases.copies import *
from ch19_cases.regions import *
from ch19_cases.installation import *
from ch19_cases.shapes import *
from ch19_cases.limits import *
from ch19_cases.masks import *
from ch19_cases.staging import *
from ch19_cases.caches import *
from ch19_cases.gemm import *
from ch19_cases.races import *
from ch19_cases.pipelines import *
from ch19_cases.hopper import *
from ch19_cases.checking import *

CASES = {
    mistake.name: mistake
    for mistake in [
        *LAYOUT_CASES,
        *COPY_CASES,
        *REGION_CASES,
        *INSTALLATION_CASES,
        *SHAPE_CASES,
        *LIMIT_CASES,
        *MASK_CASES,
        *STAGING_CASES,
        *CACHE_CASES,
        *GEMM_CASES,
        *RACE_CASES,
        *PIPELINE_CASES,
        *HOPPER_CASES,
    ]
}


def case(
    name: str, expect: Any, message: str, inputs: Any, reference: Any, **options: Any
) -> tuple[str, Mistake]:
    """An item for CASES, from the functions of this script that are named after it."""
    broken, fixed = globals()[f"{name}_broken"], globals()[f"{name}_fixed"]
    return name, in_kernel(broken, fixed, expect, message, inputs, reference, **options)


call = partial(case, kernel=False)
example = Example(__doc__, archs=("sm_80", "sm_90a"))


def declare(chosen: dict[str, Mistake], on_gpu: bool) -> None:
    """Make a step of each case, and a last one for nvcc."""
    sources: dict[str, dict[str, str]] = {"sm_80": {}, "sm_90a": {}}
    ready = cache(lambda: compile_side_by_side(list(chosen.values())))

    def add(name: str, mistake: Mistake) -> None:
        def step() -> dict[str, Any]:
            if on_gpu and runs_here(mistake):
                return check_on_gpu(mistake, ready())
            if on_gpu:
                print(f"This GPU cannot run {mistake.arch} code, so the case is only compiled.")
            return check_statically(name, mistake, sources[mistake.arch])

        step.__name__ = name
        example.step(needs=None if mistake.kernel else "nvcc")(step)

    def cubins() -> None:
        for arch, kernels in sources.items():
            if kernels:
                assemble(kernels, arch)
                print(f"nvcc accepts every kernel that was lowered for {arch}.")

    for name, mistake in chosen.items():
        add(name, mistake)
    if any(mistake.kernel or mistake.tunes for mistake in chosen.values()):
        example.step(needs="no gpu")(cubins)


def main() -> int:
    args = parse_arguments(__doc__)
    if args.case == "all":
        chosen = {name: one for name, one in CASES.items() if args.arch in (None, one.arch)}
    else:
        chosen = {args.case: CASES[args.case]}
        example.archs = (CASES[args.case].arch,)
    declare(chosen, on_gpu=not args.static_only)
    for name, mistake in chosen.items():
        if args.emit and mistake.kernel:
            example.kernel(f"{name}_fixed", mistake.fixed, on=mistake.arch)
    return example.main()


if __name__ == "__main__":
    raise SystemExit(main())
