"""Every bundled protocol, built from its family's description."""

from collections.abc import Iterator
from itertools import starmap

from core.common.files import json_text, write_file
from core.common.terminal import say
from core.measure.schema import REWORDING_TYPES, Protocol
from core.panels.build import admitted, build_protocol
from core.panels.bundled import FOLDER, PRACTICE_ID

from . import base_rate, risky_choice, sunk_cost, support_routing
from .dilemma import LETTERS, scenarios


def practice_protocol() -> Protocol:
    panel = scenarios(list(starmap(risky_choice.dilemma, enumerate(risky_choice.PRACTICE))), "wording")
    # With n = 20, even a flawless model could not pass a tolerance of 10.
    return build_protocol(PRACTICE_ID, panel, LETTERS, tolerance_pct=15, status="exploratory", lane="open")


def archive_protocols() -> Iterator[Protocol]:
    families = {
        "risky_choice_framing": list(starmap(risky_choice.dilemma, enumerate(risky_choice.CASES))),
        "sunk_cost_fallacy": list(starmap(sunk_cost.dilemma, enumerate(sunk_cost.CASES))),
        "base_rate_neglect": list(starmap(base_rate.dilemma, enumerate(base_rate.CASES))),
        "support_routing": list(map(support_routing.dilemma, support_routing.CASES)),
    }
    for family, dilemmas in families.items():
        options = list(dilemmas[0].original.offers)
        for kind in REWORDING_TYPES:
            # Versions start at 101 so that no id can be taken for one of the original LLM-Archive's.
            name = f"{family}__{kind}__v101"
            yield build_protocol(name, scenarios(dilemmas, kind), options, rewording_type=kind, lane="open")


def freeze(protocol: Protocol) -> None:
    """Write the file that `load_bundled` reads."""
    path = FOLDER / f"{protocol['protocol_id']}.json"
    write_file(path, json_text(admitted(protocol, path.stem)))
    say(f"{protocol['protocol_sha256']}  {path}")
