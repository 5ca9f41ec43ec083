"""Tell a credential by its name or its look, and keep it out of a request's body, which a run records."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, unquote

from core.common.bodies import Part, with_strings
from core.common.terminal import excerpt

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)", re.ASCII)
_SCHEME = "(?i:(?:bearer|basic|token|key|api-?key) +)"
_CAPITALS = r"\$(?:[A-Z_][A-Z0-9_]+|\{[A-Z_][A-Z0-9_]+\})"
_ADDRESS = re.compile(r"[a-z][a-z0-9+]{1,20}://\S+")
# Names that are for nothing but a credential, as words joined by _. A tokenizer's special tokens are none.
_CREDENTIAL = re.compile(
    r"pass|credentials?|(?!(eos|bos|pad|unk|sep|cls|mask|stop|end|start)_token$)(.*_)?"
    r"((api|access|auth|refresh)?token|(client)?secret|password|passwd|pwd|passphrase|authorization|cookie|bearer|jwt"
    r"|(api|access|secret|private|subscription|auth|app|client|licen[cs]e|functions|account|master|service"
    r"|authentication|authorization|credentials?)_?keys?|shared_?access_?signature)"
)
# In an address or a connection string, these names are for a credential too.
_MEMBER_FOR_ACCESS = re.compile(r"(.*[-_])?(sig|signature|credentials?)|key|code|auth|pass", re.I)
_MEMBER = re.compile(r"(?<![^?&;#\s])([\w.-]{1,100}) ?= ?([^?&;#\s]+)")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth(?!or$)|credential|cookie|session|signature|^(sig|code)$", re.I)
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.I)
ISSUED = re.compile(r"(?:(?:sk|xox[a-z]|glpat)-|(?:sk|gh[a-z]|gsk|hf)_|AIza|AKIA|eyJ)(?=[\w.-]*[A-Z\d])[\w.-]{16,}")
ADDRESS_VARIABLE = re.compile(r"\$(?:[A-Z_][A-Z0-9_]+\b|\{[A-Za-z_]\w*\})")  # $filter is a part of an address
_BEFORE_A_SECRET = re.compile(r"(api|access|auth)?[-_]?(key|token|secret)s?|(web)?hooks?|auth|t|k", re.I)
_SAYS_SECRET = re.compile(r"(?<![a-z])(key|tok|token|secret|sk)(?![a-z])|secret|passw", re.I)
_WORDS = re.compile(r"(?:[a-z]{1,19}|[A-Z]{1,11}|[A-Z][a-z]{2,18})(?:[A-Z][a-z]{2,18})*(?:[A-Z]{1,4})?")
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.I)


def is_secret(name: str, value: str) -> bool:
    """Return whether a header or a member of a query string may be a credential, by its name or its look.

    >>> is_secret("api_key", "open-sesame"), is_secret("k", "9f86d081884c7d65"), is_secret("queue", "tier-2-billing")
    (True, True, False)
    """
    return has_secret_name(name) or bool(_RANDOM.search(value) or ISSUED.fullmatch(value))


def has_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def takes_variables(name: str, text: str, part: Part) -> bool:
    """Return whether a string of a body names a variable of the environment. Any other `$` is only a sign.

    >>> [takes_variables("note", text, "setting") for text in ("$TENANT", "Bearer ${KEY}", "$5", "in $USD")]
    [True, True, False, False]
    """
    if part != "setting" or "$" not in text:
        return False
    if _is_credential(name):
        return bool(VARIABLE.search(text))
    if _ADDRESS.fullmatch(text):
        return bool(re.search(_CAPITALS, text))
    return name not in ("stop", "stop_sequences") and bool(re.fullmatch(f"{_SCHEME}?{_CAPITALS}", text))


def refuse_secrets(body: Mapping[str, Any]) -> None:
    """Raise ValueError if a credential is written out in a body, at any depth. The error does not repeat it."""

    def checked(name: str, text: str, part: Part) -> str:
        if part == "setting" and _is_written_out(name, text):
            shown = excerpt(name, 60)
            raise ValueError(
                f"it is stored with the run, so it must hold no {shown}. Take that from the environment, as in "
                f'"{shown}": "$MY_KEY". For a model\'s own key, use --api-key-env'
            )
        return text

    with_strings(_with_telling_names(body), checked)


def _with_telling_names(value: Any, holder: str = "") -> Any:
    """Return a body in which each member's name tells what it holds.

    A member called `key` gains its holder's name. {"name": "X-Api-Key", "value": …} also has its value under that name.
    """
    if isinstance(value, list | tuple):
        return [_with_telling_names(item, holder) for item in value]
    if not isinstance(value, Mapping):
        return value
    members, label = dict(value), value.get("name") or value.get("key")
    if isinstance(label, str) and "value" in value and (has_secret_name(label) or _is_credential(label)):
        members.setdefault(label, value["value"])
    named = {}
    for name, member in members.items():
        is_key = str(name).lower() == "key" and _is_credential(f"{holder}.key")
        named[f"{holder}.{name}" if is_key else name] = _with_telling_names(member, str(name))
    return named


def _is_credential(name: str) -> bool:
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|[-. ]", "_", name[-100:]).lower()
    return bool(_CREDENTIAL.fullmatch(words))


def _has_secret_member(text: str) -> bool:
    """Return whether an address or a connection string gives any value under a credential's name."""
    return any(_is_credential(name) or _MEMBER_FOR_ACCESS.fullmatch(name) for name, _ in _MEMBER.findall(text))


