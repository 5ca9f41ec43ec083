"""The days on which an archive's jobs fall due."""

from calendar import monthrange
from datetime import date, timedelta
from itertools import count
from typing import NamedTuple


class Period(NamedTuple):
    due: str
    closes: str  # the first day on which it is too late
    next_due: str


class Calendar(NamedTuple):
    start: str
    every_days: int | None  # None: monthly, on the start's day of the month
    window_days: int

    def periods(self, today: str) -> list[Period]:
        """Return the periods that have fallen due. A window never reaches into the next period.

        >>> [period.due for period in Calendar("2027-01-31", None, 3).periods("2027-03-31")]
        ['2027-01-31', '2027-02-28', '2027-03-31']
        """
        found = []
        for number in count():
            due, following = self._due(number), self._due(number + 1)
            if due.isoformat() > today:
                break
            closes = min(following, due + timedelta(self.window_days))
            found.append(Period(due.isoformat(), closes.isoformat(), following.isoformat()))
        return found

    def period_of(self, day: str) -> Period | None:
        """Return the period whose window holds the day."""
        periods = self.periods(day)
        return periods[-1] if periods and day < periods[-1].closes else None

    def _due(self, number: int) -> date:
        start = date.fromisoformat(self.start)
        if self.every_days:
            return start + timedelta(number * self.every_days)
        year, month = divmod(12 * start.year + start.month - 1 + number, 12)
        return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))
