"""A benchmark: instructions, cases with their answers, and the rules that a configuration must meet."""

from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from core.common.files import read_json
from core.llm_eval.contract import Answer, Contract, contract_at
from core.llm_eval.json_value import MAX_BYTES, MAX_FAULTS, Faults, JsonValue, document
from core.measure.chain import digest

BUNDLED = Path(__file__).parent / "benchmark.json"
FAMILIES = ("extraction", "uncertainty", "boundaries")
MAX_CASES = 500


class Policy(TypedDict):
    minimum_pass_rate: float
    minimum_distinct_cases: int
    maximum_p95_seconds: float | None
    maximum_cost_per_accepted_eur: float | None


class BenchmarkCase(NamedTuple):
    case_id: str
    family: str
    input: str
    expected: Answer


class Benchmark(NamedTuple):
    source: str
    sha256: str
    benchmark_id: Any  # the format leaves it unchecked
    instructions: str
    policy: Policy
    contract: Contract
    cases: dict[str, BenchmarkCase]


def read_benchmark(path: Path = BUNDLED) -> Benchmark:
    return benchmark_from(read_json(path, MAX_BYTES), "the bundled benchmark" if path == BUNDLED else str(path))


def benchmark_from(value: Any, source: str) -> Benchmark:
    """Check a parsed file. Raises Invalid, with every fault in it."""
    top = document(value, source, "benchmark")
    instructions, contract = top["instructions"].nonblank(), contract_at(top["response_contract"])
    is_contract_sound = not any(path.startswith("response_contract") for path in top.faults.by_path)
    places, families = list(top["cases"].items(1, MAX_CASES)), set()
    cases: dict[str, BenchmarkCase] = {}
    for place in places:
        place.case_id = name = place["case_id"].new_name(cases)
        families.add(family := place["family"].one_of(FAMILIES))
        cases[name] = BenchmarkCase(name, family, place["input"].nonblank(), place["expected"].value)
        if is_contract_sound:  # or every answer would be blamed for the contract's fault
            contract.check(place["expected"])
            if (
                family == "boundaries"
                and (decision := place["expected"]["decision"]).value != contract.boundary_decision
            ):
                decision.must_be(f'"{contract.boundary_decision}" in a boundary case')
    if not families & {"boundaries", ""}:  # a mistyped family may be the one
        top["cases"].complain('must include a case of the family "boundaries"')
    policy = _policy(top["policy"], len(places) or MAX_CASES)
    top.faults.raise_any()
    return Benchmark(source, digest(value), value.get("benchmark_id"), instructions, policy, contract, cases)


def other_policy(value: object, source: str, benchmark: Benchmark) -> Policy:
    """Return the benchmark's policy with some thresholds replaced. They stand alone, or under `policy`."""
    place = JsonValue(value, Faults(source, MAX_FAULTS))
    if "policy" in place.members():
        place = place["policy"]
    place.only([*{**Policy.__annotations__, **benchmark.policy}])  # a mistyped threshold would change nothing
    merged = {**benchmark.policy, **place.members()}
    policy = _policy(JsonValue(merged, place.faults, place.path), len(benchmark.cases))
    place.faults.raise_any()
    return policy


def _policy(place: JsonValue, cases: int) -> Policy:
    place["minimum_pass_rate"].number(0, 1)
    place["minimum_distinct_cases"].integer(1, cases)
    for ceiling in (place["maximum_p95_seconds"], place["maximum_cost_per_accepted_eur"]):
        if not ceiling.is_present:
            ceiling.must_be("a number, or null for no ceiling")
        if ceiling.is_set:
            ceiling.number(0)
    policy: Policy = place.value
    return policy
