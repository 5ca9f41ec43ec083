"""Replies of a subject that has changed are never joined to its earlier ones, and a noisy one is seldom refused."""

import json
import random
from pathlib import Path

import pytest

from core.collect.budget import Budget, Limits
from core.collect.sameness import FALSE_ALARMS, MOST_CALLS, Answer, Changed, Earlier, check_unchanged
from core.common import clock
from core.common.errors import CallFailed, UserError
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.runs.measuring import RunPlan, Stopped, collect_run
from core.runs.run import runs_in
from core.subjects.subject import Subject, local_settings
from tests.runs.support import ledger, records
from tests.server import Raw, by_prompt, openai_body


def is_refused(before, after, prompts, reps, edits=0):
    """Put the real check to two subjects, each a function of a prompt's number. Edits are numbered from 1000."""
    metas = [Meta(str(number), "", rep) for rep in range(reps) for number in range(prompts)]
    metas += [Meta(str(1000 + number), f"kind {number % 8}", 0) for number in range(edits)]
    answers = [Answer(key, meta, before(int(meta.scenario_id))) for key, meta in enumerate(metas)]
    earlier = Earlier(answers, lambda meta: Request(meta.scenario_id), lambda _, reply: reply.text, str.__ne__, None)
    subject = Subject("m", lambda request, _: Reply(after(int(request.prompt))), local_settings("fake", "m"))
    budget = Budget()
    try:
        check_unchanged(earlier, subject, Limits(), budget)
    except Changed:
        return True
    finally:
        assert budget.calls <= MOST_CALLS
    return False


def noisy(rng, labels, slips):
    """A subject whose prompts take their chances of a random label in turn from `slips`."""
    return lambda number: str(rng.randrange(labels) if rng.random() < slips[number % len(slips)] else number % labels)


@pytest.mark.parametrize(("prompts", "reps"), [(15, 2), (100, 2), (40, 1)])
@pytest.mark.parametrize(("labels", "slips"), [(2, [0.1]), (2, [1]), (5, [0, 0, 0.9]), (77, [0.3])])
def test_false_alarms_stay_within_their_rate(prompts, reps, labels, slips):
    subject, tries = noisy(random.Random(0), labels, slips), 200
    alarms = sum(is_refused(subject, subject, prompts, reps) for _ in range(tries))
    assert alarms <= 5  # at the full rate, more come less than once in 60 seeds
    assert FALSE_ALARMS * tries == 2


@pytest.mark.parametrize(("of_originals", "of_edits"), [(0, 1), (0.1, 0.5), (1, 1)])
def test_false_alarms_stay_within_their_rate_where_edits_have_their_own_noise(of_originals, of_edits):
    rng = random.Random(0)
    original, edited = noisy(rng, 3, [of_originals]), noisy(rng, 3, [of_edits])

    def subject(number):
        return original(number) if number < 1000 else edited(number)

    assert sum(is_refused(subject, subject, 30, 2, edits=60) for _ in range(200)) <= 5


def test_a_change_of_edited_prompts_alone_is_seen_though_the_first_kind_is_spared():
    def broken(number):
        return "B" if number >= 1000 and number % 8 else "A"

    assert is_refused(lambda number: "A", broken, 40, 2, edits=160)
    assert is_refused(broken, lambda number: "A", 40, 2, edits=160)


def test_a_scan_takes_no_replies_of_a_server_that_now_flips_every_edit(cli, server):
    texts = [f"Look at case {number}." for number in range(30)]
    Path("cases.csv").write_text("\n".join(["text", *texts]))
    Path("request.json").write_text('{"messages": [{"role": "user", "content": "{scenario}"}]}')
    command = ["scan", "cases.csv", "--openai", "--model", "m", "--base-url", server.url, "--options", "A,B"]
    command += ["--request", "request.json", "--edits", "politeness,padding"]
    server.script = lambda call: "A"
    assert cli(*command, "--out", "old").code == 0
    server.script = lambda call: "A" if call.body["messages"][0]["content"] in texts else "B"
    assert "m has changed" in cli(*command, "--out", "new", "--reuse", *runs_in(Path("old"))).err


@pytest.mark.parametrize("labels", [2, 5, 77])
def test_a_steady_subject_passes_and_one_word_for_everything_does_not(labels):
    steady = noisy(random.Random(0), labels, [0])
    assert not is_refused(steady, steady, 100, 2)
    assert is_refused(steady, lambda number: "0", 100, 2)


def test_the_loss_of_a_rare_decision_is_seen():
    assert is_refused(lambda number: "fraud" if number % 30 == 0 else "fine", lambda number: "fine", 300, 2)


def test_a_change_is_seen_where_no_prompt_was_repeated():
    assert is_refused(lambda number: str(number % 5), lambda number: "0", 40, 1)


