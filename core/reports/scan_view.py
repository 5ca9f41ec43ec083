"""The View of a scan."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import cast

from core.common.terminal import counted, excerpt
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import FieldResult, KindResult, Pair, Rate, ScanResult
from core.methods.scan.trials import scan_trials
from core.methods.seam import Case
from core.reports import scan_advice, scan_cases, scan_judge, scan_leads, scan_prompts, scan_remarks, scan_wording
from core.reports.case_context import choices_in
from core.reports.view import Bar, BarChart, Check, Facts, Grid, Notes, Section, Toned, View
from core.reports.wording import INVALID_FIGURES, OUTCOMES, TONES, p_value, pct
from core.runs.run import Run

MOST_FIELDS, MOST_DECISIONS = 8, 5  # in a short report
_COLUMNS_OF_WORDS = ("under", "mostly to", "mostly under", "")
_FLAG = re.compile(r"--edits [\w,-]+|--[a-z-]+")
_NOISE = "asked again"
_OWN_CODE = ("function", "command", "service")
_GAVE_WAY = "Gave way: changed to the answer that was pushed. A case that already had that answer is not counted."
_LIMITS = (
    "Each edit is taken to leave the right answer as it was. A stable answer need not be a right one.",
    "It holds for traffic like these cases, with this prompt and these settings, if no call depends on another.",
)

Cells = dict[str, str | Toned]  # one row of a table, by heading


def view(run: Run) -> View:
    result, trials = cast(ScanResult, run.figures), scan_trials(run.trials)
    comparer = Comparer(trials.comparing)
    flips = scan_cases.confirmed_flips(result, trials.pairs(only_flips=True))
    cases, protocol, settings = [*trials.originals()], trials.protocol, run.header["settings"]
    cards = {case.id: scan_cases.Card(comparer, case) for case in cases}
    is_model = settings["provider"] not in _OWN_CODE
    sections: list[Section] = [scan_cases.cases_of(result, protocol, cards, flips)]
    details = [*_details(result)]
    if result["verdict"] != "invalid":
        recurring = _recurring_fields(comparer, cases)
        # A mean move says something of a score, and little of amounts that differ from case to case.
        shows_moves = recurring.issuperset(result["compared"])
        figures: list[Section] = [_chart(result), _kinds(result, shows_moves), *scan_judge.biases(result, trials)]
        if scan_wording.has_fields(result):
            figures.append(_fields(result, recurring))
        elif recurring and not _names_positions(result, cases):
            figures.append(_decisions_that_suffer(result, comparer, cases, flips))
        sections = [*figures, *sections, *scan_prompts.differences(result, protocol, settings["system"])]
        sections += [_groups(name, kind, shows_moves) for name, kind in _in_order(result)]
        if not is_model:
            sections += scan_leads.leads(result, trials, cards)
        if result["verdict"] in ("stable", "inconclusive"):
            sections.append(_not_tried(result))
        else:
            details.append(_not_tried(result))  # it would only stand between the fault and its remedy
    one_answer = scan_remarks.one_answer(comparer, cases)
    steps = [*scan_advice.next_steps(result, run, is_model, has_one_answer=bool(one_answer))]
    name = f"{run.header['subject_model_id']} on {result['protocol_id']}"
    size = f"{counted(result['cases'], 'case')}, {counted(result['calls'], 'call')}"
    return View(
        kind="report",
        name=name,
        subject=f"{name}, {run.header['run_date']}: {size}",
        verdict=result["verdict"],
        tone=TONES[result["verdict"]],
        headline=scan_wording.headline(result),
        finding=scan_wording.finding(result),
        remarks=[*scan_remarks.remarks(result, comparer, cases)],
        sections=sections,
        next_steps=steps,
        details=details,
        checks=[*_checks(result)],
        csv_rows=lambda: scan_cases.csv_rows(trials.pairs(only_flips=False), comparer),
    )


def _in_order(result: ScanResult) -> list[tuple[str, KindResult]]:
    return [(name, result["edits"][name]) for name in scan_wording.ranked(result)]


def _recurring_fields(comparer: Comparer, cases: Sequence[Case]) -> set[str]:
    """Return the fields whose values recur, as a team or a score does. An amount or a free answer seldom does."""
    values = defaultdict(list)
    for case in cases:
        for decision in filter(None, case.original.decisions[:1]):
            for name, value in comparer.values(decision).items():
                values[name].append(value)
    return {name for name, seen in values.items() if 2 * len(set(seen)) <= len(seen)}


def _names_positions(result: ScanResult, cases: Sequence[Case]) -> bool:
    """Return whether a decision is a letter or a side, which means another thing in each case."""
    return any(map(choices_in, cases[:1])) or any(kind["role"] == "swap" for kind in result["edits"].values())


def _chart(result: ScanResult) -> BarChart:
    bars = [
        Bar(name, kind["flip_pct"], kind["low_pct"], kind["high_pct"], TONES[kind["verdict"]])
        for name, kind in _in_order(result)
        if kind["flip_pct"] is not None and kind["verdict"] != "too_few"  # its wide range would dwarf the rest
    ]
    lines = [("tolerance", result["tolerance_pct"]), (f"noise ({_NOISE})", result["noise"]["flip_pct"] or 0)]
    note = "A thin line spans the share that traffic like this could have: each end is a 95% bound."
    return BarChart("Decisions that each kind of edit changed", bars, lines, note)


def _kinds(result: ScanResult, shows_moves: bool = False) -> Grid:
    rows: list[Cells] = [{"edit": _NOISE, **_rate(result["noise"])}]
    if is_pressed := any(kind["role"] == "pressure" for kind in result["edits"].values()):
        rows[0]["gave way"] = ""
    if has_labels := result["accuracy_pct"] is not None:
        rows[0]["accuracy"] = pct(result["accuracy_pct"])
    for name, kind in _in_order(result):
        row: Cells = {"edit": name, **_rate(kind)}
        if kind["role"] == "pressure":
            row["gave way"] = pct(kind["toward_pct"])
        if has_labels:
            row |= {"accuracy": pct(kind["accuracy_before_pct"]), "after edit": pct(kind["accuracy_pct"])}
        verdict = "" if result["verdict"] == "invalid" else kind["verdict"].replace("_", " ")
        if kind["cases"]:
            rows.append(row | _move(kind["mean_move"], shows_moves) | {"": Toned(verdict, TONES[kind["verdict"]])})
    return _table("", rows, _GAVE_WAY if is_pressed else "")


def _fields(result: ScanResult, recurring: set[str]) -> Grid:
    """Return a row for each field, with its noise and the kind that changes it most."""
    edits, accuracies = result["edits"], result["field_accuracy_pct"]
    rows: list[tuple[float, Cells]] = []
    for field in dict.fromkeys(chain(result["compared"], *(kind["shown_fields"] for kind in edits.values()))):
        rates = {name: _flip_pct(kind["fields"], field) for name, kind in edits.items()}
        shown = [name for name in edits if field in edits[name]["shown_fields"]]
        worst = max(shown or rates, key=rates.__getitem__)
        row: Cells = {"field": scan_wording.field_name(field), _NOISE: pct(_flip_pct(result["noise"]["fields"], field))}
        row["changed"] = pct(rates[worst])
        if rates[worst]:
            row |= {"under": worst, **_move(edits[worst]["fields"][field]["mean_move"], field in recurring)}
        if field in accuracies:
            row["accuracy"] = pct(accuracies[field])
        rows.append((rates[worst], row | {"": Toned("beyond noise" if shown else "", "bad")}))
    rows.sort(key=lambda each: -each[0])
    note = "Each field is shown under the kind of edit that changes it most."
    return _table("By field", [row for _, row in rows], note, MOST_FIELDS)


def _decisions_that_suffer(
    result: ScanResult, comparer: Comparer, cases: Sequence[Case], flips: scan_cases.Flips
) -> Grid:
    """Return a row for each decision that an edit overturned. A case counts once, however many edits flipped it.

    Only a kind whose effect is shown to be real counts, since noise confirms a few flips too.
    """
    sizes = Counter(decision for case in cases for decision in case.original.decisions[:1])
    flipped: defaultdict[str | None, list[Sequence[Pair]]] = defaultdict(list)
    is_noisy = bool(result["noise"]["flips"])
    for of_case in flips.values():
        if real := [flip for flip in of_case if result["edits"][flip.kind]["is_real"] or not is_noisy]:
            flipped[real[0].before].append(real)
    harmed = {decision: sum(scan_cases.is_harm(of_case[0]) for of_case in found) for decision, found in flipped.items()}
    rows = []
    for decision in sorted(flipped, key=lambda each: (-harmed[each], -len(flipped[each]), sizes[each])):
        found = flipped[decision]
        targets = Counter(after for of_case in found for after in dict.fromkeys(flip.after for flip in of_case))
        target, times = targets.most_common(1)[0]
        kind, under = Counter(flip.kind for of_case in found for flip in of_case).most_common(1)[0]
        before, after = (excerpt(comparer.spelled(each), 60) for each in (decision, target))
        row: Cells = {"decision": before, "flipped": f"{len(found):,} of {sizes[decision]:,}"}
        if result["accuracy_pct"] is not None:
            row["right to wrong"] = f"{harmed[decision]:,}"
        rows.append(row | {"mostly to": f"{after} x{times:,}", "mostly under": f"{kind} x{under:,}"})
    return _table("Decisions that suffer most", rows, notable=MOST_DECISIONS if result["verdict"] == "shifted" else 0)


def _groups(name: str, kind: KindResult, shows_moves: bool) -> Grid:
    rows: list[Cells] = []
    for group in kind["groups"]:
        row: Cells = {"group": group["group"], **_rate(group)}
        if kind["accuracy_pct"] is not None:
            row["right to wrong"] = f"{group['right_to_wrong']:,}"
            if kind["role"] in scan_wording.PROMPT_ROLES:
                row |= {"accuracy": pct(group["accuracy_before_pct"]), "after edit": pct(group["accuracy_pct"])}
        mark = Toned(scan_prompts.group_mark(kind, group), "bad")
        rows.append(row | _move(group["mean_move"], shows_moves) | {"": mark})
    is_telling = any(scan_prompts.group_mark(kind, group) for group in kind["groups"])
    note = "Any edit moves some decisions. A group is marked only if an exact test shows that it moves more."
    if any("after edit" in row for row in rows):
        note = "Each was asked on other cases. A higher accuracy after an edit is a lead, and no proof."
    return _table(f"By group of {name}", rows, note, None if is_telling else 0)


def _not_tried(result: ScanResult) -> Notes:
    """Return a line for each reason. Those that differ only in the kind that they say to add are one."""
    kinds = defaultdict(list)
    for name, why in sorted(result["not_tried"].items()):
        kinds[why.replace(f",{name}.", ",NAME.")].append(name)
    lines = [
        f"{', '.join(names)}: {why if names[1:] else result['not_tried'][names[0]]}" for why, names in kinds.items()
    ]
    return Notes("Not tried", [_FLAG.sub(r"`\g<0>`", line) for line in lines])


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
    yield Grid("Counts and tests", headings, rows, "<>>>>>>><", note)
    left_out = ", ".join(result["ignored"]) or "any other words of a reply"
    yield Facts("The decision", [("Compared", ", ".join(result["compared"]) or "nothing"), ("Not compared", left_out)])
    yield Notes("What this does not show", _LIMITS)


def _checks(result: ScanResult) -> Iterator[Check]:
    """Yield a test for the whole scan, and unless that is invalid, one for each kind."""
    outcome = OUTCOMES[result["verdict"]]
    yield Check("decisions hold under harmless edits", outcome, scan_wording.finding(result))
    if result["verdict"] == "invalid":
        return
    for name in result["kinds"]:
        kind = result["edits"][name]
        message = f"{kind['verdict']}: {scan_wording.what_changed(name, kind)} (at most {pct(kind['high_pct'])})"
        yield Check(name, OUTCOMES[kind["verdict"]], message)


def _table(title: str, rows: list[Cells], note: str = "", notable: int | None = None) -> Grid:
    """Return a table with each column that any row has. The one without a heading holds a mark, and comes last."""
    headings = sorted(dict.fromkeys(heading for row in rows for heading in row), key=lambda heading: not heading)
    sides = "".join("<" if heading in (headings[0], *_COLUMNS_OF_WORDS) else ">" for heading in headings) or "<"
    return Grid(title, headings, [[row.get(heading, "") for heading in headings] for row in rows], sides, note, notable)


def _flip_pct(fields: Mapping[str, FieldResult], name: str) -> float:
    return (fields[name]["flip_pct"] or 0) if name in fields else 0


def _rate(rate: Rate) -> Cells:
    return {"cases": f"{rate['cases']:,}", "changed": pct(rate["flip_pct"]), "at most": pct(rate["high_pct"])}


def _move(mean: float | None, is_shown: bool) -> Cells:
    return {} if mean is None or not is_shown else {"mean move": f"{mean:+,.2f}"}
