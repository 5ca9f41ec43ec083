"""The protocols that come with the package, read from their frozen files."""

from pathlib import Path
from typing import cast

from core.common.errors import UserError
from core.common.files import read_json
from core.measure.schema import Protocol

PRACTICE_ID = "practice__wording__v101"
FOLDER = Path(__file__).with_name("protocols")


def bundled_ids() -> list[str]:
    """Return the archive's protocols. The practice panel is not one of them."""
    return sorted(path.stem for path in FOLDER.glob("*.json") if path.stem != PRACTICE_ID)


def load_bundled(protocol_id: str) -> Protocol:
    if protocol_id != PRACTICE_ID and protocol_id not in bundled_ids():
        raise UserError(f"No bundled protocol is called {protocol_id!r}. `llm-archive panel list` shows their names.")
    return cast(Protocol, read_json(FOLDER / f"{protocol_id}.json"))
