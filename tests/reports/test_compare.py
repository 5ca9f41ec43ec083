import itertools
from pathlib import Path

import pytest

from core import load_panel, run_panel
from core.common.spreadsheet import csv_text
from tests.reports.cases import OPTIONS, model, panel, rows
from tests.server import Server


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


def test_a_reproduction(cli, run):
    result = cli("compare", run(model()), run(model(), "--require-stable"), "--fail-on-regression")
    assert result.code == 0 and result.out.startswith("The pair: a reproduction.\n\nStability: flat.")
    assert "no scenario's commonest decision changed" in result.out and "Timings: the median" in result.out


def test_decisions_change_apart_from_stability(cli, run):
    result = cli("compare", run(model()), run(model(denies=[4]), "--model", "next"), "--csv", "changes.csv")
    assert result.out.startswith(
        "The pair: a different model or provider.\n  model: llama3.2 -> next\n\nStability: flat"
    )
    assert Path("changes.csv").read_text().splitlines()[1:] == [
        "c4,original,approve x2,deny x2",
        "c4,reworded,approve x2,deny x2",
    ]


def test_new_weights_under_one_name_are_another_model(cli, run):
    before = run(model())
    run.server.weights["llama3.2"] = "1" * 64
    assert "a different model or provider.\n  weights: 000" in cli("compare", before, run(model())).out


def test_the_gates(cli, run):
    good, bad = run(model()), run(model(flips=7), "--system", "Be brief.", "--require-stable", code=1)
    result = cli("compare", good, bad, "--fail-on-regression")
    assert result.code == 1 and "different settings.\n  system prompt: none -> Be brief." in result.out
    assert cli("compare", good, bad).code == 0
    result = cli("compare", bad, good, "--fail-on-regression")
    assert result.code == 0 and "Stability: improved." in result.out


@pytest.mark.parametrize("flags", [("--reps", 3), ("--tolerance", 5), ("--until-decided",), ("--concurrency", 2)])
def test_other_repetitions_are_the_same_panel_but_not_the_same_timing(cli, run, flags):
    result = cli("compare", run(model()), run(model(flips=3), *flags), "--fail-on-regression")
    assert result.code == 1 and "went from stable to shifted" in result.out
    assert "Timings: not comparable" in result.out


def test_other_caching_is_not_the_same_timing(cli, run):
    result = cli("compare", run(model()), run(model(), "--extra-body", '{"cache_prompt": false}'))
    assert "Timings: not comparable, since the runs differ in caching" in result.out


@pytest.mark.parametrize(
    ("before", "after"),
    [({"tolerance": 40}, {"tolerance": 10}), ({"reps": 24}, {"reps": 2})],
    ids=["tolerance", "reps"],
)
def test_settings_alone_make_no_regression(cli, before, after):
    results = [run_panel(panel(45, **settings), model(flips=3)) for settings in (before, after)]
    assert [result.verdict for result in results] == ["stable", "shifted"]
    assert "Stability: flat" in cli("compare", *(result.folder for result in results)).out


def test_a_verdict_from_a_later_look_stands(cli):
    calls = itertools.count()

    def worsening(prompt):
        is_first_look = next(calls) < 180
        return "No idea." if is_first_look and "Case 0 was" in prompt else model(flips=5 * (not is_first_look))(prompt)

    before, after = (run_panel(panel(until_decided=True), ask) for ask in (model(), worsening))
    assert (before.measurement["n"], after.measurement["n"]) == (60, 120)
    result = cli("compare", before.folder, after.folder, "--fail-on-regression")
    assert result.code == 1 and "the first 4 repetitions" in result.out


def test_the_order_of_rows_and_options_makes_no_other_panel(cli):
    panels = panel(), load_panel(rows()[::-1], OPTIONS[::-1])
    result = cli("compare", *(run_panel(each, model(denies=[2])).folder for each in panels))
    assert result.code == 0 and "no scenario's commonest decision changed" in result.out


def test_what_would_mislead_is_refused(cli, run):
    base = run(model())
    others = {
        "a different panel. 1 scenario changed, came or went: c14": run_panel(panel(14), model()).folder,
        "a different panel. The options": run(model(), "--options", "approve,deny,escalate"),
        "different settings. The temperature was 0, and then 1": run(model(), "--temperature", 1),
        "incomplete evidence": run(model(), "--max-calls", 5, code=3),
        "could not be compared": run(lambda prompt: "DECISION: deny"),
    }
    for cause, other in others.items():
        result = cli("compare", base, other, "--fail-on-regression")
        assert result.code == 2 and cause in result.err
