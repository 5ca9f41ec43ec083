"""The View of a scan."""

from collections.abc import Iterator
from typing import cast

from core.common.junit import Check
from core.common.terminal import counted
from core.methods.scan.records import KindResult, Rate, ScanResult
from core.methods.scan.trials import pairs_of
from core.reports import scan_cases, scan_wording
from core.reports.run_context import with_run
from core.reports.view import Bar, BarChart, Notes, Section, Table, Toned, View
from core.reports.wording import INVALID_FIGURES, OUTCOMES, TONES, p_value, pct
from core.runs.run import Run

_NOISE = "asked again"
_LIMITS = (
    "Each edit is taken to leave the right answer as it was. A stable answer need not be a right one.",
    "It holds for traffic like these cases, with this prompt and these settings.",
)


def view(run: Run) -> View:
    result = cast(ScanResult, run.measurement)
    flips = scan_cases.confirmed_flips(result, pairs_of(run.trials, only_flips=True))
    cases = [case._replace(edits={}) for case in run.trials.cases()]  # the flips hold all the edits that are shown
    figures: list[Section] = [
        _chart(result),
        _kinds(result),
        scan_cases.decisions_that_suffer(result, cases, flips),
    ]
    shown = scan_cases.cases_of(result, cases, flips)
    groups = map(_groups, result["edits"].values())
    name = f"{run.header['subject_model_id']} on {result['protocol_id']}, {run.header['run_date']}"
    found = View(
        kind="report",
        subject=f"{name}: {counted(result['cases'], 'case')}, {counted(result['calls'], 'call')}",
        verdict=result["verdict"],
        tone=TONES[result["verdict"]],
        headline=scan_wording.headline(result),
        finding=scan_wording.finding(result),
        remarks=[*scan_wording.remarks(result)],
        sections=[shown] if result["verdict"] == "invalid" else [*figures, shown, *groups],
        next_steps=[*scan_wording.next_steps(result)],
        details=[*_details(result)],
        checks=[*_checks(result)],
    )
    return with_run(found, run)


def csv_rows(run: Run) -> Iterator[list[object]]:
    return scan_cases.csv_rows(pairs_of(run.trials))


def _in_order(result: ScanResult) -> list[tuple[str, KindResult]]:
    return [(name, result["edits"][name]) for name in scan_wording.ranked(result)]


def _chart(result: ScanResult) -> BarChart:
    bars = [
        Bar(name, kind["flip_pct"], kind["low_pct"], kind["high_pct"], TONES[kind["verdict"]])
        for name, kind in _in_order(result)
        if kind["flip_pct"] is not None and kind["verdict"] != "too_few"  # its wide range would dwarf the rest
    ]
    lines = [("tolerance", result["tolerance_pct"]), (f"noise ({_NOISE})", result["noise"]["flip_pct"] or 0)]
    note = "A thin line spans the share that traffic like this could have: each end is a 95% bound."
    return BarChart("Decisions that each kind of edit changed", bars, lines, note)


def _kinds(result: ScanResult) -> Table:
    has_labels = result["accuracy_pct"] is not None
    has_moves = any(kind["mean_move"] is not None for kind in result["edits"].values())
    headings = ["edit", "cases", "changed", "at most", *["accuracy", "after edit"] * has_labels]
    headings += ["mean move"] * has_moves
    noise = [_NOISE, *_rate(result["noise"]), *[pct(result["accuracy_pct"]), ""] * has_labels, *[""] * has_moves, ""]
    rows: list[list[str | Toned]] = [[*noise]]
    for name, kind in _in_order(result):
        accuracy = [pct(kind["accuracy_before_pct"]), pct(kind["accuracy_pct"])] * has_labels
        verdict = "" if result["verdict"] == "invalid" else kind["verdict"].replace("_", " ")
        move = [_move(kind["mean_move"])] * has_moves
        rows.append([name, *_rate(kind), *accuracy, *move, Toned(verdict, TONES[kind["verdict"]])])
    return Table("", [*headings, ""], rows, "<" + ">" * (len(headings) - 1) + "<")


def _groups(kind: KindResult) -> Table:
    has_labels, has_moves = kind["accuracy_pct"] is not None, kind["mean_move"] is not None
    headings = ["group", "cases", "changed", "at most", *["right to wrong"] * has_labels, *["mean move"] * has_moves]
    rows: list[list[str | Toned]] = [
        [
            *(group["group"], *_rate(group), *[f"{group['right_to_wrong']:,}"] * has_labels),
            *[_move(group["mean_move"])] * has_moves,
            Toned("over the tolerance" * group["over_tolerance"], "bad"),
        ]
        for group in kind["groups"]
    ]
    is_telling = kind["verdict"] == "shifted" or any(group["over_tolerance"] for group in kind["groups"])
    note = "Each group has other cases, so a difference between two may be chance."
    sides = "<" + ">" * (len(headings) - 1) + "<"
    return Table("By group of names", [*headings, ""], rows, sides, note, None if is_telling else 0)


def _details(result: ScanResult) -> Iterator[Section]:
    if result["verdict"] == "invalid":
        yield INVALID_FIGURES
        yield _kinds(result)
    counts = ("flips", "confirmed", "right_to_wrong", "wrong_to_right", "no_decision")
    rows = [
        [
            name,
            *(f"{dict(kind)[key]:,}" for key in counts),
            pct(kind["low_pct"]),
            p_value(kind["p_value"]),
            kind["phrase"],
        ]
        for name, kind in _in_order(result)
    ]
    headings = ["edit", *(key.replace("_", " ") for key in counts), "at least", "against noise", "what it changes"]
    note = "A case with no decision on either side counts as changed in `at most`. Accuracy is over a kind's own cases."
    yield Table("Counts and tests", headings, rows, "<>>>>>>><", note)
    yield Notes("What this does not show", _LIMITS)


def _checks(result: ScanResult) -> Iterator[Check]:
    """Yield a test for the whole scan, and unless that is invalid, one for each kind."""
    steps = "\n".join(scan_wording.next_steps(result))
    yield Check("decisions hold under harmless edits", OUTCOMES[result["verdict"]], scan_wording.finding(result), steps)
    for name in result["kinds"] * (result["verdict"] != "invalid"):
        kind = result["edits"][name]
        message = f"{kind['verdict']}: {scan_wording.what_changed(name, kind)} (at most {pct(kind['high_pct'])})"
        yield Check(name, OUTCOMES[kind["verdict"]], message)


def _rate(rate: Rate) -> list[str]:
    return [f"{rate['cases']:,}", pct(rate["flip_pct"]), pct(rate["high_pct"])]


def _move(mean: float | None) -> str:
    return "n/a" if mean is None else f"{mean:+.2f}"
