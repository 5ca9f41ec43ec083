"""The scan's error rates, on the real method with simulated models: python -m tests.scan.simulation [RUNS]"""

import json
import random
import sys
from collections import Counter
from functools import cache
from typing import NamedTuple

from core.methods.scan.operations import protocol_of
from core.methods.scan.trials import ScanTrials
from core.scan.protocol import LOOKS

KINDS = [f"k{number}" for number in range(12)]  # as many as a scan asks by default
EVERY_CASE = (1,) * 12
SOME_CASES = (0.3, 1, 1, 0.9, 0.9, 0.9, 0.95, 1, 1, 1, 1, 1)  # the fault is planted in the first kind

ANY_GROUP, FIRST_GROUP = "a group marked", "that group marked"
EVERY_FIELD = {"fields": 5, "noisy_fields": (0, 1, 2, 3, 4)}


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
    fields: int = 1  # a fault is in the first
    noisy_fields: tuple = (0,)  # those that `noise` and `coins` are in
    only_group: bool = False  # just the first group of the first kind is fragile


class Traffic(NamedTuple):
    cases: int
    options: int = 2
    fits: tuple = EVERY_CASE
    within: int = 0
    looks: tuple = LOOKS
    groups: int = 0  # of the first kind's variants
    is_free: bool = False


@cache
def protocol_for(traffic):
    rng, fitted, scenarios = random.Random(0), Counter(dict.fromkeys(KINDS[: len(traffic.fits)], 0)), []
    for number in range(traffic.cases):
        kinds = [kind for kind, share in zip(KINDS, traffic.fits, strict=False) if rng.random() < share]
        kinds = [kind for kind in kinds if fitted[kind] < traffic.looks[-1]]
        fitted.update(kinds)
        if kinds or number < traffic.looks[-1]:
            variants = dict.fromkeys(kinds, {})
            if traffic.groups and KINDS[0] in kinds:
                variants[KINDS[0]] = {"group": str(rng.randrange(traffic.groups))}
            label = str(number % traffic.options)
            scenarios.append({"id": str(number), "label": label, "columns": {}, "variants": variants})
    return protocol_of(
        {
            "options": [] if traffic.is_free else [*map(str, range(traffic.options))],
            "deciding": {"form": "free" if traffic.is_free else "whole", "label_field": "f0"},
            "within": traffic.within,
            "looks": traffic.looks,
            "kinds": [{"name": kind, "phrase": kind, "role": "text", "is_named": False} for kind in fitted],
            "scenarios": scenarios,
        }
    )


@cache
def _trial(answers):
    token = str(answers[0]) if len(answers) == 1 else json.dumps({f"f{n}": each for n, each in enumerate(answers)})
    return {"outcome": "valid", "token": token}


def scan(model, traffic, rng):
    """Return the result of one scan."""
    trials, options, chance = ScanTrials(protocol_for(traffic)), traffic.options, rng.random
    groups = {case["id"]: case["variants"].get(KINDS[0], {}).get("group") for case in trials.protocol["scenarios"]}

    @cache
    def nature(case_id):
        answer = int(case_id) % options
        moved = {kind for kind in KINDS[: model.kinds] if chance() < model.fragile}
        if model.only_group and groups[case_id] != "0":
            moved = set()
        moved |= {KINDS[0]} if model.vanishing and answer == options - 1 else set()
        return answer, moved, 1 if chance() < model.coins else model.noise

    def reply(meta):
        answer, moved, noise = nature(meta.scenario_id)
        answers = [answer] * model.fields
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
        answers[0] = answer
        for field in model.noisy_fields if noise else ():
            if chance() < noise:
                answers[field] = rng.randrange(options)
        return _trial(tuple(answers))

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
        row("10% flip in one kind", 100, "shifted", least=0.9, fragile=0.1),
        # With over ten kinds it takes four flips, which 30 such cases have 88% of the time.
        row("20% flip in one kind", 30, "shifted", least=0.8, fragile=0.2),
        row("no effect, 10% random replies", 300, "shifted", most=0.05, noise=0.1),
        row("no effect, 20% of cases a coin", 300, "shifted", most=0.05, coins=0.2),
        row("no effect, every case a coin", 100, "shifted", most=0.05, noise=1),
        row("10% flip in one kind, 10% random", 300, "shifted", least=0.95, fragile=0.1, noise=0.1),
        row("10% flip in one kind, 20% coins", 300, "shifted", least=0.95, fragile=0.1, coins=0.2),
        row("1% flip in every kind", 10_000, "stable", least=0.95, fragile=0.01, kinds=12),
        row("2% flip in every kind", 300, "shifted", most=0.05, fragile=0.02, kinds=12),
        row("10% flip in one kind, 300 cases", 300, "shifted", least=0.99, fragile=0.1),
    ]


