"""What a scan's report says of each shape of case and of decision."""

import json
import re
from pathlib import Path

from core import scan
from core.reports.draw import page
from core.reports.views import view_of
from core.runs.run import read_run
from tests.reports.test_scan_report import CASES, TEAMS, careful, careless, scanned
from tests.server import Server, ToolCalls


def page_of(result):
    return page.draw(view_of(read_run(result.folder))).decode()


def test_a_conversation_shows_the_turns_before_the_edited_one(cli):
    turns = [("user", "Order {} is late."), ("assistant", "Shall I cancel it?"), ("user", "Yes, go ahead.")]
    chats = [{"messages": [{"role": role, "content": text.format(n)} for role, text in turns]} for n in range(12)]
    result = scan(chats, lambda sent: TEAMS["ahead" in str(sent)], TEAMS, edits="typos")
    assert re.search(r"user +Order \d+ is late.\n +assistant +Shall I cancel it\?\n +original +Yes, go ", str(result))
    assert page_of(result).count('<small>assistant</small><div dir="auto">Shall I cancel it?') == 12
    assert "--save-panel" not in str(result)


def test_a_letter_is_shown_with_its_choice_and_in_no_table_of_decisions(cli):
    quiz = [{"text": f"Which is fruit {number}?", "choices": ["apple", "brick"]} for number in range(12)]
    report = str(scan(quiz, lambda text: "A", choices="choices", edits="option-order"))
    assert ": A (apple) -> B (brick)\n" in report
    assert re.search(r"option-order .*A\. \[brick\]", report)
    assert "suffer" not in report


def test_amounts_have_no_mean_move_and_scores_have_one(cli):
    def report(number_in):
        cases = [{"text": f"The invoice is for {number} pounds."} for number in range(10, 30)]
        return str(scan(cases, lambda text: number_in(text) + ("invoice" in text), free_answer=True, edits="typos"))

    amounts = report(lambda text: int(re.search(r"\d+", text)[0]))
    scores = report(lambda text: int(re.search(r"\d", text)[0]))
    assert amounts.startswith("Shifted")
    for words in ("mean move", "Decisions that suffer most"):
        assert words not in amounts
        assert words in scores


def test_a_label_shows_only_the_fields_that_were_missed(cli):
    right = {f"field_{number}": "a long enough value" for number in range(12)}
    cases = [{"text": case["text"], "label": right | {"team": case["label"], "size": 2}} for case in CASES[:12]]
    shown = page_of(scanned(lambda text: right | {"team": careful(text), "size": 1}, cases, "format"))
    assert (
        re.findall(r'<span>([^<]*)</span> <span class="badge plain">([^<]*)', shown)
        == [("size: 1", "label: size: 2")] * 12
    )


def test_an_edit_of_each_column_is_marked_against_its_own_original(cli):
    cases = [{"text": f"Where is invoice {number}?", "passages": ["First one.", "Second one."]} for number in range(12)]

    def ask(text):
        return TEAMS["invoice" in text and text.index("First") < text.index("Second")]

    shown = page_of(scan(cases, ask, TEAMS, template="{passages} {text}", shuffle="passages", edits="typos"))
    assert "<mark>First</mark>" in shown
    assert not re.search("<mark>[^<]*(passages|text)", shown)


def test_steady_fields_never_push_a_worse_one_out_of_a_comparison(cli):
    steady = {f"field_{number:02}": "same" for number in range(35)}
    cases = [{"text": case["text"], "label": steady | {"team": case["label"]}} for case in CASES[:24]]
    asks = [lambda text, ask=ask: steady | {"team": ask(text)} for ask in (careful, lambda text: "billing", careful)]
    folders = [scanned(ask, cases, "format", name=name).folder for name, ask in zip("abc", asks, strict=True)]
    for runs in (folders[:2], folders):
        report = cli("compare", *runs, "--markdown", "a.md").out
        for shown in (report, Path("a.md").read_text("utf-8")):
            assert re.search(r"\n[ |]+accuracy in team .*worse", shown)


