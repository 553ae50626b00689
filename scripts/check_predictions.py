"""Compare what `tilebook explain` predicts with what Nsight Compute counts, kernel by kernel.

It needs a Hopper GPU and `ncu`. With --predict it needs neither: it predicts afresh, and keeps the
recorded counters.
"""

import argparse
import csv
import io
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

from tilebook.core import harness, paths, records

RECORD = paths.RECORDED / "counters.json"
CUBE = {"M": 2048, "N": 2048, "K": 2048}
PRODUCT = {"M": 2048, "N_vectors": 256, "K_vectors": 256}
ROWS = {"M": 4096, "N_vectors": 512}
HEADS = {"heads": 16, "S": 1024}
# A name, and then an example, its kernel, the architecture, and its arguments and dynamic sizes.
KERNELS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "vector add": ("ch01_vector_add", "vector_add", "sm_90a", {"N": 2**24}),
    "vector add, odd length": ("ch01_vector_add", "vector_add", "sm_90a", {"N": 2**24 + 1}),
    "strided axpy": ("ch02_coalescing", "column_axpy", "sm_90a", {"N": 2**22, "width": 8}),
    "dequantize": ("ch03_tiles", "dequantize", "sm_90a", {"M": 4000, "N": 5000}),
    "mirror": ("ch03_tiles", "mirror", "sm_90a", {"M": 65536}),
    "proportions": ("ch04_combining", "proportions", "sm_90a", {"M": 65536}),
    "row minimum": ("ch04_combining", "row_min", "sm_90a", {"M": 4096, "N": 3000}),
    "add and norm": ("ch04_lab_fused_operator", "add_norm", "sm_90a", ROWS),
    **{
        f"transpose, {layout.replace('_', ' ')}": (
            "ch08_banks",
            "transpose",
            "sm_90a",
            {"M": 4096, "N": 4096, "layout": layout},
        )
        for layout in ("plain", "padded_by_16", "padded_by_1", "swizzled")
    },
    "GEMM, swizzled": ("ch08_banks", "gemm_relu", "sm_80", CUBE),
    "GEMM, not swizzled": ("ch08_banks", "gemm_relu", "sm_80", CUBE | {"swizzle": False}),
    "row sums": ("ch12_roofline", "sum_rows", "sm_90a", {"M": 8192}),
    "GEMM, naive": ("ch13_gemm_ladder", "naive", "sm_80", PRODUCT),
    "GEMM, shared tiles": ("ch13_gemm_ladder", "shared", "sm_80", PRODUCT),
    "GEMM, Hopper": ("ch13_gemm_ladder", "pipelined", "sm_90a", PRODUCT),
    "softmax, three passes": (
        "ch15_softmax_passes",
        "three_pass_kernel",
        "sm_90a",
        {"M": 2048, "N": 8192, "width": 2048, "threads": 256},
    ),
    "attention": ("ch16_attention_steps", "tiled_attention", "sm_80", HEADS),
    "attention, causal": (
        "ch16_attention_steps",
        "tiled_attention",
        "sm_80",
        HEADS | {"causal": True},
    ),
    **{
        f"channel norm, {name.replace('_', ' ')}": ("ch27_why_slow", kernel, "sm_90a", arguments)
        for name, kernel, arguments in [
            ("per_image", "per_image", {}),
            ("per_tile", "per_tile", {}),
            ("staged", "staged", {}),
            ("padded", "staged", {"padding": 1}),
            ("small_tile", "staged", {"padding": 1, "block_P": 32}),
            ("in_registers", "in_registers", {}),
        ]
    },
}
COUNTERS = {
    "blocks": "launch__grid_size",
    "occupancy": "sm__maximum_warps_per_active_cycle_pct",
    "waves": "launch__waves_per_multiprocessor",
    "ns": "gpu__time_duration.sum",
    "read_bytes": "dram__bytes_read.sum",
    "written_bytes": "dram__bytes_write.sum",
    "local_sectors": "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    "global load requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "global load cost": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global store requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "global store cost": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared load requests": "smsp__inst_executed_op_shared_ld.sum",
    "shared load cost": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "shared store requests": "smsp__inst_executed_op_shared_st.sum",
    "shared store cost": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    "ldmatrix requests": "smsp__inst_executed_op_ldsm.sum",
}


