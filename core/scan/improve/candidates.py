"""The prompts that race: other layouts and orders, worked examples, a model's rewrites, and the user's own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from core.common.errors import UserError
from core.methods.messages import Reply
from core.methods.scan.prompts import Prompts, lettered, text_of
from core.methods.scan.records import ORIGINAL, ScanCase, ScanProtocol
from core.methods.v4.reading.markup import without_reasoning
from core.methods.v4.template import SCENARIO, Template
from core.scan.alternatives import Parts, other_layouts, other_orders
from core.scan.improve.split import holds, plain
from core.scan.improve.target import Target

MOST_EXAMPLES, LONGEST_EXAMPLE = 16, 600  # the second in characters
LONGEST_FRAME = 120  # characters of a template's last lines, for each example to repeat them
FAILURES_SHOWN = 5  # to the writer, for one rewrite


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
        request = Prompts(cast(ScanProtocol, framed)).request
        worked = [f"{request(each.case, ORIGINAL).prompt} {each.answer}" for each in examples]
    else:
        worked = ["Examples:", *(f"Input: {shown(each.case)}\nReply: {each.answer}" for each in examples)]
        worked += ["End of the examples."] if frame else []
    return "\n\n".join(filter(None, [opening, *worked, frame]))


def rewrite_request(target: Target, examples: Sequence[Example], number: int) -> str:
    """Return what the writer is asked. Each rewrite is shown other failures, as far as there are enough."""
    failures = [each for each in examples if each.mistake]
    start = number * FAILURES_SHOWN % max(1, len(failures))
    told = [
        f"Input: {shown(each.case)}\nIts answer: {each.mistake}\nThe right answer: {each.case['label']}"
        for each in (failures[start:] + failures[:start])[:FAILURES_SHOWN]
    ]
    task = (
        "Rewrite the prompt so that the model makes fewer mistakes. State general rules, and do not copy the inputs. "
        "Keep every option, every placeholder in braces and the form of the answer exactly as they are. "
        "Reply with the new prompt only."
    )
    parts = [f"A model is given this prompt:\n<prompt>\n{target.text}\n</prompt>"]
    return "\n\n".join([*parts, *(["It made these mistakes.", *told] if told else []), task])


def rewritten(target: Target, reply: Reply) -> str:
    """Return the prompt in the writer's reply. Raises UserError with the reason that it cannot race."""
    text = (without_reasoning(reply.text or "") or "").strip()
    if wrapped := re.search(r"<prompt>(.*?)(?:</prompt>|\Z)|\A```\w*\n(.*)```\Z", text, re.DOTALL):
        text = (wrapped[1] or wrapped[2] or "").strip()
    if reply.error or reply.stop_reason in ("max_tokens", "refusal") or not text:
        raise UserError("It was refused, blank or cut off.")
    old, new = Template(target.text), Template(text)
    lost = [f"{{{name}}}" for name in old.names if name not in new.names]
    lost += [name for name in old.unknown if name not in new.unknown]
    before, after = plain(target.text), plain(text)
    lost += [each for each in target.protocol["options"] if holds(before, plain(each)) > holds(after, plain(each))]
    if lost:
        raise UserError(f"It lost {', '.join(dict.fromkeys(lost))}.")
    target.protocol_for(text)
    return text
