import pytest


@pytest.mark.parametrize("command", ["run", "scan", "score"])
def test_brackets_that_were_meant_as_text_get_their_remedy(cli, command):
    result = cli(command, "cases.csv", "--pattern", "[[(A|B)]]")
    assert result.code == 2
    assert r"as in \[\[(A|B)\]\]" in result.err


def test_a_share_is_no_gate_on_accuracy(cli):
    assert "For 90%, give 90" in cli("score", "replies.jsonl", "--min-accuracy", "0.9").err
