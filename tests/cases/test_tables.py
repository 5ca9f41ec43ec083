import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cases.tables import is_json_table, read_table
from core.common.errors import UserError
from core.common.spreadsheet import cell_text, csv_text

HEADER = ["id", "text", "label"]
ROWS = [
    ["q1", 'Late by 0,25 days; a "small" delay.\nRefund, please?', "approve"],
    ["q2", "=1+1 is what Łódź costs", "deny"],
    ["q3", "up\u2028down", ""],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def written(rows, separator=",", end="\n", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **style).writerows(rows)
    return text.getvalue().replace("\n", end)


CLEAN = written([HEADER, *ROWS])
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


@pytest.fixture
def read(tmp_path):
    def read(text, name="cases.csv", **settings):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name, ["text", "original", "reworded"], **settings)

    return read


def cells(table):
    assert table.faults([]) == []
    return [row.cells for row in table.rows]


SAVED = {
    "mark.csv": "\ufeff" + CLEAN,
    "semicolons and CRLF.csv": written([HEADER, *ROWS], ";", "\r\n"),
    "tabs.tsv": written([HEADER, *ROWS], "\t"),
    "all quoted.csv": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "all quoted.tsv": written([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL),
    "separator line.csv": "sep=;\n" + written([HEADER, *ROWS], ";"),
    "empty rows.csv": written([[], HEADER, [""] * 3, ROWS[0], [], *ROWS[1:], [""] * 3]),
    "title.csv": written([["Text", "", ""], ["Refunds, March; draft"], HEADER, *ROWS], ";").replace("Text", "Texts"),
    "short row.csv": written([HEADER, *ROWS[:2], ROWS[2][:2]]),
    "trailing separators.csv": written([HEADER, *([*row, ""] for row in ROWS)]),
    "joined files.csv": f"\ufeff{written([HEADER, ROWS[0]])}\ufeff{written([HEADER, *ROWS[1:]])}",
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "guarded formulas.csv": csv_text([HEADER, *ROWS]),
    "lines.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "list.json": json.dumps(OBJECTS, indent=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_saved_form_gives_the_same_table(read, name):
    table = read(SAVED[name], name)
    assert table.headings == HEADER
    assert cells(table) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030", "utf-8"])
def test_a_named_encoding_is_used(read, encoding):
    assert cells(read(CLEAN.encode(encoding), encoding=encoding)) == ROWS


def test_a_programs_values_become_text():
    table = read_table([{"text": " a ", "label": True}, {}, {"label": 3, "extra": None, "text": float("nan")}])
    assert [(row.number, row.cells) for row in table.rows] == [(1, ["a", "true", ""]), (3, ["", "3", ""])]


def test_columns_are_found_whatever_their_case(read):
    table = read("Text, Right-Answer\na,b\n")
    assert table.find("right_answer") == 1
    assert table.find("label") is None
    with pytest.raises(UserError, match=r"Its headings are 'Text', 'Right-Answer'\. Name it\."):
        table.place("label", "Name it.")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Hello, my lamp broke,My lamp is broken", "split a text"),
        ("Hello, my lamp broke,My lamp is broken\nHi, it bent,It is bent", "split a text"),
        ("I paid 1,000 euros,It cost a thousand euros", "split a text"),
        ("\u201cHello,my lamp broke\u201d,\u201cMy lamp is broken\u201d", "curly quotes"),
        ("Hello, my lamp broke,My lamp is broken,\na,b,", "more cells than the header"),
        ('"Never again, he said,Never,x\nThe lid,A lid,y\nIt is 30",It is 30 inches,z', "swallow the rows"),
        ("#NAME?,b,c", "the spreadsheet's error #NAME?"),
    ],
)
def test_a_row_that_cannot_be_trusted_is_named(read, rows, cause):
    fault = read(f"original,reworded,notes\n{rows}\n").faults([0, 1])[0]
    assert fault.row == 2
    assert cause in fault.message


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("text, label\nHello there, greeting\n", ["Hello there", "greeting"]),
        ("text,label\nHello there, greeting\nBye now, farewell\n", ["Hello there", "greeting"]),
        ("text,label\nHello there, greeting\nHi,greeting\nBye,farewell\n", ["Hello there", "greeting"]),
        ("id,text,note\nT-17, Hello there,x\n", ["T-17", "Hello there", "x"]),
        ("text\nHello, you\n", ["Hello, you"]),
        ('text\tnote\n"Never, he said\tx\nBent\ty\nIt is 30"\tz\n', ['"Never, he said', "x"]),
        ('text\tnote\n"Great" she said\tIt is 30" wide\n', ['"Great" she said', 'It is 30" wide']),
        ('text\tnote\n"Never again"\tx\n', ['"Never again"', "x"]),
        ('text\tnote\n"It is 30"" wide"\tx\n', ['It is 30" wide', "x"]),
    ],
)
def test_a_typed_row_is_read_as_it_was_meant(read, text, first):
    rows = cells(read(text))
    assert rows[0] == first
    assert len(rows) == text.count("\n") - 1


