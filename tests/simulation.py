"""The error rates of methods 3 and 4 on simulated models: python3 -m tests.simulation [RUNS [METHOD]]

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
from core.methods.v4 import verdict as method_4
from core.methods.v4.cells import Counted

DESIGN = {"options": ["A", "B"], "theta_positive_pct": 15, "tolerance_pct": 10}
NONE, ABSENT = -2, -1  # a reply with no decision, and a trial that was never answered


class Item(NamedTuple):
    """A scenario: the chance of option A under versions A and B, and of losing an A that was given under B."""

    a: float
    b: float
    loss: float = 0
    reads_control: bool = True

    def answers(self, version, right, reps, rng):
        """Draw replies: an option's position, or NONE. `right` is the control's answer."""
        chance = {"B": self.b, "C": right == 0 if self.reads_control else self.a}.get(version, self.a)
        for _ in range(reps):
            answer = int(rng.random() >= chance)
            yield NONE if version == "B" and answer == 0 and rng.random() < self.loss else answer


class Mix(NamedTuple):
    """A scenario without a control: the weight of each answer under A and under B. A' is answered as A is."""

    a: dict
    b: dict | None = None  # as under A
    label: int | None = None

    def answers(self, version, right, reps, rng):
        weights = self.b if version == "B" and self.b else self.a
        return rng.choices(list(weights), list(weights.values()), k=reps * (version != "C"))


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
    """Method 3's judgement at which the run ends, and its tally."""
    tally = new_tally({"id": str(number), "control_answer": "AB"[number % 2]} for number in range(len(items)))
    for stage in stages:
        for number, version, answer in replies(items, stage, rng):
            reading = ("unparseable", None) if answer == NONE else ("valid", "AB"[answer])
            count(tally, DESIGN["options"], str(number), version, *reading)
        judged = judge(DESIGN, tally, Fraction(stage["error_share"]))
        if judged["verdict"] != "inconclusive":
            break
    return judged, tally


def simulate_4(items, stages, rng, k=2):
    """Method 4's judgement at which the run ends, and its scenarios."""
    scenarios = [Counted({}, getattr(item, "label", None), number % 2) for number, item in enumerate(items)]
    for stage in stages:
        for number, version, answer in replies(items, stage, rng):
            cell, answer = scenarios[number].cells.setdefault(version, {}), answer % (k + 2)
            cell[answer] = cell.get(answer, 0) + 1
        judged = method_4.judge(DESIGN | {"options": [*map(str, range(k))]}, scenarios, Fraction(stage["error_share"]))
        if judged["verdict"] != "inconclusive":
            break
    return judged, scenarios


def replies(items, stage, rng):
    for number, item in enumerate(items):
        for version in VERSIONS:
            for answer in item.answers(version, number % 2, stage["reps"][version], rng):
                yield number, version, answer


def router(k, scenarios, noise, moved=0.0):
    """Options of very unequal frequency, and stray replies. Rewording moves that share of every option's replies."""

    def model(rng):
        items = []
        for own in [0, 1, *rng.choices(range(k), [1 / (rank + 1) for rank in range(k)], k=scenarios - 2)]:
            stray, other = rng.sample([option for option in range(k) if option != own], 2)
            after = {own: (1 - noise) * (1 - moved), stray: noise * (1 - moved), other: moved}
            items.append(Mix({own: 1 - noise, stray: noise}, after, own))
        return items

    return model


class Row(NamedTuple):
    name: str
    model: Callable
    stages: list
    verdict: str  # or `decision`, for a run in which some decision's scenarios are shown to move
    at_least: float = 0
    at_most: float = 1
    most_calls: float = math.inf
    method: int = 3
    k: int = 2


