"""Choose what explains a run by the type of its result."""

from collections.abc import Iterator
from importlib import import_module
from typing import Protocol, cast

from core.reports.view import View
from core.runs.run import Run

_MODULES = {"measurement": "panel_view", "scan": "scan_view"}


class Explainer(Protocol):
    """A module of this package."""

    def view(self, run: Run) -> View: ...

    def csv_rows(self, run: Run) -> Iterator[list[object]]: ...


def view_of(run: Run) -> View:
    return _explainer(run).view(run)


def csv_rows(run: Run) -> Iterator[list[object]]:
    """Yield the headings, and then a row for each scenario, or for each case and kind of edit."""
    return _explainer(run).csv_rows(run)


def _explainer(run: Run) -> Explainer:
    return cast(Explainer, import_module(f"core.reports.{_MODULES[run.measurement['record_type']]}"))
