"""A prompt's other layouts and orders change no word, no step, no code and nothing of the answer's form."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from core.methods.v4.template import Template
from core.scan.alternatives import other_layouts, other_orders

BLOCKS = re.split(r"(?m)^@@ ", Path(__file__).with_name("prompts.txt").read_text("utf-8"))[1:]
CORPUS = {}
for block in BLOCKS:
    head, _, marked = block.rstrip("\n").partition("\n")
    name, options, lists = head.split(";")
    CORPUS[name] = marked, options.split(), lists.split()
TEAMS = ["billing", "tech"]


def plain(marked):
    return re.sub("[§¶]", "", marked)


def words(text):
    return re.findall(r"\w+", text.casefold())


def placeholders(text):
    parsed = Template(text)
    return parsed.names, parsed.unknown, re.findall(r"\\?\$?\{+[^{}\n]*\}+", text)


def alternatives(*given, **named):
    return other_layouts(*given, **named) + other_orders(*given, **named)


def by_name(parts, options=TEAMS):
    return {each.name: each.parts for each in alternatives(parts, options)}


def holds_in_order(text, lines):
    rest = iter(text.split("\n"))
    return all(line in rest for line in lines)


@pytest.mark.parametrize("name", CORPUS)
def test_a_layout_keeps_the_words_and_the_marked_lines(name):
    marked, options, _ = CORPUS[name]
    kept = [line[:-1] for line in marked.split("\n") if line.endswith(("§", "¶"))]
    layouts = other_layouts({"template": plain(marked)}, options)
    assert bool(layouts) == (name != "prose")
    for layout in layouts:
        text = layout.parts["template"]
        assert words(text) == words(plain(marked)), layout.name
        assert placeholders(text) == placeholders(plain(marked))
        assert holds_in_order(text, kept), (layout.name, text)
        for option in (option for option in options if len(option) > 1):
            assert re.findall(rf"(?i)\b{option}\b", text) == re.findall(rf"(?i)\b{option}\b", plain(marked))


@pytest.mark.parametrize("name", CORPUS)
def test_an_order_moves_only_examples_and_options(name):
    marked, options, lists = CORPUS[name]
    orders = other_orders({"template": plain(marked)}, options)
    assert [*dict.fromkeys(order.sort for order in orders)] == lists
    for order in orders:
        text = order.parts["template"]
        assert Counter(text) == Counter(plain(marked))
        assert Counter(words(text)) == Counter(words(plain(marked)))
        for old, new in zip(marked.split("\n"), text.split("\n"), strict=True):
            assert not (old.endswith("§") or "{" in old) or new == plain(old)


def test_any_mix_of_lines_keeps_its_words_and_placeholders():
    lines = [line for marked, _, _ in CORPUS.values() for line in plain(marked).split("\n")]
    options = [option for _, each, _ in CORPUS.values() for option in each]
    draw = random.Random(1)
    for _ in range(150):
        starts = [draw.randrange(len(lines)) for _ in range(4)]
        text = draw.choice(["\n", "\r\n"]).join(line for start in starts for line in lines[start : start + 6])
        for layout in other_layouts({"system": text}, options):
            assert words(layout.parts["system"]) == words(text)
            assert placeholders(layout.parts["system"]) == placeholders(text)
        for order in other_orders({"system": text}, options):
            assert Counter(order.parts["system"]) == Counter(text)
            assert placeholders(order.parts["system"])[0] == placeholders(text)[0]


def test_the_headings_and_lead_in_of_a_bare_template_are_found():
    found = by_name({"template": "{scenario}\n\nOPTIONS:\n- billing\n- tech\nAnswer:"})
    assert found["headings in capitals"]["template"].endswith("OPTIONS:\n- billing\n- tech\nANSWER:")
    assert found["headings with one capital"]["template"].endswith("Options:\n- billing\n- tech\nAnswer:")
    assert found["asterisks for bullets"]["template"].endswith("OPTIONS:\n* billing\n* tech\nAnswer:")


def test_numbers_stay_in_place_and_a_catch_all_stays_last():
    text = "1. billing: money\r\n   and refunds\r\n2. tech: faults\r\n3. other: anything else"
    (order,) = other_orders({"system": text}, [*TEAMS, "other"])
    assert order.parts["system"] == "1. tech: faults\r\n2. billing: money\r\n   and refunds\r\n3. other: anything else"


def said(*turns):
    return [{"role": role, "content": content} for role, content in zip(turns[::2], turns[1::2], strict=True)]


def test_worked_examples_as_messages_move_in_pairs_and_keep_their_answers():
    first, second = (
        said("user", "Ticket: Refund\n- now", "assistant", "Team: billing"),
        said("user", "Ticket: Crash", "assistant", "Team: tech"),
    )
    opening, last = said("user", "You route.", "assistant", "Understood."), said("user", "Ticket: {scenario}\nTeam:")
    found = by_name({"request": {"messages": opening + first + second + last, "seed": 1}})
    assert found["the examples in reverse order"]["request"] == {"messages": opening + second + first + last, "seed": 1}
    assert [message["content"] for message in found["headings in capitals"]["request"]["messages"][2:]] == [
        "TICKET: Refund\n- now",
        "Team: billing",
        "TICKET: Crash",
        "Team: tech",
        "TICKET: {scenario}\nTeam:",
    ]
    assert "asterisks for bullets" not in found


def test_a_conversations_history_is_no_part_of_the_prompt():
    history = said("user", "Hi:\n- a", "assistant", "Is it billing?", "user", "No", "assistant", "{}", "user", "- b")
    system = said("system", [{"type": "text", "text": "Teams:\n- billing\n- tech"}])
    found = by_name({"messages": system + history})
    assert {"asterisks for bullets", "the options in reverse order"} <= found.keys()
    assert all(parts["messages"][1:] == history for parts in found.values())


@pytest.mark.parametrize(
    "text",
    [
        "Decide.\n1. billing: if it has a price, stop here.\n2. tech: if it names a fault.",
        "Decide.\n1. billing: a price.\n2. tech: then, a fault.\n3. other: finally, if nothing matched.",
        "1. billing\n2. tech\n3. other\n\nAnswer with 1, 2 or 3.",
        *(
            f"{rule}\n- billing: money\n- tech: faults"
            for rule in (
                "If several apply, choose the first.",
                "Pick the topmost category.",
                "Stop at the one that fits.",
                "Teams, from cheap to dear:",
                "Equipos, por prioridad:",
                "Elige el primero que aplique.",
            )
        ),
    ],
)
def test_steps_and_ranked_lists_keep_their_order(text):
    assert not other_orders({"system": text}, [*TEAMS, "other"])
