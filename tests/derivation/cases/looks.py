"""Runs of several stages, which the toolkit carries out through the seam that every command uses."""

from tests.derivation.admission import hashes
from tests.derivation.cases import runs

SCRIPTS = [
    ("ended at the second look", ["000000 0 111111 11"] * 2, "", [12, 8], "shifted"),
    ("to the last look", ["000100 0 010010 11", "111011 1 110111 00"], "10", [12, 8, 10], "inconclusive"),
    ("ended at the first look", ["000000 0 000000 00"] * 2, "", [12], "invalid"),
]


def looks(method, name, rows, answers, rounds, verdict):
    case = runs.run(f"method {method}, {name}", rows, ..., runs.THIRDS, answers, grammar_version=method)
    scenarios = case.input["protocol"]["scenarios"]
    for scenario in scenarios:  # or method 4 would take them for copies
        scenario["versions"] = {version: f"{scenario['id']} {text}" for version, text in scenario["versions"].items()}
    case.input["protocol"] |= hashes(case.input["protocol"])
    return case._replace(op="looks", stated={"rounds": rounds, "verdict": verdict})


GROUPS = {"looks": [*(looks(method, *script) for method in (3, 4) for script in SCRIPTS), looks(5, *SCRIPTS[0])]}
