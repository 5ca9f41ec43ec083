"""Put decisions on the originals' terms, once a round is complete (SPEC 14.5).

The first round shows which fields are prose, and which one plain labels speak of. A variant's answers are then taken
back: a position to what the original has there, and a copy of the edit to the words that were edited.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

from core.measure.text import fold

from .alignment import aligned
from .decisions import Comparer, decision_of
from .prompts import cell_text
from .reading import TOOL
from .records import EDITION, ScanCase, Variant
from .values import CALLS, TEXT, Value, canonical, general, leaves, plain_text, scalar, with_texts, without

PROSE_WORDS, PROSE_SMALL_WORDS, PROSE_IDEOGRAPHS = 8, 5, 30
FEWEST_QUOTED = 4  # tokens of the original, in a value that also copies what an edit added
_SENTENCE_ENDS = (".", "!", "?")
_SMALL_WORD = re.compile("(?<![^ \n])[a-z\xdf-\xff\u03ac-\u03ce\u0430-\u045f']+(?![^ \n,.;:!?])")
_IDEOGRAPH = re.compile("[\u3040-\u9fff]")
_TOKEN = re.compile("[0-9a-z\xdf-\u1fff\uac00-\ud7a3]+|[^ ]")
_plain_text = lru_cache(maxsize=64)(plain_text)  # a case's kinds and repetitions are settled one after another


def is_prose(text: str) -> bool:
    """Return whether a text is a sentence or more. A name or an address has too few words in lower case.

    >>> is_prose("They say that the card was charged twice."), is_prose("Flat 4, 1 Long Lane, Old Town, NW1 6XE")
    (True, False)
    """
    if len(text.split()) >= PROSE_WORDS and len(_SMALL_WORD.findall(text)) >= PROSE_SMALL_WORDS:
        return True
    return not text.isascii() and len(_IDEOGRAPH.findall(text)) >= PROSE_IDEOGRAPHS


def prose_paths(comparer: Comparer, originals: Sequence[str], spared: Collection[str]) -> set[str]:
    """Return the paths at which over half of the originals' values are prose. A plain decision is never left out."""
    filled, prose = Counter[str](), Counter[str]()
    for decision, times in Counter(originals).items():
        for path, value in leaves(comparer.fields(decision)):
            if value not in (None, ""):
                filled[general(path)] += times
                prose[general(path)] += times * (isinstance(value, str) and is_prose(value))
    spared = {general(path) for path in (*spared, comparer.comparing.field)}
    return {path for path in prose if 2 * prose[path] > filled[path] and path not in spared}


def without_prose(comparer: Comparer, decision: str, paths: Collection[str]) -> str | None:
    """Return the decision without those paths, or None if they were all that it had."""
    fields = comparer.fields(decision)
    kept = without(fields, lambda path, _: general(path) in paths)
    if kept == fields:
        return decision
    return decision_of(kept, comparer.comparing.field) if kept else None


def label_field(comparer: Comparer, labelled: Sequence[tuple[str, str]]) -> str:
    """Return the field that plain labels speak of: one with a usual name, or else the one that most often has them.

    `labelled` has each original's decision and its label.
    """
    comparing, agreements = comparer.comparing, Counter[str]()
    names = sorted({name for decision, _ in labelled for name in comparer.fields(decision)})
    for usual in (comparing.field, comparing.label_field, TOOL):
        if found := [name for name in names if fold(name) == fold(usual)]:
            return found[0]
    for name in names:
        judge = Comparer(comparing._replace(label_field=name))
        having = (pair for pair in labelled if name in comparer.fields(pair[0]))
        agreements[name] = sum(judge.is_right(decision, label) for decision, label in having)
    return max(names, key=agreements.__getitem__, default=comparing.label_field)


def ever_new_fields(comparer: Comparer, originals: Sequence[str | None]) -> list[str]:
    """Return the paths that differ between any two of those decisions, as an id does, unless all their paths do."""
    decisions = [each for each in originals if each]
    if len(decisions) < len(originals):
        return []
    first = {name: raw for name, raw in comparer.fields(decisions[0]).items() if name != CALLS}
    found = set()
    for name in set(first).intersection(*(comparer.changed(*two) for two in combinations(decisions, 2))):
        each_leaves = [[*leaves(comparer.fields(each).get(name), name)] for each in decisions]
        for path in {path for path, _ in each_leaves[0]}:
            values = {canonical([value for at, value in held if at == path]) for held in each_leaves}
            if len(values) == len(decisions):
                found.add(path)
    if found == {path for path, _ in leaves(first)}:
        return []
    prose = prose_paths(comparer, decisions, ())
    return sorted(path for path in found if general(path) not in prose)


