import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from core.measure.fields import FIELDS
from tests.runs.support import ledger, measurement, records

ROOT = Path(__file__).parents[2]


def test_the_script_works_from_any_folder_and_never_overwrites(tmp_path):
    command = [sys.executable, ROOT / "guide/sample/llm_archive_sample.py", "--fake"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "#" * 80 + "\n" in done.stderr
    lines = done.stdout.splitlines()
    assert lines[0].startswith("Shifted: ")
    assert "4 of 10 scenarios moved (original -> rewording)" in lines
    assert "synthetic" in done.stdout
    assert list(measurement(tmp_path / "sample_results")) == [field.name for field in FIELDS]
    first = ledger(tmp_path / "sample_results")
    saved = first.read_bytes()
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert sorted(path.name[-2:] for path in (tmp_path / "sample_results").glob("*__r*")) == ["r0", "r1"]
    assert first.read_bytes() == saved


def test_the_order_is_fixed_by_protocol_day_and_model(cli):
    def order(out, *flags, date="2030-01-01"):
        cli("sample", "--fake", "--out", out, "--date", date, *flags)
        return [(trial["scenario_id"], trial["version"], trial["rep"]) for trial in records("trial", out)]

    assert order("a") == order("b")
    assert order("c", date="2030-01-02") != order("d") != order("e", "--name", "other")


def test_scoring_a_ledger_gives_its_own_figures(cli):
    result = cli("run", "practice__wording__v101", "--fake", "--name", "org/model:1b", "--until-decided", "--json")
    own, scored = json.loads(result.out), json.loads(cli("score", ledger(), "--json").out)
    for name in ("run_id", "subject_model_id", "ci_low_pct", "alpha", "verdict", "control_pct", "tolerance_pct"):
        assert scored[name] == own[name], name


def test_only_the_checked_trials_of_a_ledger_are_scored(cli):
    Path("app.py").write_text("def ask(text):\n    return 'AB'[len(text) % 2]\n")
    command = "run", "practice__wording__v101", "--function", "app.py:ask"
    cli(*command, "--max-calls", 60)
    own = json.loads(cli(*command, "--resume", "--json").out)
    assert records("probe")
    Path("copy.jsonl").write_text(ledger().read_text("utf-8") + json.dumps(records("trial")[0]), "utf-8")
    scored = json.loads(cli("score", "copy.jsonl", "--json").out)
    assert (scored["run_id"], scored["outcomes"]) == (own["run_id"], own["outcomes"])


def replies(**changes):
    lines = [
        {"scenario_id": number, "version": version, "response_text": f"DECISION: {'no' if version == 'C' else 'yes'}"}
        for number in range(30)
        for version in ("A", "A_prime", "B", "C")
    ]
    lines[2] |= changes
    return "".join(json.dumps(line) + "\n" for line in lines)


def score(cli, text, *flags):
    Path("replies.jsonl").write_bytes(text.encode())
    return cli("score", "replies.jsonl", "--options", "yes, no", *flags)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("A_prime", "a'").rstrip(),
        lambda text: "".join(reversed(text.splitlines(keepends=True))),
        lambda text: text.replace('{"', '{"note": "up\u2028down", "'),
    ],
)
def test_a_file_of_replies_scores_alike_however_it_was_saved(cli, change):
    clean = score(cli, replies(), "--json")
    assert json.loads(clean.out)["verdict"] == "stable"
    assert score(cli, change(replies()), "--json") == clean


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({"stop_reason": "length"}, "truncated"),
        ({"error": "filter"}, "blocked_upstream"),
        ({"response_text": None}, "off_format"),
    ],
)
def test_a_lost_reply_in_a_file_is_not_an_answer(cli, change, outcome):
    assert json.loads(score(cli, replies(**change), "--json").out)["outcomes"]["B"][outcome] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (replies(version="D"), "line 3: version is 'D'"),
        (replies(control_answer="maybe"), "line 3: control_answer"),
        (replies(response_text=5), "line 3: response_text"),
        (replies().replace("response_text", "reply"), "line 1 needs scenario_id, version and response_text"),
        (replies() + '{"a":' * 100_000, "line 121 is nested too deeply"),
        (replies(run_id="alone"), "in alone, no scenario has replies to both"),
        ("\n", "holds no replies"),
    ],
    ids=range(7),
)
def test_a_bad_file_of_replies_is_refused_with_its_cause(cli, text, cause):
    result = score(cli, text)
    assert result.code == 2
    assert result.out == ""
    assert cause in result.err


@pytest.mark.skipif("LLM_ARCHIVE_REAL_MODEL" not in os.environ, reason="opt-in: guide/development.md")
def test_a_real_model_gives_replies_that_can_be_read(cli):
    """The variable holds the flags that choose the model."""
    result = cli("sample", *os.environ["LLM_ARCHIVE_REAL_MODEL"].split())
    assert re.match("Stable|Shifted|Invalid|Inconclusive", result.out), result.err
    assert sum(measurement("sample_results")["n_valid"].values()) >= 0.95 * 80


@pytest.mark.slow
def test_scoring_the_published_trials_gives_the_published_figures(cli):
    scored = map(json.loads, cli("score", min(ROOT.glob("open-lane/2*.jsonl")), "--json").out.splitlines())
    with (ROOT / "stability.csv").open(encoding="utf-8") as file:
        published = {row["run_id"]: row for row in csv.DictReader(file)}
    options = set()
    for found in scored:
        options.add(tuple(found["options"]))
        for name in ("verdict", "ci_low_pct", "shift_high_pct", "p_value", "control_pct"):
            assert str(found[name]) == published[found["run_id"]][name]
    assert len(options) > 1
