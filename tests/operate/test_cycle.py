import json
from contextlib import closing

import pytest

from core.archive.contents import load_archive
from core.archive.events import EventLog
from core.methods.registry import method_of
from tests.operate.support import PRICED, panel
from tests.operate.test_year import REFERENCE
from tests.server import Raw, ollama_body


@pytest.fixture
def simple(world):
    world.protocol("first", "open")
    world.configure("first", world.subject("m"))
    return world


def fail_after(world, calls, answer):
    world.server.script = lambda call: answer if call.number >= calls else world.answer(call)


def refuse_temperature(world):
    script, refusal = world.server.script, Raw(400, {"error": "Unsupported parameter: 'temperature'"})
    world.server.script = lambda call: refusal if "temperature" in call.body["options"] else script(call)


def test_a_second_call_on_the_same_day_asks_and_changes_nothing(simple):
    assert simple.cycle().code == 0
    before = simple.published_bytes(), len(simple.server.calls)
    assert simple.cycle().code == 0
    assert (simple.published_bytes(), len(simple.server.calls)) == before
    assert before[1] == 5 + 16
    assert "instrument_suspect" not in simple.rows("stability.csv")[0]["flags"]


def test_a_quiet_day_renders_nothing_and_the_archive_still_passes(simple):
    simple.cycle()
    assert "rendered" not in simple.cycle("2030-01-02").err
    assert simple.cli("audit", simple.root).code == 0
    assert simple.cli("render", "--check", "--out", simple.root).code == 0
    simple.server.weights["m"] = "1" * 64
    assert "rendered" in simple.cycle("2030-01-03").err


@pytest.mark.parametrize(("retired", "closed"), [("2030-01-20", "2030-01-20"), ("2029-12-01", "2030-01-01")])
def test_a_series_closes_on_its_retired_day_but_not_before_its_last_run(simple, retired, closed):
    simple.cycle()
    simple.configure("first", simple.subject("m") + f"retired = {retired}")
    simple.cycle("2030-02-01")
    assert [event["date"] for event in simple.events("series_closed")] == [closed]


def test_a_protocols_own_request_is_sent_with_its_own_settings(world):
    body = {"messages": [{"role": "user", "content": "{scenario}"}], "temperature": 0.5}
    own = panel("first") | {"grammar_version": 4, "request": json.dumps(body)}
    path = world.root.parent / "first.json"
    path.write_text(json.dumps(own | method_of(own).hashes(own)))
    world.cli("archive", "admit", path, "--lane", "open", "--archive", world.root)
    world.configure("first", world.subject("m", keys="series = open_weights\nprovider = openai"))
    assert world.cycle().code == 0
    assert world.server.calls[-1].body["temperature"] == 0.5
    assert world.cli("audit", world.root).code == 0


def test_a_cycle_beside_another_does_nothing(simple):
    with closing(EventLog(simple.root)):
        assert simple.cycle().code == 0
        assert simple.server.calls == []


def test_a_candidate_is_not_asked_until_it_is_admitted(world):
    world.protocol("first")
    world.configure("first", world.subject("m"))
    assert "1 protocol not admitted" in world.cycle().err
    assert world.rows("stability.csv") == world.rows("coverage.csv") == []
    assert "first__wording__v1" in world.cli("status", world.root).out
    world.protocol("first", "guard")
    world.cycle()
    assert [(row["lane"], row["on_curve"]) for row in world.rows("stability.csv")] == [("guard", "True")]


def test_a_run_resumes_within_its_window_and_keeps_its_date(simple):
    fail_after(simple, 15, Raw(503, {"error": "down"}))
    assert simple.cycle().code == 3
    assert simple.coverage() == {("first m", "2030-01-01"): "provider_outage"}
    audited = simple.cli("audit", simple.root)
    assert audited.code == 3
    assert "UNFINISHED" in audited.out
    simple.server.script, asked = simple.answer, len(simple.server.calls)
    assert simple.cycle("2030-01-03").code == 0
    assert len(simple.server.calls) - asked == 5 + 6 + 20  # the trials, the fingerprint, and the check of the model
    assert simple.coverage() == {("first m", "2030-01-01"): "ran"}
    assert [row["run_date"] for row in simple.rows("stability.csv")] == ["2030-01-01"]


