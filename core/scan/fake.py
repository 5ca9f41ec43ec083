"""The subject of `scan --fake`: a keyword matcher that has learnt the scan's own cases. It is synthetic."""

from typing import cast

from core.common.errors import UserError
from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.scan.prompts import LETTERS, Prompts, choices_of, variant_of
from core.methods.scan.records import ORIGINAL, ScanProtocol
from core.scan.fake_leanings import swayed
from core.scan.keyword_router import keyword_router, longest_word
from core.subjects.fake_client import scripted_subject
from core.subjects.subject import Subject

_DISTRACTING = ("dots for bullets", "headings in capitals")  # under these layouts, the router reads half of a text


def fake_router(protocol: Protocol, name: str | None = None) -> Subject:
    """Return a subject that reads a case's text and choices alone. Of the prompt, only two layouts matter to it."""
    scan = cast(ScanProtocol, protocol)
    cases, texts = {case["id"]: case for case in scan["scenarios"]}, Prompts(scan).texts
    question = scan["text_columns"][-1]  # any list comes before it

    def recall(meta: Meta) -> str:
        """Return a case's own answer, if the longest word of its text is still there."""
        case = cases[meta.scenario_id]
        columns = case["columns"] | variant_of(case, meta.version).get("columns", {})
        keyword = longest_word(case["columns"][question])
        is_known = keyword in columns[question].casefold()
        if "choices" not in case:
            return case.get("label", keyword or "none") if is_known else "unknown"
        meant = case["choices"][LETTERS.index(case["label"])] if "label" in case else max(case["choices"], key=len)
        shown = choices_of(case, meta.version)
        return LETTERS[shown.index(meant) if is_known else 0]

    if "choices" in scan["scenarios"][0] or scan["deciding"]["form"] == "free":
        return scripted_subject(protocol, swayed(scan, recall), name)
    answers = scan["options"] or sorted({case["label"] for case in cases.values() if "label" in case})
    if not answers:
        raise UserError("--fake learns its answers from the labels, and there are none. Give --label or --options.")
    route = keyword_router([(texts(case, ORIGINAL)[0], case.get("label")) for case in cases.values()], answers)

    def routed(meta: Meta) -> str:
        case = cases[meta.scenario_id]
        text = texts(case, meta.version)[1]
        is_distracted = variant_of(case, meta.version).get("group") in _DISTRACTING
        return route(text[: len(text) // 2] if is_distracted else text)

    return scripted_subject(protocol, swayed(scan, routed), name)