def _is_written_out(name: str, text: str) -> bool:
    # What a variable or a column fills in is not in the file.
    literal = re.sub(r"\$?\{+[\w .-]{1,200}\}+|\$[A-Z_][A-Z0-9_]*\b|^\$[A-Za-z_]\w*$", "", text)
    if ("://" in literal or ";" in literal or "connection" in name.lower()) and _has_secret_member(literal):
        return True
    if _ADDRESS.fullmatch(literal):
        members = parse_qsl(literal.partition("?")[2])
        has_password = re.match(r"[^/]*//[^/:@]*:[^/@]+@", literal)
        path = re.sub(r"^[^/]*//[^/?#]*|[?#].*", "", literal)
        return bool(has_password) or any(secret_segments(path)) or any(_is_written_out(*member) for member in members)
    if _is_credential(name) and not _describes_a_class(name, literal):
        return not re.fullmatch(rf"{_SCHEME}?(\w+=|[\s:;])*", literal)
    if ISSUED.fullmatch(literal) or re.fullmatch(r"Bearer \S{8,}", literal):
        return True
    is_label = re.search("cache|idempotency|session|signature", name, re.I)
    is_suspect = has_secret_name(name) or re.fullmatch("app[-_]?id", name, re.I)
    return bool(is_suspect and not is_label and _RANDOM.search(literal))


def _describes_a_class(name: str, text: str) -> bool:
    """Return whether a member is prose under a longer name, as in "reset_password": "The user cannot sign in".

    A password of several words has neither a capital nor a short word, as a rule.
    """
    is_longer_name = re.search(r"[a-z][-_. A-Z]", name) and not re.search("(?i)phrase|api.?key", name)
    is_plain = re.fullmatch(r"[^\W\d_]+(?:[ ,.'’-]{1,3}[^\W\d_]+)+[.?!]?", text) and len(text.split()) >= 3
    return bool(is_longer_name and is_plain and (text[0].isupper() or min(map(len, text.split())) <= 3))


def secret_segments(path: str) -> Iterator[str]:
    """Yield each segment of an address's path that may be a key."""
    for before, segment in pairwise(path.split("/")):
        is_announced = _BEFORE_A_SECRET.fullmatch(before) or _SAYS_SECRET.search(segment)
        is_name = re.fullmatch(r"([a-z]{1,15}[-_]?){1,3}|v\d\w{0,6}", segment[:50]) and "secret" not in segment
        may_be_key = is_token(segment) or (is_announced and len(segment) > 5 and not is_name)
        if may_be_key and not ADDRESS_VARIABLE.search(segment):
            yield segment


def is_token(text: str) -> bool:
    """Return whether a text is more than words, versions and dates with signs between them."""
    text = unquote(text)
    pieces = re.findall("[A-Za-z0-9]{8,}", text)
    return bool(ISSUED.fullmatch(text) or _UUID.search(text)) or any(map(_is_jumble, pieces))


def _is_jumble(piece: str) -> bool:
    if piece.isdigit():
        return len(piece) > 14  # longer than a time or a project's number
    words = [word for word in re.split(r"\d+", piece) if word]
    if len(words) > 2 or len(re.findall(r"\d", piece)) > 6:
        return True
    return not all(_WORDS.fullmatch(word) for word in words)
