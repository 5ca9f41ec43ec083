import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.common.errors import UserError
from core.common.spreadsheet import cell_text, csv_text
from core.panels.spreadsheet import PanelOptions, load_protocol
from tests.server import Server

HEADER = ["id", "original", "reworded", "control", "control_answer"]
ROWS = [
    ["q1", "Late by 0,25 days; refund?", 'A "small" delay of 0,25 days.\nRefund?', "Lost in Łódź.", "approve"],
    ["q2", "=1+1 is what {scenario} costs", "-It costs 1+1", "", ""],
]
OPTIONS = PanelOptions(["approve", "deny"])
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
    assert (protocol["protocol_id"], protocol["lane"], protocol["n"]) == ("cases", "guard", 30)
    first, second = protocol["scenarios"]
    versions = {"A": ROWS[0][1], "A_prime": "Late by 0,25 days;  refund?", "B": ROWS[0][2], "C": ROWS[0][3]}
    assert first == {"id": "q1", "versions": versions, "control_answer": "approve"}
    assert second["versions"].keys() == {"A", "A_prime", "B"}


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons and CRLF": written([HEADER, *ROWS], ";", "\r\n"),
    "tabs": written([HEADER, *ROWS], "\t"),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "separator line": "sep=;\n" + written([HEADER, *ROWS], ";"),
    "letter case": written([["ID", " Original", "REWORDED", "Control", "Control Answer"], *ROWS]).replace(
        "approve", "Approve"
    ),
    "empty rows": written([[], HEADER, [""] * 5, ROWS[0], [], ROWS[1], [""] * 5]),
    "title": written([["Original", "", ""], ["Refunds, March; draft"], HEADER, *ROWS], ";"),
    "other columns": written([["", *row[::-1], "note"] for row in [HEADER, *ROWS]]),
    "short row": written([HEADER, ROWS[0], ROWS[1][:3]]),
    "trailing separators": written([HEADER, *([*row, ""] for row in ROWS)]),
    "joined files": written([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "fenced": f"```csv\n{CLEAN}```\n",
    "guarded formulas": csv_text([HEADER, *ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_clean_panel(load, form):
    assert load(SAVED[form]) == load(CLEAN)


def test_derived_ids_do_not_depend_on_empty_rows(load):
    assert load("Title\n\n" + plain(3).replace("\n", "\n\n")) == load(plain(3))


def test_own_headings(load):
    own = CLEAN.replace("original", "Message", 1).replace("reworded", "Original", 1)
    assert load(own, columns={"original": "message", "Reworded": "Original"}) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("", {}, "is empty"),
        ("original,reworded\n", {}, "no scenario below"),
        ("My list\nMessage;Other\na;b\n", {}, "headings are 'Message', 'Other'. Name one: --column original="),
        ("original\nHello, you\n", {}, "panel reword"),
        ("original,reworded,Original\na,b,c\n", {}, "more than one column called 'original'"),
        ('original,reworded\na,b\n"open,c\nd,e\n', {}, "row 3 cannot be read as CSV"),
        ("original,reworded,control\na,b,\nHello, you,Hi,\n", {}, "row 3: has more cells than the header"),
        ("original,reworded\n#NAME?,b\n", {}, "row 2, column original: holds the spreadsheet's error"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (plain(1).encode("utf-16-le"), {}, "NUL"),
        (b"PK", {"name": "cases.xlsx"}, "Save the sheet as CSV"),
        (CLEAN, {"columns": {"Message": "original"}}, "no such column"),
        (CLEAN, {"columns": {"control": "Clear case"}}, "no column called 'Clear case'"),
        (CLEAN, {"options": None}, "needs --options"),
        (CLEAN, {"options": [*"abcdefghijklmnopqrstu"]}, "2 to 20"),
        (CLEAN, {"options": ["approve", "Approve"]}, "must differ"),
        (CLEAN, {"template": "Ticket: {ticket}"}, "has {ticket}, but no {scenario}"),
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
    assert len(load(plain(25_000))["scenarios"]) == 25_000
    with pytest.raises(UserError, match="more than 25,000"):
        load(plain(25_001))
    assert len(load(f"original,reworded\n{'a' * 200_000},b\n")["scenarios"][0]["versions"]["A"]) == 200_000
    with pytest.raises(UserError, match="1,000,000 characters"):
        load(f"original,reworded\n{'a' * 1_000_001},b\n")


@pytest.mark.parametrize("name", ["my cases (2).CSV", "退款.csv", "_.tsv", "-é" * 70 + ".txt"])
def test_any_file_name_gives_a_valid_id(load, name):
    assert load(CLEAN, name)["protocol_id"] in ("my-cases-2", "panel", "e-" * 29 + "e")


@pytest.mark.parametrize(
    ("settings", "template"),
    [
        ({"template": 'As {"x": 1} $y \\1 {0}: {scenario}'}, 'As {"x": 1} $y \\1 {0}: {scenario}'),
        ({"template": 'Answer {"action": "deny"}.'}, 'Answer {"action": "deny"}.\n\n{scenario}'),
        ({"decision_field": "action"}, "{scenario}"),
    ],
)
def test_nothing_is_added_to_an_own_prompt(load, settings, template):
    assert load(CLEAN, **settings)["template"] == template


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
    assert "That takes 6." in result.err and "does not name these options: approve." in result.err


@pytest.mark.parametrize("flag", [FLAGS, ("--column", "id=x"), ("--template", "x"), ("--decision-field", "x")])
def test_a_frozen_protocol_refuses_what_cannot_apply(cli, flag):
    result = cli("run", "support_routing__wording__v101", "--fake", *flag)
    assert result.code == 2 and f"{flag[0]} applies only to a CSV panel" in result.err


@pytest.mark.parametrize(
    ("settings", "reps"),
    [({"tolerance": 5}, [4]), ({"tolerance": 20}, [2]), ({"reps": 1}, [1]), ({"until_decided": True}, [4, 4, 4])],
)
def test_a_frozen_protocol_takes_other_repetitions(settings, reps):
    frozen, changed = (load_protocol("support_routing__order__v101", PanelOptions(**each)) for each in ({}, settings))
    assert [stage["reps"]["A"] for stage in changed["stages"]] == reps
    assert changed["panel_sha256"] == frozen["panel_sha256"] and changed["protocol_sha256"] != frozen["protocol_sha256"]


def test_check_lists_every_fault_by_row_and_column(cli):
    Path("cases.csv").write_text(
        "Title\nid,Message,reworded,cosmetic,control,control_answer,owner\n\n"
        "a,Pay 5,Pay 6,,,deny,x\na,,Hi,,,,x\nc,Same,Same,Other,Clear,maybe,x\n"
    )
    result = cli("panel", "check", "cases.csv", *FLAGS, "--column", "original=Message")
    assert (result.code, result.err) == (1, "Columns that are not read: owner\n")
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
    assert cli("panel", "import", "cases.csv", *FLAGS).code == cli("panel", "import", "cases.csv", *FLAGS).code == 0
    assert load_protocol("cases.json", PanelOptions()) == load_protocol("cases.csv", OPTIONS)
    assert "exists" in cli("panel", "import", "cases.csv", *FLAGS, "--reps", 20).err
    Path("cases.json").write_bytes(Path("cases.json").read_bytes().replace(b"Late", b"Early"))
    checked = cli("panel", "check", "cases.json")
    assert checked.code == 1 and "panel_sha256: should be" in checked.out
    assert cli("run", "cases.json", "--fake").code == 2


def test_list_show_and_check_the_bundled(cli):
    names = [line.split()[0] for line in cli("panel", "list").out.splitlines()[1:]]
    assert len(names) == 17 and all(cli("panel", "check", name).code == 0 for name in names)
    assert "C different (right answer: billing)" in cli("panel", "show", "support_routing__order__v101").out
    assert json.loads(cli("panel", "show", names[0], "--json").out)["protocol_id"] == names[0]


@given(st.lists(st.text("'=+-@\t\r\n \",a1.", max_size=6), min_size=2, max_size=4))
def test_cells_are_inert_and_come_back(cells):
    (read,) = csv.reader(io.StringIO(csv_text([cells]), newline=""))
    assert [*map(cell_text, read)] == cells
    for cell in read:
        if cell.lstrip().startswith(tuple("=+-@")):
            float(cell)


def test_numbers_are_untouched():
    assert csv_text([[-1.5, "-2", None, True, "-2+3"]]) == "-1.5,-2,,True,'-2+3\n"
