"""What all the calls of a log have in common, as the request of a scan."""

import re
from typing import Any

from core.cases.conversation import Message
from core.cases.logs.format import Call
from core.cases.logs.prompts import OF_THE_PROMPT
from core.common.bodies import Part, with_strings
from core.common.credentials import takes_variables
from core.common.errors import UserError
from core.common.terminal import excerpt, joined
from core.measure.pilot import PLACEHOLDER
from core.methods.v4.template import _BRACES, Template


class Shared:
    """The system messages and the settings in which the calls so far agree."""

    def __init__(self) -> None:
        self.calls = 0
        self.has_one_system = True
        self._steps: set[tuple[str, str]] = set()
        self.differing: set[str] = set()  # the names of settings
        self._left_out: set[str] = set()
        self._system: list[Message] = []
        self._settings: dict[str, Any] = {}

    def add(self, call: Call) -> None:
        if not self.calls:
            self._system, self._settings = call.system, call.settings
        self.calls += 1
        if len(self._steps) < 2:
            self._steps.add((call.name, call.turns[-1]["role"]))
        self._left_out.update(call.left_out)
        self.has_one_system &= call.system == self._system
        names = {*self._settings, *call.settings}
        self.differing.update(name for name in names if call.settings.get(name) != self._settings.get(name))

    @property
    def is_one_prompt(self) -> bool:
        """Whether the calls are alike in all that could tell prompts apart."""
        return self.has_one_system and len(self._steps) == 1 and self.differing.isdisjoint(OF_THE_PROMPT)

    def request(self, source: str) -> dict[str, Any] | None:
        """Return the body as a template that fills only the last message, or None if the calls share nothing."""
        settings = {name: value for name, value in sorted(self._settings.items()) if name not in self.differing}
        system = self._system if self.has_one_system else []
        if not settings and not system:
            return None

        def as_text(name: str, text: str, part: Part) -> str:
            if takes_variables(name, text, part):  # whoever wrote the log must not choose what of ours is sent
                raise UserError(f"In {source}, {excerpt(name)} names a variable of the environment. Take that out.")
            return _BRACES.sub(escaped, text)

        def escaped(braces: re.Match[str]) -> str:
            found = Template(braces[0].removeprefix("\\"))
            return f"\\{braces[0]}" if found.names or found.unknown else braces[0]

        body = with_strings({"messages": system, **settings}, as_text)
        body["messages"].append({"role": "user", "content": PLACEHOLDER})
        return body

    def notes(self) -> list[str]:
        notes = []
        if not self.has_one_system:
            notes.append("The system prompt differs from case to case. Each is asked with its own.")
        if self.differing:
            notes.append(
                f"Not sent as logged, since the calls differ in it: {excerpt(joined(sorted(self.differing)))}."
            )
        if self._left_out:
            notes.append(f"Not sent, since only one provider takes it: {excerpt(joined(sorted(self._left_out)))}.")
        return notes
