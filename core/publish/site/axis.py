"""The time axis that every chart shares."""

from datetime import date
from typing import NamedTuple

from core.common.page import Html, tag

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
