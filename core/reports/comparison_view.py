"""The View of two runs: the gate's verdict, each question before and after, and the cases that changed."""

from collections.abc import Iterator

from core.common.terminal import counted
from core.reports.comparison_cases import changed_section
from core.reports.comparison_wording import (
    NET_OF_NOISE,
    change_told,
    copies_left_out,
    finding,
    headings,
    kind_name,
    name_of,
)
from core.reports.view import Bar, BarChart, Check, Grid, Notes, Tone, Toned, View
from core.reports.wording import p_value, pct
from core.runs.comparison import Comparison
from core.runs.conditions import distinct_names, timing_obstacles
from core.runs.gate import FAILING, Judgement
from core.runs.questions import ACCURACY, CHANGED, FRAGILITY, LABEL, VANISHED, Question
from core.runs.spending import spent

_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "same": "plain"}
_HEADLINES = {
    "invalid": "The later run is invalid",
    "regressed": "The later run is worse",
    "changed": "The decisions changed",
    "improved": "The later run is better",
    "flat": "No change was shown",
}
_NEXT_STEPS = {
    "invalid": "`llm-archive report` on the later run says what is wrong with it.",
    "regressed": "Read the cases above. If the change is one that you want, make the later run your baseline.",
    "changed": "Read the cases above. With a `label` column, the gate can tell whether they are now right or wrong.",
}


def comparison_view(found: Comparison) -> View:
    judgement, runs = found.judgement, [found.earlier.run, found.later.run]
    fails, names = judgement.verdict in FAILING, headings(distinct_names(runs))
    shown = [question for question in judgement.questions if _has_row(question)]
    shown.sort(key=_is_steady_field)  # so that a short format never leaves out a row that moved for one that did not
    is_net = any(question.tested_pct != (question.before_pct, question.after_pct) for question in shown)
    verb = "has" if found.differences else "is"
    return View(
        "comparison",
        f"The pair {verb} {found.label}" + "".join(f"; {difference}" for difference in found.differences),
        judgement.verdict,
        "bad" if fails else "good",
        _HEADLINES[judgement.verdict],
        finding(judgement),
        [*_not_compared(found), *_relabelled(found), *found.caveats, _timing(found), *_spent(found)],
        [
            Grid("", ("", "cases", *names, "", ""), [*map(_row, shown)], "<>>><<", NET_OF_NOISE if is_net else ""),
            BarChart("Earlier and later", [bar for question in shown for bar in _bars(question)]),
            changed_section(found),
        ],
        [_NEXT_STEPS[judgement.verdict]] if fails else [],
        [Notes("The runs", [f"1, the earlier: {runs[0].run_id}", f"2, the later: {runs[1].run_id}"])],
        list(_checks(judgement)),
        name=f"{runs[1].protocol['protocol_id']} against its baseline",
    )


def _has_row(question: Question) -> bool:
    """Each field's flips under each kind of edit would fill a screen, so they have a row only if they moved."""
    return not (question.topic == FRAGILITY and _is_steady_field(question))


def _is_steady_field(question: Question) -> bool:
    return bool(question.field) and question.trend == "same"


def _row(question: Question) -> list[str | Toned]:
    before, after = map(pct, question.tested_pct)
    return [
        name_of(question),
        f"{question.cases:,}",
        f"noise {before}" if question.topic == CHANGED else before,
        after,
        Toned("" if question.trend == "same" else question.trend, _TONES[question.trend]),
        "" if question.trend == "same" else p_value(question.p_value or 0),
    ]


def _bars(question: Question) -> Iterator[Bar]:
    before, after = question.tested_pct
    if question.topic in (ACCURACY, LABEL, FRAGILITY) and (before or after) and not _is_steady_field(question):
        yield Bar(f"{name_of(question)}, earlier", before or 0)
        yield Bar(f"{name_of(question)}, later", after or 0, tone=_TONES[question.trend])


def _not_compared(found: Comparison) -> Iterator[str]:
    yield from copies_left_out(found.copies)
    if any(found.judgement.left_out):
        earlier, later = found.judgement.left_out
        yield (
            f"Left out, since the other run lacks them or the earlier one got no reply: {counted(earlier, 'case')} of "
            f"the earlier run, and {later:,} of the later."
        )
    if found.new_kinds:
        results = found.later.run.figures.get("edits", {})  # a panel's edits have no verdicts of their own
        kinds = (kind_name(kind) + (f" ({results[kind]['verdict']})" if results else "") for kind in found.new_kinds)
        yield f"Only the later run asked these edits, so they are not compared: {', '.join(kinds)}."
    if found.terms.left_out:
        fields = ", ".join(found.terms.left_out)
        yield f"The earlier run did not look at these fields, so they are not compared: {fields}."


def _relabelled(found: Comparison) -> Iterator[str]:
    if found.judgement.relabelled:
        own = pct(found.earlier.accuracy_pct)
        yield (
            f"The labels changed in {counted(found.judgement.relabelled, 'case')}. By its own labels, the earlier run "
            f"scored {own}."
        )


def _spent(found: Comparison) -> list[str]:
    told = {"earlier": spent(found.earlier.run), "later": spent(found.later.run)}
    return [f"The {name} run spent {amount}." for name, amount in told.items() if amount]


def _timing(found: Comparison) -> str:
    before, after = found.earlier.median_ms, found.later.median_ms
    if before is None or after is None:
        return "Timings are not comparable, since a run's replies were collected elsewhere, or reused."
    times = f"The median call took {before:,.0f} ms, and then {after:,.0f} ms"
    obstacles = timing_obstacles(found.earlier.run, found.later.run)
    return f"{times}, but the runs differ in {' and '.join(obstacles)}." if obstacles else f"{times}."


def _checks(judgement: Judgement) -> Iterator[Check]:
    """Yield the checks. Single labels and decisions share one, so that every build has the same names."""
    invalid = [finding(judgement)] if judgement.verdict == "invalid" else []
    faults = {"the later run is valid": invalid, "no label or decision is lost": []}
    for question in judgement.questions:
        name = "no label or decision is lost" if question.topic in (LABEL, VANISHED) else name_of(question)
        faults.setdefault(name, [])
        if question.trend == "worse":
            faults[name].append(change_told(question))
    for name, found in faults.items():
        yield Check(name, "failure" if found else "passed", "; ".join(found))
