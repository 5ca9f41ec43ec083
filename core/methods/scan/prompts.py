"""From a case and a kind of edit to a request (SPEC 14.2)."""

from collections.abc import Mapping, Sequence

from core.methods.messages import Request
from core.methods.v4.admission import headings_of
from core.methods.v4.template import Prompter

from .records import ORIGINAL, ScanCase, ScanProtocol


def text_of(columns: Mapping[str, str], text_columns: Sequence[str]) -> str:
    r"""Return what `{scenario}` stands for.

    >>> text_of({"Body": "Hi", "To": "us"}, ["Body"]), text_of({"Body": "Hi", "To": "us"}, ["To", "Body"])
    ('Hi', 'To: us\n\nBody: Hi')
    """
    if len(text_columns) == 1:
        return columns[text_columns[0]]
    return "\n\n".join(f"{heading}: {columns[heading]}" for heading in text_columns)


class Prompts:
    """Makes a scan's requests. A version is the original, or the name of a kind."""

    def __init__(self, protocol: ScanProtocol) -> None:
        self._options, self._text_columns = protocol["options"], protocol["text_columns"]
        self._roles = {kind["name"]: kind["role"] for kind in protocol["kinds"]}
        headings = headings_of(protocol["scenarios"])
        self._usual = Prompter(protocol, headings)
        self._others = {
            kind["name"]: Prompter({**protocol, **kind}, headings)
            for kind in protocol["kinds"]
            if kind["role"] == "prompt"
        }

    def request(self, case: ScanCase, version: str) -> Request:
        columns = _columns(case, version)
        order = [self._options[number] for number in case["order"]] if self._roles.get(version) == "order" else None
        return self._others.get(version, self._usual).request(text_of(columns, self._text_columns), columns, order)

    def texts(self, case: ScanCase, version: str) -> tuple[str, str]:
        """Return the original's text and the version's, for a reader: the text columns, and any that it changes."""
        headings = [*dict.fromkeys([*self._text_columns, *sorted(case["edits"].get(version, ()))])]
        return text_of(case["columns"], headings), text_of(_columns(case, version), headings)


def _columns(case: ScanCase, version: str) -> Mapping[str, str]:
    return case["columns"] if version == ORIGINAL else case["columns"] | case["edits"][version]
