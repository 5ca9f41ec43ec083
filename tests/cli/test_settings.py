import pytest


@pytest.mark.parametrize("command", ["run", "scan", "score"])
def test_brackets_that_were_meant_as_text_get_their_remedy(cli, command):
    result = cli(command, "cases.csv", "--pattern", "[[(A|B)]]")
    assert result.code == 2
    assert r"as in \[\[(A|B)\]\]" in result.err


def test_a_share_is_no_gate_on_accuracy(cli):
    assert "For 90%, give 90" in cli("score", "replies.jsonl", "--min-accuracy", "0.9").err


@pytest.mark.parametrize(
    "words",
    [
        "run p.csv --decision-field a --decision-field b",
        "scan p.csv --request {} --request []",
        "scan p.csv --label a --label b",
        "score p.jsonl --tolerance 1 --tolerance 2",
        "panel show p.csv --id a --id b",
        "eval run --attempts 3 --attempts 4",
        "eval run --base-url a --endpoint b",
        "report a --html a.html --html b.html",
    ],
)
def test_no_flag_keeps_the_last_of_two(cli, words):
    result = cli(*words.split())
    assert result.code == 2
    assert "is given twice" in result.err


def test_no_column_keeps_the_last_of_two_headings(cli):
    assert "two headings" in cli("run", "p.csv", "--column", "original=a", "--column", "original=b").err


def test_an_empty_system_prompt_is_refused(cli, tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    result = cli("sample", "--fake", "--system", "empty.txt")
    assert result.code == 2
    assert "--system" in result.err
