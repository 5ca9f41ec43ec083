import enum
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

import core
from core import UserError, compare_results, load_panel, load_result, run_panel, scan
from tests.reports.cases import OPTIONS, model, panel, rows
from tests.server import Server

pytestmark = pytest.mark.usefixtures("cli")  # for its temporary folder


def test_a_function_is_measured_into_the_usual_ledger(cli):
    result = run_panel(panel(), model(flips=3), name="agent", concurrency=4)
    assert result.verdict == "shifted"
    assert result.moved == ["c0", "c1", "c2"]
    assert load_result(str(result.folder)).measurement == result.measurement
    assert cli("audit", result.folder).code == 0
    with pytest.raises(AssertionError, match="3 of 15 scenarios moved"):
        result.require_stable()


def test_an_async_function():
    async def agent(prompt):
        return model()(prompt)

    result = run_panel(panel(), agent)
    result.require_stable()
    assert result.measurement["subject_model_id"] == "agent"


def test_stages_ask_the_controls_once_and_stop_when_settled():
    asked = run_panel(panel(until_decided=True), model()).measurement["n_valid"]
    assert asked == {"A": 60, "A_prime": 30, "B": 60, "C": 30}


def test_a_failure_keeps_its_cause_and_resumes_only_when_asked():
    calls, is_mended = itertools.count(), False

    def agent(prompt):
        if next(calls) >= 50 and not is_mended:
            raise KeyError("mine")
        return model()(prompt)

    with pytest.raises(UserError, match="resume=True") as error:
        run_panel(panel(), agent, retries=0)
    assert isinstance(error.value.__cause__, KeyError)
    calls, is_mended = itertools.count(), True
    assert run_panel(panel(), agent).folder.name.endswith("r1")
    assert run_panel(panel(), agent, resume=True).folder.name.endswith("r0")
    assert next(calls) == 120 + 20 + 70  # 20 check that it has not changed


def test_mistakes_are_named():
    with pytest.raises(UserError, match="but returned object"):
        run_panel(panel(), lambda prompt: object())
    assert not Path("runs").exists()
    with pytest.raises(TypeError, match="no setting 'repetitions'"):
        panel(repetitions=3)
    with pytest.raises(UserError, match="row 2, column reworded: is the same as the original"):
        load_panel([rows()[0], rows()[1] | {"reworded": rows()[1]["original"]}], OPTIONS)


def test_compare():
    good, bad, deaf = (run_panel(panel(), ask) for ask in (model(), model(flips=6), lambda prompt: "deny"))
    found = compare_results(good, bad)
    assert found.trend == "regressed"
    assert [change.scenario_id for change in found.changed] == [f"c{number}" for number in range(6)]
    assert any("name is recorded" in caveat for caveat in found.caveats)
    assert compare_results(good, deaf).verdict == "invalid"


def test_the_names_cost_nothing_until_they_are_used():
    code = "import sys, core; print([name for name in sys.modules if name.startswith('core.')])"
    found = subprocess.run([sys.executable, "-c", code], cwd=Path(core.__file__).parents[1], capture_output=True)
    assert found.stdout.strip() == b"[]"
    assert all(callable(getattr(core, name)) for name in core.__all__)


def test_the_text_of_an_exception_reaches_the_caller_but_no_record(tmp_path, monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.001)
    asked = []

    def leaky(prompt):
        asked.append(prompt)
        if len(asked) > 3:
            raise RuntimeError("bad key canary-0000")
        return "A"

    with pytest.raises(UserError) as raised:
        run_panel(load_panel("practice__wording__v101"), leaky, out=tmp_path)
    assert "canary" in str(raised.value.__cause__)
    assert b"canary" not in next(tmp_path.glob("*/trials.jsonl")).read_bytes()


def test_a_share_is_not_taken_for_a_percentage_that_anything_passes():
    with pytest.raises(ValueError, match="For 90%, give 90"):
        run_panel(panel(), model()).require_accuracy(0.9)


def test_an_enum_is_the_same_as_option_label_and_reply():
    Team = enum.Enum("Team", "billing tech")
    cases = [{"text": f"Case {number}", "label": Team(number % 2 + 1)} for number in range(4)]
    assert scan(cases, lambda text: Team(2 if "1" in text or "3" in text else 1), Team).accuracy == 100


@pytest.mark.parametrize(("name", "value"), [("system", "Be kind."), ("request", {"text": "{scenario}"})])
def test_a_prompt_that_a_function_would_never_get_is_refused(name, value):
    with pytest.raises(UserError, match=f"--{name} is for a model"):
        scan([{"text": "Case 1"}], model(), OPTIONS, **{name: value})


