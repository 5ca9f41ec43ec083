"""The cases that changed between two runs, as cards and as CSV. Of a decision, only the fields that changed show."""

from collections import Counter
from collections.abc import Sequence

from core.common.outputs import starting_with
from core.common.spreadsheet import csv_text
from core.common.terminal import counted, excerpt
from core.methods.scan.decisions import Comparer
from core.methods.seam import Asked
from core.reports.case_context import context_of
from core.reports.comparison_wording import kind_name
from core.reports.view import Cases, Example, Tone, Toned, Version
from core.reports.wording import decisions_text
from core.runs.aspects import Aspect
from core.runs.changed_cases import MENDED, MOVED, WENT_WRONG, ChangedCase, ChangedVersion
from core.runs.comparison import Comparison

CHANGES_CSV = starting_with("list of changed decisions", "id,version,earlier,later")
_TONES: dict[str, Tone] = {WENT_WRONG: "bad", MENDED: "good", MOVED: "warn"}


def changed_section(found: Comparison) -> Cases:
    """Return the changed cases, under a title whose counts add up to the change in accuracy."""
    changed = found.judgement.changed
    title = f"Decisions changed in {len(changed):,} of {counted(found.judgement.cases, 'case')}"
    originals = Counter(case.effect for case in changed if case.kinds[0] == "original")
    parts = [f"{originals[effect]:,} went from {effect}" for effect in (WENT_WRONG, MENDED) if originals[effect]]
    if only_edited := sum("original" not in case.kinds for case in changed):
        parts.append(f"{only_edited:,} changed only under an edit")
    if parts:
        title += f": {', '.join(parts)}"
    return Cases(f"{title} (earlier -> later):", [*map(_example, changed)])


def changes_csv(found: Comparison) -> str:
    rows = (
        (case.pair.later.id, version.kind, *_decided(case, version), version.effect)
        for case in found.judgement.changed
        for version in case.versions
    )
    return csv_text([("id", "version", "earlier", "later", "case_went"), *rows])


def changed_versions(case: ChangedCase) -> list[tuple[str, Asked, Asked]]:
    """Return the name of each version that changed, and what each run made of it."""
    return [(version.kind, *_narrowed(case, version)) for version in case.versions]


def narrowed(asked: Asked, fields: Sequence[str], comparer: Comparer) -> Asked:
    """Return a version with its decisions spelled for a reader, with only those fields if any are named."""
    return asked._replace(decisions=[each and comparer.spelled(each, fields) for each in asked.decisions])


def label_badges(label: str | None, fields: Sequence[str], comparer: Comparer) -> list[Toned]:
    """Return a badge with what the label wants in those fields, if it speaks of any."""
    named = [own.field for name in fields if (own := Aspect(comparer, name).of_label(label))]
    if label is None or (fields and not named):
        return []
    return [Toned(f"label: {excerpt(comparer.spelled(label, named), 80)}")]


def _narrowed(case: ChangedCase, version: ChangedVersion) -> tuple[Asked, Asked]:
    old, new = (narrowed(asked, version.fields, case.comparer) for asked in (version.earlier, version.later))
    return old, new


def _decided(case: ChangedCase, version: ChangedVersion) -> list[str]:
    return [decisions_text(tuple(asked.decisions)) for asked in _narrowed(case, version)]


def _example(case: ChangedCase) -> Example:
    """Return a card whose heading, badge and marked words all belong to the version that speaks for the case."""
    later, first = case.pair.later, case.versions[0]

    def column(version: ChangedVersion) -> Version:
        decided = " -> ".join(_decided(case, version))
        is_edit = version.kind in later.edits
        return Version(kind_name(version.kind), version.later.text, decided, _TONES[version.effect], is_edit)

    if first.kind == "original":  # no edit brought that about, so none is marked; the CSV lists them
        columns = [column(first)]
        outcome = columns[0].decisions
    else:
        same = decisions_text(tuple(narrowed(later.original, first.fields, case.comparer).decisions))
        original = next((column(each) for each in case.versions if each.kind == "original"), None)
        others = [column(version) for version in case.versions if version.kind != "original"]
        columns = [original or Version("original", later.original.text, same), *others]
        outcome = f"{others[0].name}, {others[0].decisions}"
    badges = [] if first.effect == MOVED else [Toned(first.effect, _TONES[first.effect])]
    answer = later.control_answer if first.later is later.control else later.label
    badges += label_badges(answer, first.fields, case.comparer)
    return Example(later.id, outcome, columns, badges, context_of(later, columns[0].text))
