"""Drawings from `assets/figures/`, and tables and charts of recorded data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tilebook.site.context import Context, Html, template
from tilebook.site.directives import directive

Points = Sequence[Sequence[float]]


@directive
def figure(context: Context, name: str, caption: str) -> Html:
    """An SVG file, inlined so that it takes the page's colours. Its <title> is its alt text."""
    svg = (context.docs / "assets" / "figures" / f"{name}.svg").read_text(encoding="utf-8")
    if "<title" not in svg:
        raise ValueError(f"{name}.svg has no <title> to describe it")
    return Html(template("figure.html", drawing=Markup(svg[svg.index("<svg") :]), caption=caption))


@directive
def table(_: Context, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    return Html(template("table.html", header=header, rows=[list(row) for row in rows]))


@directive
def bars(
    _: Context,
    values: Mapping[str, float] | Iterable[tuple[str, float]],
    caption: str,
    form: str = "{:,.0f}",
    line: float | None = None,
) -> Html:
    """A bar for each label, and a dashed line at the value `line`."""
    pairs = list(values.items() if isinstance(values, Mapping) else values)
    longest = max(line or 0, *(value for _, value in pairs))
    drawn = [(label, form.format(value), 100 * value / longest) for label, value in pairs]
    if line:
        caption += f" The dashed line is {form.format(line)}."
    return Html(
        template("bars.html", bars=drawn, line=line and 100 * line / longest, caption=caption)
    )


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    log: bool

    @classmethod
    def covering(cls, values: Sequence[float], log: bool) -> "Axis":
        if log:
            low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
            return cls([10.0**power for power in range(low, max(high, low + 1) + 1)], log)
        least, most = min(0, *values), max(0, *values)
        unit = 10.0 ** math.floor(math.log10((most - least or 1) / 5))
        step = next(unit * k for k in (1, 2, 5, 10) if (most - least) / (unit * k) <= 5)
        low, high = math.floor(least / step), math.ceil(most / step)
        return cls([step * k for k in range(low, max(high, low + 1) + 1)], log)

    def fraction(self, value: float) -> float:
        low, high, at = (
            math.log(x) if self.log else x for x in (self.ticks[0], self.ticks[-1], value)
        )
        return (at - low) / (high - low)


@directive
def plot(
    _: Context,
    series: Mapping[str, Points],
    caption: str,
    x: str,
    y: str,
    log: str = "",
    dots: Sequence[str] = (),
) -> Html:
    """A line through each series of (x, y), except those in `dots`. `log` is "x", "y" or "xy"."""
    points = [point for one in series.values() for point in one]
    axes = [Axis.covering([p[i] for p in points], name in log) for i, name in enumerate("xy")]
    values = {"series": series, "axes": axes, "names": (x, y), "dots": dots, "caption": caption}
    return Html(template("plot.html", **values))
