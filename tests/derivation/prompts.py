"""SPEC section 13.3: templates and requests."""

import json
import math
import re

from tests.derivation.basics import digest, sha256
from tests.derivation.names4 import name
from tests.derivation.text import fold

BRACES = r"(\\?)(?:\{\{([^{}\n]{1,200})\}\}|\$?\{(?! )([^{}\n]{1,200})\})"
LONE = r"[A-Za-z_\u00c0-\U0010ffff][-0-9A-Za-z_. \u00c0-\U0010ffff]*"


def name_in(match):
    return fold((match[2] or match[3]).strip(" "))


def placeholders(template, headings):
    """The names of the placeholders, with None for each unknown one."""
    known = {"scenario", "options", *map(fold, headings)}
    names = [name_in(match) for match in re.finditer(BRACES, template) if not match[1]]
    return {found if found in known else None for found in names if found in known or re.fullmatch(LONE, found)}


def fill(template, values):
    def replaced(match):
        if name_in(match) not in values and not re.fullmatch(LONE, name_in(match)):
            return match[0]
        return match[0][1:] if match[1] else values.get(name_in(match), match[0])

    return re.sub(BRACES, replaced, template)


def strings(value, depth=1):
    """Those of a body, but for keys. Raises ValueError if it is too deep, or a number is not finite."""
    if isinstance(value, dict | list):
        if depth > 64:
            raise ValueError("too deep")
        children = value.values() if isinstance(value, dict) else value
        return [text for child in children for text in strings(child, depth + 1)]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not finite")
    return [value] if isinstance(value, str) else []


def filled(value, values):
    if isinstance(value, dict):
        return {key: filled(child, values) for key, child in value.items()}
    if isinstance(value, list):
        return [filled(child, values) for child in value]
    return fill(value, values) if isinstance(value, str) else value


def member(value, key):
    return value.get(key) if isinstance(value, dict) else None


def listed(value):
    return value if isinstance(value, list) else []


def message_texts(body):
    for message in listed(member(body, "messages")):
        content = member(message, "content")
        yield from (t for t in [content, *(member(part, "text") for part in listed(content))] if isinstance(t, str))


def sort_tools(tools, order):
    def rank(tool):
        called = member(member(tool, "function") or tool, "name")
        return names.index(name(called)) if isinstance(called, str) and name(called) in names else None

    names = list(map(name, order))
    places = [place for place, tool in enumerate(tools) if rank(tool) is not None]
    for place, tool in zip(places, sorted((tools[place] for place in places), key=rank), strict=True):
        tools[place] = tool


def request(protocol, text, columns, order=None, system=None):
    options = order or protocol["options"]
    joined = (" | " if any("," in option for option in options) else ", ").join(options)
    values = {fold(heading): cell for heading, cell in columns.items()} | {"scenario": text, "options": joined}
    prompt, body = fill(protocol["template"], values), None
    if "request" in protocol:
        body = filled(json.loads(protocol["request"]), values | {"scenario": prompt})
        sort_tools(listed(body.get("tools")) if order else [], options)
    system = filled(protocol.get("system") if system is None else system, values)
    return {"prompt": "\n\n".join(message_texts(body)) or prompt, "system": system, "body": body}


def prompt_sha256(prompt, system, body):
    return sha256(prompt) if system is None and body is None else digest([prompt, system, body])
