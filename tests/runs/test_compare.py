import itertools
import json
import re
import xml.etree.ElementTree as xml
from pathlib import Path

import pytest

from core import compare_results, load_panel, run_panel, scan
from core.common.spreadsheet import csv_text
from core.runs.comparison import comparison
from core.runs.run import read_packed
from tests.reports.cases import OPTIONS, model, panel, rows
from tests.runs import gate_simulation
from tests.server import Raw, Server


@pytest.fixture
def run(cli):
    """Run a scripted model from the command line, and give its folder."""
    Path("cases.csv").write_text(csv_text([rows()[0].keys(), *(row.values() for row in rows())]))
    numbers = itertools.count()
    with Server() as server:

        def run(ask, *flags, code=0):
            server.script, out = lambda call: ask(call.prompt), f"runs{next(numbers)}"
            result = cli(
                "run", "cases.csv", "--options", "approve,deny", "--base-url", server.url, "--out", out, *flags
            )
            assert result.code == code, result
            return next(Path(out).iterdir())

        run.server = server
        yield run


def gate(cli, earlier, later, *flags):
    return cli("compare", *(getattr(each, "folder", each) for each in (earlier, later)), "--fail-on-regression", *flags)


def labelled(cases, **settings):
    return load_panel([row | {"label": OPTIONS[number % 2]} for number, row in enumerate(rows(cases))], **settings)


def right_but(wrong=(), flips=()):
    def ask(prompt):
        number = int(re.search(r"Case +(\d+)", prompt)[1])
        is_off = "plainly" not in prompt and (number in wrong) != ("delayed" in prompt and number in flips)
        return OPTIONS[(number + is_off) % 2]

    return ask


def test_a_reproduction_passes_and_says_what_it_could_have_missed(cli, run):
    result = gate(cli, run(model()), run(model()))
    assert result.code == 0
    assert result.out.startswith("Flat: no change was shown on 15 cases. It could have missed a loss of up to 21.8 ")
    assert "The pair is a reproduction." in result.out


def refusing(prompt):
    return "I cannot say." if "delayed" in prompt and "Case 0 " not in prompt else model()(prompt)


DISASTERS = {
    "accuracy falls": (lambda: labelled(100), right_but(range(3), range(3, 20)), right_but(range(78)), "accuracy fell"),
    "refusals": (lambda: panel(30), model(), refusing, "replies with no decision rose"),
    "a shift grows": (panel, model(flips=1), model(flips=6), "flips under rewording rose from 6.7% to 40.0%"),
    "all is reversed": (panel, model(denies=range(7)), model(denies=range(7, 15)), "Changed: 100.0% of the decisions"),
    "one answer to all": (panel, model(flips=5), lambda prompt: "deny", "Invalid: "),
}


@pytest.mark.parametrize(("make", "before", "after", "told"), DISASTERS.values(), ids=DISASTERS)
def test_a_disaster_fails(cli, make, before, after, told):
    earlier, later = (run_panel(make(), ask) for ask in (before, after))
    result = gate(cli, earlier, later)
    assert result.code == 1
    assert told in result.out
    assert cli("compare", earlier.folder, later.folder).code == 0
    assert compare_results(earlier, later).trend == "regressed"
    with pytest.raises(AssertionError, match=told):
        compare_results(earlier.folder, later.folder).require_no_regression()


@pytest.mark.parametrize("reps", [2, 16])
def test_one_more_flip_is_no_regression_even_across_a_verdicts_threshold(cli, reps):
    protocol = panel(30, reps=reps)
    results = (run_panel(protocol, model(flips=count)) for count in range(30))
    earlier, later = next(pair for pair in itertools.pairwise(results) if pair[1].verdict != "stable")
    assert earlier.verdict == "stable"
    assert gate(cli, earlier, later).code == 0


def test_cases_are_matched_by_their_text_whatever_their_ids_and_order(cli):
    others = [row | {"id": f"x{number}"} for number, row in enumerate(rows(17)[:0:-1])]
    earlier, later = (run_panel(each, model(denies=[2])) for each in (panel(), load_panel(others, OPTIONS[::-1])))
    result = gate(cli, earlier, later)
    assert result.code == 0
    assert "1 case of the earlier run, and 2 of the later" in result.out
    assert compare_results(earlier, later).changed == []


def test_cases_that_went_from_right_to_wrong_come_first(cli):
    earlier, later = (run_panel(labelled(15), right_but([wrong])) for wrong in (1, 9))
    assert gate(cli, earlier, later, "--csv", "changes.csv").code == 0
    lines = Path("changes.csv").read_text().splitlines()
    assert lines[1] == "c9,original,deny x2,approve x2,right to wrong"
    assert lines[-1].startswith("c1,")


def test_an_old_baseline_is_read_by_the_newer_method(cli):
    def verbose(prompt):  # grammar 3 reads only the first of these forms
        return ("DECISION: " if "delayed" not in prompt else "Verdict: ") + model()(prompt).removeprefix("DECISION: ")

    earlier, later = (run_panel(panel(grammar=grammar), verbose) for grammar in (3, 4))
    found = compare_results(earlier, later)
    assert earlier.measurement["n_valid"]["B"] == 0
    assert found.verdict == "flat"
    assert found.changed == []


