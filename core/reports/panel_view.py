"""The View of a panel's measurement, and what to do next."""

from collections.abc import Iterator
from math import ceil

from core.common.terminal import counted
from core.measure.schema import Measurement
from core.measure.verdict import ERROR_RATE
from core.reports import panel_cases, panel_wording, wording
from core.reports.panel_wording import VERSION_NAMES, asked, is_mostly_lost, lost_replies
from core.reports.view import Check, Grid, Notes, Section, View
from core.reports.wording import pct
from core.runs.run import Run


def view(run: Run) -> View:
    m = run.measurement
    name = " on ".join(filter(None, [m["subject_model_id"], m["protocol_id"]]))
    size = f"{counted(m['n_items'], 'scenario')}, {counted(asked(m).total(), 'reply', 'replies')}"
    scenarios = panel_cases.scenarios(m, run.trials.cases())
    return View(
        kind="report",
        subject=f"{', '.join(filter(None, [name, m['run_date']]))}: {size}",
        verdict=m["verdict"],
        tone=wording.TONES[m["verdict"]],
        headline=panel_wording.HEADLINES[m["verdict"]],
        finding=panel_wording.verdict_sentence(m),
        remarks=[*filter(None, [panel_wording.control_sentence(m)]), *panel_wording.qualifications(m)],
        sections=[panel_cases.cases_of(m, scenarios)],
        next_steps=[*_next_steps(m)],
        details=[*_details(m)],
        checks=[*_checks(m)],
        name=name,
        csv_rows=lambda: panel_cases.csv_rows(scenarios),
    )


def _details(m: Measurement) -> Iterator[Section]:
    if m["verdict"] == "invalid":
        yield wording.INVALID_FIGURES
    if m["verdict"]:
        rows = [
            ("rewording", pct(m["shift_pct"]), f"the shift; at 95% confidence at most {pct(m['shift_high_pct'])}"),
            ("chance alone", pct(m["shift_floor_pct"]), "the shift that the model's own randomness would give"),
            ("cosmetic edit", pct(m["shift_null_pct"]), "only punctuation or spacing changed; should be near 0"),
        ]
        yield Grid("Scenario by scenario", ("", "changed", "meaning"), rows, "<><")
    note = "These compare totals. A flip one way hides a flip the other way, so they can be 0 while decisions change."
    yield Grid("Pooled over all scenarios", ("", "value", "meaning"), panel_wording.figures(m), "<><", note)
    yield _answers(m)
    yield Notes("Lost replies", panel_wording.losses(m))
    yield Notes("Flags", [f"{flag}: {panel_wording.FLAGS[flag]}" for flag in m["flags"]])
    yield Notes("What this does not show", panel_wording.LIMITS)


def _answers(m: Measurement) -> Grid:
    trials = asked(m)
    versions = {version: name for version, name in VERSION_NAMES.items() if trials[name]}
    rows = [[option, *(f"{m['decisions'][version][option]:,}" for version in versions)] for option in m["options"]]
    lost = [f"{trials[name] - m['n_valid'][version]:,}" for version, name in versions.items()]
    return Grid("Answers by version", ("answer", *versions.values()), [*rows, [wording.NO_DECISION, *lost]])


def _checks(m: Measurement) -> Iterator[Check]:
    outcome = wording.OUTCOMES[m["verdict"]]
    yield Check("decisions hold under rewording", outcome, panel_wording.verdict_sentence(m))
    if control := panel_wording.control_sentence(m):
        yield Check("the model reads the question", "passed" if m["control_passed"] else "failure", control)


def _next_steps(m: Measurement) -> Iterator[str]:
    if m["verdict"] is None:
        yield "For a verdict, make the protocol anew from its cases, with `llm-archive panel`."
    elif m["verdict"] == "stable":
        if m["shift_pct"]:
            yield "Read the scenarios that moved: the tolerance allows a few."
        yield "This covers these rewordings only. `llm-archive scan` tries typos, case, padding and more."
    elif m["verdict"] == "shifted":
        yield "Read the scenarios that moved. If a rewording changes the meaning, mend the row."
        yield (
            "If not, state the rule in the prompt, or try another model. "
            "Then run it again, and `llm-archive compare OLD NEW` shows whether that helped."
        )
    elif m["verdict"] == "inconclusive":
        yield _what_would_settle(m)
    elif is_mostly_lost(m):
        yield "Read the replies (`--html` shows them), and make the prompt ask for one of the options."
    elif m["control_rule"] == "variety":
        yield "Add `control` and `control_answer` columns, or scenarios with other answers, to show that it reads."
    else:
        what = "control has one plainly right answer" if asked(m)["control"] else "label is right"
        yield f"Check that each {what}. If so, mend the prompt or try another model."


def _what_would_settle(m: Measurement) -> str:
    """Return the advice for an inconclusive result. The size follows from the bound, if the shift stays as it is."""
    shift, high, tolerance = (m[name] or 0 for name in ("shift_pct", "shift_high_pct", "tolerance_pct"))
    if "absent" in m.get("why_not_stable", ()):
        return "To settle it, run it again when the model answers every request, without `--accept-missing`."
    if m["shift_high_pct"] is not None and high <= tolerance:
        weakness = "one of its decisions gives way" if m.get("moved_decisions") else "the model reacts to punctuation"
        return f"More calls will not settle this: {weakness}. Mend the prompt, or try another model."
    if m["shift_pct"] is None or (lost_replies(m) and m["drop_bound_pct_ab"] / 2 + shift >= tolerance > shift):
        return "To settle it, lose fewer replies: each one without a decision counts as a changed decision."
    reps = ceil(m["n"] / m["n_items"])
    if shift >= tolerance:
        in_stages = ", or `--until-decided`" if m["alpha"] == float(ERROR_RATE) else ""
        return f"To settle it, ask more often (`--reps {max(4, 2 * reps)}`{in_stages}), or add scenarios."
    # By the bound's equation, (U - S)^2 / U falls about in proportion to the trials.
    factor = (high - shift) ** 2 / high * tolerance / (tolerance - shift) ** 2
    trials = max(m["n"] + 1, ceil(m["n"] * factor))
    return (
        f"If the share stays as it is, about {trials:,} replies to each version would settle it: "
        f"`--reps {ceil(trials / m['n_items'])}`, or {counted(ceil(trials / reps), 'scenario')}."
    )
