"""Logs and other tools' data sets are read as they are."""

import csv
import json
import random
import re
import tracemalloc
from itertools import product

import pytest

from core.cases import streams
from core.cases.prompt import PromptOptions, prompt_of
from core.cases.reading import read_cases
from core.common.errors import UserError
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ORIGINAL
from core.methods.v4.template import Prompter
from core.scan.protocol import ScanOptions, build_scan
from tests.cases import log_samples as logs
from tests.cases.log_samples import chat, langfuse
from tests.server import Server

EVERY_FORMAT = logs.WITHOUT_SETTINGS + logs.WITH_SETTINGS
TEXTS = ["Billed twice.", "La app se cerró."]


def words(number):
    """A word for a number, since a system prompt's digits never tell it from another."""
    return "".join("bdfgklmnpr"[int(digit)] + "a" for digit in str(number)).title()


def jsonl(tmp_path, records, name="log.jsonl"):
    (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return tmp_path / name


def column(table, heading):
    place = table.place(heading, "")
    return [row.cells[place] for row in table.rows]


def conversations(table):
    return [*map(json.loads, column(table, "messages"))]


def last_turns(table):
    return [messages[-1]["content"] for messages in conversations(table)]


def listed(records):
    """The count of each prompt that a mixed log is refused with, by the condition that picks it."""
    with pytest.raises(UserError, match="mixes") as refusal:
        read_cases(records, [])
    return {where: int(count) for where, count in re.findall(r"--where (\S+)  (\d+) case", str(refusal.value))}


@pytest.mark.parametrize(
    ("make", "saved"),
    [
        *product(EVERY_FORMAT, ["lines.jsonl", "windows.jsonl", "list.json", "indented.json"]),
        *product([*logs.WITHOUT_SETTINGS, langfuse, logs.langsmith, logs.langchain, logs.openai_batch], ["sheet.csv"]),
    ],
)
def test_every_format_gives_the_same_cases_and_request(tmp_path, make, saved):
    records, path = [*map(make, TEXTS)], tmp_path / saved
    if saved == "sheet.csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            rows = [
                [each if isinstance(each, str) else json.dumps(each) if each else "" for each in record.values()]
                for record in records
            ]
            csv.writer(file, delimiter=";").writerows([[*records[0]], *rows])
    elif saved == "windows.jsonl":
        path.write_bytes("\r\n\r\n".join(map(json.dumps, records)).encode("utf-8-sig"))
    elif saved == "lines.jsonl":
        jsonl(tmp_path, records, saved)
    else:
        path.write_text(json.dumps(records, indent=2 if saved == "indented.json" else None))
    table = read_cases(path, ["label"])
    assert sorted(conversations(table), key=str) == [[{"role": "user", "content": text}] for text in TEXTS]
    settings = logs.SETTINGS if make in logs.WITH_SETTINGS else {"tools": [logs.TOOL]}
    assert table.request == {"messages": logs.asked("{scenario}", r"Name the \{team}."), **settings}
    assert table.find("label") is None
    assert ": 2 cases." in table.notes[0]


def test_a_call_that_is_both_a_span_and_an_event_counts_once():
    agent = logs.span("a", logs.gen_ai("Other") | {"gen_ai.operation.name": "invoke_agent"})
    table = read_cases([logs.otlp_event("Hi"), logs.otlp_span("Hi"), agent], [], where=["service.name=desk"])
    assert table.notes == [
        "Read The table as OpenTelemetry traces: 1 case. Passed over: 1 of another kind than a call to a model."
    ]


def test_traces_without_text_say_how_to_record_it():
    with pytest.raises(UserError, match=r"nothing to ask.*CAPTURE_MESSAGE_CONTENT"):
        read_cases([logs.span("a", {"gen_ai.operation.name": "chat"})], [])


def test_failed_calls_are_passed_over_and_settings_that_differ_are_not_sent():
    records = [langfuse("a"), langfuse("b") | {"provided_model_name": "n"}, langfuse("c") | {"level": "ERROR"}]
    table = read_cases(records, [])
    assert sorted(last_turns(table)) == ["a", "b"]
    assert "model" not in table.request
    assert table.notes[0].endswith("Passed over: 1 that failed.")
    assert table.notes[1].endswith("differ in it: model.")


