"""Every way to get the program gives one that works: a wheel, a git URL, a ZIP, and converted line ends."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.run import ROOT, pythons
from tests.server import Server

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")]
PANEL = "support_routing__wording__v101"


def call(*command, cwd, code=0):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == code, (command, done.stdout[-2000:], done.stderr[-2000:])
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The project's files without git, as in a downloaded ZIP."""
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
    return tmp_path / "source"


def use_every_command(archive, evaluate, folder):
    def run(*argv):
        return call(*archive, *argv, cwd=folder)

    assert run("verify").endswith("all vectors pass\n")
    call(*archive, "scan", "guide/example/tickets.csv", "--fake", cwd=folder, code=2)
    run("examples")
    assert run("scan", "guide/example/tickets.csv", "--fake", "--cases", 30, "--out", "tried").startswith("Shifted")
    assert "smollm2-1.7b" in run("sample", "--fake")
    assert PANEL in run("panel", "list")
    assert "<html" in call(*evaluate, "demo", "--format", "html", cwd=folder)
    with Server() as server:
        model = ("--model", "m", "--base-url", server.url)
        assert "smollm2-1.7b" in run("spot-check", *model)
        run("run", "risky_choice_framing__order__v101", *model)
        (finished,) = folder.glob("runs/*__r0")
        (folder / "archive.ini").write_text(
            f"[archive]\nstart = {time.strftime('%Y-%m-%d', time.gmtime())}\nprotocols = {PANEL}\n"
            f"[subject m]\nbase_url = {server.url}\nfamily = m\nseries = open_weights\n"
        )
        run("archive", "admit", PANEL, "--lane", "open", "--archive", "site")
        run("cycle", "site", "--config", "archive.ini")
    assert "Ran: 1 of 1" in run("status", "site", "--config", "archive.ini")
    run("report", finished, "--html", "report.html")
    run("score", finished / "trials.jsonl")
    run("compare", "--help")
    run("submit", finished, "--out", "point.jsonl")
    run("accept", "point.jsonl", "--archive", "site")
    run("render", "--out", "site", "--check")
    assert "OK" in run("audit", "site")


@pytest.mark.parametrize(("way", "pick"), [("wheel", min), ("git", max)], ids=["wheel, oldest", "git, newest"])
def test_an_installed_copy_works_outside_the_checkout(source, tmp_path, way, pick):
    pip, found, folder = (sys.executable, "-m", "pip"), pythons(), tmp_path / "elsewhere"
    folder.mkdir()
    if way == "wheel":
        call(*pip, "wheel", "--quiet", "--wheel-dir", tmp_path, source, cwd=folder)
        (package,) = tmp_path.glob("*.whl")
    else:
        call("git", "init", "--quiet", cwd=source)
        call("git", "add", "--all", cwd=source)
        call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "All", cwd=source)
        package = f"git+{source.as_uri()}"
    call(found[pick(found)], "-m", "venv", "--without-pip", tmp_path / "venv", cwd=folder)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    call(*pip, "--python", tmp_path / "venv", "install", "--quiet", package, cwd=folder)
    source.rename(tmp_path / "gone")
    use_every_command([scripts / "llm-archive"], [scripts / "llm-eval"], folder)
    if way == "git":
        header = json.loads(next(folder.glob("runs/*/trials.jsonl")).read_bytes().partition(b"\n")[0])
        assert header["receipt"]["code"]["commit"] == call("git", "rev-parse", "HEAD", cwd=tmp_path / "gone").strip()
    wanted = {path.relative_to(tmp_path / "gone") for path in (tmp_path / "gone/core").rglob("*") if path.is_file()}
    site = next((tmp_path / "venv").rglob("site-packages"))
    assert [path for path in wanted if path.suffix != ".pyc" and not (site / path).exists()] == []


def test_a_folder_without_git_works_even_with_converted_line_ends(source):
    """tests/run.py makes these checks on the checkout, with its own line ends."""
    for path in source.rglob("*"):
        if path.is_file() and path.suffix != ".png":
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    for argv in (("verify",), ("audit", "."), ("render", "--check"), ("status",), ("eval", "demo")):
        call(sys.executable, "-m", "core", *argv, cwd=source)
    assert call(sys.executable, Path("guide/sample/llm_archive_sample.py"), "--fake", cwd=source).startswith("Shifted")
