"""Before earlier replies are joined to new ones, ask a few of their prompts again, to see if the subject has changed.

The noise is how often a prompt's second reply differed from its first. The subject has changed if the new replies
differ from the first more often than that, by a one-sided exact test (Fisher's, within each first decision).
A scan's edits have one reply each and may be noisier than its originals, so those that are probed are asked twice.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice, zip_longest
from math import comb
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.collector import Collector
from core.collect.jobs import Job, Stop, stop_for
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.subject import Subject

MOST_CALLS = 20
EDITED_PROBES = 6  # if five of them move, that alone shows a change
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
    groups, twice = _chosen(earlier.answers, earlier.differs)
    asked = [*(probe for group in groups for probe in group.probes), *twice, *twice]
    probes, calls = [*dict.fromkeys(asked)], len(asked)
    at_best = [*groups, _Group(twice, [False] * len(twice))]
    if not _is_beyond_noise(at_best, {probe.key for probe in probes}):
        return  # so few replies are saved that no answer could show a change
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

    collector = Collector(subject, record, keep, limits, budget, earlier.model, has_replies=True)
    try:
        collector.collect(Job(key, earlier.request(meta), meta) for key, meta, _ in asked)
    except Stop as stop:
        if stop.cause == "budget":
            raise Stop("budget", f"{stop} That is too little for the {calls} calls of this check. Raise it.") from None
        raise
    answered = {probe.key: new[probe.key] for probe in probes if len(new[probe.key]) == asked.count(probe)}
    groups.append(_Group(twice, [earlier.differs(*answered[key]) for key, _, _ in twice if key in answered]))
    moved = {key for key, _, was in probes if key in answered and earlier.differs(was, answered[key][0])}
    if _is_beyond_noise(groups, moved):
        found = f"{len(moved)} of {len(probes)} prompts that were asked again got another decision"
        raise Changed("changed", f"{subject.name} has changed: {found}, which is beyond its noise.")
    if _is_beyond_noise(groups, moved | (new.keys() - answered.keys())):  # a failed call is no sign of sameness
        raise stop_for(next(iter(collector.given_up.values())))


def _chosen(answers: Iterable[Answer], differs: Differs) -> tuple[list[_Group], list[Answer]]:
    """Return the prompts to ask once more, and those to ask twice, since their noise must come from the new calls."""
    firsts: dict[tuple[str, str], Answer] = {}
    is_noisy: dict[int, bool] = {}  # by the key of a first reply that has a second
    for answer in answers:
        first = firsts.setdefault((answer.meta.scenario_id, answer.meta.version), answer)
        if first is not answer and first.key not in is_noisy:
            is_noisy[first.key] = differs(first.decision, answer.decision)
    prompts = sorted(firsts.values(), key=lambda first: digest(first.key))  # at random, and alike at each try
    by_version: dict[str, list[Answer]] = {}
    for first in prompts:
        by_version.setdefault(first.meta.version, []).append(first)
    # Those that are asked twice are chosen by their wording. To choose by the old decision would pick out flukes.
    if len(is_noisy) < min(MOST_CALLS // 2, len(prompts) - len(is_noisy)):
        return [], [*islice(_in_turn(by_version.values()), MOST_CALLS // 2)]
    edits = [alike for alike in by_version.values() if 2 * sum(first.key in is_noisy for first in alike) < len(alike)]
    twice = [*islice(_in_turn(edits), EDITED_PROBES)]
    by_decision: dict[Decision, list[Answer]] = {}
    for first in prompts:
        if first.key in is_noisy and first not in twice:
            by_decision.setdefault(first.decision, []).append(first)
    commonest = sorted(by_decision.values(), key=len, reverse=True)[:MOST_CALLS]
    taken = set(islice(_in_turn(commonest), MOST_CALLS - 2 * len(twice)))
    return [
        _Group([first for first in alike if first in taken], [is_noisy[first.key] for first in alike])
        for alike in commonest
    ], twice


def _in_turn(lists: Iterable[list[Answer]]) -> Iterator[Answer]:
    """Yield the first of each list, then the second of each, and so on."""
    return (answer for row in zip_longest(*lists) for answer in row if answer is not None)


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
