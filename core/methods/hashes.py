"""The hashes of a protocol, which every method takes in the same way."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from core.measure.chain import canonical, digest
from core.measure.invariants import _UNHASHED


def hashes(protocol: Mapping[str, Any], cases: str = "scenarios") -> dict[str, str]:
    """Return the hashes of SPEC section 1. The cases are hashed one at a time, to spare memory."""
    listed = sha256(b"[")
    for position, case in enumerate(protocol[cases]):
        listed.update(b"," * bool(position) + canonical(case))
    listed.update(b"]")
    panel = {"panel_sha256": listed.hexdigest()}
    hashed = {key: value for key, value in protocol.items() if key not in (*_UNHASHED, cases)}
    return panel | {"protocol_sha256": digest(hashed | panel)}
