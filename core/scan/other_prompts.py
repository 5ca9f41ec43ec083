"""The user's other prompts, of --variant-template and --variant-system. Each is a kind of edit."""

from collections.abc import Callable, Iterator
from os.path import isfile
from pathlib import Path
from typing import NamedTuple, cast

from core.cases.prompt import Prompt, PromptOptions
from core.common import values
from core.common.errors import UserError
from core.methods.scan.records import OtherPrompt
from core.methods.v4.template import Template
from core.scan.settings import ScanOptions


class NamedPrompt(NamedTuple):
    name: str
    phrase: str  # what a report calls it
    replaces: OtherPrompt
    columns: dict[str, int]  # by heading, the place of each that it holds


def other_prompts(
    given: ScanOptions, wording: PromptOptions, prompt_for: Callable[[PromptOptions], Prompt]
) -> Iterator[NamedPrompt]:
    """Yield each other prompt. `wording` is the scan's own."""
    for key, sources in (("template", given.variant_template), ("system", given.variant_system)):
        for number, source in enumerate(map(str, sources), 1):
            if not (text := values.text_or_file(source)).strip():
                raise UserError(f"--variant-{key} is blank. Give a file that holds the other prompt.")
            prompt = prompt_for(wording._replace(**{key: text}))  # type: ignore[arg-type]
            if text == getattr(wording, key) or prompt.keys.get(key, text) == prompt_for(wording).keys.get(key):
                raise UserError(f"--variant-{key} gives the same prompt as the scan's own, so it shows nothing.")
            path = Path(source.removeprefix("@"))
            name = path.stem if isfile(path) else f"{key}-{number}"
            phrase = f"the {'system prompt' if key == 'system' else key} {name}"
            replaces = cast(OtherPrompt, {key: prompt.keys.get(key) or _literal(text)})
            yield NamedPrompt(name, phrase, replaces, prompt.columns)


def _literal(text: str) -> str:
    """Return the template that fills to this very text."""
    for name in dict.fromkeys(Template(text).unknown):
        text = text.replace(name, f"\\{name}")
    return text
