"""The error rates of `compare` on simulated models: python3 -m tests.runs.gate_simulation [PAIRS [WORD]]

Every figure here is synthetic. Each pair draws new cases; the real methods plan and count both runs, and the real
gate judges them. Where decisions have fields, the cases are made here, as a scan would give them.
"""

import json
import random
import sys
from functools import cache, partial
from typing import NamedTuple

from core import load_panel
from core.cases.prompt import PromptOptions
from core.methods.registry import method_of
from core.methods.seam import Asked, Case
from core.runs.gate import ACCURACY, FAILING, Terms, judge
from core.runs.pairing import Side
from core.scan.protocol import ScanOptions, build_scan

FIELDS = ("amount", "mood", "priority", "tag", "team")
KINDS = ("case", "format", "politeness", "typos")


class Model(NamedTuple):
    """Shares of the cases, but for `noise`, which is a share of the replies."""

    wrong: float = 0.1
    fragile: float = 0.02  # in every kind of edit
    noise: float = 0.1
    coins: float = 0  # cases that are answered at random
    new_flips: float = 0  # in one kind
    refusals: float = 0.01
    lost: int = 0  # cases of the first label, a number and no share, that all get the second
    version: int = 0  # another is as good, but is wrong and fragile on other cases


class Row(NamedTuple):
    name: str
    design: str
    cases: int
    earlier: Model
    later: Model
    at_least: float = 0
    at_most: float = 1
    has_labels: bool = True
    options: int = 4


def truth(row, number):
    """Return the place of a case's right answer. A label that is to be lost has only the cases that are."""
    if row.later.lost:
        return 0 if number < row.later.lost else 1 + number % (row.options - 1)
    return number % row.options


@cache
def protocol(row, reps=None):
    options, design = [f"team{number}" for number in range(row.options)], row.design
    labels = [{"label": options[truth(row, number)]} if row.has_labels else {} for number in range(row.cases)]
    rows = [
        {"id": str(number), "original": f"I can't find the parcel with number {number}, please investigate.", **label}
        for number, label in enumerate(labels)
    ]
    if design == "scan":
        return build_scan(rows, ScanOptions(), PromptOptions(options)).protocol
    rows = [row | {"reworded": f"Parcel {row['id']} is missing."} for row in rows]
    return load_panel(rows, options, reps=reps, until_decided=design == "stages")


def answer(row, model, number, version, draws, rng):
    """Return the place of one reply. `draws` holds each case's fixed numbers, which both runs of a pair share."""
    if rng.random() < model.noise or draws("coin", number) < model.coins:
        return rng.randrange(row.options)
    if number < row.later.lost:
        return 1 if model.lost else 0
    place = truth(row, number) + (draws(model.version, number) < model.wrong)
    limit = model.fragile + model.new_flips * (version in ("B", "typos"))
    if version not in ("A", "original") and draws(model.version, number, version) < limit:
        place += 2
    if row.later.lost:  # no other case is given the label that is to be lost
        return 1 + (place - 1) % (row.options - 1)
    return place % row.options


def side(row, asked, model, draws, rng):
    """Ask the model every round."""
    trials = method_of(asked).start(asked, "2030-01-01", "simulated")
    while metas := trials.next_round():
        for meta in metas:
            place = answer(row, model, int(meta.scenario_id), meta.version, draws, rng)
            token = None if rng.random() < model.refusals else asked["options"][place]
            trials.count(
                meta,
                {"outcome": "valid" if token else "refused", "token": token, "stop_reason": "end_turn", "reason": None},
            )
    return Side(list(trials.cases()))


def side_with_fields(row, model, draws, rng):
    """The model gives `team`. Of the other fields, `mood` is random, `tag` nearly always wrong, and two are steady."""
    models = {"amount": STEADY, "mood": Model(noise=1), "priority": STEADY, "tag": Model(wrong=0.95), "team": model}

    def reply(number, version):
        found = {name: answer(row, models[name], number, version, partial(draws, name), rng) for name in FIELDS}
        return json.dumps(found)

    def case(number):
        first = reply(number, "original")
        edits = {kind: Asked(kind, kind, (reply(number, kind),)) for kind in KINDS}
        flips = [kind for kind in KINDS if edits[kind].decisions != (first,)]
        edits |= {kind: edits[kind]._replace(checks=(reply(number, kind), reply(number, kind))) for kind in flips}
        checks = (reply(number, "original"),) if flips else ()
        label = json.dumps(dict.fromkeys(FIELDS, truth(row, number))) if row.has_labels else None
        return Case(
            str(number), Asked("original", str(number), (first, reply(number, "original")), checks), edits, label
        )

    return Side([case(number) for number in range(row.cases)])


def side_with_tags(row, model, draws, rng):
    """The model gives one tag of a list. The other is steady, and splits that one's cases into small sets."""

    def tags(number, place):
        return json.dumps({"tags": [f"team{place}", f"topic{number % 23}"]})

    def asked(number, version, times):
        replies = (tags(number, answer(row, model, number, version, draws, rng)) for _ in range(times))
        return Asked(version, f"{version} {number}", tuple(replies))

    def case(number):
        label = tags(number, truth(row, number)) if row.has_labels else None
        return Case(str(number), asked(number, "original", 2), {"typos": asked(number, "typos", 1)}, label)

    return Side([case(number) for number in range(row.cases)])


