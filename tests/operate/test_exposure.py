"""Keys, cells and prompts stay out of the published folder. Every key and text here is made up."""

import json
import shutil
import time
from pathlib import Path

import pytest

from core.cases.prompt import LISTING_TEMPLATE, default_template
from core.common.spreadsheet import csv_text
from core.operate.text_search import TextSearch, sought
from core.operate.written_keys import places_of_keys
from tests.publish.archives import add, make_run, protocol, status

EXAMPLES = Path(__file__).parents[2] / "guide/example"
KEY = "sk-MADEUP0123456789abcdefABCDEF"
RULES = "Our own routing rules, which nobody outside may ever read."
SYSTEM = "You work for a firm whose merger has not been announced."
HELLO = {"role": "user", "content": "Is it so?"}
RECORDS = [f"Patient number {number} has a rare diagnosis and owes money" for number in range(20)]
NAMES = [f"Jane Madeup {number}" for number in range(10, 30)]


def configuration(setting):
    return f"[archive]\nstart = 2030-01-01\n[subject m]\n{setting}\nfamily = m\n"


@pytest.mark.parametrize(
    "setting",
    [
        "headers = Authorization: Bearer canary",
        "headers = anthropic-beta: fast\n  X-Auth: canary",
        "headers = Cookie: a=$A; b=canary",
        "headers = X-Gate: 9f86d081884c7d65",
        "headers = anthropic-beta: fast\nX-Api-Key: canary",
        "# headers = X-Api-Key: canary",
        f"# the old one was {KEY}",
        f"system = Call the tool with {KEY}.",
        f"api_key_env = {KEY}",
        "api_key_env = 9f86d081884c7d659f86d081884c7d65",
        "api_key = canary",
        "Base-URL = http://localhost/v1?key=canary # ours",
        "base_url = 'http://bob:canary@localhost/v1'",
        "base_url = http://canary@localhost/v1",
        "base_url = http://localhost/9f86d081884c7d65/v1",
        'extra_body = {"auth": {\n  "api_key": "canary"}}',
        'extra_body = {"api_key": "canary",',
        "= a fault\nheaders = X-Api-Key: canary",
        "headers = X-Api-Key: canary\na fault\n  and more",
    ],
)
def test_a_key_is_found_in_any_setting(setting):
    assert places_of_keys(configuration(setting))


@pytest.mark.parametrize(
    "setting",
    [
        "headers = Authorization: Bearer $KEY\n  X-Api-Key: ${my_key}\n  Cookie: a=$A; b=$B",
        "headers = anthropic-beta: prompt-caching-2024-07-31\n  X-Session-Id: nightly\n  X-Auth-Type: oauth",
        "headers = HTTP-Referer: https://example.org/archive",
        "api_key_env = OPENAI_API_KEY # set by cron\nmax_tokens = 100\nmax_tokens_field = max_completion_tokens",
        "base_url = http://localhost/openai/deployments/gpt-4o-2024-08-06?api-version=2024-10-21&key=$KEY",
        'extra_body = {"api_key": "$KEY", "eos_token": "</s>"}',
        "model = hf_Llama-3.1-8B-Instruct\nweights_sha256 = " + "9f86d081" * 8,
        "system = Sort the tickets.\n  Password: one that the user forgot",
        "# Keys: see the file that cron reads",
    ],
)
def test_a_setting_without_a_key_passes(setting):
    assert places_of_keys(configuration(setting)) == []


def test_a_configuration_with_a_key_is_refused_only_if_it_goes_out(world):
    path = world.protocol("first", "open")
    world.configure("first", world.subject("m", keys=f"series = open_weights\nheaders = Authorization: Bearer {KEY}"))
    for command in (("cycle",), ("render", "--out"), ("archive", "admit", path, "--lane", "open", "--archive")):
        result = world.cli(*command, world.root)
        assert result.code == 2
        assert "holds a key in [subject m] headers" in result.err
        assert "$VARIABLE" in result.err
        assert "MADEUP" not in result.err + result.out
    assert world.server.calls == []
    outside = world.root.parent / "a/b/archive.ini"
    outside.parent.mkdir(parents=True)
    shutil.copy(world.config, outside)
    copy = world.config.rename(world.config.with_name("archive.ini~"))
    assert "archive.ini~ would be published" in world.cli("cycle", world.root, "--config", outside).err
    copy.unlink()
    assert world.cli("cycle", world.root, "--config", outside).code == 0
    assert b"MADEUP" not in world.published_bytes()


def test_a_fault_in_the_configuration_does_not_repeat_a_key(world):
    world.config.write_text(configuration(f"Bearer {KEY}"))
    assert "Bearer [key]" in world.cycle().err


@pytest.fixture
def site(tmp_path):
    add(tmp_path / "site", status(protocol()))
    return tmp_path / "site"


def refused(cli, site, files):
    """Return those of these files, by name, that stop a render."""
    for name, content in files.items():
        (site / name).write_text(content, "utf-8")
    result = cli("render", "--out", site)
    named = {line.split()[0].removeprefix(f"{site}/") for line in result.err.splitlines() if line.startswith("  ")}
    assert result.code == (2 if named else 0), result.err
    return {Path(name).name for name in named}


