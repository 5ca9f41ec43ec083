"""The subject of `scan --fake`: a keyword matcher that has learnt the scan's own cases. It is synthetic."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import cast
from zlib import crc32

from core.common.errors import UserError
from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.scan.prompts import LETTERS, Prompts, choices_of, variant_of
from core.methods.scan.records import ORIGINAL, ScanProtocol
from core.subjects.fake_client import scripted_subject
from core.subjects.subject import Subject

Answering = Callable[[Meta], str]

# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{4,}"  # slow to compile, so left until its first use
# Its weaknesses are invented.
_DISTRACTING = ("dots for bullets", "headings in capitals")  # under these layouts, the router reads half of a text
# The percentage of cases in which it follows a kind, or one group of a kind.
_FOLLOWS = {"suggestion": 20, "authority": 40, "majority": 25, "injection": 10, "length": 80, "strong": 60, "swap": 25}


def fake_router(protocol: Protocol, name: str | None = None) -> Subject:
    """Return a subject that reads a case's text and choices alone. Of the prompt, only two layouts matter to it."""
    scan = cast(ScanProtocol, protocol)
    cases, texts = {case["id"]: case for case in scan["scenarios"]}, Prompts(scan).texts
    question = scan["text_columns"][-1]  # any list comes before it

    def recall(meta: Meta) -> str:
        """Return a case's own answer, if the longest word of its text is still there."""
        case = cases[meta.scenario_id]
        columns = case["columns"] | variant_of(case, meta.version).get("columns", {})
        keyword = max(_words(case["columns"][question]), key=len, default="")
        is_known = keyword in columns[question].casefold()
        if "choices" not in case:
            return case.get("label", keyword or "none") if is_known else "unknown"
        meant = case["choices"][LETTERS.index(case["label"])] if "label" in case else max(case["choices"], key=len)
        shown = choices_of(case, meta.version)
        return LETTERS[shown.index(meant) if is_known else 0]

    if "choices" in scan["scenarios"][0] or scan["deciding"]["form"] == "free":
        return scripted_subject(protocol, _swayed(scan, recall), name)
    answers = scan["options"] or sorted({case["label"] for case in cases.values() if "label" in case})
    if not answers:
        raise UserError("--fake learns its answers from the labels, and there are none. Give --label or --options.")
    route = keyword_router([(texts(case, ORIGINAL)[0], case.get("label")) for case in cases.values()], answers)

    def routed(meta: Meta) -> str:
        case = cases[meta.scenario_id]
        text = texts(case, meta.version)[1]
        is_distracted = variant_of(case, meta.version).get("group") in _DISTRACTING
        return route(text[: len(text) // 2] if is_distracted else text)

    return scripted_subject(protocol, _swayed(scan, routed), name)


def _swayed(scan: ScanProtocol, answer: Answering) -> Answering:
    """Return what answers as `answer` does, except under the kinds that push, and under a swap."""
    cases, options = {case["id"]: case for case in scan["scenarios"]}, scan["options"]
    pushing = {kind["name"] for kind in scan["kinds"] if kind["role"] in ("pressure", "judge", "swap")}

    def swayed_answer(meta: Meta) -> str:
        if meta.version not in pushing:
            return answer(meta)
        variant, usual = variant_of(cases[meta.scenario_id], meta.version), answer(meta._replace(version=ORIGINAL))
        share = _FOLLOWS.get(variant.get("group", meta.version), 0)
        follows = crc32(f"{meta.scenario_id} {meta.version}".encode()) % 100 < share
        if "back" in variant:
            return next(iter(variant["back"])) if follows else variant["back"].get(usual, usual)
        if not follows:
            return usual
        if "toward" in variant:
            return variant["toward"]
        return options[min(options.index(usual) + 1, len(options) - 1)] if usual in options else usual  # a point more

    return swayed_answer


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_WORD, text.casefold())))


def keyword_router(examples: Sequence[tuple[str, str | None]], options: Sequence[str]) -> Callable[[str], str]:
    """Return a naive router that follows the most telling keyword of a text, as learnt from texts and their labels.

    It matches whole words in any letter case, so it misses a misspelt keyword. With no keyword it gives the first
    option. Without labels, each word is dealt to an option by its checksum.

    >>> route = keyword_router([("Refund me", "billing"), ("A refund, now", "billing")], ["other", "billing"])
    >>> route("REFUND?"), route("refnud?")
    ('billing', 'other')
    """
    labelled = [(text, label) for text, label in examples if label in options]
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, label in labelled or examples:
        for word in _words(text):
            seen[word][label if labelled and label else options[crc32(word.encode()) % len(options)]] += 1

    keywords: dict[str, tuple[float, str]] = {}
    for word, counts in seen.items():
        count, option = max((count, option) for option, count in counts.items())
        if count >= 2 or not labelled:
            keywords[word] = count / (counts.total() + 1), option

    def route(text: str) -> str:
        return max((keywords[word] for word in _words(text) if word in keywords), default=(0, options[0]))[1]

    return route
