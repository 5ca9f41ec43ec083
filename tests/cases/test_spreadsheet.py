import csv
import io
import json
from pathlib import Path

import pytest

from core.common.errors import UserError
from core.panels.loading import PanelOptions, load_protocol
from tests.server import Server

HEADER = ["id", "original", "reworded", "control", "control_answer"]
ROWS = [
    ["q1", "Late by 0,25 days; refund?", 'A "small" delay of 0,25 days.\nRefund?', "Lost in Łódź.", "approve"],
    ["q2", "=1+1 is what {scenario} costs", "-It costs 1+1", "", ""],
]
OPTIONS = PanelOptions(["approve", "deny"])
RELEASED_SHA256 = (
    "18e0efaf74bfeb31c09c0b9cc45686abe6557ba7d577eb498f238e2fc20d049a"  # as the release before method 4 computes it
)
FLAGS = ("--options", "approve,deny")


def written(rows, separator=",", end="\n", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **style).writerows(rows)
    return text.getvalue().replace("\n", end)


CLEAN = written([HEADER, *ROWS])


@pytest.fixture
def load(tmp_path):
    def load(text, name="cases.csv", **settings):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_protocol(tmp_path / name, OPTIONS._replace(**settings))

    return load


def plain(scenarios):
    return written([["original", "reworded"], *([f"Case {n}", f"The case {n}"] for n in range(scenarios))])


def test_rows_become_scenarios(load):
    protocol = load(CLEAN)
    assert protocol["protocol_id"] == "cases"
    assert protocol["grammar_version"] == 5
    assert protocol["lane"] == "guard"
    assert protocol["n"] == 30
    first, second = protocol["scenarios"]
    versions = {"A": ROWS[0][1], "A_prime": "Late by 0,25 days;  refund?", "B": ROWS[0][2], "C": ROWS[0][3]}
    assert first == {"id": "q1", "versions": versions, "control_answer": "approve"}
    assert second["versions"].keys() == {"A", "A_prime", "B"}


SAVED = {
    "windows.csv": "\ufeff" + written([HEADER, *ROWS], ";", "\r\n"),
    "tabs.tsv": written([HEADER, *ROWS], "\t"),
    "letter case.csv": written([["ID", " Original", "REWORDED", "Control", "Control Answer"], *ROWS]).replace(
        "approve", "Approve"
    ),
    "title.csv": written([["Original", "", ""], ["Refunds, March; draft"], HEADER, *ROWS], ";"),
    "other columns.csv": written([["", *row[::-1], "note"] for row in [HEADER, *ROWS]]),
    "copied row.csv": written([HEADER, *ROWS, ROWS[0]]),
    "blank rewording.csv": written([HEADER, *ROWS, ["q3", "Late again."]]),
    "lines.jsonl": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "list.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_clean_panel(load, form):
    assert load(SAVED[form], form, id="cases") == load(CLEAN)


def test_derived_ids_do_not_depend_on_empty_rows(load):
    assert load("Title\n\n" + plain(3).replace("\n", "\n\n")) == load(plain(3))


def test_a_named_encoding_gives_the_same_panel(load):
    assert load(CLEAN.encode("utf-16"), encoding="utf-16") == load(CLEAN)


def test_grammar_3_gives_the_protocol_that_earlier_runs_were_begun_with(load):
    text = "original,reworded,label\n" + "Late.,Delayed.,other\n" * 2
    assert load(text, grammar=3, template="{policy} {scenario}")["protocol_sha256"] == RELEASED_SHA256


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        (["Deny", "approve", "deny", "deny", ""], ["approve", "deny"], ["deny", "approve", "deny", "deny", None]),
        ([10, 9, 10.0, 10], ["9", "10"], ["10", "9", "10", "10"]),
        ([True, "FALSE", False, False], ["false", "true"], ["true", "false", "false", "false"]),
        (["lost", "found"], ["found", "lost"], ["lost", "found"]),
    ],
)
def test_labels_give_the_options(load, cells, options, labels):
    rows = [{"original": f"Case {n}", "reworded": f"The case {n}", "label": cell} for n, cell in enumerate(cells)]
    protocol = load(json.dumps(rows), "cases.json", options=None)
    assert protocol["options"] == options
    assert [scenario.get("label") for scenario in protocol["scenarios"]] == labels


