"""The View of several runs: one table, accuracy against fragility, and the cases on which they disagree."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean

from core.common.terminal import counted
from core.methods.scan.decisions import Comparer
from core.methods.seam import Asked, Case
from core.reports.case_context import context_of
from core.reports.comparison_cases import label_badges, narrowed
from core.reports.comparison_wording import NET_OF_NOISE, copies_left_out, headings, kind_name, name_of
from core.reports.view import Cases, Check, Example, Facts, Grid, Notes, Point, Scatter, Tone, Toned, Version, View
from core.reports.wording import SYNTHETIC, decisions_text, pct
from core.runs.aspects import Aspect, aspects_of, parts_of
from core.runs.changed_cases import disagree, is_mostly_right
from core.runs.comparison import Ranked
from core.runs.questions import ACCURACY, FRAGILITY
from core.runs.spending import money


def ranking_view(ranked: list[Ranked]) -> View:
    cases = len(ranked[0].contender.cases)
    titles = [f"{number}. {each.name}" for number, each in enumerate(ranked, 1)]
    unbeaten = [title for title, each in zip(titles, ranked, strict=True) if not _is_beaten(each)]
    if len(unbeaten) == len(ranked):
        finding = f"No run is shown worse than another, on {counted(cases, 'case')}."
    elif unbeaten:
        finding = f"Not shown worse than any other run, on {counted(cases, 'case')}: {'; '.join(unbeaten)}."
    else:
        finding = f"Each run is invalid, or worse than another in some way, on {counted(cases, 'case')}."
    note = "Only the differences that the tests support are marked, with at most 5% false alarms over the table."
    if any(found.tested_pct[1] != found.after_pct for each in ranked for found in each.figures):
        note += f" {NET_OF_NOISE}"
    remarks = copies_left_out(ranked[0].copies)
    remarks += (f"{each.name}: {SYNTHETIC}" for each in ranked if each.contender.run.is_fake)
    if left_out := ", ".join(ranked[0].terms.left_out):
        remarks.append(f"Not every run has these fields, so they are not compared: {left_out}.")
    columns = headings([each.name for each in ranked])
    points = [point for title, each in zip(titles, ranked, strict=True) for point in _point(title, each)]
    folders = [(str(number), str(each.contender.run.folder)) for number, each in enumerate(ranked, 1)]
    return View(
        "comparison",
        f"{len(ranked)} runs, on the {counted(cases, 'case')} that all have",
        None,
        "plain",
        f"{len(ranked)} runs side by side",
        finding,
        remarks,
        sections=[
            Notes("The runs", [] if columns == titles else titles),
            Grid("", ["", *columns], [*_rows(ranked)], note=note),
            Scatter("Accuracy against fragility", "flips, mean over the edits (%)", "accuracy (%)", points),
            _disputes(ranked),
        ],
        details=[Facts("Their folders", folders)],
        checks=[*map(_check, ranked)],
        name=f"ranking on {ranked[0].contender.run.protocol['protocol_id']}",
    )


def _rows(ranked: list[Ranked]) -> Iterator[list[str | Toned]]:
    yield ["verdict", *(each.contender.run.measurement["verdict"] or "n/a" for each in ranked)]
    questions = {found.key: found for each in ranked for found in each.figures}
    steady_fields = []  # they come last, since a short format cuts a long table
    for key, question in questions.items():
        row = [name_of(question), *(_cell(each, key) for each in ranked)]
        if not question.field or any(key in each.worse_than for each in ranked):
            yield row
        elif question.topic != FRAGILITY:
            steady_fields.append(row)
    yield ["noise: asked again", *(pct(_noise(each)) for each in ranked)]
    contenders = [each.contender for each in ranked]
    yield ["calls", *(f"{each.run.replies - each.run.reused.total():,}" for each in contenders)]
    if any(each.run.usage.calls for each in contenders):
        yield ["tokens", *(f"{each.run.usage.input_tokens + each.run.usage.output_tokens:,}" for each in contenders)]
    yield ["cost", *("n/a" if each.cost is None else money(each.cost) for each in contenders)]
    yield ["median call", *("n/a" if each.median_ms is None else f"{each.median_ms:,.0f} ms" for each in contenders)]
    yield from steady_fields


def _cell(ranked: Ranked, key: tuple[str, str, str]) -> str | Toned:
    figure = pct(next((found.tested_pct[1] for found in ranked.figures if found.key == key), None))
    better = ", ".join(str(place + 1) for place in sorted(ranked.worse_than.get(key, ())))
    return Toned(f"(worse than {better}) {figure}", "bad") if better else figure


def _noise(ranked: Ranked) -> float | None:
    """Return how often two replies to one original differ."""
    differs = Comparer(ranked.terms.comparing).differs
    repeated = [case.original.decisions for case in ranked.contender.cases if len(case.original.decisions) > 1]
    shares = [fmean(differs(*two) for two in combinations(decisions, 2)) for decisions in repeated]
    return 100 * fmean(shares) if shares else None


def _point(title: str, ranked: Ranked) -> Iterator[Point]:
    def figures(topic: str) -> list[float]:
        return [found.tested_pct[1] or 0 for found in ranked.figures if found.topic == topic and not found.field]

    if figures(FRAGILITY) and figures(ACCURACY):
        yield Point(title, fmean(figures(FRAGILITY)), figures(ACCURACY)[0], "bad" if _is_beaten(ranked) else "good")


def _disputes(ranked: list[Ranked]) -> Cases:
    """Return the cases on which the runs disagree, first those that show why one of them is worse."""
    comparer = Comparer(ranked[0].terms.comparing)
    aspects = aspects_of((case for each in ranked for case in each.contender.cases), comparer, ranked[0].terms.left_out)
    faults = [found for each in ranked for found in each.figures if found.key in each.worse_than]
    telling = {(found.name if found.topic == FRAGILITY else "original", found.field) for found in faults}
    disputes = []
    for cases in zip(*(each.contender.cases for each in ranked), strict=True):
        if disputed := _disputed_versions(cases, parts_of(aspects)):
            told = ((name, [each]) for name in disputed for each in disputed[name] if (name, each.field) in telling)
            fault = next(told, None)
            name, moved = fault or next(iter(disputed.items()))
            disputes.append((fault is None, "original" in disputed, _example(cases, name, moved)))
    disputes.sort(key=lambda dispute: dispute[0])
    title = f"They disagree on {counted(len(disputes), 'case')}"
    if only_edited := sum(not on_original for _, on_original, _ in disputes):
        title += f", {only_edited:,} of them only under an edit"
    return Cases(f"{title}:", [example for _, _, example in disputes])


def _disputed_versions(cases: Sequence[Case], aspects: Sequence[Aspect]) -> dict[str, list[Aspect]]:
    """Return the original and each edit on which two of the runs disagree, with the aspects in which they do."""
    found = {}
    for name in ("original", *cases[0].edits):
        if all(name in case.versions for case in cases):
            twos = list(combinations((case.versions[name] for case in cases), 2))
            if moved := [aspect for aspect in aspects if any(disagree(*two, aspect) for two in twos)]:
                found[name] = moved
    return found


def _example(cases: Sequence[Case], name: str, moved: list[Aspect]) -> Example:
    """Return a case with what each run made of one of its versions."""
    label = next((case.label for case in reversed(cases) if case.label is not None), None)
    comparer, fields = moved[0].comparer, [aspect.field for aspect in moved if aspect.field]
    asked = [case.versions[name] for case in cases]

    def decided(place: int, version: Asked) -> Version:
        marks = [is_mostly_right(version, label, aspect) for aspect in moved if aspect.of_label(label)]
        tone: Tone = "plain" if not marks else "good" if all(marks) else "bad"
        decisions = decisions_text(tuple(narrowed(version, fields, comparer).decisions))
        own_text = "" if version.text == asked[0].text else version.text  # another seed draws other edits
        return Version(f"run {place + 1}", own_text, decisions, tone, is_edit=bool(own_text))

    runs = [decided(place, version) for place, version in enumerate(asked)]
    outcome = "; ".join(f"{version.name}: {version.decisions}" for version in runs)
    texts = [Version("original", cases[0].original.text, "")]
    if name != "original":
        texts.append(Version(kind_name(name), asked[0].text, "", is_edit=True))
        outcome = f"{kind_name(name)}, {outcome}"
    context = context_of(cases[0], texts[0].text)
    return Example(cases[0].id, outcome, [*texts, *runs], label_badges(label, fields, comparer), context)


def _check(ranked: Ranked) -> Check:
    faults = ["its run is invalid"] if ranked.contender.run.is_invalid else []
    faults += (f"worse in {name_of(each)}" for each in ranked.figures if each.key in ranked.worse_than)
    return Check(ranked.name, "failure" if faults else "passed", "; ".join(faults))


def _is_beaten(ranked: Ranked) -> bool:
    return bool(ranked.worse_than) or ranked.contender.run.is_invalid
