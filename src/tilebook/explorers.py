"""The kernels whose explorers the site hosts."""

from dataclasses import dataclass

ARCHS = ("sm_80", "sm_90a")


@dataclass(frozen=True)
class Explorer:
    title: str
    example: str
    kernel: str
    tiled_by_arch: bool = False  # whether the example's `tiling(arch)` gives its arguments


EXPLORERS = {
    "gemm": Explorer("GEMM with ReLU", "ch01_gemm_relu", "gemm_relu"),
    "softmax": Explorer("Softmax", "ch15_online_softmax", "softmax_in_registers"),
    "attention": Explorer("FlashAttention", "ch16_flash_attention", "flash_attention", True),
}


def record_name(name: str, arch: str) -> str:
    """Where an explorer's record is, under `docs/`."""
    return f"recorded/explorers/{name}.{arch}.json.gz"
