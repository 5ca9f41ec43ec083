"""A reply is paid for once, serves once in a run, and is never evidence about itself."""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import core
from core.collect.sameness import MOST_CALLS
from core.common.errors import RunIncomplete, UserError
from core.panels.bundled import PRACTICE_ID
from core.runs.run import only_run, reply_id
from tests.runs.support import ledger, records
from tests.server import Raw, by_prompt, openai_body

EDITS = ["typos", "padding"]


def rows(count):
    return [{"text": f"Please look into my {('refund', 'parcel')[n % 2]} number {n} today."} for n in range(count)]


class Router:
    """Synthetic. Typos break it, and a share of its answers is drawn at random."""

    def __init__(self, noise=0.0, seed=0):
        self.calls, self.noise, self.rng, self.answers = 0, noise, random.Random(seed), ["bank", "post"]

    def ask(self, text):
        self.calls += 1
        return self.rng.choice(self.answers) if self.rng.random() < self.noise else self.answers["refund" not in text]


@pytest.fixture
def scan(cli):
    def scanned(ask, count, out, edits=EDITS, **settings):
        return core.scan(rows(count), lambda text: ask(text), ["bank", "post"], edits=edits, out=out, **settings)

    return scanned


def by_trial(out):
    return {(each["scenario_id"], each["version"], each["rep"]): each for each in records("trial", out)}


def test_another_tolerance_costs_only_the_check_and_keeps_every_repetition(scan, cli):
    router = Router(noise=0.1)
    first = scan(router.ask, 60, "a")
    router.calls = 0
    second = scan(router.ask, 60, "b", tolerance=10, reuse="a")
    assert router.calls == len(records("probe", "b")) == MOST_CALLS
    old, new = by_trial("a"), by_trial("b")
    assert {key: each["record_sha256"] for key, each in old.items()} == {
        key: each["reused"]["trial_sha256"] for key, each in new.items()
    }
    assert second.measurement["noise"] == first.measurement["noise"]
    assert first.measurement["noise"]["flips"] > 0
    assert f"{len(old)} of {len(old)} replies" in " ".join(str(second).split())
    assert cli("audit", "b").code == 0


def test_new_rows_and_kinds_alone_are_asked_and_a_chain_names_the_first_source(scan):
    router = Router()
    first = scan(router.ask, 30, "a")
    scan(router.ask, 40, "b", reuse="a", date="2027-03-01")
    router.calls = 0
    third = scan(router.ask, 40, "c", [*EDITS, "politeness"], reuse=["b", "a"], date="2027-03-02")
    trials = records("trial", "c")
    assert {each["version"] for each in trials if "reused" not in each} == {"politeness"}
    assert router.calls == len(trials) - third.reused + len(records("probe", "c"))
    sources = Counter(each["reused"]["run_id"] for each in trials if "reused" in each)
    assert sources[first.folder.name] == len(records("trial", "a"))
    assert third.reused == len(records("trial", "b"))


def test_no_reply_serves_twice_though_two_versions_make_one_request(cli):
    panel = [
        {"original": f"Case {n // 2}", "reworded": f"Matter {n}", "label": ("yes", "no")[n // 2 % 2]} for n in range(24)
    ]

    def ask(text):
        return "yes"

    def run(cases, out, **settings):
        return core.run_panel(cases, ask, reps=2, out=out, **settings)

    run(panel[::2], "a")
    run(panel[::2], "b", reuse="a")
    assert run(panel, "c", reuse=["a", "b"]).reused == len(records("trial", "a"))
    assert max(Counter(map(reply_id, records("trial", "c"))).values()) == 1


def test_a_check_is_never_a_first_reply_so_noise_is_not_called_a_shift(scan):
    shifted = 0
    for seed in range(12):
        router = Router(noise=1, seed=seed)
        scan(router.ask, 20, f"a{seed}")
        shifted += scan(router.ask, 25, f"b{seed}", reuse=f"a{seed}").verdict == "shifted"
        old = {each["record_sha256"]: each["rep"] for each in records("trial", f"a{seed}")}
        assert all(old[reply_id(each)] == each["rep"] for each in records("trial", f"b{seed}") if "reused" in each)
    assert shifted <= 1


def test_a_reply_is_read_afresh_and_is_not_paid_for_again(cli, server):
    def script(call):
        return Raw(200, openai_body(f"Of bank and post, <<{Router().ask(call.prompt)}>> or else the other"))

    def run(*flags):
        model = "--openai", "--model", "m", "--base-url", server.url
        return cli("scan", "cases.jsonl", "--options", "bank,post", "--edits", "padding", *model, *flags)

    server.script = script
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows(12))))
    run("--out", "a"), run("--out", "a")
    assert {each["outcome"] for each in records("trial", "a")} == {"unparseable"}
    assert run("--out", "b", "--reuse", "a", "--pattern", "<<(.*)>>").code == 0
    assert {each["outcome"] for each in records("trial", "b")} == {"valid"}
    assert only_run(Path("b")).usage.input_tokens == sum(each["input_tokens"] for each in records("probe", "b")) > 0
    assert not any("latency_ms" in each for each in records("trial", "b"))


