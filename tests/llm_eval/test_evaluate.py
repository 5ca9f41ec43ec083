import json
import os
import re
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.common.errors import UserError
from core.llm_eval.benchmark import benchmark_from
from core.llm_eval.formats import FORMATS, rendered
from core.llm_eval.report import report_of
from core.llm_eval.run_file import run_from
from tests.llm_eval.largest import write_largest
from tests.llm_eval.samples import INVOICES, bundled, fingerprint, report, right_records, run_of, save

GUIDE = Path(__file__).parents[2] / "guide"
EVALUATE = ("eval", "evaluate", "r.json", "--benchmark", "b.json")
RECORD = "configurations[0].records[1]"


def put(value, path, new):
    *parents, last = (int(step) if step.isdigit() else step for step in re.findall(r"\w+", path))
    holder = reduce(getitem, parents, value)
    if new is ...:
        del holder[last]
    else:
        holder[last] = new
    return value


def test_the_demo_has_one_candidate_and_its_saved_run_gives_the_same_report(cli):
    demo = cli("eval", "demo", "--format", "json", "--save-run", "new/r.json", "--save-benchmark", "b.json")
    found = json.loads(demo.out)
    assert demo.code == 0
    assert found["selection"]["candidate_ids"] == ["steady"]
    assert len(found["configurations"]) == 3
    assert cli("eval", "evaluate", "new/r.json", "--benchmark", "b.json", "--format", "json").out == demo.out
    text = cli("eval", "demo").out
    for words in ("synthetic", "56.5% to 98.0%", "too small to support", 'expected "reject", actual "accept"'):
        assert words in text


