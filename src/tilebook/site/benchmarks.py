"""What `docs/benchmarks.yml` says of the timings, and how each function fares in them."""

import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from tilebook.site.context import Context
from tilebook.site.measurements import Row, gpu_record, rows_of

FILE = "benchmarks.yml"


@lru_cache(maxsize=1)
def _load(path: Path, _modified: int) -> dict[str, Any]:
    return dict(yaml.safe_load(path.read_text(encoding="utf-8")))


def _part(context: Context, name: str) -> dict[str, Any]:
    path = context.docs / FILE
    return dict(_load(path, path.stat().st_mtime_ns)[name]) if path.is_file() else {}


@dataclass(frozen=True)
class Legend:
    """How to read an example's table."""

    title: str
    axes: str = "Case"
    meaning: str = ""
    kernels: Mapping[str, str] = field(default_factory=dict)

    def describe(self, kernels: Iterable[str]) -> dict[str, str]:
        """Those of its entries that explain these kernels. A kernel with none is only named."""

        def entry(kernel: str) -> str:
            return kernel if kernel in self.kernels else re.sub(r"\d+", "n", kernel)

        names = [entry(kernel) if entry(kernel) in self.kernels else kernel for kernel in kernels]
        return {name: self.kernels.get(name, "") for name in names}


def legend(context: Context, example: str) -> Legend:
    return Legend(**_part(context, "examples").get(example, {"title": example}))


def strongest_first(rows: Sequence[Row]) -> list[str]:
    """The baselines of some rows: first those timed on most of them, and of those the fastest."""

    def weakness(baseline: str) -> tuple[int, float]:
        speeds = [row.speed(baseline) for row in rows if baseline in row.baselines]
        return -len(speeds), statistics.geometric_mean(speeds)

    return sorted(dict.fromkeys(key for row in rows for key in row.baselines), key=weakness)


@dataclass(frozen=True)
class Standing:
    """How a group of cases fares against one baseline."""

    label: str
    rows: Sequence[Row]
    baseline: str

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(row.speed(self.baseline) for row in self.rows)

    @property
    def worst_row(self) -> Row:
        return min(self.rows, key=lambda row: row.speed(self.baseline))

    @property
    def worst(self) -> float:
        return self.worst_row.speed(self.baseline)

    @property
    def losses(self) -> int:
        """How many cases the tables show as below 1."""
        return sum(round(row.speed(self.baseline), 2) < 1 for row in self.rows)

    @property
    def stale(self) -> bool:
        return any(row.stale for row in self.rows)


@dataclass(frozen=True)
class Function:
    """A function to import. Its groups and its older lowerings hold each of its timings once."""

    example: str
    name: str
    label: str
    taught: str
    groups: Sequence[Standing]  # of the newest lowering; the first is the headline
    whole: Standing  # all of those groups together
    older: Sequence[Standing]  # one for each other lowering, which is its label


@dataclass(frozen=True)
class Operator:
    title: str
    baseline: str
    functions: Sequence[Function]


def _timings(context: Context, entry: Mapping[str, Any]) -> list[Row]:
    example, name = entry["function"].split(".")
    rows = rows_of(context, gpu_record(context, example), kernel=entry.get("timed_as", name))
    if not rows:
        raise LookupError(f"{entry['function']} has not been timed")
    return [row for row in rows if row.baselines]  # cuDNN cannot run a batch of mixed lengths


def _function(entry: Mapping[str, Any], rows: Sequence[Row], baseline: str) -> Function:
    *older, newest = dict.fromkeys(row.arch for row in rows)

    def of_arch(arch: str) -> Standing:
        return Standing(arch, [row for row in rows if row.arch == arch], baseline)

    groups: dict[str, list[Row]] = {label: [] for label in entry["groups"]}
    for row in of_arch(newest).rows:
        fits = [label for label, cases in entry["groups"].items() if re.fullmatch(cases, row.case)]
        if not fits:
            raise LookupError(f"no group of {entry['function']} in {FILE} takes {row.case!r}")
        groups[fits[0]].append(row)
    example, name = entry["function"].split(".")
    return Function(
        example,
        name,
        entry.get("label", ""),
        entry["taught"],
        [Standing(label, cases, baseline) for label, cases in groups.items() if cases],
        of_arch(newest),
        [of_arch(arch) for arch in older],
    )


def operator(context: Context, name: str, part: str = "operators") -> Operator:
    """An operator's functions on the headline GPU, all held to its strongest baseline."""
    known = _part(context, part)
    if name not in known:
        raise LookupError(f"{FILE} has no operator {name!r}")
    timed = [(entry, _timings(context, entry)) for entry in known[name]["functions"]]
    baseline = strongest_first([row for _, rows in timed for row in rows])[0]
    return Operator(known[name]["title"], baseline, [_function(*each, baseline) for each in timed])


def operators(context: Context, part: str = "operators") -> list[Operator]:
    """The functions to import, or with the part "calls" those behind `tilebook.ops`."""
    return [operator(context, name, part) for name in _part(context, part)]
