"""Find the keys that are written out in an archive's configuration. Nothing here returns or repeats one."""

import configparser
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from core.common.credentials import ISSUED, VARIABLE, has_secret_name, is_secret, is_token, refuse_secrets

_HEADING = re.compile(r"(?im)^\s*\[\s*(archive|reference|subject\s.*)\s*\]")
_ISSUED_WORD = re.compile(rf"(?<![\w$-]){ISSUED.pattern}")
_COMMENTED_SETTING = re.compile(r"(?m)^[ \t]*[#;][#; \t]*([\w-]+)[ \t]*[=:](.*)")
# Headers such as X-Session-Id and X-Auth-Type sound like a credential, and only describe the call.
_DESCRIBES = re.compile(r"cache|idempotency|[-_](id|type|mode|name|tokens|version)$", re.I)
_SCHEME = re.compile(r"(?i)^(bearer|basic|token|key|api-?key)\b|\w+=(?=\s*(;|$))")


def is_configuration(content: str) -> bool:
    return bool(_HEADING.search(content))


def places_of_keys(content: str) -> list[str]:
    """Return where a configuration holds a key: in a setting, or else on a line of any kind, such as a comment."""
    places = [place for place, key, text in _settings(content) if _holds_key(key.lower().replace("-", "_"), text)]
    lines = enumerate(content.splitlines(), 1)
    return places or [f"line {number}" for number, line in lines if without_issued_keys(line) != line]


def without_issued_keys(text: str) -> str:
    """Return a text without what looks like a provider's key.

    >>> without_issued_keys("sk-0123456789abcdefGHIJ for hf_Llama-3.1-8B-Instruct")
    '[key] for hf_Llama-3.1-8B-Instruct'
    """

    def hidden(found: re.Match[str]) -> str:
        after_prefix = found[0][3:]
        return "[key]" if is_token(after_prefix) or is_secret("", after_prefix) else found[0]

    return _ISSUED_WORD.sub(hidden, text)


def _settings(content: str) -> Iterator[tuple[str, str, str]]:
    """Yield each setting's place, key and value. A faulty file goes out too, so it is read as far as it can be."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True, default_section="\n")
    with suppress(configparser.Error, AttributeError):  # the latter, for an indented line after one with no value
        parser.read_string(content)
    for title in parser.sections():
        for key, value in parser.items(title, raw=True):
            if value:  # after a fault, the parser leaves it as a list of lines
                yield f"[{title}] {key}", key, value if isinstance(value, str) else "\n".join(value)
    for key, value in _COMMENTED_SETTING.findall(content):
        if key.lower().replace("-", "_") in ("headers", "base_url", "extra_body"):
            yield f"a comment's {key}", key, value


def _holds_key(key: str, text: str) -> bool:
    text = text.strip().strip("\"'")
    if key in ("headers", "header"):
        return any(_is_secret_header(*line.partition(":")[::2]) for line in text.splitlines())
    if key == "extra_body":
        with suppress(ValueError, RecursionError):
            return _is_refused({key: json.loads(text)})
        return any(_is_refused({name: value}) for name, value in re.findall(r'"([^"]+)"\s*:\s*"([^"]*)"', text))
    word = re.split(r"[\s\"']", text)[0]  # a comment may follow
    if key == "base_url":
        return bool(re.match("[^/]*//[^/$]*@", word)) or _is_refused({key: word})
    # api_key_env with the key itself, or a setting that the user made up, such as api_key.
    return has_secret_name(key) and _is_refused({key: text if key != "api_key_env" else word})


def _is_secret_header(name: str, value: str) -> bool:
    name, literal = name.strip(), VARIABLE.sub("", value).strip()
    if not _SCHEME.sub("", literal).strip(" ;:"):
        return False
    return is_secret("" if _DESCRIBES.search(name) else name, literal) or _is_refused({name: literal})


def _is_refused(body: dict[str, object]) -> bool:
    try:
        refuse_secrets(body)
    except ValueError:
        return True
    return False
