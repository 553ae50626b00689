"""Chapter 23 says how many blocks of `split_keys` fit on an SM, at a head size with no record."""

from pathlib import Path

from _harness import build, cubin, tools
from ch23_decode_ladder import split_keys

from tilebook.recording.jobs import pinned_toolkit

SHARED_BYTES, RESERVED_BYTES, REGISTERS = 228 * 1024, 1024, 2**16  # of an SM of Hopper


def test_shared_memory_allows_three_blocks_and_the_registers_two():
    func = split_keys.get_tir(kv_heads=8, G=4, D=128)
    config = cubin.compile_options(func, split_keys.pass_configs)
    lowered = build.lower_to_cuda(func, "sm_80", config)
    nvcc = Path(pinned_toolkit()["CUDA_HOME"], "bin", "nvcc")
    toolkit = cubin.Toolkit(str(nvcc), tools.nvcc_version(nvcc), "g++", None)
    made = build.with_machine_code(
        lowered, cubin.to_cubin(toolkit, lowered.cu, "sm_80", config, "sm_90")
    )
    assert SHARED_BYTES // (made.shared_bytes + RESERVED_BYTES) == 3
    assert REGISTERS // (made.registers * made.threads) == 2
