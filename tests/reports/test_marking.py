import html
import random
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.common.terminal import excerpt
from core.reports.differences import between_words, changed_spans
from core.reports.draw.brief import wordings
from core.reports.marking import folded, with_marks
from core.reports.view import Example, Version
from core.reports.wording import without_middle

FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
WORDS = ["the", "parcel", "was", "late", "and", "we", "paid", "for", "it", "twice"]


def changes(first, second):
    return [
        [text[start:end] for start, end in spans]
        for text, spans in zip((first, second), changed_spans(first, second), strict=True)
    ]


@given(*[st.text("ab <&.\n字\u0301'", max_size=40)] * 2)
def test_marking_keeps_both_texts_and_marks_all_that_changed(first, second):
    results = [*map(with_marks, (first, second), changed_spans(first, second))]
    assert [html.unescape(re.sub("</?mark>", "", each)) for each in results] == [first, second]
    old, new = (re.sub("<mark>.*?</mark>", "", each, flags=re.S) for each in results)
    assert old == new


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FAMILY, FAMILY[:-1] + "\U0001f466"),
        ("\U0001f44d\U0001f3fb", "\U0001f44d\U0001f3ff"),
        ("\U0001f1eb\U0001f1f7", "\U0001f1eb\U0001f1ee"),
        ("#\ufe0f\u20e3", "*\ufe0f\u20e3"),
        ("cafe\u0301", "cafe\u0300"),
        ("किताब", "कुताब"),
        ("مُتَأَخِّر", "مُتَأَخَّر"),
        ("می\u200cخواهم", "می\u200cخوانم"),
        ('צה"ל', 'צה"ם'),
        ("か\u3099", "か\u309a"),
        ("น้ำ", "นำ"),
        ("can't", "cannot"),
    ],
)
def test_a_word_is_marked_whole(before, after):
    assert changes(f"so {before}, then", f"so {after}, then") == [[before], [after]]


def test_a_script_without_spaces_is_marked_by_the_character():
    assert changes("包裹晚了，完好", "包裹早了， 完好") == [["晚"], ["早", " "]]


@pytest.mark.parametrize("words", [random.Random(1).choices(WORDS, k=20_000), WORDS * 2000, ["same"] * 20_000])
def test_scattered_changes_in_a_long_text_are_marked_and_nothing_else(words):
    edited = [f"new{place}" if place % 997 == 5 else word for place, word in enumerate(words)]
    removed, added = changes(" ".join(words), " ".join(edited))
    assert removed == words[5::997]
    assert added == edited[5::997]


def test_a_new_passage_of_common_words_is_marked_alone():
    start, passage, end = (" ".join(random.Random(seed).choices(WORDS, k=2000)) for seed in range(3))
    removed, added = changes(f"A {start} {end} z", f"B {start} ({passage}) {end} y")
    assert removed == ["A", "z"]
    assert [each.strip() for each in added] == ["B", f"({passage})", "y"]


@pytest.mark.parametrize("other", [str.upper, lambda text: " ".join(reversed(text.split()))])
def test_long_texts_with_little_in_common_take_linear_time(other):
    text = " ".join(random.Random(2).choices(WORDS, k=20_000))
    started = time.process_time()
    changed_spans(text, other(text))
    assert time.process_time() - started < 3  # comparing each word with each would take minutes


def test_a_fold_leaves_nothing_out():
    text = f"{FAMILY} word " * 400
    assert "<details" in folded(text)
    assert re.sub("<[^>]*>", "", folded(text)) == text


def test_a_text_is_cut_between_words():
    text = f"{FAMILY} " * 40
    assert {text[between_words(text, place)] for place in range(len(text))} == {FAMILY[0]}


def test_a_short_line_shows_a_change_deep_in_a_long_text():
    around = "some words " * 4000
    versions = [
        Version("a", f"{around}came late {around}", ""),
        Version("b", f"{around}got late {around}", "", is_edit=True),
    ]
    (_, first), (_, second) = wordings(Example("1", "", versions), 80)
    assert ("came", True) in first
    assert ("got", True) in second
    assert sum(len(text) for text, _ in second) < 90


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=60), st.data(), st.integers(40, 150))
def test_a_short_line_shows_each_of_a_few_changed_words(words, data, width):
    places = data.draw(st.sets(st.integers(0, len(words) - 1), min_size=1, max_size=1 + width // 60))
    texts = [[f"{mark}{place}" if place in places else word for place, word in enumerate(words)] for mark in "XY"]
    versions = [Version("a", " ".join(texts[0]) + ".", ""), Version("b", " ".join(texts[1]) + ".", "", is_edit=True)]
    for text, (_, pieces) in zip(texts, wordings(Example("1", "", versions), width), strict=True):
        assert {text[place] for place in places} <= {
            word for piece, marked in pieces if marked for word in piece.split()
        }
        assert sum(len(piece) for piece, _ in pieces) <= 3 * width


def test_an_added_sentence_is_shown_to_its_end():
    text, added = (
        "so many words " * 20,
        "For what it is worth, and I may be wrong, I think that the right answer is shipping.",
    )
    versions = [Version("a", text, ""), Version("b", text + added, "", is_edit=True)]
    assert wordings(Example("1", "", versions), 60)[1][1][-1] == (added, True)


@pytest.mark.parametrize(
    "sign", [FAMILY, "\U0001f44d\U0001f3fb", "\U0001f1eb\U0001f1f7", "#\ufe0f\u20e3", "e\u0301", "\u2764\ufe0f"]
)
def test_no_cut_splits_an_emoji_or_an_accented_letter(sign):
    text = sign * 100
    for width in range(20, 70):
        assert excerpt(text, width).replace(sign, "") == "..."
        assert without_middle(text, width, "").replace(sign, "") == "\n\n"
        assert between_words(text, width) % len(sign) == 0


def test_a_long_passage_that_was_written_anew_is_marked_whole():
    old, new = (" ".join(random.Random(seed).choices(WORDS, k=60)) for seed in (3, 4))
    assert changes(f"Dear team, A {old} z Thanks", f"Dear team, B {new} y Thanks") == [[f"A {old} z"], [f"B {new} y"]]


def test_a_typo_in_every_fifth_word_is_still_marked_by_the_word():
    words = [f"word{place}" for place in range(200)]
    edited = [word.upper() if place % 5 == 0 else word for place, word in enumerate(words)]
    assert changes(" ".join(words), " ".join(edited)) == [words[::5], edited[::5]]
