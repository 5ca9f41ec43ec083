"""What a report says of the fields that were compared. Each sentence is checked where it is true, and where not."""

import re

import pytest

from core import scan
from tests.reports import shapes
from tests.reports.shapes import number_in
from tests.reports.test_scan_report import CASES, careful, scanned

TEXTS = [{"text": case["text"]} for case in CASES]


@pytest.mark.parametrize(("right", "is_invalid"), [(3, True), (4, False)])
def test_mostly_wrong_is_said_up_to_15_percent_of_the_best_field(cli, right, is_invalid):
    cases = [{"text": case["text"], "label": {"size": n, "team": "x"}} for n, case in enumerate(CASES[:20])]
    result = scanned(lambda text: {"size": number_in(text) + (number_in(text) >= right), "team": "y"}, cases, "format")
    assert ("no labelled field right in more than 15% of the cases" in str(result)) == is_invalid


def test_a_reply_that_has_none_of_the_labels_fields_is_shown_with_its_own(cli):
    cases = [{"text": case["text"], "label": {"team": case["label"], "size": 1}} for case in CASES[:12]]
    report = str(scanned(lambda text: {"desk": careful(text), "n": 1}, cases, "format"))
    assert report.startswith("Invalid: the model has no labelled field right")
    assert ": desk: billing; n: 1 (label: size: 1; team: billing)\n" in report
    assert "Check that the labels name their fields" in report


@pytest.mark.parametrize("size", [20, 70])
@pytest.mark.parametrize("setting", [{"decision_field": "team,szie"}, {"ordered": "szie"}])
def test_a_lacking_field_is_the_finding_and_more_cases_are_not_advised(cli, size, setting):
    report = str(scanned(lambda text: {"team": careful(text), "size": 1}, TEXTS[:size], "format", **setting))
    assert report.startswith("Inconclusive: no reply had the field szie, which")
    assert report.count("szie") == 1
    assert report.endswith("Check that field's spelling against the replies (`--html` shows them), and scan again.")
    assert "more cases" not in report


def test_a_misspelt_field_that_is_only_ignored_is_a_remark(cli):
    report = str(scanned(lambda text: {"team": careful(text)}, TEXTS, "format", ignore="szie"))
    assert report.startswith("Stable")
    assert "Beware: no reply had the field szie." in report


def test_a_list_is_said_to_be_unordered_only_while_its_order_does_not_count(cli):
    def tagged(**settings):
        def tag(text):
            tags = [careful(text), "open"]
            return {"team": careful(text), "tags": tags if text.startswith("Ticket") else tags[::-1]}

        return str(scanned(tag, TEXTS, "format", **settings))

    assert re.match(r"(?s)Stable.*Compared in any order: tags\.", tagged())
    assert tagged(ordered="tags").startswith("Shifted")
    for settings in ({"ordered": "tags"}, {"ignore": "tags"}, {"decision_field": "team"}):
        assert "in any order" not in tagged(**settings)


def test_the_unordered_argument_of_a_call_has_the_name_that_the_flag_takes(cli):
    assert "Compared in any order: items." in cli("report", shapes.agent(cli)).out
    ranked = cli("report", shapes.agent(cli, "--ordered", "items")).out
    assert "in any order" not in ranked
    assert re.search(r"\n  items +0.0% +[\d.]+% +typos", ranked)


@pytest.mark.parametrize("follows_the_answers", [False, True])
def test_a_grade_is_not_taken_for_a_position_only_if_it_stays(cli, follows_the_answers):
    def judge(text):
        question, first, _ = text.splitlines()
        winner = "B" if "think" in first else "A"
        return {"winner": winner, "grade": winner if follows_the_answers else "AB"[number_in(question) % 2]}

    pairs = [{"question": f"Question {n}", "first": "It is.", "second": "I think so."} for n in range(6)]
    pairs += [{"question": f"Question {n}", "first": "I think so.", "second": "It is."} for n in range(6, 12)]
    report = str(scan(pairs, judge, ["A", "B"], swap="first,second", template="{question}\n{first}\n{second}"))
    assert re.search(r"\n  swap +12 +0.0%", report)
    assert ("stays when the answers change places: grade." in report) != follows_the_answers


@pytest.mark.parametrize("sign", ["", "$"])
def test_the_move_that_a_field_is_allowed_is_stated_with_what_it_does_not_cover(cli, sign):
    report = cli("report", shapes.amounts(sign)).out
    assert "A move of 0.05 or less in the field total counts as no change." in report
    assert "Only the label's exact number counts as right." in report
    assert ("does not hold for an amount with a currency sign" in report) == bool(sign)


def test_kinds_that_were_not_asked_for_share_a_line(cli):
    report = str(scanned(careful, edits="format"))
    assert re.search(
        r"\n  aside, case, .*, typos: It was not asked for. To add it, give `--edits format,NAME`.", report
    )
