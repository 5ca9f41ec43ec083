import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest

from core.collect.ledger import Ledger, read_ledger
from core.llm_eval import collection
from tests.llm_eval.samples import INVOICES, bundled, save
from tests.server import Raw, Server, closed_url, ollama_body, openai_body

ANSWERS = {case["input"]: json.dumps(case["expected"]) for case in bundled()["cases"]}
QUOTA = Raw(429, {"error": {"message": "No credit.", "code": "insufficient_quota"}})
LEDGER = Path("run.json.ledger.jsonl")


def right(call):
    return ANSWERS.get(call.prompt, "ready")


@pytest.fixture
def server():
    with Server(right) as started:
        yield started


@pytest.fixture
def run(cli, server):
    def collect(*flags, models="ab"):
        chosen = [word for model in models for word in ("--model", model)]
        common = ("--endpoint", server.url, "--output", "run.json", "--attempts", 2, "--retries", 0)
        usual = dict(zip(common[::2], common[1::2], strict=True))
        common = [word for flag, value in usual.items() if flag not in flags for word in (flag, value)]
        return cli("eval", "run", *chosen, *common, *flags)

    return collect


@pytest.fixture
def results(cli):
    return lambda: json.loads(cli("eval", "evaluate", "run.json", "--format", "json").out)["configurations"]


def written():
    return json.loads(Path("run.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("provider", [(), ("--openai",), ("--anthropic",)])
def test_every_provider_gives_a_run_with_costs(run, server, results, provider):
    assert run(*provider, "--concurrency", 4, "--price-in", 1, "--price-out", 2, "--price", "b", 10, 20).code == 0
    assert [result["outcome"] for result in results()] == ["meets_sample_rules"] * 2
    assert [result["cost"]["cost_per_accepted_eur"] for result in results()] == pytest.approx([120e-6, 1200e-6])
    assert len(server.calls) == 2 * (1 + 18)
    assert all(json.dumps(bundled()["instructions"]) in json.dumps(call.body) for call in server.calls)
    assert written()["provenance"]["finished_at"]
    assert written()["configurations"][0]["receipts"]


def test_poor_and_blocked_replies_complete_a_run(run, server, results):
    replies = {"a": "nonsense \ud800", "b": Raw(200, openai_body(None, "content_filter"))}
    server.script = lambda call: replies[call.body["model"]]
    assert run("--openai").code == 0
    assert [result["reason_counts"] for result in results()] == [{"invalid_json": 18}, {"execution_error": 18}]


def test_a_reply_too_long_for_the_format_leaves_the_file_readable(run, server, results):
    server.script = lambda call: "x" * 1_000_001 if call.number == 1 else right(call)
    assert run(models="a").code == 0
    assert results()[0]["execution_errors"] == 1


def test_an_arm_that_is_cut_short_is_no_loser_and_resumes(run, server, results):
    server.script = lambda call: QUOTA if call.body["model"] == "a" and call.number > 4 else right(call)
    code, _, err = run()
    assert code == 3
    assert "quota" in err
    assert "14 replies missing" in err
    assert [result["outcome"] for result in results()] == ["insufficient_evidence", "meets_sample_rules"]
    assert results()[0]["execution_errors"] == 0
    assert written()["provenance"]["finished_at"] is None
    server.script, server.calls = right, []
    assert run().code == 0
    assert len(server.calls) == 1 + 14
    assert [result["accepted_records"] for result in results()] == [18, 18]


def test_a_case_whose_request_fails_stays_missing(run, server, results):
    server.script = lambda call: Raw(500, {"error": "oops"}) if call.number == 1 else right(call)
    assert run(models="a").code == 3
    assert results()[0]["missing_attempts"] == [{"case_id": "plain-quote", "attempts": [1, 2]}]


def test_a_rejected_case_is_named_and_blocks_no_other(run, server, results):
    first = bundled()["cases"][0]["input"]
    server.script = lambda call: Raw(400, {"error": "too many words"}) if call.prompt == first else right(call)
    code, _, err = run()
    assert code == 3
    assert "plain-quote: " in err
    assert "too many words" in err
    assert [result["observed_records"] for result in results()] == [16, 16]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("Sure!", "not bare JSON"), ("{}", "lacks the key"), (Raw(200, ollama_body("{", "length")), "--output-limit")],
)
def test_unreadable_first_replies_stop_their_model_once(run, server, results, reply, cause):
    server.script = lambda call: reply if call.body["model"] == "a" else right(call)
    code, _, err = run("--attempts", 5)
    assert code == 3
    assert cause in err
    assert [result["observed_records"] for result in results()] == [20, 45]
    assert run("--attempts", 5).code == 0


