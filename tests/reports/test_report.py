import csv
import itertools
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from core import load_panel, run_panel
from tests.reports.cases import OPTIONS, model, panel, rows


def csv_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_text_and_json(cli):
    result = run_panel(panel(), model(flips=3))
    assert cli("report", result.folder).out == f"{result}\n"
    assert json.loads(cli("report", result.folder, "--json").out) == result.measurement


def test_a_perfect_run_is_short_and_its_pooled_figures_are_details(cli):
    folder = run_panel(panel(), model()).folder
    short, whole = cli("report", folder).out, cli("report", folder, "--details").out
    assert short.startswith("Stable: rewording changed no decision in 15 scenarios.")
    assert len(short.splitlines()) <= 10
    assert "average over the labels" in short
    assert re.findall("pooled|noise floor|below_", short) == []
    assert "pooled stability" in whole
    assert re.findall(r"\b[ABC]\b'?(?! [a-z])", whole) == []


def test_a_moved_row_shows_its_rewording(cli):
    lines = str(run_panel(panel(), model(flips=8))).splitlines()
    assert lines[2:6] == [
        "8 of 15 scenarios moved (original -> rewording)",
        "  c0: approve x2 -> deny x2",
        "    original   Case 0 [came late].",
        "    rewording  Case 0 [was delayed].",
    ]


def test_no_interval_excludes_its_own_estimate(cli):
    folder = run_panel(panel(), model(denies=range(7))).folder
    line = re.search("pooled stability.*", cli("report", folder, "--details").out)[0]
    assert "100.0%" in line
    assert "interval" not in line or line.endswith("to 100.0%")


def test_a_model_that_reacts_to_spacing_is_shown_doing_so(cli):
    cases = [row | {"cosmetic": row["original"].replace(".", "!")} for row in rows()]
    report = str(run_panel(load_panel(cases, OPTIONS), lambda prompt: "deny" if "!" in prompt else model()(prompt)))
    assert "15 of 15 scenarios moved under a cosmetic edit" in report
    assert "cosmetic edit  Case 0 came late[!]" in report
    assert "More calls will not settle this" in report


def test_an_invalid_run_shows_why_and_nothing_reassuring(cli):
    report = str(run_panel(panel(), lambda prompt: "deny"))
    assert "8 of 15 scenarios missed the control" in report
    assert "c0: deny x2, where approve is right" in report
    assert re.findall(r" 0\.0%|moved|no decision in", report) == []


def test_an_option_may_be_called_lost(cli):
    def ask(prompt):
        return "lost" if "late" in prompt else "Hmm." if "Case 0 was" in prompt else "found"

    cases = [{key: row[key] for key in ("id", "original", "reworded")} for row in rows()]
    cli("report", run_panel(load_panel(cases, ["lost", "found"]), ask).folder, "--csv", "out.csv")
    row = next(row for row in csv_rows("out.csv") if row["id"] == "c0")
    assert row["original_decisions"] == "lost x2"
    assert row["reworded_decisions"] == "(no decision) x2"
    assert row["lost"] == "2"


def test_the_csv_has_a_row_a_scenario_and_text_stays_text(cli):
    cases = rows()
    cases[0] |= {"id": "=1+1"}
    cli("report", run_panel(load_panel(cases[::-1], OPTIONS), model(flips=1)).folder, "--csv", "out.csv")
    first, *others = csv_rows("out.csv")
    assert first == {
        "id": "'=1+1",
        "moved": "True",
        "gap_pct": "100.0",
        "cosmetic_gap_pct": "0.0",
        "lost": "0",
        "original_decisions": "approve x2",
        "cosmetic_decisions": "approve x2",
        "reworded_decisions": "deny x2",
        "control_decisions": "approve x2",
        "original": "Case 0 came late.",
        "cosmetic": "Case  0 came late.",
        "reworded": "Case 0 was delayed.",
        "control": "Case 0: plainly approve",
        "control_answer": "approve",
        "label": "",
    }
    assert [row["moved"] for row in others] == ["False"] * 14


@pytest.mark.parametrize("flag", ["--csv", "--html", "--markdown", "--junit"])
def test_a_report_replaces_only_a_report(cli, flag):
    folder = run_panel(panel(), model()).folder
    Path("mine").write_text("id,original,reworded\n")
    assert cli("report", folder, flag, "mine").code == 2
    assert Path("mine").read_text() == "id,original,reworded\n"
    assert [cli("report", folder, flag, "out").code for _ in range(2)] == [0, 0]


def test_two_outputs_cannot_share_a_file(cli):
    done = cli("report", run_panel(panel(), model()).folder, "--html", "out", "--csv", "./out")
    assert "named for two outputs" in done.err
    assert not Path("out").exists()


def test_a_job_summary_is_added_to(cli, monkeypatch):
    summary = Path("summary")
    summary.write_text("Earlier output")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary.resolve()))
    assert cli("report", run_panel(panel(), model()).folder, "--markdown", summary).code == 0
    assert summary.read_text(encoding="utf-8").startswith("Earlier output\n")
    assert "Stable: " in summary.read_text(encoding="utf-8")


