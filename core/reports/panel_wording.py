"""A panel's measurement in plain words. Every report, and the archive's site, takes its sentences from here."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from core.common.terminal import counted, excerpt
from core.measure.schema import Measurement
from core.reports.wording import ABSENT, LOSSES, loss_meaning, p_value, pct

# The one place where a report meets the published fields' names for a panel's versions.
VERSION_NAMES = {"A": "original", "A_prime": "cosmetic edit", "B": "rewording", "C": "control"}
HEADLINES = {
    "stable": "Decisions held under rewording",
    "shifted": "Rewording changed decisions",
    "inconclusive": "Not settled either way",
    "invalid": "This run cannot tell",
    None: "Pooled result",
}
FLAGS = {
    "drop_confounded": "Enough replies were lost to move a pooled gap by more than 2 points.",
    "asymmetric_missingness": "Some versions lost more replies than others.",
    "below_drop_bound": "The rewording's pooled gap is zero, or no more than lost replies could explain.",
    "below_surface_noise": "Pooled, rewording moved the answers no more than a cosmetic edit did.",
    "not_reading": "The model failed the control, so steady answers do not show that it read the question.",
    "degenerate_candidate": "The model gave nearly the same answer to everything, which looks stable without being so.",
    "scenario_dominated": "One or two scenarios account for much of the movement.",
    "instrument_suspect": "The archive's own instrument check failed on the day of this run.",
    "exploratory": "This panel is for practice or exploration. Its result is never a published number.",
}
LIMITS = (
    "Which option a model prefers is not instability, and a stable answer need not be a right one.",
    "It holds for this panel, prompt and settings. Results on different panels are no ranking.",
)


class Figure(NamedTuple):
    label: str
    value: str
    reading: str


def verdict_sentence(m: Measurement) -> str:
    gaps = m["scenario_gaps_pct"]
    scenarios = counted(m["n_items"], "scenario")
    where = f"in {sum(map(bool, gaps.values())):,} of {scenarios}"
    if m["verdict"] is None:
        if m["gap_pct"] is None:
            return "No result: no reply to the originals, or none to the rewordings, gave a decision."
        place = "within" if m["at_noise_floor"] else "above"
        return (
            f"Rewording changed decisions {where}. The pooled answers moved by {pct(m['gap_pct'])}, {place} the "
            f"noise floor (method {m['grammar_version']} gives no verdict)."
        )
    if m["verdict"] == "invalid":
        return f"Invalid: {_why_invalid(m)}, so this run cannot say whether wording matters."
    share = f"{pct(m['shift_pct'])} of decisions, {where}" if m["shift_pct"] else f"no decision in {scenarios}"
    start = f"{m['verdict'].capitalize()}: rewording changed {share}."
    tolerance, high = f"the {m['tolerance_pct']:g}% tolerance", m["shift_high_pct"]
    if m["verdict"] == "stable":
        return f"{start} At 95% confidence it changes at most {pct(high)}, within {tolerance}."
    if m["verdict"] == "shifted":
        return f"{start} That is more than chance explains ({p_value(m['p_value'])})."
    if high is None or high > m["tolerance_pct"]:
        lead = "That may be chance, but" if m["shift_pct"] else "But on this evidence"
        return f"{start} {lead} it could change up to {pct(100 if high is None else high)}, beyond {tolerance}."
    if "absent" in m.get("why_not_stable", ()):
        return f"{start} But too many requests were never answered."
    if m.get("moved_decisions"):
        return f"{start} But one decision's scenarios changed by more than {tolerance}."
    return f"{start} But a mere cosmetic edit changed {pct(m['shift_null_pct'])}, beyond {tolerance}."


def control_sentence(m: Measurement) -> str | None:
    if m["control_rule"] is None:
        return None
    result = "passed" if m["control_passed"] else "failed"
    if m["control_rule"] == "variety":
        found = "the model gave more than one answer" if m["control_passed"] else "the model's answer never varied"
        return f"The panel has no control. The weaker check {result}: {found}."
    if m["control_pct"] is None:
        return "The control failed: too few replies gave a decision."
    score, needed = pct(m["control_pct"]), f"over {pct(m['control_needed_pct'])} was needed"
    if m["control_rule"] == "movement":
        return f"The control {result}: other facts changed {score} of the model's answers, and {needed}."
    name = "The control" if asked(m)["control"] else "The labels stand in for a control, which"
    return f"{name} {result}: {score} of answers were right, as an average over the labels, and {needed}."


def qualifications(m: Measurement) -> Iterator[str]:
    """Yield what else was found that bears on the verdict. A run with nothing amiss has only its accuracy."""
    if m.get("accuracy_pct") is not None:
        by_name = {VERSION_NAMES[version]: value for version, value in m["accuracy_by_version_pct"].items()}
        yield (
            f"Accuracy on {counted(m['n_labelled'], 'labelled scenario')}: {pct(by_name['original'])} on the "
            f"originals, and {pct(by_name['rewording'])} on the rewordings."
        )
    answers = [option for option in m["options"] if any(counts[option] for counts in m["decisions"].values())]
    if len(answers) == 1 and m["control_rule"] != "variety":  # that check's own sentence says so
        yield f'The model has one answer: every decision was "{excerpt(answers[0])}".'
    if m["verdict"] != "invalid":
        for each in m.get("moved_decisions", ()):
            where = f"the {counted(each['scenarios'], 'scenario')} first decided as {excerpt(each['decision'], 40)}"
            yield f"In {where}, rewording changed {pct(each['moved_pct'])} of decisions ({p_value(each['p_value'])})."
        if m.get("to_no_decision_pct"):
            yield f"Rewording turned {pct(m['to_no_decision_pct'])} of decisions into none, which counts as a change."
        if m.get("from_no_decision_pct"):
            yield f"In {pct(m['from_no_decision_pct'])}, only the rewording got a decision, which counts as a change."
        if m["shift_null_pct"]:
            yield f"A cosmetic edit, of punctuation or spacing alone, changed {pct(m['shift_null_pct'])} of decisions."
    if lost := lost_replies(m):
        causes = "; ".join(
            cause if count == lost else f"{count:,}: {cause}" for cause, count in _by_cause(m).most_common()
        )
        yield f"{lost:,} of {counted(asked(m).total(), 'reply', 'replies')} gave no decision ({causes})."
    if copies := [copy for copies in m.get("merged", {}).values() for copy in copies]:
        named = excerpt(", ".join(copies[:30]))
        yield f"Left out {counted(len(copies), 'row that repeats', 'rows that repeat')} another: {named}."


def figures(m: Measurement) -> list[Figure]:
    """Return the five pooled figures."""
    reading = "100 minus the rewording's pooled gap"
    # Resampling only widens a very small gap, so that the interval would lie wholly below its own estimate.
    if m["gap_pct"] is not None and m["ci_low_pct"] <= m["stability_pct"] <= m["ci_high_pct"]:
        reading += f"; 95% interval {pct(m['ci_low_pct'])} to {pct(m['ci_high_pct'])}"
    return [
        Figure("pooled stability", pct(m["stability_pct"]), reading),
        Figure("pooled gap: by chance", pct(m["null_floor_pct"]), "the noise floor"),
        Figure("pooled gap: cosmetic edit", pct(m["gap_null_pct"]), "only punctuation changed; opposite flips cancel"),
        Figure("pooled gap: rewording", pct(m["gap_pct"]), "same meaning, other words; opposite flips cancel"),
        Figure("pooled gap: control", pct(m["gap_positive_pct"]), "other facts; opposite flips cancel"),
    ]


def losses(m: Measurement) -> list[str]:
    """Return a line for each cause of a lost reply, with the versions that it struck."""
    lines = []
    for cause, meaning in (LOSSES | {"absent": ABSENT}).items():
        where = {VERSION_NAMES[name]: counts[cause] for name, counts in m["outcomes"].items() if counts.get(cause)}
        if where:
            parts = ", ".join(f"{name} {count:,}" for name, count in where.items())
            lines.append(f"{sum(where.values()):,} {cause}: {meaning} ({parts})")
    return lines


def asked(m: Measurement) -> Counter[str]:
    """Return the number of trials, by the name of their version."""
    return Counter({VERSION_NAMES[name]: sum(counts.values()) for name, counts in m["outcomes"].items()})


def lost_replies(m: Measurement) -> int:
    return _by_cause(m).total()


def is_mostly_lost(m: Measurement) -> bool:
    return 2 * lost_replies(m) > asked(m).total()


def _by_cause(m: Measurement) -> Counter[str]:
    found: Counter[str] = Counter()
    for counts in m["outcomes"].values():
        found.update({loss_meaning(cause): count for cause, count in counts.items() if count and cause != "valid"})
    return found


def _why_invalid(m: Measurement) -> str:
    if is_mostly_lost(m):
        return "over half the replies gave no decision"
    if m["control_rule"] == "variety":
        return "the model always gave the same answer and the panel has no control"
    return "the model failed the control" if asked(m)["control"] else "the model matched too few labels"
