"""Whether runs have enough in common to be compared. A gate would pass whatever became of the rest."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from sys import intern

from core.common.errors import UserError
from core.common.terminal import counted, excerpt
from core.measure.text import fold
from core.methods.scan.decisions import Comparer
from core.methods.scan.trials import scan_trials
from core.methods.scan.values import general, is_under
from core.methods.seam import Case
from core.runs.aspects import Aspect, aspects_of, fields_of, parts_of
from core.runs.lost_decisions import FEWEST_CASES
from core.runs.pairing import Pair
from core.runs.run import Run, reply_id

Shared = Sequence[tuple[Case, Case]]  # the cases that both runs asked
SMALLEST_SAMPLE = 30
_NEW_BASELINE = "If that is what you want, make the later run your baseline."


def require_cases(baseline: Sequence[Case], cases: Sequence[Case], later: Run, shared: Shared) -> None:
    """Raise UserError if the later run's file lacks over half of the baseline's cases, or all of one label."""
    kept = {old.id: new for old, new in shared}
    due = baseline if later.method.asks_panels else _sampled(baseline, cases, later, kept)
    if 2 * (found := sum(case.id in kept for case in due)) < len(due):
        remedy = "Run both on one file"
        if not later.method.asks_panels:
            remedy += f"; a part of it must be drawn with --cases {SMALLEST_SAMPLE} or more, and the same --sample"
        raise UserError(
            f"Not compared: a different panel. Only {found:,} of {counted(len(due), 'case')} of the earlier run are "
            f"in the later, with the same texts. {remedy}."
        )
    aspects = aspects_of(cases, Comparer(later.trials.comparing))
    # Where answers come from no list, most labels belong to one case, which may be removed like any other.
    fewest = 1 if later.protocol["options"] and len(aspects) == 1 else FEWEST_CASES
    if lost := [label for aspect in parts_of(aspects) for label in _lost_labels(due, kept, aspect, fewest)]:
        raise UserError(f"Not compared: the later run has no case left with the label {_listed(lost)}. {_NEW_BASELINE}")


def dropped_kinds(shared: Shared, cases: Sequence[Case], later: Run) -> list[str]:
    """Return a caveat on the kinds of edit that a later panel did not ask. Of a scan, raise it as a UserError."""
    if not (dropped := kinds_of(old for old, _ in shared) - kinds_of(cases)):
        return []
    if later.method.asks_panels:
        return [f"The later run did not ask these edits, so they are not compared: {_listed(dropped)}."]
    raise UserError(
        f"Not compared: the later scan did not ask these edits of the earlier one: {_listed(dropped)}. "
        f"Scan again with the earlier one's --edits. {_NEW_BASELINE}"
    )


def require_fields(later: Run, cases: Sequence[Case], baseline: Sequence[Case], comparer: Comparer) -> None:
    """Raise UserError if the later run's decisions lack a field that the baseline compared."""
    if dropped := fields_not_in(later, cases, baseline, comparer):
        raise UserError(
            f"Not compared: the later scan's decisions lack {_listed(dropped)}, which the earlier one compared. "
            f"Either --decision-field or --ignore leaves that out, or the model no longer gives it. {_NEW_BASELINE}"
        )


def fields_not_in(other: Run, others: Sequence[Case], cases: Sequence[Case], comparer: Comparer) -> list[str]:
    """Return the fields of some cases that another run did not compare.

    A field that few cases have, such as one tool's argument, may also just come and go: that is a change of decision.
    """
    if other.method.asks_panels or other.is_invalid:  # the latter may have no decision at all
        return []
    here, there = fields_of(cases, comparer), fields_of(others, comparer)
    ignored = other.figures.get("ignored", ())
    lacking = [name for name in sorted(here) if name not in there]
    if len(there) == 1 and sum(here[name] for name in lacking) >= FEWEST_CASES:  # it read plain decisions
        return lacking
    return [name for name in lacking if name in ignored or 2 * here[name] > len(cases)]