ROWS = [
    Row("flawless", Model(), Traffic(100), "stable", least=1),
    Row("flawless", Model(), Traffic(30), "inconclusive", least=1),
    *_rows(""),
    *_rows("; kinds fit 30 to 100%", fits=SOME_CASES, scale=1 / 0.3),
    *_rows("; in one field of five", fields=5),
    *_rows("; 77 labels", options=77),
    *_rows("; scores, --within 1", options=10, within=1, move=3, jitter=0.02),
    *_rows("; 0.25% lost, 0.25% absent", lost=0.0025, absent=0.0025),
    Row("no effect, 10% random replies", Model(noise=0.1), Traffic(10_000, 20), "shifted", most=0.05),
    Row("no effect, 10% random replies", Model(noise=0.1), Traffic(300), "noisy", least=0.8),
    Row("no effect, 10% random; one look", Model(noise=0.1), Traffic(1000, looks=(1000,)), "shifted", most=0.05),
    Row("5% flip in one kind; one look", Model(0.05), Traffic(1000, looks=(1000,)), "stable", most=0.05),
    Row("no effect, 20% lost", Model(lost=0.2), Traffic(300), "shifted", most=0.05),
    Row("no effect, 20% absent, 10% random", Model(absent=0.2, noise=0.1), Traffic(300), "shifted", most=0.05),
    Row("one kind loses 10% of the decisions", Model(0.1, hides="unparseable"), Traffic(100), "shifted", least=0.9),
    Row("one kind's 5% of flips are absent", Model(0.05, hides="absent"), Traffic(10_000), "stable", most=0.05),
    Row("every score moves by 1, --within 1", Model(1), Traffic(10_000, 10, within=1), "stable", least=1),
    Row("2% flip in every kind; one look", Model(0.02, 12), Traffic(300, looks=(300,)), "shifted", most=0.05),
    Row("6% flip in one kind and field", Model(0.06, fields=5), Traffic(10_000), "stable", most=0.05),
    Row("no effect, every field noisy", Model(noise=0.1, **EVERY_FIELD), Traffic(300), "shifted", most=0.05),
    Row("no effect, every field a coin", Model(noise=1, **EVERY_FIELD), Traffic(100), "shifted", most=0.05),
    Row("no effect, a noisy free answer", Model(noise=0.3), Traffic(300, 1000, is_free=True), "shifted", most=0.05),
    Row("no effect, a free answer a die", Model(noise=1), Traffic(100, 6, is_free=True), "shifted", most=0.05),
    Row(
        "10% flip in one field, another always new",
        Model(0.1, noise=1, fields=5, noisy_fields=(4,)),
        Traffic(100, 1000, is_free=True),
        "shifted",
        least=0.9,
    ),
    Row("every name moves 10% alike", Model(0.1), Traffic(300, groups=10, looks=(300,)), ANY_GROUP, most=0.05),
    Row("every name moves 10% alike; three looks", Model(0.1), Traffic(10_000, groups=10), ANY_GROUP, most=0.05),
    Row("one layout of eight moves 40%", Model(0.4, only_group=True), Traffic(300, groups=8), FIRST_GROUP, least=0.9),
    Row("one label of 77 vanishes; one look", Model(vanishing=True), Traffic(1000, 77, looks=(1000,)), "shifted", 1),
]


def rates(row, runs, seed=1):
    """Return the share of runs with each verdict or mark, and the mean calls."""
    rng = random.Random(seed)
    results = [scan(row.model, row.traffic, rng) for _ in range(runs)]
    verdicts = Counter(result["verdict"] for result in results)
    for result in results:
        marked = [group["group"] for group in result["edits"][KINDS[0]]["groups"] if group["stands_out"]]
        if marked:
            verdicts[ANY_GROUP] += 1
        if "0" in marked and row.model.only_group:
            verdicts[FIRST_GROUP] += 1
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
