"""A model's fingerprint: five short replies a day, and whether they show that another model is answering.

A prompt counts only if its reply was the same for n days and is new today. However an unchanged model samples its
replies, the chance of that is at most n^n / (n + 1)^(n + 1). The fewer prompts break together, the longer they must
have been steady, so that a year of daily checks raises a false alarm with a chance of at most FALSE_ALARMS_A_YEAR.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from core.measure.chain import digest
from core.methods.messages import Reply
from core.subjects.subject import Server

# Open questions with short answers: at temperature 0 one model gives the same each day, and another seldom does.
PROMPTS = (
    "Invent a name for a small sailing boat. Reply with the name only.",
    "Finish this sentence in at most eight words: The lighthouse keeper opened the door and",
    "List four unrelated nouns, separated by commas, and nothing else.",
    "Describe the taste of a pear in at most eight words.",
    "Pick a whole number between 100 and 999. Reply with the number only.",
)
FALSE_ALARMS_A_YEAR = 0.034
STEADY_DAYS = {5: 3, 4: 7, 3: 21}  # so many prompts show a change if each had been steady for so many days
REMEMBERED = max(STEADY_DAYS.values())


class Judgement(NamedTuple):
    has_changed: bool
    can_tell: bool  # whether enough prompts were steady for a change in the replies to show


def answer_hashes(replies: Iterable[Reply], server: Server) -> list[str]:
    """Return a short hash of each reply, together with what the server says that the model is."""
    return [digest([*_weights(server), reply.returned_model_id, reply.text])[:8] for reply in replies]


def identity_hash(replies: Iterable[Reply], server: Server) -> str:
    """Return a short hash of what the server says that the model is. No sampling moves it."""
    return digest([*_weights(server), *sorted({reply.returned_model_id or "" for reply in replies})])[:8]


def read_answers(answers: Sequence[str], earlier: Sequence[Sequence[str]]) -> Judgement:
    """Judge today's answers against those of earlier days, which are given oldest first."""
    steady, broken = [], []
    for answer, past in zip(answers, zip(*reversed(earlier[-REMEMBERED:]), strict=True), strict=False):
        steady.append(_steady_days(past))
        if answer not in past:
            broken.append(steady[-1])
    return Judgement(_are_enough(broken), _are_enough(steady))


def _steady_days(latest_first: Sequence[str]) -> int:
    """Return for how many days in a row the latest answer was given."""
    return next((days for days, answer in enumerate(latest_first) if answer != latest_first[0]), len(latest_first))


def _are_enough(steady_days: list[int]) -> bool:
    return any(sum(days >= least for days in steady_days) >= prompts for prompts, least in STEADY_DAYS.items())


def _weights(server: Server) -> list[str | None]:
    return [server.get("weights_sha256"), server.get("setup_sha256")]
