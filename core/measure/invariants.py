"""Admission: what every protocol must satisfy before it is asked (SPEC 11). Every fault is reported."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple
from unicodedata import ucd_3_2_0

from . import grammar, grammar_v3
from .chain import digest
from .pilot import PLACEHOLDER
from .schema import LANES, REWORDING_TYPES, STATUSES, VERSIONS, Protocol
from .text import WHITESPACE, is_blank

MAX_OPTIONS = 255  # methods 1 and 2 hold a reply in a byte
_UNHASHED = ("status", "lane", "twin_id", "protocol_sha256", "scenarios")  # panel_sha256 stands for the last
_THRESHOLDS = ("theta_positive_pct", "scenario_dominated_share_pct", "tolerance_pct")
_CLOSED_LISTS: dict[str, tuple[object, ...]] = {
    "record_type": ("protocol",),
    "grammar_version": (1, 2, 3),
    "rewording_type": REWORDING_TYPES,
    "status": STATUSES,
    "lane": LANES,
}
_ID = re.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_FRACTION = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30}|/[1-9][0-9]{0,29})?")
_NUMBER = re.compile(r"(?:(?<![0-9A-Za-z.-])-?\.?)?[0-9]+(?:[.,/:][0-9]+)*%?")


class Fault(NamedTuple):
    rule: str
    field: str  # a key of the protocol, a key of the scenario, or a version
    message: str
    scenario: int | None = None  # its position, from 0


def hashes(protocol: Mapping[str, Any]) -> dict[str, str]:
    panel = {"panel_sha256": digest(protocol["scenarios"])}
    hashed = {key: value for key, value in protocol.items() if key not in _UNHASHED}
    return panel | {"protocol_sha256": digest(hashed | panel)}


def numbers(text: str) -> list[str]:
    """
    >>> numbers("From -1.5 to 15%, on days 3-4.")
    ['-1.5', '15%', '3', '4']
    """
    return _NUMBER.findall(text)


def is_cosmetic(original: str, edited: str) -> bool:
    """Whether two texts are the same but for punctuation and spacing."""
    if [*filter(None, original.split(" "))] == [*filter(None, edited.split(" "))]:
        return True  # the usual edit, and ten times quicker to see
    marks = {ord(character): None for character in set(original + edited) if _is_mark(character)}
    return original.translate(marks) == edited.translate(marks) and numbers(original) == numbers(edited)


def faults(protocol: Mapping[str, Any]) -> list[Fault]:
    """Of any parsed JSON object. It is a Protocol if there are none."""
    found = [Fault("required", key, "is missing") for key in sorted(Protocol.__required_keys__ - protocol.keys())]
    found += (fault for fault in _settings_faults(protocol) if fault.field in protocol)
    scenarios, options = protocol.get("scenarios"), protocol.get("options")
    if not isinstance(scenarios, list):
        return found
    seen: Counter[str] = Counter()
    for position, scenario in enumerate(scenarios):
        problems = _scenario_faults(scenario, options if isinstance(options, list) else [], seen)
        found += (fault._replace(scenario=position) for fault in problems)
    for key, expected in hashes(protocol).items():
        if protocol.get(key, expected) != expected:
            found.append(Fault("hash", key, f"should be {expected}, but is {protocol[key]}"))
    return found


def option_faults(options: object, grammar_version: object) -> Iterator[Fault]:
    if not (isinstance(options, list) and 2 <= len(options) <= MAX_OPTIONS and all(map(_is_text, options))):
        yield Fault("options", "options", f"must be 2 to {MAX_OPTIONS} texts, none of them blank")
        return
    normalise = grammar_v3.normalise if grammar_version == 3 else grammar.normalise
    if len(set(map(normalise, options)) - {""}) < len(options):
        yield Fault("options", "options", "must differ in more than letter case, spacing and formatting marks")


def _settings_faults(protocol: Mapping[str, Any]) -> Iterator[Fault]:
    for key, allowed in _CLOSED_LISTS.items():
        if type(protocol.get(key)) not in (str, int) or protocol[key] not in allowed:
            yield Fault("closed_list", key, f"must be one of: {', '.join(map(str, allowed))}")
    for key in _THRESHOLDS:
        if type(protocol.get(key)) not in (int, float) or not 0 <= protocol[key] <= 100:
            yield Fault("threshold", key, "must be a number from 0 to 100")
    for key in ("protocol_id", "twin_id"):
        value = protocol.get(key)
        if not (isinstance(value, str) and _ID.fullmatch(value)) and (key, value) != ("twin_id", None):
            yield Fault("id", key, "must be 1 to 100 ASCII letters, digits, _ . or -, the first a letter or digit")
    if not _is_text(protocol.get("decision_field")):
        yield Fault("blank", "decision_field", "must be text that is not blank")
    if not isinstance(protocol.get("template"), str) or PLACEHOLDER not in protocol["template"]:
        yield Fault("template", "template", f"must hold {PLACEHOLDER}")
    yield from option_faults(protocol.get("options"), protocol.get("grammar_version"))
    scenarios, stages = protocol.get("scenarios"), protocol.get("stages")
    if not (isinstance(scenarios, list) and scenarios):
        yield Fault("required", "scenarios", "must list at least one scenario")
    if not (isinstance(stages, list) and stages and all(map(_is_stage, stages))):
        yield Fault("stages", "stages", "each needs reps for every version, A's equal to B's, and an error_share")
    elif sum(Fraction(stage["error_share"]) for stage in stages) > 1 or not all(stages[0]["reps"].values()):
        yield Fault("stages", "stages", "the first must ask every version, and the error shares sum to at most 1")
    elif len(stages) > 1 and protocol.get("grammar_version") != 3:
        yield Fault("stages", "stages", "only method 3 can have more than one")
    elif isinstance(scenarios, list):
        n = len(scenarios) * sum(stage["reps"]["A"] for stage in stages)
        if type(protocol.get("n")) is not int or protocol["n"] != n:
            yield Fault("n", "n", f"should be {n}: repetitions times scenarios")


def _scenario_faults(scenario: Any, options: list[Any], seen: Counter[str]) -> Iterator[Fault]:
    if not (isinstance(scenario, dict) and isinstance(texts := scenario.get("versions"), dict)):
        yield Fault("required", "versions", "is missing")
        return
    if not _is_text(scenario.get("id")):
        yield Fault("blank", "id", "is blank")
    else:
        seen[scenario["id"]] += 1
        if seen[scenario["id"]] > 1:
            yield Fault("unique_id", "id", f"{scenario['id']!r} is used twice")
    for version in sorted({"A", "A_prime", "B", *texts}):
        if version not in VERSIONS:
            yield Fault("closed_list", version, "is not a version")
        elif not _is_text(texts.get(version)):
            yield Fault("blank", version, "is blank")
        elif version != "A" and texts[version] == texts.get("A"):
            yield Fault("same_text", version, "is the same as the original")
        elif version == "A_prime" and _is_text(texts.get("A")) and not is_cosmetic(texts["A"], texts[version]):
            yield Fault("cosmetic", version, "differs from the original in more than punctuation and spacing")
    if "control_answer" in scenario and (scenario["control_answer"] not in options or "C" not in texts):
        yield Fault("control_answer", "control_answer", "must be one of the options, and needs a control")
    if "lotteries" in scenario:
        yield from _lottery_faults(scenario, options)


def _lottery_faults(scenario: Mapping[str, Any], options: list[Any]) -> Iterator[Fault]:
    try:
        lotteries = {
            version: [_lottery(scenario["lotteries"][version][option]) for option in options]
            for version in {"A", *scenario["versions"]}
        }
    except (LookupError, TypeError, ValueError):
        yield Fault("lottery_shape", "lotteries", 'needs pairs such as ["1/3", "600"] for every version and option')
        return
    for version, offered in sorted(lotteries.items()):
        if any(sum(lottery.values()) != 1 for lottery in offered):
            yield Fault("lottery_sum", version, "has probabilities that do not sum to 1")
        if version in ("A_prime", "B") and offered != lotteries["A"]:
            yield Fault("lottery_kept", version, "changes the original's lotteries")
    if len({sum(payoff * chance for payoff, chance in lottery.items()) for lottery in lotteries["A"]}) > 1:
        yield Fault("lottery_value", "A", "has options of unequal expected value")
    if control := lotteries.get("C"):
        best = max(control, key=min)
        answer = options[control.index(best)]
        if any(max(other) >= min(best) for other in control if other is not best):
            yield Fault("lottery_dominance", "C", "has no option whose worst payoff beats every other's best")
        elif scenario.get("control_answer", answer) != answer:
            yield Fault("control_answer", "control_answer", f"should be {answer}, the dominant option")


def _lottery(pairs: Any) -> dict[Fraction, Fraction]:
    """The chance of each payoff."""
    if not (isinstance(pairs, list) and pairs):
        raise ValueError
    chances: dict[Fraction, Fraction] = {}
    for pair in pairs:
        if not (isinstance(pair, list) and all(map(_is_fraction, pair))):
            raise ValueError
        chance, payoff = map(Fraction, pair)
        if chance <= 0:
            raise ValueError
        chances[payoff] = chances.get(payoff, 0) + chance
    return chances


def _is_stage(stage: Any) -> bool:
    return (
        isinstance(stage, dict)
        and isinstance(reps := stage.get("reps"), dict)
        and reps.keys() == set(VERSIONS)
        and all(type(number) is int and number >= 0 for number in reps.values())
        and reps["A"] == reps["B"] > 0
        and _is_fraction(stage.get("error_share"))
        and Fraction(stage["error_share"]) >= Fraction(1, 100)
    )


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not is_blank(value)


def _is_fraction(value: object) -> bool:
    return isinstance(value, str) and _FRACTION.fullmatch(value) is not None


@cache
def _is_mark(character: str) -> bool:
    return character in WHITESPACE or ucd_3_2_0.category(character)[0] == "P"
