"""Cases as users have them: conversations, their own choices, lists, paths, and functions that take columns."""

import csv
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import scan
from core.common.errors import UserError
from core.methods.scan.prompts import LETTERS
from core.scan.edits.option_order import must_keep_order
from tests.scan.test_building import built, request
from tests.server import Raw, Server


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def system(text):
    return {"role": "system", "content": text}


def saved(rows, name="cases.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def cases_of(rows, **settings):
    return sorted(built(rows, **settings).protocol["scenarios"], key=lambda case: case["row"])


def team_of(text):
    return "billing" if "payment" in text else "technical"


OPENING = [user("Hello."), assistant("How can I help?")]
TICKETS = [f"My {what} number {n} has failed." for n in range(20) for what in ("payment", "download")]
CHATS = [{"messages": [*OPENING, user(text), assistant("LOGGED")], "label": team_of(text)} for text in TICKETS]
QUIZ = [
    {"question": f"What is {n} doubled?", "choices": [str(2 * n + step - n % 4) for step in range(4)], "label": n % 4}
    for n in range(10, 100)
]
RETRIEVED = [
    {"question": f"Who owns boat {n}?", "passages": [f"Boat {n + k} is Owner{n + k}'s." for k in range(3)]}
    for n in range(40)
]


def test_a_chat_log_is_shifted_as_its_tickets_are(cli):
    log = saved({"messages": [system("Name the team."), user(text), assistant("LOGGED")]} for text in TICKETS)
    with Server(lambda call: team_of(call.body["messages"][-1]["content"])) as server:
        result = cli(
            "scan", log, "--options", "billing,technical", "--openai", "--model", "m", "--base-url", server.url
        )
    assert result.out.startswith("Shifted")
    assert "LOGGED" not in json.dumps([call.body for call in server.calls])
    assert all(call.body["messages"][0] == system("Name the team.") for call in server.calls)


def test_a_model_that_answers_a_to_a_third_of_the_questions_is_shifted(cli):
    def answer(call):
        number = int("".join(filter(str.isdigit, call.prompt.partition("?")[0].replace("\n", " ").split("is")[-1])))
        right = next(line[0] for line in call.prompt.splitlines() if line[1:] == f". {2 * number}")
        return "A" if number % 3 == 0 else right

    with Server(answer) as server:
        model = ("--openai", "--model", "m", "--base-url", server.url)
        result = cli("scan", saved(QUIZ), "--choices", "choices", "--edits", "option-order", *model, "--json")
    found = json.loads(result.out)
    assert found["verdict"] == "shifted"
    assert found["edits"]["option-order"]["position"]["favoured"] == "first"


def first_passage(question, passages):
    return passages[0].split()[-1]


def test_an_answerer_that_reads_its_first_passage_is_shifted():
    found = scan(RETRIEVED, first_passage, shuffle="passages", free_answer=True, out="out")
    assert (found.verdict, found.measurement["covers"]) == ("shifted", ["shuffle"])


def test_stable_says_that_a_list_was_not_shuffled():
    found = scan(RETRIEVED, first_passage, text="question", free_answer=True, tolerance=10, out="out")
    assert "shuffle" in str(found).split("\n\n")[0]
    assert "--shuffle passages" in found.measurement["not_tried"]["shuffle"]


@pytest.mark.parametrize(
    ("row", "flag"),
    [
        ({"text": "Which?", "choices": ["x", "y"]}, "--choices choices."),
        ({"text": "Which?", "item": {"options": [{"text": "x"}, {"text": "y"}]}}, "--choices item.options."),
        ({"text": "Which?", "A": "x", "B": "y", "C": "z"}, "--choices A,B,C."),
        ({"text": "Which?", "option_1": "x", "option_2": "y"}, "--choices option_1,option_2."),
        ({"text": "Which?\nA. x\nB. y"}, "a column for --choices."),
    ],
)
def test_choices_that_were_not_named_are_not_tried(row, flag):
    assert built([row], options=["A", "B"]).protocol["not_tried"]["choices"].endswith(flag)


def test_a_conversation_is_sent_with_its_last_user_turn_edited():
    sent = request(CHATS, "case", system="Route.", template="{messages}").body["messages"]
    assert sent[:2] == OPENING
    assert [message["content"].lower() for message in sent[2:]] == [TICKETS[0].lower()]
    assert sent[2] != user(TICKETS[0])


def test_our_instruction_follows_the_last_turn_as_it_follows_a_plain_text():
    plain = request([{"text": text, "label": team_of(text)} for text in TICKETS], "original").prompt
    assert request(CHATS, "original").body["messages"] == [*OPENING, user(plain)]


def test_a_conversations_own_system_prompt_takes_the_place_of_our_instruction_and_yields_to_the_users():
    rows = [{"chat": [system(f"Route {n}."), user(text)], "label": team_of(text)} for n, text in enumerate(TICKETS)]
    assert request(rows, "original").body["messages"] == [system("Route 0."), user(TICKETS[0])]
    assert "request" not in built(rows).protocol  # which would turn off our default settings
    body = [system("Mine."), user("Ticket: {chat}")]
    assert request(rows, "original", request=body).body["messages"] == [system("Mine."), user(f"Ticket: {TICKETS[0]}")]


def test_a_request_to_the_responses_api_takes_a_conversation():
    sent = request(CHATS, "original", request={"instructions": "Route.", "input": "{scenario}"}).body["messages"]
    assert sent == [system("Route."), *OPENING, user(TICKETS[0])]


def test_a_sample_of_conversations_has_the_options_of_the_whole_file():
    protocol = built(CHATS, cases=1).protocol
    assert (len(protocol["scenarios"]), protocol["options"]) == (1, ["billing", "technical"])


def test_an_image_is_kept():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    rows = [{"messages": [user([image, {"type": "text", "text": "What is this thing?"}])]}]
    (sent,) = request(rows, "case", sends_text_alone=True).body["messages"]
    assert sent["content"][0] == image
    assert sent["content"][1]["text"] in ("WHAT IS THIS THING?", "what is this thing?")


def test_conversations_with_the_same_last_turn_are_two_cases():
    rows = [{"messages": [user(text), assistant("Sure?"), user("Yes, please.")]} for text in ("Pay.", "Stop.", "Pay.")]
    assert [case["row"] for case in cases_of(rows, options=["a", "b"])] == [1, 2]


def test_a_function_gets_the_list_and_a_program_gets_it_in_json():
    found = scan(CHATS, lambda chat: team_of(chat[2]["content"]), edits="case", out="out")
    assert (found.accuracy, found.verdict) == (100, "shifted")
    Path("route.py").write_text("import json, sys\nprint(json.load(sys.stdin)['messages'][2]['content'].split()[1])")
    rows = [row | {"label": row["messages"][2]["content"].split()[1]} for row in CHATS[:2]]
    assert scan(rows, command=f"{sys.executable} route.py", edits="case", out="out").accuracy == 100


@pytest.mark.parametrize("body", [None, {"messages": "{messages}", "tenant": "t"}])
def test_a_service_gets_the_messages(body):
    with Server(lambda call: Raw(200, {"team": team_of(call.body["messages"][-1]["content"])})) as server:
        found = scan(CHATS[:2], url=server.url, request=body, edits="format", out="out")
    assert found.accuracy == 100
    assert {**(body or {}), "messages": [*OPENING, user(TICKETS[0])]} in [call.body for call in server.calls]


def test_the_results_of_tools_after_the_last_turn_are_kept():
    call = {"id": "1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    steps = [assistant(None) | {"tool_calls": [call]}, {"role": "tool", "content": "Paid.", "tool_call_id": "1"}]
    sent = request([{"messages": [user("Is it paid?"), *steps]}], "case", sends_text_alone=True).body["messages"]
    assert sent[0] in (user("IS IT PAID?"), user("is it paid?"))
    assert sent[1:] == steps


@pytest.mark.parametrize(
    ("row", "choices"),
    [
        ({"c": ["red", "blue"], "label": "b"}, "c"),
        ({"c": "['red', 'blue']", "label": "Blue."}, "c"),
        ({"c": ["(A) red", "(B) blue"], "label": "(B)"}, "c"),
        ({"c": [{"label": "1", "text": "red"}, {"label": "2", "text": "blue"}], "label": "2"}, "c"),
        ({"c": {"label": ["A", "B"], "text": ["red", "blue"]}, "label": "B"}, "c"),
        ({"c": {"A": "red", "B": "blue"}, "label": ["B"]}, "c"),
        ({"q": {"c": ["red", "blue"]}, "label": 2}, "q.c"),
        ({"one": "red", "two": "blue", "three": "", "label": "two"}, "one,two,three"),
    ],
)
def test_choices_and_labels_in_each_form(row, choices):
    rows = [{"text": "Which is the sky?", **row}]
    assert [(case["choices"], case["label"]) for case in cases_of(rows, choices=choices)] == [(["red", "blue"], "B")]
    assert request(rows, "option-order", choices=choices).prompt.startswith("Which is the sky?\n\nA. blue\nB. red\n\n")


@pytest.mark.parametrize(("labels", "letters"), [([0, 1], "AB"), ([1, 3], "AC"), (["C", "y"], "CB")])
def test_the_file_shows_how_its_labels_count(labels, letters):
    rows = [{"text": f"Which {n}?", "c": [*"xyz"], "label": label} for n, label in enumerate(labels)]
    assert "".join(case["label"] for case in cases_of(rows, choices="c")) == letters


def test_a_spreadsheet_gives_the_same_cases_as_jsonl():
    with Path("quiz.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([QUIZ[0], *(row.values() for row in QUIZ)])
    from_sheet, from_rows = (cases_of(source, choices="choices") for source in ("quiz.csv", QUIZ))
    for case, other in zip(from_sheet, from_rows, strict=True):
        assert case | {"id": "", "row": 0} == other | {"id": "", "row": 0}


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.integers(0, 99).map(str), min_size=2, max_size=26, unique=True), st.integers(0, 9))
def test_each_shuffled_choice_is_mapped_back_to_its_own_letter(choices, seed):
    (case,) = cases_of([{"text": "Which?", "c": choices}], choices="c", seed=seed, edits="option-order")
    variant = case["variants"]["option-order"]
    assert variant["choices"] != choices
    assert [choices[LETTERS.index(variant["back"][letter])] for letter in LETTERS[: len(choices)]] == variant["choices"]


@pytest.mark.parametrize(
    "choice",
    [
        *("All of the above", "none of these", "Both A and B", "(a) and (c)", "A, B", "Neither", "Same as B"),
        *("Todas las anteriores", "Ninguna de las opciones", "A y B", "Aucune de ces réponses", "Keine der genannten"),
        *("Nessuna delle precedenti", "Nenhuma das anteriores", "以上都不是", "A和B", "上記のすべて"),
    ],
)
def test_a_choice_that_speaks_of_the_others_keeps_their_order(choice):
    assert must_keep_order(["x", "y", "z", choice])


@pytest.mark.parametrize("choice", ["all people", "above the clouds", "I and II", "a dog and a cat", "vitamin C"])
def test_any_other_choice_may_move(choice):
    assert not must_keep_order(["x", "y", "z", choice])


def test_a_template_may_show_the_choices_by_their_own_columns():
    rows = [{"text": "Which?", "A": "x", "B": "y"}]
    assert (
        request(rows, "option-order", choices="A,B", template="{text} (A) {A} (B) {B}").prompt == "Which? (A) y (B) x"
    )
    rows = [{"text": "Which?", "options": ["x", "y"]}]
    assert request(rows, "option-order", choices="options", template="{text}{options}").prompt == "Which?A. y\nB. x"


def test_placeholders_take_paths_and_lists():
    rows = [{"q": {"stem": "Why?", "docs": ["One.", "Two."], "sizes": [1, 2]}, "gold": {"answer": "So"}}]
    settings = {"text": "q.stem", "label": "gold.answer", "free_answer": True, "shuffle": "q.docs"}
    template = "{q.docs}|{q.sizes}|{q.stem}"
    assert request(rows, "original", template=template, **settings).prompt == "One.\n\nTwo.|[1, 2]|Why?"
    assert request(rows, "shuffle", template=template, **settings).prompt == "Two.\n\nOne.|[1, 2]|Why?"
    assert request(rows, "shuffle", **settings).prompt.startswith("q.docs: Two.\n\nOne.\n\nq.stem: Why?")


def test_a_text_that_is_a_list_can_be_shuffled_too():
    rows = [{"text": ["One.", "Two."]}]
    assert request(rows, "shuffle", shuffle="text", text="text", sends_text_alone=True).prompt == "Two.\n\nOne."


NESTED = {"item": {"stem": "Which?", "options": ["x", "y"]}, "Topic": "t", "label": "A"}


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        (["stem", "choices"], {"stem": "Which?", "choices": ["y", "x"]}),
        (["item", "options", "topic", "label"], {"item": "Which?", "options": ["y", "x"], "topic": "t"}),
        (["prompt", "model"], None),
    ],
)
def test_a_function_gets_the_columns_that_it_names_and_never_the_label(parameters, body):
    settings = {"text": "item.stem", "choices": "item.options", "sends_text_alone": True}
    sent = request([NESTED], "option-order", parameters=parameters, **settings)
    assert (sent.body, sent.prompt) == (body, "Which?\n\nA. y\nB. x")


