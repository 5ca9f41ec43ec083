"""Which cases are searched on and which are held out, and how the calls are shared between the two."""

import re
import unicodedata
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from core.common.errors import UserError
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.methods.scan.prompts import cell_text
from core.methods.scan.records import ScanCase, ScanProtocol

LEAST_CASES = 30  # on each side
NEAR_COPY = 0.7  # of two texts' words are shared
MOST_SURVEYED = 40
CALLS_A_PROOF = 12  # of one held-out case: in each of two scans three calls, and up to three to check a flip
LEAST_CALLS_A_PROMPT = 30  # in the race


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
    return " ".join(re.findall(r"[^\W_]+", "".join(letters)))


def own_text(case: ScanCase, protocol: ScanProtocol) -> str:
    return plain(cell_text([*(case["columns"][name] for name in protocol["text_columns"]), *case.get("choices", ())]))


def holds(prompt: str, text: str) -> bool:
    """Return whether a plain prompt holds a plain text."""
    return f" {text} " in f" {prompt} "


def without_near_copies(cases: list[ScanCase], others: list[ScanCase], protocol: ScanProtocol) -> list[ScanCase]:
    """Return the cases that are not much like any of the others. An example gives its near copy's answer away."""
    known = [{*own_text(case, protocol).split()} for case in others]
    worded = ((case, {*own_text(case, protocol).split()}) for case in cases)
    return [case for case, own in worded if all(len(own & each) < NEAR_COPY * len(own | each) for each in known)]


def split(protocol: ScanProtocol, prompts: Sequence[str], rewrites: int, calls: int) -> Split:
    """Divide the labelled cases by a hash of their own text, each with one edit. `prompts` are the user's own."""
    labelled, shown = [case for case in protocol["scenarios"] if "label" in case], [*map(plain, prompts)]
    if not labelled:
        raise UserError("`improve` needs the right answers. Add a `label` column, or name yours with --label.")
    searched: dict[str, ScanCase] = {}
    held_out: dict[str, ScanCase] = {}
    for case in labelled:
        text = own_text(case, protocol)
        if not any(holds(prompt, text) for prompt in shown):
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
    variants = [each for each in case["variants"].items() if each[1].keys() <= {"columns", "group"}]
    edited = case.copy()
    edited["variants"] = dict([variants[int(draw, 16) % len(variants)]] if variants else [])
    return edited