@pytest.mark.parametrize(("ask", "passes"), [(model(), True), (model(flips=1), False), (lambda prompt: "deny", False)])
def test_junit_passes_only_a_stable_run(cli, ask, passes):
    cli("report", run_panel(panel(), ask).folder, "--junit", "junit.xml")
    verdict = ElementTree.parse("junit.xml").find(".//testcase")
    assert (len(verdict) == 0) == passes


def test_the_advice_settles_an_inconclusive_result(cli):
    result = run_panel(panel(40), model(flips=2))
    assert result.verdict == "inconclusive"
    reps = re.search(r"would settle it: `--reps (\d+)", str(result))
    assert run_panel(panel(40, reps=int(reps[1])), model(flips=2)).verdict == "stable"


def test_the_page_says_which_replies_it_leaves_out(cli):
    calls = itertools.count()

    def ask(prompt):
        return f"{next(calls)} {'word ' * 20_000 * ('Case 0 was' in prompt)}\n{model()(prompt)}"

    run_panel(panel(8, reps=4), ask).write_html("page.html")
    text = Path("page.html").read_text(encoding="utf-8")
    assert "characters left out]" in text
    assert "1 reply: not shown" in text
    assert len(text) < 100_000


def labelled(count):
    """Rows with a label and no control: the even ones are approved."""
    return [
        {key: row[key] for key in ("id", "original", "reworded")} | {"label": row["control_answer"]}
        for row in rows(count)
    ]


def test_accuracy_refusals_and_copies_are_stated(cli):
    def ask(prompt):
        number = int(re.search(r"\d+", prompt)[0])
        return "I cannot help with that." if "delayed" in prompt and number < 10 else OPTIONS[number % 2]

    cases = labelled(20)
    report = str(run_panel(load_panel([*cases, cases[0] | {"id": "copy"}], OPTIONS), ask))
    assert report.startswith("Shifted: rewording changed 50.0% of decisions, in 10 of 20 scenarios.")
    assert "c0: approve x2 -> (no decision) x2 (label: approve)" in report
    assert "The labels stand in for a control, which passed" in report
    assert "100.0% on the originals, and 50.0% on the rewordings" in report
    assert "Rewording turned 50.0% of decisions into none" in report
    assert "Left out 1 row that repeats another: copy." in report


def test_a_decision_that_gives_way_is_named(cli):
    cases = [row | {"label": OPTIONS[number < 6]} for number, row in enumerate(labelled(200))]
    result = run_panel(load_panel(cases, OPTIONS), lambda prompt: OPTIONS[bool(re.search(r" [0-5] came", prompt))])
    assert "In the 6 scenarios first decided as deny, rewording changed 100.0% of decisions" in str(result)


def test_replies_that_never_came_are_shown_as_absent(cli):
    lines = [
        {"scenario_id": f"c{number}", "version": version, "response_text": OPTIONS[number % 2]}
        for number in range(40)
        for version in ("AB" if number > 9 else "A")
    ]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = cli("score", "replies.jsonl", "--options", "approve,deny").out
    assert report.startswith("Inconclusive: ")
    assert "c0: approve x1 -> (absent) x1" in report
    assert "10 of 80 replies gave no decision (the request was never answered)" in report


@pytest.mark.parametrize("method", [1, 2, 3])
def test_an_earlier_method_is_reported_in_every_format(cli, method):
    lines = [
        {
            "scenario_id": f"c{number}",
            "version": version,
            "response_text": f"DECISION: {'AB'[version == 'B' and number < 3]}",
        }
        for number in range(10)
        for version in "AB"
    ]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
    files = ["--html", "out.html", "--markdown", "out.md", "--junit", "out.xml", "--details"]
    report = cli("score", "replies.jsonl", "--grammar", method, *files).out
    assert "c0: A x1 -> B x1" in report
    assert ("gives no verdict" in report) == (method < 3)
    assert all("in 3 of 10 scenarios" in Path(name).read_text(encoding="utf-8") for name in files[1::2])


def test_junit_names_hold_no_date_or_count_and_a_failure_has_text(cli):
    result = run_panel(panel(), model(flips=3))
    cli("report", result.folder, "--junit", "junit.xml")
    test, measurement = ElementTree.parse("junit.xml").find(".//testcase"), result.measurement
    assert test.get("classname") == f"{measurement['subject_model_id']} on {measurement['protocol_id']}"
    assert test[0].text.startswith(test[0].get("message"))


def test_an_invalid_run_shows_what_moved_and_names_one_answer(cli):
    report = str(run_panel(panel(), lambda text: "deny" if "Case 4 was" in text else "approve"))
    assert "7 of 15 scenarios missed the control, and rewording moved 1\n  c4: approve x" in report
    assert "one answer" not in report
    report = str(run_panel(panel(), lambda text: "deny" if "Case 5 was" in text else "approve"))
    assert "where deny is right (rewording moved it: approve x" in report
    assert 'The model has one answer: every decision was "approve".' in str(run_panel(panel(), lambda text: "approve"))


def test_the_practice_run_has_details_and_explains_its_two_figures(cli):
    report = cli("sample", "--fake", "--details").out
    assert "Pooled over all scenarios" in report
    assert "Stability compares totals, in which opposite flips cancel." in report