def predicted(name: str, gpu: str) -> dict[str, Any]:
    """An asynchronous copy's write to shared memory has no counter, and is left out."""
    from tilebook.explain import explain_kernel

    example, kernel, arch, arguments = KERNELS[name]
    jit = getattr(harness.example(example), kernel)
    explanation = explain_kernel(jit, arch=arch, gpu=gpu, settings=arguments)
    (launch,) = explanation.predictions
    assert launch.occupancy and launch.least_seconds
    totals: dict[str, Any] = {
        "blocks": launch.blocks,
        "occupancy": 100 * launch.occupancy.warps_per_sm / launch.occupancy.max_warps_per_sm,
        "waves": round(launch.waves or 0, 2),
        "ns": round(launch.least_seconds * 1e9),
        "findings": sorted({each.kind for each in explanation.findings}),
    }
    for access in launch.accesses:
        if access.cost and (access.space, access.instruction) != ("shared", "cp.async"):
            key, requests = f"{access.space} {access.direction}", access.requests or 0
            totals[f"{key} requests"] = totals.get(f"{key} requests", 0) + requests
            totals[f"{key} cost"] = totals.get(f"{key} cost", 0) + round(requests * access.cost)
    return totals


def compiled(name: str) -> tuple[Any, Any]:
    import tilelang

    example, kernel, arch, arguments = KERNELS[name]
    jit = getattr(harness.example(example), kernel)
    target = {"kind": "cuda", "arch": arch} | ({"code": ["sm_90"]} if arch == "sm_80" else {})
    func = jit.get_tir(**{k: v for k, v in arguments.items() if k in jit.signature.parameters})
    func = func.without_attr("tilelang_out_idx")  # the outputs are passed in, like the inputs
    return func, tilelang.compile(func, target=target, pass_configs=jit.pass_configs)


def prepare(name: str) -> None:
    """Leave the kernel in TileLang's cache, so that the profiled run is short."""
    compiled(name)


def sizes(shape: Any, given: dict[str, Any]) -> list[int]:
    """A size is a number, or a formula such as `N_vectors * 8`."""
    return [eval(str(size), dict(given)) for size in shape]


def launch_all() -> None:
    """Each kernel once, on random numbers. Only those launches are profiled."""
    import torch

    for name, (*_, arguments) in KERNELS.items():
        func, kernel = compiled(name)
        tensors = [
            torch.randn(sizes(each.shape, arguments), device="cuda").to(each.dtype.as_torch())
            for each in map(func.buffer_map.get, func.params)
        ]
        with torch.cuda.profiler.profile():
            kernel(*tensors)


def counted() -> dict[str, Any]:
    import torch

    options = "--csv --page raw --print-units base --clock-control none --profile-from-start off"
    command = ["ncu", *options.split(), "--metrics", ",".join(COUNTERS.values())]
    done = subprocess.run(
        [*command, sys.executable, __file__, "--launch"], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"ncu failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    _, *rows = csv.DictReader(io.StringIO(done.stdout[done.stdout.index('"ID"') :]))
    version = subprocess.check_output(["ncu", "--version"], text=True).split("Version ")[1]
    counters = {
        name: {key: float(row[counter].replace(",", "")) for key, counter in COUNTERS.items()}
        for name, row in zip(KERNELS, rows, strict=True)
    }
    return {"gpu": torch.cuda.get_device_name(), "ncu": version.split()[0], "counted": counters}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predict", action="store_true", help="keep the recorded counters")
    parser.add_argument("--launch", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.launch:
        launch_all()
        return 0
    if not (args.predict or shutil.which("ncu")):
        parser.error("ncu is not on PATH: it comes with NVIDIA's CUDA toolkit")

    workers = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        if args.predict:
            record = records.read(RECORD)
        else:
            list(pool.map(prepare, KERNELS))
            record = counted()
        gpu = record["gpu"].split()[1]
        predictions = pool.map(predicted, KERNELS, [gpu] * len(KERNELS))
        record["predicted"] = dict(zip(KERNELS, predictions, strict=True))
    records.write_text(RECORD, records.as_text(record))
    print(f"Wrote {len(KERNELS)} kernels to {RECORD.name}.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