def test_a_run_of_the_released_version_opens_and_resumes(run, server, results):
    """Commit 941de2a wrote these files, from a scripted server. Only that server's port is changed here."""
    released = Path(__file__).parent / "released"
    shutil.copy(released / "run.json", "run.json")
    kept = written()["configurations"][0]["records"]
    assert results()[0]["accepted_records"] == 2
    with closing(Ledger(LEDGER)) as ledger:
        list(ledger.existing())
        for record in read_ledger(released / LEDGER):
            if settings := record.get("settings"):
                settings["address"] = re.sub(r"http://[\d.:]+", server.url, settings["address"])
            ledger.append({key: value for key, value in record.items() if not key.endswith("record_sha256")})
    assert run(models="a").code == 0
    assert len(server.calls) == 1 + 16
    assert [record for record in kept if record not in written()["configurations"][0]["records"]] == []


def test_a_refused_default_temperature_is_dropped_and_the_run_resumes(run, server):
    refusal = Raw(400, {"error": {"message": "temperature is deprecated for this model"}})
    server.script = lambda call: refusal if "temperature" in call.body else right(call)
    assert run("--anthropic", "--temperature", 0).code == 2
    assert "none is sent" in run("--anthropic", "--max-calls", 5, models="a").err
    server.calls = []
    assert run("--anthropic", models="a").code == 0
    assert len(server.calls) == 1 + 15
    assert "temperature" not in written()["configurations"][0]["parameters"]


def test_if_nothing_answers_nothing_is_written(run, tmp_path):
    assert run("--endpoint", closed_url()).code == 2
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_model_can_be_put_right_without_asking_the_others_again(run, server):
    server.script = lambda call: Raw(404, {"error": "model x not found"}) if call.body["model"] == "x" else right(call)
    assert run(models="xa").code == 3
    server.calls = []
    assert run(models="ba").code == 0
    assert {call.body["model"] for call in server.calls} == {"b"}


def test_an_interrupted_run_is_written_and_resumes(run, server, results, monkeypatch):
    def interrupt(self, done, total):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr("core.cli.progress.Progress.reply", interrupt)
    assert run().code == 130
    assert results()[0]["observed_records"] == 5
    assert run().code == 0
    assert len(server.calls) == 36 + 3 + 2 * 5  # the saved five are asked twice, to check the model


def test_a_header_goes_with_every_call(run, server):
    assert run("--header", "X-Beta: on").code == 0
    assert {call.headers["x-beta"] for call in server.calls} == {"on"}


def test_a_model_that_now_answers_otherwise_is_not_joined_to_its_earlier_replies(run, server, results):
    run("--max-calls", 13, models="a")
    server.script = lambda call: "{}"
    code, _, err = run(models="a")
    assert code == 3
    assert "a has changed" in err
    assert results()[0]["observed_records"] == 0


@pytest.mark.parametrize(
    ("flags", "calls"),
    [
        (("--max-calls", 25), 25),
        *((("--max-cost", calls + 0.5, "--price-in", 10_000, "--price-out", 0), calls) for calls in (5, 19, 20, 25)),
    ],
)
def test_a_budget_covers_all_arms_together(run, server, flags, calls):
    assert run(*flags).code == 3
    assert len(server.calls) == calls


@pytest.mark.parametrize(
    ("flags", "models", "cause"),
    [
        (("--benchmark", "b.json"), "ab", "another benchmark"),
        (("--attempts", 3), "ab", "--attempts 2"),
        (("--output-limit", 99), "ab", "other settings"),
        (("--mode", "thinking"), "ab", "--mode fast"),
        ((), "b", "leaves out"),
    ],
)
def test_settings_are_never_mixed(run, server, flags, models, cause):
    save("b.json", INVOICES)
    run("--max-calls", 4)
    run_file, ledger = Path("run.json").read_bytes(), LEDGER.read_bytes()
    code, _, err = run(*flags, models=models)
    assert code == 2
    assert len(server.calls) == 4
    assert cause in err
    assert Path("run.json").read_bytes() == run_file
    assert LEDGER.read_bytes() == ledger


