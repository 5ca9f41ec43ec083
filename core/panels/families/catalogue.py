"""Every bundled protocol, built from its family's description."""

from core.measure.schema import Protocol
from core.panels.build import admitted, build_protocol, protocol_text
from core.panels.bundled import FOLDER, PRACTICE_ID
from core.plumbing.files import write_file
from core.plumbing.terminal import say

from . import risky_choice
from .dilemma import LETTERS, scenarios


def practice_protocol() -> Protocol:
    dilemmas = [risky_choice.dilemma(*case) for case in enumerate(risky_choice.PRACTICE)]
    # With n = 20, even a flawless model could not pass a tolerance of 10.
    return build_protocol(
        PRACTICE_ID, scenarios(dilemmas), LETTERS, tolerance_pct=15, status="exploratory", lane="open"
    )


def freeze(protocol: Protocol) -> None:
    """Write the file that `load_bundled` reads."""
    path = FOLDER / f"{protocol['protocol_id']}.json"
    write_file(path, protocol_text(admitted(protocol, path.stem)))
    say(f"{protocol['protocol_sha256']}  {path}")