def test_without_a_candidate_the_gate_fails_and_the_report_is_still_written(cli):
    assert cli("eval", "demo", "--require-candidate").code == 0
    assert cli("eval", "demo", "--scenario", "incomplete", "--require-candidate", "--output", "a/b.txt").code == 1
    assert "plain-quote: attempts 2, 3" in Path("a/b.txt").read_text()


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("schema_version", 1.0),
        ("instructions", " "),
        ("policy", ...),
        ("policy.minimum_pass_rate", 85),
        ("policy.minimum_pass_rate", True),
        ("policy.minimum_distinct_cases", 10),
        ("policy.minimum_distinct_cases", 5.0),
        ("policy.maximum_p95_seconds", ...),
        ("policy.maximum_cost_per_accepted_eur", -1),
        ("cases", []),
        ("cases", [case | {"family": "extraction"} for case in bundled()["cases"]]),
        ("cases[1].case_id", "plain-quote"),
        ("cases[1].family", "Extraction"),
        ("cases[1].input", None),
        ("cases[1].expected.fields.units", "250"),
        ("cases[8].expected.decision", "review"),
        ("response_contract", {"decision": ["a"]}),
    ],
)
def test_a_fault_in_a_benchmark_is_named_by_file_and_path(cli, path, new):
    save("b.json", put(bundled(), path, new))
    code, out, err = cli(*EVALUATE)
    assert code == 2
    assert out == ""
    assert err.startswith(f"Error: b.json: {path} ")


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("boundary_decision", ...),
        ("decisions", ["refuse", "refuse"]),
        ("fields.total.type", "float"),
        ("fields.total.maximum", -1),
    ],
)
def test_a_fault_in_a_contract_is_named(path, new):
    with pytest.raises(UserError, match=re.escape(f"b: response_contract.{path}")):
        benchmark_from(put(deepcopy(INVOICES), f"response_contract.{path}", new), "b")


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("attempts_per_case", 21),
        ("provenance.kind", "real"),
        ("configurations", []),
        ("configurations[1].configuration_id", "c0"),
        ("configurations[0].model", 1),
        ("configurations[0].parameters", None),
        ("configurations[0].records", right_records(bundled(), cost_eur=1e308)),
        (RECORD, right_records(bundled())[0]),
        (f"{RECORD}.case_id", "other"),
        (f"{RECORD}.attempt", 2),
        (f"{RECORD}.status", "ok"),
        (f"{RECORD}.response", ...),
        pytest.param(f"{RECORD}.response", "x" * 1_000_001, id="long"),
        pytest.param(f"{RECORD}.elapsed_seconds", 10**400, id="huge"),
        (f"{RECORD}.cost_eur", False),
        (f"{RECORD}.output_tokens", 1.0),
        (f"{RECORD}.response_sha256", "0" * 64),
    ],
)
def test_a_fault_in_a_run_is_named_by_file_and_path(cli, path, new):
    save("r.json", put(run_of(bundled(), right_records(bundled()), []), path, new))
    code, out, err = cli("eval", "evaluate", "r.json", "--format", "json")
    error = json.loads(out)
    assert code == 2
    assert err == ""
    assert list(error) == ["schema_version", "status", "error_type", "message"]
    assert error["message"].startswith(f"r.json: {path} ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(run_of(INVOICES, [])), "--benchmark"),
        (json.dumps(bundled()), "is a benchmark, not a run"),
        (json.dumps(report(bundled(), [])), "is a report, not a run"),
        ('{"a": 1, "a": 2}', "twice"),
        ("[" * 150 + "]" * 150, "nested"),
        (" " * 20_000_001, "20,000,000"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_is_not_this_run_says_why(cli, content, cause):
    Path("r.json").write_text(content)
    code, _, err = cli("eval", "evaluate", "r.json")
    assert code == 2
    assert cause in err


def test_all_of_a_benchmarks_errors_come_at_once_and_name_their_cases(cli):
    benchmark = bundled(minimum_pass_rate=85)
    del benchmark["schema_version"], benchmark["cases"][0]["expected"]["reason"]
    benchmark["cases"][0]["expected"]["fields"]["units"] = "5"
    benchmark["cases"][1] = "a case"
    save("b.json", benchmark)
    assert cli(*EVALUATE).err.splitlines() == [
        "Error: b.json has 5 errors:",
        '  schema_version must be "1.0", but is missing.',
        '  cases[0].expected (case "plain-quote") lacks the key "reason".',
        '  cases[0].expected.fields.units (case "plain-quote") must be an integer from 1 to 1,000,000, but is "5".',
        '  cases[1] must be an object, but is "a case".',
        "  policy.minimum_pass_rate must be a number from 0 to 1, but is 85.",
    ]


def test_an_error_in_every_record_buries_no_other(cli):
    records = right_records(bundled(), 20, status="ok")
    records[-1]["cost_eur"] = "free"
    save("r.json", run_of(bundled(), records, attempts=20))
    lines = cli("eval", "evaluate", "r.json").err.splitlines()
    assert lines[0] == "Error: r.json has 181 errors:"
    assert "records[179].cost_eur" in lines[21]
    assert lines[22:] == ["  ... and 160 more in configurations[].records[].status."]


def test_a_threshold_flag_goes_before_the_policy_file(cli):
    policy = save("p.json", {"minimum_pass_rate": 0.1, "minimum_distinct_cases": 2})
    flags = ("--threshold", "minimum_pass_rate=1", "--threshold", "maximum_p95_seconds=null")
    found = json.loads(cli("eval", "demo", "--policy", policy, *flags, "--format", "json").out)
    assert list(found["policy"].values()) == [1, 2, None, None]
    assert "minimum pass rate 0.5 (was 0.85)" in cli("eval", "demo", "--threshold", "minimum_pass_rate=.5").out


@pytest.mark.parametrize("given", ["minimum_pass_rate", "minimum_pass_rate=95%", "minimum_pass_rate=95", "rate=1"])
def test_a_bad_threshold_flag_is_refused(cli, given):
    assert cli("eval", "demo", "--threshold", given).err.startswith("Error: --threshold")


def test_a_figure_that_fails_by_less_than_its_rounding_is_shown_whole():
    text = rendered(report(bundled(), right_records(bundled(), elapsed_seconds=10.0001)), "text")
    assert "P95 10.0001 s, mean 10.000 s; at most 10 s" in text
    records = right_records(bundled(), cost_eur=0.0010000001)
    records[0]["response"] = "no"
    text = rendered(report(bundled(minimum_pass_rate=0.8889, maximum_cost_per_accepted_eur=0.001125), records), "text")
    assert "8 of 9 accepted, 0.8888888888888888; needs at least 0.8889" in text
    assert re.search(r"EUR 0.00112500011\d+ per accepted, 0.009000 in all; at most 0.001125\n", text)


def test_a_terminal_cuts_long_lists_and_a_page_holds_them_whole():
    benchmark = bundled() | {"cases": [bundled()["cases"][-1] | {"case_id": f"case-{n}"} for n in range(40)]}
    found = report(benchmark, right_records(benchmark, response="a  -> b"), [])
    text, page = rendered(found, "text"), rendered(found, "html")
    assert text.count("and 28 more, which --format html shows") == 2
    assert text.count("actual a  -> b") == 12
    assert page.count("actual a  -&gt; b") == 40
    assert page.count("case-39<") == 2


def test_a_text_report_that_an_earlier_release_wrote_is_replaced(cli):
    Path("r.txt").write_text("No candidate.\n\nConfiguration  Outcome  Accepted  95% interval\n")
    assert cli("eval", "demo", "--output", "r.txt").code == 0


def test_a_page_that_an_earlier_release_wrote_is_replaced(cli):
    Path("r.html").write_text(
        '<!doctype html><meta http-equiv="Content-Security-Policy"><title>llm-eval report</title>'
    )
    assert cli("eval", "demo", "--format", "html", "--output", "r.html").code == 0


def test_the_fingerprint_ignores_layout_but_not_the_spelling_of_numbers(cli):
    benchmark = bundled(maximum_p95_seconds=3.0) | {"own": "é"}
    save("r.json", run_of(benchmark, []))
    text = json.dumps(benchmark, indent=4, sort_keys=True, ensure_ascii=False).replace(": 3.0", ": 3.00")
    Path("b.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert cli(*EVALUATE).code == 0
    save("b.json", put(benchmark, "policy.maximum_p95_seconds", 3))
    assert cli(*EVALUATE).code == 2


def paths(value, prefix=""):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path for key, inner in members for path in (f"{prefix}.{key}", *paths(inner, f"{prefix}.{key}"))]


FILES = {"benchmark": INVOICES, "run": run_of(INVOICES, right_records(INVOICES))}


@given(st.sampled_from(paths(FILES)), st.sampled_from([..., None, True, 0, -1.5, 10**400, "", "\ud800", [], [{}], {}]))
def test_any_one_change_gives_a_report_or_a_message(path, new):
    files = put(deepcopy(FILES), path, new)
    try:
        benchmark = benchmark_from(files.get("benchmark"), "b.json")
        if path.startswith(".benchmark"):
            files["run"]["benchmark_sha256"] = benchmark.sha256
        found = report_of(benchmark, run_from(files.get("run"), "r.json", benchmark))
    except UserError as error:
        assert str(error).startswith(("b.json", "r.json"))
    else:
        assert all(found["run_sha256"] in rendered(found, form) for form in FORMATS)


def test_another_policy_keeps_the_run_valid_and_is_disclosed(cli):
    cli("eval", "demo", "--save-run", "r.json", "--save-benchmark", "b.json")
    looser = {"minimum_pass_rate": 0.9, "maximum_p95_seconds": None}
    for content in (looser, bundled(**looser)):
        found = json.loads(cli(*EVALUATE, "--policy", save("p.json", content), "--format", "json").out)
        assert found["selection"]["candidate_ids"] == ["slow"]
        assert found["benchmark_sha256"] == fingerprint(bundled())
        assert found["policy"] == bundled(**looser)["policy"]
        assert found["replaced_policy"] == bundled()["policy"]
    assert "minimum pass rate 0.9 (was 0.85)" in cli(*EVALUATE, "--policy", "p.json").out
    assert '"min_pass_rate"' in cli(*EVALUATE, "--policy", save("p.json", {"min_pass_rate": 1})).err


def test_no_output_replaces_an_input_or_another_output(cli):
    cli("eval", "demo", "--save-run", "r.json")
    before = Path("r.json").read_bytes()
    os.link("r.json", "hard.json")
    save("b.json", INVOICES)
    for output in ("r.json", "./x/../r.json", "hard.json"):
        assert cli("eval", "evaluate", "r.json", "--output", output).code == 2
    assert cli("eval", "demo", "--save-run", "new.json", "--output", "new.json").code == 2
    assert cli("eval", "demo", "--save-benchmark", "b.json").code == 2
    assert Path("r.json").read_bytes() == before
    assert json.loads(Path("b.json").read_text()) == INVOICES


@pytest.mark.parametrize("flag", ["--output", "--save-run", "--save-benchmark"])
@pytest.mark.parametrize(
    "content",
    [
        pytest.param((Path(__file__).parent / "released" / "run.json.ledger.jsonl").read_text(), id="ledger"),
        pytest.param(json.dumps(run_of(bundled(), []), indent=2), id="run"),
        pytest.param(json.dumps(bundled(minimum_pass_rate=1), indent=2), id="benchmark"),
        "id,text\n1,hello\n",
        "<!doctype html><title>Mine</title>",
        "Candidates: to be listed",
    ],
)
def test_no_output_replaces_a_file_of_another_kind(cli, flag, content):
    Path("mine").write_text(content)
    assert cli("eval", "demo", flag, "mine").code == 2
    assert Path("mine").read_text() == content


@pytest.mark.parametrize("form", FORMATS)
def test_an_output_replaces_an_earlier_one_of_its_kind(cli, form):
    flags = ("--format", form, "--output", "report", "--save-run", "r.json", "--save-benchmark", "b.json")
    for scenario in ("comparison", "incomplete", "comparison"):
        assert cli("eval", "demo", "--scenario", scenario, *flags).code == 0


def test_junit_has_a_test_for_each_rule_and_missing_evidence_is_no_failure():
    right = right_records(bundled())
    found = report(bundled(), [right[0] | {"response": "no"}, *right[1:]], right_records(bundled(), response=""), [])
    root = ElementTree.fromstring(rendered(found, "junit"))
    assert root.attrib == {"name": "llm-eval", "tests": "18", "failures": "2", "errors": "5"}
    assert [suite.get("failures") for suite in root] == ["0", "2", "0"]
    assert [suite.get("errors") for suite in root] == ["0", "0", "5"]
    assert [suite.get("skipped") for suite in root] == ["1", "1", "1"]
    assert all(fault.text.startswith(fault.get("message")) for fault in [*root.iter("failure"), *root.iter("error")])


def test_the_text_of_users_and_models_stays_text(cli):
    odd = "<script>]]>\x1b[2J\x00\ufffe\u202e$x"
    benchmark = put(bundled() | {"benchmark_id": odd}, "cases[0].case_id", odd)
    run = run_of(benchmark, right_records(benchmark, response=odd + "\ud800"))
    save("b.json", benchmark), save("r.json", put(run, "configurations[0].configuration_id", odd))
    shown = {form: cli(*EVALUATE, "--format", form).out for form in FORMATS}
    assert not any(re.search("[\x1b\x00\u202e]", text) for text in shown.values())
    assert "<script" not in shown["html"]
    assert "&lt;script&gt;" in shown["html"]
    assert json.loads(shown["json"])["benchmark_id"] == odd
    assert ElementTree.fromstring(shown["junit"].encode())[0].get("name").startswith("<script>")


def test_the_largest_run_is_legal_when_scaled_down(cli, tmp_path):
    benchmark, run = write_largest(tmp_path, 0.02)
    assert 399_000 < run.stat().st_size <= 400_000
    code, out, _ = cli("eval", "evaluate", run, "--benchmark", benchmark)
    assert code == 0
    assert out.count("200 of 200 attempts present") == 20


def test_the_guide_shows_what_the_real_run_gives(cli):
    printed = cli("eval", "evaluate", GUIDE / "example" / "eval-run.json").out.splitlines()
    guide = (GUIDE / "llm-eval.md").read_text(encoding="utf-8")
    shown = re.search(r"```text\n(.*?)```", guide, re.DOTALL)[1].splitlines()
    assert len(shown) > 10
    assert [line for line in shown if line.strip() != "..." and line not in printed] == []
    contract = json.loads("{" + re.search(r'```json\n("response_contract".*?)```', guide, re.DOTALL)[1] + "}")
    assert contract["response_contract"] == INVOICES["response_contract"]