def test_a_scan_whose_server_now_says_one_word_is_closed_for_good(cli, server):
    command = ["scan", "cases.csv", "--openai", "--model", "m", "--base-url", server.url, "--options", "A,B"]
    Path("cases.csv").write_text("text\n" + "".join(f"Please look at case {number}\n" for number in range(60)))
    assert cli(*command, "--max-calls", 250).code == 3
    server.script = lambda call: "DECISION: A"
    result = cli(*command, "--require-stable")
    assert result.code == 3
    assert "m has changed" in result.err
    assert len(server.calls) == 250 + MOST_CALLS
    assert (len(records("trial")), records("seal")[0]["status"]) == (250, "incomplete")
    closed, server.script = ledger(), by_prompt
    before = closed.read_bytes()
    assert cli(*command).code == 0
    assert closed.read_bytes() == before


def test_the_check_is_in_the_budget_and_the_ledger_and_the_run_audits(run, server, cli):
    run("--max-calls", 50)
    assert "Raise --max-calls" in run("--max-calls", MOST_CALLS).err
    assert len(server.calls) == 50
    assert run("--max-calls", 25).code == 3
    assert (len(records("probe")), len(records("trial"))) == (20, 55)
    assert run().code == 0
    assert cli("audit", ledger().parent).code == 0


def test_calls_that_fail_neither_pass_the_check_nor_close_the_run(run, server):
    run("--max-calls", 50)
    server.script = lambda call: Raw(400, {"error": {"message": "no"}})
    assert run().code == 3
    assert (len(records("trial")), records("seal")) == (50, [])
    server.script = by_prompt
    assert run().code == 0


def test_code_whose_source_has_changed_is_not_resumed(tmp_path):
    def sit(source):
        def ask(request, meta):
            if meta.version != "A":
                raise CallFailed("broken", "rejected")
            return Reply("DECISION: A")

        settings, server = local_settings("function", "f"), {"source_sha256": source}
        subject = Subject("f", ask, settings, prepare=lambda: server, is_opaque=True)
        collect_run(RunPlan(load_bundled(PRACTICE_ID), subject, tmp_path))

    with pytest.raises(Stopped):
        sit("1")
    with pytest.raises(UserError, match="source of f has changed"):
        sit("2")
    assert len(runs_in(tmp_path)) == 1


def test_the_report_says_that_the_fingerprint_changed(run, server):
    def script(call):
        return Raw(200, openai_body(by_prompt(call)) | {"system_fingerprint": f"fp_{call.number // 60}"})

    server.script = script
    assert "fingerprint changed within this run: fp_0 (60 replies), fp_1 (20" in " ".join(run().out.split())


def test_the_report_says_that_the_model_was_another_for_a_while(run, server):
    server.script = lambda call: Raw(200, openai_body(by_prompt(call), model="new" if call.number == 5 else "old"))
    assert run().code == 3
    assert "name for the model changed within this run: old" in " ".join(run().out.split())


@pytest.fixture
def interrupted(cli, server, monkeypatch):
    """Repeats a command, which Ctrl-C ended while its report was being built."""
    command = ["run", PRACTICE_ID, "--model", "m", "--base-url", server.url]

    def interrupt(runs):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("core.cli.measuring.view_of_runs", interrupt)
        result = cli(*command)
    assert result.code == 130
    assert f"llm-archive report {ledger().parent}" in result.err
    return lambda: cli(*command)


def test_a_run_that_was_not_reported_is_used_once_and_that_is_said(interrupted, server):
    assert "Using runs" in interrupted().err
    assert len(server.calls) == 80 + MOST_CALLS
    assert "Using runs" not in interrupted().err
    assert len(runs_in(Path("runs"))) == 2


@pytest.mark.parametrize("why", ["weights", "another decision", "days old"])
def test_a_run_that_was_not_reported_is_not_used_once_it_is_stale(interrupted, server, monkeypatch, why):
    if why == "weights":
        server.weights["m"] = "1" * 64
    elif why == "days old":
        monkeypatch.setattr(clock, "today", lambda: "2099-01-01")
    else:
        server.script = lambda call: "DECISION: A"
    assert why in interrupted().err
    assert len(runs_in(Path("runs"))) == 2


def test_the_latest_replicate_resumes(run):
    for _ in range(11):
        run("--fresh", "--max-calls", 1)
    assert run().err.rstrip().endswith("__r10")
    assert [folder.name.rpartition("r")[2] for folder in runs_in(Path("runs"))] == [*map(str, range(11))]


@pytest.mark.parametrize("path", ["file/page.html", "runs"])
def test_an_output_that_cannot_be_written_costs_no_call(run, server, path):
    Path("file").write_text("mine")
    assert run("--html", path).code == 2
    assert server.calls == []


@pytest.mark.parametrize("flag", ["--request", "--extra-body"])
def test_a_seed_varies_by_call_and_the_user_is_told(cli, server, flag):
    body = {"seed": 7} | ({"messages": [{"role": "user", "content": "{scenario}"}]} if flag == "--request" else {})
    Path("cases.csv").write_text("text\nPlease look at this\nPlease look at that\n")
    model = ["--openai", "--model", "m", "--base-url", server.url]
    result = cli("scan", "cases.csv", "--options", "A,B", *model, flag, json.dumps(body))
    assert len({call.body["seed"] for call in server.calls}) == len(server.calls)
    assert "its own `seed`" in result.err
    assert "its own `seed`" in result.out
    assert cli("audit", ledger().parent).code == 0
