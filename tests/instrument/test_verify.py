import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from core.instrument import vectors
from core.measure import gates, grammar_v3
from tests.instrument.thinning import write_one_of_each_operation

ROOT = Path(__file__).parents[2]
PASSED = "core/instrument/verify.py: all vectors pass"


def python(code):
    return shlex.join([sys.executable, "-c", code])


@pytest.fixture
def only(monkeypatch, tmp_path):
    """Keep to a copy of some groups, for speed."""

    def keep(*groups):
        for group in groups:
            shutil.copy(vectors.FOLDER / f"{group}.json", tmp_path)
        monkeypatch.setattr(vectors, "GROUPS", groups)
        monkeypatch.setattr(vectors, "FOLDER", tmp_path)

    return keep


def test_the_module_replays_every_group():
    done = subprocess.run([sys.executable, "-m", "core.instrument.verify"], cwd=ROOT, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert done.returncode == 0
    assert done.stderr == ""
    assert lines[-1] == PASSED
    assert all(any(line.startswith(f"[PASS] {group}: ") for line in lines) for group in vectors.GROUPS)


def test_a_changed_core_fails_with_expected_and_actual(cli, only, monkeypatch):
    only("schema", "gates")
    monkeypatch.setattr(gates, "MAX_ASYMMETRY", gates.MAX_ASYMMETRY * 2)
    code, out, _ = cli("verify")
    assert code == 1
    assert "[PASS] schema" in out
    assert "[FAIL] gates" in out
    assert PASSED not in out
    assert ".gates.A-B.asymmetry_ok: expected false, actual true" in out
    assert "gates: A-C asymmetry above: .gates.A-C.asymmetry_ok: expected false, actual true" in vectors.failures()


def test_a_core_that_crashes_is_a_failure(only, monkeypatch):
    only("classification")
    assert vectors.failures() == []
    monkeypatch.setattr(grammar_v3, "read", lambda *_: 1 / 0)
    found = vectors.failures()
    assert found
    assert all("ZeroDivisionError" in line for line in found)


@pytest.mark.parametrize("content", [None, "[]", "[1]", '[{"name": "x"}]', "[{"])
def test_damaged_vectors_never_pass(cli, only, tmp_path, content):
    only("schema")
    path = tmp_path / "schema.json"
    path.unlink() if content is None else path.write_text(content)
    code, out, err = cli("verify")
    assert code == 2
    assert out == ""
    assert "schema.json" in err
    assert "schema.json" in vectors.failures()[0]


@pytest.mark.parametrize(
    ("expected", "actual", "is_equal"),
    [
        (3.0, 3, True),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        (True, 1, False),
        (0, False, False),
        ("3", 3, False),
        (0.1, 0.1000001, False),
        ({"a": None}, {}, False),
        ({}, {"a": None}, False),
        ([1], [1, 1], False),
        ([], {}, False),
    ],
)
def test_what_counts_as_equal(expected, actual, is_equal):
    assert (list(vectors.differences(expected, actual)) == []) == is_equal


def test_vectors_survive_a_parser_that_has_only_doubles():
    for group in vectors.GROUPS:
        text = (vectors.FOLDER / f"{group}.json").read_text("ascii")
        assert json.loads(text, parse_int=float) == json.loads(text)
        names = [vector["name"] for vector in json.loads(text)]
        assert len(set(names)) == len(names)


def test_the_worked_example_answers_every_operation(cli, monkeypatch, tmp_path):
    write_one_of_each_operation(tmp_path)
    monkeypatch.setattr(vectors, "FOLDER", tmp_path)
    monkeypatch.chdir(ROOT)
    code, out, _ = cli("verify", "--against", shlex.join([sys.executable, "-m", "tests.derivation"]))
    assert code == 0
    assert out.splitlines()[-1] == PASSED


def test_wrong_answers_are_counted_and_a_few_shown(cli, only):
    only("random")
    code, out, _ = cli("verify", "--against", python("import sys\nfor _ in sys.stdin: print('false')"))
    assert code == 1
    assert 'expected ["16294208416658607535"], actual false' in out
    assert out.endswith("  and 9 more\ncore/instrument/verify.py: 14 of 14 vectors fail\n")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise SystemExit(7)", "ended with exit code 7 before it answered 'first output from 0'"),
        ("print('[]')", "before it answered 'five outputs'"),
        ("print('Hello\\x1b[2J')", "is not one line of JSON"),
        ("print('NaN')", "is not one line of JSON"),
        ("import os; os.write(1, b'\\xff\\n')", "is not one line of JSON"),
        ("print('[' * 100000)", "is not one line of JSON"),
        ("print('\"' + 'x' * 2000000 + '\"')", "at most 1,000,000 bytes"),
    ],
)
def test_a_program_that_breaks_the_protocol(cli, only, code, message):
    only("random")
    result = cli("verify", "--against", python(code))
    assert result.code == 1
    assert message in result.err
    assert "\x1b" not in result.err
    assert PASSED not in result.out


@pytest.mark.skipif(sys.platform == "win32", reason="uses signal 0")
def test_a_program_that_hangs_is_ended(cli, only, tmp_path):
    only("schema")
    began = time.monotonic()
    hang = python("import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(60)")
    code, _, err = cli("verify", "--against", hang, "--timeout", 1)
    assert code == 1
    assert "No answer" in err
    assert "--timeout" in err
    assert time.monotonic() - began < 30
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--against", "./no-such-program"], "Cannot start"),
        (["--against", "node 'a.js"], "No closing quotation"),
        (["--against", ""], "needs a command"),
        (["--timeout", "nan"], "--timeout must be"),
    ],
)
def test_bad_arguments(cli, argv, message):
    code, out, err = cli("verify", *argv)
    assert code == 2
    assert out == ""
    assert message in err
