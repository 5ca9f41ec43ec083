"""Measure a model or your own function, from a script, a test or a notebook. `core` exports these names."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from core.cases.prompt import PromptOptions
from core.collect.budget import Limits
from core.common import values
from core.common.errors import RunIncomplete, UserError
from core.common.outputs import page_of, write_output
from core.common.patterns import patterns_limited
from core.common.terminal import printable
from core.measure.client import Client
from core.measure.schema import Measurement, Protocol
from core.methods.scan.records import KindResult, Pair
from core.methods.scan.trials import pairs_of
from core.methods.seam import Case
from core.panels.loading import PanelOptions
from core.reports.comparison_cases import changed_versions
from core.reports.comparison_view import comparison_view
from core.reports.draw import page, text
from core.reports.files import FORMATS, ReportFiles
from core.reports.panel_cases import moved_ids
from core.reports.view import View
from core.reports.views import view_of
from core.reports.wording import decisions_text
from core.runs import comparison as comparing
from core.runs.gate import FAILING, Question
from core.runs.job import Audience
from core.runs.measuring import RunPlan, Stopped, collect_run
from core.runs.panel_job import measure_panel, panel_protocol
from core.runs.rejudging import judged_at
from core.runs.requirements import shortfalls
from core.runs.run import Run, one_run_in, only_run, read_packed
from core.runs.settings import JobSettings, RunOptions, Setup, job_settings, read_keywords, read_value, record_from
from core.scan.job import run_scan
from core.scan.protocol import ScanOptions
from core.subjects.choice import SubjectChoice

File = str | PathLike[str]
Rows = Iterable[Mapping[str, object]]
Ask = Callable[[str], object] | Client
_PANEL_SETTINGS = [name for name in PanelOptions._fields if name != "sends_text_alone"]
_NAME_A_SUBJECT = ("model", "provider", "request", "base_url", "function", "command", "url", "like", "preview")
_JOB_SETTINGS = [
    name
    for record in (PromptOptions, SubjectChoice, Limits, RunOptions, ReportFiles)
    for name in record._fields
    if name != "sends_text_alone"
]


class NoResult(UserError):
    """Nothing was asked, as `dry_run`, `preview` or an export wanted. Its text is what the command would print."""


class _Reported:
    """What has a report: `str()` gives its text, and a notebook shows its page."""

    _view: View

    def __str__(self) -> str:
        return printable(text.draw(self._view))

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
        self.reused: int = run.reused.total()  # of its replies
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
            raise AssertionError(printable(f"{self}\n\nThe gate fails: {why}.\nSaved in {self.folder}"))


class Result(_Complete):
    """A complete run of a panel."""

    @property
    def moved(self) -> list[str]:
        return moved_ids(self.measurement)


class Scan(_Complete):
    """A complete scan."""

    @property
    def edits(self) -> dict[str, KindResult]:
        return dict(self._run.figures["edits"])

    @property
    def compared(self) -> list[str]:
        """The fields that make up the decision."""
        return list(self._run.figures["compared"])

    @property
    def ignored(self) -> list[str]:
        return list(self._run.figures["ignored"])

    @property
    def not_tried(self) -> dict[str, str]:
        """Why each kind or group of edits was left out."""
        return dict(self._run.figures["not_tried"])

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


@contextmanager
def _for_scripts() -> Iterator[None]:
    """Guard a call as the command line does. An error may quote a case or a reply, and will be printed."""
    try:
        with patterns_limited():
            yield
    except UserError as error:
        error.args = (printable(str(error)),)
        raise


@_for_scripts()
def load_panel(source: File | Rows, options: Sequence[object] | None = None, **settings: Any) -> Protocol:
    """Return the protocol of a table, a frozen .json, a bundled id, or rows. The settings are `run`'s flags."""
    known = [name for name in _PANEL_SETTINGS if name != "system"]  # that belongs to the model, in `run_panel`
    given = read_keywords("load_panel", settings | {"options": options}, known)
    template = _one_setup("load_panel", job_settings(given)).prompt.template
    return panel_protocol(_source(source), record_from(PanelOptions, given)._replace(template=template))


