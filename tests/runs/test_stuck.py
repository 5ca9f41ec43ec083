"""No case, rate limit or gateway may keep a run from ending honestly."""

import itertools
import json
import subprocess
import time
from pathlib import Path

import pytest

from core.panels.bundled import PRACTICE_ID, load_bundled
from tests.runs.support import ledger, measurement, records
from tests.server import Raw, by_prompt, openai_body

SCENARIOS = load_bundled(PRACTICE_ID)["scenarios"]
TOO_LONG = Raw(400, {"error": {"message": "the prompt is too long"}})
LASTING = {"rejected": TOO_LONG, "lasting 500": Raw(500, {"error": {"message": "the prompt is cursed"}})}


def case_of(call):
    return next(each["id"] for each in SCENARIOS if any(text in call.prompt for text in each["versions"].values()))


def failing_first(cases, failure):
    """The first cases that are asked always fail. Returns the script and their ids."""
    bad = []

    def script(call):
        if len(bad) < cases and case_of(call) not in bad:
            bad.append(case_of(call))
        return failure if case_of(call) in bad else by_prompt(call)

    return script, bad


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("failure", LASTING.values(), ids=LASTING)
def test_cases_that_always_fail_are_named_and_hold_up_no_other_even_when_they_come_first(
    run, server, cli, failure, concurrency
):
    server.script, bad = failing_first(2, failure)
    result = run("--concurrency", concurrency, "--retries", 1)
    assert result.code == 3
    assert len(records("trial")) == 64
    assert all(case in result.err for case in bad)
    assert failure.body["error"]["message"] in result.err
    assert "--accept-missing" in result.err

    assert run("--accept-missing", "--retries", 1).code == 0
    assert [trial["stop_reason"] for trial in records("trial")[64:]] == ["absent"] * 16
    assert measurement()["n_valid"] == {"A": 16, "A_prime": 16, "B": 16, "C": 16}
    assert measurement()["verdict"] != "stable"
    assert cli("audit", "runs").code == 0


def test_failing_cases_that_look_like_an_outage_go_last_when_the_run_resumes(run, server):
    run("--max-calls", 8)
    server.script, _ = failing_first(4, LASTING["lasting 500"])
    codes = [run("--accept-missing").code for _ in range(3)]
    assert 0 in codes
    (figures,) = Path("runs").glob("*__r0/measurement.json")
    assert json.loads(figures.read_bytes())["n_valid"]["A"] == 12


def test_an_outage_is_never_accepted_as_lost_replies(run, server):
    server.script = lambda call: by_prompt(call) if call.number < 8 else Raw(503, {"error": "down"})
    assert run("--accept-missing", "--retries", 1).code == 3
    assert len(records("trial")) == 8


def test_a_rate_limit_that_outlasts_the_retries_is_waited_out(run, server):
    server.script = lambda call: Raw(429, {"error": "per minute"}) if 10 <= call.number < 14 else by_prompt(call)
    result = run("--retries", 1)
    assert result.code == 0
    assert result.err.count("limiting the rate") == 1


def test_an_endless_rate_limit_ends_the_run_resumably(run, server):
    server.script = lambda call: Raw(429, {"error": "no"}) if call.number else by_prompt(call)
    start = time.monotonic()
    assert run("--retries", 1).code == 3
    assert time.monotonic() - start < 30


def with_ids(id_of):
    return lambda call: Raw(200, openai_body(by_prompt(call)) | {"id": id_of(call)})


def test_a_caching_gateway_ends_the_run_and_its_copies_are_never_measured(run, server, cli):
    server.script = with_ids(lambda call: str(hash(call.prompt)))
    result = run()
    assert result.code == 3
    assert "gateway is caching" in result.err
    assert records("seal")[0]["status"] == "incomplete"
    assert cli("report", ledger().parent).code == 3


@pytest.mark.parametrize("ids", [["same"], ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "a"]])
def test_ids_that_repeat_whatever_the_prompt_are_no_sign_of_a_cache(run, server, ids):
    cycle = itertools.cycle(ids)
    server.script = with_ids(lambda call: next(cycle))
    assert run().code == 0


def test_the_default_folder_of_runs_ignores_itself_in_git(run):
    subprocess.run(["git", "init", "--quiet"], check=True)
    run()
    run("--out", "baseline")
    untracked = subprocess.run(["git", "status", "--porcelain"], capture_output=True, text=True).stdout
    assert untracked == "?? baseline/\n"
