"""The protocol of replies that were collected elsewhere. It says what a file holds, and can never be asked."""

from collections.abc import Mapping
from typing import Any

from core.measure.schema import VERSIONS

DEFAULT_METHOD = 5
UNNAMED_METHOD = 3  # of a published trial that does not name its own
SCORED = "scored"  # the provider of such a run, which no archive takes for a measurement of its own
_SPELLINGS = {version.lower(): version for version in VERSIONS} | {"a'": "A_prime", "a\u2032": "A_prime"}


def is_collected(protocol: Mapping[str, Any]) -> bool:
    return protocol.get("record_type") == "collected"


def source_of(protocol: Mapping[str, Any]) -> Any:
    """Return what the replies' file said of their run, which stands in a measurement for what the ledger says."""
    return protocol["source"] if is_collected(protocol) else {}


def version_named(spelled: str) -> str:
    """Return a panel's version from any of its spellings, or raise ValueError."""
    if spelled.lower() not in _SPELLINGS:
        raise ValueError(f"version is {spelled[:40]!r}, but must be one of {', '.join(VERSIONS)}")
    return _SPELLINGS[spelled.lower()]


def collected_protocol(
    settings: Mapping[str, Any], scenarios: list[dict[str, Any]], source: Mapping[str, Any], error_share: str
) -> dict[str, Any]:
    """Return the protocol, without its hashes. A scenario's `reps` are the replies that it has, by version."""
    if not any({"A", "B"} <= scenario["reps"].keys() for scenario in scenarios):
        raise ValueError("no scenario has replies to both version A and version B")
    most = {version: max(scenario["reps"].get(version, 0) for scenario in scenarios) for version in VERSIONS}
    return {
        "record_type": "collected",
        "rewording_type": None,
        "status": "candidate",
        "lane": "guard",
        "twin_id": None,
        "template": "{scenario}",
        "theta_positive_pct": 15,
        "scenario_dominated_share_pct": 40,
        **settings,
        "stages": [{"reps": most, "error_share": error_share}],
        "n": sum(scenario["reps"].get("A", 0) for scenario in scenarios),
        "scenarios": scenarios,
        "source": source,
    }
