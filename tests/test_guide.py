"""The documented commands, run as written, with a scripted server in the place of a model."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from core.common import clock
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


PROGRAMS = {
    "llm-archive": [],
    "llm-eval": ["eval"],
    "python3 -m core": [],
    "python3 guide/sample/llm_archive_sample.py": ["sample"],
    "python3 guide/llm_archive_compare.py": ["spot-check"],
}
NOT_RUN = re.compile('^(pip|git|cd|hf|gguf|printf|echo "FROM)|tests/run.py|serve|--openai(?!.*(dry-run|export-batch))')


def first_option(call):
    return (
        "It is broken."
        if call.prompt.startswith("Paraphrase")
        else [*re.findall('"(DECISION: .+?)"', call.prompt), "approve"][0]
    )


def as_reader_has_it(word):
    """A placeholder for a run's folder."""
    patterns = {"THEIR_RUN": "*support_routing__wording*1.7b*", "YOUR_RUN": "*"}
    return next(Path(word).parent.glob(patterns[Path(word).name])) if Path(word).name in patterns else word


@pytest.mark.parametrize(
    "page", ["../README.md", "archive.md", "llm-eval.md", "panels.md", "providers.md", "reproducing.md"]
)
def test_a_page_works_from_top_to_bottom(cli, monkeypatch, tmp_path, page):
    shutil.copytree(ROOT / "guide", tmp_path / "clone/guide")
    monkeypatch.chdir(tmp_path / "clone")
    if page == "archive.md":
        Path("open-lane").mkdir()
        Path("open-lane/archive.ini").write_text(blocks(page, "ini")[0].replace("2027-01-02", clock.today()))
    elif page in ("reproducing.md", "../README.md"):
        shutil.copytree(ROOT / "open-lane", "open-lane")
        for path in (*ROOT.glob("*.csv"), ROOT / "index.html", ROOT / "croissant.json"):
            shutil.copy(path, ".")
    elif page == "panels.md":
        Path("tickets.csv").write_text("Message,reworded\nIt broke.,It is broken.\n")
        Path("originals.csv").write_text("original\nIt broke.\n")
        Path("router.txt").write_text('Reply with JSON: {"team": "billing" or "technical"}')
        shutil.copy("guide/example/refunds.csv", "cases.csv")
    commands = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    with Server(first_option) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        for command in (command for command in commands if not NOT_RUN.search(command)):
            if "--read-answers" in command:
                for prompt in Path("questions").glob("*.txt"):
                    Path("questions/answers", prompt.name).write_text("DECISION: A")
            if start := next((start for start in PROGRAMS if command.startswith(f"{start} ")), None):
                result = cli(
                    *PROGRAMS[start], *map(as_reader_has_it, shlex.split(command[len(start) :], comments=True))
                )
                # The scripted model is no candidate, and fails the control.
                assert result.code == (1 if "--require" in command else 2 if " compare " in command else 0), (
                    command,
                    result,
                )
            else:
                subprocess.run(command.replace("python3", sys.executable), shell=True, check=True)
    assert commands


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("guide/*.md")):
        text = re.sub("```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall("^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name,
                    anchor,
                )
