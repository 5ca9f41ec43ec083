"""A run file: what each configuration replied to each case."""

import math
from typing import Any, NamedTuple

from core.llm_eval.benchmark import Benchmark
from core.llm_eval.json_value import Fault, Invalid, JsonValue, document
from core.measure.chain import digest, text_digest

MAX_ATTEMPTS = MAX_CONFIGURATIONS = 20
MAX_RESPONSE_CHARACTERS = 1_000_000
MAX_TOKENS = 100_000_000


class Record(NamedTuple):
    case_id: str
    attempt: int
    status: str
    response: str
    response_sha256: str
    elapsed_seconds: float | None
    cost_eur: float | None
    error: object  # the collector's own word, unchecked


class Configuration(NamedTuple):
    configuration_id: str
    model: str | None
    parameters: dict[str, Any]
    environment: dict[str, Any]
    records: list[Record]
    mean_seconds: float | None
    total_cost_eur: float | None


class RunFile(NamedTuple):
    sha256: str
    attempts_per_case: int
    provenance: dict[str, Any]
    configurations: list[Configuration]


class OtherBenchmark(Invalid):
    """The run is tied to another benchmark, so none of its records can be checked."""


def run_from(value: Any, source: str, benchmark: Benchmark) -> RunFile:
    """Check a parsed file against its benchmark. Raises Invalid, with every fault in it."""
    top = document(value, source, "run")
    if not isinstance(made_for := top["benchmark_sha256"].value, str):
        top["benchmark_sha256"].must_be(f"the fingerprint of its benchmark ({benchmark.sha256} for {benchmark.source})")
    elif made_for != benchmark.sha256:
        problem = (
            f"is {made_for[:64]}, but {benchmark.source} has the fingerprint {benchmark.sha256}.\n"
            "Give the benchmark that this run was made for with --benchmark. "
            "Any edit makes another benchmark: to try other thresholds, use --threshold"
        )
        raise OtherBenchmark(source, [Fault("benchmark_sha256", problem)])
    attempts = top["attempts_per_case"].integer(1, MAX_ATTEMPTS) or MAX_ATTEMPTS
    top["provenance"]["kind"].one_of(("synthetic", "measured", "imported"))
    configurations: dict[str, Configuration] = {}
    for place in top["configurations"].items(1, MAX_CONFIGURATIONS):
        name = place["configuration_id"].new_name(configurations)
        model = place["model"].text() if place["model"].is_set else None
        parameters, environment = (
            place[key].members() if place[key].is_present else {} for key in ("parameters", "environment")
        )
        records = _records(place["records"], benchmark, attempts)
        times = [record.elapsed_seconds for record in records if record.elapsed_seconds is not None]
        costs = [record.cost_eur for record in records if record.cost_eur is not None]
        mean = _sum([time / len(times) for time in times], place["records"], "elapsed_seconds")
        total = _sum(costs, place["records"], "cost_eur")
        configurations[name] = Configuration(name, model, parameters, environment, records, mean, total)
    top.faults.raise_any()
    return RunFile(digest(value), attempts, value["provenance"], list(configurations.values()))


def _records(listed: JsonValue, benchmark: Benchmark, attempts: int) -> list[Record]:
    records: dict[tuple[str, int], Record] = {}
    for place in listed.items():
        if (case_id := place["case_id"].text()) not in benchmark.cases:
            place["case_id"].must_be("the case_id of a case in the benchmark")
        place.case_id = case_id
        if (key := (case_id, place["attempt"].integer(1, attempts))) in records and all(key):
            place.complain(f"repeats attempt {key[1]}")
        status, response = place["status"].one_of(("success", "error")), place["response"].text()
        if len(response) > MAX_RESPONSE_CHARACTERS:
            place["response"].complain(f"is longer than {MAX_RESPONSE_CHARACTERS:,} characters")
        given, sha256 = place.members().get, text_digest(response)
        seconds = None if given("elapsed_seconds") is None else place["elapsed_seconds"].number(0)
        cost = None if given("cost_eur") is None else place["cost_eur"].number(0)
        if given("output_tokens") is not None:
            place["output_tokens"].integer(0, MAX_TOKENS)
        if given("response_sha256") not in (None, sha256):
            place["response_sha256"].must_be(f"{sha256}, the hash of the response")
        records[key] = Record(*key, status, response, sha256, seconds, cost, given("error"))
    return list(records.values())


def _sum(numbers: list[float], place: JsonValue, key: str) -> float | None:
    try:
        return math.fsum(numbers) if numbers else None
    except OverflowError:
        place.complain(f"have values of {key} that are too large to add up")
        return None
