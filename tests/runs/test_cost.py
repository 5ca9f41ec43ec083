"""What calls cost: the prompt cache, the limit, the forecast and the report, against a server that bills."""

import io
import json
import re
import sys
from pathlib import Path

import pytest

from core.collect.budget import Limits
from core.collect.usage import reported_usage
from core.runs.run import read_run
from core.runs.spending import running_cost
from core.subjects.cache_marks import has_marks
from core.subjects.http_client import HttpClient
from tests.billing import PRICES, Billing
from tests.server import Raw, Server

LONG = "".join(f"Rule {number:03} sends parcels to team A or B.\n" for number in range(206))  # 2,000 tokens
APIS = {
    "chat": ("--openai", "--model", "gpt-6-luna"),
    "responses": ("--responses", "--model", "gpt-6-luna"),
    "anthropic": ("--anthropic", "--model", "claude-haiku-5-5"),
}
CASE = {"role": "user", "content": "{scenario}"}
FIXED = {
    "system": ("--system", LONG),
    "template": ("--template", LONG + "{scenario}"),
    "examples": ("--request", json.dumps([CASE | {"content": LONG}, {"role": "assistant", "content": "A"}, CASE])),
}
TOOLS = {"tools": [{"name": "A", "description": LONG, "input_schema": {"type": "object"}}], "messages": [CASE]}


@pytest.fixture
def server():
    with Server(Billing()) as server:
        yield server


@pytest.fixture
def scan(cli, server):
    Path("cases.csv").write_text("text\n" + "".join(f"Where is my parcel number {n}?\n" for n in range(10)))
    flags = ("--options", "A,B", "--edits", "case", "--base-url", server.url, "--pattern", "(A|B)")
    return lambda *more: cli("scan", "cases.csv", *flags, *more)


def amounts(heading, text):
    line = re.search(f"^ *{heading}(.*)", text, re.MULTILINE)[1]
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", line)]


@pytest.mark.parametrize("fixed", FIXED)
@pytest.mark.parametrize("api", APIS)
def test_the_fixed_part_is_written_once_and_the_report_gives_the_bill(scan, server, api, fixed):
    bill, shown = server.script, scan(*APIS[api], *FIXED[fixed], *PRICES, "--concurrency", 4).out
    assert bill.writes == 1
    assert sum(bill.costs) < bill.input_tokens / 1e6 / 4
    assert all(LONG.strip() in text for text in bill.texts)
    assert amounts("Spent:", shown)[:2] == [pytest.approx(sum(bill.costs), abs=1e-4), bill.input_tokens]


def test_tools_are_marked_at_anthropic(scan, server):
    scan(*APIS["anthropic"], "--request", json.dumps(TOOLS))
    assert server.script.writes == 1


@pytest.mark.parametrize("api", APIS)
def test_marks_change_no_text_and_no_setting(scan, server, cli, monkeypatch, api):
    flags = (*APIS[api], "--system", "Be brief.", *FIXED["template"])
    scan(*flags, "--out", "marked")
    marked, server.script = server.script, Billing()
    with monkeypatch.context() as patch:
        patch.setattr("core.subjects.prompt_cache.FEWEST_TOKENS", 10**9)
        scan(*flags, "--max-calls", 5)
    assert not has_marks(server.calls[-1].body)
    assert marked.texts[:5] == server.script.texts
    assert "after the 5 saved" in scan(*flags).err
    assert cli("audit", next(Path("runs").glob("2*"))).code == 0


def test_the_first_call_of_each_prefix_goes_alone(scan, server):
    server.script = Billing(seconds=0.01)
    Path("cases.csv").write_text("text,team\n" + "".join(f"Parcel {n} is late,t{n // 3}\n" for n in range(9)))
    scan(*APIS["anthropic"], "--text", "text", "--system", "{team}\n" + LONG, "--concurrency", 8)
    assert server.script.writes == 3
    assert server.most_in_flight > 1


def test_a_prompt_that_no_other_call_shares_is_not_written(scan, server):
    scan(*APIS["chat"], "--template", "{scenario}\n" + LONG)
    assert server.script.writes == 10  # each original is asked twice
    assert len(server.calls) == 30