def test_absent_replies_in_the_baseline_do_not_excuse_the_later_run(cli, run):
    def half_down(prompt):
        return Raw(400, {"error": "too long"}) if re.search(r"Case +[0-6]\b", prompt) else model()(prompt)

    earlier = run(half_down, "--accept-missing")
    found = compare_results(earlier, run(model()))
    assert found.verdict != "improved"
    assert {question.cases for question in found.questions} == {8}
    assert gate(cli, run(model()), earlier).code == 1


def test_new_weights_under_one_name_are_another_model(cli, run):
    before = run(model())
    run.server.weights["llama3.2"] = "1" * 64
    assert "The pair has a different model or provider; weights: 000" in cli("compare", before, run(model())).out


@pytest.mark.parametrize("flags", [("--reps", 3), ("--until-decided",), ("--concurrency", 2)])
def test_other_repetitions_are_the_same_panel_but_not_the_same_timing(cli, run, flags):
    result = gate(cli, run(model()), run(model(flips=7), *flags))
    assert result.code == 1
    assert "but the runs differ in" in result.out


def test_what_would_mislead_is_refused(cli, run):
    base = run(model())
    strangers = [row | {"original": row["original"] + " Really."} for row in rows()[3:]] + rows()[:3]
    others = {
        "Only 3 of 15 cases": run_panel(load_panel(strangers, OPTIONS), model()).folder,
        "incomplete evidence": run(model(), "--max-calls", 5, code=3),
        "a scan and a run": scan(rows(), lambda text: "deny", OPTIONS, text="original").folder,
    }
    for cause, other in others.items():
        result = gate(cli, base, other)
        assert result.code == 2
        assert cause in result.err


def tickets(cases=120):
    return [
        {"text": f"I think that my parcel {n} has probably disappeared somewhere.", "label": OPTIONS[n % 2]}
        for n in range(cases)
    ]


def reader(minds_typos):
    def ask(text):
        is_misled = minds_typos and not re.search("probably +disappeared +somewhere", " ".join(text.lower().split()))
        return OPTIONS[(int(re.search(r"\d+", text)[0]) + is_misled) % 2]

    return ask


def test_two_scans_are_compared_kind_by_kind_even_on_fresh_edits(cli):
    earlier, later = (scan(tickets(), reader(seed), seed=seed, edits="typos,case") for seed in (0, 1))
    found = compare_results(earlier, later)
    assert {question.name for question in found.questions if question.trend == "worse"} == {"typos"}
    assert compare_results(later, earlier).verdict == "improved"


def test_the_formats_for_ci(cli):
    earlier, later = (run_panel(panel(), ask) for ask in (model(), model(flips=8)))
    assert gate(cli, earlier, later, "--junit", "j.xml", "--markdown", "m.md", "--html", "p.html").code == 1
    failed = [case.get("name") for case in xml.parse("j.xml").iter("testcase") if case.find("failure") is not None]
    assert failed == ["flips: rewording"]
    assert "Regressed" in Path("m.md").read_text()
    assert len(Path("m.md").read_text()) < 4000


@pytest.fixture
def three(cli):
    """Arguments that measure a good model, its twin and a fragile one."""
    Path("cases.csv").write_text(
        csv_text([[*rows()[0], "label"], *([*row.values(), row["control_answer"]] for row in rows(40))])
    )
    asks = {"good": right_but(), "twin": right_but([5]), "fragile": right_but(flips=range(20))}
    with Server(lambda call: asks[call.body["model"]](call.prompt)) as server:
        yield server, ["run", "cases.csv", "--base-url", server.url, *(f"--model={name}" for name in asks)]


def test_several_models_give_one_table_that_marks_only_what_is_shown(cli, three):
    result = cli(*three[1], "--html", "models.html")
    assert result.out.startswith("Not shown worse than any other run, on 40 cases: 1. good; 2. twin.")
    assert result.out.count("(worse than") == 1
    assert "(worse than 1, 2) 50.0%" in result.out
    assert "They disagree on 20 cases, 19 of them only under an edit" in result.out
    assert "<svg" in Path("models.html").read_text("utf-8")
    assert cli("compare", "runs").out.count("(worse than") == 1


def test_several_models_share_one_budget_and_none_is_paid_for_twice(cli, three):
    server, command = three
    assert cli(*command, "--max-calls", 500).code == 3
    assert len(server.calls) == 500
    assert cli(*command).code == 0
    assert len(server.calls) == 3 * 320 + 2 * 20  # the complete run and the unfinished one are checked
    assert len(list(Path("runs").iterdir())) == 3 + 1  # and its .gitignore


