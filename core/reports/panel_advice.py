"""What to do next after a panel's verdict."""

from collections.abc import Iterator
from math import ceil

from core.common.terminal import counted
from core.measure.schema import Measurement
from core.measure.verdict import ERROR_RATE
from core.reports.panel_wording import asked, is_mostly_lost, lost_replies

_PROVE_THE_FIX = "Then run it again, and `llm-archive compare OLD NEW` shows whether that helped."


def next_steps(measurement: Measurement) -> Iterator[str]:
    m = measurement
    if m["verdict"] is None:
        yield "For a verdict, make the protocol anew from its cases, with `llm-archive panel`."
    elif m["verdict"] == "stable":
        if m["shift_pct"]:
            yield "Read the scenarios that moved: the tolerance allows a few."
        yield "This covers these rewordings only. `llm-archive scan` tries typos, case, padding and more."
    elif m["verdict"] == "shifted":
        yield "Read the scenarios that moved. If a rewording changes the meaning, mend the row."
        yield f"If not, state the rule in the prompt, or try another model. {_PROVE_THE_FIX}"
    elif m["verdict"] == "inconclusive":
        yield _what_would_settle(m)
    elif is_mostly_lost(m):
        yield "Read the replies (`--html` shows them), and make the prompt ask for one of the options."
    elif m["control_rule"] == "variety":
        yield "Add `control` and `control_answer` columns, or scenarios with other answers, to show that it reads."
    else:
        what = "control has one plainly right answer" if asked(m)["control"] else "label is right"
        yield f"Check that each {what}. If so, mend the prompt or try another model."


def _what_would_settle(measurement: Measurement) -> str:
    """Return the advice for an inconclusive result. The size follows from the bound, if the shift stays as it is."""
    m = measurement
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
