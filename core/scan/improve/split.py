"""Which cases are searched on and which are held out, and how the calls are shared between the two."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any, NamedTuple

from core.common.errors import UserError
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.methods.scan.prompts import cell_text
from core.methods.scan.records import ScanCase, ScanProtocol

LEAST_CASES = 30  # on each side
NEAR_COPY = 0.7  # of two texts' words are shared
MOST_SHARING = 0.1  # of the cases: a text that more of them have, such as `Yes`, tells of no one case
MOST_SURVEYED = 40
CALLS_A_PROOF = 12  # of one held-out case: in each of two scans three calls, and up to three to check a flip
LEAST_CALLS_A_PROMPT = 30  # in the race
_WORD = re.compile(r"(?=\w)[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces to go by


class Split(NamedTuple):
    surveyed: list[ScanCase]  # the only ones that a candidate may show, so they are never scored
    raced: list[ScanCase]
    held_out: list[ScanCase]
    race_calls: int


def plain(text: str) -> str:
    """Return what near copies of a text share: its words, without case, accents or punctuation.

    >>> plain("  Où est my PARCEL?!")
    'ou est my parcel'
    """
    letters = (each for each in unicodedata.normalize("NFKD", text).casefold() if not unicodedata.combining(each))
    return " ".join(_WORD.findall("".join(letters)))


def _cells(case: ScanCase, protocol: ScanProtocol) -> list[Any]:
    return [*(case["columns"][name] for name in protocol["text_columns"]), *case.get("choices", ())]


def own_text(case: ScanCase, protocol: ScanProtocol) -> str:
    return plain(cell_text(_cells(case, protocol)))


def holds(prompt: str, text: str) -> bool:
    """Return whether a plain prompt holds a plain text."""
    return f" {text} " in f" {prompt} "


def not_shown_in(prompt: str, cases: Sequence[ScanCase], protocol: ScanProtocol) -> list[ScanCase]:
    """Return the cases of which a prompt holds no text column or choice, nor a near copy of one."""

    def texts_of(case: ScanCase) -> set[str]:
        return {plain(cell_text(cell)) for cell in _cells(case, protocol)} - {""}

    distinct = {frozenset(texts_of(case)) for case in protocol["scenarios"]}
    sharing = Counter(text for texts in distinct for text in texts)
    # Cases that are written to one pattern are all near copies of each other, unless its words are set aside.
    uses = Counter(word for texts in distinct for word in {*" ".join(texts).split()})
    pattern = {word for word, count in uses.items() if 2 * count > len(distinct)}
    held = _nearly_held(plain(prompt), _nearly_held(plain(prompt), sharing, set()), pattern)
    telling = {text for text in held if sharing[text] <= MOST_SHARING * len(distinct)}

    def is_shown(texts: set[str]) -> bool:
        return bool(texts) and (texts <= held or not texts.isdisjoint(telling))

    return [case for case in cases if not is_shown(texts_of(case))]


def _nearly_held(prompt: str, texts: Iterable[str], ignored: set[str]) -> set[str]:
    """Return the plain texts of which a plain prompt holds a near copy, if neither had the ignored words."""

    def words_of(text: str) -> list[str]:
        return [word for word in text.split() if word not in ignored]

    words = words_of(prompt)
    places: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        places.setdefault(word, []).append(place)
    return {text for text in texts if not (own := words_of(text)) or _has_near_copy(words, places, own)}


def _has_near_copy(words: list[str], places: dict[str, list[int]], text: list[str]) -> bool:
    """Return whether some stretch of a prompt's words is a near copy of a text."""
    own, longest = set(text), int(len(text) / NEAR_COPY)
    # A near copy cannot lack all of the rarest words, so it is enough to look around those.
    rarest = sorted(own, key=lambda word: len(places.get(word, ())))[: int((1 - NEAR_COPY) * len(own)) + 1]
    anchors = [place for word in rarest for place in places.get(word, ())]
    for start in {max(0, place - back) for place in anchors for back in range(longest)}:
        shared: set[str] = set()
        others: set[str] = set()
        for word in words[start : start + longest]:
            (shared if word in own else others).add(word)
            needed = NEAR_COPY * (len(own) + len(others))
            if len(shared) >= needed:
                return True
            if not shared or needed > len(own):
                break
    return False


def without_near_copies(cases: list[ScanCase], others: list[ScanCase], protocol: ScanProtocol) -> list[ScanCase]:
    """Return the cases that are not much like any of the others. An example gives its near copy's answer away."""
    known = [{*own_text(case, protocol).split()} for case in others]
    worded = ((case, {*own_text(case, protocol).split()}) for case in cases)
    return [case for case, own in worded if all(len(own & each) < NEAR_COPY * len(own | each) for each in known)]


def split(protocol: ScanProtocol, prompts: Sequence[str], rewrites: int, calls: int) -> Split:
    """Divide the labelled cases by a hash of their own text, each with one edit. `prompts` are the user's own."""
    labelled = [case for case in protocol["scenarios"] if "label" in case]
    if not labelled:
        raise UserError("`improve` needs the right answers. Add a `label` column, or name yours with --label.")
    searched: dict[str, ScanCase] = {}
    held_out: dict[str, ScanCase] = {}
    for case in not_shown_in("\n".join(prompts), labelled, protocol):
        text = own_text(case, protocol)
        side = held_out if int(digest(["held out", text]), 16) % 2 else searched
        side.setdefault(text, _with_one_edit(case, digest([protocol["seed"], text])))
    if left_out := len(labelled) - len(searched) - len(held_out):
        note(f"Left out, since another row or a prompt holds the same words: {counted(left_out, 'case')}.")
    if (lacking := LEAST_CASES - min(len(searched), len(held_out))) > 0:
        raise UserError(
            f"There are {counted(len(searched), 'labelled case')} to search on and {len(held_out):,} to hold out, and "
            f"each side needs {LEAST_CASES}. A hash of its text puts a case on one side, so add about {2 * lacking}."
        )
    if not any(case["variants"] for case in held_out.values()):
        raise UserError("`improve` takes only harmless edits of a case's text, and --edits leaves none.")
    cases, surveyed = [*searched.values()], min(MOST_SURVEYED, len(searched) // 3)
    fixed, least_race = 2 * surveyed + rewrites, LEAST_CALLS_A_PROMPT * max(8, len(prompts) + rewrites)
    if calls < (least := fixed + least_race + CALLS_A_PROOF * LEAST_CASES):
        raise UserError(f"A search and its proof need --max-calls {least} at least, and do better with thousands.")
    proved = min(len(held_out), ceil(calls * 2 / 3 / CALLS_A_PROOF), (calls - fixed - least_race) // CALLS_A_PROOF)
    return Split(cases[:surveyed], cases[surveyed:], [*held_out.values()], calls - fixed - CALLS_A_PROOF * proved)


def _with_one_edit(case: ScanCase, draw: str) -> ScanCase:
    """Keep one variant, drawn from those that change the case alone and leave its answer's name as it was."""
    of_text = {"columns", "group", "messages"}
    variants = [(name, each) for name, each in case["variants"].items() if "columns" in each and each.keys() <= of_text]
    edited = case.copy()
    edited["variants"] = dict([variants[int(draw, 16) % len(variants)]] if variants else [])
    return edited
