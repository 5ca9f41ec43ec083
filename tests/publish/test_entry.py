import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.archive.contents import load_archive
from core.archive.coverage import Coverage
from core.archive.entry import counts_of, enter, list_unfinished, open_folder, summary
from core.archive.events import read_events
from core.common.errors import UserError
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.runs.recheck import differences
from core.runs.run import read_run
from core.runs.writer import RunWriter
from tests.publish.archives import DAY, add, event, files_of, forged, log_of, make_run, protocol, status


@pytest.fixture
def root(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


def reasons(root):
    return [run.reason for run in load_archive(root).left_out]


def test_an_open_run_enters_once_with_only_its_own_files(root, runs):
    run = make_run(runs)
    (run.folder / "notes.txt").write_text("mine")
    add(root, run, run, read_run(run.folder))
    assert [found["chain_head"] for found in read_events(root)] == [run.head]
    assert sorted(files_of(open_folder(root, run.run_id))) == ["measurement.json", "trials.jsonl"]
    assert [entry.measurement for entry in load_archive(root).published] == [run.measurement]


@pytest.mark.parametrize("copied", [["measurement.json"], ["measurement.json", "trials.jsonl"]])
def test_entering_again_mends_a_crash(root, runs, copied):
    run = make_run(runs)
    open_folder(root, run.run_id).mkdir(parents=True)
    for name in copied:
        shutil.copy(run.folder / name, open_folder(root, run.run_id))
    add(root, run)
    assert len(load_archive(root).published) == 1


@pytest.mark.parametrize(("lane", "model"), [("open", "tiny"), ("guard", "tiny"), ("open", "TINY")])
def test_two_runs_cannot_share_a_name(root, tmp_path, lane, model):
    add(root, make_run(tmp_path / "one"))
    before = files_of(root)
    with pytest.raises(UserError, match="different run called"):
        add(root, make_run(tmp_path / "two", protocol(lane=lane), model=model, flips=0))
    assert files_of(root) == before


@pytest.mark.parametrize("lane", ["guard", "sealed"])
def test_a_private_run_in_the_published_folder_is_refused(root, lane):
    with pytest.raises(UserError, match="Move it out"):
        add(root, make_run(root / "open-lane/runs", protocol(lane=lane)))


def test_a_name_cannot_lead_out_of_the_archive(root, runs):
    run = forged(make_run(runs), lambda record: record.update(run_id="../../elsewhere"))
    with pytest.raises(UserError, match="not a run's name"):
        add(root, run)


@settings(max_examples=8)
@given(order=st.permutations(range(15)), flips=st.integers(0, 15), method=st.sampled_from([2, 3]), swap=st.booleans())
def test_a_summary_read_back_gives_the_figures_of_its_run(tmp_path_factory, order, flips, method, swap):
    base = protocol()
    scenarios, options = [base["scenarios"][number] for number in order], base["options"][:: -1 if swap else 1]
    panel = protocol(scenarios=scenarios, options=options, grammar_version=method, lane="guard")
    run = make_run(tmp_path_factory.mktemp("runs"), panel, flips=flips)
    stored = json.loads(json.dumps(summary(run), sort_keys=True))
    own, counted = run.measurement, counts_of(stored).result(stored["facts"])
    assert {name for name in own if own[name] != counted[name]} <= {"options", "decisions", "scenario_gaps_pct"}
    assert list(own["scenario_gaps_pct"].values()) == list(counted["scenario_gaps_pct"].values())


@pytest.mark.parametrize("lane", ["open", "guard", "sealed"])
def test_what_is_never_a_measurement(root, runs, lane):
    panel = protocol(lane=lane)
    with_seal = RunWriter(make_run(runs, panel, model="cut", calls=5).folder)
    with_seal.seal("Its window passed.")
    with_seal.close()
    add(
        root,
        make_run(runs, panel, model="late", dated="2030-01-01"),
        make_run(runs, load_bundled(PRACTICE_ID) | {"lane": lane}),
        with_seal.run,
        make_run(runs, panel, model="named-like-a-model", provider="fake"),
    )
    archive = load_archive(root)
    assert archive.published == []
    assert archive.sealed_count == 0
    assert reasons(root) == ([] if lane == "sealed" else ["backdated", "practice", "incomplete", "fake"])


def test_an_unfinished_run_is_listed_and_can_still_enter(root, runs):
    run = make_run(runs, calls=5)
    with log_of(root) as log:
        list_unfinished(log, run)
        list_unfinished(log, run)
        with pytest.raises(UserError, match="not finished"):
            enter(log, run)
    assert reasons(root) == ["incomplete"]
    add(root, make_run(runs))
    assert reasons(root) == []
    assert len(load_archive(root).published) == 1


def on_first_trial(**changes):
    return lambda record: record.update(changes) if record.get("index") == 0 else None


FORGERIES = {
    "outcome is 'valid', recomputed 'unparseable'": on_first_trial(response_text="I cannot say."),
    "prompt_sha256 is 'x'": on_first_trial(prompt_sha256="x"),
    "not well formed": on_first_trial(response_text=7),
    "seal: measurement_sha256": lambda record: "trials" in record and record.update(measurement_sha256="0"),
    "protocol: protocol_sha256": lambda record: "protocol" in record and record["protocol"].update(tolerance_pct=90),
    "header: run_id": lambda record: "protocol" in record and record.update(replicate_index=4),
}


@pytest.mark.parametrize("lane", ["open", "guard"])
@pytest.mark.parametrize("expected", FORGERIES)
def test_a_run_that_disagrees_with_its_replies_is_withheld(root, runs, lane, expected):
    run = forged(make_run(runs, protocol(lane=lane)), FORGERIES[expected])
    assert expected in "\n".join(differences(run))
    add(root, run)
    assert load_archive(root).published == []
    assert reasons(root) == ["disagrees"]


@pytest.mark.parametrize(
    ("name", "damage", "expected"),
    [
        (
            "measurement.json",
            lambda old: old.replace(b'"shift_pct": 20.0', b'"shift_pct": 2.0'),
            "2.0, recomputed 20.0",
        ),
        ("measurement.json", lambda old: old[:50], "not valid JSON"),
        ("trials.jsonl", lambda old: old.replace(b"synthetic", b"authentic", 1), "line 2 is damaged"),
        ("trials.jsonl", lambda old: old[:-10], "after 122 records"),
        ("trials.jsonl", None, "is missing"),
    ],
)
def test_damage_after_entry_withholds_that_run_only(root, runs, name, damage, expected):
    run = make_run(runs)
    add(root, run, make_run(runs, model="other"))
    path = open_folder(root, run.run_id) / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    archive = load_archive(root)
    assert expected in archive.left_out[0].differences[0]
    assert [entry.measurement["subject_model_id"] for entry in archive.published] == ["other"]


def test_only_an_event_admits_and_retiring_spares_earlier_runs(root, runs):
    def on_curve():
        return [entry.measurement["on_curve"] for entry in load_archive(root).published]

    panel = protocol(status="admitted")
    add(root, make_run(runs, panel), status(protocol(tolerance_pct=20)))
    assert on_curve() == [False]
    add(root, status(panel))
    assert on_curve() == [True]
    add(root, status(panel, "retired"), make_run(runs, panel))
    assert on_curve() == [True, False]


@pytest.mark.parametrize("lane", ["open", "guard"])
def test_a_failed_check_marks_each_run_with_a_reply_from_that_day(root, runs, lane):
    panel, next_day = protocol(lane=lane), "2031-01-07"
    make_run(runs, panel, model="overnight", calls=5)
    add(root, status(panel), make_run(runs, panel, model="overnight", day=next_day), make_run(runs, panel))
    add(root, *(event("instrument_check", next_day, passed=passed, checks={}) for passed in (False, True)))
    measurements = [entry.measurement for entry in load_archive(root).published]
    assert [("instrument_suspect" in m["flags"], m["on_curve"]) for m in measurements] == [(True, False), (False, True)]


def test_a_review_withdraws_and_a_complete_run_fills_its_gap(root, runs):
    run = make_run(runs)
    add(root, *(event("coverage_gap", job=job, cause="provider_outage") for job in "ba"))
    with log_of(root) as log:
        enter(log, run, job="a", due_date=DAY)
    add(root, event("needs_review", run_id=run.run_id, reason="Wrong weights."))
    archive = load_archive(root)
    assert archive.coverage == [Coverage("a", DAY, True, None), Coverage("b", DAY, False, "provider_outage")]
    assert archive.published == []
    assert archive.left_out[0].remark == "Wrong weights."
    add(root, event("needs_review", run_id=run.run_id, reason=None))
    assert reasons(root) == []


def test_a_comparison_point_is_never_on_a_curve(root, runs):
    run = make_run(runs, protocol(status="admitted"))
    add(root, status(run.protocol), event("comparison_point", chain_head=run.head, summary=summary(run)))
    archive = load_archive(root)
    (point,) = archive.comparison_points
    assert archive.published == []
    assert point["shift_pct"] == 20
    assert point["on_curve"] is False