def test_messages_that_a_tracer_cut_are_never_sent_as_a_text():
    table = read_cases([langfuse("a"), langfuse("b") | {"input": '[{"role": "user", "cont'}], [])
    assert last_turns(table) == ["a"]
    assert table.notes[0].endswith("1 whose input is JSON that was cut or damaged.")


def test_a_sheet_may_spell_the_headings_of_a_format_as_people_do(tmp_path):
    (tmp_path / "items.csv").write_text("Input,Expected Output\nHi,a\n")
    assert column(read_cases(tmp_path / "items.csv", []), "label") == ["a"]


def test_logged_braces_reach_the_model_as_they_were():
    chance = random.Random(1)
    pieces = ["{", "}", "{{", "}}", "\\", "$", " ", "scenario", "options", "messages", "label", "a/b", "x", '"']
    for _ in range(300):
        text = "Say " + "".join(chance.choices(pieces, k=4)) + "{" + "".join(chance.choices(pieces, k=2)) + "}"
        tools = [{"type": "function", "function": {"name": "route", "description": text}}]
        table = read_cases([chat("Hi", text, tools=tools, label="x")], [])
        prompt = prompt_of(PromptOptions(request=table.request), table, [0], table.find("label"), options=[])
        sent = Prompter(prompt.keys, [*prompt.columns]).request("Hi").body
        assert sent == {"messages": logs.asked("Hi", text), "tools": tools}


def test_a_log_cannot_ask_for_a_variable_of_the_environment():
    with pytest.raises(UserError, match="model names a variable of the environment"):
        read_cases([chat("Hi", model="$SOME_KEY")], [])


def test_mixed_prompts_are_listed_and_each_can_be_picked():
    systems = ["Name the team."] * 30 + ["Name the team. Be brief."] * 20 + ["Write a summary."]
    records = [langfuse(f"Case {number}", system) for number, system in enumerate(systems)]
    records += [langfuse("Other step", systems[0], name="check")] * 2
    found = listed(records)
    assert [*found.values()] == [30, 20, 2, 1]
    first, second, *_ = found
    assert read_cases(records, [], where=[second]).request["messages"][0]["content"] == "Name the team. Be brief."
    both = read_cases(records, [], where=[first, second])
    assert {messages[0]["content"] for messages in conversations(both)} == {*systems[:-1]}
    assert last_turns(read_cases(records, [], where=["name=check"])) == ["Other step"]
    with pytest.raises(UserError, match="no prompt with the id nope"):
        read_cases(records, [], where=["prompt_id=nope"])


def test_prompts_with_other_tools_are_never_pooled():
    with pytest.raises(UserError, match="differ in their tools"):
        read_cases([chat("a", tools=[logs.TOOL]), chat("b")], [], where=["prompt_id=all"])


TEMPLATES = {
    "date": lambda n: f"Today is {['Monday', 'Friday'][n % 2]}, {n % 3 + 9} May. Name the team.",
    "name": lambda n: f"You help {words(n)}. Name the team that should take the ticket.",
    "busy name": lambda n: f"You help {words(n * (n % 3))} today. Name the team that should take the ticket.",
    "name first": lambda n: f"{words(n)} writes to us. Name the team.",
    "retrieved": lambda n: "Use this.\n" + " ".join(words(n * 7 + k) for k in range(80)),
    "few passages": lambda n: f"Answer from this passage, and from nothing else.\n{f'{words(n % 20)} ' * 80}",
    "both ends": lambda n: f"{words(n)} asks. Name the team. Notes: {words(n + 5)}",
}


@pytest.mark.parametrize("system", TEMPLATES.values(), ids=TEMPLATES)
def test_a_system_prompt_that_is_filled_in_is_one_prompt_and_each_case_keeps_its_own(system):
    table = read_cases([chat(str(number), system(number)) for number in range(200)], [])
    assert sorted(conversations(table), key=str) == sorted((logs.asked(str(n), system(n)) for n in range(200)), key=str)
    assert table.request is None
    assert "Each is asked with its own" in table.notes[1]


