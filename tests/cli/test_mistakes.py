"""The usual mistakes end in a short message that names the cause, and never in a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from core.cli.main import COMMANDS
from core.panels.bundled import PRACTICE_ID
from tests.run import ROOT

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
    assert (result.code, "  llm-" in result.out) == (0, True)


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
    assert (result.code, "file" in result.err, "another" in result.err) == (2, True, True)


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "guide/sample/llm_archive_sample.py", "--fake"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, "Error" in done.stderr, "Exception" in done.stderr) == (141, False, False)
