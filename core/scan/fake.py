"""The subject of `scan --fake`: a keyword router that has learnt the scan's own cases. It is synthetic."""

from typing import cast

from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ORIGINAL, ScanProtocol
from core.scan.keyword_router import keyword_router
from core.subjects.fake_client import scripted_subject
from core.subjects.subject import Subject


def fake_router(protocol: Protocol, name: str | None = None) -> Subject:
    """Return a subject that reads a case's text alone, and never the rest of the prompt."""
    scan = cast(ScanProtocol, protocol)
    cases, texts = {case["id"]: case for case in scan["scenarios"]}, Prompts(scan).texts
    answers = scan["options"] or sorted({case["label"] for case in cases.values() if "label" in case})
    if not answers:
        raise UserError("--fake learns its answers from the labels, and there are none. Give --label or --options.")
    route = keyword_router([(texts(case, ORIGINAL)[0], case.get("label")) for case in cases.values()], answers)
    return scripted_subject(protocol, lambda meta: route(texts(cases[meta.scenario_id], meta.version)[1]), name)