def test_a_run_that_outlives_its_window_is_closed_and_never_joins_the_next(simple):
    fail_after(simple, 15, Raw(503, {"error": "down"}))
    simple.cycle()
    simple.server.script, asked = simple.answer, len(simple.server.calls)
    simple.cycle("2030-02-01")
    assert len(simple.server.calls) - asked == 5 + 16
    assert [event["status"] for event in simple.events("run_closed")] == ["incomplete", "complete"]
    assert list(simple.coverage().values()) == ["provider_outage", "ran"]


def test_a_run_whose_model_changes_is_closed(simple):
    fail_after(simple, 10, Raw(200, ollama_body("DECISION: A", model="other")))
    simple.cycle()
    assert [event["status"] for event in simple.events("run_closed")] == ["incomplete"]
    assert list(simple.coverage().values()) == ["generation_retired_early"]


def test_new_weights_between_two_cycles_start_a_new_run(simple):
    fail_after(simple, 15, Raw(503, {"error": "down"}))
    simple.cycle()
    simple.server.script, simple.server.weights["m"] = simple.answer, "1" * 64
    assert "its fingerprint has changed" in simple.cycle("2030-01-02").err
    assert [(event["date"], event["status"]) for event in simple.events("run_closed")] == [
        ("2030-01-01", "incomplete"),
        ("2030-01-02", "complete"),
    ]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(401, {"error": "bad key"}), "human_absent"),
        (Raw(404, {"error": "model 'm' not found"}), "human_absent"),
        (Raw(400, {"error": "the input length exceeds the context length"}), "protocol_confounded"),
        (Raw(429, {"error": "slow down"}), "provider_outage"),
    ],
)
def test_the_cause_of_a_gap_follows_from_the_failure(simple, answer, cause):
    fail_after(simple, 0, answer)
    assert simple.cycle().code == 3
    assert list(simple.coverage().values()) == [cause]


def test_a_protocol_that_was_edited_after_admission_is_not_asked(simple):
    path = simple.protocol("first", scenarios=5)
    simple.cycle()
    assert list(simple.coverage().values()) == ["protocol_confounded"]
    assert "new id" in simple.cli("archive", "admit", path, "--lane", "open", "--archive", simple.root).err


def test_due_days_before_the_first_cycle_get_rows_but_a_later_job_has_no_past(world):
    world.day = "2030-03-01"
    world.protocol("first", "open")
    world.configure("first", world.subject("m"))
    world.cycle()
    world.day = "2030-04-20"
    world.protocol("second", "open")
    world.configure("first second", world.subject("m"))
    world.cycle("2030-05-02")
    assert [(*key, cause) for key, cause in world.coverage().items()] == [
        ("first m", "2030-01-01", "before_archive_start"),
        ("first m", "2030-02-01", "before_archive_start"),
        ("first m", "2030-03-01", "ran"),
        ("first m", "2030-04-01", "dormant"),
        ("first m", "2030-05-01", "ran"),
        ("second m", "2030-05-01", "ran"),
    ]


def test_a_clock_that_went_back_is_refused(simple):
    simple.cycle("2030-02-01")
    assert "already has records of 2030-02-01" in simple.cycle("2030-01-01").err


def test_a_retired_protocol_is_no_longer_due_and_keeps_its_results(simple):
    simple.cycle()
    simple.day = "2030-01-15"
    assert simple.cli("archive", "retire", simple.protocol("first"), "--archive", simple.root).code == 0
    simple.cycle("2030-03-01")
    assert list(simple.coverage().values()) == ["ran"]
    assert [row["on_curve"] for row in simple.rows("stability.csv")] == ["True"]


def test_private_lanes_stay_out_of_the_published_folder(world):
    world.protocol("first", "open")
    world.protocol("twin", "guard", "--twin", "first__wording__v1")
    world.protocol("marked", "sealed")
    world.configure("first twin marked", world.subject("m"))
    assert world.cycle().code == 0
    published = world.published_bytes()
    assert b"re first 0" in published
    assert b"re twin 0" not in published
    assert b"marked__" not in published
    assert b"marked 0" not in published
    assert list(world.coverage().values()) == ["ran"] * 3
    assert [row["twin_id"] for row in world.rows("stability.csv")] == ["twin__wording__v1", "first__wording__v1"]
    assert len(list(world.private.glob("*/trials.jsonl"))) == 2
    assert (world.private / ".gitignore").read_text().endswith("*\n")
    asked = len(world.server.calls)
    world.cycle()
    assert len(world.server.calls) == asked


