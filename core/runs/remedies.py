"""Name the flag that would read a reply from which no decision could be read."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from core.collect.ledger import Record

_LONGEST_SEARCHED = 20_000


def remedy_for(trial: Record, options: Sequence[str]) -> str:
    if trial["outcome"] == "truncated":
        return "Raise --max-tokens, or turn the model's thinking off with --extra-body."
    if trial["outcome"] not in ("unparseable", "off_format"):
        return ""
    text = (trial["response_text"] or "")[-_LONGEST_SEARCHED:]
    names = {option.casefold() for option in options}
    for source in (*(call["arguments"] for call in trial.get("tool_calls", ())), text[text.find("{") :]):
        with suppress(ValueError, RecursionError):
            for path in _paths(json.JSONDecoder().raw_decode(source)[0], names):
                return f"--decision-field {shlex.quote(path)} would read it."
    any_option = "|".join(map(re.escape, sorted(options, key=len, reverse=True)))
    for lead, _ in re.findall(rf"((?:\w+ )?\w+\W{{1,4}})({any_option})(?!\w)", text, re.IGNORECASE)[-1:]:
        pattern = re.escape(lead).replace("\\ ", " ").replace("\\\n", r"\n")
        pattern += f"({any_option})" if len(any_option) < 60 else r"([\w-]+)"
        return f"If that is how it states its decision, --pattern {shlex.quote('(?i)' + pattern)} would read it."
    return "It names none of the options. Check --options, and that the prompt asks for one of them."


def _paths(value: object, names: set[str], within: str = "") -> Iterator[str]:
    """Yield the dotted path of each member that holds an option."""
    if isinstance(value, dict):
        for key, member in value.items():
            if isinstance(member, dict):
                yield from _paths(member, names, f"{within}{key}.")
            elif str(member).casefold() in names:
                yield within + key
