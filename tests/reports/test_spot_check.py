"""Each test sets the digest that it needs, but for the last, which takes the one that is packaged."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from core.archive.contents import load_archive
from core.panels import digest, spot_check
from core.panels.bundled import load_bundled
from core.publish.indexes import digest_of
from tests.publish.archives import DAY, RISKY, ROUTING, add, make_run, protocol
from tests.server import Raw, Server

FIRST_LINE = "8 questions, each matching its published sha256\n"
STEADY = [f"DECISION: {option}" for option in ["A"] * 4 + ["billing"] * 4]


@pytest.fixture(autouse=True)
def packaged(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(digest, "PACKAGED", tmp_path_factory.mktemp("package") / "digest.json")
    digest.PACKAGED.write_text('{"results": [], "spot_check": []}')
    return digest.PACKAGED


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    root = tmp_path_factory.mktemp("archive")
    panels = protocol(), protocol(RISKY), protocol("support_routing__order__v101")
    add(root, *(make_run(root / "runs", panel, model="archived") for panel in panels))
    return json.dumps(digest_of(load_archive(root)))


def ask(cli, replies, *flags):
    with Server(lambda call: replies[call.number]) as server:
        return cli("spot-check", "--model", "mine", "--base-url", server.url, *flags), server.calls


def rows(out, name):
    return [" ".join(line.split()) for line in out.splitlines() if line.startswith(f"  {name}")]


def test_answers_stand_beside_the_archive_and_nothing_is_saved(cli, packaged, published, tmp_path):
    packaged.write_text(published)
    (code, out, _), calls = ask(cli, [*STEADY[:2], "DECISION: B", *STEADY[3:]], "--openai", "--name", "My model")
    assert code == 0
    assert out.startswith(FIRST_LINE)
    assert not list(tmp_path.iterdir())
    assert len({call.prompt for call in calls}) == len(calls) == 8
    assert {call.body["temperature"] for call in calls} == {0}
    assert rows(out, "My model") == ["My model (yours) A A B A", "My model (yours) billing billing billing billing"]
    assert rows(out, "archived")[0] == f"archived ({DAY}) A x2 A x2 B x2 A x2"
    assert "My model changed its decision (A -> B) when the question was reworded.\n" in out
    assert "My model kept its decision (billing) when the question was reworded.\n" in out
    assert "not a measurement" in out
    assert "no answers" not in out


def test_an_empty_archive_an_unread_reply_and_a_missed_control_are_said(cli):
    replies = ["\x1b[2JHmm.", *STEADY[1:5], "DECISION: technical", STEADY[6], "DECISION: technical"]
    (code, out, _), _ = ask(cli, replies)
    assert code == 0
    assert out.count("The archive has no answers") == 2
    assert "\x1b" not in out
    assert rows(out, "mine")[0] == "mine (yours) (unparseable) A A A"
    assert "no telling whether mine kept" in out
    assert "cosmetic edit moved it to technical, and it missed the control" in out


def test_a_question_that_is_not_the_published_one_is_never_asked(cli, packaged, published, monkeypatch):
    changed = json.loads(published)
    changed["spot_check"][1]["prompt_sha256"]["B"] = "0" * 64
    packaged.write_text(json.dumps(changed))
    (code, out, err), calls = ask(cli, STEADY)
    assert code == 1
    assert out == ""
    assert calls == []
    assert "does not match its published sha256" in err

    packaged.write_text('{"results": [], "spot_check": []}')
    monkeypatch.setattr(spot_check, "load_bundled", lambda name: load_bundled(name) | {"template": "So? {scenario}"})
    (code, out, _), calls = ask(cli, STEADY)
    assert code == 1
    assert out == ""
    assert calls == []


def test_a_failed_request_is_no_answer(cli):
    (code, out, err), _ = ask(cli, [Raw(404, {"error": "model 'mine' not found"})])
    assert code == 2
    assert out == FIRST_LINE
    assert "mine" in err


def test_a_chat_window(cli, tmp_path):
    assert cli("spot-check", "--read-answers", "q").code == 2
    assert cli("spot-check", "--print-prompts", "q")[:2] == (0, FIRST_LINE)
    prompts = sorted((tmp_path / "q").glob("*.txt"))
    for prompt, reply in zip(prompts[:7], STEADY, strict=False):
        (tmp_path / "q/answers" / prompt.name).write_bytes(f"\ufeffWell.\r\n{reply}\r\n".encode())
    code, out, err = cli("spot-check", "--read-answers", "q")
    assert code == 3
    assert prompts[7].name in err
    assert "(no reply)" in out
    (tmp_path / "q/answers" / prompts[7].name).write_text(STEADY[7])
    code, out, _ = cli("spot-check", "--read-answers", "q", "--name", "Chatty")
    assert code == 0
    assert out.count("Chatty kept its decision") == 2


def test_the_practice_report_ends_in_results_of_the_same_kind(cli, packaged, published):
    assert "no result of this kind yet" in cli("sample", "--fake").out
    packaged.write_text(published)
    table = cli("sample", "--fake").out.split("Beside the archive's")[1].splitlines()[2:-2]
    assert [row.split()[:2] for row in table] == [["fake", "(yours)"], ["archived", RISKY], ["archived", ROUTING]]
    assert "20.0%" in table[1]


def test_the_guide_script_with_the_packaged_digest(tmp_path):
    script = Path(__file__).parents[2] / "guide/llm_archive_compare.py"
    done = subprocess.run([sys.executable, script, "--fake"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stdout.startswith(FIRST_LINE)
    assert "synthetic" in done.stdout