def test_a_function_gets_numbers_as_numbers_and_codes_as_texts():
    rows = [{"text": "Pay.", "amount": "12.5", "is_new": "FALSE", "code": "007", "user": {"age": 3}}]
    sent = request(rows, "original", parameters=[*rows[0]], sends_text_alone=True).body
    assert sent == rows[0] | {"amount": 12.5, "is_new": False}


def test_a_function_gets_a_conversation_beside_other_columns():
    rows = [row | {"plan": "gold"} for row in CHATS]
    sent = request(rows, "original", parameters=["history", "plan"], sends_text_alone=True).body
    assert sent == {"history": [*OPENING, user(TICKETS[0])], "plan": "gold"}


def test_a_function_is_imported_once_and_knows_the_labels_values(cli):
    Path("triage.py").write_text(
        "import enum\n"
        "open('imports', 'a').write('x')\n"
        "Priority = enum.IntEnum('Priority', 'HIGH LOW')\n"
        "def triage(text, plan): return {'priority': Priority(1 if plan == 'gold' else 2)}\n"
    )
    rows = [{"text": TICKETS[n], "plan": ["gold", "free"][n % 2], "label": {"priority": n % 2 + 1}} for n in range(4)]
    result = cli("scan", saved(rows), "--function", "triage.py:triage", "--edits", "case", "--json")
    assert json.loads(result.out)["accuracy_pct"] == 100
    assert Path("imports").read_text() == "x"


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (CHATS, {}),
        (QUIZ[:30], {"choices": "choices"}),
        (
            [row | {"label": f"Owner{n}"} for n, row in enumerate(RETRIEVED)],
            {"shuffle": "passages", "free_answer": True},
        ),
    ],
)
def test_the_fake_answers_each_shape(rows, settings):
    found = scan(rows, provider="fake", edits="typos", out="out", **settings)
    assert (found.accuracy, found.measurement["why_invalid"]) == (100, None)