@pytest.mark.parametrize(
    "other",
    [
        lambda n: f"You help {words(n)}. Write a summary of what they say, in a line.",
        lambda n: f"Write a poem for {words(n)}",
        lambda n: "You help people.",
    ],
)
def test_two_templates_are_two_prompts_in_any_order(other):
    records = [chat(str(n), TEMPLATES["name"](n) if n % 3 else other(n)) for n in range(1200)]
    found = listed(records)
    assert [*found.values()] == [800, 400]
    assert listed(records[::-1]) == found


@pytest.mark.parametrize("system", [lambda number: logs.SYSTEM, TEMPLATES["name"]], ids=["shared", "own"])
def test_a_scan_sends_each_logged_request_without_its_reply(system):
    texts = {f"I was billed twice for order {number}.": system(number) for number in range(30)}
    records = [langfuse(text, prompt) for text, prompt in texts.items()]
    protocol = build_scan(records, ScanOptions(cases=10), PromptOptions()).protocol
    sent = [Prompts(protocol).request(case, ORIGINAL).body for case in protocol["scenarios"]]
    asked = last_turns(read_cases(records, [], most=10))
    assert sent == [{"messages": logs.asked(text, texts[text]), **logs.SETTINGS} for text in asked]


def test_many_fixed_prompts_are_not_taken_for_a_template():
    with pytest.raises(UserError, match="mixes 30 prompts"):
        read_cases([chat(str(n), f"You are a {words(n % 30)} who does {words(n % 30 + 40)}") for n in range(300)], [])


def test_the_sample_depends_on_no_order_size_or_system_prompt():
    records = [chat(f"Case {number % 150}", id=number) for number in range(200)]
    whole = read_cases(records, [])
    assert len(whole.rows) == 150
    random.Random(2).shuffle(records)
    assert column(read_cases(records, [], most=20), "id") == column(whole, "id")[:20]
    reworded = [chat(f"Case {number}", "Pick a team.") for number in range(150)]
    assert last_turns(read_cases(reworded, [], most=20)) == last_turns(whole)[:20]
    assert last_turns(read_cases(records, [], most=20, sample=1)) != last_turns(whole)[:20]


@pytest.mark.parametrize("name", ["log.jsonl", "log.json"])
def test_a_sample_takes_less_memory_than_the_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streams, "_PIECE", 50_000)
    records = [chat(f"{number} " + "word " * 2000) for number in range(400)]
    path = jsonl(tmp_path, records if name == "log.jsonl" else [records], name)
    tracemalloc.start()
    table = read_cases(path, [], most=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.rows) == 5
    assert peak < path.stat().st_size / 4


def test_a_json_list_is_the_same_wherever_it_is_cut():
    values = [{"a": 'x"]\\\u00e9' * size, "b": [True, None, -1.5e3]} for size in range(12)]
    text = json.dumps(values, indent=1)
    with pytest.MonkeyPatch.context() as patch:
        for size in range(1, 40):
            patch.setattr(streams, "_PIECE", size)
            pieces = (text[start : start + size] for start in range(0, len(text), size))
            assert [value for _, value in streams.json_values(pieces, "f")] == values


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ('{"messages": [{"role": "us', "is not valid JSON"),
        ('{"messages": [{"role": "critic", "content": "Hi"}]}', "each has a role and a content"),
        ('{"prompt": "Hi"}', "it has no 'messages'"),
        ("7", "it is not an object"),
    ],
)
def test_a_broken_line_is_named(tmp_path, line, why):
    path = tmp_path / "log.jsonl"
    path.write_text(f"{json.dumps(chat('a'))}\n\n{line}\n{json.dumps(chat('b'))}\n")
    with pytest.raises(UserError, match=f"log.jsonl, line 3 .*{why}"):
        read_cases(path, [])


def test_a_broken_first_line_or_list_is_named_too(tmp_path):
    with pytest.raises(UserError, match="row 1 cannot be read as chat messages"):
        read_cases([{"messages": [{"role": "critic", "content": "Hi"}]}, chat("a")], [])
    (tmp_path / "log.json").write_text(f"[\n{json.dumps(chat('a'))},\n{json.dumps(chat('b'))}\n{{}}]")
    with pytest.raises(UserError, match=r"not valid JSON.*line 4"):
        read_cases(tmp_path / "log.json", [])


