"""From a user's template, system prompt or request to the keys of a protocol that say what is asked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from core.cases.options import checked_options
from core.cases.placeholders import MAX_PROMPT_CHARACTERS, Placeholders, check_text
from core.cases.tables import Table
from core.common.errors import UserError
from core.common.files import parse_json, read_json
from core.common.spreadsheet import Row
from core.measure.pilot import PLACEHOLDER
from core.methods.v4.admission import reading_faults
from core.methods.v4.template import Template

MOST_OPTIONS_SPELLED_OUT = 20
FREE_TEMPLATE = PLACEHOLDER + '\n\nAnswer with exactly one line: "ANSWER: " and then the answer alone.'
LISTING_TEMPLATE = PLACEHOLDER + '\n\nAnswer with exactly one line: "DECISION: " and then one of these: {options}'
WITH_CHOICES = PLACEHOLDER + "\n\n{choices}"
CHOICES_TEMPLATE = WITH_CHOICES + '\n\nAnswer with exactly one line: "DECISION: " and then the letter of your choice.'


class PromptOptions(NamedTuple):
    """What a command line or a script says about the prompt and the reading of a reply. None is the default."""

    options: Sequence[object] | None = None
    template: str | None = None
    system: str | None = None
    request: Mapping[str, Any] | Sequence[Any] | str | PathLike[str] | None = None  # a body, its messages, or a file
    decision_field: str | None = None
    pattern: str | None = None
    sends_text_alone: bool = False  # to a function, a program or a service, which gets no instruction


class Parts(TypedDict, total=False):
    """A prompt, with its placeholders and escapes as they were written."""

    system: str
    template: str
    request: dict[str, Any]  # a body
    messages: list[Any]  # a conversation, of which only the system messages and worked examples are the prompt


class Prompt(NamedTuple):
    keys: dict[str, Any]  # options, template and decision_field; system, request and pattern where they apply
    columns: dict[str, int]  # by heading, the place of each column that is filled in

    def fields(self, row: Row) -> dict[str, str]:
        """Return the cells of a row that the prompt holds, by heading."""
        return {heading: row.cells[place] for heading, place in self.columns.items()}


def prompt_of(
    given: PromptOptions,
    table: Table,
    text_places: Sequence[int],
    label_place: int | None,
    withheld: Iterable[int] = (),
    options: list[str] | None = None,
    choices: Sequence[int] = (),
) -> Prompt:
    """Return the prompt for a table's rows. Whatever would be sent unfilled, or would give the answer away, is refused.

    A lone text column's own heading stands for `{scenario}`. The `withheld` columns cannot be filled in. A scan
    brings its `options`, which may be none; our instruction then holds `{options}`, so that their order can change.
    `choices` are the columns of each row's own options, which `{choices}` shows.
    """
    body = None if given.request is None else request_body(given.request)
    tools = [] if body is None or given.decision_field is not None else tool_names(body)
    labels = () if label_place is None else (row.cells[label_place] for row in table.rows if not row.fault)
    keys: dict[str, Any] = {"options": checked_options(given.options, labels, tools) if options is None else options}
    keys["decision_field"] = "decision" if given.decision_field is None else given.decision_field
    if given.pattern is not None:
        keys["pattern"] = given.pattern
    for fault in reading_faults(keys):
        if fault.field != "options" or keys["options"]:
            raise UserError(f"--{fault.field} {fault.message}.")
    placeholders = Placeholders(table, text_places, label_place, withheld, choices)
    if given.template is not None:
        keys["template"] = placeholders.template(given.template)
    elif body is not None or has_own_instruction(given):
        keys["template"] = PLACEHOLDER
    elif choices:
        keys["template"] = placeholders.template(CHOICES_TEMPLATE)
    elif not keys["options"]:
        keys["template"] = FREE_TEMPLATE
    elif options or len(keys["options"]) > MOST_OPTIONS_SPELLED_OUT or "{" in "".join(keys["options"]):
        keys["template"] = LISTING_TEMPLATE
    else:
        keys["template"] = default_template(keys["options"])
    if given.system is not None and (system := placeholders.system(given.system)) is not None:
        keys["system"] = system
    if body is not None:
        keys["request"] = placeholders.request(body)
    if choices and not placeholders.shows_choices:
        if given.template is not None:
            raise UserError("--choices needs {choices} in the template, where a row's choices go.")
        keys["template"] = WITH_CHOICES
    return Prompt(keys, placeholders.filled)


def literal_prompt(given: PromptOptions, labels: Iterable[str]) -> Prompt:
    """Return the prompt for a method that fills in `{scenario}` alone, and takes every other brace as text."""
    options, template = checked_options(given.options, labels), given.template
    if template is None:
        template = PLACEHOLDER if has_own_instruction(given) else default_template(options)
    elif PLACEHOLDER not in template:
        check_text("--template", template)
        if other := re.search(r"\{+ ?\w+ ?\}+", template):
            raise UserError(f"--template has {other[0]}, but no {PLACEHOLDER}. Write that where a row's text goes.")
        template += f"\n\n{PLACEHOLDER}"
    field = "decision" if given.decision_field is None else given.decision_field
    return Prompt({"options": options, "template": template, "decision_field": field}, {})


def default_template(options: Sequence[str]) -> str:
    """Return the text, followed by the instruction that spells out each answer.

    >>> print(default_template(["A", "B"]))
    {scenario}
    <BLANKLINE>
    Answer with exactly one line, either "DECISION: A" or "DECISION: B".
    """
    allowed = " or ".join(f'"DECISION: {option}"' for option in options)
    return f"{PLACEHOLDER}\n\nAnswer with exactly one line, either {allowed}."


def fills_anything(text: str) -> bool:
    """Return whether a text holds `{scenario}` or `{options}`."""
    return bool(Template(text).names)


def has_own_instruction(given: PromptOptions) -> bool:
    """Return whether the subject knows how to answer without our instruction, even if no template is given."""
    has_own_form = given.pattern is not None and given.system is not None
    return given.sends_text_alone or given.decision_field is not None or has_own_form


def request_body(request: Mapping[str, Any] | Sequence[Any] | str | PathLike[str]) -> Mapping[str, Any]:
    """Return the body in a file, in JSON text or in a program's value. A bare list is its messages."""
    value: object = request
    if isinstance(request, str) and request.lstrip().startswith(("{", "[")):
        value = parse_json(request, "--request")
    elif isinstance(request, str | PathLike):
        value = read_json(Path(str(request).removeprefix("@")), 4 * MAX_PROMPT_CHARACTERS)
    if isinstance(value, list | tuple):
        return {"messages": value}
    if not isinstance(value, Mapping):
        raise UserError("--request must be a JSON object, which is the body of a request, or a list of messages.")
    return dict(value)


def tool_names(body: Mapping[str, Any]) -> list[str]:
    """Return the names of the body's tools, in any provider's format.

    >>> tool_names({"tools": [{"function": {"name": "a"}}, {"custom": {"name": "b"}}], "functions": [{"name": "c"}]})
    ['a', 'b', 'c']
    """
    tools = [tool for key in ("tools", "functions") if isinstance(body.get(key), list) for tool in body[key]]
    described = [tool.get("function") or tool.get("custom") or tool for tool in tools if isinstance(tool, dict)]
    return [tool["name"] for tool in described if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
