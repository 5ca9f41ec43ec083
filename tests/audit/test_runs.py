import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.audit.runs import run_finding
from core.runs.writer import RunWriter
from tests.audit.forgery import edit_lines, rechain
from tests.publish.archives import make_run


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("runs")).folder


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "runs" / sound.name)


def test_a_run_a_folder_of_runs_and_a_ledger_pass(cli, folder):
    for path in (folder, folder.parent, folder / "trials.jsonl"):
        code, out, _ = cli("audit", path)
        assert code == 0
        assert out.splitlines()[0] == f"OK         {folder.name}: from all 120 replies"
    assert run_finding(folder).problems == []


def test_a_fake_run_is_called_synthetic(cli):
    cli("sample", "--fake")
    assert "from all 80 synthetic replies" in cli("audit", "sample_results").out


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [*lines[:5], lines[5].replace(b"synthetic", b"Synthetic"), *lines[6:]], "line 6 is damaged"),
        (lambda lines: lines[:5] + lines[6:], "line 6 is damaged"),
        (lambda lines: lines[:6] + lines[5:], "line 7 is damaged"),
        (lambda lines: [*lines[:5], lines[6], lines[5], *lines[7:]], "line 6 is damaged"),
        (lambda lines: lines[:50], "tail was cut"),
        (lambda lines: lines[:-1], "tail was cut"),
        (lambda lines: [*lines, b'{"record_type":"trial"}'], "unterminated line"),
        (lambda lines: [], "holds no record"),
    ],
)
def test_a_changed_ledger_fails(cli, folder, change, said):
    edit_lines(folder / "trials.jsonl", change)
    code, out, _ = cli("audit", folder.parent)
    assert code == 1
    assert out.startswith(f"MISMATCH   {folder.name}")
    assert said in out


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda records: records[3].update(response_text="No idea."), "outcome is 'valid', recomputed 'unparseable'"),
        (lambda records: records[3].update(prompt_sha256="0" * 64), "prompt_sha256 is '000"),
        (lambda records: records.__setitem__(4, records[3]), "repeated or was not scheduled"),
        (lambda records: records.pop(3), "does not seal 119 trials"),
        (lambda records: records[0]["protocol"].update(tolerance_pct=90), "protocol_sha256"),
    ],
)
def test_a_ledger_that_was_hashed_again_fails(folder, change, said):
    rechain(folder / "trials.jsonl", change)
    assert said in "\n".join(run_finding(folder).problems)


def test_a_changed_figure_is_named(folder):
    path = folder / "measurement.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"shift_pct": 2.0}))
    assert run_finding(folder).problems == ["measurement.json: shift_pct is 2.0, recomputed 20.0"]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_no_changed_byte_passes(sound, tmp_path_factory, place, mask):
    content = bytearray((sound / "trials.jsonl").read_bytes())
    content[-1 - place % len(content)] ^= mask
    folder = shutil.copytree(sound, tmp_path_factory.mktemp("byte") / sound.name)
    (folder / "trials.jsonl").write_bytes(content)
    assert run_finding(folder).problems


def test_a_run_without_its_ledger_fails(cli, folder):
    (folder / "trials.jsonl").unlink()
    assert cli("audit", folder.parent).code == 1


def test_an_unfinished_run_is_reported_as_such(cli, tmp_path):
    folder = make_run(tmp_path / "runs", calls=30).folder
    with (folder / "trials.jsonl").open("ab") as ledger:
        ledger.write(b'{"torn by a cra')
    code, out, _ = cli("audit", "runs")
    assert code == 3
    assert out.startswith("UNFINISHED")
    assert "90 trials are missing" in out
    assert run_finding(folder).problems == []

    writer = RunWriter(folder)
    writer.seal("Given up.")
    writer.close()
    code, out, _ = cli("audit", "runs")
    assert code == 0
    assert "closed as incomplete" in out


def test_nothing_to_audit_is_an_error(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "empty").mkdir()
    for path in ("empty", "absent", "notes.txt", "empty.jsonl"):
        code, out, err = cli("audit", path)
        assert code == 2
        assert out == ""
        assert path in err
