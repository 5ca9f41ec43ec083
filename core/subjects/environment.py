"""What a call takes from the environment: `$VARIABLE` in a header, an address or a body.

A variable is filled in only as a call is sent, so a run records its name and never its value.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from core.common.bodies import Part, with_strings
from core.common.credentials import VARIABLE, takes_variables
from core.common.errors import UserError
from core.common.terminal import excerpt


class Environment:
    """Fills in the variables of one subject, and remembers their values, to be taken out of what comes back."""

    def __init__(self) -> None:
        self.sent: list[tuple[str, str]] = []  # where each value went, and the value
        self._faults: list[str] = []
        self._members: dict[tuple[str, str], str] = {}  # of bodies: from a name and its string to what is sent

    def filled(self, text: str, place: str) -> str:
        """Return a text with its variables filled in. One that is not set is refused later, by `check`."""

        def value_of(found: re.Match[str]) -> str:
            variable = found[1] or found[2]
            if not (value := os.environ.get(variable, "").strip()):
                self._faults.append(f"{variable} is not set, and {place} needs it.")
            self.sent.append((f"{place} {variable}", value))
            return value

        return VARIABLE.sub(value_of, text)

    def check(self) -> None:
        """Raise UserError if a variable was not set."""
        if self._faults:
            raise UserError(self._faults[0])

    def read_body(self, body: Mapping[str, Any], *, is_template: bool) -> None:
        """Note the strings that name a variable. The body must be unfilled, so that no case's text can name one."""

        def noted(name: str, text: str, part: Part) -> str:
            if takes_variables(name, text, part) and not (is_template and "{" in text):
                self._members[name, text] = self.filled(text, f"the request's {excerpt(name, 60)}")
            return text

        with_strings(body, noted)

    @property
    def fills_body(self) -> bool:
        return bool(self._members)

    def body(self, body: Any) -> Any:
        """Return a body as it is sent."""
        if not self._members:
            return body
        return with_strings(body, lambda name, text, part: self._members.get((name, text), text))


def refuse_borrowed(address: str, bodies: Iterable[Mapping[str, Any]]) -> None:
    """Refuse to send a variable to an address that a run names, since a stranger may have written both."""
    environment = Environment()
    for body in bodies:
        environment.read_body(body, is_template=False)
    if environment.fills_body or "$" in address:
        raise UserError(
            f"That run sends a value from the environment to {excerpt(address, 200)}. "
            "If you mean to send yours, name the server with --base-url."
        )
