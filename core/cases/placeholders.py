"""The placeholders of a user's prompt: which columns fill them, and which must not."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from core.cases.overlap import giving_answer
from core.cases.tables import Table
from core.common.bodies import Part, with_strings
from core.common.credentials import refuse_secrets, takes_variables
from core.common.errors import UserError
from core.common.terminal import excerpt
from core.common.values import refuse_messages
from core.measure.pilot import PLACEHOLDER
from core.measure.text import fold
from core.methods.scan.prompts import CHOICES
from core.methods.v4.template import _BRACES, OPTIONS, SCENARIO, Body, Template

MAX_PROMPT_CHARACTERS = 10_000_000


def literal(text: str, headings: Sequence[str] = ()) -> str:
    r"""Return the template that fills to this very text.

    >>> print(literal(r'{scenario} ${x} \{x} {"a": 1}'))
    \{scenario} \${x} \\{x} {"a": 1}
    """

    def escaped(braces: re.Match[str]) -> str:
        found = Template(braces[0].removeprefix("\\"), headings)
        return f"\\{braces[0]}" if found.names or found.unknown else braces[0]

    return _BRACES.sub(escaped, text)


class Placeholders:
    """The names that a table offers to a prompt, and the columns that the prompt has used so far."""

    def __init__(
        self, table: Table, texts: Sequence[int], label: int | None, withheld: Iterable[int], choices: Sequence[int]
    ) -> None:
        self._table, self.filled = table, dict[str, int]()
        self._choices, self._has_choices = choices, False
        self._text_headings = [table.headings[place] for place in texts]
        self._texts, self._label, self._hidden = texts, label, {label, *withheld}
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

    @property
    def _answers(self) -> set[str]:
        """The names that would give the answer away."""
        headings = self._table.headings
        names = {fold(headings[place]) for place in giving_answer(self._table, self._label, self._texts)}
        if self._label is not None and "label" not in map(fold, headings):  # that name is still taken to mean it
            names.add("label")
        return names

    def template(self, text: str) -> str:
        """Return the template to store. One that has no place for the row's text is followed by it."""
        check_text("--template", text)
        text = self._resolved(text)
        return text if self._holds_text("--template", Template(text, self._known())) else f"{text}\n\n{PLACEHOLDER}"

    def system(self, text: str) -> str | None:
        """Return the system prompt as a template, or None if it is plain text, which the subject sends by itself."""
        check_text("--system", text or "none")
        text = self._resolved(text)
        parsed = Template(text, self._known())
        # Prose may say {name} and mean it. Other templating is never meant for the model.
        if not parsed.names and not any(name.startswith(("{{", "$")) for name in parsed.unknown) and "\\{" not in text:
            return None
        self._holds_text("--system", parsed)
        return text

    def request(self, body: Mapping[str, Any]) -> str:
        """Return the JSON text of the body to store."""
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
        """Return a string of the body, as the template to store."""
        if part == "schema":  # its braces are its own, as in /orders/{id} or \p{L}
            return _BRACES.sub(self._in_schema, text)
        text = self._resolved(text)
        if takes_variables(name, text, part):
            for unknown in Template(text, self._known()).unknown:
                if unknown.startswith("$"):  # ${NAME} is no column, so it is the variable $NAME
                    text = re.sub(rf"(?<!\\){re.escape(unknown)}(?!\w)", f"${unknown[2:-1]}", text)
        return text

    def _in_schema(self, braces: re.Match[str]) -> str:
        """Return braces that will be sent as they are, unless they are `{options}` or are escaped already."""
        if braces[0].startswith("\\") or Template(braces[0]).names == [OPTIONS]:
            return braces[0]
        return literal(braces[0], self._known())

    def _resolved(self, text: str) -> str:
        """Return a text with our own placeholders in place of their headings. Each path in it becomes a column."""
        for heading, placeholder in self._aliases.items():
            name = re.escape(heading)
            text = re.sub(rf"(?i)(?<![\\{{$])(?:\{{\{{ *{name} *\}}\}}|\$?\{{{name} *\}})", placeholder, text)
        for unknown in Template(text, self._known()).unknown:
            path = unknown.strip("${} ")
            if "." in path:
                self._table.find(path)
        return text

    def _holds_text(self, flag: str, parsed: Template | Body) -> bool:
        """Return whether a row's text is filled in. It refuses what must not be, and notes the columns that are."""
        backslash, answers = "\\\\" if flag == "--request" else "\\", self._answers
        if parsed.unknown:
            name = parsed.unknown[0]
            others = (each for each in self._offered if fold(each) not in (SCENARIO, OPTIONS, *answers))
            names = excerpt(", ".join(f"{{{each}}}" for each in (SCENARIO, OPTIONS, *others)), 400)
            raise UserError(
                f"{flag} has {name}, which nothing fills. These names exist: {names}. "
                f"To send it as it is, write {backslash}{name}."
            )
        lone_text = [fold(self._text_headings[0])] if len(self._text_headings) == 1 else []
        for name in dict.fromkeys(parsed.names):
            headings = [each for each in self._offered if fold(each) == name]
            if name in answers:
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


def check_text(flag: str, text: str) -> None:
    """Refuse a prompt that is blank, too long, or a list of messages."""
    if not text.strip():
        raise UserError(f"{flag} is blank. To send each row's text alone, give --template '{PLACEHOLDER}'.")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UserError(f"{flag} may have {MAX_PROMPT_CHARACTERS:,} characters.")
    refuse_messages(text, flag)