def test_an_unfinished_source_serves_and_a_cut_run_resumes_without_taking_a_reply_twice(run):
    run("--out", "a", "--max-calls", 50)
    assert run("--out", "b", "--reuse", "a").code == 0
    lines = ledger("b").read_bytes().splitlines(keepends=True)
    ledger("b").write_bytes(b"".join(lines[:45]) + lines[45][:30])
    ledger("b").with_name("measurement.json").unlink()
    assert run("--out", "b", "--reuse", "a").code == 0
    trials = records("trial", "b")
    assert (len(trials), len(set(map(reply_id, trials))), sum("reused" in each for each in trials)) == (80, 80, 50)


def test_absent_replies_are_asked_again(run, server):
    cursed = []

    def script(call):
        cursed[:] = cursed or ([call.prompt] if call.number > 8 else [])
        return Raw(400, {"error": {"message": "no"}}) if call.prompt in cursed else by_prompt(call)

    server.script = script
    run("--out", "a", "--accept-missing")
    absent = sum(each["stop_reason"] == "absent" for each in records("trial", "a"))
    server.script = by_prompt
    assert run("--out", "b", "--reuse", "a").code == 0
    assert sum("reused" not in each for each in records("trial", "b")) == absent > 0


def test_a_subject_that_answers_otherwise_is_refused_and_a_void_run_gives_nothing(scan):
    router = Router()
    scan(router.ask, 30, "a")
    router.answers.reverse()
    with pytest.raises(RunIncomplete, match="Cannot reuse .* has changed"):
        scan(router.ask, 30, "b", reuse="a")
    assert records("trial", "b") == []
    with pytest.raises(UserError, match="It was closed"):
        scan(router.ask, 30, "c", reuse="b")
    assert not Path("c").exists()


def test_other_source_code_is_refused(cli):
    core.scan(rows(10), lambda text: "bank", ["bank", "post"], edits=EDITS, out="a", name="f")
    with pytest.raises(UserError, match="source code"):
        core.scan(rows(10), lambda text: "bank"[:9], ["bank", "post"], edits=EDITS, out="b", name="f", reuse="a")


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["--temperature", 1], "temperature: 0 -> 1"), (["--export-batch", "b.jsonl"], "cannot go with batch")],
)
def test_other_settings_are_refused_with_what_differs(run, flags, said):
    run("--out", "a")
    refused = run("--out", "b", "--reuse", "a", *flags)
    assert refused.code == 2
    assert said in refused.err
    assert not Path("b").exists()


def test_each_of_several_models_takes_from_its_own_run(run, server):
    run("--out", "a")
    assert run("--model", "other", "--out", "b", "--reuse", "a").code == 0
    assert [only_run(path).reused.total() for path in sorted(Path("b").glob("2*"))] == [80, 0]


def test_the_plan_offers_reuse_and_never_takes_it_unasked(run):
    assert "--reuse" not in run().err
    (first,) = Path("runs").glob("2*")
    offer = f"the replies to 80 planned calls. To take them, add --reuse {first}"
    assert offer in run("--dry-run").out
    assert "--reuse" not in run("--dry-run", "--temperature", 1).out
    assert "calls          0 " in run("--dry-run", "--reuse", first).out
    assert offer in run().err
    assert not any(only_run(path).reused for path in Path("runs").glob("2*"))


def test_a_run_that_the_subject_no_longer_matches_is_not_offered_again(run, server):
    server.script = by_prompt
    run()
    (first,) = Path("runs").glob("2*")
    stored = ledger().read_bytes()
    assert f"--reuse {first}" in run("--dry-run").out
    server.script = lambda call: "I cannot say."
    assert "has changed" in run("--reuse", first).err
    assert "--reuse" not in run("--dry-run").out
    assert (first / "trials.jsonl").read_bytes() == stored


