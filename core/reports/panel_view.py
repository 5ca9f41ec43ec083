"""The View of a panel's measurement."""

from collections.abc import Iterator

from core.common.terminal import counted
from core.measure.schema import Measurement
from core.reports import panel_cases, panel_wording, wording
from core.reports.panel_advice import next_steps
from core.reports.panel_wording import VERSION_NAMES
from core.reports.run_context import with_run
from core.reports.view import Check, Grid, Notes, Section, View
from core.reports.wording import pct
from core.runs.run import Run


def view(run: Run) -> View:
    m = run.measurement
    name = " on ".join(filter(None, [m["subject_model_id"], m["protocol_id"]]))
    size = f"{counted(m['n_items'], 'scenario')}, {counted(panel_wording.asked(m).total(), 'reply', 'replies')}"
    found = View(
        kind="report",
        subject=f"{', '.join(filter(None, [name, m['run_date']]))}: {size}",
        verdict=m["verdict"],
        tone=wording.TONES[m["verdict"]],
        headline=panel_wording.HEADLINES[m["verdict"]],
        finding=panel_wording.verdict_sentence(m),
        remarks=[*filter(None, [panel_wording.control_sentence(m)]), *panel_wording.qualifications(m)],
        sections=[panel_cases.cases_of(m, run.trials.cases())],
        next_steps=[*next_steps(m)],
        details=[*_details(m)],
        checks=[*_checks(m)],
        name=name,
    )
    return with_run(found, run)


def csv_rows(run: Run) -> Iterator[list[object]]:
    return panel_cases.csv_rows(run.measurement, run.trials.cases())


def _details(m: Measurement) -> Iterator[Section]:
    if m["verdict"] == "invalid":
        yield wording.INVALID_FIGURES
    if m["verdict"]:
        rows = [
            ("rewording", pct(m["shift_pct"]), f"the shift; at 95% confidence at most {pct(m['shift_high_pct'])}"),
            ("chance alone", pct(m["shift_floor_pct"]), "the shift that the model's own randomness would give"),
            ("cosmetic edit", pct(m["shift_null_pct"]), "only punctuation or spacing changed; should be near 0"),
        ]
        yield Grid("Scenario by scenario", ("", "changed", ""), rows, "<><")
    note = "These compare totals. A flip one way hides a flip the other way, so they can be 0 while decisions change."
    yield Grid("Pooled over all scenarios", ("", "value", ""), panel_wording.figures(m), "<><", note)
    yield _answers(m)
    yield Notes("Lost replies", panel_wording.losses(m))
    yield Notes("Flags", [f"{flag}: {panel_wording.FLAGS[flag]}" for flag in m["flags"]])
    yield Notes("What this does not show", panel_wording.LIMITS)


def _answers(m: Measurement) -> Grid:
    asked = panel_wording.asked(m)
    versions = {version: name for version, name in VERSION_NAMES.items() if asked[name]}
    rows = [[option, *(f"{m['decisions'][version][option]:,}" for version in versions)] for option in m["options"]]
    rows.append(
        [wording.NO_DECISION, *(f"{asked[name] - m['n_valid'][version]:,}" for version, name in versions.items())]
    )
    return Grid("Answers by version", ("answer", *versions.values()), rows)


def _checks(m: Measurement) -> Iterator[Check]:
    outcome = wording.OUTCOMES[m["verdict"]]
    yield Check("decisions hold under rewording", outcome, panel_wording.verdict_sentence(m))
    if control := panel_wording.control_sentence(m):
        yield Check("the model reads the question", "passed" if m["control_passed"] else "failure", control)
