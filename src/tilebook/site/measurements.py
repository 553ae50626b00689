"""Pick rows out of the GPU records, and work out the figures that pages show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tilebook.core import staleness
from tilebook.core.records import Json
from tilebook.site.context import Context

STALE = "(stale: the code has changed since)"
BASELINE_NAMES = {
    "cublas": "cuBLAS",
    "cudnn": "cuDNN",
    "flash2": "FlashAttention-2",
    "torch": "PyTorch",
    "compile": "torch.compile",
    "copy": "a copy",
    "liger": "Liger Kernel",
}
Wanted = str | Sequence[str] | None


def baseline_name(key: str) -> str:
    return BASELINE_NAMES.get(key, key)


@dataclass(frozen=True)
class Row:
    """One function timed on one case."""

    gpu: str
    kernel: str
    arch: str
    case: str
    ms: float
    baselines: dict[str, float]
    host_us: float
    tflops: float | None
    gbps: float | None
    stale: bool

    def speed(self, baseline: str) -> float:
        """Above 1, the book's kernel is the faster."""
        return self.baselines[baseline] / self.ms

    @property
    def label(self) -> str:
        return re.sub(r"(?<=\d)x(?=\d)", "×", self.case)


def is_stale(context: Context, record: Json) -> bool:
    return staleness.is_stale(record, context.script(record["example"]))


def gpu_record(context: Context, example: str) -> Json:
    for record in context.records.measured(example):
        if record["gpu"] == context.headline_gpu:
            return record
    raise LookupError(f"{example} has not been recorded on the {context.headline_gpu}")


def _matches(wanted: Wanted, value: str) -> bool:
    patterns = [wanted] if isinstance(wanted, str) else wanted
    return patterns is None or any(re.fullmatch(pattern, value) for pattern in patterns)


def rows_of(
    context: Context, record: Json, case: Wanted = None, kernel: Wanted = None, arch: Wanted = None
) -> list[Row]:
    """The rows that fit. Each filter is a regular expression for the whole value, or a list."""
    stale = is_stale(context, record)
    return [
        Row(
            gpu=record["gpu"],
            **{key: row[key] for key in ("kernel", "arch", "case", "ms", "baselines", "host_us")},
            tflops=row["flops"] and row["flops"] / row["ms"] / 1e9,
            gbps=row["bytes"] and row["bytes"] / row["ms"] / 1e6,
            stale=stale,
        )
        for row in record["rows"]
        if _matches(case, row["case"])
        and _matches(kernel, row["kernel"])
        and _matches(arch, row["arch"])
    ]


def headline_rows(
    context: Context, example: str, case: Wanted = None, kernel: Wanted = None, arch: Wanted = None
) -> list[Row]:
    """The rows that fit on the headline GPU; by default, of the newest lowering among them."""
    rows = rows_of(context, gpu_record(context, example), case, kernel, arch)
    if not rows:
        raise LookupError(f"{example} has no measurement that fits {case=}, {kernel=}, {arch=}")
    return rows if arch else [row for row in rows if row.arch == rows[-1].arch]


def conditions(context: Context, record: Json) -> str:
    """The GPU, the versions and the date of a record, as a phrase."""
    versions = record["versions"]
    return (
        f"{record['gpu']}, TileLang {versions['tilelang']}, PyTorch {versions['torch']}, "
        f"CUDA {versions['cuda']}, {record['date']}" + f" {STALE}" * is_stale(context, record)
    )
