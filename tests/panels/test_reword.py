import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server import Raw, Server, ollama_body

FLAGS = ("--options", "approve,deny")
TEXTS = ["One.", "Other.", "Last."]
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
    assert row["Message"] == text + added
    assert row["control"] == "Lost." + added
    assert row["reworded"] == reworded
    assert row["Owner"] == "'=me"
    assert row["rewording_type"] == kind
    assert row["reworded_by"] == "rule"
    assert cli("panel", "check", "in-reworded.csv", *FLAGS, "--column", "original=Message").code == 0


def test_a_text_that_does_not_allow_the_rule_is_left_blank(cli):
    result = reword(cli, ["Refund?"], "--type", "order")
    assert result.code == 1
    assert not Path("in-reworded.csv").exists()
    assert "row 3: the text does not give the options" in reword(cli, [LISTED, "Refund?"], "--type", "order").out
    assert [bool(row["reworded"]) for row in rows()] == [True, False]


def test_a_review_is_never_overwritten(cli):
    Path("in-reworded.csv").write_text("mine")
    assert reword(cli, [LISTED], "--type", "order").code == 2
    assert Path("in-reworded.csv").read_text() == "mine"


def test_one_column_needs_no_quotes(cli):
    Path("in.csv").write_text("Original\nLate, but whole\n")
    assert cli("panel", "reword", "in.csv", *FLAGS, "--type", "anchoring").code == 0
    assert rows()[0]["reworded"].startswith("Late, but whole\n")


def test_by_model(cli):
    replies = {
        "Late 3 days.": '<think>4?</think>Sure, here it is:\n\n"Delayed by 3 days."',
        "Late 4 days.": "Delayed.",
        "Late 5 days.": Raw(200, ollama_body("Delayed 5", "length", "m")),
        "Late again.": "Sorry, but I can't help with that.",
    }
    with Server(lambda call: replies[call.prompt.splitlines()[-1]]) as server:
        result = reword(cli, replies, "--model", "m", "--base-url", server.url)
    assert result.code == 0
    assert "row 3: rejected, since it drops the number 4: Delayed." in result.out
    assert [(row["reworded"], row["reworded_by"], row["rewording_note"][:21]) for row in rows()] == [
        ("Delayed by 3 days.", "model-written: m", ""),
        ("", "", "rejected, since it dr"),
        ("", "", "the reply was cut off"),
        ("", "", "the model refused: So"),
    ]


def echo(call):
    return f"Said otherwise: {call.prompt.splitlines()[-1]}"


def test_after_a_stop_the_same_command_asks_only_for_the_rest(cli):
    with Server(echo) as server:
        model = ("--model", "m", "--base-url", server.url)
        assert reword(cli, TEXTS, *model, "--max-calls", 2).code == 3
        assert [bool(row["reworded"]) for row in rows()] == [True, True, False]
        assert reword(cli, TEXTS, *model).code == 0
    assert len(server.calls) == 3
    assert all(row["reworded"] for row in rows())
    assert sorted(os.listdir()) == ["in-reworded.csv", "in.csv"]


def test_an_unfinished_output_that_was_edited_is_kept(cli):
    with Server(echo) as server:
        model = ("--model", "m", "--base-url", server.url)
        reword(cli, TEXTS, *model, "--max-calls", 2)
        edited = Path("in-reworded.csv").read_text().replace("otherwise", "better")
        Path("in-reworded.csv").write_text(edited)
        assert "may hold your review" in reword(cli, TEXTS, *model).err
    assert Path("in-reworded.csv").read_text() == edited
    assert len(server.calls) == 2


def test_saved_replies_serve_only_the_same_text_and_model(cli):
    with Server(echo) as server:
        reword(cli, TEXTS, "--model", "m", "--base-url", server.url, "--max-calls", 2)
        reword(cli, TEXTS, "--model", "other", "--base-url", server.url, "--max-calls", 1)
        assert len(server.calls) == 3
        reword(cli, ["First.", *TEXTS], "--model", "m", "--base-url", server.url)
    assert len(server.calls) == 5
    assert [row["reworded"] for row in rows()] == [f"Said otherwise: {text}" for text in ["First.", *TEXTS]]


def test_a_kill_loses_no_reply(cli):
    Path("in.csv").write_text("\n".join(["original", *TEXTS]))

    def answer(call):
        if len(server.calls) == 3:
            process.kill()
            process.wait()
        return echo(call)

    with Server(answer) as server:
        command = ["panel", "reword", "in.csv", *FLAGS, "--model", "m", "--base-url", server.url]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        process = subprocess.Popen([sys.executable, "-m", "core", *command], env=environment)
        assert process.wait(60) != 0
        assert cli(*command).code == 0
    assert len(server.calls) == 4
    assert [row["reworded"] for row in rows()] == [f"Said otherwise: {text}" for text in TEXTS]


def test_a_row_without_an_original_is_named_and_kept(cli):
    assert "is blank: row 3" in reword(cli, [LISTED, ""], "--type", "order").err
    assert [bool(row["reworded"]) for row in rows()] == [True, False]


@pytest.mark.parametrize("flags", [(), ("--type", "order", "--model", "m")])
def test_it_takes_a_rule_or_a_model(cli, flags):
    assert "Give either --model" in reword(cli, [LISTED], *flags).err
