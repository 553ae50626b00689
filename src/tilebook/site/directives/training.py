"""The training run of chapter 26."""

from tilebook.core import records
from tilebook.site.context import Context, Html
from tilebook.site.directives import directive
from tilebook.site.directives.figures import plot

RUNS = {"ours": "Ours", "pytorch": "PyTorch", "float32": "PyTorch, float32"}


@directive
def training_run(context: Context) -> records.Json:
    """What `train.py --save` wrote. Each run also gets its largest `gap` from the float32 one."""
    record = records.read(context.records.root / "training.json")
    for name in RUNS:
        pairs = zip(record[name]["losses"], record["float32"]["losses"], strict=True)
        record[name]["gap"] = max(abs(loss - exact) for loss, exact in pairs)
    return record


@directive
def training_plot(context: Context) -> Html:
    record = training_run(context)
    series = {label: list(enumerate(record[name]["losses"])) for name, label in RUNS.items()}
    return plot(
        context, series, f"The loss of each batch. Device: {record['device']}.", "Step", "Loss"
    )
