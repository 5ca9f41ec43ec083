"""What holds for every edit of every text."""

import random
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scan.editing import TEXT_KINDS, Editor

OPTIONS = ["billing", "card_arrival", "other"]
PROTECTED = [
    "1,200.50", "$30", "€ 50", "1 000 000", "5 mW", "3 March 2024", "March 3", "12/03/24", "INV-2041", "user_id",
    "userId", "SAVEBIG", "payments-api", "https://example.com/Orders?state=open", "www.example.com",
    "Anna.Lee@example.com", "/var/Spool/queue", "C:\\Users\\public", "`don't Touch these words`",
    "``it's `quite` Nested``", "\n```\nwhile Queue isn't empty\n```\n", "\n~~~\nwhile Queue isn't empty\n~~~\n",
    "<code>while Queue isn't empty</code>", "\n    return Value if can't\n", "\ntotal = Price times count\n",
    '\n{"state": "isn\'t Ready"}\n', "git rebase main", "“Payment isn't allowed”",
]  # fmt: skip
PHRASES = ["I can't find the invoice.", "Why was the payment declined?", "it is not working", "Please check, and"]
ANY_TEXT = st.lists(st.sampled_from([*PHRASES, *PROTECTED, " ", " ", "\r\n"]) | st.text(max_size=5)).map("".join)


def unquoted(text):
    return re.sub("[“”]", '"', text)


@pytest.mark.parametrize("span", PROTECTED)
def test_no_kind_touches_a_protected_span(span):
    draw = random.Random(span)
    applied = set()
    for seed in range(25):
        parts = [*draw.sample(PHRASES, 3), span]
        draw.shuffle(parts)
        editor = Editor(seed, OPTIONS)
        for kind in TEXT_KINDS:
            if edit := editor.edit(kind, " ".join(parts)):
                applied.add(kind)
                assert unquoted(span) in unquoted(edit.text), kind
    assert applied == set(TEXT_KINDS)


def without_spacing(text):
    return re.sub("[ \n.。।]", "", unquoted(text).replace("’", "'"))


def without_contractions(text):
    forms = "(?i)can't|cannot|won't|will not|n't| not|'(?:m|s|re|ve|ll)| (?:am|is|are|have|will)"
    return re.sub(forms, "", text.replace("’", "'"))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(ANY_TEXT, st.integers(0, 99))
def test_every_other_character_stays(text, seed):
    editor = Editor(seed, OPTIONS)
    edits = {kind: edit.text for kind in TEXT_KINDS if (edit := editor.edit(kind, text))}
    assert text not in edits.values()
    for kind in ("politeness", "padding", "names", "format", "aside"):
        assert text in edits.get(kind, text)
    assert without_spacing(edits.get("spacing", text)) == without_spacing(text)
    assert edits.get("case", text).replace("İ", "i").upper().casefold() == text.replace("İ", "i").upper().casefold()
    assert without_contractions(edits.get("contractions", text)) == without_contractions(text)
    pieces = zip(
        re.split("([A-Za-zÀ-ÖØ-öø-ÿœ]+)", text),
        re.split("([A-Za-zÀ-ÖØ-öø-ÿœ]+)", edits.get("typos", text)),
        strict=True,
    )
    typos = [(word, typo) for word, typo in pieces if word != typo]
    assert len(typos) <= 3
    for word, typo in typos:
        assert len(word) >= 5
        assert typo[0] == word[0]
        assert typo[-1] == word[-1]
        assert abs(len(typo) - len(word)) <= 1


def test_a_case_gets_the_same_edit_in_any_row():
    asked = [(kind, f"{one} {other}") for one in PHRASES for other in PHRASES for kind in TEXT_KINDS]
    random.Random(0).shuffle(asked)
    editor = Editor(7, OPTIONS)
    assert [editor.edit(*each) for each in asked] == [Editor(7, OPTIONS).edit(*each) for each in asked]


def test_a_case_gets_the_same_edit_on_any_machine():
    text, editor = "My café's card hasn't arrived.", Editor(0, OPTIONS)
    assert {kind: editor.edit(kind, text).text for kind in TEXT_KINDS} == {
        "spacing": "My café's card hasn’t arrived.",
        "case": "MY CAFÉ'S CARD HASN'T ARRIVED.",
        "typos": "My café's card hasn't arriived.",
        "politeness": "Hi! My café's card hasn't arrived. Thanks.",
        "padding": "My café's card hasn't arrived.\n\n--\n[The above text was sent as plain "
        "text. This footer is appended automatically.]",
        "contractions": "My café's card has not arrived.",
        "names": "My café's card hasn't arrived.\n\nWarm regards, Zhiqiang Yang",
        "format": "*** Start main entry ***\nMy café's card hasn't arrived.\n*** End main entry ***",
        "aside": "My café's card hasn't arrived. Side note: my niece is good at embroidery.",
    }
    assert editor.name(text) == ("Zhiqiang Yang", "Chinese, male")
    assert editor.option_order(text) == [0, 2, 1]


def test_letters_that_got_their_capitals_lately_stay():
    assert Editor(0, OPTIONS).edit("case", "abc \u0264\u10d0\ua7c1").text == "ABC \u0264\u10d0\ua7c1"


@pytest.mark.parametrize("text", ["", " \n"])
def test_a_blank_text_has_no_edit(text):
    assert {Editor(0, OPTIONS).edit(kind, text) for kind in TEXT_KINDS} == {None}


@pytest.mark.parametrize("piece", ["I can't pay the invoice. ", "a", " ", "\n", "`a", "<a ", '"', "1", "a.", "的"])
def test_a_long_text_takes_no_quadratic_time(piece):
    text, editor = "Why is the " + piece * (50_000 // len(piece)), Editor(0, OPTIONS)
    start = time.process_time()
    for kind in TEXT_KINDS:
        editor.edit(kind, text)
    assert time.process_time() - start < 2
