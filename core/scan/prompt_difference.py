"""How a variant's prompt differs from the user's own, line by line."""

import json
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from itertools import islice
from typing import Any

from core.cases.conversation import text_in
from core.methods.scan.records import ScanCase, ScanProtocol, Variant
from core.methods.v4.template import Template, listed


def changed_parts(
    protocol: ScanProtocol, case: ScanCase, variant: Variant, system: str | None
) -> Iterator[tuple[str, str, str]]:
    """Yield the name of each part of the prompt that a variant changes, and its text before and after.

    `system` is a plain system prompt, which the subject sends and no protocol holds.
    """
    own: dict[str, Any] = {"system": system or "", **protocol}
    other: dict[str, Any] = {**protocol["prompts"][variant["prompt"]]} if "prompt" in variant else {}
    if "system" in other and "system" not in protocol and not (template := Template(other["system"])).names:
        other["system"] = template.fill({})  # without the escapes that only the protocol needs
    for key, name in (("system", "system prompt"), ("template", "template"), ("request", "request")):
        before, after = own.get(key, ""), other.get(key, own.get(key, ""))
        if key == "request" and before:
            before, after = _body_text(json.loads(before)), _body_text(json.loads(after))
        if before != after:
            yield name, before, after
    if "messages" in variant:
        changed = [pair for pair in zip(case["messages"], variant["messages"], strict=False) if pair[0] != pair[1]]
        before, after = (_body_text({"messages": [*messages]}) for messages in zip(*changed, strict=True))
        yield "conversation", before, after
    if "order" in variant:
        options = protocol["options"]
        yield "options", listed(options), listed([options[place] for place in variant["order"]])


def difference(name: str, before: str, after: str) -> list[str]:
    r"""Return the lines of a unified difference, with a space after each sign, so that a bullet stands apart.

    >>> difference("template", "Teams:\n- a", "Teams:\n* a")
    ['@@ template, line 1 @@', '  Teams:', '- - a', '+ * a']
    """
    lines = []
    for line in islice(unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1), 2, None):
        if not line.startswith("@@"):
            lines.append(f"{line[0]} {line[1:]}")
        elif name in ("system prompt", "template"):
            lines.append(f"@@ {name}, line {line.split()[1].lstrip('-').partition(',')[0]} @@")
        else:
            lines.append(f"@@ {name} @@")
    return lines


def _body_text(body: Mapping[str, Any]) -> str:
    """Return a request for a reader: each text with its own line breaks, and the rest as JSON."""
    parts: list[str] = []
    for key, value in body.items():
        if isinstance(value, list) and value and all(isinstance(each, dict) and "role" in each for each in value):
            parts += (f"[{each['role']}]\n{text_in(each.get('content')) or _json(each)}" for each in value)
        else:
            parts.append(f"[{key}]\n{value if isinstance(value, str) else _json(value)}")
    return "\n".join(parts)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