def test_each_system_prompt_is_measured_with_each_template(cli, three):
    server, command = three
    flags = "--system", "Be brief.", "--system", "Be fair.", "--template", "{scenario}", "--template", "Q: {scenario}"
    assert cli(*command[:5], *flags, "--reps", 1).code == 0
    asked = {(call.body["messages"][0]["content"], call.prompt.startswith("Q:")) for call in server.calls}
    assert len(asked) == 4


def test_like_sends_what_the_earlier_run_sent(cli, run):
    flags = (
        "--system",
        "Be brief.",
        "--max-tokens",
        77,
        "--temperature",
        0.5,
        "--extra-body",
        '{"options": {"top_k": 3}}',
    )
    earlier = run(model(), "--model", "special", "--reps", 3, *flags)
    sent = {json.dumps(call.body, sort_keys=True) for call in run.server.calls}
    run.server.calls.clear()
    assert cli("run", "--like", earlier, "--base-url", run.server.url, "--out", "again").code == 0
    assert len(run.server.calls) == 180
    assert {json.dumps(call.body, sort_keys=True) for call in run.server.calls} == sent
    assert "The pair is a reproduction." in cli("compare", earlier, "again").out


def test_like_never_runs_code_that_a_ledger_names(cli):
    result = cli("run", "--like", run_panel(panel(), model()).folder)
    assert result.code == 2
    assert "Name what to ask" in result.err


def test_an_unchanged_noisy_model_seldom_fails():
    # Sixty pairs cannot tell 3% from 5%, so the rows are taken together. The simulation holds each to the rate.
    rates = [gate_simulation.failure_rate(row, 60) for row in gate_simulation.ROWS if row.cases == 15]
    assert len(rates) == 4
    assert sum(rates) / 4 <= 0.05


LOSSES = [row for row in gate_simulation.ROWS if row.at_least and (row.design == "1 rep" or not row.later.lost)]


@pytest.mark.parametrize("row", LOSSES, ids=lambda row: row.name)
def test_a_real_loss_fails(row):
    assert gate_simulation.failure_rate(row, 2) == 1


@pytest.mark.parametrize("rename", [str.upper, "to {}".format])
def test_a_renamed_option_hides_no_loss(cli, rename):
    renamed = [row | {"label": rename(OPTIONS[number % 2])} for number, row in enumerate(rows(30))]
    later = load_panel([{key: cell for key, cell in row.items() if "control" not in key} for row in renamed])
    worse = run_panel(later, lambda prompt: rename(right_but(wrong=range(9))(prompt)))
    found = compare_results(run_panel(labelled(30), right_but()), worse)
    assert found.verdict == "regressed"
    assert found.questions[0].before_pct == 100
    assert found.questions[0].after_pct == 70


def test_options_in_another_letter_case_are_no_change(cli):
    cases = [{"text": f"Case {number} is open."} for number in range(30)]
    spellings = OPTIONS, [option.upper() for option in OPTIONS]
    assert compare_results(*(scan(cases, right_but(), each, edits="format") for each in spellings)).verdict == "flat"


def test_cases_that_share_a_text_are_matched_by_their_other_cells(cli):
    cases = [{"text": "Is this fine?", "reply": f"Case {number}"} for number in range(30)]
    settings = {"template": "{text} {reply}", "edits": "format"}
    found = compare_results(*(scan(each, right_but(), OPTIONS, **settings) for each in (cases, cases[::-1])))
    assert found.verdict == "flat"
    assert found.questions[0].cases == 30


def test_the_runs_of_one_folder_are_taken_in_the_order_in_which_they_began(cli):
    run_panel(labelled(30), right_but(), name="old")
    run_panel(labelled(30), right_but(wrong=range(9)), name="new")
    assert cli("compare", "runs", "--fail-on-regression").code == 1


def test_an_edit_called_control_is_judged_by_the_label(cli):
    cases = [case | {"control": f"Reworded: {case['text']}"} for case in tickets(20)]
    asks = (reader(False), lambda text: "approve" if "Reworded" in text else reader(False)(text))
    earlier, later = (scan(cases, ask, variant="control", edits="control") for ask in asks)
    gate(cli, earlier, later, "--csv", "changes.csv")
    assert Path("changes.csv").read_text().count("right to wrong") == 10


def test_packed_scans_give_the_same_comparison_and_still_take_back_a_quoted_edit(cli):
    def quoting(prefix):
        return lambda text: {"word": text.split()[7], "team": "a" if text.startswith(prefix) else "b"}

    cases = [{"text": case["text"]} for case in tickets(20)]
    earlier, later = (scan(cases, quoting(prefix), edits="typos,case") for prefix in ("I", ""))
    assert read_packed(earlier.folder).measurement == earlier.measurement
    packed = compare_results(earlier.folder, later.folder)
    assert packed.changed
    assert packed._repr_html_() == compare_results(earlier, later)._repr_html_()
    changed = comparison(read_packed(earlier.folder), read_packed(later.folder)).judgement.changed
    texts = {version.later.text for case in changed for version in case.versions if version.kind == "case"}
    assert texts
    assert texts <= {case.edits["case"].text for case in later.cases}
