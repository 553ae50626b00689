"""The repeated parts of the error catalogue's entries, from the records of its script."""

from collections.abc import Sequence

from mkdocs.utils import get_relative_url

from tilebook.core import records
from tilebook.core.records import Json
from tilebook.site.context import Context, Html, template
from tilebook.site.directives import directive
from tilebook.site.directives.code import diff
from tilebook.site.directives.compiled import data
from tilebook.site.measurements import STALE, gpu_record, is_stale

EXAMPLE = "ch19_common_errors"
LABELS = {
    "error": "Error",
    "warning": "Warning",
    "silent": "No message, but on the {gpu}",
    "launch": "Error at the call, on the {gpu}",
}
# For a case that is newer than the GPU's record.
NOT_RUN = {
    "silent": "No message. Its wrong numbers have not been recorded on a GPU",
    "launch": "Error at the call. It has not been recorded on a GPU, and should contain",
}


def _recorded(context: Context, name: str) -> tuple[str, Json]:
    """The architecture that a case belongs to, and what it did there with no GPU."""
    for arch in context.script(EXAMPLE).archs:
        if name in context.records.compiled(EXAMPLE, arch)["data"]:
            return arch, data(context, EXAMPLE, name, arch)
    raise LookupError(f"{EXAMPLE} has no record of a case named {name!r}")


@directive
def symptom(context: Context, name: str, also: Sequence[str] = ()) -> Html:
    """A case's message, unwrapped, or its wrong numbers. `also` quotes related messages."""
    arch, case = _recorded(context, name)
    said, label = case["said"], LABELS[case["expect"]]
    if said:
        label = label.removesuffix(" on the {gpu}")
    elif name in (record := gpu_record(context, EXAMPLE))["runs"][arch]["data"]:
        said = record["runs"][arch]["data"][name]["said"]
        label = label.format(gpu=record["gpu"]) + f" {STALE}" * is_stale(context, record)
    else:
        said, label = case["message"], NOT_RUN[case["expect"]]
    phrases = [phrase for phrase in (case["message"], *also) if phrase]
    return Html(
        template("symptom.html", name=name, label=label, said=said, also=also, phrases=phrases)
    )


@directive
def remedy(context: Context, name: str, around: int = 99) -> str:
    """A case's broken code, whole unless `around` limits it, with the fix as a diff."""
    pair = f"{name}_broken", f"{name}_fixed"
    return diff(context, EXAMPLE, *pair, body=True, around=around, omit=r"^ *(return main)?$")


@directive
def error_finder(context: Context) -> Html:
    """A box that finds the page's entries for a pasted message. It needs scripts to appear."""
    assets = get_relative_url("assets", context.page.removesuffix(".md") + "/")
    return Html(template("error_finder.html", assets=assets))


@directive
def error_causes(context: Context) -> Json:
    """What `scripts/bench_causes.py` measured, with its totals as `rows` for a table."""
    record = records.read(context.records.root / "error_causes.json")
    rows = []
    for label, held_out in (("Practised", [False]), ("Held out", [True]), ("All", [False, True])):
        kinds = [each for each in record["kinds"].values() if each["held_out"] in held_out]
        mutants, errors, causes = (
            sum(k[n] for k in kinds) for n in ("mutants", "errors", "causes")
        )
        rows.append([label, len(kinds), mutants, errors, causes, f"{causes / errors:.0%}"])
    return {**record, "rows": rows}
