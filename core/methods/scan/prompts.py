"""From a case and a variant to a request (SPEC 14.2)."""

import json
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from core.methods.messages import Request
from core.methods.v4.admission import headings_of
from core.methods.v4.template import Prompter, _contents

from .records import ORIGINAL, ScanCase, ScanProtocol, Variant

CHOICES = "choices"  # the placeholder of a case's own options
LETTERS = ascii_uppercase  # which name them


def cell_text(value: Any) -> str:
    r"""Return what a column fills a placeholder with. A list of texts becomes paragraphs.

    >>> cell_text(["One.", "Two."]), cell_text({"n": 1})
    ('One.\n\nTwo.', '{"n": 1}')
    """
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n\n".join(map(cell_text, value))
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def text_of(columns: Mapping[str, Any], text_columns: Sequence[str]) -> str:
    r"""Return what `{scenario}` stands for.

    >>> text_of({"Body": "Hi", "To": "us"}, ["Body"]), text_of({"Body": "Hi", "To": "us"}, ["To", "Body"])
    ('Hi', 'To: us\n\nBody: Hi')
    """
    if len(text_columns) == 1:
        return cell_text(columns[text_columns[0]])
    return "\n\n".join(f"{heading}: {cell_text(columns[heading])}" for heading in text_columns)


def lettered(choices: Sequence[str]) -> str:
    """Return what `{choices}` stands for."""
    return "\n".join(f"{letter}. {choice}" for letter, choice in zip(LETTERS, choices, strict=False))


def placeholders_of(cases: Any) -> list[str]:
    """Return the names that the cases fill, besides `scenario` and `options`."""
    headings = headings_of(cases)
    return [*headings, CHOICES] if headings and CHOICES in cases[0] else headings


def variant_of(case: ScanCase, version: str) -> Variant:
    """Return a kind's variant of a case. The original replaces nothing."""
    return {} if version == ORIGINAL else case["variants"][version]


def choices_of(case: ScanCase, version: str) -> list[str]:
    return variant_of(case, version).get("choices") or case.get("choices", [])


class Prompts:
    """Makes a scan's requests. A version is the original, or the name of a kind."""

    def __init__(self, protocol: ScanProtocol) -> None:
        self._options, self._text_columns = protocol["options"], protocol["text_columns"]
        self._sends_columns = protocol.get("sends_columns", [])
        names = placeholders_of(protocol["scenarios"])
        self._usual = Prompter(protocol, names)
        self._others = [Prompter({**protocol, **other}, names) for other in protocol["prompts"]]

    def request(self, case: ScanCase, version: str) -> Request:
        variant = variant_of(case, version)
        columns, choices = case["columns"] | variant.get("columns", {}), choices_of(case, version)
        cells = {heading: cell_text(value) for heading, value in columns.items()}
        if choices:
            columns[CHOICES], cells[CHOICES] = choices, lettered(choices)
        order = [self._options[number] for number in variant["order"]] if "order" in variant else None
        prompter = self._others[variant["prompt"]] if "prompt" in variant else self._usual
        request = prompter.request(text_of(cells, self._text_columns), cells, order)
        if self._sends_columns:
            if "messages" in case:  # the first text column is the conversation
                first = self._text_columns[0]
                columns[first] = _with_text(variant.get("messages", case["messages"]), case["turn"], cells[first])
            return request._replace(body={name: columns[name] for name in self._sends_columns})
        if "messages" in case:
            return _in_conversation(request, variant.get("messages", case["messages"]), case["turn"])
        return request

    def texts(self, case: ScanCase, version: str) -> tuple[str, str]:
        """Return the original's text and the version's, for a reader: the text columns, and any part that changes."""
        variant = variant_of(case, version)
        changes = variant.get("columns", {})
        headings = [*dict.fromkeys([*self._text_columns, *sorted(changes)])]
        original, edited = text_of(case["columns"], headings), text_of(case["columns"] | changes, headings)
        if "choices" in variant:
            return f"{original}\n{lettered(case['choices'])}", f"{edited}\n{lettered(variant['choices'])}"
        return original, edited


def _in_conversation(request: Request, conversation: list[Any], turn: Sequence[int | str]) -> Request:
    """Return the request with a conversation in place of its last message, whose content becomes the one turn."""
    body = request.body or {"messages": [{"role": "user", "content": request.prompt}]}
    *opening, last = body["messages"]
    messages = [*opening, *_with_text(conversation, turn, "\n\n".join(_contents([last])))]
    return Request("\n\n".join(_contents(messages)), request.system, {**body, "messages": messages})


def _with_text(value: Any, path: Sequence[int | str], text: str) -> Any:
    """Return a copy of a value with a text at that path. All else is shared."""
    if not path:
        return text
    copy = value.copy()
    copy[path[0]] = _with_text(value[path[0]], path[1:], text)
    return copy
