"""The tutorial's commands and the Python page's example, run as written."""

import re
import shlex
import shutil
from pathlib import Path

from core.plumbing import clock
from tests.server import Server

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "guide" / page).read_text(encoding="utf-8"), re.S)


def test_the_tutorial(cli, monkeypatch):
    shutil.copytree(ROOT / "guide" / "example", ".", dirs_exist_ok=True)
    Path("tickets.csv").write_text("Message\nIt came late.\n")
    monkeypatch.setattr(clock, "today", lambda: "2027-01-02")

    def scripted(call):
        if call.prompt.startswith("Paraphrase"):
            return "It was delayed."
        return "approve" if re.search("smashed|dead|empty|never|charged my|torn|kept|crashes", call.prompt) else "deny"

    commands = "".join(blocks("tutorial.md", "sh")).replace("\\\n", "").splitlines()
    with Server(scripted) as server:
        for command in commands:
            result = cli(*shlex.split(command)[1:], *(["--base-url", server.url] * ("--model" in command)))
            assert result.code == 0, (command, result)
    assert len(commands) == 8 and all(Path(name).exists() for name in ("report.html", "tickets-reworded.csv"))


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("python.md", "python")[0], names)
    names["test_rewording_changes_no_refund"](tmp_path)
    assert len(list(tmp_path.glob("*__refunds__my_agent__r0/measurement.json"))) == 1
