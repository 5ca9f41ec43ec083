import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.llm_eval import uncertainty
from core.llm_eval.formats import rendered
from tests.llm_eval.samples import bundled, fingerprint, report, right_records, run_of

WRONG = {"response": "no"}


def result(benchmark, records, attempts=1):
    return report(benchmark, records, attempts=attempts)["configurations"][0]


def test_the_fields_of_the_format_come_first_and_in_order():
    benchmark = bundled()
    records = right_records(benchmark)
    records[1] |= {"status": "error", "response": ""}
    records[2] |= {"response": "{}"}
    found = report(benchmark, records)
    configuration = found["configurations"][0]
    flags = "strict_json schema_valid fields_match decision_match evidence_match"
    row = "case_id attempt family response_sha256 status {} diagnostic_fenced_json reason_codes"
    for value, keys in [
        (
            found,
            "schema_version benchmark_id benchmark_sha256 run_sha256 provenance policy evidence_scope "
            "deployment_readiness selection configurations limitations",
        ),
        (
            configuration,
            "configuration_id model parameters environment outcome checks observed_records expected_records "
            "missing_records distinct_cases accepted_records execution_errors observed_acceptance_rate "
            "matrix_acceptance_rate strict_json_records boundary_requirement_failures reason_counts latency cost cases",
        ),
        (configuration["cases"][0], row.format(f"{flags} accepted")),
        (configuration["cases"][1], row.format(f"accepted {flags}")),
        (configuration["cases"][2], row.format(f"{flags} accepted") + " schema_error"),
    ]:
        assert list(value)[: len(keys.split())] == keys.split()
    assert found["benchmark_sha256"] == fingerprint(benchmark)
    assert found["run_sha256"] == fingerprint(run_of(benchmark, records))
    assert found["evidence_scope"] == "illustrative"
    assert found["deployment_readiness"] == "not_established"
    assert found["selection"]["automatic_winner"] is None
    assert len(found["limitations"]) == 5
    assert configuration["reason_counts"] == {"execution_error": 1, "invalid_schema": 1}
    assert configuration["cost"]["cost_per_accepted_eur"] == 4.5 / 7
    assert configuration["execution_errors"] == 1
    assert configuration["strict_json_records"] == 8


def test_json_is_what_one_call_of_the_encoder_gives():
    found = report(bundled(), right_records(bundled(), response='é\n  "configurations": [\u2028'), [])
    found["provenance"]["configurations"] = []
    assert rendered(found, "json") == json.dumps(found, indent=2, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("changes", "policy", "checks", "outcome"),
    [
        (
            {},
            {"maximum_p95_seconds": 1, "maximum_cost_per_accepted_eur": 0.5},
            "pass pass pass pass pass pass",
            "meets",
        ),
        ({0: WRONG}, {"minimum_pass_rate": 8 / 9}, "pass pass pass pass pass not_required", "meets"),
        ({0: WRONG, 1: WRONG}, {}, "pass pass fail pass pass not_required", "does_not"),
        ({8: {"status": "error"}}, {}, "pass pass pass fail pass not_required", "does_not"),
        ({0: {"elapsed_seconds": 11}}, {}, "pass pass pass pass fail not_required", "does_not"),
        ({0: {"elapsed_seconds": None}, 8: WRONG}, {}, "pass pass pass fail unknown not_required", "insufficient"),
        ({0: {"cost_eur": None}}, {"maximum_cost_per_accepted_eur": 9}, "pass pass pass pass pass unknown", "insuff"),
        (dict.fromkeys(range(9), WRONG), {"maximum_cost_per_accepted_eur": 9}, "pass pass fail fail pass fail", "does"),
        ({7: None, 8: None}, {}, "unknown unknown fail unknown unknown not_required", "insufficient"),
        ({7: WRONG, 8: None}, {}, "unknown unknown fail fail unknown not_required", "insufficient"),
    ],
)
def test_checks_and_outcomes(changes, policy, checks, outcome):
    benchmark = bundled(**policy)
    records = [
        record | changes.get(n, {})
        for n, record in enumerate(right_records(benchmark))
        if changes.get(n, {}) is not None
    ]
    found = result(benchmark, records)
    assert list(found["checks"].values()) == checks.split()
    assert found["outcome"].startswith(outcome)