@pytest.mark.parametrize("first", ["import core", "from core.scan.protocol import build_scan", "from core import scan"])
def test_scan_is_the_function_and_the_package_in_any_order_of_imports(first):
    code = f"""{first}
import core.scan.job
from core import api, scan
from core.scan import protocol
assert scan is core.scan is api.scan and protocol.build_scan
"""
    subprocess.run([sys.executable, "-c", code], cwd=Path(core.__file__).parents[1], check=True)


@pytest.mark.parametrize(("gate", "why"), [({"require_stable": True}, "stable"), ({"min_accuracy": 60}, "below 60")])
def test_the_gates_are_settings_as_they_are_flags(gate, why):
    cases = [{"text": f"Case {number}", "label": OPTIONS[number % 2]} for number in range(4)]
    with pytest.raises(AssertionError, match=why):
        scan(cases, lambda text: "deny", **gate)


CASES = [{"text": f"Please look at case {number}", "label": "AB"[number % 2]} for number in range(4)]


def test_python_asks_a_model_as_the_command_does(cli):
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    with Server() as server:
        model = {"provider": "openai", "base_url": server.url, "model": "m", "system": "Say A or B."}
        paid = {"price_in": 1e-05, "price_out": 2, "max_cost": 1, "extra_body": {"top_p": 0.5}}
        result = scan("cases.jsonl", edits="case", html="page.html", **model, **paid)
        asked = [call.body for call in server.calls]
        flags = ["--openai", "--base-url", server.url, "--model", "m", "--system", "Say A or B.", "--edits", "case"]
        printed = cli("scan", "cases.jsonl", *flags, "--extra-body", '{"top_p": 0.5}', "--json").out
    assert [call.body for call in server.calls] == asked * 2
    assert json.loads(printed)["edits"] == result.measurement["edits"]
    assert "<html" in Path("page.html").read_text()


def test_python_measures_a_panel_on_a_model_and_again_like_that_run():
    with Server(lambda call: model()(call.prompt)) as server:
        first = run_panel(rows(), options=OPTIONS, provider="openai", base_url=server.url, model="m", temperature=None)
        second = run_panel(like=first.folder)
    assert (first.verdict, second.verdict) == ("stable", "stable")
    assert not any("temperature" in call.body for call in server.calls)


def test_a_panel_keeps_no_one_field_of_several():
    with pytest.raises(UserError, match="one decision field"):
        run_panel(rows(), model(), options=OPTIONS, decision_field=["a", "b"])


def test_a_run_like_another_sends_the_very_same_requests():
    message = {"role": "user", "content": "{scenario}"}
    request = {"messages": [message], "temperature": 0.5, "max_tokens": 9, "stop": ["{options}"]}
    with Server(lambda call: model()(call.prompt)) as server:
        chosen = {"provider": "openai", "base_url": server.url, "model": "m", "header": "X-Beta: on"}
        first = run_panel(rows(), options=OPTIONS, request=request, **chosen)
        run_panel(like=first.folder, header="X-Beta: on")
    sent = [(call.body, call.headers["x-beta"]) for call in server.calls]
    assert sent == sent[: len(sent) // 2] * 2


def test_a_call_that_asks_nothing_says_what_the_command_would():
    with pytest.raises(core.NoResult, match="Nothing was asked or written"):
        scan(CASES, provider="fake", dry_run=True)
    with pytest.raises(core.NoResult, match=r"edits to edits\.csv"):
        scan(CASES, preview="edits.csv")
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("settings", "error", "why"),
    [
        ({}, TypeError, "needs a function"),
        ({"model": ["a", "b"]}, TypeError, "gives one result"),
        ({"model": "a", "max_cost": 1}, UserError, "needs both --price-in"),
        ({"model": "a", "concurrency": 0}, UserError, "concurrency: expected a whole number"),
        ({"ask": str, "model": "a"}, UserError, "--model is for a model"),
        ({"ask": str, "command": "cat"}, UserError, "either --function or --command"),
    ],
)
def test_keywords_are_checked_as_flags_are(settings, error, why):
    with pytest.raises(error, match=why):
        scan(CASES, **settings)


def test_terminal_codes_in_a_case_are_spelled_out(cli):
    texts = [f"Order {number} is late \x1b[2J please help" for number in range(20)]

    def ask(text):
        return "ab"[(int(text.split()[1]) + (text in texts)) % 2]

    result = scan([{"text": text} for text in texts], ask, ["a", "b"], edits="case")
    with pytest.raises(AssertionError) as failure:
        result.require_stable()
    with pytest.raises(UserError) as error:
        load_result("\x1b[2J")
    for told in map(str, (result, failure.value, error.value)):
        assert "\x1b" not in told
        assert "\\u001b[2J" in told