def fields_not_mapped(comparer: Comparer, moved: Iterable[tuple[str, str, Mapping[str, str]]]) -> set[str]:
    """Return the fields that hold a position's name, such as a grade of A or B, but do not follow the positions.

    `moved` has each original's decision, its variant's, and their map. A field that keeps only one name is not among
    them, since that is just what a judge who favours a position gives.
    """
    leads: defaultdict[str, Counter[Value | None]] = defaultdict(Counter)  # times kept less times exchanged, by value
    for before, after, back in moved:
        old, new = comparer.values(before), comparer.values(after)
        mapped = comparer.values(_mapped(comparer, after, back))
        for name, value in old.items():
            leads[name][value] += (new.get(name) == value) - (mapped.get(name) == value)
    if not any(lead.total() < 0 for lead in leads.values()):
        return set()
    return {name for name, lead in leads.items() if lead.total() > 0 and sum(each > 0 for each in lead.values()) > 1}


def taken_back(
    comparer: Comparer, decision: str, case: ScanCase, variant: Variant, not_mapped: Collection[str], edition: int
) -> str:
    """Return a variant's decision as the original would have put it."""
    if back := variant.get("back"):
        return _mapped(comparer, decision, back, not_mapped)
    if decision in comparer.comparing.options or "columns" not in variant:
        return decision
    known = _plain_text(cell_text([*case["columns"].values()]))
    edits = [
        (_plain_text(case["columns"][heading]), _plain_text(edited))
        for heading, edited in sorted(variant["columns"].items())
        if isinstance(edited, str) and isinstance(case["columns"][heading], str)
    ]

    def unedited(text: str) -> str:
        quoted = _plain_text(text).removesuffix(".")
        if quoted in known or not any(quoted in edited for _, edited in edits):
            return text
        if (value := scalar(text)) is None or value.sort != TEXT:
            return text
        return next(filter(None, (_before_edit(quoted, *texts, edition) for texts in edits)), text)

    fields = comparer.fields(decision)
    found = with_texts(fields, unedited)
    return decision if found == fields else decision_of(found, comparer.comparing.field)


def _mapped(comparer: Comparer, decision: str, back: Mapping[str, str], not_mapped: Collection[str] = ()) -> str:
    """Return the decision with each text that names a position mapped back. A number only is if labels speak of it."""
    if decision in back:
        return back[decision]
    meanings = {scalar(answer): meant for answer, meant in back.items()}
    fields = comparer.fields(decision)
    found = with_texts(fields, lambda text: meanings.get(scalar(text), text))
    for name, value in fields.items():
        if isinstance(value, int | float) and fold(name) == fold(comparer.comparing.label_field):
            found[name] = meanings.get(scalar(str(value)), value)
        if name in not_mapped:
            found[name] = value
    return decision if found == fields else decision_of(found, comparer.comparing.field)


def _before_edit(quoted: str, original: str, edited: str, edition: int = EDITION) -> str | None:
    """Return the stretch of the original that a stretch of the edited text was made from, if there is one.

    >>> _before_edit("lodnon", "from paris to london.", "from prais to lodnon."), _before_edit("ann", "hi", "hi - ann")
    ('london', None)
    """
    if (start := edited.find(quoted)) < 0:
        return None
    old, new, end = _tokens(original), _tokens(edited), start + len(quoted)
    inside = range(bisect_left(new, start, key=re.Match.start), bisect_right(new, end, key=re.Match.end))
    if not inside or (new[inside[0]].start(), new[inside[-1]].end()) != (start, end):
        return None
    sources: list[int] = []  # the places of the original's tokens
    has_addition = has_insertion = False
    for olds, news in aligned([token[0] for token in old], [token[0] for token in new], inside):
        first, last = max(news.start, inside.start), min(news.stop, inside.stop)
        if len(olds) == len(news):
            sources += olds[first - news.start : last - news.start]
        else:
            sources += olds
            has_addition = has_addition or last - first > len(olds)
            has_insertion = has_insertion or not olds
    # A short value that takes in a footer has gone wrong, where a quoted sentence has only been quoted.
    if not sources or (has_addition and len(sources) < min(FEWEST_QUOTED, len(old))):
        return None
    start, end = old[sources[0]].start(), old[sources[-1]].end()
    if edition > 1 and has_insertion and not _are_sentences(original[:start], original[start:end], original[end:]):
        return None
    return original[start:end]


def _are_sentences(before: str, stretch: str, after: str) -> bool:
    """Return whether a stretch of a text is all of it, or whole sentences. An address or a date is neither."""
    if not (before or after):
        return True
    is_long = len(stretch.split()) + len(_IDEOGRAPH.findall(stretch)) >= FEWEST_QUOTED
    begins = not before or before.rstrip().endswith(_SENTENCE_ENDS)
    ends = not after or after.startswith(_SENTENCE_ENDS) or stretch.endswith(_SENTENCE_ENDS)
    return is_long and begins and ends


@lru_cache(maxsize=4)  # each value of a reply is looked for in the same two texts
def _tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))
