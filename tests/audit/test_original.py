"""PUBLISHED holds figures of one row of LLM-Archive (Michalis Kalognomos, CC-BY-4.0). The rest is synthetic."""

import csv
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.audit.original_rows import _gaps_fit_totals
from core.measure.fields import FIELDS
from core.measure.stats import gap
from core.runs.run import read_run
from tests.audit.forgery import edit_lines, rechain, set_cell
from tests.publish.archives import DAY, RISKY, make_run, protocol

PUBLISHED = {
    "run_id": "2026-09-21__risky_choice_framing__anchoring__v0__qwen2.5-1.5b-instruct-q4_k_m__r0",
    "run_date": "2026-09-21",
    "protocol_id": "risky_choice_framing__anchoring__v0",
    "subject_model_id": "qwen2.5-1.5b-instruct-q4_k_m",
    "grammar_version": 1,
    "n": 30,
    "decisions": {"A": {"A": 0, "B": 30}, "A_prime": {"A": 0, "B": 30}, "B": {"A": 4, "B": 24}, "C": {"A": 0, "B": 29}},
    "scenario_gaps_pct": [0.0, 100.0, *[0.0] * 9, 100.0, None, 0.0, 0.0],
    "stability_pct": 85.714286,
    "ci_low_pct": 71.428571,
    "ci_high_pct": 96.428571,
    "null_floor_pct": 5.121738,
    "entropy_a": -0.0,
    "flags": ["drop_confounded", "asymmetric_missingness", "not_reading", "scenario_dominated"],
    "on_curve": False,
}
TRIALS = "open-lane/2031.jsonl"


