"""The user's own prompt in another layout or order. Each case is asked under one of a few alternatives."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from core.cases.prompt import Parts
from core.methods.scan.records import OtherPrompt, ScanCase, Variant
from core.scan.drawing import MOST

from .kind import EditKind, Maker, NotApplicable, Scene


def _kind(name: str, phrase: str, needs: str) -> EditKind:
    return EditKind(name, phrase, "prompt", lambda scene: _maker(scene, name, needs), "prompt", needs)


def _maker(scene: Scene, name: str, needs: str) -> Maker:
    """Return what gives a case one of the alternatives to the prompt. Raises NotApplicable."""
    if not scene.prompt:
        raise NotApplicable("It needs a prompt of your own: --template, or for a model --system or --request.")
    from core.scan import alternatives  # slow to load, and of no use to a scan with no prompt

    find = alternatives.other_layouts if name == "prompt-layout" else alternatives.other_orders

    @lru_cache(maxsize=1024)  # conversations mostly open alike
    def found_for(opening: str) -> list[alternatives.Alternative]:
        parts = scene.prompt.copy()
        if "messages" in parts:
            parts["messages"] = json.loads(opening)
        return find(parts, scene.options, scene.seed)[:MOST]

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        messages = case.get("messages", [])
        opening = alternatives.parts.opening_of(messages, scene.options)
        if not (found := found_for(json.dumps(opening))):
            return None
        chosen = scene.chooser(case, name).one(found)
        made: Variant = {"group": chosen.name}
        if replaced := _replaced(scene.prompt, chosen.parts):
            made["prompt"] = scene.add_prompt(replaced)
        if chosen.parts.get("messages", opening) != opening:
            made["messages"] = chosen.parts["messages"] + messages[len(opening) :]
        return made

    if "messages" not in scene.prompt and not found_for("[]"):
        raise NotApplicable(f"It needs {needs}.")
    return variant


def _replaced(own: Parts, other: Parts) -> OtherPrompt:
    changed: dict[str, Any] = {key: part for key, part in other.items() if key != "messages" and part != own.get(key)}
    if "request" in changed:
        changed["request"] = json.dumps(changed["request"], ensure_ascii=False)
    return cast(OtherPrompt, changed)


_LAYOUT_NEEDS = "a prompt with headings, fields, bullets, blank lines or bold"
_ORDER_NEEDS = "a prompt with worked examples or a list of the options, whose order is no rule"
KINDS = (
    _kind("prompt-layout", "the layout of the prompt", _LAYOUT_NEEDS),
    _kind("prompt-order", "the order within the prompt", _ORDER_NEEDS),
)
