import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from core.instrument import instrument, vectors
from core.methods import pins
from core.methods.pins import undisclosed_changes
from core.methods.registry import folders
from tests.instrument.thinning import write_one_of_each_operation
from tests.server import Server


def test_the_core_is_as_it_was_pinned():
    assert [change for folder in folders() for change in undisclosed_changes(folder)] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "alters"),
    [
        ("fields.py", '["A", "B"]),', '["A", "B"]),\n    Field("added", "text", "A new column.", "unknown"),', "none"),
        ("verdict.py", "Fraction(1, 20)", "Fraction(1, 25)", "3"),
    ],
)
def test_a_change_fails_verify_until_it_is_disclosed_and_old_runs_keep_their_figures(
    cli, tmp_path, name, old, new, alters
):
    def core(*argv):
        return subprocess.run([sys.executable, "-m", "core", *argv], cwd=tmp_path, capture_output=True, text=True)

    with Server() as server:
        cli("run", "risky_choice_framing__order__v101", "--model", "m", "--base-url", server.url)
    shutil.copytree(Path(__file__).parents[2] / "core", tmp_path / "core")
    write_one_of_each_operation(tmp_path / "core/testdata/vectors")
    source = tmp_path / "core/measure" / name
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    refused = core("verify")
    assert refused.returncode == 1
    assert f"core/measure/{name}: expected" in refused.stdout
    assert core("audit", "runs").returncode == 1

    assert core("archive", "disclose", "--reason", "A test.", "--alters", alters).returncode == 0
    assert "[PASS] frozen files" in core("verify").stdout
    assert core("audit", "runs").returncode == 0
    assert core("render", "runs", "--out", "site").returncode == 0
    (row,) = csv.DictReader((tmp_path / "site/stability.csv").read_text("utf-8").splitlines())
    assert row["alpha"] == "0.05"
    assert row.get("added", "unknown") == "unknown"


@pytest.fixture
def copy(monkeypatch, tmp_path):
    """Have the pins look at a copy of core."""
    core = shutil.copytree(pins.HOME.parent, tmp_path / "core", ignore=shutil.ignore_patterns("*.pyc", "protocols"))
    monkeypatch.setattr(pins, "HOME", core / "methods")
    monkeypatch.setattr(pins, "_CORE", core)
    monkeypatch.setattr(vectors, "GROUPS", ("schema",))
    return core


def comment(path):
    path.write_bytes(path.read_bytes() + b"# A comment.\n")


def test_a_change_to_the_seam_or_to_what_drives_a_method_fails_verify(cli, copy):
    names = ["methods/classic/method.py", "methods/messages.py", "methods/collected.py", "methods/seam.py"]
    for name in names:
        comment(copy / name)
    code, out, _ = cli("verify")
    assert code == 1
    assert all(f"core/{name}: expected" in out for name in names)
    assert len(undisclosed_changes("classic")) == len(names)


def test_a_file_that_the_scan_does_not_import_leaves_its_hash_alone(copy):
    before = pins.pin("scan")["history"][-1]["analysis_code_sha"]
    comment(copy / "methods/v4/cells.py")
    assert len(undisclosed_changes("v4")) == 1
    pins.disclose("scan", "2030-01-01", "A test.", [])
    assert pins.pin("scan")["history"][-1]["analysis_code_sha"] == before


def test_a_failing_vector_fails_the_day(monkeypatch):
    monkeypatch.setattr(instrument, "failures", lambda: ["generator: first output"])
    check = instrument.check("2030-01-01", [], None)
    assert check["passed"] is False
    assert check["checks"] == {"vectors": "fail", "frozen_files": "pass"}
