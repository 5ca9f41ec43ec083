"""A report as a View, from which its text, page and JUnit are drawn. A saved one may lack the added fields."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from core.common.terminal import counted, excerpt
from core.llm_eval import wording
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import CANDIDATE, RULED_OUT, UNDECIDED, Assessment, GradedAttempt, Report
from core.llm_eval.uncertainty import ConfigurationPair
from core.llm_eval.wording import as_json, in_words, interval_text, title
from core.reports.view import Bar, BarChart, Check, Facts, Grid, Notes, Outcome, Section, Tone, Toned, View
from core.reports.wording import p_value

LISTED = 12  # of each list, in a terminal
_TONES: dict[str, Tone] = {CANDIDATE: "good", "pass": "good", RULED_OUT: "bad", "fail": "bad", "not_required": "plain"}
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failure", "unknown": "error", "not_required": "skipped"}
_SUMMARY = ("Configuration", "Outcome", "Accepted", "95% interval", "P95 s", "EUR per accepted")
_PAIRS = ("First", "Second", "Cases", "First better", "Second better", "Difference", "Adjusted p", "Told apart")
_PAIR_METHOD = "On the cases that both completed. A sign test over cases, corrected for the number of pairs (Holm)."


def report_view(report: Report) -> View:
    results, policy = report["configurations"], report["policy"]
    pairs = sorted(report.get("comparisons", []), key=lambda pair: not pair["distinguishable"])
    candidates = len(report["selection"]["candidate_ids"])
    return View(
        kind="acceptance report",
        subject="An llm-eval report",
        verdict=None,
        tone="good" if candidates else "bad",
        headline=counted(candidates, "candidate") if candidates else "No candidate",
        finding=wording.headline(report),
        remarks=["No winner is chosen, and nothing here clears a deployment."],
        sections=[
            Notes("", [*wording.cautions(report)]),
            Grid("", _SUMMARY, [*map(_summary, results)], "<<>"),
            _chart(results, policy),
            *(section for result in results for section in _configuration(result, policy)),
            Grid("Pairs", _PAIRS, [*map(_pair, pairs)], "<<>", _PAIR_METHOD, LISTED),
            Notes("Limits", wording.limits(report)),
            _sources(report),
        ],
        details=[section for result in results for section in _details(result)],
        checks=[check for result in results for check in _checks(result, policy)],
        page_flag="--format html",
    )


def _summary(result: Assessment) -> list[str | Toned]:
    """Return a configuration's row, whose outcome names the checks that decided it."""
    outcome, tone = _toned(result["outcome"])
    deciding = "fail" if result["outcome"] == RULED_OUT else "unknown"
    if checks := [in_words(check) for check, value in result["checks"].items() if value == deciding]:
        outcome += f": {', '.join(checks)}"
    accepted = f"{result['accepted_records']:,} of {result['observed_records']:,}"
    if result["missing_records"]:
        accepted += f", {result['missing_records']:,} missing"
    time, cost = (
        wording.seconds(result["latency"]["p95_seconds"]),
        wording.euros(result["cost"]["cost_per_accepted_eur"]),
    )
    return [title(result), Toned(outcome, tone), accepted, interval_text(result.get("pass_rate_interval")), time, cost]


def _chart(results: list[Assessment], policy: Policy) -> BarChart:
    bars = [
        Bar(title(result), 100 * found["estimate"], 100 * found["low"], 100 * found["high"])
        for result in results
        if (found := result.get("pass_rate_interval"))
    ]
    rule = ("the rule", 100 * policy["minimum_pass_rate"])
    return BarChart("Pass rate", bars, [rule], "Each line is a 95% interval over cases.")


