"""The documented commands, run as written, with a scripted server in the place of a model."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.common import clock
from tests.server import Server, ToolCalls

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "guide" / page).read_text(encoding="utf-8"), re.S)


def commands_of(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


def test_the_tutorial(cli, monkeypatch):
    """Its router needs packages and a download, so a synthetic one stands in: one that typos mislead, and one not."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    rows = "".join(f"I think that my parcel {n} has probably disappeared.,{'ab'[n % 2]}\n" for n in range(80))
    Path("cases.csv").write_text(f"text,category\n{rows}")
    Path("router.py").write_text(
        "import re\n"
        "def route_respelt(text, off=0): return 'ab'[(int(re.search('[0-9]+', text)[0]) + off) % 2]\n"
        "def route(text): return route_respelt(text, 'disappeared' not in text.lower())\n"
    )
    results = [cli(*shlex.split(line)[1:]) for line in commands_of("tutorial.md") if line.startswith("llm-archive")]
    assert [result.code for result in results] == [0, 0, 0]
    assert results[0].out.startswith("Shifted: typos")
    assert results[-1].out.startswith("Improved: flips under typos fell")


def as_in_the_recipes(call):
    if "tools" in call.body:
        return ToolCalls([(team_of(call.prompt), {})])
    if "quantity" in call.prompt:
        return json.dumps({"item": "lamps", "quantity": int(re.search("[0-9]+", call.prompt)[0])})
    if "letter of your choice" in call.prompt:
        return "A"
    if call.prompt.startswith("passages: "):
        return call.prompt.splitlines()[0].split()[-1]
    if "Which answer is better" in call.prompt:
        return "The first is to the point.\n[[A]]"
    return (
        f"Clear.\nScore: {5 if 'why' in call.prompt.lower() else 1}" if "Rate" in call.prompt else team_of(call.prompt)
    )


def team_of(text):
    """Right on the example tickets, as long as their words are whole."""
    words = " ".join(text.lower().split())
    known = (team for ticket, team in example_tickets().items() if ticket in words)
    return next(known, "billing" if re.search(r"\bbill\b", words) else "technical")


@cache
def example_tickets():
    with (ROOT / "guide/example/tickets.csv").open(encoding="utf-8") as file:
        return {" ".join(row["text"].lower().split()): row["label"] for row in csv.DictReader(file)}


def test_the_recipes(cli, monkeypatch, tmp_path):
    page = (ROOT / "guide/recipes.md").read_text("utf-8")
    for name, content in re.findall(r"```\w+ (\S+)\n(.*?)```", page, re.S):
        Path(name).write_text(content)
    assert "`llm-archive examples` writes" in cli("scan", "guide/example/tickets.csv", "--fake").err
    assert cli("examples").code == 0
    tickets = [f"My {what} {n} is not what it was." for n in range(30) for what in ("bill", "app")]
    Path("tickets.csv").write_text("Message,Team\n" + "".join(f"{text},{team_of(text)}\n" for text in tickets))
    Path("router.txt").write_text("Answer billing or technical.")
    with Server(as_in_the_recipes) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        commands = [command for command in commands_of("recipes.md") if not command.startswith("#")]
        results = [cli(*shlex.split(command)[1:]) for command in commands]
        assert [result.code for result in results] == [0] * 11
        found = [re.match(r"\w+", result.out)[0] for result in results]
        assert " ".join(found[:8]) == "Shifted Inconclusive Shifted Inconclusive Shifted Shifted Shifted Inconclusive"
        assert found[-1] == "Flat"

        shutil.rmtree("new")
        shutil.rmtree("baseline")
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
        steps = re.findall(r"run: >-\n((?: {10}.*\n)+)", blocks("recipes.md", "yaml")[0])
        scan, gate = (shlex.split(step.replace("$GITHUB_STEP_SUMMARY", "summary.md"))[1:] for step in steps)
        assert cli(*scan, "--base-url", server.url).code == 0
        Path("new").rename("baseline")
        assert cli(*scan, "--base-url", server.url).code == 0
        assert cli(*gate).code == 0
    assert Path("summary.md").stat().st_size

    monkeypatch.setitem(sys.modules, "app.router", SimpleNamespace(route=team_of))
    names = {}
    exec(blocks("recipes.md", "python")[0], names)
    shutil.rmtree("baseline")
    names["scan"]("tickets.csv", team_of, text="Message", label="Team", out="baseline")
    names["test_the_router_is_no_worse_than_its_baseline"](tmp_path / "tested")


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("python.md", "python")[0], names)
    names["test_rewording_changes_no_refund"](tmp_path)
    names["test_no_edit_is_shown_to_change_a_refund"](tmp_path)
    assert len(list(tmp_path.glob("*__refunds__my_agent__r0/measurement.json"))) == 1


