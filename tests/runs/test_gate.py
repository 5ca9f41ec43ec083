"""What the totals would hide, and what the gate must refuse."""

import itertools
import random
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest

from core import UserError, compare_results, scan
from core.methods.seam import Asked, Case
from core.reports.run_context import prompt_parts
from core.runs.conditions import kind_of_pair
from core.runs.gate import judge
from core.runs.lost_decisions import _dealt
from core.runs.pairing import Side
from core.runs.run import read_run

OPTIONS = ["fraud", "billing", "parcel"]


def truth(number):
    return "fraud" if number % 15 == 0 else OPTIONS[1 + number % 2]


def tickets(numbers, label=truth):
    text = "I think that my parcel {} has probably disappeared somewhere."
    return [{"id": f"t{n}", "text": text.format(n)} | ({"label": label(n)} if label else {}) for n in numbers]


def asking(decide=truth):
    return lambda text: decide(int(re.search(r"\d+", text)[0]))


def scanned(numbers=range(150), decide=truth, label=truth, **settings):
    return scan(tickets(numbers, label), asking(decide), OPTIONS, **{"edits": "case"} | settings)


def blind(number):
    return truth(number).replace("fraud", "billing")


def test_a_lost_label_fails_though_as_many_others_are_mended(cli):
    earlier = scanned(decide=lambda n: "billing" if n % 15 and n % 2 and n < 24 else truth(n))
    result = cli("compare", earlier.folder, scanned(decide=blind).folder, "--fail-on-regression", "--junit", "j.xml")
    assert result.code == 1
    assert result.out.startswith("Regressed: accuracy on the label fraud fell from 100.0% to 0.0%.")
    assert "10 went from right to wrong, 11 went from wrong to right" in " ".join(result.out.split())
    assert "label: fraud" in result.out
    failed = [case.get("name") for case in ElementTree.parse("j.xml").iter("testcase") if case.findall("failure")]
    assert failed == ["no label or decision is lost"]


def test_without_labels_a_decision_that_vanishes_fails(cli):
    found = compare_results(scanned(label=None), scanned(decide=blind, label=None))
    assert found.verdict == "changed"
    assert "the share of the decision fraud fell from 6.7% to 0.0%" in str(found)
    assert compare_results(scanned(decide=blind, label=None), scanned(label=None)).verdict == "flat"


def steady(decisions, labels, reps=2):
    versions = (Asked("original", str(n), (decision,) * reps) for n, decision in enumerate(decisions))
    return Side([Case(asked.text, asked, {}, label) for asked, label in zip(versions, labels, strict=True)])


@pytest.mark.parametrize(("lost", "verdict"), [(5, "regressed"), (4, "flat"), (1, "flat")])
@pytest.mark.parametrize("reps", [2, 16])
def test_five_lost_of_five_fail_among_77_labels_whatever_becomes_of_the_others(lost, verdict, reps):
    rng, labels = random.Random(1), [f"l{n // 5}" for n in range(385)]
    wrong = [rng.random() < 0.2 for _ in labels[5:]]
    before = labels[:5] + ["other" if is_wrong else label for label, is_wrong in zip(labels[5:], wrong, strict=True)]
    after = ["other"] * lost + labels[lost:5]
    after += ["other" if is_wrong else label for label, is_wrong in zip(labels[5:], wrong[::-1], strict=True)]
    assert judge(steady(before, labels, reps), steady(after, labels, reps), 5).verdict == verdict


def test_the_chance_of_a_deal_is_that_of_counting_every_deal():
    misses = [(0, 2), (1, 2), (0, 1), (1, 1), (2, 2)]
    deals = [
        [sum(two) for two in itertools.combinations([1] * sum(each) + [0] * (4 - sum(each)), 2)] for each in misses
    ]
    totals = [sum(deal) for deal in itertools.product(*deals)]
    p, least = _dealt(Counter((((old, 2), (new, 2)),) for old, new in misses), "worse")
    assert p == pytest.approx(totals.count(8) / 6**5 + totals.count(9) / 6**5 + totals.count(10) / 6**5)
    assert least == Fraction(totals.count(max(totals)), 6**5)


REFUSED = {
    "Only 3 of 150 cases": {"numbers": range(3)},
    "Only 70 of 1": {"numbers": range(70)},
    "--cases 30 or more": {"cases": 3},
    "no case left with the label fraud": {"numbers": [n for n in range(150) if n % 15]},
    "label fraud. If that is what you want": {"label": blind, "decide": blind},
    "with the label fraud": {"numbers": [n for n in range(150) if n % 15], "cases": 60},
    "did not ask these edits of the earlier one: case": {"edits": "typos"},
}


