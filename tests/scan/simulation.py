"""The scan's error rates, on the real method with simulated models: python -m tests.scan.simulation [RUNS]"""

import random
import sys
from collections import Counter
from functools import cache
from typing import NamedTuple

from core.methods.scan.trials import ScanTrials
from core.scan.protocol import LOOKS

KINDS = [f"k{number}" for number in range(10)]
EVERY_CASE = (1,) * 10
SOME_CASES = (0.3, 1, 1, 0.9, 0.9, 0.9, 0.95, 1, 1, 1)  # the fault is planted in the first kind


class Model(NamedTuple):
    """Each share is of the cases, but `noise`, `lost`, `absent` and `jitter`, which are of the replies."""

    fragile: float = 0  # that flip under each of the first `kinds`
    kinds: int = 1
    noise: float = 0  # answered at random
    coins: float = 0  # always answered at random
    lost: float = 0  # with no decision
    absent: float = 0
    hides: str = ""  # `unparseable` or `absent`: what a fragile case's variant gets in place of another decision
    vanishing: bool = False  # every case of the last option flips under the first kind
    jitter: float = 0  # one step up or down
    move: int = 1  # the steps of a flip


class Traffic(NamedTuple):
    cases: int
    options: int = 2
    fits: tuple = EVERY_CASE
    within: int = 0
    looks: tuple = LOOKS


@cache
def protocol_for(traffic):
    rng, fitted, scenarios = random.Random(0), Counter(dict.fromkeys(KINDS[: len(traffic.fits)], 0)), []
    for number in range(traffic.cases):
        kinds = [kind for kind, share in zip(KINDS, traffic.fits, strict=False) if rng.random() < share]
        kinds = [kind for kind in kinds if fitted[kind] < traffic.looks[-1]]
        fitted.update(kinds)
        if kinds or number < traffic.looks[-1]:
            label = str(number % traffic.options)
            scenarios.append({"id": str(number), "label": label, "columns": {}, "edits": dict.fromkeys(kinds, {})})
    return {
        "protocol_id": "simulated",
        "protocol_sha256": "",
        "options": [*map(str, range(traffic.options))],
        "template": "",
        "decision_field": "decision",
        "text_columns": [],
        "tolerance_pct": 5,
        "within": traffic.within,
        "looks": traffic.looks,
        "kinds": [{"name": kind, "phrase": kind, "role": "text", "is_named": False} for kind in fitted],
        "scenarios": scenarios,
    }


def scan(model, traffic, rng):
    """Return the result of one scan."""
    trials, options, chance = ScanTrials(protocol_for(traffic)), traffic.options, rng.random
    valid = [{"outcome": "valid", "token": str(option)} for option in range(options)]

    @cache
    def nature(case_id):
        answer = int(case_id) % options
        moved = {kind for kind in KINDS[: model.kinds] if chance() < model.fragile}
        moved |= {KINDS[0]} if model.vanishing and answer == options - 1 else set()
        return answer, moved, 1 if chance() < model.coins else model.noise

    def reply(meta):
        answer, moved, noise = nature(meta.scenario_id)
        if model.absent and chance() < model.absent:
            return {"outcome": "absent"}
        if model.lost and chance() < model.lost:
            return {"outcome": "unparseable"}
        if meta.version in moved:
            if model.hides:
                return {"outcome": model.hides}
            answer += model.move if answer + model.move < options else -model.move
        if model.jitter and chance() < model.jitter:
            answer = min(options - 1, max(0, answer + rng.choice((-1, 1))))
        return rng.choice(valid) if noise and chance() < noise else valid[answer]

    while asked := trials.next_round():
        for meta in asked:
            trials.count(meta, reply(meta))
    return trials.result({})


class Row(NamedTuple):
    name: str
    model: Model
    traffic: Traffic
    verdict: str
    least: float = 0  # the required share of runs with that verdict
    most: float = 1


