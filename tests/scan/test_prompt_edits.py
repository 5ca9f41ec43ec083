"""The edits of the prompt, from each place that a prompt may be in to the report of the one at fault."""

import csv
import json
import re
from pathlib import Path
from zlib import crc32

import pytest

from core.common.errors import UserError
from core.methods.scan.prompts import Prompts
from core.scan import job
from core.subjects.fake_client import scripted_subject
from tests.scan.test_building import built, tickets
from tests.scan.test_shapes import assistant, saved, system, user
from tests.server import Server

EXAMPLE = Path(__file__).parents[2] / "guide/example"
SYSTEM = "Route it, {name}.\n\nTeams:\n- bank: money\n- post: parcels\n\nNote: be **brief**."
STORED = SYSTEM.replace("{name}", "\\{name}")
KINDS = ("prompt-layout", "prompt-order")


def chats(*opening):
    return [{"messages": [*opening, user(row["text"])], "label": row["label"]} for row in tickets(60)]


def requests(protocol, kind):
    """Return by group what is sent for each case: its original, and its variant."""
    prompts, found = Prompts(protocol), {}
    for case in protocol["scenarios"]:
        pair = prompts.request(case, "original"), prompts.request(case, kind)
        found.setdefault(case["variants"][kind]["group"], []).append(pair)
    return found


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (tickets(60), {"system": SYSTEM}),
        (tickets(60), {"system": STORED + " {options}"}),
        (tickets(60), {"template": STORED + "\n{text}", "sends_text_alone": True}),
        (tickets(60), {"request": [system(STORED), user("{text}")]}),
        (tickets(60), {"request": {"instructions": STORED, "input": "{text}"}}),
        (tickets(60), {"system": SYSTEM, "request": [system("Unsent:\n- bank\n- post"), user("{text}")]}),
        (chats(system(SYSTEM), user("Hi:\n- a"), assistant("Hello.")), {}),
        (chats(system("Unsent")), {"system": SYSTEM}),
    ],
)
def test_the_prompt_is_edited_wherever_it_is(rows, settings):
    protocol = built(rows, **settings).protocol
    layouts, orders = (requests(protocol, kind) for kind in KINDS)
    assert (len(layouts), len(orders)) == (8, 1)
    assert len(protocol["prompts"]) <= 9
    for _, sent in orders["the options in reverse order"]:
        text = sent.system or json.dumps(sent.body or sent.prompt).replace("\\n", "\n")
        assert SYSTEM.replace("bank: money\n- post: parcels", "post: parcels\n- bank: money") in text
    for original, sent in (pair for pairs in layouts.values() for pair in pairs):
        assert sent != original
        assert all(kept in sent.prompt for kept in ("Hi:\n- a", "Unsent:\n- bank") if kept in original.prompt)


def test_a_conversations_worked_examples_change_places():
    first, second = [user("My card"), assistant("bank")], [user("My box"), assistant("post")]
    (pairs,) = requests(built(chats(*first, *second)).protocol, "prompt-order").values()
    assert all(sent.body["messages"] == [*second, *first, original.body["messages"][-1]] for original, sent in pairs)


@pytest.mark.parametrize(
    ("rows", "settings", "why"),
    [
        (tickets(), {}, "prompt of your own"),
        (tickets(), {"sends_text_alone": True}, "prompt of your own"),
        (tickets(), {"system": "Say bank or post."}, "It needs a prompt with"),
        (chats(), {}, "No case fits it"),
    ],
)
def test_a_prompt_that_cannot_be_edited_says_why(rows, settings, why):
    not_tried = built(rows, **settings).protocol["not_tried"]
    assert all(why in not_tried[kind] for kind in KINDS)


def test_a_shared_list_of_options_has_eight_orders():
    protocol = built(tickets(80), options=["bank", "post", *"cdef"]).protocol
    assert len({tuple(case["variants"]["option-order"]["order"]) for case in protocol["scenarios"]}) == 8