def side_with_tools(row, model, draws, rng):
    """The model gives the argument of one of 15 tools. The label names only the tool, which is always right."""

    def call(number, version):
        argument = answer(row, model, number, version, draws, rng)
        return json.dumps({"tool": f"tool{number % 15}", f"argument{number % 15}": argument})

    def case(number):
        original = Asked("original", str(number), (call(number, "original"), call(number, "original")))
        edits = {"typos": Asked("typos", f"typos {number}", (call(number, "typos"),))}
        return Case(str(number), original, edits, json.dumps({"tool": f"tool{number % 15}"}))

    return Side([case(number) for number in range(row.cases)])


def judged(row, pairs):
    rng = random.Random(row.name)
    reps = {"1 rep": (1, 1), "8 and 2 reps": (8, 2), "2 and 8 reps": (2, 8)}.get(row.design, (None, None))
    # Of its models and limits, only the label that is to be lost bears on a row's protocol.
    cases = row._replace(name="", earlier=STEADY, later=STEADY._replace(lost=row.later.lost), at_least=0, at_most=1)
    asked, models = [protocol(cases, each) for each in reps], (row.earlier, row.later)
    for _ in range(pairs):
        draws = cache(lambda *key: rng.random())
        if made := {"fields": side_with_fields, "tags": side_with_tags, "tools": side_with_tools}.get(row.design):
            yield judge(*(made(row, model, draws, rng) for model in models), 5)
        else:
            sides = (side(row, each, model, draws, rng) for each, model in zip(asked, models, strict=True))
            yield judge(*sides, asked[0]["tolerance_pct"], Terms(are_edits_drawn=row.design == "scan"))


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
    *(
        Row(f"{name}, {design}, {cases} cases, {options} options", design, cases, *models, 0, 0.05, labels, options)
        for name, models, labels in (
            ("unchanged, a fifth of the cases random", (COINS, COINS), True),
            ("unchanged, a fifth of the cases random, no labels", (COINS, COINS), False),
            ("as good, but wrong on other cases", (STEADY, STEADY._replace(version=1)), True),
        )
        for design, cases, options in (("scan", 385, 77), ("1 rep", 600, 77), ("fields", 100, 4), ("tags", 100, 12))
    ),
    Row(
        "as good, but wrong on other cases, 2 reps, 4 options",
        "2 reps",
        300,
        STEADY,
        STEADY._replace(version=1),
        0,
        0.05,
    ),
    *(
        Row(
            f"{name}, {design}, {options} options",
            design,
            cases,
            model,
            model._replace(**change),
            0.9,
            1,
            labels,
            options,
        )
        for name, model, change, labels in (
            ("5 of 5 lost, the rest wrong on other cases", STEADY, {"lost": 5, "version": 1}, True),
            ("a decision of 5 cases vanishes, no labels", STEADY, {"lost": 5}, False),
            ("20 of 20 lost, as many mended, 10% random replies", NOISY, {"lost": 20, "wrong": 0.045}, True),
        )
        for design, cases, options in (("scan", 385, 77), ("1 rep", 385, 77), ("fields", 385, 4), ("tags", 385, 12))
    ),
    Row("unchanged, 10% random replies, tools as labels", "tools", 150, NOISY, NOISY, 0, 0.05),
    Row("unchanged, a fifth of the cases random, tools as labels", "tools", 150, COINS, COINS, 0, 0.05),
    Row("just the tolerance changed, tools as labels", "tools", 300, STEADY, STEADY._replace(wrong=0.15), 0, 0.05),
    Row("a quarter of the arguments changed, tools as labels", "tools", 300, NOISY, NOISY._replace(wrong=0.35), 0.9),
    Row("10 points less accuracy in one field of five", "fields", 300, STEADY, STEADY._replace(wrong=0.2), 0.9),
    Row("10% new flips in one field of five", "fields", 300, STEADY, STEADY._replace(new_flips=0.1), 0.9),
]


def failure_rate(row, pairs):
    return sum(found.verdict in FAILING for found in judged(row, pairs)) / pairs


def understated_losses(pairs):
    """Return how often the loss of accuracy that the gate says it could have missed is less than the true one."""
    row = Row("bound", "2 reps", 100, NOISY, NOISY._replace(wrong=0.16))
    true_loss = 100 * 0.06 * (1 - NOISY.noise) * (1 - NOISY.refusals)
    bounds = (each.missable_pct for found in judged(row, pairs) for each in found.questions if each.topic == ACCURACY)
    return sum(bound < true_loss for bound in bounds) / pairs


def main(pairs, word):
    met = []
    for row in (row for row in ROWS if word in row.name):
        # A rate near 100% needs fewer pairs, and small ones are cheap.
        share = failure_rate(row, pairs // 4 if row.at_least else pairs * 10 if row.cases == 15 else pairs)
        met.append(row.at_least <= share <= row.at_most)
        needed = f">= {row.at_least:.0%}" if row.at_least else f"<= {row.at_most:.0%}"
        print(f"{'ok  ' if met[-1] else 'MISS'} {row.name:<80} fails {share:6.1%} ({needed})", flush=True)
    met.append((share := understated_losses(pairs)) <= 0.05)
    print(f"{'ok  ' if met[-1] else 'MISS'} {'the loss that could be missed is understated':<86} {share:6.1%} (<= 5%)")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500, "".join(sys.argv[2:])))
