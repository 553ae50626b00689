"""The kernels whose explorers the site hosts."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Explorer:
    example: str
    kernel: str
    tiled_by_arch: bool = False  # whether the example's `tiling(arch)` gives its arguments
    archs: tuple[str, ...] = ("sm_80", "sm_90a")
    settings: dict[str, object] = field(default_factory=dict)
    alarms: tuple[str, ...] = ()  # the errors and warnings that it must raise, and no others
    gpu: str = "H200"  # the book predicts speed only for a GPU that it has run on


EXPLORERS = {
    "gemm": Explorer("ch01_gemm_relu", "gemm_relu"),
    "softmax": Explorer("ch15_online_softmax", "softmax_in_registers"),
    "attention": Explorer("ch16_flash_attention", "flash_attention", True),
    "too_deep": Explorer(
        "ch01_gemm_relu",
        "gemm_relu",
        archs=("sm_80",),
        settings={"stages": 12},
        alarms=("shared-memory",),
    ),
    "conflicts": Explorer(
        "ch08_banks",
        "transpose",
        archs=("sm_90a",),
        settings={"M": 8192, "N": 8192},
        alarms=("bank-conflict",),
    ),
    "few_blocks": Explorer(
        "ch27_why_slow",
        "per_image",
        archs=("sm_90a",),
        alarms=("small-grid", "uncoalesced", "not-vectorized"),
    ),
    "large_tile": Explorer(
        "ch27_why_slow", "staged", archs=("sm_90a",), alarms=("low-occupancy", "bank-conflict")
    ),
    "small_tile": Explorer(
        "ch27_why_slow", "staged", archs=("sm_90a",), settings={"padding": 1, "block_P": 32}
    ),
    "spilled": Explorer(
        "ch27_why_slow",
        "in_registers",
        archs=("sm_90a",),
        alarms=("spills", "low-occupancy", "uncoalesced", "not-vectorized"),
    ),
    "odd_width": Explorer(
        "ch15_online_softmax",
        "softmax_in_registers",
        archs=("sm_80",),
        settings={"width": 1000},
        alarms=("compile-error",),
    ),
}


def record_name(name: str, arch: str) -> str:
    """Where an explorer's record is, under `docs/`."""
    return f"recorded/explorers/{name}.{arch}.json.gz"
