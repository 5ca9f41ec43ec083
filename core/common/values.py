"""Settings as people type them, on a command line or in a configuration file. Each raises ValueError."""

import json
import math
import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import Any

from core.common.credentials import refuse_secrets
from core.common.errors import UserError
from core.common.files import parse_json, read_text


def flag_of(setting: str) -> str:
    """Return the flag that gives a setting on a command line."""
    return f"--{setting.replace('_', '-')}"


def whole(low: int, high: int = 10**9) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"\d{1,10}", text.strip()) and low <= int(text) <= high):
            raise ValueError(f"expected a whole number from {low:,} to {high:,}, but found {text!r}")
        return int(text)

    return parse


def number(low: float, high: float = math.inf) -> Callable[[str], float]:
    """Return a parser of numbers. A whole value comes back as an int, so that 10 and 10.0 hash alike."""

    def parse(text: str) -> float:
        if not (re.fullmatch(r"\d{1,15}(\.\d*)?|\.\d+", text.strip()) and low <= float(text) <= high):
            span = f"from {low:g} to {high:g}" if high < math.inf else f"of {low:g} or more"
            raise ValueError(f"expected a number {span}, with a point for decimals, but found {text!r}")
        return int(float(text)) if float(text).is_integer() else float(text)

    return parse


def percentage(text: str) -> float:
    return number(0, 100)(text.strip().removesuffix("%"))


def least_accuracy(text: str) -> float:
    """Return a percentage. A share such as 0.9 is refused, since as a gate of 0.9% it would pass anything."""
    if 0 < (pct := percentage(text)) < 1 and "%" not in text:
        raise ValueError(f"expected a percentage, but found {pct:g}. For {pct:.0%}, give {pct * 100:g}")
    return pct


def pattern(text: str) -> str:
    """Return a regular expression, unless it has a set of characters whose meaning Python is going to change."""
    try:
        with warnings.catch_warnings(), suppress(re.error, OverflowError, RecursionError):  # a protocol names those
            warnings.simplefilter("error", FutureWarning)
            re.compile(text)
    except FutureWarning as warning:
        raise ValueError(rf"{warning}. Put a backslash before a sign that is meant, as in \[\[(A|B)\]\]") from None
    return text


def temperature(text: str) -> float | None:
    return None if text.strip().lower() == "none" else number(0, 5)(text)


def day(text: str) -> str:
    """Return a date as ISO text, from any spelling but 01/02/2027, which is January to some and February to others.

    >>> day("2027/1/2"), day("2 Jan 2027"), day("02.01.2027")
    ('2027-01-02', '2027-01-02', '2027-01-02')
    """
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(text.strip().replace(",", ""), form).date().isoformat()
    raise ValueError(f"expected a date as year-month-day, such as 2027-01-31, but found {text!r}")


def name(text: str) -> str:
    if not text.strip() or re.search("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]", text):
        raise ValueError("expected a name on one line")
    return text.strip()


def one_of(*allowed: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in allowed:
            raise ValueError(f"expected one of {', '.join(allowed)}, but found {text!r}")
        return text.lower()

    return parse


def listed(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,\n\uff0c\u3001]", text) if item.strip()]


def json_object(text: str) -> dict[str, Any]:
    try:
        value = parse_json(text, "it")
    except UserError as error:
        raise ValueError(str(error)) from None
    if not isinstance(value, dict) or text.count("{") + text.count("[") > 200:
        raise ValueError("""expected a JSON object of at most 200 objects and lists, such as '{"think": false}'""")
    refuse_secrets(value)
    return value


def text_or_file(text: str, folder: Path = Path()) -> str:
    """Return the contents of the file that the text names, with or without a leading @, or else the text itself."""
    path = folder / text.removeprefix("@")
    # A mistyped file name must not be sent as the prompt.
    looks_like_file = re.fullmatch(
        r"@\S+|[\w.~:-]*[/\\][\w./\\-]+|[\w.-]+\.[a-z]\w{0,5}|.*[/\\].*\.(txt|md)", text, re.ASCII | re.I
    )
    # Unlike Path.is_file, this does not raise for a text that is too long to be a name.
    if len(text) < 255 and "\n" not in text and (looks_like_file or os.path.isfile(path)):
        return read_text(path).rstrip("\n")
    return text


def refuse_messages(prompt: str, flag: str) -> None:
    """Raise UserError for a prompt that is a JSON list of messages."""
    with suppress(ValueError, RecursionError):
        parsed = json.loads(prompt)
        messages = parsed.get("messages") if isinstance(parsed, dict) else parsed
        if not (messages and isinstance(messages, list)):
            return
        if all(isinstance(each, dict) and "role" in each for each in messages):
            raise UserError(f"{flag} is a JSON list of messages, and would be sent as one text. Give it as --request.")


def system_prompt(text: str) -> str:
    refuse_messages(prompt := text_or_file(text), "--system")
    return prompt


# How each setting is read, by the name that ModelOptions and Limits give it.
MODEL_SETTINGS: dict[str, Callable[[str], Any]] = {
    "model": name,
    "base_url": str,
    "api_key_env": str,
    "temperature": temperature,
    "max_tokens": whole(1),
    "max_tokens_field": one_of("max_tokens", "max_completion_tokens"),
    "context": whole(1),
    "extra_body": json_object,
    "timeout": number(0.001, 86_400),
}
LIMIT_SETTINGS: dict[str, Callable[[str], Any]] = {
    "concurrency": whole(1, 1000),
    "retries": whole(0, 100),
    "max_calls": whole(1),
    "max_cost": number(0),
    "price_in": number(0),
    "price_out": number(0),
    "cache_read_rate": number(0, 1),
    "cache_write_rate": number(1, 10),
}


def enum_text(member: Enum) -> str:
    """An enum's member as an option, a label or a reply: its value if that is text, and otherwise its name."""
    return member.value if isinstance(member.value, str) else member.name
