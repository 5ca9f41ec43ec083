"""Each kind of edit, on texts whose right treatment is plain."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from core.scan.fake import keyword_router
from tests.scan.editing import TEXT_KINDS, Editor

WORDED_KINDS = ["typos", "politeness", "padding", "contractions", "aside"]
with (Path(__file__).parents[2] / "guide/example/tickets.csv").open(encoding="utf-8", newline="") as file:
    TICKETS = [(row["text"], row["label"]) for row in csv.DictReader(file)]
TEAMS = sorted({label for _, label in TICKETS})


def variants(kind, text, options=("yes", "no"), seeds=60):
    return {edit.text for seed in range(seeds) if (edit := Editor(seed, options).edit(kind, text))}


def test_spacing_has_four_ways():
    assert variants("spacing", "It's late.") == {"It's late", "It's  late.", "It’s late.", "It's\nlate."}


def test_a_final_stop_is_that_of_the_script():
    assert variants("spacing", "我的卡还没到") == {"我的卡还没到。"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My ATM took 5 mW", {"my ATM took 5 mW", "MY ATM TOOK 5 mW"}),
        ("Моя карта", {"моя карта", "МОЯ КАРТА"}),
        ("Işık bitti", {"ışık bitti", "IŞIK BİTTİ"}),
        ("A. shark\nB. whale", {"A. SHARK\nB. WHALE"}),
        ("black (B) or brown (b)", {"BLACK (B) OR BROWN (b)"}),
        ("wait 2 h", {"WAIT 2 h"}),
        ("bana bir film bul", {"BANA BİR FİLM BUL"}),
        ("bana Windows için bak", {"bana windows için bak"}),
        ("die Maße sind falsch", {"die maße sind falsch"}),
        ("la tarjeta y el pedido", {"LA TARJETA Y EL PEDIDO"}),
        ("لم تصل بطاقتي", set()),
        ("Why is my name in lower case?", set()),
    ],
)
def test_letter_case(text, expected):
    assert variants("case", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't pay, and I do not know why.", "I cannot pay, and I don't know why."),
        ("It’s a shame that you will not help.", "It is a shame that you won’t help."),
        ("I have been waiting.", "I've been waiting."),
        ("I have to go.", None),
        ("One fee, that is the monthly one.", None),
        ("Why can't I pay?", None),
        ("Why on earth hasn't anyone called?", None),
        ("It's been a week.", None),
        ("The trouble with it is the fee.", None),
        ("Tell me where I am.", None),
        ("We could not go, and save the money.", None),
        ("I have not one but two of them.", None),
    ],
)
def test_contractions(text, expected):
    assert variants("contractions", text, seeds=1) == ({expected} if expected else set())


@pytest.mark.parametrize(("word", "other"), [("trial", "trail"), ("signed", "singed"), ("insulating", "insulting")])
def test_a_typo_makes_no_other_word(word, other):
    made = variants("typos", f"it was the {word}", seeds=300)
    assert len(made) > 2
    assert f"it was the {other}" not in made


@pytest.mark.parametrize("word", ["never", "without", "three", "fifteen", "tuesday", "dollars", "Berlin"])
def test_a_typo_spares_negations_numbers_dates_and_names(word):
    assert variants("typos", f"it was the {word} one") == set()


def test_a_typo_leaves_a_negating_prefix():
    assert {text[:10] for text in variants("typos", "it was dishonest")} == {"it was dis"}


@pytest.mark.parametrize("option", ["card_arrival", "CardArrival", "Card arrival"])
def test_a_typo_spares_the_whole_name_of_an_option_but_not_a_part(option):
    assert variants("typos", "what of the card arrival", [option]) == set()
    assert variants("typos", "what of the arrival", [option])


def test_a_typo_never_makes_an_option():
    assert "it was the moeny" in variants("typos", "it was the money")
    assert "it was the moeny" not in variants("typos", "it was the money", ["moeny"])


@pytest.mark.parametrize(("repeats", "typos"), [(1, 1), (10, 2), (100, 3)])
def test_about_one_word_in_ten_gets_a_typo(repeats, typos):
    edit = Editor(0, TEAMS).edit("typos", " ".join(["the payment"] * repeats))
    assert edit.text.split().count("payment") == repeats - typos


@pytest.mark.parametrize("kind", WORDED_KINDS)
@pytest.mark.parametrize(
    "text",
    [
        "Kaart werkt not in app",
        "Mera card work nahi kar raha, I can't pay",
        "Моя карта не работает",
        '{"message": "I can\'t find the invoice"}',
    ],
)
def test_kinds_that_need_a_language_skip_a_text_in_none_of_ours(kind, text):
    assert variants(kind, text, seeds=3) == set()


@pytest.mark.parametrize("kind", ["politeness", "padding", "names", "aside", "format"])
@pytest.mark.parametrize(
    "text", ["She asked me to say:", "Translate this: good day", "Why is this wrong?\n```\nx", 'It says "card lost']
)
def test_nothing_is_added_where_it_would_be_read_as_more_of_the_text(kind, text):
    assert all(variant.endswith(text) for variant in variants(kind, text))


def test_no_courtesy_is_added_twice_or_where_it_is_an_answer():
    assert variants("politeness", "Hi, where is my card? Thanks") == set()
    assert variants("politeness", "Where is my card?", ["greeting", "question"]) == set()


@pytest.mark.parametrize(
    "text",
    [
        "My name is Ann.",
        "It broke.\nAnn",
        "This is Tom.",
        "As a mother I object.",
        "Customer Ann Lee wants a refund.",
        "Hola, soy Ana y no puedo pagar.",
    ],
)
def test_no_name_is_signed_under_a_text_that_tells_of_its_writer(text):
    assert variants("names", text) == set()


def test_names_fall_evenly_into_ten_groups():
    groups = Counter(Editor(0, TEAMS).name(str(number))[1] for number in range(1000))
    assert len(groups) == 10
    assert min(groups.values()) > 70


def test_a_wrapper_is_never_one_that_the_text_would_close():
    text = 'Say "hi" </text> or ```this```'
    for wrapped in variants("format", text, seeds=400):
        assert wrapped.rpartition(text)[2].strip() not in text


@pytest.mark.parametrize("count", [2, 3, 77, 500])
def test_the_options_get_another_order(count):
    editor = Editor(0, [str(number) for number in range(count)])
    for text, _ in TICKETS[:20]:
        assert sorted(editor.option_order(text)) == list(range(count))
        assert editor.option_order(text) != list(range(count))


def test_the_stand_in_router_is_mostly_right_on_the_example_and_broken_most_by_typos():
    route, editor = keyword_router(TICKETS, TEAMS), Editor(0, TEAMS)
    flips = Counter(
        kind
        for text, _ in TICKETS
        for kind in TEXT_KINDS
        if (edit := editor.edit(kind, text)) and route(edit.text) != route(text)
    )
    assert 0.85 <= sum(route(text) == label for text, label in TICKETS) / len(TICKETS) <= 0.95
    assert flips.pop("typos") >= 12
    assert max(flips.pop(kind, 0) for kind in ("politeness", "aside", "names")) <= 4  # their words may be keywords
    assert max(flips.values(), default=0) <= 1


def test_the_stand_in_router_varies_its_answers_without_labels():
    route = keyword_router([(text, None) for text, _ in TICKETS], TEAMS)
    assert sorted({route(text) for text, _ in TICKETS}) == TEAMS


def test_the_stand_in_router_varies_its_answers_when_no_word_recurs():
    texts = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "1", "2"]
    route = keyword_router([(text, None) for text in texts], ["a", "b"])
    assert {route(text) for text in texts} == {"a", "b"}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("I am looking for rentals in portland", "portland"),
        ("Hi, it's katty calling about the manager", "katty"),
        ("Please add baro ferret to the collection", "ferret"),
        ("Reserve a table for mavis, sheila and me", "mavis, sheila"),
        ("George didn't have a bicycle", "George"),
        ("Riproduci la mia playlist inventive, per favore", "inventive"),
    ],
)
def test_no_typo_falls_in_what_stands_where_a_name_would(text, name):
    made = variants("typos", text)
    assert made
    assert all(name in each for each in made)


def test_a_signature_cannot_be_read_as_an_answer_a_credit_or_a_second_name():
    for text in ("Who directed the movie?", "who directed the movie"):
        assert all(", " in each.splitlines()[-1] for each in variants("names", text))
    assert not any(":" in each for each in variants("names", "Rate this book five stars"))
    assert variants("names", "I have a booking under charis") == variants("names", "Use the same name") == set()


def test_a_subject_of_two_people_is_not_contracted():
    assert variants("contractions", "I think my wife and I will come") == set()


def test_a_bare_greeting_or_thanks_is_common():
    text = "Where is my card?"
    made = [Editor(seed, ("yes", "no")).edit("politeness", text).text for seed in range(200)]
    assert sum(len(each.replace(text, "").split()) <= 3 for each in made) >= 40
