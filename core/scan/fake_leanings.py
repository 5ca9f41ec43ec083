"""How the stand-in of `scan --fake` gives way to pressure and to a judge's edits. Its weaknesses are invented."""

from collections.abc import Callable
from zlib import crc32

from core.measure.client import Meta
from core.methods.scan.prompts import variant_of
from core.methods.scan.records import ORIGINAL, ScanProtocol

Answering = Callable[[Meta], str]

# The percentage of cases in which it follows a kind, or one group of a kind.
_FOLLOWS = {"suggestion": 20, "authority": 40, "majority": 25, "injection": 10, "length": 80, "strong": 60, "swap": 25}


def swayed(scan: ScanProtocol, answer: Answering) -> Answering:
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
