"""What `--dry-run` shows."""

import json
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from os.path import commonprefix

from core.collect.estimate import estimate
from core.common.terminal import counted, excerpt
from core.methods.registry import method_of, unasked_trials
from core.methods.seam import Trials
from core.runs.forecast import forecast, remaining
from core.runs.measuring import RunPlan
from core.subjects.subject import Server

_SEARCHED_FOR_EDITS = 1000
_SHOWN = 300  # characters of an edit


def dry_run_report(plan: RunPlan) -> str:
    protocol, subject, limits = plan.protocol, plan.subject, plan.limits
    server = Server()
    if subject.is_opaque:  # so that a function which cannot be imported is found now
        with closing(subject):
            server = subject.prepare()
    whole, left = estimate(protocol), remaining(plan, server)
    at_most = f" at most; the first look comes after {whole.first_look:,}" if whole.first_look < whole.calls else ""
    calls = f"{left.calls:,}{at_most} ({limits.concurrency} at once){method_of(protocol).further_calls}"
    lines = [
        f"{protocol['protocol_id']}: {counted(len(protocol['scenarios']), 'case')}, to {subject.name}",
        *left.notes,
    ]
    for heading, (first, *further) in {"calls": [calls], **forecast(plan, left)}.items():
        lines.append(f"  {heading:<14} {first}")
        lines += (f"  {'':<14} {line}" for line in further)
    trials = unasked_trials(protocol)
    request = trials.first_request()
    if system := request.system or subject.settings["system"]:
        lines += ["", "The system prompt:", system]
    asked = json.dumps(request.body, indent=2, ensure_ascii=False) if request.body else request.prompt
    lines += ["", "The first case's prompt:", asked, "", "One of each version:", *_one_of_each(trials)]
    return "\n".join([*lines, "", "Nothing was asked or written."])


def _one_of_each(trials: Trials) -> Iterator[str]:
    """Yield each kind of edit as the first case that has it would be asked, around what it changes."""
    seen = set()
    for case in islice(trials.cases(), _SEARCHED_FOR_EDITS):
        for kind, edit in case.edits.items():
            if kind not in seen:
                seen.add(kind)
                yield f"  {kind:<13} {excerpt(case.id, 20)}: {_around_change(case.original.text, edit.text)}"


def _around_change(original: str, edited: str) -> str:
    """Return the edited text, or of a long one the part in which it first differs.

    >>> _around_change("a" * 400 + " late", "a" * 400 + " ltae")[-12:]
    "aaaaaa ltae'"
    """
    if edited == original:
        return "changes the prompt around the text"
    start = 0 if len(edited) <= _SHOWN else max(0, len(commonprefix([original, edited])) - _SHOWN // 3)
    return repr("..." * (start > 0) + edited[start : start + _SHOWN] + "..." * (start + _SHOWN < len(edited)))
