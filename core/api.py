"""Measure your own function, from a script, a test or a notebook. `core` exports these names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from core.cases.prompt import PromptOptions
from core.collect.budget import Limits
from core.common import values
from core.common.errors import RunIncomplete, UserError
from core.common.outputs import page_of, write_output
from core.common.terminal import note
from core.measure.client import Client
from core.measure.schema import Measurement, Protocol
from core.methods.registry import is_panel
from core.methods.scan.records import KindResult, Pair
from core.methods.scan.trials import pairs_of
from core.methods.seam import Case
from core.panels.loading import PanelOptions, load_protocol, protocol_of
from core.panels.sheet import sheet_of
from core.reports.comparison_view import changed_versions, comparison_view
from core.reports.draw import page, text
from core.reports.panel_cases import moved_ids
from core.reports.view import View
from core.reports.views import view_of
from core.reports.wording import decisions_text
from core.runs import comparison as comparing
from core.runs.gate import FAILING, Question
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan, Stopped, collect_run
from core.runs.requirements import shortfalls
from core.runs.run import Run, only_run
from core.scan.protocol import ScanOptions, build_scan
from core.subjects.function_client import function_subject

File = str | PathLike[str]
Rows = Iterable[Mapping[str, object]]
Ask = Callable[[str], object] | Client
_FOR_MODELS = ("system", "request", "variant_system", "sends_text_alone")  # a function gets one text, and no more


class _Reported:
    """What has a report: `str()` gives its text, and a notebook shows its page."""

    _view: View

    def __str__(self) -> str:
        return text.draw(self._view)

    def _repr_html_(self) -> str:
        return page.for_notebook(self._view)

    def write_html(self, path: File) -> None:
        write_output(Path(path), page.draw(self._view), page_of(self._view.kind))


class _Complete(_Reported):
    def __init__(self, run: Run) -> None:
        self._run = run
        self.folder: Path = run.folder
        self.measurement: Measurement = run.measurement
        self.verdict: str | None = self.measurement["verdict"]
        self.accuracy: float | None = self.measurement.get("accuracy_pct")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.verdict}: {self.folder}>"

    @cached_property
    def _view(self) -> View:  # type: ignore[override]
        return view_of(self._run)

    @cached_property
    def cases(self) -> list[Case]:
        return list(self._run.trials.cases())

    def require_stable(self) -> None:
        """Fail a test, with the report as its message, unless the verdict is `stable`."""
        __tracebackhide__ = True  # pytest then points at the caller's line
        self._require(shortfalls(self.measurement, True, None))

    def require_accuracy(self, pct: float) -> None:
        """Fail a test unless at least this percentage of the originals was answered right."""
        __tracebackhide__ = True
        self._require(shortfalls(self.measurement, False, values.least_accuracy(str(pct))))

    def _require(self, unmet: Iterable[str]) -> None:
        __tracebackhide__ = True
        for why in unmet:
            raise AssertionError(f"{self}\n\nThe gate fails: {why}.\nSaved in {self.folder}")


class Result(_Complete):
    """A complete run of a panel."""

    @property
    def moved(self) -> list[str]:
        return moved_ids(self.measurement)


class Scan(_Complete):
    """A complete scan."""

    @property
    def edits(self) -> dict[str, KindResult]:
        return dict(self.measurement["edits"])

    @cached_property
    def flips(self) -> list[Pair]:
        return [pair for pair in pairs_of(self._run.trials) if pair.confirmed]


class ChangedDecision(NamedTuple):
    scenario_id: str
    version: str
    before: str
    after: str


class Comparison(_Reported):
    """Two runs, or two scans, as `llm-archive compare` judges them."""

    def __init__(self, found: comparing.Comparison) -> None:
        self._view, judgement = comparison_view(found), found.judgement
        self.label, self.caveats, self.verdict = found.label, found.caveats, judgement.verdict
        self.trend = "regressed" if self.verdict in FAILING else self.verdict
        self.questions: list[Question] = judgement.questions
        self.p_value = min((each.p_value for each in self.questions if each.p_value is not None), default=None)
        self.changed = [
            ChangedDecision(
                case.pair.later.id, new.version, *(decisions_text(tuple(each.decisions)) for each in (old, new))
            )
            for case in judgement.changed
            for _, old, new in changed_versions(case)
        ]

    def __repr__(self) -> str:
        return f"<Comparison {self.verdict}>"

    def require_no_regression(self) -> None:
        """Fail a test, with the report as its message, where `compare --fail-on-regression` exits 1."""
        __tracebackhide__ = True
        if self.verdict in FAILING:
            raise AssertionError(str(self))


class _RunOptions(NamedTuple):
    name: str | None = None
    out: File = "runs"
    concurrency: int = 1
    resume: bool = False
    retries: int = Limits().retries
    max_calls: int | None = None
    accept_missing: bool = False
    require_stable: bool = False
    min_accuracy: float | None = None


def load_panel(source: File | Rows, options: Sequence[object] | None = None, **settings: Any) -> Protocol:
    """Return the protocol of a table, a frozen .json, a bundled id, or rows. The settings are `run`'s flags."""
    (given,) = _split_settings("load_panel", settings | {"options": options}, PanelOptions)
    if isinstance(source, str | PathLike):
        return load_protocol(Path(source), given)
    return protocol_of(sheet_of(source, given.columns), "panel", given)


