"""The usual mistakes end in a short message that names the cause, and never in a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from core.cli.main import COMMANDS
from core.panels.bundled import PRACTICE_ID
from tests.run import ROOT
from tests.server import Server

TAKE_A_PATH = [
    ("run", "--fake", "--options", "a,b"),
    ("score",),
    ("report",),
    ("compare", "other"),
    ("panel", "check", "--options", "a,b"),
    ("panel", "show"),
    ("audit",),
    ("render", "--out", "site"),
    ("cycle", "--config"),
    ("status", "--config"),
    ("submit",),
    ("accept",),
    ("archive", "admit", "--lane", "open"),
    ("eval", "evaluate"),
    ("eval", "demo", "--policy"),
]
WRONG_CONTENTS = {
    "missing": None,
    "empty": b"",
    "binary": b"PK\x03\x04\xff\xfe\x00" * 20,
    "a list": b"[1, 2]\n",
    "an object": b'{"scenarios": 1, "record_type": "experiment_run"}\n',
    "deep": b"[" * 100_000,
}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(cli, name):
    result = cli(name, "--help")
    assert result.code == 0
    assert "  llm-" in result.out


@pytest.mark.parametrize("command", TAKE_A_PATH, ids=" ".join)
def test_a_wrong_file_is_refused_in_a_few_lines(cli, command):
    Path("folder.json").mkdir()
    for kind, content in WRONG_CONTENTS.items():
        for path in (Path(f"{kind}{suffix}") for suffix in (".json", ".csv", ".jsonl")):
            if content is not None:
                path.write_bytes(content)
            result = cli(*command, path)
            assert result.code in (1, 2), (path, result)
            assert 0 < len(result.out + result.err) < 2000, (path, result)
    assert cli(*command, "folder.json").code in (1, 2)


def test_an_output_folder_that_cannot_be_made_is_named(cli):
    Path("file").touch()
    result = cli("run", PRACTICE_ID, "--fake", "--out", "file/runs")
    assert result.code == 2
    assert "file" in result.err
    assert "another" in result.err


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "guide/sample/llm_archive_sample.py", "--fake"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141
    assert "Error" not in done.stderr
    assert "Exception" not in done.stderr


@pytest.mark.parametrize("name", ["system.yaml", "prompts/clerk", "My prompts/clerk.txt"])
def test_a_mistyped_prompt_file_is_not_sent_as_the_prompt(cli, name):
    assert cli("run", PRACTICE_ID, "--fake", "--system", name).code == 2


def test_a_report_replaces_no_benchmark_and_no_measured_run(cli):
    for name, text in {
        "cases.json": '{"cases": []}',
        "run.json": (ROOT / "guide/example/eval-run.json").read_text("utf-8"),
    }.items():
        Path(name).write_text(text, "utf-8")
        assert cli("eval", "demo", "--output", name).code == 2
        assert Path(name).read_text("utf-8") == text


def test_a_key_has_no_place_in_the_extra_body(cli):
    result = cli("sample", "--fake", "--extra-body", '{"gateway": {"api_key": "canary-0000"}}')
    assert result.code == 2
    assert "canary" not in result.err
    assert "--api-key-env" in result.err


def test_a_steady_model_on_a_panel_with_no_control_is_told_what_is_missing(cli):
    Path("one.csv").write_text("original,reworded\nIt broke.,It is broken.\n")
    with Server(lambda call: "批准") as server:
        result = cli("run", "one.csv", "--options", "批准，拒绝", "--model", "m", "--base-url", server.url)
    assert result.out.startswith("Invalid: the model always gave the same answer and the panel has no control")


def test_a_share_is_not_taken_for_a_percentage_of_accuracy(cli):
    Path("cases.csv").write_text("text,label\nIt broke.,a\nIt works.,b\n")
    result = cli("scan", "cases.csv", "--fake", "--min-accuracy", 0.9)
    assert result.code == 2
    assert "90" in result.err


def test_a_new_run_beside_an_unfinished_one_says_so(cli):
    Path("cases.csv").write_text("original,reworded\nIt broke.,It is broken.\n")
    command = "run", "cases.csv", "--options", "a,b", "--fake"
    assert "is unfinished" not in cli(*command, "--grammar", 3, "--max-calls", 3).err
    assert "cases__fake__r0 is unfinished" in cli(*command).err
