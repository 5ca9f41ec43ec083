"""Measure any function from prompt to text, from a script or a test. `core` exports these names."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from core.budget.budget import Limits
from core.common import values
from core.common.errors import CallFailed, RunIncomplete, UserError
from core.common.outputs import page_of, write_output
from core.measure.client import Meta, Response
from core.measure.schema import Measurement, Protocol
from core.panels.sheet import sheet_of
from core.panels.spreadsheet import PanelOptions, load_protocol, protocol_of
from core.reports.comparison import Comparison, comparison
from core.reports.draw import page, text
from core.reports.panel_cases import moved_ids
from core.reports.views import view_of
from core.runs.measuring import RunPlan, Stopped, collect_run
from core.runs.run import Run, read_run
from core.subjects.subject import Subject, asking, local_settings

__all__ = ["Result", "UserError", "compare_results", "load_panel", "load_result", "run_panel"]

Ask = Callable[[str], str | None | Awaitable[str | None]]


class Result:
    """A complete run. `str()` gives its report."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.folder: Path = run.folder
        self.measurement: Measurement = run.measurement
        self.verdict: str | None = self.measurement["verdict"]
        self.moved: list[str] = moved_ids(run.measurement)

    def __str__(self) -> str:
        return text.draw(view_of(self._run))

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {self.folder}>"

    def require_stable(self) -> None:
        """Fail a test, with the report as its message, unless the verdict is `stable`."""
        __tracebackhide__ = True  # pytest then points at the caller's line
        if self.verdict != "stable":
            raise AssertionError(f"{self}\n\nSaved in {self.folder}")

    def write_html(self, path: str | PathLike[str]) -> None:
        write_output(Path(path), page.draw(view_of(self._run)), page_of("report"))


def load_panel(
    source: str | PathLike[str] | Iterable[Mapping[str, object]],
    options: Sequence[str] | None = None,
    **settings: Any,
) -> Protocol:
    """From a .csv, a .json, a bundled id, or rows with a CSV's columns.

    The settings are those of `run`: columns, template, decision_field, id, reps, tolerance, until_decided, lane.
    """
    if unknown := settings.keys() - set(PanelOptions._fields):
        raise TypeError(f"load_panel() has no setting {min(unknown)!r}. It has: {', '.join(PanelOptions._fields)}.")
    if settings.get("template") is not None:
        settings["template"] = values.text_or_file(str(settings["template"]))
    given = PanelOptions(values.listed(options) if isinstance(options, str) else options, **settings)
    if isinstance(source, str | PathLike):
        return load_protocol(Path(source), given)
    return protocol_of(sheet_of(source, given.columns or {}), "panel", given)


def run_panel(
    panel: Protocol,
    ask: Ask,
    *,
    name: str | None = None,
    out: str | PathLike[str] = "runs",
    concurrency: int = 1,
    resume: bool = False,
) -> Result:
    """Put every prompt to `ask`, and keep the replies in a ledger under `out`.

    Nothing here can see whether the function has changed, so an unfinished run goes on only with `resume`.
    """
    if not (isinstance(panel, dict) and callable(ask) and concurrency >= 1):
        raise TypeError("run_panel() takes what load_panel() returns, a function, and a concurrency of 1 or more.")
    name = values.name(name or str(getattr(ask, "__name__", type(ask).__name__)).strip("<>"))
    subject = Subject(name, asking(_Function(ask)), local_settings("function", name))
    try:
        return Result(collect_run(RunPlan(panel, subject, Path(out), Limits(concurrency), is_fresh=not resume)))
    except Stopped as stopped:
        saved = f"The replies so far are saved in {stopped.run.folder}. Call again with resume=True to go on."
        raise RunIncomplete(f"{stopped.stop}\n{saved}") from (
            stopped.__cause__ and stopped.__cause__.__cause__ or stopped.__cause__
        )


def load_result(folder: str | PathLike[str]) -> Result:
    """Of any complete run, whether a script or the command line made it."""
    return Result(read_run(Path(folder)))


def compare_results(earlier: Result, later: Result) -> Comparison:
    """Raises UserError where `llm-archive compare` exits 2, so that a test of the trend cannot pass by default."""
    found = comparison(earlier._run, later._run)
    if found.trend is None:
        raise UserError("Stability cannot be compared: a run is invalid, or too many of its replies were lost.")
    return found


class _Function:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def complete(self, prompt: str, meta: Meta) -> Response:
        reply = self._ask(prompt)
        if isinstance(reply, Awaitable):
            reply = asyncio.run(_awaited(reply))
        if not isinstance(reply, str | None):
            raise CallFailed(f"The function must return the reply's text, but returned {type(reply).__name__}.")
        return Response(reply)


async def _awaited(reply: Awaitable[str | None]) -> str | None:
    return await reply
