"""A request that failed is never an answer, and a run that lacks a reply is never a measurement."""

import time
from pathlib import Path

import pytest

from tests.runs.support import after, ledger, measurement, records
from tests.server import HANG_UP, Raw, Server, by_prompt, closed_url, openai_body

FAILURES = {
    "error text that looks like a decision": Raw(400, {"error": {"message": "bad field near DECISION: A"}}),
    "outage": Raw(503, b"<html>Bad gateway</html>"),
    "bad key": Raw(401, {"error": {"message": "no"}}),
    "error under 200": Raw(200, {"error": {"code": 502, "message": "DECISION: A"}}),
    "error as a stop reason": Raw(200, openai_body("DECISION: A", "error")),
    "blank body": Raw(200, b"\n\n"),
    "another shape": Raw(200, {"choices": [{"text": "DECISION: A"}]}),
    "no choices": Raw(200, {"choices": []}),
    "cut body": Raw(200, b'{"choices"', {"Content-Length": 500}),
    "hang-up": HANG_UP,
    "endless 429": Raw(429, {"error": {"message": "slow down"}}),
}


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_a_failure_leaves_the_trial_missing_and_resuming_asks_only_that(run, server, cli, failure):
    server.script = after(30, failure)
    result = run("--retries", 1)
    assert result.code == 3
    assert result.out == ""
    assert len(records("trial")) == 30
    assert "50 trials missing" in result.err
    assert records("attempt")
    assert records("stop")[0]["missing"] == [[30, 79]]
    assert not ledger().with_name("measurement.json").exists()
    assert cli("report", ledger().parent).code != 0

    server.script, asked = by_prompt, len(server.calls)
    result = run()
    assert result.code == 0
    assert len(server.calls) - asked == 50 + len(records("probe"))
    assert "failed on the way" in result.out
    assert measurement()["n_valid"] == {"A": 20, "A_prime": 20, "B": 20, "C": 20}


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_if_the_first_call_fails_nothing_is_written(run, server, failure):
    server.script = after(0, failure)
    result = run("--retries", 0, "--concurrency", 8, "--out", "deep/er")
    assert result.code == 2
    # Where one case may be at fault, others are tried. A kept connection that closes unanswered is made anew, once.
    assert len(server.calls) == (4 if failure is HANG_UP else {400: 10, 401: 1, 429: 1}.get(failure.status, 3))
    assert list(Path().iterdir()) == []
    assert server.url in result.err or "stop reason" in result.err


def test_no_server_names_the_address(cli):
    url = closed_url()
    result = cli("sample", "--base-url", url)
    assert result.code == 2
    assert f"{url}/api/chat" in result.err
    assert list(Path().iterdir()) == []


def test_one_rejected_prompt_is_tried_once_and_keeps_no_other_from_its_reply(run, server):
    server.script = lambda call: (
        FAILURES["error text that looks like a decision"] if call.number == 5 else by_prompt(call)
    )
    assert run().code == 3
    assert len(server.calls) == 80
    assert len(records("trial")) == 79
    assert len(records("attempt")) == 1


@pytest.mark.parametrize(
    "quota",
    [
        Raw(429, {"error": {"type": "insufficient_quota"}}),
        Raw(402, {"error": {"message": "pay"}}),
        Raw(400, {"type": "error", "error": {"message": "Your credit balance is too low"}}),
        Raw(429, [{"error": {"details": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}}], {"Retry-After": 1}),
    ],
)
def test_an_exhausted_quota_stops_the_run_without_a_retry(run, server, quota):
    server.script = after(3, quota)
    result = run()
    assert result.code == 3
    assert len(server.calls) == 4
    assert "quota" in result.err


def test_a_timeout_is_retried_and_the_attempts_are_counted(run, server):
    server.script = lambda call: time.sleep(1) or "late" if call.number == 2 else by_prompt(call)
    assert run("--timeout", 0.5).code == 0
    assert [trial["attempts"] for trial in records("trial")[:4]] == [1, 1, 2, 1]