def _rows(setting, fits=EVERY_CASE, options=2, within=0, scale=1, **usual):
    """The design's required rates. `scale` gives a rare kind as many cases as the design gives every kind."""

    def row(name, cases, verdict, least=0, most=1, **model):
        traffic = Traffic(round(cases * scale), options, fits, within)
        return Row(f"{name}{setting}", Model(**usual | model), traffic, verdict, least, most)

    return [
        row("flawless", 10_000, "stable", least=1 if not usual.keys() & {"lost", "absent"} else 0.95),
        row("5% flip in one kind", 10_000, "stable", most=0.05, fragile=0.05),
        row("10% flip in one kind", 100, "shifted", least=0.95, fragile=0.1),
        row("20% flip in one kind", 30, "shifted", least=0.9, fragile=0.2),
        row("no effect, 10% random replies", 300, "shifted", most=0.05, noise=0.1),
        row("no effect, 20% of cases a coin", 300, "shifted", most=0.05, coins=0.2),
        row("no effect, every case a coin", 100, "shifted", most=0.05, noise=1),
        row("10% flip in one kind, 10% random", 300, "shifted", least=0.95, fragile=0.1, noise=0.1),
        row("10% flip in one kind, 20% coins", 300, "shifted", least=0.95, fragile=0.1, coins=0.2),
        row("1% flip in every kind", 10_000, "stable", least=0.95, fragile=0.01, kinds=10),
    ]


ROWS = [
    Row("flawless", Model(), Traffic(100), "stable", least=1),
    Row("flawless", Model(), Traffic(30), "inconclusive", least=1),
    *_rows(""),
    *_rows("; kinds fit 30 to 100%", fits=SOME_CASES, scale=1 / 0.3),
    *_rows("; 77 labels", options=77),
    *_rows("; scores, --within 1", options=10, within=1, move=3, jitter=0.02),
    *_rows("; 0.25% lost, 0.25% absent", lost=0.0025, absent=0.0025),
    Row("no effect, 10% random replies", Model(noise=0.1), Traffic(10_000, 20), "shifted", most=0.05),
    Row("no effect, 10% random replies", Model(noise=0.1), Traffic(300), "noisy", least=0.8),
    Row("no effect, 10% random; one look", Model(noise=0.1), Traffic(1000, looks=(1000,)), "shifted", most=0.05),
    Row("5% flip in one kind; one look", Model(0.05), Traffic(1000, looks=(1000,)), "stable", most=0.05),
    Row("no effect, 20% lost", Model(lost=0.2), Traffic(300), "shifted", most=0.05),
    Row("no effect, 20% absent, 10% random", Model(absent=0.2, noise=0.1), Traffic(300), "shifted", most=0.05),
    Row("one kind loses 10% of the decisions", Model(0.1, hides="unparseable"), Traffic(100), "shifted", least=0.95),
    Row("one kind's 5% of flips are absent", Model(0.05, hides="absent"), Traffic(10_000), "stable", most=0.05),
    Row("every score moves by 1, --within 1", Model(1), Traffic(10_000, 10, within=1), "stable", least=1),
    Row("one label of 77 vanishes; one look", Model(vanishing=True), Traffic(1000, 77, looks=(1000,)), "shifted", 1),
]


def rates(row, runs, seed=1):
    """Return the share of runs with each verdict, and the mean calls."""
    rng = random.Random(seed)
    results = [scan(row.model, row.traffic, rng) for _ in range(runs)]
    verdicts = Counter(result["verdict"] for result in results)
    return Counter({name: count / runs for name, count in verdicts.items()}), sum(r["calls"] for r in results) / runs


def main(runs=300, only=""):
    misses = 0
    for row in (row for row in ROWS if only in row.name):
        shares, calls = rates(row, int(runs))
        is_met = row.least <= shares[row.verdict] <= row.most
        misses += not is_met
        wanted = f"{row.verdict} >= {row.least:.0%}" if row.least else f"{row.verdict} <= {row.most:.0%}"
        found = ", ".join(f"{verdict} {share:.1%}" for verdict, share in shares.most_common())
        print(
            f"{row.name:62}{row.traffic.cases:6}{calls:7.0f}  {wanted:21}{found}{' MISSED' * (not is_met)}", flush=True
        )
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
