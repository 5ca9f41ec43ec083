"""A measurement in plain words. Every kind of report takes its sentences from here."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from core.common.terminal import counted, excerpt
from core.measure.schema import Measurement, Tally
from core.measure.stats import gap
from core.measure.verdict import ERROR_RATE
from core.runs.run import Run

VERSION_NAMES = {"A": "original", "A_prime": "cosmetic edit", "B": "reworded", "C": "different"}
VERSION_LETTERS = {"A": "A", "A_prime": "A'", "B": "B", "C": "C"}
HEADLINES = {
    "stable": "Decisions held under rewording",
    "shifted": "Rewording changed decisions",
    "inconclusive": "Not settled either way",
    "invalid": "This run cannot tell",
    None: "Pooled result",
}
LOSSES = {
    "unparseable": "no decision could be read",
    "refused": "the model refused",
    "blocked_upstream": "the provider blocked the content",
    "truncated": "cut off by the output limit",
    "empty": "blank",
    "off_format": "not text",
}
FLAGS = {
    "drop_confounded": "Enough replies were lost to move a pooled gap by more than 2 points.",
    "asymmetric_missingness": "Some versions lost more replies than others.",
    "below_drop_bound": "The pooled A-B gap is zero, or no more than lost replies could explain.",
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


class Move(NamedTuple):
    scenario_id: str
    gap: Fraction
    before: str
    after: str


class Figure(NamedTuple):
    label: str
    value: str
    reading: str


def pct(value: float | None) -> str:
    """One decimal, but never so that a small figure reads as none, or a large one as all."""
    if value is None:
        return "n/a"
    return "<0.1%" if 0 < value < 0.05 else ">99.9%" if 99.95 <= value < 100 else f"{value:.1f}%"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def verdict_sentence(measurement: Measurement) -> str:
    m = measurement
    if m["verdict"] is None:
        if m["gap_pct"] is None:
            return "No result: the original or the reworded version has no valid reply."
        place = "within" if m["at_noise_floor"] else "above"
        return (
            f"Rewording moved the pooled answers by {pct(m['gap_pct'])}, {place} the noise floor "
            f"(method {m['grammar_version']} gives no verdict)."
        )
    moved = f"rewording moved {pct(m['shift_pct'])} of decisions"
    tolerance = f"the {m['tolerance_pct']:g}% tolerance"
    if m["verdict"] == "stable":
        return f"Stable: {moved}, and at most {pct(m['shift_high_pct'])} at 95% confidence, within {tolerance}."
    if m["verdict"] == "shifted":
        return f"Shifted: {moved}, which is more than chance explains ({p_value(m['p_value'])})."
    if m["verdict"] == "invalid":
        unvaried = "the model always gave the same answer and the panel has no control"
        failed = unvaried if m["control_rule"] == "variety" else "the model failed the control"
        cause = "over half the replies were lost" if _is_mostly_lost(m) else failed
        return f"Invalid: {cause}, so this run cannot say whether wording matters."
    if m["shift_high_pct"] <= m["tolerance_pct"]:
        return f"Inconclusive: {moved}, but a mere cosmetic edit moved {pct(m['shift_null_pct'])}, beyond {tolerance}."
    return (
        f"Inconclusive: {moved}, which may be chance ({p_value(m['p_value'])}), "
        f"but up to {pct(m['shift_high_pct'])} is possible, beyond {tolerance}."
    )


def control_sentence(measurement: Measurement) -> str | None:
    m = measurement
    if m["control_rule"] is None:
        return None
    result = "passed" if m["control_passed"] else "failed"
    if m["control_rule"] == "variety":
        found = "the model gave more than one answer" if m["control_passed"] else "the model's answer never varied"
        remedy = "" if m["control_passed"] else " Add a `control` column, to show that it reads."
        return f"The panel has no control. The weaker check {result}: {found}.{remedy}"
    if m["control_pct"] is None:
        return "The control failed: too few replies gave a decision. Do the options match what the model writes?"
    did = "answered right" if m["control_rule"] == "answer_key" else "changed its answer"
    return (
        f"The control {result}: where one option is plainly right, the model {did} "
        f"{pct(m['control_pct'])} of the time, and had to exceed {pct(m['control_needed_pct'])}."
    )


def what_would_settle(measurement: Measurement) -> str | None:
    """For an inconclusive result. The size follows from the bound, if the shift stays as it is."""
    m = measurement
    if m["verdict"] != "inconclusive":
        return None
    shift, high, tolerance = (m[name] or 0 for name in ("shift_pct", "shift_high_pct", "tolerance_pct"))
    if high <= tolerance:
        return "More calls will not settle this: the model reacts to punctuation. Look at the replies to A'."
    if m["drop_bound_pct_ab"] / 2 + shift >= tolerance > shift:
        return "To settle it, lose fewer replies: each lost one counts as a moved decision."
    reps = ceil(m["n"] / m["n_items"])
    if shift >= tolerance:
        in_stages = ", or --until-decided" if m["alpha"] == float(ERROR_RATE) else ""
        return f"To settle it, ask more often (--reps {max(4, 2 * reps)}{in_stages}), or add scenarios."
    # By the bound's equation, (U - S)^2 / U falls about in proportion to the trials.
    factor = (high - shift) ** 2 / high * tolerance / (tolerance - shift) ** 2
    trials = max(m["n"] + 1, ceil(m["n"] * factor))
    return (
        f"If the shift stays as it is, about {trials:,} trials a version would settle it: "
        f"--reps {ceil(trials / m['n_items'])}, or {counted(ceil(trials / reps), 'scenario')}."
    )


def remarks(run: Run) -> Iterator[str]:
    """What a reader should know of a run, beyond its measurement."""
    if run.header["settings"]["provider"] == "fake":
        yield "These replies are synthetic: they come from the fake client, not from a model."
    if run.failed_attempts:
        yield f"{counted(run.failed_attempts, 'request')} failed on the way. None counts as an answer."
    if (looks := len(run.protocol["stages"])) > 1:
        yield f"The run ended at look {run.trials.look + 1} of {looks}, after {counted(run.replies, 'call')}."
    if run.unknown_stop_reasons:
        reasons = excerpt(", ".join(sorted(map(str, run.unknown_stop_reasons))))
        yield f"Replies with a stop reason that is not known here ({reasons}) were read as finished."


def figures(measurement: Measurement) -> list[Figure]:
    """The five pooled figures."""
    m = measurement
    interval = f"95% interval {pct(m['ci_low_pct'])} to {pct(m['ci_high_pct'])}; " if m["gap_pct"] is not None else ""
    is_biased = interval and m["stability_pct"] > m["ci_high_pct"]
    reading = "too low here, as resampling only widens so small a gap" if is_biased else "100 minus the A-B gap"
    return [
        Figure("stability", pct(m["stability_pct"]), interval + reading),
        Figure("noise floor", pct(m["null_floor_pct"]), "the gap that chance alone would give"),
        Figure("cosmetic edit  A-A'", pct(m["gap_null_pct"]), "only punctuation changed; should be near 0"),
        Figure("reworded  A-B", pct(m["gap_pct"]), "same meaning, other words; opposite flips cancel here"),
        Figure("different  A-C", pct(m["gap_positive_pct"]), "the facts changed; answers should move"),
    ]


def answers(options: list[str], cell: list[int]) -> str:
    """
    >>> answers(["yes", "no"], [2, 0, 1])
    'yes x2, lost x1'
    """
    return ", ".join(f"{name} x{count}" for name, count in zip([*options, "lost"], cell, strict=True) if count)


def moves(options: list[str], tally: Tally) -> list[Move]:
    """The scenarios whose answers to A and B differ, the largest gap first."""
    found = [
        Move(scenario_id, moved, answers(options, cells["A"]), answers(options, cells["B"]))
        for scenario_id, cells in tally["scenarios"].items()
        if "A" in cells and "B" in cells and cells["A"] != cells["B"]
        if (moved := gap(cells["A"][:-1], cells["B"][:-1]))
    ]
    return sorted(found, key=lambda move: -float(move.gap))


def losses(measurement: Measurement) -> list[str]:
    by_cause = {
        cause: {version: counts[cause] for version, counts in measurement["outcomes"].items() if counts[cause]}
        for cause in LOSSES
    }
    return [
        f"{sum(where.values()):,} {cause}: {LOSSES[cause]} "
        f"({', '.join(f'{count:,} in {VERSION_LETTERS[version]}' for version, count in where.items())})"
        for cause, where in by_cause.items()
        if where
    ]


def _is_mostly_lost(measurement: Measurement) -> bool:
    asked: int = sum(sum(counts.values()) for counts in measurement["outcomes"].values())
    valid: int = sum(measurement["n_valid"].values())
    return 2 * valid < asked
