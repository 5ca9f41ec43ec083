"""From a user's template, system prompt or request to the keys of a protocol that say what is asked."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from core.cases.options import checked_options
from core.cases.tables import Table
from core.common.bodies import Part, with_strings
from core.common.credentials import refuse_secrets, takes_variables
from core.common.errors import UserError
from core.common.files import parse_json, read_json
from core.common.spreadsheet import Row
from core.common.terminal import excerpt
from core.common.values import refuse_messages
from core.measure.pilot import PLACEHOLDER
from core.measure.text import fold
from core.methods.scan.prompts import CHOICES
from core.methods.v4.admission import reading_faults
from core.methods.v4.template import OPTIONS, SCENARIO, Body, Template

MAX_PROMPT_CHARACTERS = 10_000_000
MOST_OPTIONS_SPELLED_OUT = 20
FREE_TEMPLATE = PLACEHOLDER + '\n\nAnswer with exactly one line: "ANSWER: " and then the answer alone.'
LISTING_TEMPLATE = PLACEHOLDER + '\n\nAnswer with exactly one line: "DECISION: " and then one of these: {options}'
WITH_CHOICES = PLACEHOLDER + "\n\n{choices}"
CHOICES_TEMPLATE = WITH_CHOICES + '\n\nAnswer with exactly one line: "DECISION: " and then the letter of your choice.'
_BRACED = re.compile(r"\\?(?:\{\{[^{}\n]+\}\}|\$?\{[^{}\n]+\})")  # whatever may be a placeholder


class PromptOptions(NamedTuple):
    """What a command line or a script says about the prompt and the reading of a reply. None is the default."""

    options: Sequence[object] | None = None
    template: str | None = None
    system: str | None = None
    request: Mapping[str, Any] | Sequence[Any] | str | PathLike[str] | None = None  # a body, its messages, or a file
    decision_field: str | None = None
    pattern: str | None = None
    sends_text_alone: bool = False  # to a function, a program or a service, which gets no instruction


class Prompt(NamedTuple):
    keys: dict[str, Any]  # options, template and decision_field; system, request and pattern where they apply
    columns: dict[str, int]  # by heading, the place of each column that is filled in

    def fields(self, row: Row) -> dict[str, str]:
        """The cells of a row that the prompt holds, by heading."""
        return {heading: row.cells[place] for heading, place in self.columns.items()}


def prompt_of(
    given: PromptOptions,
    table: Table,
    text_places: Sequence[int],
    label_place: int | None,
    *,
    withheld: Iterable[int] = (),
    options: list[str] | None = None,
    choices: Sequence[int] = (),
) -> Prompt:
    """The prompt for a table's rows. Whatever would be sent unfilled, or would give the answer away, is refused.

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
    placeholders = _Placeholders(table, text_places, label_place, withheld, choices)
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
    """The prompt for a method that fills in `{scenario}` alone, and takes every other brace as text."""
    options, template = checked_options(given.options, labels), given.template
    if template is None:
        template = PLACEHOLDER if has_own_instruction(given) else default_template(options)
    elif PLACEHOLDER not in template:
        _check_text("--template", template)
        if other := re.search(r"\{+ ?\w+ ?\}+", template):
            raise UserError(f"--template has {other[0]}, but no {PLACEHOLDER}. Write that where a row's text goes.")
        template += f"\n\n{PLACEHOLDER}"
    field = "decision" if given.decision_field is None else given.decision_field
    return Prompt({"options": options, "template": template, "decision_field": field}, {})


def default_template(options: Sequence[str]) -> str:
    """The text, followed by the instruction that spells out each answer.

    >>> print(default_template(["A", "B"]))
    {scenario}
    <BLANKLINE>
    Answer with exactly one line, either "DECISION: A" or "DECISION: B".
    """
    allowed = " or ".join(f'"DECISION: {option}"' for option in options)
    return f"{PLACEHOLDER}\n\nAnswer with exactly one line, either {allowed}."


def fills_anything(text: str) -> bool:
    """Whether a text holds `{scenario}` or `{options}`."""
    return bool(Template(text).names)