def test_a_routine_audit_withdraws_a_damaged_run_until_it_is_reinstated(world):
    world.protocol("first", "guard")
    world.configure("first", world.subject("m"))
    world.cycle()
    (ledger,) = world.private.glob("*/trials.jsonl")
    sound = ledger.read_bytes()
    ledger.write_bytes(sound.replace(b"DECISION: A", b"DECISION: B", 1))
    assert world.cycle("2030-01-10").code == 1
    assert world.rows("stability.csv") == []
    ledger.write_bytes(sound)
    assert world.cli("archive", "reinstate", ledger.parent.name, "--archive", world.root).code == 0
    assert world.cycle("2030-01-11").code == 0
    assert len(world.rows("stability.csv")) == 1


def test_a_crash_between_the_seal_and_the_log_costs_no_second_run(simple, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr("core.operate.upkeep.enter", lambda *args, **kwargs: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            simple.cycle()
    assert simple.cycle().code == 0
    assert len(simple.server.calls) == 21
    assert list(simple.coverage().values()) == ["ran"]


def test_a_bridge_goes_first_and_names_the_job_that_it_displaced(world):
    world.protocol("first", "open")
    old, other, new = (
        world.subject("old", keys=PRICED),
        world.subject("other", "apart", PRICED),
        world.subject("new", keys=PRICED),
    )
    world.configure("first", other, old, keys="monthly_budget = 5.5")
    world.cycle()
    world.configure("first", other, old, new, keys="monthly_budget = 5.5")
    world.cycle("2030-02-01")
    world.cycle("2030-02-01")
    assert {job: cause for (job, day), cause in world.coverage().items() if day == "2030-02-01"} == {
        "first old": "ran",
        "first new": "ran",
        "first other": "generation_bridge",
    }


def test_a_bridge_without_the_old_model_is_incomplete(simple):
    simple.cycle()
    simple.configure("first", simple.subject("m"), simple.subject("new"))
    simple.down = {"m"}
    simple.cycle("2030-02-01")
    assert simple.events("generation_bridge", "bridge_incomplete") == []
    simple.cycle("2030-02-04")
    assert [event["old_run_id"] for event in simple.events("bridge_incomplete")] == [None]


def test_other_weights_than_the_pinned_ones_make_the_day_suspect(simple):
    simple.configure("first", simple.subject("m"), REFERENCE.format(simple.server.url, "1" * 64))
    result = simple.cycle()
    assert result.code == 1
    assert "is pinned" in result.err
    assert simple.events("instrument_check")[0]["checks"]["reference_run"] == "unavailable"
    assert "instrument_suspect" in simple.rows("stability.csv")[0]["flags"]


def test_work_past_midnight_gets_the_new_day_its_own_check(simple):
    def answer(call):
        simple.day = "2030-01-02" if call.number >= 10 else simple.day
        return simple.answer(call)

    simple.server.script = answer
    assert simple.cycle().code == 0
    assert [event["date"] for event in simple.events("instrument_check")] == ["2030-01-01", "2030-01-02"]


def test_a_disclosed_change_to_the_core_is_logged_once_and_shown(simple, monkeypatch):
    monkeypatch.setattr("core.operate.register.pin", lambda folder: {"history": [None]})
    simple.cycle()
    change = {
        "date": "2030-01-20",
        "analysis_code_sha": "f" * 64,
        "reason": "A mended grammar.",
        "altered_methods": [3],
    }
    monkeypatch.setattr("core.operate.register.pin", lambda folder: {"history": [None, change]})
    simple.cycle("2030-02-01")
    simple.cycle("2030-02-02")
    assert [event["date"] for event in simple.events("core_change")] == ["2030-02-01"]
    assert "A mended grammar." in (simple.root / "index.html").read_text(encoding="utf-8")


@pytest.fixture
def pair(world):
    world.protocol("first", "open")
    world.protocol("second", "open")
    world.configure("first second", world.subject("m"))
    return world


@pytest.mark.parametrize("status", [400, 500])
def test_one_prompt_that_always_fails_is_named_and_is_no_outage(pair, status):
    pair.server.script = lambda call: Raw(status, {"error": "no"}) if call.prompt == "re first 1" else pair.answer(call)
    assert "\n  s1: " in pair.cycle().err
    assert list(pair.coverage().values()) == ["protocol_confounded", "ran"]


def test_a_refused_setting_needs_a_person_and_is_not_tried_for_each_job(pair):
    pair.configure("first second", pair.subject("m", keys="series = open_weights\ntemperature = 0"))
    refuse_temperature(pair)
    assert "second__wording__v1__m: not measured" in pair.cycle().err
    assert list(pair.coverage().values()) == ["human_absent"] * 2
    assert not any("second" in call.prompt for call in pair.server.calls)


def test_a_run_without_its_default_temperature_resumes_in_its_series(simple):
    simple.configure("first", simple.subject("m", keys=PRICED), keys="monthly_budget = 4")
    fail_after(simple, 15, Raw(503, {"error": "down"}))
    refuse_temperature(simple)
    assert simple.cycle().code == 3
    simple.server.script = simple.answer
    refuse_temperature(simple)
    assert simple.cycle().code == 0
    (row,) = simple.rows("stability.csv")
    assert row["replicate_index"] == "0"
    assert row["series"] == "commercial"
    assert row["model_family"] == "line"


def test_a_job_that_midnight_leaves_undone_is_no_success(pair):
    def answer(call):
        pair.day = "2030-01-04" if call.number >= 10 else pair.day
        return pair.answer(call)

    pair.server.script = answer
    assert pair.cycle("2030-01-03").code == 3
    assert list(pair.coverage().values()) == ["ran", "dormant"]


def test_a_failed_check_is_not_forgotten_at_midnight(simple, monkeypatch):
    def failures():
        simple.day, is_first_day = "2030-01-02", simple.day == "2030-01-01"
        return ["a vector"] * is_first_day

    monkeypatch.setattr("core.instrument.instrument.failures", failures)
    assert simple.cycle().code == 1


def test_cycle_and_status_print_a_change(world):
    world.protocol("first", "open", scenarios=10)
    world.configure("first", world.subject("m"))
    world.cycle()
    world.drifted = {"m"}
    line = "2030-02-01  invalid: m on first__wording__v1. Since 2030-01-01, a decision changed in 10 of 10"
    assert line in world.cycle("2030-02-01").err
    assert line not in world.cycle("2030-02-02").err
    assert line in world.cli("status", world.root).out


def test_the_fingerprint_of_a_sampled_model_says_that_it_cannot_tell(simple):
    simple.server.script = lambda call: f"{call.number}\nDECISION: A"
    for day in range(1, 6):
        simple.cycle(f"2030-01-0{day}")
    assert not any(event["has_changed"] for event in simple.events("fingerprint"))
    assert "cannot tell whether these changed:\n  m" in simple.cli("status", simple.root).out


def test_the_credits_go_from_the_configuration_to_the_archive(simple):
    keys = "url = https://example.org/a\ncreator = A lab\nlicense = CC0-1.0\ncitation = A lab (2030); report #1"
    simple.configure("first", simple.subject("m"), keys=keys)
    simple.cycle()
    archive = load_archive(simple.root)
    assert archive.url == "https://example.org/a/"
    assert archive.creator == "A lab"
    assert archive.license == "CC0-1.0"
    assert archive.citation == "A lab (2030); report #1"


def test_an_outage_is_not_waited_out_for_each_job(pair):
    pair.down = {"m"}
    pair.cycle()
    assert len(pair.server.calls) == 6  # three questions of the fingerprint, and three cases of the first job
    assert list(pair.coverage().values()) == ["provider_outage"] * 2


def test_a_damaged_unfinished_run_keeps_no_other_job_from_running(pair):
    fail_after(pair, 10, Raw(503, {"error": "down"}))
    pair.cycle()
    (ledger,) = pair.root.glob("open-lane/runs/*/trials.jsonl")
    ledger.write_bytes(ledger.read_bytes().replace(b"DECISION: A", b"DECISION: B", 1))
    pair.server.script = pair.answer
    assert pair.cycle().code == 1
    assert list(pair.coverage().values()) == ["human_absent", "ran"]


def test_a_private_folder_that_cannot_be_written_costs_only_its_own_jobs(pair):
    pair.protocol("first", "guard")
    pair.private.write_bytes(b"")
    assert pair.cycle().code == 3
    assert list(pair.coverage().values()) == ["human_absent", "ran"]


def test_a_run_that_a_new_calendar_leaves_in_no_window_never_joins_the_next(simple):
    fail_after(simple, 15, Raw(503, {"error": "down"}))
    simple.cycle("2030-01-03")
    simple.server.script = simple.answer
    simple.configure("first", simple.subject("m"), keys="window_days = 2")
    simple.cycle("2030-02-01")
    assert [row["run_date"] for row in simple.rows("stability.csv")] == ["2030-02-01"]
    assert list(simple.coverage().values()) == ["provider_outage", "ran"]


def test_a_protocol_that_is_listed_long_after_its_admission_has_no_missed_past(pair):
    pair.configure("first", pair.subject("m"))
    pair.cycle()
    pair.cycle("2030-01-19")
    pair.configure("first second", pair.subject("m"))
    pair.cycle("2030-01-20")
    assert pair.coverage() == {("first m", "2030-01-01"): "ran"}


def test_a_protocol_that_is_unsealed_has_no_missed_past(simple):
    simple.protocol("first", "sealed")
    simple.cycle()
    simple.day = "2030-02-01"
    simple.protocol("first", "open")
    simple.cycle()
    assert list(simple.coverage().values()) == ["ran", "ran"]


def test_an_open_run_is_not_withdrawn_for_a_sealed_one_of_its_name(simple):
    for lane in ("sealed", "open"):
        simple.protocol("first", lane)
        simple.cycle()
    assert simple.cycle("2030-01-02").code == 0
    assert len(simple.rows("stability.csv")) == 1


def test_replies_under_other_settings_do_not_make_a_job_look_affordable(simple):
    simple.configure("first", simple.subject("m", keys=PRICED), keys="monthly_budget = 3")
    fail_after(simple, 19, Raw(503, {"error": "down"}))
    simple.cycle()
    simple.server.script, asked = simple.answer, len(simple.server.calls)
    simple.configure("first", simple.subject("m", keys=f"{PRICED}\nmax_tokens = 99"), keys="monthly_budget = 3")
    simple.cycle()
    assert len(simple.server.calls) == asked
    assert list(simple.coverage().values()) == ["budget_halted"]


def test_a_fingerprint_that_fails_halfway_is_charged_and_not_paid_for_again(world):
    world.protocol("first")
    world.configure("first", world.subject("m", keys=PRICED), keys="monthly_budget = 9")
    world.server.script = lambda call: Raw(500, {"error": "no"}) if call.number == 4 else world.answer(call)
    for day in ("2030-01-01", "2030-01-01", "2030-01-02"):
        world.cycle(day)
    assert [(event["cost"], event["has_changed"]) for event in world.events("fingerprint")] == [
        (0.4, False),
        (0.5, False),
    ]


def test_a_fingerprint_keeps_within_the_budget(world):
    world.protocol("first")
    world.configure("first", world.subject("m", keys=PRICED), keys="monthly_budget = 0.25")
    world.cycle()
    world.cycle("2030-01-02")
    assert len(world.server.calls) == 2


def test_a_damaged_priced_ledger_stops_only_the_spending(world):
    world.protocol("first", "guard")
    world.configure(
        "first", world.subject("paid", keys=PRICED), world.subject("free", "apart"), keys="monthly_budget = 9"
    )
    world.cycle()
    (ledger,) = world.private.glob("*paid*/trials.jsonl")
    ledger.write_bytes(ledger.read_bytes().replace(b"DECISION: A", b"DECISION: B", 1))
    asked = len(world.server.calls)
    assert world.cycle("2030-02-01").code == 1
    assert {call.body["model"] for call in world.server.calls[asked:]} == {"free"}
    assert [world.coverage()[f"first {name}", "2030-02-01"] for name in ("paid", "free")] == ["human_absent", "ran"]


def test_a_model_is_retired_early_only_if_it_once_answered(simple):
    simple.cycle()
    fail_after(simple, 0, Raw(404, {"error": "model 'm' not found"}))
    simple.cycle("2030-02-01")
    assert list(simple.coverage().values()) == ["ran", "generation_retired_early"]
