"""The scans that release 0.2.0 stored must open for ever.

0.2.0.zip is what that release wrote on 2027-01-04, with `model` below as its synthetic subject. Never write it again.

    finished/, unfinished/    SCAN; the second stopped after 150 calls
    default/                  the default kinds on a sample of 20, stopped after 60 calls
    judge/, agent/            a swap of pairs.csv; and tools.json, of which that release compared only the tool's name
"""

import json
from pathlib import Path

import pytest

from core import load_result
from core.methods.messages import meta_of, reply_of
from core.methods.scan.migration import migrated
from core.methods.scan.reading import GRAMMARS
from core.methods.scan.trials import ScanTrials
from core.runs.run import only_run
from tests.released.support import stored
from tests.server import ToolCalls

MODEL = "--model", "mock", "--base-url", "http://127.0.0.1:36177"
SCAN = "scan", "cases.csv", "--edits", "typos,padding,names,option-order", "--variant-system", "terse.txt", *MODEL
AGENT = "scan", "cases.csv", "--edits", "politeness", "--request", "tools.json", *MODEL
SEALED = ["finished", "judge", "agent"]


def model(call):
    text = call.prompt.lower()
    if "tools" in call.body:
        return ToolCalls([("bank" if "refund" in text else "post", {"rush": "thank" in text})])
    if "first=" in text:
        return "A"
    is_bank = "refund" in text or ("number 3" in text and "\n\n" in text and "message" in text)
    return f"DECISION: {'bank' if is_bank else 'post'}"


@pytest.fixture(autouse=True)
def server(released):
    return released("0.2.0", model)


@pytest.mark.parametrize("folder", SEALED)
def test_a_scan_reports_the_figures_that_it_was_sealed_with(cli, folder):
    result = cli("report", only_run(Path(folder)).folder, "--json", "--html", "r.html", "--csv", "r.csv")
    assert json.loads(result.out) == stored(folder)
    assert len(load_result(folder).flips) == sum(kind["confirmed"] for kind in stored(folder)["edits"].values())


@pytest.mark.parametrize("folder", SEALED)
def test_the_audit_recomputes_it_from_all_its_replies(cli, folder):
    result = cli("audit", folder)
    assert result.code == 0
    assert f"from all {stored(folder)['calls']} replies" in result.out


def test_the_audit_sees_an_altered_figure(cli):
    (path,) = Path("finished").glob("*/measurement.json")
    figures = stored("finished")
    figures["edits"]["typos"]["flips"] -= 1
    path.write_text(json.dumps(figures))
    assert cli("audit", "finished").code == 1


def test_the_same_command_finishes_an_unfinished_scan_and_loses_no_reply(cli, server):
    assert cli(*SCAN, "--out", "unfinished").code == 0
    run = only_run(Path("unfinished"))
    probes = run.folder.joinpath("trials.jsonl").read_text().count('"record_type":"probe"')
    assert len(server.calls) - probes == stored("finished")["calls"] - 150
    assert stored("unfinished")["edits"]["typos"].items() >= stored("finished")["edits"]["typos"].items()
    assert cli("audit", "unfinished").code == 0


def test_a_scan_of_the_default_kinds_goes_on_with_those_of_its_release(cli):
    result = cli("scan", "cases.csv", "--cases", 20, *MODEL, "--out", "default")
    assert "An earlier release began" in result.err
    assert len(stored("default")["kinds"]) == 9


def test_other_settings_start_a_new_scan(cli):
    cli(*SCAN, "--out", "unfinished", "--tolerance", 10)
    assert len([*Path("unfinished").glob("*/trials.jsonl")]) == 2


def test_a_scan_is_still_a_baseline(cli, server):
    cli(*SCAN, "--out", "same")
    assert cli("compare", "finished", "same", "--fail-on-regression").code == 0
    server.script = lambda call: model(call).replace("bank", "post") if "number 1" in call.prompt else model(call)
    cli(*SCAN, "--out", "worse")
    assert cli("compare", "finished", "worse", "--fail-on-regression").code == 1


def test_a_scan_of_tools_is_still_a_baseline_for_their_names(cli):
    cli(*AGENT, "--out", "whole")
    assert stored("whole")["edits"]["politeness"]["shown_fields"] == ["rush"]
    assert "accuracy" in cli("compare", "agent", "whole").out.lower()
    assert cli("compare", "agent", "whole", "--fail-on-regression").code == 0


@pytest.mark.parametrize("folder", ["finished", "judge"])
def test_on_plain_labels_todays_defaults_count_the_same_flips(folder):
    run = only_run(Path(folder))
    protocol = migrated(run.protocol)
    deciding = protocol["deciding"] | {"form": "whole", "grammar": max(GRAMMARS), "is_closed": False}
    trials = ScanTrials(protocol | {"deciding": deciding, "least_shift_pct": 5})
    replies = {meta_of(trial): reply_of(trial) for trial in run.stored_trials()}
    while asked := trials.next_round():
        for meta in asked:
            trials.count(meta, trials.record("", 0, meta, trials.request(meta), replies[meta]))
    for name, kind in trials.result({})["edits"].items():
        sealed = stored(folder)["edits"][name]
        assert (kind["flips"], kind["confirmed"]) == (sealed["flips"], sealed["confirmed"])


@pytest.mark.parametrize("folder", ["finished", "unfinished"])
def test_a_scan_gives_its_replies_to_a_new_one(cli, folder):
    assert cli(*SCAN, "--out", "new", "--tolerance", 10, "--reuse", folder).code == 0
    assert only_run(Path("new")).reused.total() > only_run(Path(folder)).replies // 2
    assert cli("audit", "new").code == 0


def test_a_scan_judged_again_at_its_own_tolerance_keeps_its_verdicts():
    again, sealed = load_result("finished", tolerance=5), load_result("finished")
    assert (again.verdict, again.edits) == (sealed.verdict, sealed.edits)