def test_other_weights_are_never_mixed(run, server, results):
    run("--max-calls", 4)
    server.weights["a"] = "1" * 64
    server.script = lambda call: server.weights.update(b="1" * 64) or right(call) if call.number == 9 else right(call)
    assert run().code == 3
    assert [result["observed_records"] for result in results()] == [3, 0]


def test_a_finished_run_is_not_asked_again_but_can_be_priced(run, server, results):
    run()
    before = written()
    again = run()
    assert again.code == 0
    assert written() == before
    assert len(server.calls) == 38
    assert "Nothing was asked" in again.err
    assert results()[0]["cost"]["observed_total_eur"] is None
    run("--price-in", 10_000, "--price-out", 0), run()
    assert results()[0]["cost"]["observed_total_eur"] == 18
    assert len(server.calls) == 38


def test_paid_results_are_never_overwritten(run, cli):
    run()
    save("run.json", edited := written() | {"note": "mine"})
    assert run().code == cli("eval", "demo", "--save-run", "run.json").code == 2
    LEDGER.unlink()
    assert run().code == 2
    assert written() == edited
    assert LEDGER.exists() is False


def test_two_commands_cannot_share_a_run(run):
    held = Ledger(LEDGER)
    assert "Another process" in run().err
    held.close()


def test_latency_leaves_out_the_warm_up_loading_and_the_queue(run, server):
    def slow(call):
        time.sleep(0.3 if call.number < 2 else 0)
        return Raw(200, ollama_body(right(call)) | {"load_duration": 300_000_000 if call.number == 1 else 0})

    server.script = slow
    run(models="a")
    assert max(record["elapsed_seconds"] for record in written()["configurations"][0]["records"]) < 0.25
    assert "warm-up" in written()["provenance"]["timing_scope"]


def test_auto_turns_thinking_off_where_the_server_allows_it(run, server):
    refusal = Raw(400, {"error": "think cannot be false"})
    server.script = lambda call: refusal if call.body["model"] == "b" and "think" in call.body else right(call)
    assert run("--context", 2048, "--output-limit", 64).code == 0
    assert [arm["parameters"]["selected_mode"] for arm in written()["configurations"]] == ["fast", "standard"]
    sent = server.calls[1].body
    assert sent["think"] is False
    assert sent["options"]["num_ctx"] == 2048
    assert sent["options"]["num_predict"] == 64


def test_no_key_or_home_folder_is_written(run, server, monkeypatch):
    monkeypatch.setenv("OWN_KEY", "sk-made-up-for-this-test")
    failure = Raw(401, {"error": "sk-made-up-for-this-test is not in /home/someone/keys"})
    server.script = lambda call: failure if call.number > 3 else right(call)
    assert run("--api-key-env", "OWN_KEY", models=["/home/someone/m.gguf"]).code == 3
    for text in (Path("run.json").read_text(), LEDGER.read_text()):
        assert "[key]" in text
        assert "sk-made" not in text
        assert "someone" not in text


def test_a_run_stops_before_its_file_is_too_large_to_read(run, server, monkeypatch):
    monkeypatch.setattr(collection, "_MAX_RECORD_BYTES", 50_000)
    assert run("--attempts", 20).code == 2
    assert server.calls == []
    server.script = lambda call: "x" * 5000
    assert run().code == 3
    assert Path("run.json").stat().st_size < 50_000 + 10_000


@pytest.mark.parametrize(
    "flags",
    [
        ("--model", "a"),
        ("--attempts", 21),
        ("--timeout", 901),
        ("--openai", "--mode", "fast"),
        ("--price", "c", 1, 1),
        ("--price", "a", "1,5", 1),
        ("--max-cost", 1),
        ("--output", "."),
    ],
)
def test_bad_flags_cost_no_request(run, server, flags):
    assert run(*flags).code == 2
    assert server.calls == []