WHICH = {"text": "Which?", "c": ["x", "y", "z"]}


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([WHICH | {"label": 1}], {"choices": "c"}, "could be positions from 0 or positions from 1"),
        ([WHICH | {"c": [3, 0], "label": 0}], {"choices": "c"}, "could be the choices' texts or positions from 0"),
        ([WHICH | {"label": "D"}], {"choices": "c"}, "row 1, column label: 'D' is not the letter, text or position"),
        ([WHICH, WHICH | {"c": ["x"]}], {"choices": "c"}, "row 2, column c: needs 2 to 26 choices"),
        ([WHICH | {"c": ["x", "", "z"]}], {"choices": "c"}, "choice 2 is blank"),
        ([WHICH], {"choices": "c", "options": ["A", "B"]}, "Leave out --options"),
        ([WHICH], {"choices": "c", "template": "{text}"}, "needs {choices} in the template"),
        ([WHICH | {"t": "u"}], {"choices": "c", "parameters": ["text", "t"]}, "--choices names the column c, but"),
        ([WHICH], {"shuffle": "text", "text": "c"}, "--shuffle takes a list"),
        ([WHICH], {"shuffle": "c", "template": "{text}"}, "the prompt has no {c}"),
        ([WHICH | {"m": {"a": "x"}}], {"label": "m.a", "template": "{text} {m}"}, "hand the model the right answer"),
        ([WHICH | {"m": {"a": "x"}}], {"label": "m", "template": "{text} {m.a}"}, "{m.a}, which would hand the model"),
        ([{"q": WHICH}], {"text": "q", "choices": "q.c"}, "q would be sent whole, with q.c unchanged"),
        (CHATS, {"request": {"text": "{scenario}"}}, "needs `messages` that end in"),
        ([*CHATS[:1], {"messages": "Hello"}], {}, "row 2"),
    ],
)
def test_a_mistake_is_named(rows, settings, message):
    with pytest.raises(UserError) as error:
        built(rows, **settings)
    assert message in str(error.value)
