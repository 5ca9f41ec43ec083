"""Rewrites of the prompt, by a model that is shown some of its failures."""

import re
from collections.abc import Sequence
from typing import Any

from core.common.errors import UserError
from core.methods.messages import Reply
from core.methods.v4.reading.markup import without_reasoning
from core.methods.v4.template import Template
from core.scan.improve.candidates import Example, shown
from core.scan.improve.split import holds, plain
from core.scan.improve.target import Target
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Subject

FAILURES_SHOWN = 5  # for one rewrite


def chosen_writer(writer: Any, url: str | None, key: str | None, subject: SubjectChoice) -> Subject:
    """Return a model on the subject's server, or on one of its own, which never gets the subject's headers."""
    if not isinstance(writer, str):
        return chosen_subject(SubjectChoice(function=writer, name="the writer"))
    choice = SubjectChoice(model=writer, timeout=subject.timeout, api_key_env=key)
    if url:
        choice = choice._replace(provider="openai", base_url=url)
    elif not subject.is_own_code and subject.provider != "fake":
        choice = choice._replace(provider=subject.provider, base_url=subject.base_url, header=subject.header)
        choice = choice._replace(api_key_env=key or subject.api_key_env)
    return chosen_subject(choice)


def rewrite_request(target: Target, examples: Sequence[Example], number: int) -> str:
    """Return what the writer is asked. Each rewrite is shown other failures, as far as there are enough."""
    failures = [each for each in examples if each.mistake]
    start = number * FAILURES_SHOWN % max(1, len(failures))
    told = [
        f"Input: {shown(each.case)}\nIts answer: {each.mistake}\nThe right answer: {each.case['label']}"
        for each in (failures[start:] + failures[:start])[:FAILURES_SHOWN]
    ]
    task = (
        "Write a better prompt, with which the model makes fewer mistakes. Add a few short, general rules, such as "
        "when each answer applies. Do not copy the inputs. The new prompt must still hold every option and every "
        "placeholder in braces, and ask for the same form of answer. Reply with the new prompt only."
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
    if text == target.text.strip():
        raise UserError("It is the present prompt again.")
    old, new = Template(target.text), Template(text)
    lost = [f"{{{name}}}" for name in old.names if name not in new.names]
    lost += [name for name in old.unknown if name not in new.unknown]
    before, after = plain(target.text), plain(text)
    lost += [each for each in target.protocol["options"] if holds(before, plain(each)) > holds(after, plain(each))]
    if lost:
        raise UserError(f"It lost {', '.join(dict.fromkeys(lost))}.")
    target.protocol_for(text)
    return text
