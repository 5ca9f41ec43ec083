"""Before earlier replies are joined to new ones, ask a few of their prompts again, to see if the subject has changed.

The noise is how often a prompt's second reply differed from its first. The subject has changed if the new replies
differ from the first more often than that, by a one-sided exact test (Fisher's, within each first decision).
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import islice, zip_longest
from math import comb
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.collector import Collector, Job, Stop, stop_for
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.subject import Subject

MOST_CALLS = 20
FALSE_ALARMS = Fraction(1, 100)  # the most often that a subject which has not changed is refused
Decision = str | None
Differs = Callable[[Decision, Decision], bool]


class Answer(NamedTuple):
    key: int
    meta: Meta
    decision: Decision


class Earlier(NamedTuple):
    """Saved replies, and how to ask and read their prompts again."""

    answers: Iterable[Answer]
    request: Callable[[Meta], Request]
    read: Callable[[Meta, Reply], Decision]
    differs: Differs
    model: str | None  # as the server named it


class Changed(Stop):
    """The subject no longer answers as it did."""


class _Group(NamedTuple):
    """Prompts that are alike. Some are asked again, and the others only show the noise."""

    probes: list[Answer]
    noise: list[bool]  # for each prompt, whether a repetition differed from its first reply


def check_unchanged(
    earlier: Earlier,
    subject: Subject,
    limits: Limits,
    budget: Budget,
    save: Callable[[dict[str, Any]], object] = lambda record: None,
) -> None:
    """Raise Changed, or another Stop if the calls fail. `save` gets a `probe` or `attempt` record for each call."""
    groups, times = _chosen(earlier.answers, earlier.differs)
    probes = [probe for group in groups for probe in group.probes]
    if _p_value(groups, [len(group.probes) for group in groups]) > FALSE_ALARMS:
        return  # so few replies are saved that no answer could show a change
    calls = len(probes) * times
    if limits.max_calls is not None and budget.calls + calls >= limits.max_calls:
        raise Stop("budget", f"To go on takes {calls} calls that check the subject first. Raise --max-calls.")
    note(f"Checking that {subject.name} still answers as it did: {counted(calls, 'call')}.")
    new: dict[int, list[Decision]] = {probe.key: [] for probe in probes}

    def record(job: Job, reply: Reply) -> Mapping[str, Any]:
        said = {
            "response_text": reply.text,
            "token": earlier.read(job.meta, reply),
            "returned_model_id": reply.returned_model_id,
        }
        return {"record_type": "probe", "index": job.key, **job.meta._asdict(), **said}

    def keep(record: dict[str, Any]) -> None:
        save(record)
        if record["record_type"] == "probe":
            new[record["index"]].append(record["token"])

    collector = Collector(subject.ask, record, keep, limits, budget, earlier.model, True, subject.settings["system"])
    try:
        collector.collect(Job(key, earlier.request(meta), meta) for key, meta, _ in probes for _ in range(times))
    except Stop as stop:
        if stop.cause == "budget":
            raise Stop("budget", f"{stop} That is too little for the {calls} calls of this check. Raise it.") from None
        raise
    answered = {key: decisions for key, decisions in new.items() if len(decisions) == times}
    if times == 2:
        groups = [_Group(probes, [earlier.differs(*both) for both in answered.values()])]
    moved = {key for key, _, was in probes if key in answered and earlier.differs(was, answered[key][0])}
    if _is_beyond_noise(groups, moved):
        found = f"{len(moved)} of {len(probes)} prompts that were asked again got another decision"
        raise Changed("changed", f"{subject.name} has changed: {found}, which is beyond its noise.")
    if _is_beyond_noise(groups, moved | (new.keys() - answered.keys())):  # a failed call is no sign of sameness
        raise stop_for(next(iter(collector.given_up.values())))


def _chosen(answers: Iterable[Answer], differs: Differs) -> tuple[list[_Group], int]:
    """Return the prompts to ask again, and how often each is asked."""
    firsts: dict[tuple[str, str], Answer] = {}
    is_noisy: dict[int, bool] = {}  # by the key of a first reply that has a second
    for answer in answers:
        first = firsts.setdefault((answer.meta.scenario_id, answer.meta.version), answer)
        if first is not answer and first.key not in is_noisy:
            is_noisy[first.key] = differs(first.decision, answer.decision)
    prompts = sorted(firsts.values(), key=lambda first: digest(first.key))  # at random, and alike at each try
    if len(is_noisy) < min(MOST_CALLS // 2, len(prompts) - len(is_noisy)):
        # The noise must come from the new calls. To choose by the old decision would then pick out flukes.
        probes = prompts[: MOST_CALLS // 2]
        return [_Group(probes, [False] * len(probes))], 2
    by_decision: dict[Decision, list[Answer]] = {}
    for first in prompts:
        if first.key in is_noisy:
            by_decision.setdefault(first.decision, []).append(first)
    commonest = sorted(by_decision.values(), key=len, reverse=True)[:MOST_CALLS]
    in_turn = (first for row in zip_longest(*commonest) for first in row if first is not None)
    taken = set(islice(in_turn, MOST_CALLS))
    return [
        _Group([first for first in alike if first in taken], [is_noisy[first.key] for first in alike])
        for alike in commonest
    ], 1


def _is_beyond_noise(groups: list[_Group], moved: set[int]) -> bool:
    return _p_value(groups, [sum(probe.key in moved for probe in group.probes) for group in groups]) <= FALSE_ALARMS


def _p_value(groups: list[_Group], moved: list[int]) -> Fraction:
    """Return the chance that so many of the differences fall on the new replies, if each reply is as likely."""
    chances = [Fraction(1)]  # of each number of differences among the new replies of the groups so far
    for group, found in zip(groups, moved, strict=True):
        new, replies, differing = len(group.probes), len(group.probes) + len(group.noise), found + sum(group.noise)
        summed = [Fraction(0)] * (len(chances) + new)
        for count in range(new + 1):
            chance = Fraction(comb(differing, count) * comb(replies - differing, new - count), comb(replies, new))
            for before, so_far in enumerate(chances):
                summed[before + count] += so_far * chance
        chances = summed
    return sum(chances[sum(moved) :], Fraction(0))
