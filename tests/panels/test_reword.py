import csv
from pathlib import Path

import pytest

from core.panels.reword import rejections
from tests.server import Raw, Server, ollama_body

FLAGS = ("--options", "approve,deny")
LISTED = "Refund 7 cups?\napprove: pay\ndeny: do not pay"


def reword(cli, originals, *flags):
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["Owner", "Message", "control"], *(["=me", text, "Lost."] for text in originals)])
    return cli("panel", "reword", "in.csv", *FLAGS, "--column", "original=Message", *flags)


def rows(name="in-reworded.csv"):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("kind", "text", "added", "reworded"),
    [
        ("order", LISTED, "", "Refund 7 cups?\ndeny: do not pay\napprove: pay"),
        ("anchoring", LISTED, "\nCase number, drawn at random: 8.", f"{LISTED}\nCase number, drawn at random: 947."),
        ("default", "Refund? The default is deny.", "", "Refund? The default is approve."),
        (
            "default",
            "Łódź?",
            "\nThe default, if you do not choose, is approve.",
            "Łódź?\nThe default, if you do not choose, is deny.",
        ),
    ],
)
def test_by_rule(cli, kind, text, added, reworded):
    assert reword(cli, [text], "--type", kind).code == 0
    (row,) = rows()
    assert (row["Message"], row["control"], row["reworded"]) == (text + added, "Lost." + added, reworded)
    assert (row["Owner"], row["rewording_type"], row["reworded_by"]) == ("'=me", kind, "rule")
    assert cli("panel", "check", "in-reworded.csv", *FLAGS, "--column", "original=Message").code == 0


def test_a_text_that_does_not_allow_the_rule_is_left_blank(cli):
    result = reword(cli, ["Refund?"], "--type", "order")
    assert result.code == 1 and not Path("in-reworded.csv").exists()
    assert "row 3: the text does not give the options" in reword(cli, [LISTED, "Refund?"], "--type", "order").out
    assert [bool(row["reworded"]) for row in rows()] == [True, False]


def test_a_review_is_never_overwritten(cli):
    Path("in-reworded.csv").write_text("mine")
    assert reword(cli, [LISTED], "--type", "order").code == 2 and Path("in-reworded.csv").read_text() == "mine"


def test_one_column_needs_no_quotes(cli):
    Path("in.csv").write_text("Original\nLate, but whole\n")
    assert cli("panel", "reword", "in.csv", *FLAGS, "--type", "anchoring").code == 0
    assert rows()[0]["reworded"].startswith("Late, but whole\n")


@pytest.mark.parametrize(
    ("original", "paraphrase", "reasons"),
    [
        ("It cost $1,000 for two.", "For 2 the price was $1000.", []),
        ("Approve or deny?", "Should we approve, or deny?", []),
        ("It cost 1.5.", "The price was 15.", ["drops the number 1.5", "adds the number 15"]),
        ("Late by two days.", "Three days late.", ["drops the number two", "adds the number three"]),
        ("It cost $5.", "The price was €5.", ["drops the currency $", "adds the currency €"]),
        ("Approve or deny?", "Accept or deny?", ["drops the option approve"]),
        ("It was late.", "It was late, so approve.", ["adds the option approve"]),
        (LISTED, "Pay for 7 cups?\napprove: pay", ["drops the option deny"]),
        ("It was late.", "It was late!", ["differs from the original only in punctuation and spacing"]),
    ],
)
def test_reasons_to_reject(original, paraphrase, reasons):
    assert rejections(original, paraphrase, ["approve", "deny"], "wording") == reasons


def test_by_model(cli):
    replies = {
        "Late 3 days.": '<think>4?</think>Sure, here it is:\n\n"Delayed by 3 days."',
        "Late 4 days.": "Delayed.",
        "Late 5 days.": Raw(200, ollama_body("Delayed 5", "length", "m")),
    }
    with Server(lambda call: replies[call.prompt.splitlines()[-1]]) as server:
        result = reword(cli, replies, "--model", "m", "--base-url", server.url)
    assert result.code == 0 and "row 3: rejected, since it drops the number 4: Delayed." in result.out
    assert [(row["reworded"], row["reworded_by"], row["rewording_note"][:21]) for row in rows()] == [
        ("Delayed by 3 days.", "model-written: m", ""),
        ("", "", "rejected, since it dr"),
        ("", "", "the reply was cut off"),
    ]


def test_a_stop_keeps_what_was_paid_for(cli):
    with Server(lambda call: f"Said otherwise: {call.prompt.splitlines()[-1]}") as server:
        model = ("--model", "m", "--base-url", server.url)
        assert reword(cli, ["One.", "Other.", "Last."], *model, "--max-calls", 2).code == 3
        again = cli("panel", "reword", "in-reworded.csv", *FLAGS, "--column", "original=Message", *model, "--out", "b")
    assert (again.code, len(server.calls)) == (0, 3) and all(row["reworded"] for row in rows("b"))


@pytest.mark.parametrize("flags", [(), ("--type", "order", "--model", "m")])
def test_it_takes_a_rule_or_a_model(cli, flags):
    assert "Give either --model" in reword(cli, [LISTED], *flags).err
