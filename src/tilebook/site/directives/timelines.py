"""A timeline of a software pipeline, drawn from a replay of the compiler's schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tilebook.site.context import Context, Html, template
from tilebook.site.directives import directive

Events = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Stay:
    """One tile's time in a slot of shared memory, as positions among the events."""

    tile: int
    slot: int
    loaded: int
    landed: int
    multiplied: int


def stays(events: Events) -> list[Stay]:
    landed = {tile: at for at, event in enumerate(events) for tile in event.get("lands", ())}
    used = {event["tile"]: at for at, event in enumerate(events) if event["kind"] == "multiply"}
    return [
        Stay(event["tile"], event["slot"], at, landed[event["tile"]], used[event["tile"]])
        for at, event in enumerate(events)
        if event["kind"] == "load"
    ]


def pieces(events: Events) -> list[tuple[str, int, int]]:
    """The name, first event and length of the prologue, the main loop and the epilogue."""
    first_wait = next((at for at, e in enumerate(events) if e["kind"] == "wait"), len(events))
    names = [
        "main loop" if event["in_loop"] else "prologue" if at < first_wait else "epilogue"
        for at, event in enumerate(events)
    ]
    return [(name, names.index(name), len(list(run))) for name, run in groupby(names)]


@directive
def pipeline_timeline(_: Context, events: Events, slots: int, caption: str) -> Html:
    """Loads, waits and multiplications in program order, above a row for each slot."""
    values = {"events": events, "stays": stays(events), "pieces": pieces(events)}
    return Html(template("pipeline_timeline.html", slots=slots, caption=caption, **values))
