"""Series over time, as inline SVG. Positions are percentages, so a chart fits any width and its text keeps its size."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from core.archive.contents import Published
from core.common.page import Html, fill, markup, tag
from core.common.terminal import counted, printable
from core.measure.schema import Measurement
from core.publish.series import Break, Series
from core.publish.site.parts import ASSETS, day, folded, listed, movement, protocol_label, protocol_name

COLOURS = 6
MOST_BREAKS = 9  # that are numbered and explained under one figure; all are drawn
_LEAST_APART = 4  # per cent of the axis, so that two numbers never overlap
MOST_TICKS = 4  # as many as a phone has room for
_MARGIN = 3
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 36, 60, 120, 600)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Axis(NamedTuple):
    """Time, from the first day to the last."""

    first: str
    last: str

    def x(self, when: str) -> float:
        start, end, at = (date.fromisoformat(each).toordinal() for each in (self.first, self.last, when))
        return 50 if start == end else round(_MARGIN + (100 - 2 * _MARGIN) * (at - start) / (end - start), 2)

    def ticks(self) -> dict[float, str]:
        """Return labels by position: the starts of years or months, or if there are too few, its two ends.

        >>> print(*Axis("2031-01-06", "2032-12-06").ticks().values(), sep=", ")
        Jul 2031, Jan 2032, Jul 2032
        >>> print(*Axis("2031-01-01", "2033-12-01").ticks().values())
        2031 2032 2033
        """
        first, last = (date.fromisoformat(each) for each in self)
        start, end = (12 * each.year + each.month - 1 for each in (first, last))
        for step in _MONTH_STEPS:
            starts = [divmod(month, 12) for month in range(start + (first.day > 1), end + 1) if month % step == 0]
            if 2 <= len(starts) <= MOST_TICKS:
                return {
                    self.x(f"{year:04}-{month + 1:02}-01"): f"{_MONTHS[month]} {year}" if step < 12 else str(year)
                    for year, month in starts
                }
        return {self.x(each): each for each in self}

    def labels(self) -> Html:
        """Return the ticks' labels. Each is centred on its place, but one at an end stays inside the chart."""
        labels = (
            tag("span", text, style=f"left:{x:g}%", class_="first" if x < 6 else "last" if x > 94 else None)
            for x, text in self.ticks().items()
        )
        return tag("div", labels, class_="dates")


class _Quantity(NamedTuple):
    title: str
    top: int
    unit: str
    value: Callable[[Measurement], float | None]
    is_drawn: Callable[[Published], bool]


class _Line(NamedTuple):
    """One model's part of a series, which has a colour and a legend of its own."""

    series: Series
    model: str
    is_twin: bool

    @property
    def stretches(self) -> list[list[Published]]:
        return [each for each in self.series.stretches if each[0].measurement["subject_model_id"] == self.model]

    @property
    def entries(self) -> list[Published]:
        return [entry for stretch in self.stretches for entry in stretch]


def _is_on_curve(entry: Published) -> bool:
    return bool(entry.measurement["on_curve"])


def _is_trusted(entry: Published) -> bool:
    """Return whether its entropy is drawn. An invalid run's is, since it shows a model that gives one answer."""
    return entry.status == "admitted" and "instrument_suspect" not in entry.measurement["flags"]


_ENTROPY = _Quantity("Entropy", 1, "", lambda m: m["entropy_a"], _is_trusted)


def charts(all_series: list[Series], twins: dict[str, str]) -> Html:
    """Return a figure for each protocol, with its twin if it has one."""
    dates = [entry.measurement["run_date"] for series in all_series for entry in series.entries]
    if not dates:
        return tag("p", "There is nothing to draw yet.", class_="muted")
    axis = Axis(min(dates), max(dates))
    models = sorted({model for series in all_series for model in series.models})
    groups: dict[str, list[Series]] = {}
    for series in all_series:
        groups.setdefault(min(series.protocol_id, twins.get(series.protocol_id, series.protocol_id)), []).append(series)
    drawn = {name: group for name, group in groups.items() if any(_points(series.entries) for series in group)}
    one_day = f"The record holds one day, {axis.first}. Each result is a single point, and no trend can be read yet."
    undrawn = [protocol_label(name) for name in groups if name not in drawn]
    figures = (_figure(name, group, axis, models) for name, group in drawn.items())
    is_one_day = axis.first == axis.last
    explained = fill(
        ASSETS / "charts.html",
        one_day=tag("p", tag("strong", one_day)) if is_one_day else None,
        figures=tag("div", figures, class_="figures short" if is_one_day else "figures"),
    )
    why = tag("p", "A point needs an admitted protocol, a valid run that passed its control, and a sound instrument.")
    rest = folded(f"No run is on the curve for {counted(len(undrawn), 'protocol')}", why, listed(undrawn))
    return markup(explained if drawn else None, rest if undrawn else None)