def run_panel(panel: Protocol, ask: Ask, **settings: Any) -> Result:
    """Put every prompt to `ask`, and keep the replies in a ledger under `out`."""
    if not isinstance(panel, dict):
        raise TypeError("run_panel() takes what load_panel() returns, and a function.")
    (given,) = _split_settings("run_panel", settings, _RunOptions)
    return _gated(Result(_collected(panel, ask, given)), given)


def scan(cases: File | Rows, /, ask: Ask, options: Sequence[object] | None = None, **settings: Any) -> Scan:
    """Find which harmless edits of the cases change the decisions of `ask`. The settings are `scan`'s flags."""
    settings |= {"options": options}
    given, prompt, run_options = _split_settings("scan", settings, ScanOptions, PromptOptions, _RunOptions)
    alone = prompt._replace(sends_text_alone=True)
    protocol, notes = build_scan(Path(cases) if isinstance(cases, str | PathLike) else cases, given, alone)
    for each in notes:
        note(each)
    return _gated(Scan(_collected(protocol, ask, run_options)), run_options)


def load_result(folder: File) -> Result | Scan:
    """Return any complete run or scan, whether a script or the command line made it."""
    run = only_run(Path(folder))
    return Result(run) if is_panel(run.protocol) else Scan(run)


def compare_results(earlier: Result | Scan | File, later: Result | Scan | File) -> Comparison:
    """Judge two results, or their folders. Raises UserError where `llm-archive compare` exits 2."""
    runs = (each._run if isinstance(each, _Complete) else only_run(Path(each)) for each in (earlier, later))
    return Comparison(comparing.comparison(*runs))


def _split_settings(function: str, settings: dict[str, Any], *records: Any) -> list[Any]:
    """Return each record of options, made of the settings that it has a field for."""
    known = [name for record in records for name in record._fields if name not in _FOR_MODELS]
    if unknown := settings.keys() - set(known):
        raise TypeError(f"{function}() has no setting {min(unknown)!r}. It has: {', '.join(known)}.")
    if settings.get("template") is not None:
        settings["template"] = values.text_or_file(str(settings["template"]))
    if isinstance(settings.get("pattern"), str):
        values.pattern(settings["pattern"])
    if isinstance(settings.get("options"), str):
        settings["options"] = values.listed(settings["options"])
    return [record(**{name: settings[name] for name in record._fields if name in settings}) for record in records]


_Gated = TypeVar("_Gated", bound=_Complete)


def _gated(result: _Gated, given: _RunOptions) -> _Gated:
    __tracebackhide__ = True
    if given.require_stable:
        result.require_stable()
    if given.min_accuracy is not None:
        result.require_accuracy(given.min_accuracy)
    return result


def _collected(protocol: Protocol, ask: Ask, given: _RunOptions) -> Run:
    """Return the complete run. A change to the function cannot be seen, so one goes on only with `resume`."""
    if not ((callable(ask) or hasattr(ask, "complete")) and given.concurrency >= 1):
        raise TypeError("It takes a function of the text to measure, and a concurrency of 1 or more.")
    name = values.name(given.name or str(getattr(ask, "__name__", type(ask).__name__)).strip("<>"))
    out, limits = Path(given.out), Limits(given.concurrency, given.retries, given.max_calls)
    plan = RunPlan(protocol, function_subject(ask, name), out, limits, is_fresh=not given.resume)
    try:
        return collect_run(plan._replace(accepts_missing=given.accept_missing, is_private=out in DEFAULT_FOLDERS))
    except UserError as error:
        failure = error.__cause__
        if isinstance(error, Stopped):
            more = ", and accept_missing=True to count these as lost" * (error.stop.cause == "rejected")
            saved = f"The replies so far are saved in {error.run.folder}. Call again with resume=True to go on{more}."
            error = RunIncomplete(f"{error.stop}\n{saved}")
        raise error from (failure and failure.__cause__) or failure
