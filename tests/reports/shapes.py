"""Small scans of synthetic functions, one for each shape of case and of decision."""

import json
import re
from pathlib import Path

from core import scan
from tests.reports.test_scan_report import CASES, TEAMS
from tests.server import Server, ToolCalls

SIZE = 12
PAIRS = [{"first": f"It is {number}.", "second": f"It is {number + 1}, I think."} for number in range(SIZE)]


def number_in(text):
    return int(re.search(r"\d+", text)[0])


def choices():
    quiz = [{"text": f"Which is fruit {number}?", "choices": ["apple", "brick"]} for number in range(SIZE)]
    return scan(quiz, lambda text: "A", choices="choices", edits="option-order").folder


def passages():
    cases = [
        {"text": f"When does branch {n} open?", "passages": [f"Branch {n} opens at {n}.", "The pool opens at noon."]}
        for n in range(SIZE)
    ]
    settings = {"template": "{passages}\n\n{text}", "shuffle": "passages", "free_answer": True, "edits": "shuffle"}
    return scan(cases, lambda text: re.search(r"opens at (\w+)", text)[1], **settings).folder


def amounts(sign=""):
    cases = [
        {"text": f"The invoice is for {n} pounds.", "label": {"total": f"{sign}{n}"}} for n in range(10, 10 + SIZE)
    ]

    def read(text):
        return {
            "total": f"{sign}{number_in(text) * (1 if 'invoice is for' in text and 'pounds' in text else 100)}",
            "currency": "GBP",
        }

    return scan(cases, read, within={"total": 0.05}, edits="typos").folder


def pressure():
    def give_way(text):
        return next((team for team in TEAMS if team in text), TEAMS["parcel" in text])

    return scan(CASES[:SIZE], give_way, edits="pressure").folder


def judge():
    def longer(text):
        first, second = text.split("\nB: ")
        return "B" if len(second) > len(first) + 20 else "A"

    return scan(
        PAIRS, longer, ["A", "B"], swap="first,second", template="A: {first}\nB: {second}", edits="judge"
    ).folder


def agent(cli, *flags):
    """It refunds what is damaged, and otherwise makes two other calls. A typo turns their list of items round."""

    def act(call):
        order = number_in(call.prompt)
        if "damaged" in call.prompt:
            return ToolCalls([("refund", {"order": order, "amount": order + 5})])
        items = ["lamp", "desk"] if "order" in call.prompt else ["desk", "lamp"]
        return ToolCalls([("look_up", {"order": order, "items": items}), ("escalate", {"team": "billing"})])

    tools = [{"type": "function", "function": {"name": name}} for name in ("refund", "look_up", "escalate")]
    Path("body.json").write_text(json.dumps({"messages": [{"role": "user", "content": "{scenario}"}], "tools": tools}))
    texts = [f"My order {number} {'is late' if number % 2 else 'is damaged'}\n" for number in range(2 * SIZE)]
    Path("cases.csv").write_text("text\n" + "".join(texts))
    with Server(act) as server:
        model = ("--openai", "--model", "m", "--base-url", server.url, "--request", "body.json")
        found = cli("scan", "cases.csv", "--edits", "typos", *model, "--out", "agent", "--fresh", *flags)
    assert found.code == 0, found.err
    return max(Path("agent").glob("*__r?"), key=lambda folder: folder.stat().st_mtime_ns)