def damaged(value, chance):
    """The value with one member somewhere in it replaced or removed."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.15:
        return chance.choice([None, 3, "x", "", [], {}, [3], {"type": []}, [[]], True])
    copy, key = value.copy(), chance.choice([*value] if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(value[key], chance)
    if chance.random() < 0.1:
        del copy[key]
    return copy


@pytest.mark.parametrize("make", EVERY_FORMAT)
def test_a_damaged_record_is_read_or_refused_and_never_crashes(make):
    chance, refusals = random.Random(3), 0
    for _ in range(60):
        records = [make("a"), damaged(make("b"), chance)]
        try:
            assert read_cases(records[:: chance.choice([1, -1])], ["label"]).rows
        except UserError:
            refusals += 1
    assert 0 < refusals < 60


@pytest.mark.parametrize(
    ("record", "cells"),
    [
        ({"id": "i", "input": "Hi", "expectedOutput": "a"}, {"id": "i", "input": "Hi", "label": "a"}),
        ({"input": {"q": "Hi", "n": 2}, "expected_output": {"t": 1}}, {"q": "Hi", "n": "2", "label": '{"t": 1}'}),
        (
            {"input": "Hi", "expected_output": "a", "to": "us", "datasetId": "d"},
            {"input": "Hi", "label": "a", "to": "us"},
        ),
        ({"inputs": {"q": "Hi"}, "outputs": {"answer": False}, "metadata": {}}, {"q": "Hi", "label": "false"}),
        ({"vars": {"q": "Hi"}, "assert": [{"type": "equals", "value": "a"}]}, {"q": "Hi", "label": "a"}),
        ({"vars": {"q": "Hi"}, "assert": [{"type": "contains", "value": "a"}]}, {"q": "Hi"}),
        ({"vars": {"q": "Hi", "t": "a"}, "assert": [{"type": "equals", "value": "{{t}}"}]}, {"q": "Hi", "label": "a"}),
        ({"prompts": [], "defaultTest": {"vars": {"n": 1}}, "tests": [{"vars": {"q": "Hi"}}]}, {"n": "1", "q": "Hi"}),
        ({"q": "Hi", "__expected": "team: a", "__metric": "m"}, {"q": "Hi", "label": "team: a"}),
        ({"q": "Hi", "__expected1": "is-json", "__expected2": "equals: a"}, {"q": "Hi", "label": "a"}),
        ({"q": "Hi", "__expected": "similar(0.8):a"}, {"q": "Hi"}),
        ({"input": "Hi", "choices": "x, y", "target": "B"}, {"input": "Hi", "label": "B", "choices": '["x", "y"]'}),
        ({"input": "Hi", "target": ["a", "b"]}, {"input": "Hi"}),
        ({"input": logs.asked("Hi"), "target": ["a"]}, {"messages": json.dumps(logs.asked("Hi")[1:]), "label": "a"}),
        ({"input": "Hi", "target": "us", "stance": "for"}, {"input": "Hi", "target": "us", "stance": "for"}),
    ],
)
def test_a_data_set_has_a_label_only_where_it_holds_a_right_answer(record, cells):
    table = read_cases([record], ["label", "text"])
    assert dict(zip(table.headings, table.rows[0].cells, strict=True)) == cells


@pytest.mark.parametrize("template", [None, "Question: {q}"])
def test_the_inputs_of_a_data_set_are_edited_and_not_the_json_around_them(template):
    items = [{"input": {"q": "I was charged twice."}, "expectedOutput": "a"}]
    protocol = build_scan(items, ScanOptions(), PromptOptions(["a", "b"], template)).protocol
    assert protocol["text_columns"] == ["q"]
    assert protocol["scenarios"][0]["columns"] == {"q": "I was charged twice."}


@pytest.mark.parametrize(
    ("logged", "flags", "sent", "is_told"),
    [({}, [], None, True), ({}, ["--temperature", "0"], 0, False), ({"temperature": 0.5}, [], 0.5, False)],
)
def test_a_log_without_a_temperature_is_told_the_flag_that_sends_one(cli, tmp_path, logged, flags, sent, is_told):
    path = jsonl(tmp_path, [{"custom_id": "a", "body": {"messages": logs.asked(TEXTS[0]), **logged}}])
    with Server(lambda call: "a") as server:
        model = ["--model", "m", "--base-url", server.url, *flags]
        done = cli("scan", path, "--options", "a,b", "--edits", "case", "--out", tmp_path / "runs", *model)
    assert {call.body.get("options", {}).get("temperature") for call in server.calls} == {sent}
    assert ("The log gives no temperature" in done.err) == is_told


def test_paths_lead_into_the_records_of_a_data_set_and_of_a_trace():
    items = [{"input": text, "expectedOutput": "a", "metadata": {"team": text.upper()}} for text in "xyz"]
    items[2]["status"] = "ARCHIVED"
    table = read_cases(items, ["metadata.team"])
    assert column(table, "metadata.team") == ["X", "Y"]
    assert table.notes[0].endswith("Passed over: 1 archived.")
    assert column(read_cases(items, [], where=["metadata.team=y"]), "input") == ["y"]
    trace = [langfuse("Hi") | {"metadata": '{"team": "cards"}'}]
    assert column(read_cases(trace, ["metadata.team"]), "metadata.team") == ["cards"]


def test_where_picks_rows_of_any_table(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text('text,Area,meta\na,eu,"{""n"": 1}"\nb,us,"{""n"": 2}"\nc,eu,"{""n"": 2}"\n')
    assert column(read_cases(path, ["text"], where=["area=EU", "meta.n=2"]), "text") == ["c"]
    assert column(read_cases(path, ["text"], where=["text=a", "text=b"]), "text") == ["a", "b"]
    for where, message in (("area=asia", "At area it has 'eu', 'us'"), ("zone=eu", "no column"), ("eu", "its value")):
        with pytest.raises(UserError, match=message):
            read_cases(path, ["text"], where=[where])


def test_a_path_becomes_one_more_column():
    table = read_cases([{"question": {"stem": "Why?", "choices": [{"text": "a"}, {"text": "b"}]}, "n": [7]}], [])
    assert [column(table, path) for path in ("question.stem", "question.choices.text", "n.0")] == [
        ["Why?"],
        ['["a", "b"]'],
        ["7"],
    ]
    assert (table.find("Question.Stem"), table.find("question.none"), len(table.headings)) == (2, None, 5)


def test_the_older_functions_are_sent_as_tools():
    function = {"name": "billing", "parameters": {"type": "object"}}
    asked = {"functions": [function], "function_call": {"name": "billing"}}
    table = read_cases([{"messages": [{"role": "user", "content": text}], **asked} for text in TEXTS], [])
    assert table.request["tools"] == [{"type": "function", "function": function}]
    assert table.request["tool_choice"] == {"type": "function", "function": {"name": "billing"}}
    assert "functions" not in table.headings


def test_a_batchs_prefill_is_not_dropped_in_silence():
    prefill = {"role": "assistant", "content": "The team is:"}
    records = [
        {"custom_id": text, "params": {"messages": [{"role": "user", "content": text}, prefill]}} for text in TEXTS
    ]
    assert "a prefill" in " ".join(read_cases(records, []).notes)


def test_a_part_whose_text_is_null_is_empty():
    parts = [{"type": "text", "text": None}, {"type": "text", "text": "Hi there"}]
    built = build_scan(
        [{"messages": [{"role": "user", "content": parts}]}], ScanOptions(), PromptOptions(options=["a", "b"])
    )
    assert [*built.protocol["scenarios"][0]["columns"].values()] == ["Hi there"]


def test_conversations_never_lose_a_requests_built_in_tools():
    request = {"input": "{scenario}", "tools": [{"type": "file_search", "vector_store_ids": ["a"]}]}
    with pytest.raises(UserError, match="lacks the tool file_search"):
        build_scan([*map(chat, TEXTS)], ScanOptions(), PromptOptions(request=request, options=["a", "b"]))
