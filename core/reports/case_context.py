"""What a card needs besides a case's edited text, to be understood: its earlier turns, other columns and choices."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from core.cases.conversation import text_in, text_parts
from core.common.terminal import excerpt
from core.methods.scan.prompts import CHOICES, LETTERS, cell_text, lettered
from core.methods.seam import Case


def context_of(case: Case, shown: str) -> list[tuple[str, str]]:
    """Return the name and text of each part of a case that was sent, and that the `shown` text lacks."""
    parts: list[tuple[str, str]] = []
    for heading, value in case.columns.items():
        if _is_conversation(value):
            parts += _other_turns(value, shown)
            continue
        text = lettered(choices_in(case)) if heading == CHOICES and choices_in(case) else cell_text(value)
        if text not in shown:
            parts.append((heading, text))
    return parts


def choices_in(case: Case) -> list[str]:
    choices = case.columns.get(CHOICES)
    return [*map(str, choices)] if isinstance(choices, list) else []


def with_choice(decision: str, case: Case) -> str:
    """Return a decision, and if it is the letter of one of the case's choices, that choice."""
    by_letter = dict(zip(LETTERS, choices_in(case), strict=False))
    return f"{decision} ({excerpt(by_letter[decision], 40)})" if decision in by_letter else decision


def _is_conversation(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) and each.get("role") == "user" for each in value)


def _other_turns(messages: Any, shown: str) -> Iterator[tuple[str, str]]:
    """Yield each turn but the user's last, which is edited; and the parts of that one which are not `shown`."""
    turns = [message for message in messages if isinstance(message, Mapping)]
    edited = max(place for place, turn in enumerate(turns) if turn.get("role") == "user")
    for place, turn in enumerate(turns):
        if place != edited:
            rest = {key: value for key, value in turn.items() if key != "role" and value}
            role = str(turn.get("role", "turn")) + (", later" if place > edited else "")
            yield role, text_in(turn.get("content")) or json.dumps(rest, ensure_ascii=False)
        elif len(parts := text_parts(dict(turn))) > 1:
            yield from (("user, also edited", text) for text in parts.values() if text not in shown)
