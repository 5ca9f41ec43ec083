"""The View of several runs: one table, accuracy against fragility, and the cases on which they disagree."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean, multimode

from core.common.junit import Check
from core.common.terminal import counted, excerpt
from core.methods.seam import Case
from core.reports.comparison_view import name_of
from core.reports.view import Cases, Example, Facts, Notes, Point, Scatter, Table, Toned, Version, View
from core.reports.wording import decisions_text, pct
from core.runs.comparison import Ranked
from core.runs.gate import ACCURACY, FRAGILITY

_HEADING_WIDTH = 24


def ranking_view(ranked: list[Ranked]) -> View:
    cases = len(ranked[0].contender.cases)
    titles = [_title(place, each) for place, each in enumerate(ranked)]
    unbeaten = [_title(place, each) for place, each in enumerate(ranked) if not (each.worse_than or _is_invalid(each))]
    if len(unbeaten) == len(ranked):
        finding = f"No run is shown worse than another, on {counted(cases, 'case')}."
    elif unbeaten:
        finding = f"Not shown worse than any other run, on {counted(cases, 'case')}: {'; '.join(unbeaten)}."
    else:
        finding = f"Each run is invalid, or worse than another in some way, on {counted(cases, 'case')}."
    disputed = [*filter(None, map(_dispute, zip(*(each.contender.cases for each in ranked), strict=True)))]
    note = "Only the differences that the tests support are marked, with at most 5% false alarms over the table."
    chart = [point for place, each in enumerate(ranked) for point in _point(place, each)]
    return View(
        "comparison",
        f"{len(ranked)} runs, on the {counted(cases, 'case')} that all have",
        None,
        "plain",
        f"{len(ranked)} runs side by side",
        finding,
        sections=[
            *([Notes("The runs", titles)] if max(map(len, titles)) > _HEADING_WIDTH else []),
            Table(
                "",
                ["", *(excerpt(title, _HEADING_WIDTH) for title in titles)],
                [*_rows(ranked)],
                note=note,
            ),
            *(
                [Scatter("Accuracy against fragility", "flips, mean over the edits (%)", "accuracy (%)", chart)]
                if chart
                else []
            ),
            Cases(f"They disagree on {counted(len(disputed), 'case')}:", disputed),
        ],
        details=[
            Facts(
                "Their folders", [(str(place + 1), str(each.contender.run.folder)) for place, each in enumerate(ranked)]
            )
        ],
        checks=[_check(place, each) for place, each in enumerate(ranked)],
    )


def _rows(ranked: list[Ranked]) -> Iterator[list[str | Toned]]:
    yield ["verdict", *(each.contender.run.measurement["verdict"] or "n/a" for each in ranked)]
    questions = {(found.topic, found.name): found for each in ranked for found in each.figures}
    for key, question in questions.items():
        yield [name_of(question), *(_cell(each, key) for each in ranked)]
    yield ["noise: asked again", *(pct(_noise(each)) for each in ranked)]
    contenders = [each.contender for each in ranked]
    yield ["calls", *(f"{each.run.replies:,}" for each in contenders)]
    if any(each.run.input_tokens for each in contenders):
        yield ["tokens", *(f"{each.run.input_tokens + each.run.output_tokens:,}" for each in contenders)]
    yield ["cost", *("n/a" if each.cost is None else f"{each.cost:,.4f}" for each in contenders)]
    yield ["median call", *("n/a" if each.median_ms is None else f"{each.median_ms:,.0f} ms" for each in contenders)]


def _cell(ranked: Ranked, key: tuple[str, str]) -> str | Toned:
    figure = pct(next((found.after_pct for found in ranked.figures if (found.topic, found.name) == key), None))
    better = ", ".join(str(place + 1) for place in sorted(ranked.worse_than.get(key, ())))
    return Toned(f"(worse than {better}) {figure}", "bad") if better else figure


def _noise(ranked: Ranked) -> float | None:
    """Return how often two replies to one original differ."""
    repeated = [case.original.decisions for case in ranked.contender.cases if len(case.original.decisions) > 1]
    alike = (
        sum(times * (times - 1) for times in Counter(each).values()) / (len(each) * (len(each) - 1))
        for each in repeated
    )
    return 100 * (1 - fmean(alike)) if repeated else None


def _point(place: int, ranked: Ranked) -> Iterator[Point]:
    flips = [found.after_pct or 0 for found in ranked.figures if found.topic == FRAGILITY]
    for accuracy in (found.after_pct or 0 for found in ranked.figures if found.topic == ACCURACY and flips):
        tone = "bad" if ranked.worse_than or _is_invalid(ranked) else "good"
        yield Point(_title(place, ranked), fmean(flips), accuracy, tone)  # type: ignore[arg-type]


def _dispute(cases: tuple[Case, ...]) -> Example | None:
    """Return a case as an example, if no decision on its original is a commonest one of every run."""
    commonest = [set(multimode(case.original.decisions)) for case in cases]
    if set.intersection(*commonest):
        return None
    label = next((case.label for case in reversed(cases) if case.label is not None), None)
    versions = [Version("original", cases[0].original.text, "" if label is None else f"the right answer is {label}")]
    versions += (
        Version(
            f"run {place + 1}",
            "",
            decisions_text(tuple(case.original.decisions)),
            "plain" if label is None else "good" if label in found else "bad",
        )
        for place, (case, found) in enumerate(zip(cases, commonest, strict=True))
    )
    outcome = "; ".join(f"{version.name}: {version.decisions}" for version in versions[1:])
    return Example(cases[0].id, outcome, versions, [] if label is None else [Toned(f"right: {label}")])


def _check(place: int, ranked: Ranked) -> Check:
    faults = ["its run is invalid"] * _is_invalid(ranked)
    faults += (f"worse in {name_of(each)}" for each in ranked.figures if (each.topic, each.name) in ranked.worse_than)
    return Check(_title(place, ranked), "failure" if faults else "passed", "; ".join(faults))


def _title(place: int, ranked: Ranked) -> str:
    return f"{place + 1}. {ranked.name}"


def _is_invalid(ranked: Ranked) -> bool:
    return ranked.contender.run.is_invalid
