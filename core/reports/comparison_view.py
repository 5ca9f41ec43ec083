"""The View of two runs: the gate's verdict, each question before and after, and the cases that changed."""

from collections.abc import Iterator

from core.common.junit import Check
from core.common.outputs import starting_with
from core.common.spreadsheet import csv_text
from core.common.terminal import counted
from core.methods.seam import Asked
from core.reports.view import Bar, BarChart, Cases, Example, Notes, Table, Tone, Toned, Version, View
from core.reports.wording import EDIT_NAMES, decisions_text, p_value, pct
from core.runs.changed_cases import ChangedCase
from core.runs.comparison import Comparison
from core.runs.conditions import timing_obstacles
from core.runs.gate import ACCURACY, CHANGED, FAILING, FRAGILITY, Judgement, Question
from core.runs.pairing import versions

CHANGES_CSV = starting_with("list of changed decisions", "id,version,earlier,later")
_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "same": "plain"}
_KINDS = EDIT_NAMES | {"case": "letter case"}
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
    judgement, names = found.judgement, [each.run.run_id for each in (found.earlier, found.later)]
    fails, went_wrong = judgement.verdict in FAILING, sum(each.effect == "right to wrong" for each in judgement.changed)
    title = f"Decisions changed in {len(judgement.changed):,} of {counted(judgement.cases, 'case')}"
    if went_wrong:
        title += f", and {went_wrong:,} went from right to wrong"
    return View(
        "comparison",
        f"The pair is {found.label}" + "".join(f"; {difference}" for difference in found.differences),
        judgement.verdict,
        "bad" if fails else "good",
        _HEADLINES[judgement.verdict],
        finding(judgement),
        [*_left_out(judgement), *found.caveats, _timing(found)],
        [
            Table("", ("", "cases", "earlier", "later", "", ""), [*map(_row, judgement.questions)], "<>>><<"),
            BarChart("Earlier and later", [bar for question in judgement.questions for bar in _bars(question)]),
            Cases(f"{title} (earlier -> later):", [*map(_example, judgement.changed)]),
        ],
        [_NEXT_STEPS[judgement.verdict]] if fails else [],
        [Notes("The runs", [f"earlier: {names[0]}", f"later: {names[1]}"])],
        list(_checks(judgement)),
    )


def finding(judgement: Judgement) -> str:
    """Return the verdict in a sentence, and for a pass, how large a loss it could have missed."""
    trend = "worse" if judgement.verdict in FAILING else "better"
    moved = [question for question in judgement.questions if question.trend == trend]
    told = "; ".join(map(_change, moved[:3])) + (f"; and {len(moved) - 3} more" if len(moved) > 3 else "")
    if judgement.verdict == "invalid":
        return "Invalid: the later run does not show that its model reads the question" + (told and f"; {told}") + "."
    if judgement.verdict in FAILING:
        return f"{judgement.verdict.capitalize()}: {told}."
    opening = f"Improved: {told}" if moved else f"Flat: no change was shown on {counted(judgement.cases, 'case')}"
    return f"{opening}. It could have missed {' or '.join(_missable(judgement.questions))} (95% bounds)."


def name_of(question: Question) -> str:
    if question.topic == FRAGILITY:
        return f"flips: {_KINDS.get(question.name, question.name)}"
    if question.topic == ACCURACY:
        return "accuracy" if question.name == "labels" else "accuracy on controls"
    return "changed decisions" if question.topic == CHANGED else "replies with no decision"


def changes_csv(found: Comparison) -> str:
    rows = (
        (
            case.pair.later.id,
            kind,
            decisions_text(tuple(earlier.decisions)),
            decisions_text(tuple(later.decisions)),
            case.effect,
        )
        for case in found.judgement.changed
        for kind, earlier, later in changed_versions(case)
    )
    return csv_text([("id", "version", "earlier", "later", "case_went"), *rows])