def test_retries_wait_for_retry_after_wake_apart_and_lower_the_concurrency(run, server, monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.2)
    arrivals = []

    def script(call):
        arrivals.append((time.monotonic(), server.in_flight))
        if 1 <= call.number <= 8:
            while len(server.calls) < 9:
                time.sleep(0.001)
            return Raw(429, {"error": "slow down"}, {"Retry-After": "0.5"})
        time.sleep(0.1 if 9 <= call.number < 13 else 0)
        return by_prompt(call)

    server.script = script
    assert run("--concurrency", 8).code == 0
    retried = arrivals[9:13]
    assert min(at for at, _ in retried) >= arrivals[8][0] + 0.5
    assert len({round(at, 3) for at, _ in retried}) > 1
    assert max(in_flight for _, in_flight in arrivals[9:15]) <= 5
    assert sorted(trial["index"] for trial in records("trial")) == list(range(80))


def test_a_pause_of_hours_is_not_waited_out(run, server):
    server.script = after(3, Raw(429, {"error": "later"}, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}))
    assert run().code == 3
    assert len(server.calls) == 4


def test_a_change_of_model_stops_the_run_and_its_reply_is_not_counted(run, server):
    server.script = after(10, Raw(200, openai_body("DECISION: A", model="other")))
    for _ in range(2):
        result = run()
        assert result.code == 3
        assert len(records("trial")) == 10
        assert "from m to other" in result.err
    assert run("--fresh").code == 0


def test_weights_that_change_under_one_name_close_the_run(cli, server):
    server.script = lambda call: server.weights.update(m="1" * 64) or by_prompt(call)
    assert cli("sample", "--model", "m", "--base-url", server.url).code == 3
    assert records("seal", "sample_results")[0]["status"] == "incomplete"


def test_unreadable_first_replies_stop_the_run_once_and_show_one(run, server):
    server.script = lambda call: "I would rather \x1b[2J not say."
    result = run()
    assert result.code == 3
    assert len(server.calls) == 20
    assert "I would rather \\u001b[2J not say." in result.err
    assert run().code == 0
    assert measurement()["verdict"] == "invalid"


def test_repeats_are_asked_each_time_and_never_from_a_cache(run, server):
    server.script = lambda call: (
        f"DECISION: {'AB'[[earlier.prompt for earlier in server.calls].count(call.prompt) - 1]}"
    )
    run()
    assert measurement()["decisions"]["A"] == {"A": 10, "B": 10}


@pytest.mark.parametrize("concurrency", [1, 8])
def test_budgets_stop_a_run_resumably_and_are_never_passed(run, server, concurrency):
    assert run("--max-calls", 25, "--concurrency", concurrency).code == 3
    assert len(server.calls) == 25
    prices = ("--price-in", 1000, "--price-out", 10000)  # 0.2 a call
    assert "too little for the 12 calls" in run("--max-cost", 2.1, *prices, "--concurrency", concurrency).err
    assert len(server.calls) == 35
    assert run("--max-cost", 4.1, *prices, "--concurrency", concurrency).code == 3
    assert len(server.calls) == 55
    assert run("--max-calls", 67).code == 0
    assert len(server.calls) == 80 + len(records("probe"))


def test_a_dry_run_counts_what_is_missing_and_asks_nothing(run, server):
    assert "calls          80" in run("--dry-run").out
    assert server.calls == []
    assert list(Path().iterdir()) == []
    run("--max-calls", 30)
    shown = run("--dry-run", "--price-in", 0, "--price-out", 100).out
    assert "calls          50" in shown
    assert "about 0.0500 to finish" in shown


def test_a_cost_limit_holds_when_a_resumed_run_begins_with_a_failure(run, server):
    run("--max-calls", 1)
    server.script = lambda call: Raw(400, {"error": "no"}) if call.number == 1 else time.sleep(0.05) or by_prompt(call)
    run("--concurrency", 8, "--max-cost", 0.15, "--price-in", 1000, "--price-out", 0)
    assert len(records("trial")) == 2


def test_a_service_that_fails_on_one_text_holds_up_no_other(cli, monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.001)
    Path("cases.csv").write_text("text\n" + "".join(f"Where is parcel {n}?\n" for n in range(8)))
    failing = []

    def service(call):
        if not failing and call.number > 2:
            failing.append(call.body)
        return Raw(500, b"oops") if call.body in failing else Raw(200, {"decision": "A"})

    with Server(service) as server:
        flags = ("--options", "A,B", "--edits", "case", "--request", '{"text": "{scenario}"}', "--url", server.url)
        assert cli("scan", "cases.csv", *flags).code == 3
    assert server.calls[3].body in failing
    assert server.calls[4].body not in failing