def test_a_guard_panels_columns_and_own_prompt_are_private(cli, tmp_path, site):
    rows = [[f"Case {n}", f"Well, case {n}", RECORDS[n], NAMES[n], "ab"[n % 2]] for n in range(20)]
    (tmp_path / "p.csv").write_text(csv_text([["original", "reworded", "record", "name", "label"], *rows]), "utf-8")
    template = RULES + "\n{record} {name}\n{scenario}"
    cli("panel", "import", "p.csv", "--template", template)
    assert cli("run", "p.json", "--fake", "--system", SYSTEM, "--out", "runs").code == 0
    private = {
        "record.txt": RECORDS[3],
        "names.txt": "\n".join(NAMES),
        "template.txt": template,
        "filled.txt": f"{RULES}\nSomething else",
        "system.txt": SYSTEM,
    }
    assert refused(cli, site, private | {"thanks.txt": ", ".join(NAMES[:4])}) == private.keys()


@pytest.mark.parametrize(
    ("row", "flags"),
    [
        (lambda text: {"text": text, "label": "ab"[len(text) % 2]}, []),
        (lambda text: {"text": "Which?", "choices": [text, "No"]}, ["--choices", "choices"]),
        (
            lambda text: {"messages": [{"role": role, "content": text} for role in ("user", "assistant")] + [HELLO]},
            ["--options", "a,b"],
        ),
    ],
    ids=["columns", "choices", "messages"],
)
def test_a_scans_table_and_preview_are_private(cli, tmp_path, site, row, flags):
    table = "".join(json.dumps(row(text) | {"n": n}) + "\n" for n, text in enumerate(RECORDS))
    (tmp_path / "c.jsonl").write_text(table, "utf-8")
    result = cli("scan", "c.jsonl", *flags, "--fake", "--out", "runs")
    assert result.code == 0, result.err
    cli("scan", "c.jsonl", *flags, "--preview", site / "preview.csv")
    found = refused(cli, site, {"c.jsonl": table, "one.txt": RECORDS[0], "ours.txt": LISTING_TEMPLATE})
    assert found - {"preview.csv"} == {"c.jsonl", "one.txt"}
    assert "preview.csv" in found or "messages" in table  # a preview has only the turn that is edited


@pytest.mark.parametrize("repeats", [1, 100])
def test_a_scans_reports_are_private_even_if_they_shorten_its_texts(cli, tmp_path, site, repeats):
    rows = [[f"{text}. " * repeats, "ab"[number % 2]] for number, text in enumerate(RECORDS)]
    (tmp_path / "c.csv").write_text(csv_text([["text", "label"], *rows]), "utf-8")
    cli("scan", "c.csv", "--fake", "--edits", "typos", "--out", "runs")
    (run,) = (tmp_path / "runs").glob("*__r0")
    cli("report", run, "--html", site / "r.html", "--markdown", site / "r.md", "--csv", site / "r.csv")
    cli("report", make_run(tmp_path / "open").folder, "--html", site / "open.html")
    assert refused(cli, site, {}) == {"r.html", "r.md", "r.csv"}


def test_the_shipped_examples_and_the_default_prompt_are_public(cli, tmp_path, site):
    cli("scan", EXAMPLES / "tickets.csv", "--fake", "--cases", 20, "--out", "runs", "--html", site / "scan.html")
    shutil.copytree(EXAMPLES, site / "example")
    make_run(tmp_path / "runs", protocol(protocol_id="own", lane="guard", template=default_template(["A", "B"])))
    assert refused(cli, site, {"ours.txt": LISTING_TEMPLATE + default_template(["A", "B"])}) == set()


def test_a_prompt_that_an_open_twin_shares_is_public(world):
    for name, lane in (("first", "open"), ("second", "guard")):
        asked = protocol(protocol_id=name, lane=lane, template=RULES + "{scenario}")
        (world.root.parent / f"{name}.json").write_text(json.dumps(asked), "utf-8")
    (world.root / "template.txt").write_text(RULES + "{scenario}", "utf-8")
    world.configure("second", world.subject("m"))
    assert "template.txt holds" in world.cycle().err
    world.configure("first second", world.subject("m"))
    assert world.cycle().code == 0
    assert world.cli("archive", "admit", "first.json", "--lane", "open", "--archive", world.root).code == 0
    world.config.unlink()
    shutil.copy(world.root.parent / "first.json", world.root)
    assert world.cli("archive", "admit", "second.json", "--lane", "guard", "--archive", world.root).code == 0


def test_a_rendered_file_is_searched_once_it_is_changed(cli, tmp_path, site):
    make_run(tmp_path / "runs", protocol(protocol_id="own", lane="guard", template=RULES + "{scenario}"))
    assert refused(cli, site, {}) == set()
    assert refused(cli, site, {"index.html": RULES}) == {"index.html"}


def test_many_texts_of_one_pattern_are_found_quickly():
    texts = [f"Patient {number} has a rare diagnosis and owes money" for number in range(20_000)]
    began = time.process_time()
    assert len(TextSearch(sought(texts)).in_text("\n".join(texts))) == len(texts)
    assert time.process_time() - began < 5