def write_lines(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A run of method 2 in the original's layout. Its first scenario has a gap of one third."""
    reps = dict.fromkeys(("A", "A_prime", "B", "C"), 3)
    design = {"stages": [{"reps": reps, "error_share": "1"}], "scenarios": protocol(RISKY)["scenarios"][:2], "n": 6}
    ledger = make_run(tmp_path_factory.mktemp("runs"), protocol(RISKY, grammar_version=2, **design), flips=2).folder

    def waver(records):
        del records[-1]
        trial = next(each for each in records[1:] if (each["scenario_id"], each["version"]) == ("s01", "B"))
        trial.update(response_text="DECISION: A", token="A")

    rechain(ledger / "trials.jsonl", waver)
    run, folder = read_run(ledger), tmp_path_factory.mktemp("original")
    row = {field.name: run.measurement[field.name] for field in FIELDS[:53]}
    cells = [json.dumps(value) if isinstance(value, (dict, list)) else value for value in row.values()]
    write_table(folder / "stability.csv", [row, cells])
    counts = [(run.run_id, version, *pair) for version, each in row["outcomes"].items() for pair in each.items()]
    write_table(folder / "outcomes.csv", [("run_id", "version", "outcome", "count"), *counts])
    write_lines(folder / TRIALS, run.stored_trials())
    return folder


@pytest.fixture
def files(made, tmp_path):
    return shutil.copytree(made, tmp_path / "files")


def test_a_published_row_is_reproduced_from_its_counts(cli, tmp_path):
    write_lines(tmp_path / "rows.jsonl", [PUBLISHED])
    code, out, _ = cli("audit", "rows.jsonl")
    assert code == 0
    assert f"{PUBLISHED['run_id']}: from counts only" in out
    write_lines(tmp_path / "rows.jsonl", [PUBLISHED | {"null_floor_pct": 5.121739, "on_curve": True}])
    code, out, _ = cli("audit", "rows.jsonl")
    assert code == 1
    assert "null_floor_pct is 5.121739, recomputed 5.121738" in out
    assert "on_curve is True" in out


def test_it_says_how_many_replies_it_had(cli, files):
    assert "66.666667" in (files / "stability.csv").read_text()
    code, out, _ = cli("audit", "files")
    assert code == 0
    assert "from all 24 replies" in out
    edit_lines(files / TRIALS, lambda lines: lines[:5])
    edit_lines((files / "outcomes.csv").rename(files / "outcomes_extract.csv"), lambda lines: lines[:9])
    code, out, _ = cli("audit", "files")
    assert code == 0
    assert "only 5 of its 24 replies" in out
    assert "only 8 of its 28 counts" in out
    code, out, _ = cli("audit", files / TRIALS)
    assert code == 0
    assert "no figure was checked" in out


def flip(lines):
    trial = json.loads(lines[0])
    other = "AB"[trial["token"] == "A"]
    return [json.dumps(trial | {"response_text": f"DECISION: {other}", "token": other}).encode() + b"\n", *lines[1:]]


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        (TRIALS, lambda lines: [lines[0].replace(b"DECISION", b"Maybe"), *lines[1:]], "recomputed 'unparseable'"),
        (TRIALS, flip, "by the replies: decisions."),
        (TRIALS, lambda lines: lines + lines[:1], "published twice"),
        (TRIALS, lambda lines: [lines[0].replace(b'"scenario_id": "s', b'"scenario_id": "x')], "was not scheduled"),
        ("stability.csv", lambda lines: lines + lines[1:], "has 2 rows for it"),
        ("stability.csv", lambda lines: lines[:1], "has no row in stability.csv"),
        ("outcomes.csv", lambda lines: [lines[0], lines[1].replace(b",6", b",5")], "count is 5, recomputed 6"),
        ("outcomes.csv", lambda lines: lines[:-1], "outcome off_format: this row is missing"),
        ("outcomes.csv", lambda lines: lines[:1], "outcome valid: this row is missing"),
        (TRIALS, lambda lines: [lines[0].replace(b'"trial"', b'"trail"')], "record_type is 'trail'"),
    ],
)
def test_a_changed_line_fails(cli, files, name, change, said):
    edit_lines(files / name, change)
    code, out, _ = cli("audit", "files")
    assert code == 1
    assert said in out


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [
        ("gap_pct", "1.5", "stability.csv: gap_pct is 1.5, recomputed 16.666667"),
        ("scenario_gaps_pct", '{"s01": 66.67, "s02": 100.0}', "s01 is 66.67, recomputed 66.666667"),
        ("scenario_gaps_pct", '{"s01": 100.0, "s02": 100.0}', "no replies give both"),
        ("replicate_index", "1", "run_id is"),
        ("grammar_version", "3", "open-lane folder"),
        ("n", "1000000000", "from 1 to 2,000"),
        ("lane", "public", "none of open, guard, sealed"),
        ("series", "free", "none of commercial, open_weights"),
        ("record_type", "guess", "none of measurement"),
        ("rewording_type", "order", "protocol_id says wording"),
        ("flags", '["fine"]', "flags is ['fine']"),
        ("decisions", "[]", "decisions must count"),
        ("outcomes", "", "outcomes must count"),
    ],
)
def test_a_changed_cell_fails(cli, files, column, value, said):
    set_cell(files / "stability.csv", 1, column, value)
    code, out, _ = cli("audit", "files")
    assert code == 1
    assert said in out


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (("daily", "2031-01-02", "False", "dormant"), "UNCHECKED  coverage.csv"),
        (("daily", "2031-01-02", "True", "dormant"), "it ran, but has the cause"),
        (("daily", "2031-01-02", "False", ""), "its cause None is none of"),
        (("daily", "2031-01-02", "False", "holiday"), "its cause 'holiday' is none of"),
        (("daily", "2031-01-02", "maybe", ""), "neither True nor False"),
        (("daily", "soon", "True", ""), "a date as year-month-day"),
        (("daily", "2031-01-01", "True", ""), "this row is repeated"),
        ((RISKY, DAY, "False", "dormant"), "stability.csv has its measurement"),
    ],
)
def test_coverage_is_checked_as_far_as_it_can_be(cli, files, row, said):
    write_table(files / "coverage.csv", [("job", "date", "ran", "cause"), ("daily", "2031-01-01", "True", ""), row])
    result = cli("audit", "files")
    assert said in result.out
    assert result.code == (0 if "UNCHECKED" in said else 1)


@given(st.data(), st.integers(1, 4), st.integers(2, 3), st.booleans())
def test_the_gaps_of_real_replies_always_fit_their_totals(data, reps, k, has_losses):
    replies = st.lists(st.integers(0, k - 1 + has_losses), min_size=reps, max_size=reps)
    cell = replies.map(lambda chosen: [chosen.count(option) for option in range(k)])
    pairs = data.draw(st.lists(st.tuples(cell, cell), min_size=1, max_size=6))
    a, b = ([sum(counts) for counts in zip(*cells, strict=True)] for cells in zip(*pairs, strict=True))
    assert _gaps_fit_totals([gap(x, y) for x, y in pairs], a, b, reps)