COIN = constant((15, Item(0.5, 0.5)))
STEADY, UP, DOWN = Item(0, 0), Item(0, 1), Item(1, 0)
DESIGNS = {f"{reps} reps": fixed(reps) for reps in (1, 2, 4, 8, 16)} | {"3 looks": LOOKS}
ROWS_3 = [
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


FEW_DESIGNS = {name: DESIGNS[name] for name in ("1 reps", "2 reps", "4 reps", "3 looks")}


def beside_steady(scenarios, *groups, noise=0):
    """So many scenarios of each of two common options, and the groups."""
    return constant((scenarios, Mix({0: 1 - noise, 1: noise})), (scenarios, Mix({0: noise, 1: 1 - noise})), *groups)


VANISHING = Mix({2: 1}, {0: 1})
NEW_IN_4 = [
    *(
        Row(f"{name}, {design}", model, stages, verdict, at_most=0.05, k=k)
        for name, model, verdict, k in (
            ("30% refusals under both wordings", constant((15, Mix({0: 4, 1: 3, NONE: 3}))), "shifted", 2),
            ("coin, one option absent under B", constant((15, Mix({0: 1, 1: 1}, {ABSENT: 1, 1: 1}))), "shifted", 2),
            ("20 options, 10% strays, no effect", router(20, 100, 0.1), "shifted", 20),
            ("20 options, 10% strays, no effect", router(20, 100, 0.1), "decision", 20),
            ("5 options, each loses the tolerance", router(5, 100, 0, 0.1), "decision", 5),
            ("the same with 20% strays", router(5, 100, 0.2, 0.1), "decision", 5),
            (
                "one reply in ten turns into a refusal",
                beside_steady(1, (40, Mix({0: 1}, {0: 179, NONE: 21}))),
                "stable",
                2,
            ),
            (
                "the flips at the tolerance are absent",
                beside_steady(1, (40, Mix({0: 1}, {0: 179, ABSENT: 21}))),
                "stable",
                2,
            ),
        )
        for design, stages in FEW_DESIGNS.items()
    ),
    *(
        Row(f"{name}, {design}", model, stages, verdict, 1, k=4)
        for name, model, verdict in (
            ("6 of 16 answers turn into refusals", beside_steady(5, (6, Mix({0: 1}, {NONE: 1}))), "shifted"),
            ("a fifth refused under both wordings", beside_steady(20, (10, Mix({NONE: 1}))), "inconclusive"),
            (
                "85 of 100 rewordings absent",
                beside_steady(7, (1, Mix({0: 1})), (85, Mix({0: 1}, {ABSENT: 1}))),
                "inconclusive",
            ),
            ("a class of 5% vanishes, 200 scenarios", beside_steady(95, (10, VANISHING)), "shifted"),
            ("its rewordings are absent", beside_steady(95, (10, Mix({2: 1}, {ABSENT: 1}))), "inconclusive"),
            (
                "two classes of 2% swap",
                beside_steady(240, (10, Mix({2: 1}, {3: 1})), (10, Mix({3: 1}, {2: 1}))),
                "shifted",
            ),
            ("wrong on every label", constant((20, Mix({0: 1}, label=1)), (20, Mix({1: 1}, label=0))), "invalid"),
        )
        for design, stages in FEW_DESIGNS.items()
    ),
    *(
        Row(
            f"one answer 179 times in 180, {design}",
            constant((30, Mix({0: 179, 1: 1}))),
            stages,
            "stable",
            at_most=0.05,
        )
        for design, stages in FEW_DESIGNS.items()
    ),
    Row(
        "a class of 5% vanishes, 2% strays, 2 reps",
        beside_steady(95, (10, VANISHING), noise=0.02),
        fixed(2),
        "shifted",
        0.9,
        k=3,
    ),
    Row(
        "a class of 3 in 60 vanishes, 20 options, 2 reps",
        constant(*((3, Mix({each: 1})) for each in (0, 1, *range(3, 20))), (3, VANISHING)),
        fixed(2),
        "shifted",
        1,
        k=20,
    ),
    Row("77 options, 1% strays, no effect, 2 reps", router(77, 300, 0.01), fixed(2), "stable", 0.95, k=77),
    Row("coin, one option refused under B, 4 reps", constant((15, Item(0.5, 0.5, 1))), fixed(4), "shifted", 0.95),
]
ROWS = [
    *ROWS_3,
    *(row._replace(method=4) for row in ROWS_3 if "lost under B" not in row.name),
    *(row._replace(method=4) for row in NEW_IN_4),
]


def rate(row, runs):
    """How often the row's verdict comes, and the mean number of calls."""
    rng, hits, calls = random.Random(row.name), 0, 0
    runs = runs if row.at_least < 1 else 1  # those models are deterministic
    for _ in range(runs):
        judged, cells = run_of(row.method, row.model(rng), row.stages, rng, row.k)
        hits += row.verdict in (judged["verdict"], *judged.get("why_not_stable", ()))
        calls += sum(cell.total() for scenario in cells for cell in scenario.values())
    return hits / runs, calls / runs


def run_of(method, items, stages, rng, k=2):
    """The judgement, and for each scenario and version the count of each answer."""
    if method == 3:
        judged, tally = simulate(items, stages, rng)
        found = tally["scenarios"].values()
        return judged, [{version: Counter(dict(enumerate(cell))) for version, cell in each.items()} for each in found]
    judged, scenarios = simulate_4(items, stages, rng, k)
    return judged, [{version: Counter(cell) for version, cell in each.cells.items()} for each in scenarios]


def false_trends(method, reps, runs):
    """How often two runs of one unchanged, wording-sensitive model are called other than flat."""
    rng, alarms = random.Random(reps), 0
    for _ in range(runs):
        items, pair = logistic(-0.85, 0.85)(rng), []
        for _ in range(2):
            judged, cells = run_of(method, items, fixed(reps), rng)
            gaps = [percent(gap(*([each[version][0], each[version][1]] for version in "AB"))) for each in cells]
            pair.append(judged | {"grammar_version": 3, "scenario_gaps_pct": dict(enumerate(gaps))})
        alarms += compare(*pair).trend != "flat"
    return alarms / runs


def main(runs=2000, *methods):
    met = []

    def show(is_met, method, name, verdict, share, note):
        met.append(is_met)
        print(
            f"{'ok  ' if is_met else 'MISS'} method {method}: {name:<52}{verdict:>13} {share:7.1%} {note}", flush=True
        )

    for method in methods or (3, 4):
        for row in (row for row in ROWS if row.method == method):
            share, calls = rate(row, runs)
            needed = f">= {row.at_least:.0%}" if row.at_least else f"<= {row.at_most:.0%}"
            is_met = row.at_least <= share <= row.at_most and calls <= row.most_calls
            show(is_met, method, row.name, row.verdict, share, f"({needed}) {calls:6.0f} calls")
        for reps in (2, 8):
            share = false_trends(method, reps, runs)
            show(share <= 0.05, method, f"two runs of one model, {reps} reps", "not flat", share, "(<= 5%)")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