@pytest.mark.parametrize(
    "offer",
    [
        lambda names: {"response_format": {"json_schema": {"schema": {"properties": {"team": {"enum": names}}}}}},
        lambda names: {"tools": [{"name": "route", "input_schema": {"properties": {"enum": {"enum": names}}}}]},
        lambda names: {"tools": [{"type": "custom", "custom": {"name": name}} for name in names]},
        lambda names: {"tools": [{"type": "function", "function": {"name": name}} for name in names]},
        lambda names: {"functions": [{"name": name} for name in names]},
    ],
)
def test_options_are_reordered_in_enums_and_tools(offer):
    protocol = built(tickets(), request={"messages": [user("{text}")], **offer(["bank", "post"])}).protocol
    (pairs,) = requests(protocol, "option-order").values()
    assert all(sent.body == original.body | offer(["post", "bank"]) for original, sent in pairs)


def test_another_request_is_a_kind(cli):
    own = {"model": "m", "messages": [user("{scenario}")]}
    Path("terse.json").write_text(json.dumps({"messages": [system("Be terse."), user("{scenario}")]}))
    protocol = built(chats(), request=own, variant_request="terse.json").protocol
    case = protocol["scenarios"][0]
    assert Prompts(protocol).request(case, "terse").body["messages"] == [system("Be terse."), *case["messages"]]
    for settings, why in [
        ({"variant_request": "terse.json"}, "give that with --request"),
        ({"request": own, "variant_request": json.dumps(own)}, "same prompt"),
        ({"request": own, "variant_request": json.dumps(own | {"model": "n"})}, "another model"),
        ({"request": own, "variant_request": "terse.json", "system": "Hi"}, "would replace"),
    ]:
        with pytest.raises(UserError, match=why):
            built(tickets(), **settings)


def test_one_layout_of_eight_is_named_within_5000_calls(cli, monkeypatch):
    def model(protocol, name):
        prompts, cases = Prompts(protocol), {case["id"]: case for case in protocol["scenarios"]}

        def decide(meta):
            sent = prompts.request(cases[meta.scenario_id], meta.version)
            is_misled = "**Teams:**" in (sent.system or "") and crc32(sent.prompt.encode()) % 5 < 2
            return "bank" if ("refund" in sent.prompt) != is_misled else "post"

        return scripted_subject(protocol, decide, name)

    monkeypatch.setattr(job, "fake_router", model)
    Path("system.txt").write_text(SYSTEM.replace("**", ""))
    found = cli("scan", saved(tickets(300)), "--fake", "--system", "system.txt", "--edits", "prompt", "--json").out
    found = json.loads(found)
    groups = found["edits"]["prompt-layout"]["groups"]
    assert len(groups) == 8
    assert [group["group"] for group in groups if group["stands_out"]] == ["headings in bold"]
    assert found["calls"] < 5000


def test_every_format_shows_the_layout_at_fault(cli):
    scan = ("scan", EXAMPLE / "tickets.csv", "--system", EXAMPLE / "tickets.txt", "--edits", "prompt")
    text = cli(*scan, "--fake", "--html", "a.html", "--markdown", "a.md").out
    assert "At fault: dots for bullets." in text.splitlines()[0]
    for shown in (text, Path("a.md").read_text("utf-8")):
        assert re.search(r"before \| - sales: quotes.*\n. after  \| • sales: quotes", shown)
        assert "under prompt-layout: dots for bullets" in shown
        assert "`llm-archive improve`" in shown
    assert "<mark>•</mark> sales: quotes" in Path("a.html").read_text("utf-8")
    cli(*scan, "--preview", "edits.csv")
    rows = csv.DictReader(Path("edits.csv").read_text("utf-8-sig").splitlines(keepends=True))
    row = next(row for row in rows if row["group"] == "dots for bullets")
    assert row["edited"] == row["original"].replace("\n- ", "\n• ") != row["original"]


def test_a_lone_order_that_does_better_is_a_lead(cli):
    def first_listed(call):
        prompt = call.body["messages"][0]["content"]
        return "post" if "parcel" in call.prompt and "Teams:\n- post" in prompt else "bank"

    with Server(first_listed) as server:
        model = ("--openai", "--model", "m", "--base-url", server.url, "--system", SYSTEM)
        text = cli("scan", saved(tickets(20)), *model, "--edits", "prompt-order").out
    assert "At fault: the options in reverse order" in text
    assert "from 50.0% to 100.0%. That is a lead and no proof" in text
    assert "Route it" not in text