def test_copies_are_named_and_add_no_evidence(load, capsys):
    protocol = load("original,reworded,label\na,b,deny\nc,d,deny\na,b,approve\nc,d,\ne,,deny\n")
    assert protocol["stages"] == load(plain(2))["stages"]
    assert [scenario.get("label") for scenario in protocol["scenarios"]] == [None, "deny", None, None]
    assert capsys.readouterr().err.splitlines() == [
        "Left out, since the column reworded is blank: row 6.",
        "Counted once, with the earlier row that has the same texts: rows 4 and 5.",
        "Left out of accuracy, since their labels differ: rows 2 and 4.",
    ]


def test_check_holds_a_typed_rewording_to_the_rules(cli):
    Path("cases.csv").write_text("original,reworded\nTwo lamps did not arrive.,Three lamps arrived.\n")
    assert cli("panel", "check", "cases.csv", *FLAGS).out.splitlines()[1:] == [
        "  row 2, column reworded: adds the number three",
        "  row 2, column reworded: drops a negation (not)",
        "  row 2, column reworded: drops the number two",
    ]


def test_show_names_each_text_in_words(cli):
    Path("cases.csv").write_text("original,reworded,control,label,Plan\nLate,Delayed,Lost,deny,gold\n")
    shown = cli("panel", "show", "cases.csv", *FLAGS, "--template", "{plan}: {options}").out
    titles = shown.partition("\ns01\n")[2].splitlines()[::2]
    assert [*map(str.strip, titles)] == [
        "original (right answer: deny)",
        "cosmetic edit",
        "rewording",
        "control",
        "{Plan}",
    ]


