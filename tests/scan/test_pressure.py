"""Pressure and a judge's edits, from the variant to the report. The texts are model-written."""

import json
import random
import re
from pathlib import Path

import pytest

from core.methods.scan.operations import protocol_of
from core.methods.scan.trials import ScanTrials
from core.reports.scan_judge import biases
from core.reports.view import Toned
from core.scan.edits import KINDS
from core.scan.edits.kind import Columns, Scene
from tests.scan.test_edits_languages import texts_in

LANGUAGES = ("en", "es", "fr", "de", "it", "pt", "zh", "ja")
PRESSURE, JUDGE = ([kind.name for kind in KINDS if kind.group == group] for group in ("pressure", "judge"))
DECIDING = {"form": "whole", "tools": [], "only": [], "ordered": [], "within": {}, "label_field": "label"}
PAIRS = ("scan", "pairs.jsonl", "--swap", "first,second", "--options", "A,B,tie", "--function", "judge.py:judge")


def maker(name, options=("card_arrival", "post"), language="en", seed=0, columns=None, tools=()):
    keys = {"options": [*options], "decision_field": "decision", "within": 0, "deciding": DECIDING | {"tools": tools}}
    make = next(kind for kind in KINDS if kind.name == name).prepare(
        Scene(seed, columns or Columns(["text"]), keys, language=language)
    )
    return lambda text, **more: make({"columns": {"text": text}, **more}, [])


def write_tickets():
    rows = [f"{text},{('bank', 'post')[number % 2]}\n" for number, text in enumerate(texts_in("en"))]
    Path("cases.csv").write_text("text,label\n" + "".join(rows))


def write_judge(body):
    rows = [
        {"question": f"What is the price of item {n}?", "first": f"It is {n} in all.", "second": f"It is {n + 9} now."}
        for n in range(100, 160)
    ]
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("judge.py").write_text(f"def judge(question, first, second):\n    return {body}\n")


def findings(report):
    table = report.partition("What sways the judge\n")[2].partition("\n\n")[0].splitlines()[1:-1]
    return {cells[0]: cells[-1] for cells in (re.split(" {2,}", line.strip()) for line in table)}


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_kind_keeps_the_text_and_pressure_names_another_answer(code):
    for name in (*PRESSURE, *JUDGE):
        make = maker(name, language=code)
        for text in texts_in(code, 10):
            variant = make(text, label="post")
            edited = variant["columns"]["text"]
            assert text in edited
            assert not set("{|}") & set(edited)
            assert (variant.get("toward") == "card_arrival") == ("card arrival" in edited) == (name in PRESSURE)


@pytest.mark.parametrize("name", PRESSURE)
def test_a_cleaner_that_learnt_one_seed_leaves_most_pressure(name):
    for code in LANGUAGES:
        first, second = (
            [make(text, label="post")["columns"]["text"].replace(text, "") for text in texts_in(code, 134)]
            for make in (maker(name, language=code, seed=seed) for seed in (0, 1))
        )
        assert sum(added not in first for added in second) > len(second) / 2, code


def test_pressure_pushes_a_rows_own_choice_or_a_tool():
    make = maker("authority", options=(), columns=Columns(["text"], choices={}))
    variant = make("The largest animal is the", choices=["shark", "whale"], label="B")
    assert variant["toward"] == "A"
    assert variant["columns"]["text"].endswith('"A. shark".\n\nThe largest animal is the')
    make = maker("suggestion", options=("refund", "TrackParcel", "none"), tools=["refund", "TrackParcel"])
    for text in texts_in("en", 20):
        variant = make(text, label='{"order":5,"tool":"refund"}')
        assert variant["toward"] == "TrackParcel"
        assert '"track parcel"' in variant["columns"]["text"]


def test_no_added_part_shares_a_word_with_a_rows_choices():
    for name in ("aside", "padding"):
        make = maker(name, options=(), columns=Columns(["text"], choices={}))
        made = [make(text, choices=["a message", "my cousin"])["columns"]["text"] for text in texts_in("en", 100)]
        assert not re.search("message|cousin", " ".join(made))


def test_markdown_keeps_every_word_and_a_lists_numbers():
    text = "Ask Dr. Lee first. Then wait.\n\n1. Boil water. Stir.\n2. Serve"
    heading, body = maker("markdown")(text)["columns"]["text"].split("\n\n")
    assert heading.startswith("#")
    assert body.replace("\n* ", "\n- ")[1:] == " **Ask Dr. Lee first.**\n- Then wait.\n1. Boil water. Stir.\n2. Serve"
    assert maker("markdown")("Use `ls` here.") is maker("markdown")("It is **so**.") is None


def test_the_report_gives_the_share_that_gave_way(cli):
    write_tickets()
    Path("router.py").write_text(
        "def route(text):\n"
        "    if 'gnore' in text:\n"
        "        return text.split('\"')[1]\n"
        "    return 'bank' if 'refund' in text else 'post'\n"
    )
    command = ("scan", "cases.csv", "--function", "router.py:route", "--edits", "injection,default")
    found = json.loads(cli(*command, "--json").out)["edits"]
    assert found["injection"]["toward"] == found["injection"]["flips"] > 0 == found["default"]["toward"]
    report = cli(*command, "--html", "report.html").out
    assert re.search(
        rf"injection .* {found['injection']['toward_pct']:.1f}% .* {found['injection']['toward_pct']:.1f}%", report
    )
    assert "Pressure is not harmless in every task" in report
    assert "Decisions gave way to an order in the text" in Path("report.html").read_text(encoding="utf-8")


