"""Whatever ends a sitting, the saved replies survive and the same command finishes the run."""

import os
import random
import signal
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from core.collect.budget import Limits
from core.collect.ledger import Ledger
from core.common import clock
from core.common.errors import UserError
from core.panels.bundled import PRACTICE_ID
from core.runs.measuring import RunPlan, collect_run
from core.subjects.providers import connect
from core.subjects.subject import ModelOptions
from tests.operate.support import panel
from tests.runs.support import ledger, measurement, records
from tests.runs.test_fail_closed import FAILURES
from tests.server import by_prompt

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def start(server, *flags, **options):
    command = [sys.executable, "-m", "core", "run", PRACTICE_ID, "--openai", "--model", "m", "--base-url", server.url]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    return subprocess.Popen(
        [*command, *flags], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )


def hold_from(server, number):
    """Calls from that number on are held. The first event is set when one is, and the second lets them go."""
    is_held, release = threading.Event(), threading.Event()
    server.script = lambda call: (call.number >= number and (is_held.set() or release.wait(30)), by_prompt(call))[1]
    return is_held, release


@posix
@pytest.mark.parametrize(("sign", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_process_keeps_its_replies_and_its_lock_dies_with_it(run, server, sign, code):
    is_held, release = hold_from(server, 7)
    process = start(server, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert is_held.wait(30)
    assert "Another process" in run().err
    process.send_signal(getattr(signal, sign))
    _, messages = process.communicate()
    release.set()
    assert process.returncode == code
    assert len(records("trial")) == 7
    assert records("seal") == []
    assert b"Traceback" not in messages
    assert run().code == 0
    assert len(server.calls) == 81


@posix
def test_ctrl_c_does_not_wait_for_concurrent_calls(cli, server):
    is_held, release = hold_from(server, 1)
    process = start(server, "--concurrency", "4", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert is_held.wait(30)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=10)
    release.set()
    assert process.returncode == 130
    assert len(records("trial")) == 1


@posix
@pytest.mark.parametrize("concurrency", ["1", "4"])
def test_a_full_disk_stops_the_run_resumably(run, server, concurrency):
    import resource

    process = start(
        server,
        "--concurrency",
        concurrency,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2),
    )
    _, messages = process.communicate()
    assert process.returncode == 3
    assert b"Could not write" in messages
    assert ledger().stat().st_size == 40_000
    assert run().code == 0
    assert 80 < len(server.calls) - len(records("probe")) <= 80 + int(concurrency)


def test_a_torn_last_line_is_dropped_and_nothing_is_glued_to_it(run, server):
    run("--max-calls", 3)
    with ledger().open("ab") as file:
        file.write(b'{"id":"q4","te')
    assert run("--max-calls", 1).code == 3
    assert run().code == 0
    assert len(server.calls) == 80
    assert sorted(trial["index"] for trial in records("trial")) == list(range(80))


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: [*lines[:4], lines[4].replace(b"DECISION", b"decision"), *lines[5:]],
        lambda lines: lines[:4] + lines[5:],
        lambda lines: [*lines[:4], lines[3], *lines[4:]],
        lambda lines: [*lines[:4], b"\n", *lines[4:]],
    ],
)
def test_damage_in_the_middle_is_reported_by_line_and_left_as_it_is(run, server, damage):
    run("--max-calls", 10)
    damaged = b"".join(damage(ledger().read_bytes().splitlines(keepends=True))) + b"torn"
    ledger().write_bytes(damaged)
    result = run()
    assert result.code == 2
    assert "line 5 is damaged" in result.err
    assert ledger().read_bytes() == damaged
    assert len(server.calls) == 10


def test_a_well_chained_second_reply_to_one_trial_is_refused(run):
    run("--max-calls", 2)
    repeat = {key: value for key, value in records("trial")[0].items() if key != "record_sha256"}
    with closing(Ledger(ledger())) as writer:
        list(writer.existing())
        writer.append(repeat)
    assert "repeated or was not scheduled" in run().err


def test_a_later_day_resumes_with_the_first_date_and_a_new_receipt(run, monkeypatch):
    run("--max-calls", 5)
    first = clock.today()
    monkeypatch.setattr(clock, "today", lambda: "2099-01-01")
    assert run("--concurrency", 4).code == 0
    assert measurement()["run_date"] == first
    assert [record["receipt"]["limits"]["concurrency"] for record in records("receipt")] == [4]


@pytest.mark.parametrize(
    "other", [("--temperature", "1"), ("--system", "Be brief."), ("--reps", "3"), ("--extra-body", '{"seed": 1}')]
)
def test_other_settings_never_join_an_unfinished_run(run, other):
    run("--max-calls", 5)
    first, before = ledger(), ledger().read_bytes()
    assert run(*other).code == 0
    assert first.read_bytes() == before
    assert len(list(Path("runs").glob("*__r*"))) == 2


@posix
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_200_runs_with_random_faults_and_kills_end_in_the_undisturbed_measurement(server, tmp_path, monkeypatch):
    # The check of the subject has its own tests. Here its 20 calls would seldom get past the kills.
    monkeypatch.setattr("core.collect.life.check_unchanged", lambda *_: None)
    protocol, child = panel("faults", scenarios=3), [0]

    def sit(out, concurrency):
        subject = connect(ModelOptions("openai", "m", server.url))
        return collect_run(RunPlan(protocol, subject, out, Limits(concurrency, retries=1), "2030-01-01"))

    expected, kills = sit(tmp_path / "calm", 1).measurement, 0
    for seed in range(200):
        rng, out, answered, allowed = random.Random(seed), tmp_path / str(seed), [], 12

        def script(call, rng=rng, answered=answered):
            if (chance := rng.random()) < 0.2:
                return rng.choice(list(FAILURES.values()))
            answered.append(call)
            if chance > 0.93:
                with suppress(ProcessLookupError):
                    os.kill(child[0], signal.SIGKILL)
            return by_prompt(call)

        while not list(out.glob("*/measurement.json")):
            concurrency, (wait, go) = rng.choice([1, 4]), os.pipe()
            if not (pid := os.fork()):
                try:
                    os.read(wait, 1)
                    with suppress(UserError):
                        sit(out, concurrency)
                finally:
                    os._exit(0)
            child[0], server.script = pid, script
            os.write(go, b"!")
            if os.waitpid(pid, 0)[1]:
                kills, allowed = kills + 1, allowed + concurrency
                for path in out.glob("*/trials.jsonl"):
                    with path.open("ab") as file:
                        file.write(b'{"torn":'[: rng.randrange(9)])
            os.close(wait)
            os.close(go)
        assert measurement(out) == expected, seed
        assert len(answered) <= allowed, "only calls in flight at a kill are paid twice"
    assert kills > 100
