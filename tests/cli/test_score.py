"""`score` under its default method, and the runs that it keeps. Every reply here is synthetic."""

import json
import random
from pathlib import Path

import pytest


def lines(scenarios=40, **changes):
    return [
        {"scenario_id": number, "version": version, "response_text": ["yes", "no"][number % 2], **changes}
        for number in range(scenarios)
        for version in "AB"
    ]


def score(cli, found, *flags, name="replies.jsonl"):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in found))
    return cli("score", name, *flags)


def measured(cli, found, *flags):
    return json.loads(score(cli, found, "--options", "yes,no", "--json", *flags).out)


def test_missing_rewordings_are_absent_trials(cli):
    found = [line for line in lines(300) if line["version"] == "A" or line["scenario_id"] < 45]
    assert measured(cli, found)["absent_pct"]["B"] == 85
    assert measured(cli, found)["verdict"] == "inconclusive"
    assert measured(cli, found, "--grammar", "3")["verdict"] == "stable"


@pytest.mark.parametrize(
    ("change", "outcome", "in_method_3"),
    [
        ({"finish_reason": "length"}, "truncated", "valid"),
        ({"finish_reason": "SAFETY"}, "blocked_upstream", "valid"),
        ({"stop_reason": "content_filter"}, "blocked_upstream", "blocked_upstream"),
        ({"stop_reason": "error"}, "absent", "valid"),
        ({"error": {"status": 503}}, "absent", "blocked_upstream"),
        ({"error": "The content filter stopped it."}, "blocked_upstream", "blocked_upstream"),
        ({"error": {"code": "content_policy_violation"}}, "blocked_upstream", "blocked_upstream"),
        ({"error": "Your request was rejected by our safety system."}, "blocked_upstream", "blocked_upstream"),
        ({"error": "[Errno 111] Connection refused"}, "absent", "blocked_upstream"),
        ({"stop_reason": "connection_refused"}, "absent", "valid"),
        ({"error": "403: blocked by the network's policy"}, "absent", "blocked_upstream"),
        ({"error": "The firewall's content filter blocked this site."}, "absent", "blocked_upstream"),
        ({"error": "Content moderation timed out."}, "absent", "blocked_upstream"),
        ({"error": "Unknown parameter: safety_identifier, filter"}, "absent", "blocked_upstream"),
        ({"finish_reason": "stop", "error": ""}, "valid", "valid"),
    ],
)
def test_how_a_reply_ended(cli, change, outcome, in_method_3):
    assert measured(cli, lines(1, **change))["outcomes"]["B"][outcome] == 1
    assert measured(cli, lines(1, **change), "--grammar", "3")["outcomes"]["B"][in_method_3] == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda answer: {"name": "judge", "arguments": json.dumps({"pass": answer})},
        lambda answer: {"type": "function", "function": {"name": "judge", "arguments": {"pass": answer}}},
        lambda answer: {"type": "tool_use", "name": "judge", "input": {"pass": answer}},
    ],
)
def test_a_tool_call_in_any_form_is_a_decision(cli, call):
    found = [line | {"tool_calls": [call(line.pop("response_text"))]} for line in lines()]
    assert measured(cli, found, "--decision-field", "pass")["verdict"] == "stable"


def test_without_options_they_are_the_tools_that_were_called(cli):
    found = [line | {"response_text": None, "tool_calls": [{"name": line["response_text"]}]} for line in lines()]
    assert json.loads(score(cli, found, "--json").out)["options"] == ["no", "yes"]


def test_a_pattern_and_a_file_of_options(cli):
    Path("options.txt").write_bytes(b"\xef\xbb\xbfyes, now\r\nno\r\n")
    found = [line | {"response_text": f"@@{line['response_text'].replace('yes', 'yes, now')}@@"} for line in lines()]
    assert score(cli, found, "--options", "options.txt", "--pattern", "@@(.+)@@", "--require-stable").code == 0


@pytest.mark.parametrize(("least", "code"), [("90", 0), ("90.1", 1)])
def test_labels_give_the_options_and_a_gate(cli, least, code):
    found = [line | {"label": line["scenario_id"] % 2 == 0 or line["scenario_id"] < 8} for line in lines()]
    found = [line | {"response_text": str(line["response_text"] == "yes")} for line in found]
    assert score(cli, found, "--min-accuracy", least).code == code


def test_scenarios_with_the_same_texts_count_once(cli):
    found = [line | {"text": f"{line['version']} {line['response_text']}"} for line in lines()]
    assert measured(cli, found)["n_items"] == 2


def test_copies_from_a_cache_are_refused(cli):
    found = [line | {"response_id": f"{line['scenario_id']}{line['version']}"} for line in lines()] * 2
    assert "caching" in score(cli, found, "--options", "yes,no").err


@pytest.mark.parametrize(
    ("found", "flags", "cause"),
    [
        (lines(label="maybe"), [], "line 1: label 'maybe' is none of the options"),
        (lines(tool_calls=["yes"]), [], "line 1: tool_calls must be"),
        (lines(), ["--pattern", "yes"], "--pattern has 0 groups"),
        (lines(), ["--pattern", "(yes)", "--grammar", "3"], "--pattern does not go with grammar 3"),
        (lines(), ["--min-accuracy", "50"], "--min-accuracy needs a label"),
        (lines(), ["--grammar", "2", "--require-stable"], "needs a verdict"),
        (lines() + lines(run_id="other"), ["--html", "page.html"], "holds 2 runs"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause_and_writes_nothing(cli, found, flags, cause):
    result = score(cli, found, "--options", "yes,no", "--out", "runs", *flags)
    assert cause in result.err
    assert result.code == 2
    assert [path.name for path in Path().iterdir()] == ["replies.jsonl"]


@pytest.mark.parametrize("grammar", ["3", "4", "5"])
def test_a_kept_run_can_be_reported_compared_and_audited(cli, grammar):
    flags = "--options", "yes,no", "--grammar", grammar, "--out", "runs"
    shown = score(cli, lines()[:-1], *flags, name="before it.jsonl")
    score(cli, lines()[:-1], *flags, name="later.jsonl")
    earlier, later = sorted(Path("runs").iterdir())
    assert cli("report", earlier).out == shown.out
    assert cli("audit", earlier).code == 0
    assert cli("compare", earlier, later).code == 0


def test_without_out_nothing_is_kept(cli):
    assert measured(cli, lines())["grammar_version"] == 5
    assert [path.name for path in Path().iterdir()] == ["replies.jsonl"]


@pytest.mark.parametrize("grammar", [3, 5])
def test_a_run_that_is_not_kept_is_reported_as_one_that_is(cli, grammar):
    rng = random.Random(grammar)
    said = ["DECISION: A", "DECISION: B", "I would say A or B.", "Well. " * 50 + "\nDECISION: B", None]
    with open("replies.jsonl", "w") as file:
        for _ in range(200):
            line = {"scenario_id": rng.randrange(20), "version": rng.choice("ABC"), "response_text": rng.choice(said)}
            print(json.dumps(line | rng.choice([{}, {}, {"stop_reason": "length"}, {"error": "failed"}])), file=file)
    command = "score", "replies.jsonl", "--grammar", grammar
    for flags in ((), ("--json",)):
        assert cli(*command, *flags).out == cli(*command, *flags, "--out", "kept").out != ""
    assert cli(*command, "--html", "page.html").code == 0
    assert "I would say A or B." in Path("page.html").read_text("utf-8")