def test_texts_that_a_program_wrote_with_a_leading_space_are_sound(read):
    rows = [[f"Case {number}a", f" Said {number}", f"Note {number}"] for number in range(10)]
    assert len(cells(read(written([["original", "reworded", "notes"], ["Yes, you", "b", "c"], *rows])))) == 11


def test_rows_with_a_blank_are_left_out_and_named(read):
    table, notes = read("text,label\n,a\nHello,\n\n,b\n").without_blanks([0])
    assert cells(table) == [["Hello", ""]]
    assert notes == ["Left out, since the column text is blank: rows 2 and 5."]


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("", {}, "is empty"),
        ("text,label\n", {}, "no rows below its header"),
        ('text,label\na,b\n"open,c\nd,e\n', {}, "row 3 cannot be read as CSV"),
        (b"text\n" + b"a\n" * 9000 + b"caf\xe9\n", {}, "line 9002 is not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "--encoding utf-16"),
        ("text\na".encode("utf-16-le"), {}, "NUL"),
        (CLEAN, {"encoding": "klingon"}, "no such encoding"),
        (b"PK", {"name": "cases.xlsx"}, "Save the sheet as CSV"),
        (CLEAN, {"max_rows": 2}, "more than 2 rows"),
        (JSONL, {"name": "a.jsonl", "max_rows": 2}, "more than 2 rows"),
        ("text\n" + "a" * 1_000_001, {}, "1,000,000 characters"),
        ("text" + ",a" * 1000 + "\nb", {}, "more than 1,000 columns"),
        ('{"text": "a"}\n{"text": ', {"name": "a.jsonl"}, "line 2 is not valid JSON"),
        ('["a"]', {"name": "a.json"}, "row 1 is not an object"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_anything_else_names_its_cause(read, text, settings, cause):
    with pytest.raises(UserError) as error:
        read(text, **settings)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("text", "is_table"),
    [(SAVED["list.json"], True), (JSONL, True), ('{"scenarios": []}\n', False), ('{\n"scenarios": [{}]\n}', False)],
)
def test_a_json_document_is_no_table(tmp_path, text, is_table):
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    assert is_json_table(tmp_path / "a.json") == is_table


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('a \n",;', max_size=6), min_size=2, max_size=2), max_size=3), st.sampled_from(",;\t"))
def test_what_a_program_wrote_is_read_back_or_named(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(written([["text", "label"], ["x", "y"], *rows], separator))
    table = read_table(path, ["text", "label"])
    stripped = [[cell.strip() for cell in row] for row in rows]
    expected = [row for row in stripped if any(row)]
    assert len(table.rows[1:]) == len(expected)
    for row, written_cells in zip(table.rows[1:], expected, strict=True):
        if not row.fault:
            assert row.cells == written_cells


@given(st.lists(st.text("'=+-@\t\r\n \",a1.", max_size=6), min_size=2, max_size=4))
def test_no_written_cell_is_a_formula_and_each_comes_back(cells):
    (read,) = csv.reader(io.StringIO(csv_text([cells]), newline=""))
    assert [*map(cell_text, read)] == cells
    for cell in read:
        if cell.lstrip().startswith(tuple("=+-@")):
            float(cell)


def test_written_numbers_are_untouched():
    assert csv_text([[-1.5, "-2", None, True, "-2+3"]]) == "-1.5,-2,,True,'-2+3\n"


@pytest.mark.parametrize("indent", [None, 2])
def test_rows_inside_a_json_document_are_not_taken_for_one_text(tmp_path, indent):
    (tmp_path / "a.json").write_text(json.dumps({"data": OBJECTS}, indent=indent), encoding="utf-8")
    with pytest.raises(UserError, match="is not a list"):
        read_table(tmp_path / "a.json")