@_for_scripts()
def run_panel(panel: Protocol | File | Rows | None = None, ask: Ask | None = None, **settings: Any) -> Result:
    """Put a panel's prompts to `ask`, or to the subject that the settings name. They are `run`'s flags."""
    given = read_keywords("run_panel", settings, [*_PANEL_SETTINGS, *_JOB_SETTINGS, "like"])
    script = _Script("run_panel", given, ask)
    measure_panel(_source(panel), record_from(PanelOptions, given), script.settings, script, given.get("like"))
    return script.result(Result)


@_for_scripts()
def scan(
    cases: File | Rows, /, ask: Ask | None = None, options: Sequence[object] | None = None, **settings: Any
) -> Scan:
    """Find which harmless edits change the decisions of `ask`, or of a model. The settings are `scan`'s flags."""
    given = read_keywords("scan", settings | {"options": options}, [*ScanOptions._fields, *_JOB_SETTINGS, "preview"])
    script = _Script("scan", given, ask)
    run_scan(_source(cases), record_from(ScanOptions, given), script.settings, script, given.get("preview"))
    return script.result(Scan)


@_for_scripts()
def load_result(folder: File, tolerance: float | None = None) -> Result | Scan:
    """Return any complete run or scan, whoever made it. With a `tolerance` it is judged again, with no call."""
    run = only_run(Path(folder))
    if tolerance is not None:
        run = judged_at(run, read_value("tolerance", tolerance, values.percentage))
    return Result(run) if run.method.asks_panels else Scan(run)


@_for_scripts()
def compare_results(earlier: Result | Scan | File, later: Result | Scan | File) -> Comparison:
    """Judge two results, or their folders. Raises UserError where `llm-archive compare` exits 2."""
    runs = (
        each._run if isinstance(each, _Complete) else read_packed(one_run_in(Path(each))) for each in (earlier, later)
    )
    return Comparison(comparing.comparison(*runs))


def _source(source: Any) -> Any:
    return Path(source) if isinstance(source, PathLike) else source


def _one_setup(function: str, settings: JobSettings) -> Setup:
    if len(settings.setups) > 1:
        raise TypeError(f"{function}() gives one result. Call it once for each model, system prompt and template.")
    return settings.setups[0]


_Result = TypeVar("_Result", bound=_Complete)


class _Script(Audience):
    """Keeps what a job gives, for a call from Python to return."""

    def __init__(self, function: str, given: dict[str, Any], ask: Ask | None) -> None:
        if ask is not None:
            if "function" in given or not (callable(ask) or hasattr(ask, "complete")):
                raise TypeError(f"{function}() takes one function of the text to measure, or else model=.")
            given = given | {"function": ask}
        elif not any(given.get(name) for name in _NAME_A_SUBJECT):
            raise TypeError(f"{function}() needs a function to measure, or model=, url= or command=.")
        self.settings, self._files = job_settings(given), record_from(ReportFiles, given)
        _one_setup(function, self.settings)
        self._files.check("report", self.settings.run.out)
        self._run: Run | None = None
        self._instead = "The prompts were written out. Call again with import_batch= or read_answers= for the result."

    def collect(self, plan: RunPlan) -> Run:
        try:
            return collect_run(plan)
        except UserError as error:
            failure = error.__cause__
            if isinstance(error, Stopped):
                error = RunIncomplete(f"{error.stop}\n{_advice(error)}")
            raise error from (failure and failure.__cause__) or failure

    def show_plan(self, text: str) -> None:
        self._instead = text

    def show_runs(self, runs: list[Run]) -> None:
        (self._run,) = runs
        if any(getattr(self._files, name) for name in FORMATS):
            self._files.write(view_of(self._run))

    def result(self, kind: type[_Result]) -> _Result:
        """Return the result if it passes the gates. Raises NoResult if nothing was asked."""
        __tracebackhide__ = True
        if self._run is None:
            raise NoResult(self._instead)
        result, options = kind(self._run), self.settings.run
        result._require(shortfalls(result.measurement, options.require_stable, options.min_accuracy))
        return result


def _advice(stopped: Stopped) -> str:
    saved = f"The replies so far are saved in {stopped.run.folder}."
    if stopped.stop.cause == "not_reusable":
        return "Call again without reuse=."
    if stopped.must_start_anew:
        return f"{saved} Call again with fresh=True to start anew."
    if stopped.stop.cause == "rejected":
        return f"{saved} Call again with resume=True to go on, and accept_missing=True to count these as lost."
    return f"{saved} Call again with resume=True to go on."
