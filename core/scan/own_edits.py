"""The kinds of edit that the user brings: columns of rewordings, and other prompts to compare with their own."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import isfile
from pathlib import Path
from typing import Any, NamedTuple, cast

from core.cases.placeholders import literal
from core.cases.prompt import Parts, Prompt, PromptOptions, request_body
from core.common import values
from core.common.errors import UserError
from core.methods.scan.records import OtherPrompt, ScanCase, Variant
from core.scan.conversations import with_one_turn
from core.scan.edits.kind import EditKind, Maker, Scene, other_parts
from core.scan.settings import ScanOptions


class NamedPrompt(NamedTuple):
    name: str
    phrase: str  # what a report calls it
    replaces: OtherPrompt
    columns: dict[str, int]  # by heading, the place of each that it holds

    @property
    def kind(self) -> EditKind:
        return EditKind(self.name, self.phrase, "", self._prepare, "prompt", "a prompt other than the case's own")

    def _prepare(self, scene: Scene) -> Maker:
        """Return what asks every case with this prompt."""
        place = scene.add_prompt(self.replaces)
        return lambda case, cells: {"prompt": place}


def reworded(heading: str, place: int) -> EditKind:
    """Return the kind that takes a case's text from a column of the user's rewordings."""

    def prepare(scene: Scene) -> Maker:
        if len(scene.columns.text) > 1:
            raise UserError(f"--variant {heading} takes the place of one column, so name just that one with --text.")
        (text,) = scene.columns.text

        def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
            if cells[place] and other_parts(case):
                raise UserError(
                    f"--variant {heading} takes the place of one text, and the last turn of row {case['row']} has "
                    "several parts. Join them into one."
                )
            return None if cells[place] in ("", case["columns"][text]) else {"columns": {text: cells[place]}}

        return variant

    return EditKind(heading, f"the rewordings in {heading}", "", prepare, needs="a rewording")


def own_prompt(wording: PromptOptions, keys: Mapping[str, Any], has_conversations: bool) -> Parts:
    """Return the parts of the prompt that the user wrote, as templates. Their own code keeps its prompt to itself."""
    is_model = not wording.sends_text_alone
    parts: Parts = {}
    if wording.system:
        parts["system"] = keys.get("system") or literal(wording.system)
    if wording.template is not None:
        parts["template"] = keys["template"]
    if "request" in keys and (is_model or wording.request is not None):  # for a model, it may be a log's
        parts["request"] = json.loads(keys["request"])
    if has_conversations and is_model:
        parts["messages"] = []
    return parts


def other_prompts(
    given: ScanOptions, wording: PromptOptions, prompt_for: Callable[[PromptOptions], Prompt], has_conversations: bool
) -> Iterator[NamedPrompt]:
    """Yield each other prompt. `wording` is the scan's own."""
    flags = {"template": given.variant_template, "system": given.variant_system, "request": given.variant_request}
    for key, sources in flags.items():
        for number, source in enumerate(map(str, sources), 1):
            written: Any
            if key == "request":
                written = _other_request(source, wording, has_conversations)
            elif not (written := values.text_or_file(source)).strip():
                raise UserError(f"--variant-{key} is blank. Give a file that holds the other prompt.")
            prompt = prompt_for(wording._replace(**{key: written}))
            if written == getattr(wording, key) or prompt.keys.get(key, written) == prompt_for(wording).keys.get(key):
                raise UserError(f"--variant-{key} gives the same prompt as the scan's own, so it shows nothing.")
            path = Path(source.removeprefix("@"))
            name = path.stem if isfile(path) else f"{key}-{number}"
            phrase = f"the {'system prompt' if key == 'system' else key} {name}"
            replaces = cast(OtherPrompt, {key: prompt.keys.get(key) or literal(written)})
            yield NamedPrompt(name, phrase, replaces, prompt.columns)


def _other_request(source: str, wording: PromptOptions, has_conversations: bool) -> Mapping[str, Any]:
    """Return the body in a file. A difference that would not be sent is refused, since it would pass for stable."""
    if wording.request is None:
        raise UserError("--variant-request is compared with your own request, so give that with --request.")
    own, body = request_body(wording.request), request_body(source)
    if body.get("model", own.get("model")) != own.get("model") and not wording.sends_text_alone:
        raise UserError("--variant-request names another model. To compare models, give --model twice.")
    if wording.system:
        raise UserError("--system would replace the system prompt of --variant-request. Write it in both requests.")
    return with_one_turn(body, "messages") if has_conversations else body
