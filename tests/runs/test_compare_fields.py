"""`compare` on decisions that have fields."""

import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import core
from core import UserError, compare_results, scan

TEAMS = ["billing", "parcel", "sales"]


def truth(number):
    return {"amount": 10 + number, "mood": "calm", "priority": number % 2, "tag": "new", "team": TEAMS[number % 3]}


def scanned(change=lambda number, text: {}, has_labels=True, numbers=range(60), **settings):
    """Scan an extractor whose `mood` is random, and whose `tag` is nearly always wrong."""
    rng = random.Random(repr(settings))

    def extract(text):
        number = int(re.search(r"\d+", text)[0])
        faults = {"mood": rng.choice(["calm", "cross", "glad"]), "tag": "old" if number % 20 else "new"}
        return truth(number) | faults | change(number, text)

    cases = [{"text": f"I think that my parcel {number} has probably disappeared."} for number in numbers]
    if has_labels:
        cases = [case | {"label": truth(number)} for number, case in zip(numbers, cases, strict=True)]
    return scan(cases, extract, edits="case,typos", **settings)


def hundredfold(number, text):
    return {"amount": 100 * truth(number)["amount"]} if number < 15 else {}


def fragile(number, text):
    return {} if number > 20 or not (text.isupper() or text.islower()) else {"priority": 1 - number % 2}


def worse(found):
    return {question.key for question in found.questions if question.trend == "worse" and question.field}


def test_a_field_that_loses_its_accuracy_is_named_in_every_format(cli):
    earlier, later = scanned(), scanned(hundredfold, name="later")
    flags = "--csv", "c.csv", "--junit", "j.xml", "--html", "p.html", "--fail-on-regression"
    result = cli("compare", earlier.folder, later.folder, *flags)
    assert result.code == 1
    assert result.out.startswith("Regressed: accuracy in amount fell from 100.0% to 75.0%")
    failed = [case.get("name") for case in ElementTree.parse("j.xml").iter("testcase") if case.findall("failure")]
    assert failed == ["accuracy in amount"]
    assert re.search(r"original,amount: 12\b.*amount: 1200\b.*right to wrong", Path("c.csv").read_text())
    assert "amount: 1200" in Path("p.html").read_text("utf-8")
    assert "team" not in Path("c.csv").read_text()


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_field_that_becomes_fragile_is_named(cli, has_labels):
    found = compare_results(scanned(has_labels=has_labels), scanned(fragile, has_labels, seed=1))
    assert worse(found) == {("fragility", "case", "priority")}
    assert "flips under letter case in priority rose" in str(found)


def test_without_labels_a_changed_field_is_named(cli):
    found = compare_results(scanned(has_labels=False), scanned(hundredfold, False, name="later"))
    assert worse(found) == {("changed", "changed", "amount")}


def test_another_seed_is_compared_on_every_case(cli):
    found = compare_results(scanned(), scanned(seed=1))
    assert found.verdict == "flat"
    assert {question.cases for question in found.questions} == {60}


def test_another_seed_keeps_a_samples_cases(cli):
    found = compare_results(scanned(cases=20), scanned(cases=20, seed=1))
    assert {question.cases for question in found.questions} == {20}


def test_a_file_that_lacks_one_value_of_a_field_is_refused(cli):
    with pytest.raises(UserError, match="no case left with the label team: sales"):
        compare_results(scanned(), scanned(numbers=[number for number in range(60) if number % 3 < 2]))


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_dropped_field_is_refused_and_an_added_one_is_named(cli, has_labels):
    whole, narrowed = scanned(has_labels=has_labels), scanned(has_labels=has_labels, ignore="amount")
    with pytest.raises(UserError, match="decisions lack amount"):
        compare_results(whole, narrowed)
    found = compare_results(narrowed, whole)
    assert found.verdict == "flat"
    assert "not compared: amount." in " ".join(str(found).split())


def test_a_ranking_names_the_field_and_lists_its_failures_first(cli):
    runs = scanned(name="good"), scanned(name="twin"), scanned(fragile, name="fragile")
    result = cli("compare", *(run.folder for run in runs))
    assert re.search(r"flips: letter case in priority +0.0% +0.0% +\(worse than 1, 2\)", result.out)
    assert re.search(r"They disagree on .*\n.*letter case, run 1: priority: ", result.out)


