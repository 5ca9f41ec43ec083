"""Draw a View's charts. Places are shares of the width, so that they fit any screen and text keeps its size."""

from collections.abc import Iterator
from math import ceil, floor

from core.common.page import Html, tag
from core.common.terminal import excerpt
from core.reports.view import Bar, BarChart, Scatter
from core.reports.wording import pct

_STEPS = (0.5, 1, 2, 5, 10, 20, 25)  # between ticks, in points
_LABEL_HEIGHT = 17  # pixels
_LABEL_WIDTH = 24  # characters: half of a phone's width


def bar_chart(chart: BarChart) -> Html:
    ends = [*(max(bar.value, bar.high or 0) for bar in chart.bars), *(value for _, value in chart.lines)]
    ticks = _ticks(0, max(ends, default=0))
    lines = [
        tag("i", class_=f"line line-{number}", style=f"left:{_place(value, ticks)}")
        for number, (_, value) in enumerate(chart.lines)
    ]
    key = [
        tag("li", tag("i", class_=f"line line-{number}"), f"{name} {pct(value)}")
        for number, (name, value) in enumerate(chart.lines)
    ]
    axis = (tag("span", f"{tick:g}%", style=f"left:{_place(tick, ticks)}") for tick in ticks)
    return tag(
        "figure",
        tag("ul", key, class_="key") if key else None,
        tag(
            "div",
            (_bar(bar, ticks, lines) for bar in chart.bars),
            tag("div", axis, class_="axis", aria_hidden="true"),
            class_="bars",
        ),
    )


def scatter(chart: Scatter) -> Html:
    xs, ys = [point.x for point in chart.points], [point.y for point in chart.points]
    x_ticks, y_ticks = _ticks(0, max(xs)), _ticks(min(ys), max(ys))
    height = max(280, _LABEL_HEIGHT * len(xs))

    def level(value: float) -> float:
        return round(height * (y_ticks[-1] - value) / (y_ticks[-1] - y_ticks[0]), 1)

    points = sorted(chart.points, key=lambda point: -point.y)
    marks = []
    for point, label_level in zip(points, _apart([level(point.y) for point in points], height), strict=True):
        side, drop = 1 if point.x < x_ticks[-1] / 2 else -1, round(label_level - level(point.y), 1)
        name = point.label
        short = (
            name if len(name) <= _LABEL_WIDTH else f"{name[: _LABEL_WIDTH // 2 - 1]}\u2026{name[-_LABEL_WIDTH // 2 :]}"
        )
        marks.append(
            tag(
                "svg",
                tag("title", f"{name}: {chart.x_label} {pct(point.x)}, {chart.y_label} {pct(point.y)}"),
                tag("line", x2=12 * side, y2=drop),
                tag("circle", r=5),
                tag("text", short, x=14 * side, y=drop, text_anchor="start" if side > 0 else "end"),
                x=_place(point.x, x_ticks),
                y=level(point.y),
                class_=f"point {point.tone}",
            )
        )
    grid = [
        *(tag("line", x2="100%", y1=level(tick), y2=level(tick)) for tick in y_ticks),
        *(tag("text", f"{tick:g}%", x=-9, y=level(tick), text_anchor="end") for tick in y_ticks),
        *(tag("text", f"{tick:g}%", x=_place(tick, x_ticks), y=height + 18, text_anchor="middle") for tick in x_ticks),
    ]
    drawing = tag("svg", tag("g", grid, class_="grid"), marks, height=height, role="img", aria_label=chart.title)
    return tag(
        "figure", tag("p", f"\u2191 {chart.y_label}"), drawing, tag("p", f"{chart.x_label} \u2192"), class_="scatter"
    )


def _bar(bar: Bar, ticks: list[float], lines: list[Html]) -> Iterator[Html]:
    reach, said = None, pct(bar.value)
    if bar.high is not None:
        low = bar.value if bar.low is None else bar.low
        reach = tag("i", class_="range", style=f"left:{_place(low, ticks)};width:{_place(bar.high - low, ticks)}")
        said += f", from {pct(low)} to {pct(bar.high)}"
    fill = tag("i", class_=f"fill {bar.tone}", style=f"width:{_place(bar.value, ticks)}")
    yield tag("bdi", excerpt(bar.label, 60))
    yield tag("div", fill, reach, lines, class_="track", role="img", aria_label=said, title=said)
    yield tag("span", pct(bar.value), class_=f"number {bar.tone}", aria_hidden="true")


def _ticks(low: float, high: float) -> list[float]:
    """Return at most six round percentages that enclose both.

    >>> _ticks(0, 28.9), _ticks(100, 100)
    ([0, 10, 20, 30], [99.5, 100.0])
    """
    step = next((step for step in _STEPS if ceil(high / step) - floor(low / step) <= 5), _STEPS[-1])
    last = max(1, ceil(high / step))
    return [number * step for number in range(min(floor(low / step), last - 1), last + 1)]


def _place(value: float, ticks: list[float]) -> str:
    return f"{100 * value / ticks[-1]:.2f}%"


def _apart(levels: list[float], height: int) -> list[float]:
    """Return ascending levels, moved so that no two labels share a line and none is below the chart.

    >>> _apart([0, 0, 100, 100], 100)
    [0, 17, 83, 100]
    """
    moved: list[float] = []
    for number, level in enumerate(levels):
        lowest = height - _LABEL_HEIGHT * (len(levels) - 1 - number)
        moved.append(min(lowest, max(level, moved[-1] + _LABEL_HEIGHT) if moved else level))
    return moved
