"""Choose the View of a run by the type of its result."""

from importlib import import_module

from core.reports.view import View
from core.runs.run import Run

_BUILDERS = {"measurement": "panel_view", "scan": "scan_view"}  # modules here, each with a `view(run)`


def view_of(run: Run) -> View:
    view: View = import_module(f"core.reports.{_BUILDERS[run.measurement['record_type']]}").view(run)
    return view
