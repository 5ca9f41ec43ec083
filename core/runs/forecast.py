"""What a plan has still to ask, and what that will cost."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from core.collect.estimate import ASSUMED_OUTPUT_TOKENS
from core.collect.sameness import MOST_CALLS
from core.collect.usage import Usage
from core.common.errors import UserError
from core.common.terminal import counted
from core.methods.messages import Request
from core.methods.registry import unasked_trials
from core.runs.measuring import RunPlan, receipt_for, unfinished_run
from core.runs.run import Run, read_run
from core.runs.savings import savings
from core.runs.sources import usable_source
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


def forecast(plan: RunPlan, left: Remaining) -> dict[str, str]:
    """Return the tokens and the cost of the remaining calls, in words, by their headings."""
    if left.run and (usage := usage_of_more(left.run, left.calls)):
        basis = f"going by the {counted(int(left.run.usage.calls), 'call')} so far"
        told = {
            "input tokens": f"about {usage.input_tokens:,.0f}",
            "output tokens": f"about {usage.output_tokens:,.0f}",
        }
        told["cost"] = f"about {money(plan.limits.cost(usage))} to finish, {basis}"
    else:
        told = _before_any_reply(plan, left.calls)
    if plan.limits.price_in is None:
        told["cost"] = "unknown; give --price-in and --price-out, each for a million tokens"
    return told


def _before_any_reply(plan: RunPlan, calls: int) -> dict[str, str]:
    planned, cap, cost = _planned_input(plan), _output_cap(plan), plan.limits.cost
    sent = planned.times(calls / planned.calls)
    fewest = calls * FEWEST_OUTPUT_TOKENS
    usual = max(fewest, calls * min(cap or ASSUMED_OUTPUT_TOKENS, ASSUMED_OUTPUT_TOKENS))
    low = cost(sent.times(LEAST_INPUT)._replace(output_tokens=fewest))
    missed = Usage(sent.input_tokens, usual, cache_writes=sent.cache_reads + sent.cache_writes)
    missed = missed.times(MOST_INPUT)._replace(output_tokens=usual)
    told = {
        "input tokens": f"about {sent.input_tokens:,.0f}, at 4 characters a token",
        "output tokens": f"{fewest:,} for one-word replies, to {usual:,} for short reasoned ones",
        "cost": f"{money(low)} to {money(cost(missed))}",
    }
    if sent.cache_reads:
        told["input tokens"] += f"; {sent.cache_reads / sent.input_tokens:.0%} can come from the provider's cache"
        told["cost"] += ", the latter if the cache never hits"
    if not cap:
        told["output tokens"] += "; no cap is sent, so there may be far more"
        told["cost"] += "; more if replies are longer, which only --max-tokens or --max-cost bounds"
    elif calls * cap > usual:
        most = cost(missed._replace(output_tokens=calls * cap))
        told["output tokens"] += f"; {calls * cap:,} if every reply reached --max-tokens"
        told["cost"] += f"; {money(most)} if every reply reached --max-tokens"
    return told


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
