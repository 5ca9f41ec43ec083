"""Choose what explains a run by the type of its result."""

from importlib import import_module

from core.reports.run_context import with_run
from core.reports.view import View
from core.runs.run import Run

_MODULES = {"measurement": "panel_view", "scan": "scan_view"}  # each has a function `view`


def view_of(run: Run) -> View:
    module = import_module(f"core.reports.{_MODULES[run.measurement['record_type']]}")
    return with_run(module.view(run), run)