def test_a_baseline_that_read_one_field_gates_on_that_field(cli):
    earlier = scanned(has_labels=False, decision_field="team")
    assert compare_results(earlier, scanned(hundredfold, False)).verdict == "flat"
    moved = scanned(lambda number, text: {"team": TEAMS[number % 2]}, False, name="moved")
    assert ("changed", "changed", "team") in worse(compare_results(earlier, moved))


def test_a_new_field_was_empty_in_the_baseline_so_its_flips_count(cli):
    def refund(number, text):
        return {"refund": 999} if text.isupper() or text.islower() else {}

    assert ("fragility", "case", "refund") in worse(compare_results(scanned(), scanned(refund, name="later")))
    found = compare_results(scanned(ignore="refund"), scanned(refund, name="again"))
    assert found.verdict == "flat"
    assert "finds the field refund shifted" in " ".join(str(found).split())


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_lost_tag_is_found_however_its_lists_differ(cli, has_labels):
    def tags(number):
        return [f"topic{number % 4}", "fraud"] if number < 8 else [f"topic{number % 4}"]

    def tagged(name, tagger):
        cases = [{"text": f"My parcel {number} has disappeared."} for number in range(200)]
        if has_labels:
            cases = [case | {"label": {"tags": tags(number)}} for number, case in enumerate(cases)]
        return scan(cases, lambda text: {"tags": tagger(int(re.search(r"\d+", text)[0]))}, edits="case", name=name)

    earlier = tagged("earlier", lambda number: ["other"] if has_labels and number > 180 else tags(number))
    found = compare_results(earlier, tagged("later", lambda number: tags(number)[:1]))
    assert found.verdict == ("regressed" if has_labels else "changed")
    assert [question.name for question in found.questions if question.trend == "worse"] == ["fraud (a tag)"]


def numbered(name, decide, label, cases=90):
    rows = [{"text": f"My parcel {number} has disappeared.", "label": label(number)} for number in range(cases)]
    return scan(rows, lambda text: decide(int(re.search(r"\d+", text)[0])), edits="case", name=name)


def test_a_label_that_names_the_tool_hides_no_change_in_the_arguments(cli):
    def agent(name, factor=1, mistaken=0):
        def call(number):
            tool = (number + (number < mistaken)) % 30
            return {"tool": f"tool{tool}", f"argument{tool}": factor * (number + 1)}

        return numbered(name, call, lambda number: f"tool{number % 30}")

    good = agent("good")
    found = compare_results(good, agent("thousandfold", factor=1000))
    assert found.verdict == "changed"
    assert [question.after_pct for question in found.questions if question.key == ("changed", "changed", "")] == [100]
    assert compare_results(agent("mistaken", mistaken=30), good).verdict == "improved"


@pytest.mark.parametrize("refund", [500, {"amount": 500}], ids=str)
def test_a_field_that_the_labels_want_empty_is_compared_though_the_baseline_never_gave_it(cli, refund):
    def label(number):
        return {"decision": TEAMS[number % 3], "refund": None}

    def generous(number):
        return {"decision": TEAMS[number % 3]} | ({"refund": refund} if number % 2 else {})

    earlier, twin = (numbered(name, lambda number: {"decision": TEAMS[number % 3]}, label) for name in ("one", "twin"))
    later = numbered("later", generous, label)
    found = compare_results(earlier, later)
    assert found.verdict == "regressed"
    assert (found.questions[0].before_pct, found.questions[0].after_pct) == (100, 50)
    assert re.search(r"accuracy .*worse than 1, 2", cli("compare", earlier.folder, twin.folder, later.folder).out)


def test_a_mended_tool_may_bring_its_own_arguments(tmp_path):
    tools = ["refund", "lookup", "cancel"]
    cases = [{"text": f"Please help with order {n} today", "label": tools[n % 3]} for n in range(120)]

    def scanned(is_mended):
        def agent(text):
            number = int("".join(filter(str.isdigit, text)))
            tool = tools[(number if is_mended or number % 4 else number + 1) % 3]
            return [{"id": "x", "function": {"name": tool, "arguments": {f"{tool}_id": number}}}]

        return core.scan(cases, agent, edits="spacing", out=tmp_path)

    broken, mended = scanned(False), scanned(True)
    assert core.compare_results(broken, mended).verdict == "improved"
    assert core.compare_results(mended, broken).verdict == "regressed"
