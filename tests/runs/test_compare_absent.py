"""`compare` on runs that lack replies."""

import json
from itertools import permutations, product
from pathlib import Path

import pytest

from core import UserError, compare_results
from core.runs.comparison import ranking
from core.runs.run import only_run


@pytest.fixture
def scored(cli):
    def score(name, is_absent=lambda *trial: False, loses_rare=False, has_labels=True, grammar=5):
        lines = []
        for number, version, rep in product(range(60), "AB", range(2)):
            label = "rare" if number < 10 else ["yes", "no"][number % 2]
            line = {"scenario_id": number, "version": version, "text": f"case {number} {version}"}
            line["response_text"] = f"DECISION: {'yes' if loses_rare and number < 10 else label}"
            if has_labels:
                line["label"] = label
            if is_absent(number, version, rep):
                line |= {"response_text": None, "error": "timeout"}
            lines.append(json.dumps(line))
        Path(f"{name}.jsonl").write_text("\n".join(lines))
        cli("score", f"{name}.jsonl", "--options", "yes,no,rare", "--grammar", grammar, "--out", name)
        return Path(name)

    return score


def test_an_absent_reply_to_an_edit_hides_no_loss_on_the_original(scored):
    earlier = scored("earlier", lambda number, *trial: number < 10 and trial == ("B", 1))
    found = compare_results(earlier, scored("later", loses_rare=True))
    assert found.verdict == "regressed"
    assert {question.topic: question.cases for question in found.questions}.items() >= {
        "accuracy": 60,
        "fragility": 50,
        "label": 10,
    }.items()


@pytest.mark.parametrize(
    ("cases", "version", "settings", "cause"),
    [
        (10, "A", {}, "10 of 10 cases with the label rare"),
        (6, "A", {"has_labels": False}, "6 of 10 cases with the decision rare"),
        (35, "A", {}, "35 of 60 cases in all"),
        (35, "B", {}, "35 of 60 cases under the edit"),
        (35, "B", {"grammar": 3}, "35 of 60 cases under the edit"),
    ],
)
def test_a_baseline_that_lacks_most_of_something_is_refused(scored, cases, version, settings, cause):
    earlier = scored("earlier", lambda number, *trial: number < cases and trial == (version, 1), **settings)
    with pytest.raises(UserError, match=f"lacks replies to {cause}"):
        compare_results(earlier, scored("later", loses_rare=True, **settings))


def test_a_ranking_is_the_same_in_any_order(scored):
    folders = scored("good"), scored("twin"), scored("patchy", lambda number, *trial: number % 4 == 1)
    for runs in permutations(map(only_run, folders)):
        found = {each.name: each for each in ranking(list(runs))}
        assert [name for name in found if found[name].worse_than] == ["patchy"]
        assert len(found["patchy"].worse_than["accuracy", "labels", ""]) == 2
        assert found["patchy"].figures[0].after_pct == 75