def test_a_requests_own_marks_are_kept_and_none_is_added(scan, server):
    system = [{"type": "text", "text": LONG, "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
    scan(*APIS["anthropic"], "--request", json.dumps({"system": system, "messages": [CASE]}))
    assert all(call.body["system"] == system and not has_marks(call.body["messages"]) for call in server.calls)


@pytest.mark.parametrize("model", ["gpt-5.1", "gpt-4o", "gpt-35-turbo", "qwen3"])
def test_other_models_get_no_marks(scan, server, model):
    scan("--openai", "--model", model, *FIXED["system"])
    assert {type(call.body["messages"][0]["content"]) for call in server.calls} == {str}
    assert not any(has_marks(call.body) for call in server.calls)


@pytest.mark.parametrize("api", APIS)
def test_a_server_that_refuses_marks_is_sent_them_once(scan, server, api):
    server.script = lambda call: Raw(400, {"error": "bad content"}) if has_marks(call.body) else "A"
    result = scan(*APIS[api], *FIXED["system"])
    assert "refuses marks" in result.err
    assert "failed on the way" not in result.out
    assert [has_marks(call.body) for call in server.calls] == [True] + [False] * 30


@pytest.mark.parametrize("model", [*APIS.values(), ("--openai", "--model", "unmarked")])
def test_the_cost_limit_is_neither_passed_nor_left_unused(scan, server, model):
    said = scan(*model, *FIXED["system"], *PRICES, "--max-cost", 0.008, "--concurrency", 4).err
    costs = server.script.costs
    assert 0.008 - 1.01 * max(costs) < sum(costs) <= 0.008
    assert amounts(".*Stopped at a cost of", said) == [pytest.approx(sum(costs), rel=1e-3)]


def test_each_rate_of_the_cache():
    def cost(model, rates={}, **details):  # noqa: B006
        record = {"input_tokens": 10**6, "output_tokens": 0, "returned_model_id": model, "details": details}
        return Limits(price_in=1, **rates).cost(reported_usage(record))

    assert cost("gpt-6", cache_read_tokens=10**7) == 0.1
    assert cost("gpt-4o", cache_read_tokens=10**6) == 0.5
    assert cost("gpt-4o", {"cache_read_rate": 0.25}, cache_read_tokens=10**6) == 0.25
    assert cost("claude", cache_write_tokens=10**6, cache_hour_tokens=10**6) == 2
    assert cost("claude", {"cache_write_rate": 3}, cache_write_tokens=10**6) == 3


@pytest.mark.parametrize("fixed", [*FIXED.values(), ("--request", json.dumps(TOOLS | {"system": LONG}))])
def test_the_dry_run_counts_all_that_is_sent_and_its_range_holds_the_bill(scan, server, fixed):
    flags, bill = (*APIS["anthropic"], *fixed, *PRICES), server.script
    planned = scan(*flags, "--dry-run").out
    scan(*flags)
    assert amounts("input tokens", planned)[0] == pytest.approx(bill.input_tokens, rel=0.05)
    low, high = amounts("cost", planned)
    assert 0.7 * sum(bill.costs) < low <= sum(bill.costs) <= high < 1.5 * sum(bill.costs)


def test_output_with_no_cap_is_not_free(scan):
    planned = scan(*APIS["chat"], *FIXED["examples"], "--price-in", 0, "--price-out", 100, "--dry-run").out
    assert amounts("cost", planned) == [0.006, 0.006]
    assert "up to 0.6000 for short reasoned ones" in planned
    assert "no cap is sent" in planned


def test_the_cost_to_finish_goes_by_real_usage(scan, server):
    flags = (*APIS["chat"], "--price-in", 1000, "--price-out", 5000)
    scan(*flags, "--max-calls", 12)
    so_far = 1000 * sum(server.script.costs)
    assert amounts("cost", scan(*flags, "--dry-run").out) == [pytest.approx(so_far * 18 / 12, abs=1e-4), 12]
    run = read_run(next(Path("runs").glob("2*")))
    assert running_cost(run) == f"spent {so_far:.4f}, about {so_far * 18 / 12:.4f} more"


def test_each_model_has_its_own_prices(scan, server, cli):
    models = ("--openai", "--model", "a", "--model", "b", "--price", "a", 1000, 5000)
    assert "needs both" in scan(*models, "--max-cost", 1).err
    assert "--price names c" in scan(*models, "--price", "c", 1, 1).err
    shown = scan(*models, "--price", "b", 2000, 10000).out
    each = 1000 * sum(server.script.costs) / 2
    assert amounts("cost", shown) == pytest.approx([each, 2 * each], abs=1e-4)
    compared = cli("compare", *sorted(Path("runs").glob("2*"))).out
    assert f"{each:.4f}, for" in compared
    assert f"{2 * each:.4f}, for" in compared


@pytest.mark.parametrize(
    ("typed", "is_hosted", "flags", "is_asked", "calls"),
    [
        ("\n", True, (), True, 0),
        ("y\n", True, (), True, 30),
        (None, True, (), False, 30),
        ("\n", False, (), False, 30),
        ("\n", True, ("--max-calls", 99), False, 30),
        ("\n", True, ("--max-cost", 1, *PRICES), False, 30),
    ],
)
def test_a_terminal_is_asked_before_many_hosted_calls(
    scan, server, monkeypatch, typed, is_hosted, flags, is_asked, calls
):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr(sys, "stdin", keyboard)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("core.cli.measuring.MOST_CALLS_UNASKED", 29)
    if is_hosted:
        monkeypatch.setattr(HttpClient, "is_hosted", lambda client: True)
    said = scan(*APIS["chat"], *flags).err
    assert ("With --until-decided" in said and "[y/N]" in said) == is_asked
    assert len(server.calls) == calls
