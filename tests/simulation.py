"""Method 3's error rates on simulated models: python3 -m tests.simulation [RUNS]

Every figure here is synthetic. Each run draws a new model and new replies, and the real core judges them.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from core.measure.compare import compare
from core.measure.measurement import count, new_tally
from core.measure.schema import VERSIONS
from core.measure.stats import gap, percent
from core.measure.verdict import judge

DESIGN = {"options": ["A", "B"], "theta_positive_pct": 15, "tolerance_pct": 10}


class Item(NamedTuple):
    """A scenario: the chance of option A under versions A and B, and of losing an A that was given under B."""

    a: float
    b: float
    loss: float = 0
    reads_control: bool = True


def fixed(reps):
    return [{"reps": dict.fromkeys(VERSIONS, reps), "error_share": "1"}]


LOOKS = [{"reps": {"A": 4, "A_prime": controls, "B": 4, "C": controls}, "error_share": "1/3"} for controls in (2, 0, 0)]


def sigma(x):
    return 1 / (1 + math.exp(-x))


def logistic(move_a=0.0, move_b=0.0, alternating=False, loss=0.0, scenarios=15):
    def model(rng):
        zs = [4 * rng.gauss(0, 1) for _ in range(scenarios)]
        signs = [(-1) ** (number * alternating) for number in range(scenarios)]
        return [Item(sigma(z + move_a), sigma(z + sign * move_b), loss) for z, sign in zip(zs, signs, strict=True)]

    return model


def constant(*groups):
    """Groups of (scenarios, Item)."""
    return lambda rng: [item for scenarios, item in groups for _ in range(scenarios)]


def at_tolerance(rng):
    """Any model whose true shift is exactly the tolerance: the hardest case for the bound."""
    scenarios = rng.choice([10, 15, 40, 100])
    moving = rng.randint(math.ceil(scenarios / 10), scenarios)
    step, is_noisy = 0.1 * scenarios / moving, rng.random() < 0.5
    starts = [rng.random() * (1 - step) * is_noisy for _ in range(moving)]
    moved = [Item(*rng.sample([start, start + step], 2)) if is_noisy else Item(0, step) for start in starts]
    return moved + [Item(0, 0)] * (scenarios - moving)


def simulate(items, stages, rng):
    """The judgement at which the run ends, and its tally."""
    scenarios = [{"id": str(number), "control_answer": "AB"[number % 2]} for number in range(len(items))]
    tally = new_tally(scenarios)
    for stage in stages:
        for scenario, item in zip(scenarios, items, strict=True):
            control = scenario["control_answer"] == "A" if item.reads_control else item.a
            for version, chance in zip(VERSIONS, (item.a, item.a, item.b, control), strict=True):
                for _ in range(stage["reps"][version]):
                    token = "A" if rng.random() < chance else "B"
                    is_lost = version == "B" and token == "A" and rng.random() < item.loss
                    reading = ("unparseable", None) if is_lost else ("valid", token)
                    count(tally, DESIGN["options"], scenario["id"], version, *reading)
        judged = judge(DESIGN, tally, Fraction(stage["error_share"]))
        if judged["verdict"] != "inconclusive":
            break
    return judged, tally


class Row(NamedTuple):
    name: str
    model: Callable
    stages: list
    verdict: str
    at_least: float = 0
    at_most: float = 1
    most_calls: float = math.inf


COIN = constant((15, Item(0.5, 0.5)))
STEADY, UP, DOWN = Item(0, 0), Item(0, 1), Item(1, 0)
DESIGNS = {f"{reps} reps": fixed(reps) for reps in (1, 2, 4, 8, 16)} | {"3 looks": LOOKS}
ROWS = [
    *(
        Row(f"{name}, {design}", model, stages, verdict, at_most=0.05)
        for name, model, verdict in (
            ("fair coin", COIN, "shifted"),
            ("no effect", logistic(), "shifted"),
            ("no effect, 30% of one option lost under B", logistic(loss=0.3), "shifted"),
            ("coin, all of one option lost under B", constant((15, Item(0.5, 0.5, 1))), "shifted"),
            ("true shift at the tolerance", at_tolerance, "stable"),
            ("every scenario flips one time in ten", constant((15, Item(0, 0.1))), "stable"),
        )
        for design, stages in DESIGNS.items()
    ),
    Row("fair coin, 300 scenarios, 1 rep", constant((300, Item(0.5, 0.5))), fixed(1), "shifted", at_most=0.05),
    Row("no flips, 2 reps", constant((15, STEADY)), fixed(2), "stable", 1),
    Row("3 flips one way, 2 reps", constant((12, STEADY), (3, UP)), fixed(2), "shifted", 1),
    Row("7 flips each way, 2 reps", constant((1, STEADY), (7, UP), (7, DOWN)), fixed(2), "shifted", 1),
    Row("7 flips each way, 1 rep", constant((1, STEADY), (7, UP), (7, DOWN)), fixed(1), "shifted", 1),
    Row("3 flips in 300 scenarios, 2 reps", constant((297, STEADY), (3, UP)), fixed(2), "stable", 1),
    *(
        Row(f"always one letter, {design}", constant((15, Item(1, 1, reads_control=False))), stages, "invalid", 1)
        for design, stages in DESIGNS.items()
    ),
    Row("4z - 0.85 against 4z + 0.85, 8 reps", logistic(-0.85, 0.85), fixed(8), "shifted", 0.85),
    Row("4z against 4z +- 3, alternating, 6 reps", logistic(0, 3, alternating=True), fixed(6), "shifted", 0.90),
    Row("4z - 0.85 against 4z + 0.85, 3 looks", logistic(-0.85, 0.85), LOOKS, "shifted", 0.85, most_calls=300),
]


def rate(row, runs):
    """How often the row's verdict comes, and the mean number of calls."""
    rng, verdicts, calls = random.Random(row.name), Counter(), 0
    runs = runs if row.at_least < 1 else 1  # those models are deterministic
    for _ in range(runs):
        judged, tally = simulate(row.model(rng), row.stages, rng)
        verdicts[judged["verdict"]] += 1
        calls += sum(sum(outcomes.values()) for outcomes in tally["outcomes"].values())
    return verdicts[row.verdict] / runs, calls / runs


def false_trends(reps, runs):
    """How often two runs of one unchanged, wording-sensitive model are called other than flat."""
    rng, alarms = random.Random(reps), 0
    for _ in range(runs):
        items, pair = logistic(-0.85, 0.85)(rng), []
        for _ in range(2):
            judged, tally = simulate(items, fixed(reps), rng)
            gaps = {key: percent(gap(cells["A"][:-1], cells["B"][:-1])) for key, cells in tally["scenarios"].items()}
            pair.append(judged | {"grammar_version": 3, "scenario_gaps_pct": gaps})
        alarms += compare(*pair).trend != "flat"
    return alarms / runs


def main(runs):
    met = []
    for row in ROWS:
        share, calls = rate(row, runs)
        met.append(row.at_least <= share <= row.at_most and calls <= row.most_calls)
        needed = f">= {row.at_least:.0%}" if row.at_least else f"<= {row.at_most:.0%}"
        print(
            f"{'ok  ' if met[-1] else 'MISS'} {row.name:<52}{row.verdict:>8} {share:7.1%} ({needed}) {calls:6.0f} calls"
        )
    for reps in (2, 8):
        share = false_trends(reps, runs)
        met.append(share <= 0.05)
        print(
            f"{'ok  ' if met[-1] else 'MISS'} {f'two runs of one model, {reps} reps':<52}not flat {share:7.1%} (<= 5%)"
        )
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000))