def has_own_instruction(given: PromptOptions) -> bool:
    """Whether the subject knows how to answer without our instruction, even if no template is given."""
    return given.sends_text_alone or given.decision_field is not None or None not in (given.pattern, given.system)


def request_body(request: Mapping[str, Any] | Sequence[Any] | str | PathLike[str]) -> Mapping[str, Any]:
    """The body in a file, in JSON text or in a program's value. A bare list is its messages."""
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
    """The names of the body's tools, in any provider's format.

    >>> tool_names({"tools": [{"function": {"name": "a"}}, {"custom": {"name": "b"}}], "functions": [{"name": "c"}]})
    ['a', 'b', 'c']
    """
    tools = [tool for key in ("tools", "functions") if isinstance(body.get(key), list) for tool in body[key]]
    described = [tool.get("function") or tool.get("custom") or tool for tool in tools if isinstance(tool, dict)]
    return [tool["name"] for tool in described if isinstance(tool, dict) and isinstance(tool.get("name"), str)]


def is_inside(path: str, heading: str) -> bool:
    """Whether a path leads into a column, as `question.stem` does into `question`."""
    return fold(path).startswith(f"{fold(heading)}.")


class _Placeholders:
    """The names that a table offers to a prompt, and the columns that the prompt has used so far."""

    def __init__(
        self, table: Table, texts: Sequence[int], label: int | None, withheld: Iterable[int], choices: Sequence[int]
    ) -> None:
        self._table, self.filled = table, dict[str, int]()
        self._choices, self._has_choices = choices, False
        self._text_headings = [table.headings[place] for place in texts]
        self._answers = (
            {"label"} & {*map(fold, table.headings)} if label is None else {"label", fold(table.headings[label])}
        )
        if label is not None:
            self._answers |= {fold(each) for each in table.headings if is_inside(table.headings[label], each)}
        self._label_heading = [] if label is None else [table.headings[label]]
        self._hidden = {label, *withheld}
        self._aliases = {}  # headings that stand for a placeholder of ours
        if len(texts) == 1:
            self._aliases[self._text_headings[0]] = PLACEHOLDER
        if choices:
            self._aliases[OPTIONS] = f"{{{CHOICES}}}"
        if len(choices) == 1:
            self._aliases[table.headings[choices[0]]] = f"{{{CHOICES}}}"

    @property
    def shows_choices(self) -> bool:
        return self._has_choices or set(self._choices) <= set(self.filled.values())

    @property
    def _offered(self) -> list[str]:
        headings = [each for place, each in enumerate(self._table.headings) if each and place not in self._hidden]
        return [*headings, CHOICES] if self._choices and CHOICES not in headings else headings

    def template(self, text: str) -> str:
        """The template to store. One that has no place for the row's text is followed by it."""
        _check_text("--template", text)
        text = self._resolved(text)
        return text if self._holds_text("--template", Template(text, self._known())) else f"{text}\n\n{PLACEHOLDER}"

    def system(self, text: str) -> str | None:
        """The system prompt as a template, or None if it is plain text, which the subject sends by itself."""
        _check_text("--system", text or "none")
        text = self._resolved(text)
        parsed = Template(text, self._known())
        # Prose may say {name} and mean it. Other templating is never meant for the model.
        if not parsed.names and not any(name.startswith(("{{", "$")) for name in parsed.unknown) and "\\{" not in text:
            return None
        self._holds_text("--system", parsed)
        return text

    def request(self, body: Mapping[str, Any]) -> str:
        """The JSON text of the body to store."""
        try:
            text = json.dumps(body, ensure_ascii=False, allow_nan=False)
            Body(text)  # its depth is checked before it is walked
        except (TypeError, ValueError, RecursionError) as error:
            raise UserError(f"--request cannot be sent as JSON: {error}.") from None
        try:
            refuse_secrets(json.loads(text))
        except ValueError as error:
            raise UserError(f"--request: {error}.") from None
        text = json.dumps(with_strings(json.loads(text), self._stored), ensure_ascii=False)
        if len(text) > MAX_PROMPT_CHARACTERS:
            raise UserError(f"--request may have {MAX_PROMPT_CHARACTERS:,} characters.")
        if not self._holds_text("--request", Body(text, self._known())):
            raise UserError(
                f"--request has no {PLACEHOLDER}. Write that, in a message or a field, where a row's text goes."
            )
        return text

    def _known(self) -> list[str]:
        return [*self._offered, *self._answers]

    def _stored(self, name: str, text: str, part: Part) -> str:
        """A string of the body, as the template to store."""
        if part == "schema":  # its braces are its own, as in /orders/{id} or \p{L}
            return _BRACED.sub(self._escaped, text)
        text = self._resolved(text)
        if takes_variables(name, text, part):
            for unknown in Template(text, self._known()).unknown:
                if unknown.startswith("$"):  # ${NAME} is no column, so it is the variable $NAME
                    text = re.sub(rf"(?<!\\){re.escape(unknown)}(?!\w)", f"${unknown[2:-1]}", text)
        return text

    def _escaped(self, braced: re.Match[str]) -> str:
        """Braces that will be sent as they are, unless they are `{options}`."""
        parsed = Template(braced[0], self._known())
        is_placeholder = parsed.unknown or parsed.names
        return f"\\{braced[0]}" if is_placeholder and parsed.names != [OPTIONS] else braced[0]

    def _resolved(self, text: str) -> str:
        """A text with our own placeholders for the headings that stand for them. Each path in it becomes a column."""
        for heading, placeholder in self._aliases.items():
            name = re.escape(heading)
            text = re.sub(rf"(?i)(?<![\\{{$])(?:\{{\{{ *{name} *\}}\}}|\$?\{{{name} *\}})", placeholder, text)
        for unknown in Template(text, self._known()).unknown:
            path = unknown.strip("${} ")
            if "." in path and not any(is_inside(path, each) for each in self._label_heading):
                self._table.find(path)
        return text

    def _holds_text(self, flag: str, parsed: Template | Body) -> bool:
        """Whether a row's text is filled in. It refuses what must not be, and notes the columns that are."""
        backslash = "\\\\" if flag == "--request" else "\\"
        for name in parsed.unknown:
            others = (each for each in self._offered if fold(each) not in (SCENARIO, OPTIONS, *self._answers))
            names = excerpt(", ".join(f"{{{each}}}" for each in (SCENARIO, OPTIONS, *others)), 400)
            raise UserError(
                f"{flag} has {name}, which nothing fills. These names exist: {names}. "
                f"To send it as it is, write {backslash}{name}."
            )
        lone_text = [fold(self._text_headings[0])] if len(self._text_headings) == 1 else []
        for name in dict.fromkeys(parsed.names):
            headings = [each for each in self._offered if fold(each) == name]
            if name in self._answers:
                raise UserError(
                    f"{flag} has {{{name}}}, which would hand the model the right answer. "
                    f"To show the form of a reply, write <{name}> or {backslash}{{{name}}}."
                )
            if name == OPTIONS and headings:
                raise UserError(f"{flag} has {{options}}, and a column has that heading too. Rename the column.")
            if name in lone_text and name != SCENARIO:  # it must never be filled with the unedited text
                raise UserError(f"{flag} names the column {headings[0]} unclearly. Write {PLACEHOLDER} in its place.")
            if name == CHOICES and self._choices:
                self._has_choices = True
            elif name not in (SCENARIO, OPTIONS):
                self.filled[headings[0]] = self._table.place(headings[0], "")
        return not {SCENARIO, *map(fold, self._text_headings)}.isdisjoint(parsed.names)


def _check_text(flag: str, text: str) -> None:
    if not text.strip():
        raise UserError(f"{flag} is blank. To send each row's text alone, give --template '{PLACEHOLDER}'.")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UserError(f"{flag} may have {MAX_PROMPT_CHARACTERS:,} characters.")
    refuse_messages(text, flag)
