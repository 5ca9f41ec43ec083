"""The error rates of `compare` on simulated models: python3 -m tests.runs.gate_simulation [PAIRS]

Every figure here is synthetic. Each pair draws new cases; the real methods plan and count both runs, and the real
gate judges them.
"""

import random
import sys
from typing import NamedTuple

from core import load_panel
from core.cases.prompt import PromptOptions
from core.methods.registry import method_of
from core.runs.gate import ACCURACY, FAILING, judge
from core.runs.pairing import Side
from core.scan.protocol import ScanOptions, build_scan

OPTIONS = ["north", "east", "south", "west"]


class Model(NamedTuple):
    """Shares of the cases, but for `noise`, which is a share of the replies."""

    wrong: float = 0.1
    fragile: float = 0.02  # in every kind of edit
    noise: float = 0.1
    coins: float = 0  # cases that are answered at random
    new_flips: float = 0  # in one kind
    refusals: float = 0.01


class Row(NamedTuple):
    name: str
    design: str
    cases: int
    earlier: Model
    later: Model
    at_least: float = 0
    at_most: float = 1
    has_labels: bool = True


def protocol(design, cases, has_labels, reps=None):
    labels = [{"label": OPTIONS[number % 4]} if has_labels else {} for number in range(cases)]
    rows = [
        {"id": str(number), "original": f"I can't find the parcel with number {number}, please investigate.", **label}
        for number, label in enumerate(labels)
    ]
    if design == "scan":
        return build_scan(rows, ScanOptions(), PromptOptions(OPTIONS)).protocol
    rows = [row | {"reworded": f"Parcel {row['id']} is missing."} for row in rows]
    return load_panel(rows, OPTIONS, reps=reps, until_decided=design == "stages")


def side(asked, model, draws, rng):
    """Ask the model every round. `draws` holds each case's fixed numbers, which both runs of a pair share."""
    trials = method_of(asked).start(asked, "2030-01-01", "simulated")
    while metas := trials.next_round():
        for meta in metas:
            number = int(meta.scenario_id)
            wrong, coin = draws(number)
            is_edit = meta.version not in ("A", "original")
            limit = model.fragile + model.new_flips * (meta.version in ("B", "typos"))
            place = number + (wrong < model.wrong) + 2 * (is_edit and draws((number, meta.version))[0] < limit)
            if rng.random() < model.noise or coin < model.coins:
                place = rng.randrange(4)
            token = None if rng.random() < model.refusals else OPTIONS[place % 4]
            trials.count(
                meta,
                {"outcome": "valid" if token else "refused", "token": token, "stop_reason": "end_turn", "reason": None},
            )
    return Side(list(trials.cases()))


def judged(row, pairs):
    rng = random.Random(row.name)
    reps = {"1 rep": (1, 1), "8 and 2 reps": (8, 2), "2 and 8 reps": (2, 8)}.get(row.design, (None, None))
    asked = [protocol(row.design, row.cases, row.has_labels, each) for each in reps]
    for _ in range(pairs):
        fixed = {}

        def draws(key, fixed=fixed):
            return fixed.get(key) or fixed.setdefault(key, [rng.random() for _ in range(2)])

        sides = (side(each, model, draws, rng) for each, model in zip(asked, (row.earlier, row.later), strict=True))
        yield judge(*sides, asked[0]["tolerance_pct"], row.design == "scan")


NOISY, STEADY, COINS = Model(), Model(noise=0, refusals=0), Model(coins=0.2)
ROWS = [
    *(
        Row(
            f"{name}, {design}, {cases} cases, {'' if labels else 'no '}labels",
            design,
            cases,
            model,
            model,
            0,
            0.05,
            labels,
        )
        for name, model in (("unchanged, 10% random replies", NOISY), ("unchanged, a fifth of the cases random", COINS))
        for design, cases, labels in (
            ("scan", 300, True),
            ("scan", 60, False),
            ("2 reps", 300, True),
            ("2 reps", 15, False),
            ("1 rep", 300, False),
            ("8 and 2 reps", 60, False),
            ("2 and 8 reps", 60, True),
            ("stages", 15, True),
        )
    ),
    *(
        Row(f"{name}, {noise}, {design}", design, 300, model, model._replace(**change), 0.9)
        for noise, model in (("steady", STEADY), ("10% random replies", NOISY))
        for name, change in (
            ("10 points less accuracy", {"wrong": 0.2}),
            ("10% new flips in one kind", {"new_flips": 0.1}),
        )
        for design in ("scan", "2 reps")
    ),
    Row(
        "a quarter of the decisions changed, no labels", "2 reps", 300, NOISY, NOISY._replace(wrong=0.35), 0.9, 1, False
    ),
]


def failure_rate(row, pairs):
    return sum(found.verdict in FAILING for found in judged(row, pairs)) / pairs


def understated_losses(pairs):
    """Return how often the loss of accuracy that the gate says it could have missed is less than the true one."""
    row = Row("bound", "2 reps", 100, NOISY, NOISY._replace(wrong=0.16))
    true_loss = 100 * 0.06 * (1 - NOISY.noise) * (1 - NOISY.refusals)
    bounds = (each.missable_pct for found in judged(row, pairs) for each in found.questions if each.topic == ACCURACY)
    return sum(bound < true_loss for bound in bounds) / pairs


def main(pairs):
    met = []
    for row in ROWS:
        met.append(row.at_least <= (share := failure_rate(row, pairs)) <= row.at_most)
        needed = f">= {row.at_least:.0%}" if row.at_least else f"<= {row.at_most:.0%}"
        print(f"{'ok  ' if met[-1] else 'MISS'} {row.name:<80} fails {share:6.1%} ({needed})", flush=True)
    met.append((share := understated_losses(pairs)) <= 0.05)
    print(f"{'ok  ' if met[-1] else 'MISS'} {'the loss that could be missed is understated':<86} {share:6.1%} (<= 5%)")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))
