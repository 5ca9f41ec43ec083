"""What a plan has still to ask, and what that will cost: all that `--dry-run` shows."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from core.collect.budget import Limits
from core.collect.estimate import ASSUMED_OUTPUT_TOKENS, estimate
from core.collect.sameness import MOST_CALLS
from core.collect.usage import Usage
from core.common.errors import UserError
from core.common.terminal import counted
from core.methods.messages import Request
from core.methods.registry import method_of, unasked_trials
from core.runs.measuring import RunPlan, receipt_for, unfinished_run
from core.runs.reuse import usable_source
from core.runs.run import Run, read_run
from core.runs.savings import savings
from core.runs.spending import money, usage_of_more
from core.subjects.subject import OUTPUT_CAPS, Server, flattened
from core.subjects.tokens import body_tokens, request_tokens

FEWEST_OUTPUT_TOKENS = 2  # one word, and the end of the reply
LEAST_INPUT, MOST_INPUT = 4 / 5, 4 / 3  # times the estimate: at 5 characters a token, and at 3


class Remaining(NamedTuple):
    calls: int  # through all the looks
    run: Run | None  # the one that is resumed
    notes: list[str]  # on the replies that are there already


def remaining(plan: RunPlan, server: Server) -> Remaining:
    """Return the calls that neither an unfinished run nor a reused one has answered."""
    calls, run, notes = sum(each.times for each in unasked_trials(plan.protocol).planned()), None, []
    if folder := unfinished_run(plan):
        run = read_run(folder, plan.protocol)
        calls = max(calls - run.replies, len(run.missing))
        saved = counted(run.replies, "reply", "replies")
        notes.append(f"Resumes {folder}, which has {saved}. Up to {MOST_CALLS} more calls check the subject first.")
    receipt = receipt_for(plan, plan.subject, server)
    for source in plan.reuse:
        usable_source(source, plan.protocol, receipt)
    reused, about_reuse = savings(plan, receipt, folder)
    return Remaining(max(0, calls - reused), run, notes + about_reuse)


def forecast(plan: RunPlan, left: Remaining) -> dict[str, list[str]]:
    """Return the lines on the tokens and the cost of the remaining calls, by their headings."""
    if left.run and (usage := usage_of_more(left.run, left.calls)):
        basis = f"going by the {counted(int(left.run.usage.calls), 'call')} so far"
        read, written = [f"about {usage.input_tokens:,.0f}"], [f"about {usage.output_tokens:,.0f}"]
        costs = [f"about {money(plan.limits.cost(usage))} to finish, {basis}"]
    else:
        planned = _planned_input(plan)
        sent = planned.times(left.calls / planned.calls)
        read = [f"about {sent.input_tokens:,.0f}, at 4 characters a token"]
        if sent.cache_reads:
            read.append(f"{sent.cache_reads / sent.input_tokens:.0%} can come from the provider's cache")
        written, costs = _by_length_of_reply(plan.limits, sent, left.calls, _output_cap(plan))
    if plan.limits.price_in is None:
        costs = ["unknown; give --price-in and --price-out, each for a million tokens"]
    return {"input tokens": read, "output tokens": written, "cost": costs}


def _by_length_of_reply(limits: Limits, sent: Usage, calls: int, cap: int | None) -> tuple[list[str], list[str]]:
    """Return the lines on the output and on the cost, since nothing yet shows how much the model writes."""

    def cost(usage: Usage, output_tokens: int) -> str:
        return money(limits.cost(usage._replace(output_tokens=output_tokens)))

    fewest, reasoned = (calls * min(each, cap or each) for each in (FEWEST_OUTPUT_TOKENS, ASSUMED_OUTPUT_TOKENS))
    least, most = sent.times(LEAST_INPUT), sent.times(MOST_INPUT)
    written = [f"{fewest:,} for one-word replies, to {reasoned:,} for short reasoned ones"]
    costs = [f"{cost(least, fewest)} to {cost(most, fewest)} for one-word replies"]
    costs.append(f"up to {cost(most, reasoned)} for short reasoned ones")
    if sent.cache_reads:
        most = Usage(most.input_tokens, cache_writes=most.cache_reads + most.cache_writes)
        costs.append(f"up to {cost(most, reasoned)} if the cache never hits")
    if cap is None:
        written.append("no cap is sent, so there may be far more")
        costs.append("more for longer replies, which only --max-tokens or --max-cost bounds")
    elif calls * cap > reasoned:
        written.append(f"{calls * cap:,} if every reply reached --max-tokens")
        costs.append(f"up to {cost(most, calls * cap)} if every reply reached --max-tokens")
    return written, costs


def _planned_input(plan: RunPlan) -> Usage:
    """Return the input of all the planned calls, with what the provider's cache could hold of it."""
    trials, subject = unasked_trials(plan.protocol), plan.subject
    client: Any = subject.client

    def calls() -> Iterator[tuple[str, Request]]:
        for _, meta, times in trials.planned():
            yield from [(meta.scenario_id, trials.request(meta))] * times

    subject.expect(calls())
    tokens = reads = count = 0
    written = {}  # the tokens of each prefix
    for _, request in calls():
        count += 1
        if client is None:
            tokens += request_tokens(request, subject.settings["system"])
            continue
        with suppress(UserError):  # it would not be sent
            body = client.body(request)
            tokens += body_tokens(body)
            if client.cache and (prefix := client.cache.best_prefix(body)):
                reads += prefix.tokens if prefix.key in written else 0
                written[prefix.key] = prefix.tokens
    return Usage(tokens, 0, reads, sum(written.values()), calls=count)


def _output_cap(plan: RunPlan) -> int | None:
    sent = flattened(plan.subject.settings["parameters"])
    return next((sent[name] for name in OUTPUT_CAPS if type(sent.get(name)) is int and sent[name] > 0), None)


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
    request = unasked_trials(protocol).first_request()
    if system := request.system or subject.settings["system"]:
        lines += ["", "The system prompt:", system]
    asked = json.dumps(request.body, indent=2, ensure_ascii=False) if request.body else request.prompt
    return "\n".join([*lines, "", "The first case's prompt:", asked, "", "Nothing was asked or written."])
