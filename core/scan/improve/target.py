"""The text that is improved: a system prompt, the system message of a request, or else a template."""

from typing import Any, cast

from core.cases.prompt import PromptOptions, request_body
from core.common.errors import UserError
from core.common.files import json_text
from core.methods.scan.records import ScanProtocol
from core.scan.alternatives.parts import Text, texts_in, with_value
from core.scan.layout import Layout


class Target:
    """Puts any text in the place of the present one. All else of the scan stays as it is."""

    def __init__(self, protocol: ScanProtocol, layout: Layout) -> None:
        self.protocol, self._layout, wording = protocol, layout, layout.wording
        self._body = {} if wording.request is None else dict(request_body(wording.request))
        if wording.system:
            self.flag, self.text = "system", wording.system
        elif found := _system_message(self._body):
            self.flag, self.text, self._path = "request", found.text, found.path[1:]
        elif wording.template is not None:
            self.flag, self.text = "template", wording.template
        else:
            raise UserError("Give the prompt to improve: --system, --template, or a --request with a system message.")
        self.name = "template" if self.flag == "template" else "system prompt"
        self.all_texts = [wording.system or "", wording.template or ""]
        self.all_texts += [each.text for each in texts_in({"request": self._body}, ())]

    def wording(self, text: str) -> PromptOptions:
        value: Any = with_value(self._body, self._path, text) if self.flag == "request" else text
        return self._layout.wording._replace(**{self.flag: value})

    def protocol_for(self, text: str) -> ScanProtocol:
        """Return the scan with that text, and with stale hashes. Raises UserError if the text cannot be sent."""
        prompt = self._layout.prompt_for(self.wording(text))
        if others := prompt.columns.keys() - self._layout.places.keys():
            raise UserError(f"It names the column {min(others)}, which the present prompt does not send.")
        kept = {key: value for key, value in self.protocol.items() if key != "system"}
        sent = {key: value for key, value in prompt.keys.items() if key in ("system", "template", "request")}
        return cast(ScanProtocol, kept | sent)

    def file_text(self, text: str) -> str:
        """Return a file that the present prompt's flag takes."""
        return json_text(self.wording(text).request) if self.flag == "request" else f"{text}\n"


def _system_message(body: dict[str, Any]) -> Text | None:
    """Return the first text of a body that is its system prompt, in any provider's format."""
    for text in texts_in({"request": body}, ()):
        is_message = text.path[1] in ("messages", "input") and text.path[3:4] == ("content",)
        role = body[str(text.path[1])][text.path[2]].get("role") if is_message else text.path[1]
        if role in ("system", "developer", "instructions") and text.text.strip():
            return text
    return None
