"""What `--dry-run` shows."""

import json
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from os.path import commonprefix

from core.collect.estimate import estimate
from core.collect.sameness import MOST_CALLS
from core.common.terminal import counted, excerpt
from core.methods.registry import method_of, unasked_trials
from core.methods.seam import Trials
from core.runs.measuring import RunPlan, receipt_for, unfinished_run
from core.runs.run import read_run
from core.runs.savings import savings
from core.runs.sources import usable_source
from core.subjects.subject import OUTPUT_CAPS, Server, Settings, flattened

_SEARCHED_FOR_EDITS = 1000
_SHOWN = 300  # characters of an edit


def dry_run_report(plan: RunPlan) -> str:
    protocol, subject, limits = plan.protocol, plan.subject, plan.limits
    server = Server()
    if subject.is_opaque:  # so that a function which cannot be imported is found now
        with closing(subject):
            server = subject.prepare()
    system, max_tokens = subject.settings["system"], _output_cap(subject.settings)
    whole = estimate(protocol, system, max_tokens)
    lines = [f"{protocol['protocol_id']}: {counted(len(protocol['scenarios']), 'case')}, to {subject.name}"]
    calls = whole.calls
    if folder := unfinished_run(plan):
        run = read_run(folder, protocol)
        calls = max(calls - run.replies, len(run.missing))
        saved = counted(run.replies, "reply", "replies")
        lines.append(f"Resumes {folder}, which has {saved}. Up to {MOST_CALLS} more calls check the subject first.")
    receipt = receipt_for(plan, subject, server)
    for source in plan.reuse:
        usable_source(source, protocol, receipt)
    reused, about_reuse = savings(plan, receipt, folder)
    calls, lines = max(0, calls - reused), lines + about_reuse
    input_tokens, output_tokens = (tokens * calls // whole.calls for tokens in whole[1:3])
    at_most = f" at most; the first look comes after {whole.first_look:,}" if whole.first_look < whole.calls else ""
    method = method_of(protocol)
    lines += [
        f"  calls          {calls:,}{at_most} ({limits.concurrency} at once){method.further_calls}",
        f"  input tokens   about {input_tokens:,}, at 4 characters a token",
    ]
    if max_tokens:
        lines.append(
            f"  output tokens  about {output_tokens:,}; {calls * max_tokens:,} if every reply reached --max-tokens"
        )
    if limits.price_in is None:
        lines.append("  cost           unknown; give --price-in and --price-out, each for a million tokens")
    else:
        likely, most = (limits.cost(input_tokens, tokens) for tokens in (output_tokens, calls * max_tokens))
        lines.append(f"  cost           about {likely:,.4f}; {most:,.4f} if every reply reached --max-tokens")
    trials = unasked_trials(protocol)
    request = trials.first_request()
    if system := request.system or system:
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


def _output_cap(settings: Settings) -> int:
    sent = flattened(settings["parameters"])
    return next((sent[name] for name in OUTPUT_CAPS if type(sent.get(name)) is int and sent[name] > 0), 0)