def changed_versions(case: ChangedCase) -> list[tuple[str, Asked, Asked]]:
    return [found for found in versions(case.pair) if found[0] in case.kinds]


def _change(question: Question) -> str:
    before, after = pct(question.before_pct), pct(question.after_pct)
    if question.topic == CHANGED:
        return f"{after} of the decisions are not what they were, where the model's own noise explains {before}"
    name = name_of(question).replace("flips: ", "flips under ")
    went = "rose" if (question.after_pct or 0) > (question.before_pct or 0) else "fell"
    return f"{name} {went} from {before} to {after}"


def _missable(questions: list[Question]) -> Iterator[str]:
    phrases = {
        ACCURACY: "a loss of up to {:.1f} points of accuracy",
        FRAGILITY: "up to {:.1f} points more flips under one edit",
        CHANGED: "a change in up to {:.1f}% of the decisions",
    }
    for topic, phrase in phrases.items():
        if bounds := [question.missable_pct or 0 for question in questions if question.topic == topic]:
            yield phrase.format(max(bounds))


def _row(question: Question) -> list[str | Toned]:
    before = pct(question.before_pct)
    return [
        name_of(question),
        f"{question.cases:,}",
        f"noise {before}" if question.topic == CHANGED else before,
        pct(question.after_pct),
        Toned("" if question.trend == "same" else question.trend, _TONES[question.trend]),
        "" if question.trend == "same" else p_value(question.p_value or 0),
    ]


def _bars(question: Question) -> Iterator[Bar]:
    if question.topic in (ACCURACY, FRAGILITY) and (question.before_pct or question.after_pct):
        yield Bar(f"{name_of(question)}, earlier", question.before_pct or 0)
        yield Bar(f"{name_of(question)}, later", question.after_pct or 0, tone=_TONES[question.trend])


def _example(case: ChangedCase) -> Example:
    later, changed = case.pair.later, changed_versions(case)

    def version(kind: str, old: Asked, new: Asked) -> Version:
        before, after = decisions_text(tuple(old.decisions)), decisions_text(tuple(new.decisions))
        decided = f"{before} -> {after}" if kind in case.kinds else after
        tone: Tone = "warn" if kind in case.kinds else "plain"
        return Version(_KINDS.get(kind, kind), new.text, decided, tone, kind in later.edits)

    shown = changed if case.kinds[0] == "original" else [next(versions(case.pair)), *changed]
    first = version(*changed[0])
    tone: Tone = {"right to wrong": "bad", "wrong to right": "good"}.get(case.effect, "plain")  # type: ignore[assignment]
    badges = [] if case.effect == "changed" else [Toned(case.effect, tone)]
    outcome = first.decisions if case.kinds[0] == "original" else f"{first.name}, {first.decisions}"
    return Example(later.id, outcome, [version(*each) for each in shown], badges)


def _left_out(judgement: Judgement) -> Iterator[str]:
    if any(judgement.left_out):
        earlier, later = judgement.left_out
        yield (
            f"Left out, since the other run lacks them or the earlier one got no reply: {counted(earlier, 'case')} of "
            f"the earlier run, and {later:,} of the later."
        )


def _timing(found: Comparison) -> str:
    before, after = found.earlier.median_ms, found.later.median_ms
    if before is None or after is None:
        return "Timings are not comparable, since a run's replies were collected elsewhere."
    times = f"The median call took {before:,.0f} ms, and then {after:,.0f} ms"
    obstacles = timing_obstacles(found.earlier.run, found.later.run)
    return f"{times}, but the runs differ in {' and '.join(obstacles)}." if obstacles else f"{times}."


def _checks(judgement: Judgement) -> Iterator[Check]:
    is_invalid = judgement.verdict == "invalid"
    yield Check("the later run is valid", "failure" if is_invalid else "passed", finding(judgement) * is_invalid)
    for question in judgement.questions:
        is_worse = question.trend == "worse"
        yield Check(name_of(question), "failure" if is_worse else "passed", _change(question) * is_worse)
