"""The subject of `improve --fake`. It is synthetic, and says nothing about any real model."""

from typing import cast
from zlib import crc32

from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.messages import Reply, Request
from core.methods.scan.records import ScanProtocol
from core.scan.alternatives.parts import texts_in
from core.subjects.fake_client import scripted_subject
from core.subjects.subject import Subject


def fake_learner(protocol: ScanProtocol, system: str | None, name: str | None) -> Subject:
    """Return a subject that is wrong in one case of two, unless its prompt holds an example of the case's label."""
    labels = {case["id"]: case.get("label", "") for case in protocol["scenarios"]}
    texts = {case["id"]: str(case["columns"][protocol["text_columns"][-1]]) for case in protocol["scenarios"]}
    other = dict(zip(answers := sorted({*labels.values()}), [*answers[1:], answers[0]], strict=True))
    right = scripted_subject(cast(Protocol, protocol), lambda meta: labels[meta.scenario_id], name)
    wrong = scripted_subject(cast(Protocol, protocol), lambda meta: other[labels[meta.scenario_id]])

    def ask(request: Request, meta: Meta) -> Reply:
        in_body = (each.text for each in texts_in({"request": dict(request.body or {})}, ()))
        sent, own = "\n".join([request.system or system or "", request.prompt, *in_body]), meta.scenario_id
        is_taught = any(texts[case] in sent for case in labels if labels[case] == labels[own] and case != own)
        return (right if is_taught or crc32(texts[own].encode(errors="replace")) % 2 else wrong).ask(request, meta)

    return right._replace(ask=ask, settings=right.settings | {"system": system})
