"""How often `improve` says `improved`, on the real code: python3 -m tests.scan.improve_simulation [SUBJECT[=RUNS] ...]

Each run has 600 synthetic cases, 12 candidates and 3,000 calls. A subject is a function of the prompt's number.
Worked examples race too, and change nothing.
"""

import io
import random
import re
import sys
from collections import Counter
from contextlib import redirect_stderr
from tempfile import TemporaryDirectory
from typing import NamedTuple

LABELS = ("billing", "sales", "shipping", "technical")
CASES, CANDIDATES, CALLS = 600, 12, 3000


class Model(NamedTuple):
    runs: int
    accuracy: float
    gain: float  # of one candidate
    luck: str  # what decides whether a reply is right: each `call`, the `case`, or the case and the `prompt` together


MODELS = {
    "random": Model(300, 0.8, 0, "call"),
    "gain": Model(100, 0.7, 0.15, "call"),
    "steady": Model(300, 0.8, 0, "case"),
    # Each prompt has errors of its own, and repeats them. Asking twice then tells nothing: the hardest case.
    "steady_by_prompt": Model(300, 0.8, 0, "prompt"),
    "steady_gain": Model(100, 0.7, 0.15, "prompt"),
}


def prompt(number):
    """The present prompt is number 0."""
    return f"Route this message by rule {number}.\n\n{{scenario}}"


def label(case):
    return LABELS[case % len(LABELS)]


def rows(cases=CASES, first=0):
    numbers = range(first, first + cases)
    return [{"text": f"Ticket {case} isn't settled, so please look again.", "label": label(case)} for case in numbers]


def distinct_rows(cases):
    """Unlike `rows`, these are no near copies of each other, so they may be examples."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefgh", k=6)) for _ in range(400)]
    return [{"text": f"Ticket {case} {' '.join(draw.sample(words, 5))}", "label": label(case)} for case in range(cases)]


def best_candidate(seed):
    return 1 + seed % CANDIDATES


def marker(model, seed):
    """Return what says whether a call with a prompt's number is right about a case."""
    by_call = random.Random(seed)

    def is_right(number, case):
        fixed = f"{seed} {case} {number if model.luck == 'prompt' else ''}"
        draw = by_call if model.luck == "call" else random.Random(fixed)
        return draw.random() < model.accuracy + (model.gain if number == best_candidate(seed) else 0)

    return is_right


def subject(is_right):
    def route(text):
        number = int(re.search(r"rule (\d+)", text)[1])
        asked = re.sub(r"(?s)Examples:.*End of the examples", "", text)
        case = int(re.findall(r"\d+", asked.rpartition("rule")[2])[1])
        return label(case if is_right(number, case) else case + 1)

    return route


def simulated(model, seed, cases=CASES, calls=CALLS):
    """Return one run's verdict, whether its prompt is the one with the gain, and its calls."""
    import core

    is_right, made = marker(model, seed), []

    def counting(number, case):
        made.append(case)
        return is_right(number, case)

    candidates = [prompt(number) for number in range(1, CANDIDATES + 1)]
    with TemporaryDirectory() as out, redirect_stderr(io.StringIO()):
        settings = {"template": prompt(0), "candidate": candidates, "max_calls": calls, "out": out}
        found = core.improve(distinct_rows(cases), subject(counting), **settings)
    return found.verdict, f"rule {best_candidate(seed)}." in found.prompt, len(made)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or MODELS:
        name, _, given = wanted.partition("=")
        runs, results = int(given or MODELS[name].runs), []
        for seed in range(runs):
            results.append(simulated(MODELS[name], seed))
            if len(results) % 50 == 0 or len(results) == runs:
                verdicts, are_best, calls = zip(*results, strict=True)
                found = f"; the gain was found and proved in {sum(are_best)}" if MODELS[name].gain else ""
                print(
                    f"{name}, {len(results)} runs: {dict(Counter(verdicts))}{found}; calls ≤ {max(calls)}", flush=True
                )