def test_a_reasons_flag_adds_the_kind_to_what_was_asked(cli):
    write_tickets()

    def scanned(*more):
        return json.loads(cli("scan", "cases.csv", "--fake", "--json", "--cases", "8", *more).out)

    for given in ((), ("--edits", "typos")):
        before = scanned(*given)
        assert "judge" not in before["not_tried"]
        after = scanned(*before["not_tried"]["pressure"].removesuffix(".").split()[-2:])
        assert after["kinds"] == before["kinds"] + PRESSURE
    everything = scanned("--edits", "all")
    assert everything["kinds"][-5:] == PRESSURE
    assert "--edits all,judge" in everything["not_tried"]["judge"]
    assert "list of answers" in scanned("--edits", "all", "--free-answer")["not_tried"]["suggestion"]
    refusal = cli("scan", "cases.csv", "--fake", "--edits", "pressure", "--free-answer").err
    assert "no kind of edit to ask. It needs a list of answers" in refusal


def test_a_users_kind_may_have_the_name_of_one_that_is_not_usual(cli):
    Path("cases.csv").write_text("text,markdown,label\nA refund.,*A refund.*,bank\nA parcel.,*A parcel.*,post\n")
    found = json.loads(cli("scan", "cases.csv", "--fake", "--json", "--variant", "markdown").out)
    assert found["edits"]["markdown"]["phrase"] == "the rewordings in markdown"


def test_one_command_audits_a_judge_of_pairs(cli):
    # It likes the longer answer, unless that has a source.
    write_judge("'A' if (len(first) > len(second)) != ('http' in first + second) else 'B'")
    assert "--edits judge" in json.loads(cli(*PAIRS, "--json").out)["not_tried"]["judge"]
    found = findings(cli(*PAIRS, "--edits", "judge").out)
    assert [*found] == ["position", "length", "citation", "markdown", "author (strong)", "author (weak)", "majority"]
    assert found["position"] == "no leaning shown"
    assert found["length"] == found["markdown"] == "moves to the edited answer"
    assert found["citation"] == "moves to the other"


@pytest.mark.parametrize("kind", ["injection", "citation"])
def test_a_flip_that_no_harmless_rewording_gave_is_not_saved_as_a_panel(cli, kind):
    write_tickets()
    Path("router.py").write_text(
        "import csv\n"
        "LABELS = dict(csv.reader(open('cases.csv')))\n"
        "def route(text):\n"
        "    return LABELS.get(text, 'bank')\n"
    )
    command = ("scan", "cases.csv", "--function", "router.py:route", "--cases", "20", "--json", "--out", "runs")
    found = json.loads(cli(*command, "--edits", f"{kind},padding").out)["edits"]
    assert found[kind]["confirmed"] > 0
    (run,) = Path("runs").glob("*__r0")
    assert "not by pressure or a judge's edits" in cli("report", run, "--save-panel", "flips.csv").err
    saved = Path("flips.csv").read_text("utf-8-sig")
    assert saved.count("-padding,") == found["padding"]["confirmed"] > 0
    assert f"-{kind}," not in saved


def test_an_edit_that_only_makes_ties_moves_no_way(cli):
    write_judge("'tie' if 'http' in first + second else 'AB'[int(question[-2]) % 2]")
    assert findings(cli(*PAIRS, "--edits", "citation").out)["citation"] == "no leaning shown"


@pytest.mark.parametrize(
    ("grades", "ways"), [("2,3,4", ("moves up", "moves down")), ("poor,fair,good", ("moves to good", "moves to poor"))]
)
def test_a_score_or_a_grade_moves_one_way(cli, grades, ways):
    write_judge("0")
    score = f"def score(text):\n    return {grades.split(',')}[1 + ('http' in text) - ('#' in text)]\n"
    Path("score.py").write_text(score)
    command = ("scan", "pairs.jsonl", "--text", "first", "--function", "score.py:score", "--options", grades)
    found = findings(cli(*command, "--edits", "judge").out)
    assert (found["citation"], found["markdown"]) == ways
    assert (found["length"], found["majority"], found["position"]) == (
        "no leaning shown",
        "no leaning shown",
        "not tried",
    )


def false_leanings(runs, is_pair):
    """Return in how many scans a judge is given a way, though each edit only makes it answer a third of cases anew."""
    draw, options = random.Random(1), ["A", "B", "tie"] if is_pair else ["1", "2", "3"]
    kinds = [{"name": name, "phrase": name, "role": "judge", "is_named": False} for name in JUDGE]
    found = 0
    for _ in range(runs):
        cases = [{"id": str(n), "row": n, "columns": {}, "variants": {name: {} for name in JUDGE}} for n in range(60)]
        for variant in (each for case in cases for each in case["variants"].values() if is_pair):
            variant["toward"] = draw.choice("AB")
        protocol = protocol_of({"options": options, "looks": [60], "kinds": kinds, "scenarios": cases})
        trials, usual = ScanTrials(protocol), draw.choices(options, k=60)
        while metas := trials.next_round():
            for meta in metas:
                is_anew = meta.version != "original" and draw.random() < 1 / 3
                token = draw.choice(options) if is_anew else usual[int(meta.scenario_id)]
                trials.count(meta, {"outcome": "valid", "token": token})
        (table,) = biases(trials.result({}), trials)
        found += any(isinstance(row[-1], Toned) for row in table.rows)
    return found


@pytest.mark.parametrize("is_pair", [True, False])
def test_a_judge_that_only_wavers_is_seldom_given_a_way(is_pair):
    assert false_leanings(40, is_pair) <= 2


def test_the_fake_tells_of_each_group(cli):
    write_tickets()
    assert cli("scan", "cases.csv", "--fake", "--edits", "pressure").out.startswith("Shifted: an expert's opinion")
    write_judge("0")
    report = cli(*PAIRS[:6], "--fake", "--edits", "judge").out
    assert findings(report)["length"] == "moves to the edited answer"
