"""What `tilebook explain` predicts, beside what Nsight Compute counted."""

from tilebook.core import records
from tilebook.site.context import Context, Html
from tilebook.site.directives import directive
from tilebook.site.directives.figures import table

CLOSE = 0.1
COSTS = {
    "sectors": ("global load cost", "global store cost"),
    "wavefronts": ("shared load cost", "shared store cost"),
}


def _ratios(predicted: records.Json, counted: records.Json) -> dict[str, float | None]:
    """Each prediction divided by its counter. None where there is neither."""
    pairs = {key: (predicted[key], counted[key]) for key in ("blocks", "occupancy", "ns")}
    for name, keys in COSTS.items():
        pairs[name] = sum(predicted.get(key, 0) for key in keys), sum(counted[key] for key in keys)
    return {key: ours / theirs if theirs else None for key, (ours, theirs) in pairs.items()}


def _kernels(record: records.Json) -> dict[str, dict[str, float | None]]:
    return {name: _ratios(record["predicted"][name], c) for name, c in record["counted"].items()}


@directive
def agreement(context: Context) -> records.Json:
    """The GPU, and for each count "N of M": the kernels within a tenth, of those that have it."""
    record = records.read(context.records.root / "counters.json")
    kernels = _kernels(record).values()
    found = {"gpu": record["gpu"], "ncu": record["ncu"], "kernels": len(kernels)}
    for key in ("blocks", "occupancy", *COSTS):
        known = [ratio for each in kernels if (ratio := each[key]) is not None]
        found[key] = f"{sum(abs(ratio - 1) <= CLOSE for ratio in known)} of {len(known)}"
    return found


@directive
def agreement_table(context: Context) -> Html:
    kernels = _kernels(records.read(context.records.root / "counters.json"))
    keys = "occupancy", "sectors", "wavefronts", "ns"
    rows = [
        [name, *("" if ratios[key] is None else f"{ratios[key]:.2f}" for key in keys)]
        for name, ratios in kernels.items()
    ]
    return table(context, ["Kernel", "Warps", "Global sectors", "Shared cycles", "Time"], rows)