def fields_unseen_by(baseline: Run, olds: Sequence[Case], cases: Sequence[Case], comparer: Comparer) -> list[str]:
    """Return the later cases' fields that the baseline could not have had. Any other that it lacks was empty in it."""
    if baseline.method.asks_panels or baseline.is_invalid:
        return []
    new = unnamed_by_labels(fields_of(cases, comparer).keys() - fields_of(olds, comparer).keys(), olds, comparer)
    decisions = {decision for case in olds for decision in case.original.decisions if decision}
    deciding = scan_trials(baseline.trials).protocol["deciding"]
    are_plain = all(comparer.fields(each) == {comparer.comparing.field: each} for each in decisions)
    if are_plain and not (deciding["tools"] and deciding["form"] == "whole"):  # a call without arguments is plain too
        return new

    def is_among(name: str, paths: Iterable[str]) -> bool:
        return any(is_under(general(name), general(path)) for path in paths)

    only, ignored = deciding["only"], [*deciding["ignore"], *baseline.figures.get("ignored", ())]
    return [name for name in new if is_among(name, ignored) or (only and not is_among(name, only))]


def unnamed_by_labels(fields: Iterable[str], cases: Iterable[Case], comparer: Comparer) -> list[str]:
    """Return the fields that no label of a run names. One that a label names was looked at, even if never given."""
    named = {fold(name) for label in {case.label for case in cases} for name in comparer.fields(label)}
    return sorted(field for field in fields if not any(is_under(fold(field), name) for name in named))


def require_replies(shared: Sequence[Sequence[Case]], pairs: Sequence[Pair], comparer: Comparer) -> None:
    """Raise UserError if the baseline's absent replies cost over half of the cases, or of a label, decision or edit."""
    aspects = parts_of(aspects_of((old for old, _ in shared), comparer))
    compared = {pair.later.id: pair.later for pair in pairs}
    due: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for old, new in shared:
        groups = ["in all", *_classes(old, aspects)]
        edits = {kind: f"under the edit {kind}" for kind in old.edits if kind in new.edits}
        due.update([*groups, *edits.values()])
        if new.id in compared:
            lost.update(edits[kind] for kind in edits if kind not in compared[new.id].edits)
        else:
            lost.update([*groups, *edits.values()])
    for group, size in due.items():
        if size >= FEWEST_CASES and 2 * lost[group] > size:
            raise UserError(
                f"Not compared: the earlier run lacks replies to {lost[group]:,} of {counted(size, 'case')} "
                f"{excerpt(group, 100)}, so a loss there would pass. Make the baseline again."
            )


def own_verdicts(later: Run, fields: Iterable[str]) -> Iterator[str]:
    """Yield what the later scan itself found of each field that the gate leaves out."""
    for field in fields:
        kinds = later.figures["edits"].values()
        if any(kind["verdict"] == "shifted" and field in kind["shown_fields"] for kind in kinds):
            verdict = "shifted"
        elif not any(kind["fields"].get(field, {}).get("flips") for kind in kinds):
            verdict = "without a flip"
        else:
            verdict = f"flipping in some cases, and is {later.figures['verdict']} as a whole"
        yield f"The later scan itself finds the field {excerpt(field, 60)} {verdict}."


def require_half(shared: int, sizes: Iterable[int]) -> None:
    """Refuse runs, of so many cases each, that share under half of them."""
    fewest = min(sizes)
    if 2 * shared < fewest or not shared:
        raise UserError(
            f"Not compared: a different panel. Only {shared:,} of {counted(fewest, 'case')} are in every run, with the "
            "same texts. Run each model on one file, and with --cases or --until-decided, on one --sample."
        )


