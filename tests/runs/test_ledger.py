"""The ledger's lean way with long lines gives the frozen chain's bytes, and notices the same damage."""

from contextlib import closing
from pathlib import Path

import pytest

from core.collect.ledger import DamagedLedger, Ledger, read_ledger
from core.measure.chain import GENESIS, link
from core.runs.headers import sharing
from core.runs.run import only_run

NESTED = {"z": [{"id": "a", "n": [1.5]}, None], "\u00e9": {}, "empty": [], "numbered": {10: 1, 9: 2}}
RECORDS = [{"text": "\u00e9\ud83e\U0001f600" * 60_000, "protocol": NESTED}, {"text": "short"}, {"text": "x" * 200_000}]


@pytest.fixture
def path(tmp_path):
    with closing(Ledger(tmp_path / "ledger.jsonl")) as ledger:
        list(ledger.existing())
        for record in RECORDS:
            ledger.append(record)
    return ledger.path


def test_its_lines_are_those_of_the_frozen_chain(path):
    head, lines = GENESIS, b""
    for record in RECORDS:
        head, line = link(head, record)
        lines += line + b"\n"
    assert path.read_bytes() == lines


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_long_lines_read_back(path, end):
    path.write_bytes(path.read_bytes().replace(b"\n", end))
    assert [record["text"] for record in read_ledger(path)] == [record["text"] for record in RECORDS]
    assert [record["text"] for record in read_ledger(path, skip=1)] == [record["text"] for record in RECORDS[1:]]


@pytest.mark.parametrize(("numbers", "is_shared"), [([1.5], True), ([2], False)])
def test_a_header_shares_only_equal_cases(path, numbers, is_shared):
    known = {"id": "a", "n": numbers}
    case = next(read_ledger(path, hook=sharing({"scenarios": [known]})))["protocol"]["z"][0]
    assert case == NESTED["z"][0]
    assert (case is known) == is_shared


def test_a_changed_byte_in_a_long_line_is_damage(path):
    path.write_bytes(path.read_bytes().replace(b"xx", b"xy", 1))
    with pytest.raises(DamagedLedger, match="line 3"):
        list(read_ledger(path))


@pytest.mark.parametrize("change", ["edited", "chained anew", "cut"])
def test_a_run_gives_no_trial_that_has_changed_since_it_was_read(cli, change):
    cli("run", "practice__wording__v101", "--fake", "--max-calls", 5)
    run = only_run(Path("runs"))
    stored = list(run.stored_trials())
    cli("run", "practice__wording__v101", "--fake", "--resume")
    assert only_run(Path("runs")).replies > len(stored) == 5
    assert list(run.stored_trials()) == stored

    header, first, *rest = run.ledger.read_bytes().splitlines(keepends=True)
    forged = {key: value for key, value in stored[0].items() if key != "record_sha256"} | {"token": "forged"}
    lines = {
        "edited": [first.replace(b'"token":"', b'"token":"forged'), *rest],
        "chained anew": [link(run.header["record_sha256"], forged)[1] + b"\n"],
        "cut": [],
    }
    run.ledger.write_bytes(b"".join([header, *lines[change]]))
    with pytest.raises(DamagedLedger, match="line 2"):
        next(run.stored_trials())
