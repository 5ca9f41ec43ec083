"""The subject of `scan --fake`: a keyword router that has learnt the scan's own cases. It is synthetic."""

from typing import cast

from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.messages import Reply, Request
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ORIGINAL, ScanProtocol
from core.subjects.keyword_router import keyword_router
from core.subjects.subject import Subject, local_settings


def fake_router(protocol: Protocol, name: str | None = None) -> Subject:
    """Return a subject that reads a case's text alone, and never the rest of the prompt."""
    scan = cast(ScanProtocol, protocol)
    cases, texts = {case["id"]: case for case in scan["scenarios"]}, Prompts(scan).texts
    route = keyword_router([(texts(case, ORIGINAL)[0], case.get("label")) for case in cases.values()], scan["options"])

    def ask(request: Request, meta: Meta) -> Reply:
        return Reply(route(texts(cases[meta.scenario_id], meta.version)[1]), returned_model_id="fake")

    return Subject(name or "fake", ask, local_settings("fake", "fake"))
