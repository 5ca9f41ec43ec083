"""Choose what explains a run by the type of its result."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from core.reports.run_context import with_run
from core.reports.view import View
from core.runs.run import Run

_MODULES = {"measurement": "panel_view", "scan": "scan_view"}  # each has a `view` and a `csv_rows`


def view_of(run: Run) -> View:
    return with_run(_module(run).view(run), run)


def csv_rows(run: Run) -> Iterator[list[object]]:
    """Yield the headings, and then a row for each scenario, or for each case and kind of edit."""
    yield from _module(run).csv_rows(run)


def _module(run: Run) -> ModuleType:
    return import_module(f"core.reports.{_MODULES[run.measurement['record_type']]}")