def _figure(name: str, group: list[Series], axis: Axis, models: list[str]) -> Html:
    lines = [_Line(series, model, series.protocol_id != name) for series in group for model in series.models]
    styled = list(zip(lines, _styles(lines, models), strict=True))
    breaks = sorted({each for series in group for each in series.breaks if axis.first != axis.last})
    numbered = _close_together(breaks, axis)[-MOST_BREAKS:]
    numbers = {together[0].date: number for number, together in enumerate(numbered, 1)}
    points = [m for series in group for m in _points(series.entries)]
    title = "Shift" if all(m["verdict"] for m in points) else "Shift, or pooled gap"
    shift = _Quantity(title, 100, "%", movement, _is_on_curve)
    marks = [_break_mark(axis.x(when), numbers.get(when)) for when in sorted({each.date for each in breaks})]
    plots = []
    for quantity in (shift, _ENTROPY):
        shapes = [
            tag("g", _paths(line, quantity, axis), class_=style, transform=_aside(place, len(lines), axis))
            for place, (line, style) in enumerate(styled)
        ]
        label = f"{quantity.title} over time on {protocol_name(name)}. The values are in stability.csv."
        plot = tag("svg", _grid(quantity, axis), marks, stretched(shapes), class_="plot", role="img", aria_label=label)
        plots.append(tag("div", tag("p", quantity.title, class_="role"), plot, axis.labels()))
    legend = (tag("li", tag("i", class_=style), _legend(line, lines)) for line, style in styled)
    return tag(
        "figure",
        tag("figcaption", protocol_label(name)),
        tag("div", plots, class_="plots"),
        tag("ul", legend, class_="legend"),
        listed(map(_break_note, numbered), "ol") if numbered else None,
    )


def _styles(lines: list[_Line], models: list[str]) -> list[str]:
    """Return each line's classes. A model has one colour in every figure, unless two lines would then look alike."""
    looks = [(models.index(line.model) % COLOURS, line.is_twin) for line in lines]
    if len(set(looks)) < len(looks):
        looks = [(place % COLOURS, line.is_twin) for place, line in enumerate(lines)]
    return [f"series-{colour} twin" if is_twin else f"series-{colour}" for colour, is_twin in looks]


def _aside(place: int, count: int, axis: Axis) -> str | None:
    """Return the move that sets a single day's points side by side, so that none hides another."""
    if axis.first != axis.last:
        return None
    return f"translate({100 * (place + 1) / (count + 1) - 50:.1f})"


def stretched(*shapes: object) -> Html:
    """Return shapes in a 100 by 100 square that fills the chart."""
    return tag("svg", shapes, viewBox="0 0 100 100", preserveAspectRatio="none")


def _points(entries: list[Published]) -> list[Measurement]:
    return [entry.measurement for entry in entries if _is_on_curve(entry)]


def _grid(quantity: _Quantity, axis: Axis) -> Iterator[Html]:
    for x in axis.ticks():
        yield tag("line", x1=f"{x:g}%", x2=f"{x:g}%", y2="100%", class_="grid")
    for share in (0, 50, 100):
        y = f"{100 - share}%"
        yield tag("line", x2="100%", y1=y, y2=y, class_="grid")
        yield tag("text", f"{quantity.top * share / 100:g}{quantity.unit}", x=-6, y=y, class_="tick")


def _break_mark(x: float, number: int | None) -> Html:
    line = tag("line", x1=f"{x}%", x2=f"{x}%", y2="100%", class_="break")
    return markup(line, tag("text", number, x=f"{x}%", y=-4) if number else None)


def _paths(line: _Line, quantity: _Quantity, axis: Axis) -> list[Html]:
    def place(m: Measurement, value: float | None) -> str:
        return f"{axis.x(m['run_date']):g} {100 - 100 * (value or 0) / quantity.top:.1f}"

    lines, dots, bounds = "", "", ""
    for stretch in line.stretches:
        for joined in _joined(stretch, quantity):
            places = [place(m, quantity.value(m)) for m in joined]
            lines += "M" + "L".join(places)
            dots += "".join(f"M{each}h.001" for each in places)
            if quantity is not _ENTROPY:
                highs = [place(m, m["shift_high_pct"] or quantity.value(m)) for m in reversed(joined)]
                bounds += f"M{'L'.join(places + highs)}z"
    off_curve = (entry.measurement for entry in line.entries if not quantity.is_drawn(entry))
    ticks = "".join(f"M{axis.x(m['run_date']):g} 103v4" for m in off_curve)
    holes = dots if line.is_twin else ""
    shapes = {"bounds": bounds, "line": lines, "dots": dots, "holes": holes, "off": ticks}
    return [tag("path", d=path, class_=kind) for kind, path in shapes.items() if path]


def _joined(stretch: list[Published], quantity: _Quantity) -> Iterator[list[Measurement]]:
    """Return the runs that each line joins. It stops at a run that is off the curve."""

    def is_point(entry: Published) -> bool:
        return quantity.is_drawn(entry) and quantity.value(entry.measurement) is not None

    return (
        [entry.measurement for entry in entries] for are_points, entries in groupby(stretch, is_point) if are_points
    )


def _legend(line: _Line, lines: list[_Line]) -> str:
    words = [line.model]
    if line.is_twin:
        words.append("its twin")
    if sum((other.model, other.is_twin) == (line.model, line.is_twin) for other in lines) > 1:
        words.append(line.series.hashes)
    if not _points(line.entries):
        words.append("off the curve")
    if retired_on := line.series.retired_on.get(line.model):
        words.append(f"retired {retired_on}")
    return ", ".join(words)


def _close_together(breaks: list[Break], axis: Axis) -> list[list[Break]]:
    """Return the breaks in groups that share a number."""
    groups: list[list[Break]] = []
    for each in breaks:
        if not groups or axis.x(each.date) - axis.x(groups[-1][0].date) >= _LEAST_APART:
            groups.append([])
        groups[-1].append(each)
    return groups


def _break_note(together: list[Break]) -> Iterator[Html]:
    for when, breaks in groupby(together, lambda each: each.date):
        yield markup(day(when), ": ", printable("; ".join(each.cause for each in breaks)), ". ")