def test_a_scan_is_offered_to_a_scan(cli):
    Path("cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows(10)))
    command = "scan", "cases.jsonl", "--options", "bank,post", "--fake", "--edits", "typos"
    assert "--reuse" not in cli(*command).err
    assert "To take them, add --reuse" in cli(*command, "--dry-run").out


def test_compare_leaves_shared_replies_out_by_any_path(run, cli):
    run("--out", "whole"), run("--out", "other"), run("--out", "part", "--max-calls", 24)
    shutil.copytree("part", "copy")
    for out, source in (("b", "whole"), ("c", "b"), ("d", "part"), ("e", "part")):
        assert run("--out", out, "--reuse", source).code == 0
    run("--out", "part"), run("--out", "copy")
    for folders in (("whole", "b"), ("whole", "c"), ("b", "c"), ("other", "whole", "c")):
        refused = cli("compare", *folders)
        assert refused.code == 2
        assert "share their replies to" in refused.err
    for folders in (("d", "e"), ("part", "copy"), ("other", "d", "e")):
        assert "the runs share replies" in " ".join(cli("compare", *folders).out.split())
    shared = {each["scenario_id"] for each in records("trial", "d") if "reused" in each}
    cases = len({each["scenario_id"] for each in records("trial", "d")})
    assert {question.cases for question in core.compare_results("d", "e").questions} == {cases - len(shared)}
    assert "share" not in cli("compare", "other", "c").out


def test_no_archive_takes_a_run_with_reused_replies(run, cli):
    run("--out", "a"), run("--out", "b", "--reuse", "a")
    assert "reused earlier replies" in cli("submit", ledger("b").parent).err
    assert "reused earlier replies" in cli("render", "b", "--out", "site").err


@pytest.mark.parametrize("tolerance", [2, 20, 60])
def test_judging_a_scan_again_gives_what_a_scan_at_that_tolerance_does(scan, cli, tolerance):
    scan(Router().ask, 60, "a")
    stored = [path.read_bytes() for path in ledger("a").parent.iterdir()]
    again = json.loads(cli("report", "a", "--tolerance", tolerance, "--json").out)
    fresh = scan(Router().ask, 60, "b", tolerance=tolerance).measurement
    assert again == fresh | {"protocol_sha256": again["protocol_sha256"], "stored_tolerance_pct": 5}
    assert "Judged again at a tolerance of" in cli("report", "a", "--tolerance", tolerance).out
    assert [path.read_bytes() for path in ledger("a").parent.iterdir()] == stored


def test_judging_a_panel_again_gives_what_a_run_at_that_tolerance_does(cli):
    cli("run", PRACTICE_ID, "--fake", "--reps", 20, "--out", "a")
    cli("run", PRACTICE_ID, "--fake", "--reps", 20, "--out", "b", "--tolerance", 90)
    again, fresh = core.load_result("a", tolerance=90), core.load_result("b")
    assert (core.load_result("a").verdict, again.verdict) == ("shifted", "stable")
    assert [key for key, value in fresh.measurement.items() if again.measurement[key] != value] == ["protocol_sha256"]


def test_a_kind_that_stopped_early_keeps_its_bounds_and_is_not_set_aside(scan):
    first = scan(lambda text: ("bank", "post")[text.count("1") % 2], 400, "a", ["padding"], until_decided=True)
    again = core.load_result("a", tolerance=2)
    old, new = first.edits["padding"], again.edits["padding"]
    assert (old["verdict"], old["cases"]) == ("stable", 100)
    assert (new["verdict"], new["high_pct"]) == ("inconclusive", old["high_pct"])


def test_a_source_that_fell_back_to_no_temperature_is_the_same_subject(run, server):
    refusal = Raw(400, {"error": {"message": "Unsupported value: 'temperature'", "param": "temperature"}})
    server.script = lambda call: refusal if "temperature" in call.body else by_prompt(call)
    run("--out", "a")
    assert run("--out", "b", "--reuse", "a").code == 0
    assert only_run(Path("b")).reused.total() == 80


def test_repetitions_that_were_asked_under_one_seed_are_refused(run, monkeypatch):
    seed = "--extra-body", '{"seed": 7}'
    with monkeypatch.context() as first_release:
        first_release.setattr("core.collect.receipt.has_seed", lambda body: False)
        run("--out", "a", *seed)
    assert "under one seed" in run("--out", "b", "--reuse", "a", *seed).err


def test_a_panel_takes_nothing_from_the_scan_that_may_have_chosen_its_cases(cli):
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows(12))))
    cli("scan", "cases.jsonl", "--options", "bank,post", "--edits", "padding", "--fake", "--out", "a")
    assert "only from a panel's run" in cli("run", PRACTICE_ID, "--fake", "--reuse", "a", "--dry-run").err
