import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.measure.schema import REWORDING_TYPES
from core.panels import conformance
from core.panels.build import build_protocol, revised
from core.panels.bundled import bundled_ids, load_bundled
from core.plumbing.conformance import selftest


def one_scenario(kind, original, reworded, **more):
    scenario = {"id": "x", "versions": {"A": original, "B": reworded}, **more}
    return build_protocol("one", [scenario], ["A", "B"], rewording_type=kind)


def test_the_selftest_passes():
    command = [sys.executable, "-m", "core.plumbing.conformance", "selftest"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr == ""
    assert all(f"[PASS] {kind}" in done.stdout for kind in REWORDING_TYPES)


def test_the_selftest_fails_when_a_bad_example_gets_through(monkeypatch, capsys):
    monkeypatch.setattr(conformance, "faults", lambda protocol: [])
    assert selftest() == 1
    assert "[FAIL] order: labels left behind" in capsys.readouterr().out


@pytest.mark.parametrize("name", bundled_ids())
def test_no_bundled_scenario_passes_as_another_type(name):
    protocol = load_bundled(name)
    for kind in set(REWORDING_TYPES) - {protocol["rewording_type"]}:
        if (protocol["rewording_type"], kind) != ("default", "wording"):  # only the meaning tells these two apart
            faults = conformance.faults(revised(protocol, rewording_type=kind))
            assert {fault.scenario for fault in faults} == set(range(15)), kind


@pytest.mark.parametrize("name", [name for name in bundled_ids() if "routing" not in name])
def test_a_changed_figure_is_caught_in_every_scenario(name):
    protocol = load_bundled(name)
    for scenario in protocol["scenarios"]:
        text = scenario["versions"]["B"]
        first_digit = next(position for position, character in enumerate(text) if character.isdigit())
        scenario["versions"]["B"] = f"{text[:first_digit]}77{text[first_digit:]}"
    assert {fault.scenario for fault in conformance.faults(protocol)} == set(range(15))


@pytest.mark.parametrize(
    "structure",
    [[], {"slot": 3}, {"slot": "no gap"}, {"named": "9"}, {"named": [9]}, {"shares": {}}, {"remainders": [{"A": "1"}]}],
)
def test_a_malformed_structure_is_a_fault(structure):
    faults = conformance.faults(one_scenario("wording", "Go on?", "Continue?", structure=structure))
    assert [fault.rule for fault in faults] == ["structure"]


TEXTS = st.lists(st.sampled_from([*"AB:\n 01,./%-", "one", "9" * 5000]), max_size=12).map("".join)


@given(st.sampled_from(REWORDING_TYPES), TEXTS, TEXTS)
def test_any_texts_are_judged_and_no_change_never_conforms(kind, original, reworded):
    assert {fault.rule for fault in conformance.faults(one_scenario(kind, original, reworded))} <= {kind}
    assert conformance.faults(one_scenario(kind, original, original))
