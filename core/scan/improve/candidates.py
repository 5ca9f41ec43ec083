"""The prompts that race: other layouts and orders, worked examples, a model's rewrites, and the user's own."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

from core.methods.scan.decisions import Comparer
from core.methods.scan.prompts import Prompts, lettered, text_of
from core.methods.scan.records import ORIGINAL, ScanCase, ScanProtocol
from core.methods.scan.values import child, flattened
from core.methods.v4.template import SCENARIO, Template
from core.scan.alternatives import Parts, other_layouts, other_orders
from core.scan.improve.target import Target

MOST_EXAMPLES, LONGEST_EXAMPLE = 16, 600  # the second in characters
LONGEST_FRAME = 120  # characters of a template's last lines, for each example to repeat them


class Example(NamedTuple):
    """A surveyed case."""

    case: ScanCase
    answer: str  # its label, in the form of the subject's replies
    mistake: str | None  # what the present prompt said instead, of the original or its edit


class Candidate(NamedTuple):
    name: str
    text: str


def shown(case: ScanCase) -> str:
    return "\n".join([text_of(case["columns"], [*case["columns"]]), lettered(case.get("choices", []))]).strip()


def can_be_shown(case: ScanCase) -> bool:
    """Return whether a case is short, and has nothing that a prompt would take for a placeholder."""
    template = Template(text := shown(case), [*case["columns"]])
    return len(text) <= LONGEST_EXAMPLE and not (template.names or template.unknown or "\\{" in text)


def corrected(reply: dict[str, Any], decision: str | None, label: str, comparer: Comparer) -> str | None:
    """Return a JSON reply as an example's answer: with the label's values put in, and its own form kept.

    A wrong reply that has other members gives None, since they may argue for the wrong answer.
    """
    if not comparer.is_right(decision, label):
        wanted = comparer.fields(label) if label.startswith("{") else {comparer.comparing.label_field: label}
        if {path for path, _ in flattened(reply)} != wanted.keys():
            return None
        reply = _with_values(reply, wanted)
    answer = json.dumps(reply, ensure_ascii=False)
    return answer if len(answer) <= LONGEST_EXAMPLE else None


def _with_values(value: Any, by_path: dict[str, Any], path: str = "") -> Any:
    if path not in by_path:
        return {key: _with_values(member, by_path, child(path, key)) for key, member in value.items()}
    if isinstance(value, int | float):  # a plain label is a text, even where the replies have a number
        with suppress(ValueError, TypeError):
            return json.loads(by_path[path])
    return by_path[path]


def example_sets(examples: Sequence[Example]) -> dict[str, list[Example]]:
    """Return sets of examples by their names. Which ones a prompt shows can matter more than its wording."""
    by_label: dict[str, list[Example]] = {}
    for example in sorted(examples, key=lambda each: each.mistake is None):
        by_label.setdefault(example.case["label"], []).append(example)
    first, second, third = ([alike[turn % len(alike)] for alike in by_label.values()] for turn in range(3))
    mistaken = [each for each in examples if each.mistake][: MOST_EXAMPLES // 2]
    sets = {
        "an example of each label": first,
        "examples of each label and of mistakes": second + [each for each in mistaken if each not in second],
        "a second example of each label": second,
        "a third example of each label": third,
        "examples that were wrong or flipped": mistaken,
    }
    return {name: chosen[:MOST_EXAMPLES] for name, chosen in sets.items() if chosen}


def other_wordings(target: Target) -> Iterator[Candidate]:
    """Yield the prompt in other layouts and orders, the most promising first."""
    key = "template" if target.flag == "template" else "system"
    given = cast(Parts, {key: target.text}), target.protocol["options"], target.protocol["seed"]
    layouts, orders = other_layouts(*given), other_orders(*given)
    for each in [*orders[:1], *layouts[:3], *orders[1:3], *layouts[3:], *orders[3:]]:
        yield Candidate(each.name, cast(dict[str, str], each.parts)[key])


def with_examples(target: Target, text: str, examples: Sequence[Example]) -> str:
    """Return a prompt with worked examples: after a system prompt, or before the place of a template's case."""
    lines, protocol = text.split("\n"), target.protocol
    names = {SCENARIO, *(heading.casefold() for heading in protocol["scenarios"][0]["columns"])}
    places = (place for place, line in enumerate(lines) if names.intersection(Template(line, [*names]).names))
    start = next(places, len(lines)) if target.flag == "template" else len(lines)
    opening, frame = "\n".join(lines[:start]).rstrip(), "\n".join(lines[start:])
    if frame.endswith(":") and len(frame) <= LONGEST_FRAME:  # such as "Request: {scenario}\nCategory:"
        framed = {key: value for key, value in target.protocol_for(frame).items() if key != "request"}
        prompts, worked = Prompts(cast(ScanProtocol, framed)), []
        for each in examples:
            last_turn = each.case.copy()
            last_turn.pop("messages", None)
            worked.append(f"{prompts.request(last_turn, ORIGINAL).prompt} {each.answer}")
    else:
        worked = ["Examples:", *(f"Input: {shown(each.case)}\nReply: {each.answer}" for each in examples)]
        worked += ["End of the examples."] if frame else []
    return "\n\n".join(filter(None, [opening, *worked, frame]))
