"""SPEC section 11. A fault is [rule, field, position of the scenario or None]."""

import re
from fractions import Fraction

from tests.derivation.basics import digest
from tests.derivation.grammar import name, normalise
from tests.derivation.schema import LISTS, VERSIONS
from tests.derivation.text import WHITESPACE, blank, category

UNHASHED = ("scenarios", "status", "lane", "twin_id", "protocol_sha256")
NUMBER = r"(?:(?<![0-9A-Za-z.-])-?\.?)?[0-9]+(?:[.,/:][0-9]+)*%?"


def hashes(protocol):
    panel = {"panel_sha256": digest(protocol["scenarios"])}
    return panel | {"protocol_sha256": digest({k: v for k, v in protocol.items() if k not in UNHASHED} | panel)}


def is_text(value):
    return isinstance(value, str) and not blank(value)


def is_filled_list(value):
    return isinstance(value, list) and len(value) > 0


def is_fraction(value):
    return isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30}|/[1-9][0-9]{0,29})?", value)


def is_id(value):
    return isinstance(value, str) and re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", value)


def is_threshold(value):
    return type(value) in (int, float) and 0 <= value <= 100


def good_options(options, name_of):
    if not (isinstance(options, list) and 2 <= len(options) <= 255 and all(map(is_text, options))):
        return False
    names = set(map(name_of, options))
    return len(names) == len(options) and "" not in names


def good_stage(stage):
    if not (isinstance(stage, dict) and isinstance(reps := stage.get("reps"), dict) and set(reps) == set(VERSIONS)):
        return False
    if not all(type(count) is int and count >= 0 for count in reps.values()) or not reps["A"] == reps["B"] > 0:
        return False
    return is_fraction(stage.get("error_share")) and Fraction(stage["error_share"]) >= Fraction(1, 100)


def good_stages(stages, may_be_several):
    return (
        is_filled_list(stages)
        and all(map(good_stage, stages))
        and sum(Fraction(stage["error_share"]) for stage in stages) <= 1
        and all(stages[0]["reps"].values())
        and (len(stages) == 1 or may_be_several)
    )


def faults(protocol, methods=(1, 2, 3), name_of=name):
    """`name_of` gives an option's name in the last of `methods`."""
    method, scenarios, stages = (protocol.get(key) for key in ("grammar_version", "scenarios", "stages"))
    listed, is_newest = isinstance(scenarios, list), method == methods[-1] or len(methods) == 1

    def good_n(n):
        if not listed or not good_stages(stages, is_newest):
            return True
        return type(n) is int and n == len(scenarios) * sum(stage["reps"]["A"] for stage in stages)

    rules = {
        "record_type": ("closed_list", lambda value: value == "protocol"),
        "grammar_version": ("closed_list", lambda value: type(value) is int and value in methods),
        "rewording_type": ("closed_list", lambda value: value in LISTS["rewording_types"]),
        "status": ("closed_list", lambda value: value in LISTS["statuses"]),
        "lane": ("closed_list", lambda value: value in LISTS["lanes"]),
        "theta_positive_pct": ("threshold", is_threshold),
        "scenario_dominated_share_pct": ("threshold", is_threshold),
        "tolerance_pct": ("threshold", is_threshold),
        "protocol_id": ("id", is_id),
        "twin_id": ("id", lambda value: value is None or is_id(value)),
        "decision_field": ("blank", is_text),
        "template": ("template", lambda value: isinstance(value, str) and "{scenario}" in value),
        "options": ("options", lambda value: good_options(value, name_of if is_newest else normalise)),
        "scenarios": ("required", is_filled_list),
        "stages": ("stages", lambda value: good_stages(value, is_newest)),
        "n": ("n", good_n),
        "panel_sha256": ("hash", lambda value: not listed or value == hashes(protocol)["panel_sha256"]),
        "protocol_sha256": ("hash", lambda value: not listed or value == hashes(protocol)["protocol_sha256"]),
    }
    found = [["required", key, None] for key in rules if key not in protocol]
    found += [[rule, key, None] for key, (rule, holds) in rules.items() if key in protocol and not holds(protocol[key])]
    options = protocol["options"] if isinstance(protocol.get("options"), list) else []
    earlier = []
    for position, scenario in enumerate(scenarios if listed else []):
        found += [[rule, field, position] for rule, field in scenario_faults(scenario, options, earlier)]
    return found


def scenario_faults(scenario, options, earlier_ids):
    if not (isinstance(scenario, dict) and isinstance(versions := scenario.get("versions"), dict)):
        yield "required", "versions"
        return
    if not is_text(scenario.get("id")):
        yield "blank", "id"
    elif scenario["id"] in earlier_ids:
        yield "unique_id", "id"
    earlier_ids.append(scenario.get("id"))
    if "control_answer" in scenario and not (scenario["control_answer"] in options and "C" in versions):
        yield "control_answer", "control_answer"
    for version in {"A", "A_prime", "B", *versions}:
        text, original = versions.get(version), versions.get("A")
        if version not in VERSIONS:
            yield "closed_list", version
        elif not is_text(text):
            yield "blank", version
        elif version != "A" and text == original:
            yield "same_text", version
        elif version == "A_prime" and is_text(original) and substance(text) != substance(original):
            yield "cosmetic", version
    if "lotteries" in scenario and options:
        yield from lottery_faults(scenario, options)


def substance(text):
    return [c for c in text if c not in WHITESPACE and category(c) != "punctuation"], re.findall(NUMBER, text)


def is_lottery(pairs):
    return is_filled_list(pairs) and all(
        isinstance(pair, list) and len(pair) == 2 and all(map(is_fraction, pair)) and Fraction(pair[0]) > 0
        for pair in pairs
    )


def chances(pairs):
    totals = {}
    for probability, payoff in pairs:
        totals[Fraction(payoff)] = totals.get(Fraction(payoff), 0) + Fraction(probability)
    return totals


def lottery_faults(scenario, options):
    declared, versions = scenario["lotteries"], {"A", *scenario["versions"]}
    if not isinstance(declared, dict) or not all(
        isinstance(declared.get(version), dict)
        and all(isinstance(option, str) and is_lottery(declared[version].get(option)) for option in options)
        for version in versions
    ):
        yield "lottery_shape", "lotteries"
        return
    lotteries = {version: {option: chances(declared[version][option]) for option in options} for version in versions}
    for version, by_option in lotteries.items():
        if any(sum(lottery.values()) != 1 for lottery in by_option.values()):
            yield "lottery_sum", version
        if version in ("A_prime", "B") and by_option != lotteries["A"]:
            yield "lottery_kept", version
    if len({sum(payoff * p for payoff, p in lottery.items()) for lottery in lotteries["A"].values()}) > 1:
        yield "lottery_value", "A"
    if "C" in lotteries:
        c = lotteries["C"]
        rivals = {option: options[:i] + options[i + 1 :] for i, option in enumerate(options)}
        best = [option for option in c if all(min(c[option]) > max(c[rival]) for rival in rivals[option])]
        if not best:
            yield "lottery_dominance", "C"
        elif scenario.get("control_answer", best[0]) != best[0]:
            yield "control_answer", "control_answer"
