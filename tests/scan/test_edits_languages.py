"""The edits in each language, and that they cannot be learnt by heart. The texts are model-written."""

import json
from pathlib import Path

import pytest

from core.common.errors import UserError
from core.scan.edits import KINDS
from core.scan.edits.kind import Columns, Scene
from core.scan.languages.judging import FileLanguages

TICKETS = {
    "en": ("I want a refund for order {}.", "The parcel {} has not arrived."),
    "es": ("Quiero el reembolso de mi pedido {}.", "El paquete {} no ha llegado."),
    "fr": ("Je veux le remboursement de ma commande {}.", "Le colis {} n'est pas arrivé."),
    "de": ("Ich will die Erstattung für {}.", "Das Paket {} ist nicht angekommen."),
    "it": ("Vorrei il rimborso del mio ordine {}.", "Il pacco {} non è arrivato."),
    "pt": ("Quero o reembolso do meu pedido {}.", "A encomenda {} ainda não chegou."),
    "zh": ("我想要订单{}的退款。", "我的包裹{}还没到。"),
    "ja": ("注文{}の返金をお願いします。", "荷物{}がまだ届きません。"),
    "ko": ("주문 {} 환불을 원합니다.", "소포 {} 아직 도착하지 않았습니다."),
}


def texts_in(code, count=40):
    return [TICKETS[code][number % 2].format(number) for number in range(count)]


def edited(kind, texts, seed=0, options=("bank", "post")):
    scene = Scene(seed, Columns(["text"]), {"options": options}, texts=texts[:40])
    make = next(each for each in KINDS if each.name == kind).prepare(scene)
    return [make({"columns": {"text": text}}, [])["columns"]["text"] for text in texts]


def scanned(cli, code, *more):
    rows = [f"{text},{('bank', 'post')[number % 2]}\n" for number, text in enumerate(texts_in(code))]
    Path("cases.csv").write_text("text,label\n" + "".join(rows), encoding="utf-8")
    return json.loads(cli("scan", "cases.csv", "--json", *more).out)


@pytest.mark.parametrize("code", ["es", "de", "ja"])
def test_a_brittle_router_is_shifted_in_another_language(cli, code):
    word = {"es": "reembolso", "de": "Erstattung", "ja": "返金"}[code]
    router = f"def route(text):\n    return 'bank' if {word!r} in text and len(text) < 45 else 'post'\n"
    Path("router.py").write_text(router, encoding="utf-8")
    found = scanned(cli, code, "--function", "router.py:route")
    assert found["verdict"] == "shifted"
    assert not found["is_narrow"]
    assert "no meaning" in found["not_tried"]["contractions"]
    for kind in ["politeness", "padding"] if code == "ja" else ["politeness", "padding", "typos"]:
        assert found["edits"][kind]["flips"] > 0


def test_a_language_that_we_lack_makes_a_scan_narrow(cli):
    assert scanned(cli, "ko", "--fake")["is_narrow"]


def test_each_row_of_a_mixed_file_has_its_own_language():
    file = FileLanguages([text for code in TICKETS for text in texts_in(code, 4)])
    for code in TICKETS:
        assert {file.of(text).code for text in texts_in(code, 2)} == {code}


def test_a_short_text_or_a_title_takes_the_language_of_the_file():
    assert FileLanguages(texts_in("en")).of("Refund status").code == "en"
    assert FileLanguages(texts_in("de")).of("Spiele The Dark Side of the Moon").code == "de"
    assert FileLanguages(texts_in("de")).of("Where is the parcel that I ordered?").code == "en"
    assert FileLanguages([], "pt-BR").of("Reembolso").code == "pt"
    with pytest.raises(UserError, match="no language 'xx'"):
        FileLanguages([], "xx")


def test_no_added_part_shares_a_word_with_an_option():
    for kind in ("padding", "aside", "format"):
        made = " ".join(edited(kind, texts_in("en", 200), options=["new_messages", "Knitting"])).lower()
        assert "message" not in made
        assert "knitting" not in made


@pytest.mark.parametrize(
    ("code", "kind"),
    [("en", "format")]
    + [(code, kind) for code in ("en", "zh") for kind in ("politeness", "padding", "aside", "names")],
)
def test_a_cleaner_that_learnt_one_seed_leaves_most_of_another(code, kind):
    texts = texts_in(code, 3000)

    def added(seed, count):
        pairs = zip(texts, edited(kind, texts[:count], seed), strict=False)
        return [[part.strip() for part in variant.split(text)] for text, variant in pairs]

    first, second = added(0, 3000), added(1, 300)
    for count in (134, 1000, 3000):
        lines = {line.strip() for parts in first[:count] for part in parts for line in part.split("\n")}
        left = [any(line.strip() not in lines for part in parts for line in part.split("\n")) for parts in second]
        assert sum(left) > len(left) / 2, count