@pytest.mark.parametrize(("cause", "later"), REFUSED.items(), ids=REFUSED)
def test_a_later_scan_that_asked_too_little_is_refused(cli, cause, later):
    with pytest.raises(UserError, match=cause):
        compare_results(scanned(), scanned(**later))


@pytest.mark.parametrize("later", [{"cases": 30}, {"until_decided": True}, {"numbers": range(50, 320)}], ids=str)
def test_a_sample_or_an_edited_file_is_compared(cli, later):
    baseline, other = scanned(range(300)), scanned(**{"numbers": range(300)} | later)
    assert compare_results(baseline, other).verdict == "flat"
    assert compare_results(other, baseline).verdict == "flat"


def test_a_kind_that_only_the_later_scan_has_is_named_with_its_verdict(cli):
    def shouted_at(text):
        return "billing" if text.isupper() or text.islower() else asking()(text)

    earlier, later = (scan(tickets(range(60)), shouted_at, edits=edits) for edits in ("typos", "typos,case"))
    assert "not compared: letter case (shifted)." in " ".join(str(compare_results(earlier, later)).split())


def test_changed_labels_are_said_and_the_baseline_keeps_its_score(cli):
    def other(number):
        return "billing" if number % 10 == 1 else truth(number)

    follows = compare_results(scanned(), scanned(decide=other, label=other))
    assert follows.verdict == "flat"
    assert (follows.questions[0].before_pct, follows.questions[0].after_pct) == (100, 100)
    told = "The labels changed in 15 cases. By its own labels, the earlier run scored 100.0%."
    assert told in " ".join(str(follows).split())
    assert compare_results(scanned(), scanned(label=other)).verdict == "flat"
    assert compare_results(scanned(decide=other), scanned(label=other)).verdict == "regressed"


def test_a_mark_rests_on_the_figure_that_is_shown(cli):
    rng = random.Random(1)

    def noisy(text):
        return rng.choice(OPTIONS) if rng.random() < 0.3 else asking()(text)

    def brittle(text):
        return asking(lambda n: truth(n + (n % 3 == 0 and not text.startswith("I think"))))(text)

    found = compare_results(*(scan(tickets(range(150), None), ask, OPTIONS, edits="case") for ask in (noisy, brittle)))
    before, after = re.search(
        r"letter case rose from (\S+)% to (\S+)%, net of noise", " ".join(str(found).split())
    ).groups()
    assert float(after) > 1.5 * float(before)


def test_a_card_speaks_of_one_version_and_columns_name_the_runs(cli):
    def mended(text):  # on the original, while its edit goes wrong
        return "fraud" if " 1 " in text and not text.startswith("I think") else asking()(text)

    def wrong(text):
        return "fraud" if " 1 " in text and text.startswith("I think") else asking()(text)

    for out, ask in (("baseline", wrong), ("new", mended)):
        scan(tickets(range(30)), ask, edits="case", name="router", out=out)
    result = cli("compare", "baseline", "new", "--html", "p.html", "--csv", "c.csv")
    assert re.search(r"1\. baseline, router +2\. new, router", result.out)
    page = Path("p.html").read_text("utf-8")
    assert "wrong to right" in page
    assert "right to wrong" not in page
    assert "<mark" not in page
    assert [line.rpartition(",")[2] for line in Path("c.csv").read_text().splitlines()[1:]] == [
        "wrong to right",
        "right to wrong",
    ]


def test_columns_are_named_by_the_nearest_folders_that_differ(cli):
    earlier, later = (scanned(range(30), name="router", out=out) for out in ("project/baseline", "temporary/new"))
    assert re.search(r"1\. baseline, router +2\. new, router", str(compare_results(earlier, later)))


def test_the_system_prompt_is_the_protocols_where_the_subject_has_one_too(cli):
    folder = scanned(range(30)).folder
    runs = read_run(folder), read_run(folder)
    for run, sent in zip(runs, ("old", "new"), strict=True):
        run.header["settings"]["system"], run.protocol["system"] = "never sent", sent
    assert kind_of_pair(*runs)[1] == ["system prompt: old -> new"]
    assert prompt_parts(runs[1])["System prompt"] == "new"