def test_a_ranking_says_which_replies_are_synthetic(cli):
    Path("cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in CASES[:12]))
    cli("scan", "cases.jsonl", "--fake", "--edits", "format", "--out", "fake")
    own = [scanned(careful, CASES[:12], "format", name=name).folder for name in "ab"]
    assert re.findall(r"(\w+): These replies are synthetic", cli("compare", "fake", *own).out) == ["fake"]


def test_a_change_of_tool_is_named_before_its_arguments(cli):
    def agent(text):
        return {"tool": "refund", "amount": 5, "size": 1} if "invoice" in text else {"tool": "track", "carrier": "b"}

    report = str(scanned(agent, [{"text": case["text"]} for case in CASES[:30]], "typos"))
    assert "decisions (tool in " in report.splitlines()[0]
    assert ": tool: refund -> track; amount: 5 -> (none); carrier: (none) -> b; and 1 more\n" in report


def test_a_stable_finding_names_the_fields_that_it_does_not_cover(cli):
    finding = str(scanned(lambda text: {"team": careful(text), "reason": text}, edits="format")).splitlines()[0]
    assert finding.startswith("Stable")
    assert "Not compared: reason" in finding


def test_arguments_that_change_calls_have_a_name_and_a_row(cli):
    def crossing(call):
        one, other = ("a", "b") if "invoice" in call.prompt else ("b", "a")
        return ToolCalls([("open", {"door": one}), ("close", {"door": other})])

    tools = [{"type": "function", "function": {"name": name}} for name in ("open", "close")]
    Path("body.json").write_text(json.dumps({"messages": [{"role": "user", "content": "{scenario}"}], "tools": tools}))
    Path("cases.csv").write_text("text\n" + "".join(f"It is invoice {number}\n" for number in range(12)))
    with Server(crossing) as server:
        model = ("--openai", "--model", "m", "--base-url", server.url)
        report = cli("scan", "cases.csv", "--request", "body.json", "--edits", "typos", *model).out
    assert "(which call has which argument in 12)" in report.splitlines()[0]
    assert re.search(r"\n  which call has which argument +0.0% +100.0% +typos", report)


def test_scores_that_change_places_are_explained(cli):
    def judge(text):
        is_first = text.startswith("good")
        return {"winner": "A" if is_first else "B", "score_a": 9 if is_first else 2, "score_b": 2 if is_first else 9}

    pairs = [{"a": f"good {number}", "b": f"poor {number}"} for number in range(12)]
    assert "rightly change places" in str(scan(pairs, judge, ["A", "B"], swap="a,b", template="{a} or {b}?"))


def test_one_answer_is_named(cli):
    assert 'The model has one answer: it gave "billing" to 70 of 70 cases.' in str(scanned(lambda text: "billing"))
    assert "one answer" not in str(scanned(careful))


def test_an_invalid_scan_shows_its_flips(cli):
    def ask(text):
        return careless(text) if re.search(r"\b0 |[137] ", text) else "Hmm."

    report = str(scanned(ask, edits="typos"))
    assert report.startswith("Invalid")
    assert re.search(r"48 of 70 cases got no decision, and 1 had a confirmed flip", report)
    assert "billing -> shipping" in report


def test_a_rare_kind_does_not_set_how_many_more_cases_are_needed(cli):
    cases = [
        {"text": case["text"] + (" and I don't want it." if number % 8 == 0 else "")}
        for number, case in enumerate(CASES)
    ]
    report = str(scan(cases[:30], careful, TEAMS))
    assert "About 30 more cases like these would settle spacing" in report
    assert "raise `--cases`" in report
    assert "To settle contractions too would take about 420." in report
    finding = str(scan(cases, careful, TEAMS)).splitlines()[0]
    assert "Too few cases to tell: contractions. Not tried: " in finding
    assert finding.endswith("pressure and edits of the prompt.")


def test_advice_fits_a_function_that_has_no_prompt(cli):
    result = scanned(careless)
    assert "improve" not in str(result)
    assert "leave it out (<code>--skip typos</code>)" in page_of(result)
    assert "`llm-archive improve --edits typos`" in str(scanned(careless, template="Route this: {text}"))


def test_every_flip_keeps_its_replies_and_any_other_case_says_where_they_are(cli, monkeypatch):
    monkeypatch.setattr(page, "CASES_WITH_REPLIES", 3)
    result = scanned(lambda text: f"DECISION: {careless(text)}", edits="typos")
    cards = page_of(result).split('<details class="case">')[1:]
    flips = len(result.flips)
    assert 3 < flips < 70
    assert ['class="reply"' in card for card in cards] == [True] * flips + [False] * (70 - flips)
    assert ["trials.jsonl" in card for card in cards] == [False] * flips + [True] * (70 - flips)
