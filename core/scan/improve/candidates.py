"""The prompts that race: other layouts and orders, worked examples, a model's rewrites, and the user's own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from core.methods.scan.prompts import Prompts, lettered, text_of
from core.methods.scan.records import ORIGINAL, ScanCase, ScanProtocol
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
    examples: Sequence[Example] = ()  # those that were added to the present prompt


def shown(case: ScanCase) -> str:
    return "\n".join([text_of(case["columns"], [*case["columns"]]), lettered(case.get("choices", []))]).strip()


def can_be_shown(case: ScanCase) -> bool:
    """Return whether a case is short, and has nothing that a prompt would take for a placeholder."""
    template = Template(text := shown(case), [*case["columns"]])
    return len(text) <= LONGEST_EXAMPLE and not (template.names or template.unknown or "\\{" in text)


def own_candidates(target: Target, examples: Sequence[Example]) -> Iterator[Candidate]:
    """Yield the candidates that cost no call, the most promising first."""
    seen, ranked = Counter[str](), []
    for example in sorted(examples, key=lambda each: each.mistake is None):
        ranked.append((seen[example.case["label"]], example))
        seen[example.case["label"]] += 1
    ranked.sort(key=lambda each: each[0])
    sets = {
        "an example of each label": [example for rank, example in ranked if rank < 1],
        "examples that were wrong or flipped": [example for _, example in ranked if example.mistake][:8],
        "two examples of each label": [example for rank, example in ranked if rank < 2],
    }
    for name, chosen in sets.items():
        if chosen := chosen[:MOST_EXAMPLES]:
            yield Candidate(name, with_examples(target, target.text, chosen), chosen)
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