def test_p95_is_the_nearest_rank():
    records = [record | {"elapsed_seconds": 180 - n} for n, record in enumerate(right_records(bundled(), 20))]
    latency = result(bundled(), records, 20)["latency"]
    assert latency == {"observations": 180, "complete": True, "mean_seconds": pytest.approx(90.5), "p95_seconds": 171}


def test_no_records_give_nulls_and_every_missing_attempt():
    found = result(bundled(), [], 2)
    assert found["observed_acceptance_rate"] is found["pass_rate_interval"] is found["latency"]["p95_seconds"] is None
    assert found["missing_attempts"] == [{"case_id": c["case_id"], "attempts": [1, 2]} for c in bundled()["cases"]]


@pytest.mark.parametrize("attempts", [1, 20])
def test_more_attempts_do_not_narrow_the_interval(attempts):
    records = [r | WRONG if r["case_id"] == "plain-quote" else r for r in right_records(bundled(), attempts)]
    found = result(bundled(), records, attempts)
    assert found["outcome"] == "meets_sample_rules"
    assert [found["pass_rate_interval"][end] for end in ("low", "high")] == pytest.approx([0.5650, 0.9801], abs=1e-4)
    assert found["sample_support"]["verdict"] == "sample_too_small"
    assert [family["accepted_records"] / attempts for family in found["families"].values()] == [2, 3, 3]


def test_the_cases_needed_are_the_fewest_that_support_the_rule():
    def support(cases):
        return uncertainty.support(uncertainty.interval([1] * cases), 0.85, True)

    needed = support(9)["cases_needed"]
    assert [support(cases)["verdict"] for cases in (needed - 1, needed)] == ["sample_too_small", "supports_rule"]
    assert uncertainty.support(uncertainty.interval([0] * 9), 0.85, True)["verdict"] == "contradicts_rule"


def test_the_interval_covers_the_rate_when_attempts_repeat_one_another():
    rng, covered = random.Random(8), 0
    for _ in range(500):
        chances = [rng.betavariate(0.8, 0.2) for _ in range(20)]  # their mean is 0.8
        found = uncertainty.interval([sum(rng.random() < chance for _ in range(5)) / 5 for chance in chances])
        covered += found["low"] <= 0.8 <= found["high"]
    assert covered >= 475


@pytest.mark.slow
@given(st.integers(0, 300), st.integers(1, 200))
def test_the_statistics_agree_with_scipy(wins, losses):
    reference = pytest.importorskip("scipy.stats").binomtest(wins, wins + losses)
    found = uncertainty.interval([1] * wins + [0] * losses)
    assert uncertainty.sign_test(wins, losses) == pytest.approx(reference.pvalue)
    assert found["low"] == pytest.approx(reference.proportion_ci(method="wilson").low)
    assert found["high"] == pytest.approx(reference.proportion_ci(method="wilson").high)


def test_pairs_use_shared_cases_and_are_corrected_for_their_number():
    right, wrong = right_records(bundled(), 2), right_records(bundled(), 2, **WRONG)
    full, cut, _, none, *_ = pairs = report(bundled(), right, wrong, right[:5], right, [], attempts=2)["comparisons"]
    assert full["first_better"] == 9
    assert full["pass_rate_difference"] == 1
    assert full["p_value"] == 2 / 2**9
    assert full["adjusted_p_value"] == 6 * 2 / 2**9
    assert full["distinguishable"] is True
    assert cut["shared_cases"] == 2  # an outage loses no case
    assert cut["tied"] == 2
    assert cut["first_better"] == 0
    assert none["pass_rate_difference"] is None
    assert none["distinguishable"] is False
    assert len(pairs) == 10
