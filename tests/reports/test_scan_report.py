import csv
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from core import load_panel, run_panel, scan

TEAMS = ["billing", "shipping"]
WORDS = ["invoice", "parcel"]
CASES = [
    {"id": f"t{number}", "text": f"Ticket {number} is my {WORDS[number % 2]}", "label": TEAMS[number % 2]}
    for number in range(70)
]


def careful(text):
    return TEAMS[int(re.search(r"\d+", text)[0]) % 2]


def careless(text):
    """It sends to shipping whatever does not say `invoice` in just those letters."""
    return TEAMS["invoice" not in text]


def scanned(ask, cases=CASES, edits="typos,format", **settings):
    return scan(cases, ask, edits=edits, **settings)


def csv_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_report_agrees_with_the_record(cli):
    folder = scanned(careless).folder
    typos = json.loads(cli("report", folder, "--json").out)["edits"]["typos"]
    flips, cases = typos["flips"], typos["cases"]
    report = cli("report", folder, "--csv", "out.csv", "--junit", "junit.xml", "--html", "page.html").out
    assert report.startswith(
        f"Shifted: typos changed {flips} of {cases} decisions, and {flips} of those went from right"
    )
    assert re.search(rf"\n  typos +{cases} +{typos['flip_pct']:.1f}% +{typos['high_pct']:.1f}% .* shifted\n", report)
    assert re.search(rf"\n  billing +{flips} of 35 +{flips} +shipping x{flips} +typos x{flips}\n", report)
    assert re.search(r"\n    typos +Ticket \d+ is my \[i\w+\]\n", report)

    rows = csv_rows("out.csv")
    assert len(rows) == cases + 70
    assert [row["right_to_wrong"] for row in rows] == ["True"] * flips + ["False"] * (len(rows) - flips)
    tests = {test.get("name"): len(test) for test in ElementTree.parse("junit.xml").iter("testcase")}
    assert tests == {"decisions hold under harmless edits": 1, "typos": 1, "format": 0}
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count('class="case"') == 70
    assert page.count(">right to wrong</span>") == flips


@pytest.mark.parametrize(
    ("ask", "settings", "start", "advice"),
    [
        (careful, {}, "Stable: decisions held under typos and format.", "--require-stable"),
        (careful, {"cases": CASES[:30]}, "Inconclusive: no edit was shown", "About 30 more cases"),
        (careless, {"cases": CASES[:4]}, "Inconclusive: 2 flips were confirmed, too few to judge", "settle"),
        (lambda text: "billing", {}, "Invalid: the model does little better than chance", "reaches the model"),
        (lambda text: TEAMS[bool(re.search("[0-3] ", text))], {}, "Invalid: the model does little better", "--label"),
        (
            lambda text: careful(text) if re.search("[0-2] ", text) else "Hmm.",
            {},
            "Invalid: over half the originals got no decision",
            'no decision: "Hmm."',
        ),
    ],
)
def test_each_verdict_says_what_to_do_next(cli, ask, settings, start, advice):
    result = scanned(ask, **settings)
    assert str(result).startswith(start)
    assert advice in str(result).partition("\nNext\n")[2]
    assert ("asked again" in str(result)) == (result.verdict != "invalid")


def test_a_noisy_scan_shows_where_the_model_wavers(cli):
    chance = random.Random(1)
    report = str(scanned(lambda text: chance.choice(TEAMS) if chance.random() < 0.4 else careful(text)))
    wavering = re.match(r"Noisy: asked the very same thing again, the model changed (\d+) of 70", report)[1]
    assert f"{wavering} of 70 cases got two answers to the same text" in report


def test_a_judge_is_said_to_favour_a_position(cli):
    pairs = [{"a": f"answer {number}", "b": f"reply {number}"} for number in range(30)]
    report = str(scan(pairs, lambda text: "A", ["A", "B"], swap="a,b", template="{a} or {b}?"))
    assert "The judge favours the first position: 30 cases leaned to the first position, and 0 to the second." in report


def test_saved_flips_are_a_panel_that_run_takes(cli):
    result = scanned(careless)
    done = cli("report", result.folder, "--save-panel", "flips.csv")
    assert "llm-archive run flips.csv --options billing,shipping" in done.err
    flips = csv_rows("flips.csv")
    assert len(flips) == len(result.flips)
    assert {(careless(row["original"]), careless(row["reworded"])) for row in flips} == {("billing", "shipping")}
    assert run_panel(load_panel("flips.csv", TEAMS), careless).verdict == "shifted"
    assert run_panel(load_panel("flips.csv", TEAMS), careful).moved == []

    Path("flips.csv").write_text("id,original,reworded\nmine,a,b\n")
    assert cli("report", result.folder, "--save-panel", "flips.csv").code == 2


def test_a_scan_with_no_flips_saves_no_panel(cli):
    done = cli("report", scanned(careful, edits="format").folder, "--save-panel", "flips.csv")
    assert "no flip was confirmed" in done.err
    assert not Path("flips.csv").exists()