def without_copies(runs: Sequence[Run], shared: Sequence[Sequence[Case]], sizes: Iterable[int]) -> list[Sequence[Case]]:
    """Return the matched cases, each as every run has it, but for those to which two runs share a reply."""
    copied = _cases_with_shared_replies(runs)
    fresh = [alike for alike in shared if not any(case.id in ids for case, ids in zip(alike, copied, strict=True))]
    if len(fresh) < len(shared) and 2 * len(fresh) < min(sizes):
        raise UserError(
            f"Not compared: the runs share their replies to {len(shared) - len(fresh):,} of "
            f"{counted(len(shared), 'case')}, and a reply always agrees with itself. Make one of them without --reuse."
        )
    return fresh


def kinds_of(cases: Iterable[Case]) -> set[str]:
    return {kind for case in cases for kind in case.edits}


def _sampled(baseline: Sequence[Case], cases: Sequence[Case], later: Run, kept: dict[str, Case]) -> Sequence[Case]:
    """Return the baseline's cases as far as the later scan got.

    Scans take a file's cases in one shuffled order, and --cases and --until-decided stop somewhere in it. So a sample
    has the baseline's first cases, whereas a file that was cut lacks some everywhere.
    """
    if later.trials.looks > 1:  # past its last look, it asks only the cases that a rare edit fits
        cases = cases[: max(Counter(kind for case in cases for kind in case.edits).values(), default=0)]
    reached = {case.id for case in cases}
    places = [place for place, case in enumerate(baseline) if case.id in kept and kept[case.id].id in reached]
    return baseline[: places[-1] + 1] if len(places) >= SMALLEST_SAMPLE else baseline


def _lost_labels(baseline: Sequence[Case], kept: dict[str, Case], aspect: Aspect, fewest: int) -> list[str]:
    """Return the labels whose every case is gone, or now has another of the old labels. A renamed one is not lost."""

    def wanted(case: Case) -> Hashable:
        named = aspect.of_label(case.label)
        return named.value(case.label) if named else None

    sizes = Counter(value for value in map(wanted, baseline) if value is not None)
    labels = {wanted(case): case.label for case in baseline}
    for case in baseline:
        if case.id in kept and ((now := wanted(kept[case.id])) == wanted(case) or now not in sizes):
            labels.pop(wanted(case), None)
    lost = ((label, aspect.of_label(label)) for value, label in labels.items() if sizes[value] >= fewest)
    return [aspect.comparer.spelled(label, [named.field] if named.field else ()) for label, named in lost if named]


def _classes(case: Case, aspects: Iterable[Aspect]) -> Iterator[str]:
    """Yield, in words, what a case's label wants in each aspect, or failing that, what was first decided."""
    for aspect in aspects:
        named, given = aspect.of_label(case.label), next(filter(None, case.original.decisions), None)
        where = f" in {aspect.field}" if aspect.field else ""
        if case.label and named:
            yield f"with the label {named.spelled(case.label)}{where}"
        elif given and aspect.value(given) is not None:
            yield f"with the decision {aspect.spelled(given)}{where}"


def _listed(names: Iterable[str]) -> str:
    return excerpt(", ".join(sorted(names)), 200)


def _cases_with_shared_replies(runs: Sequence[Run]) -> list[set[str]]:
    """Return, for each run, the ids of its cases that have a reply which another of the runs has too."""
    found: list[set[str]] = [set() for _ in runs]
    # A run that was copied while unfinished, and resumed twice, shares its beginning.
    if not any(one.reused or other.reused or one.tag == other.tag for one, other in combinations(runs, 2)):
        return found
    firsts: dict[int, tuple[int, str]] = {}  # by reply: the place of the first run that has it, and its case there
    for place, run in enumerate(runs):
        for trial in run.stored_trials():
            first, case_id = firsts.setdefault(hash(reply_id(trial)), (place, intern(trial["scenario_id"])))
            if runs[first].head != run.head:  # one run that is given twice has a caveat of its own
                found[first].add(case_id)
                found[place].add(trial["scenario_id"])
    return found
