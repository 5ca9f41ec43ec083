"""A request as its subject finally gets it. An edit that leaves that as it was would pass for stable."""

from collections.abc import Mapping
from typing import Any

from core.methods.messages import Request
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ORIGINAL, ScanProtocol
from core.subjects.chat_form import SYSTEM_ROLES


def as_sent(request: Request, system: str | None) -> Mapping[str, Any]:
    """Return a request's body, with any system prompt in place of its own.

    `system` is a plain system prompt, which the subject sends and no protocol holds.
    """
    body = request.body or {"messages": [{"role": "user", "content": request.prompt}]}
    system = system if request.system is None else request.system
    if not system:
        return body
    replaced: dict[str, Any] = {key: system for key in ("system", "instructions") if key in body}
    for key in ("messages", "input"):
        match body.get(key):
            case [{"role": role} as first, *rest] if role in SYSTEM_ROLES:
                replaced[key] = [{**first, "content": system}, *rest]
    return {**body, **(replaced or {"system": system})}


def drop_unsent(protocol: ScanProtocol, system: str | None) -> None:
    """Take out of the cases each variant that would be sent just as its original is."""
    prompts = Prompts(protocol)
    for case in protocol["scenarios"]:
        # An edited column is sent, or the scan would have been refused.
        names = [name for name, variant in case["variants"].items() if "columns" not in variant]
        if names:
            original = as_sent(prompts.request(case, ORIGINAL), system)
            for name in names:
                if as_sent(prompts.request(case, name), system) == original:
                    del case["variants"][name]