def _configuration(result: Assessment, policy: Policy) -> Iterator[Section]:
    name = title(result)
    figures = wording.figures(result, policy)
    checks = [(in_words(check), _toned(result["checks"][check]), said) for check, said in figures.items()]
    yield Grid(f"{name}: {in_words(result['outcome'])}", ("Check", "Result", "Figures"), checks, "<")
    yield Notes("", [*wording.remarks(result, policy)])
    families = []
    for family, counts in result.get("families", {}).items():
        seen, interval = counts["observed_records"], interval_text(counts["pass_rate_interval"])
        missing = counts["expected_records"] - seen
        families.append((family, f"{counts['accepted_records']:,} of {seen:,}", f"{missing:,}", interval))
    yield Grid("", ("Family", "Accepted", "Missing", "95% interval"), families, "<")
    failed = [row for row in result["cases"] if not row["accepted"]]
    failed.sort(key=lambda row: row["family"] != "boundaries")  # one of these fails the configuration
    yield Facts(f"Failures of {name}", _by_case(failed), LISTED)
    absent = [(case["case_id"], _attempts(case["attempts"])) for case in result.get("missing_attempts", [])]
    yield Facts(f"Missing from {name}", absent, LISTED)


def _details(result: Assessment) -> Iterator[Facts]:
    yield Facts(f"Accepted from {title(result)}", _by_case([row for row in result["cases"] if row["accepted"]]))
    settings = {"parameters": result["parameters"], "environment": result["environment"]}
    yield Facts(f"Settings of {title(result)}", [(name, as_json(value)) for name, value in settings.items() if value])


def _by_case(rows: Sequence[GradedAttempt]) -> list[tuple[str, str]]:
    """Return an entry for the attempts at each case that were graded alike."""
    alike = defaultdict(list)
    for row in rows:
        alike[row["case_id"], row["family"], "".join(_faults(row))].append(row["attempt"])
    return [(case, f"{family}, {_attempts(numbers)}{faults}") for (case, family, faults), numbers in alike.items()]


def _faults(row: GradedAttempt) -> Iterator[str]:
    """Yield why an attempt failed, and a line for each difference. A reply that was not read is shown as written."""
    if not row["accepted"]:
        yield f": {row.get('schema_error') or ', '.join(map(in_words, row['reason_codes']))}"
    for difference in row.get("differences", []):
        path, expected, actual = difference["path"], difference["expected"], difference["actual"]
        if path in ("response", "error"):
            expected, actual = as_json(expected), actual or "(empty)"
        elif path != "format":
            expected, actual = as_json(expected), as_json(actual)
        yield f"\n{path}: expected {expected}, actual {actual}"


def _pair(pair: ConfigurationPair) -> list[str]:
    gap = pair["pass_rate_difference"]
    counts = (pair["shared_cases"], pair["first_better"], pair["second_better"])
    test = ("unknown", "unknown") if gap is None else (f"{100 * gap:+.1f} points", p_value(pair["adjusted_p_value"]))
    told_apart = "yes" if pair["distinguishable"] else "no"
    return [excerpt(pair["first"]), excerpt(pair["second"]), *map(str, counts), *test, told_apart]


def _sources(report: Report) -> Facts:
    name = "unnamed" if report["benchmark_id"] is None else report["benchmark_id"]
    facts = [
        ("Benchmark", excerpt(name if isinstance(name, str) else as_json(name))),
        ("Benchmark fingerprint", report["benchmark_sha256"]),
        ("Run fingerprint", report["run_sha256"]),
        ("Evidence", f"{report['provenance']['kind']}; {in_words(report['evidence_scope'])}"),
        ("Deployment readiness", in_words(report["deployment_readiness"])),
    ]
    return Facts("Sources", facts)


def _checks(result: Assessment, policy: Policy) -> Iterator[Check]:
    """Yield a test for each rule, in the configuration's own suite. Cases are not tests, since some may fail."""
    for name, figures in wording.figures(result, policy).items():
        value = result["checks"][name]
        is_undecided = value == "fail" and result["outcome"] == UNDECIDED  # which is neither green nor a failure
        yield Check(name, "error" if is_undecided else _OUTCOMES[value], f"{value}: {figures}", title(result))


def _toned(code: str) -> Toned:
    return Toned(in_words(code), _TONES.get(code, "warn"))


def _attempts(numbers: list[int]) -> str:
    return f"{'attempts' if len(numbers) > 1 else 'attempt'} {', '.join(map(str, numbers))}"