PROGRAMS = {
    "llm-archive": [],
    "llm-eval": ["eval"],
    "python3 -m core": [],
    "python3 guide/sample/llm_archive_sample.py": ["sample"],
    "python3 guide/llm_archive_compare.py": ["spot-check"],
}
NOT_RUN = re.compile(
    '^(pip|git|cd|hf|gguf|printf|echo "FROM)|tests/run.py|serve|https://|--openai(?!.*(dry-run|export-batch))'
)


def first_option(call):
    if "shipping" in call.prompt and "technical" in call.prompt:  # the teams of the example tickets
        return "billing"
    return (
        "It is broken."
        if call.prompt.startswith("Paraphrase")
        else [*re.findall('"(DECISION: .+?)"', call.prompt), "approve"][0]
    )


def as_reader_has_it(word):
    """A placeholder for a run's folder."""
    patterns = {"THEIR_RUN": "*support_routing__wording*1.7b*", "YOUR_RUN": "*__r0"}
    return next(Path(word).parent.glob(patterns[Path(word).name])) if Path(word).name in patterns else word


@pytest.mark.parametrize(
    "page",
    [
        "../README.md",
        "archive.md",
        "compare.md",
        "scan.md",
        "llm-eval.md",
        "panels.md",
        "providers.md",
        "reproducing.md",
    ],
)
def test_a_page_works_from_top_to_bottom(cli, monkeypatch, tmp_path, page):
    shutil.copytree(ROOT / "guide", tmp_path / "clone/guide")
    monkeypatch.chdir(tmp_path / "clone")
    if page == "archive.md":
        Path("open-lane").mkdir()
        Path("open-lane/archive.ini").write_text(blocks(page, "ini")[0].replace("2027-01-02", clock.today()))
    elif page in ("reproducing.md", "../README.md"):
        shutil.copytree(ROOT / "open-lane", "open-lane")
        for path in (*ROOT.glob("*.csv"), ROOT / "index.html", ROOT / "feed.xml", ROOT / "croissant.json"):
            shutil.copy(path, ".")
    elif page == "panels.md":
        Path("originals.csv").write_text("original\nIt broke.\n")
        shutil.copy("guide/example/refunds.csv", "cases.csv")
    commands = commands_of(page)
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
                assert result.code == ("--require" in command), (
                    command,
                    result,
                )
            else:
                subprocess.run(command.replace("python3", sys.executable), shell=True, check=True)
    assert commands


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("guide/*.md")):
        text = re.sub("^```.*?^```|(`+)[^\n]*?\\1", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall("^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name,
                    anchor,
                )


def test_examples_replaces_no_file(cli):
    Path("guide/example").mkdir(parents=True)
    Path("guide/example/tickets.txt").write_text("Mine.")
    assert cli("examples").code == 0
    assert Path("guide/example/tickets.txt").read_text() == "Mine."
    assert Path("guide/example/tickets.csv").read_bytes() == (ROOT / "guide/example/tickets.csv").read_bytes()
