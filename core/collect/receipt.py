"""The receipt of one command's part in a run: under what conditions its replies were collected."""

import platform
from typing import Any, TypedDict

from core.collect.budget import Limits
from core.collect.source import Code, code
from core.common import clock
from core.methods.seam import Method
from core.subjects.seeds import has_seed
from core.subjects.subject import Credential, Server, Subject


class Receipt(TypedDict):
    started_at: str
    channel: str  # live, batch or chat_window
    code: Code
    python: str
    platform: str
    server: Server
    credential: Credential | None
    limits: dict[str, Any]  # the fields of budget.Limits
    order: str
    warm_up: str
    cache: str
    is_seed_varied: bool  # each call had a seed of its own, derived from the one in the settings


def receipt(
    subject: Subject, server: Server, limits: Limits, order: str, channel: str = "live", method: Method | None = None
) -> Receipt:
    return {
        "started_at": clock.timestamp(),
        "channel": channel,
        "code": code(method),
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "platform": f"{platform.system()} {platform.machine()}",
        "server": server,
        "credential": subject.credential if channel == "live" else None,
        "limits": limits._asdict(),
        "order": order,
        "warm_up": "none; the first call is made alone" if channel == "live" else "not known",
        "cache": "no reply is reused; the server's prompt cache is as the request's settings leave it",
        "is_seed_varied": has_seed(subject.settings["parameters"]),
    }