def test_own_headings(load):
    own = CLEAN.replace("original", "Message", 1).replace("reworded", "Original", 1)
    assert load(own, columns={"original": "message", "Reworded": "Original"}) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("", {}, "is empty"),
        ("original,reworded\n", {}, "no rows below"),
        ("My list\nMessage;Other\na;b\n", {}, "headings are 'Message', 'Other'. Name one: --column original="),
        ("original\nHello, you\n", {}, "panel reword"),
        ("original,reworded,Original\na,b,c\n", {}, "more than one column called 'original'"),
        ('original,reworded\na,b\n"open,c\nd,e\n', {}, "row 3 cannot be read as CSV"),
        ("original,reworded,control\na,b,\nHello, you,Hi,\n", {}, "row 3: has more cells than the header"),
        ("original,reworded\n#NAME?,b\n", {}, "row 2, column original: holds the spreadsheet's error"),
        ("original,reworded,notes\nHello, my lamp broke,My lamp is broken\n", {}, "row 2: seems to split a text"),
        ("original,reworded\na,\nb,\n", {}, "the column reworded is blank"),
        ("original,reworded,label\na,b,maybe\n", {}, "row 2, column label: 'maybe' is not one of: approve, deny"),
        ("original,reworded,label\na,b,1.1\nc,d,1.10\ne,f,2\n", {"options": None}, "must differ"),
        (CLEAN, {"grammar": 2}, "gives no verdict"),
        (CLEAN, {"grammar": 9}, "no method '9'"),
        (CLEAN, {"grammar": 3, "pattern": "(a)"}, "--pattern does not work with --grammar 3"),
        (CLEAN, {"grammar": 3, "template": "Ticket: {ticket}"}, "has {ticket}, but no {scenario}"),
        (CLEAN, {"columns": {"Message": "original"}}, "no such column"),
        (CLEAN, {"columns": {"control": "Clear case"}}, "no column called 'Clear case'"),
        (CLEAN, {"options": None}, "needs --options"),
        (CLEAN, {"options": [*map(str, range(256))]}, "2 to 255"),
        (CLEAN, {"options": ["approve", "Approve"]}, "must differ"),
        (CLEAN, {"tolerance": 0}, "--tolerance"),
        (CLEAN, {"tolerance": 0.1}, "For 10%, write 10"),
        (CLEAN, {"reps": 3, "until_decided": True}, "either it or --reps"),
        (CLEAN, {"id": "my panel"}, "protocol_id must be"),
        (CLEAN, {"lane": "public"}, "lane must be one of"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_anything_else_names_its_cause(load, text, settings, cause):
    with pytest.raises(UserError) as error:
        load(text, **settings)
    assert cause in str(error.value)


def test_the_limits_of_size(load):
    with pytest.raises(UserError, match="more than 25,000"):
        load(plain(25_001))
    assert len(load(f"original,reworded\n{'a' * 200_000},b\n")["scenarios"][0]["versions"]["A"]) == 200_000


@pytest.mark.parametrize("name", ["my cases (2).CSV", "退款.csv", "_.tsv", "-é" * 70 + ".txt"])
def test_any_file_name_gives_a_valid_id(load, name):
    assert load(CLEAN, name)["protocol_id"] in ("my-cases-2", "panel", "e-" * 29 + "e")


def test_a_production_prompt_is_measured_as_it_is(cli):
    Path("cases.csv").write_text(CLEAN, encoding="utf-8")
    Path("prompt.txt").write_bytes(b'Give {"action": "approve" or "deny"}.\r\n{scenario}\r\n')
    with Server(lambda call: json.dumps({"action": "approve" if "Lost" in call.prompt else "deny"})) as server:
        own = ("--template", "prompt.txt", "--system", "Be {fair}.", "--decision-field", "action")
        result = cli("run", "cases.csv", *FLAGS, *own, "--base-url", server.url, "--require-stable")
    assert result.code == 0, result
    sent = [[message["content"] for message in call.body["messages"]] for call in server.calls]
    assert ["Be {fair}.", f'Give {{"action": "approve" or "deny"}}.\n{ROWS[1][1]}'] in sent


def test_notes_on_settings_that_cannot_work(cli):
    Path("cases.csv").write_text(plain(5))
    result = cli("panel", "show", "cases.csv", *FLAGS, "--reps", 2, "--template", "Deny this? {scenario}")
    assert "That takes 6." in result.err
    assert "does not name these options: approve." in result.err


@pytest.mark.parametrize(
    "flag", [FLAGS, ("--column", "id=x"), ("--template", "x"), ("--pattern", "(x)"), ("--grammar", 4)]
)
def test_a_frozen_protocol_refuses_what_cannot_apply(cli, flag):
    result = cli("run", "support_routing__wording__v101", "--fake", *flag)
    assert result.code == 2
    assert f"{flag[0]} applies only to a CSV panel" in result.err


@pytest.mark.parametrize(
    ("settings", "reps"),
    [({"tolerance": 5}, [4]), ({"tolerance": 20}, [2]), ({"reps": 1}, [1]), ({"until_decided": True}, [4, 4, 4])],
)
def test_a_frozen_protocol_takes_other_repetitions(settings, reps):
    frozen, changed = (load_protocol("support_routing__order__v101", PanelOptions(**each)) for each in ({}, settings))
    assert [stage["reps"]["A"] for stage in changed["stages"]] == reps
    assert changed["panel_sha256"] == frozen["panel_sha256"]
    assert changed["protocol_sha256"] != frozen["protocol_sha256"]


def test_check_lists_every_fault_by_row_and_column(cli):
    Path("cases.csv").write_text(
        "Title\nid,Message,reworded,cosmetic,control,control_answer,owner\n\n"
        "a,Pay 5,Pay 6,,,deny,x\na,,Hi,,,,x\nc,Same,Same,Other,Clear,maybe,x\n"
    )
    result = cli("panel", "check", "cases.csv", *FLAGS, "--column", "original=Message")
    assert result.code == 1
    assert result.err == "Columns that are not read: owner\n"
    assert result.out.splitlines() == [
        "cases.csv has 8 faults:",
        "  row 4, column control_answer: is given, but the row has no control",
        "  row 4, column reworded: adds the number 6",
        "  row 4, column reworded: drops the number 5",
        "  row 5, column Message: is blank",
        "  row 5, column id: 'a' is used twice",
        "  row 6, column control_answer: 'maybe' is not one of: approve, deny",
        "  row 6, column cosmetic: differs from the original in more than punctuation and spacing",
        "  row 6, column reworded: is the same as the original",
    ]


def test_import_freezes_what_run_would_ask(cli):
    Path("cases.csv").write_text(CLEAN, encoding="utf-8")
    assert cli("panel", "import", "cases.csv", *FLAGS).code == 0
    assert cli("panel", "import", "cases.csv", *FLAGS).code == 0
    assert load_protocol("cases.json", PanelOptions()) == load_protocol("cases.csv", OPTIONS)
    assert "exists" in cli("panel", "import", "cases.csv", *FLAGS, "--reps", 20).err
    Path("cases.json").write_bytes(Path("cases.json").read_bytes().replace(b"Late", b"Early"))
    checked = cli("panel", "check", "cases.json")
    assert checked.code == 1
    assert "panel_sha256: should be" in checked.out
    assert cli("run", "cases.json", "--fake").code == 2


def test_list_show_and_check_the_bundled(cli):
    names = [line.split()[0] for line in cli("panel", "list").out.splitlines()[1:]]
    assert len(names) == 17
    assert all(cli("panel", "check", name).code == 0 for name in names)
    assert "\n  control (right answer: billing)" in cli("panel", "show", "support_routing__order__v101").out
    assert json.loads(cli("panel", "show", names[0], "--json").out)["protocol_id"] == names[0]
