import csv
import json
import re
from pathlib import Path

from core import load_panel, run_panel
from tests.reports.cases import OPTIONS, model, panel, rows

HOSTILE = '=1+1 </pre><img src=x onerror="document.title=1"><script>document.title=1</script> $verdict ' + "w" * 200


def hostile_run():
    cases = rows()
    cases[7] |= {
        "id": "=<b>id</b>",
        "original": f"{HOSTILE} Case 7 came late.",
        "reworded": f"{HOSTILE} Case 7 was late.",
    }

    def ask(prompt):
        return f"{HOSTILE}\ud83e\nDECISION: deny" if "7 was late" in prompt else model()(prompt)

    return run_panel(load_panel(cases, OPTIONS), ask, name="<i>agent</i>")


def test_text_and_json(cli):
    result = run_panel(panel(), model(flips=3))
    assert cli("report", result.folder).out == f"{result}\n"
    assert json.loads(cli("report", result.folder, "--json").out) == result.measurement


def test_a_row_a_scenario_and_text_stays_text(cli):
    assert cli("report", hostile_run().folder, "--csv", "out.csv").code == 0
    with open("out.csv", newline="", encoding="utf-8") as file:
        first, *others = csv.DictReader(file)
    assert (first["id"], first["moved"], first["gap_pct"]) == ("'=<b>id</b>", "True", "100.0")
    assert (first["original_decisions"], first["reworded_decisions"]) == ("approve x2", "deny x2")
    assert first["original"].startswith("'=1+1") and [row["moved"] for row in others] == ["False"] * 14


def test_a_report_replaces_only_a_report(cli):
    folder = run_panel(panel(), model()).folder
    Path("cases.csv").write_text("id,original,reworded\n")
    for target in (Path("cases.csv"), folder / "trials.jsonl"):
        before = target.read_bytes()
        assert cli("report", folder, "--csv", target).code == 2 and target.read_bytes() == before
    assert [cli("report", folder, "--csv", "a.csv", "--html", "a.html").code for _ in range(2)] == [0, 0]


def test_the_advice_settles_an_inconclusive_result(cli):
    result = run_panel(panel(40), model(flips=2))
    assert result.verdict == "inconclusive"
    result.write_html("page.html")
    reps = re.search(r"would settle it: `--reps (\d+)", str(result))
    assert f"--reps {reps[1]}" in Path("page.html").read_text(encoding="utf-8")
    assert run_panel(panel(40, reps=int(reps[1])), model(flips=2)).verdict == "stable"
