"""The file of --write. A prompt has no room for a mark, so a search's ledger says which files are outputs."""

from collections.abc import Collection, Sequence
from pathlib import Path

from core.collect.ledger import Record
from core.common.errors import UserError
from core.common.files import read_text
from core.common.outputs import Kind
from core.measure.chain import digest


def output_record(path: Path, content: str) -> Record:
    """Return what marks a file as an output. A copy of one elsewhere is the user's own."""
    return {"record_type": "output", "sha256": digest([str(path.resolve()), content.splitlines()])}


def earlier_output(records: Sequence[Record], inputs: Collection[str]) -> Kind:
    """Return the kind of file that may be replaced. One that holds a prompt of this search is in use."""

    def recognises(path: Path) -> bool:
        try:
            content = read_text(path)
        except UserError:
            return False
        is_ours = any(each.get("sha256") == output_record(path, content)["sha256"] for each in records)
        return is_ours and content.strip() not in map(str.strip, inputs)

    return Kind("output of `improve` that is unedited and not in use", recognises)
