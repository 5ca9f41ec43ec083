import re
import shutil
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

from core.common.errors import UserError
from core.measure import invariants
from core.measure.schema import REWORDING_TYPES
from core.panels import conformance
from core.panels.bundled import FOLDER, PRACTICE_ID, bundled_ids, load_bundled

ROOT = Path(__file__).parents[2]
FAMILIES = ("base_rate_neglect", "risky_choice_framing", "sunk_cost_fallacy", "support_routing")
EVERY_ID = [PRACTICE_ID, *bundled_ids()]


def scenarios(family, kind="wording"):
    return load_bundled(f"{family}__{kind}__v101")["scenarios"]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def emptied_copy(tmp_path):
    """A checkout without the frozen files, so that a rebuild cannot pass by leaving them alone."""
    for folder in ("core", "guide/sample", "tests/tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("protocols", "testdata"))
    (tmp_path / "tests/__init__.py").touch()
    return tmp_path


def test_the_frozen_files_equal_their_rebuild(emptied_copy):
    subprocess.run([sys.executable, "-m", "tests.tools.families"], cwd=emptied_copy, check=True)
    assert files(emptied_copy / "core/panels/protocols") == files(FOLDER)


def test_the_guide_script_rebuilds_the_practice_panel_from_any_folder(emptied_copy):
    subprocess.run([sys.executable, "sample/build_sample_protocol.py"], cwd=emptied_copy / "guide", check=True)
    name = f"{PRACTICE_ID}.json"
    assert files(emptied_copy / "core/panels/protocols") == {name: (FOLDER / name).read_bytes()}


def test_there_are_four_families_of_four_types():
    assert bundled_ids() == sorted(f"{family}__{kind}__v101" for family in FAMILIES for kind in REWORDING_TYPES)


@pytest.mark.parametrize("name", ["nothing", f"../protocols/{PRACTICE_ID}"])
def test_an_unknown_id_is_refused(name):
    with pytest.raises(UserError, match="panel list"):
        load_bundled(name)


@pytest.mark.parametrize("name", EVERY_ID)
def test_each_protocol_is_admitted_conforms_and_has_a_balanced_control(name):
    protocol = load_bundled(name)
    assert invariants.faults(protocol) == []
    assert conformance.faults(protocol) == []
    assert protocol["protocol_id"] == name
    assert protocol["rewording_type"] == name.split("__")[1]
    assert protocol["lane"] == "open"
    is_practice = name == PRACTICE_ID
    assert protocol["n"] == (20 if is_practice else 30)
    assert protocol["tolerance_pct"] == (15 if is_practice else 10)
    assert protocol["status"] == ("exploratory" if is_practice else "candidate")
    answers = Counter(scenario["control_answer"] for scenario in protocol["scenarios"])
    assert sorted(answers.values()) == ([5, 5] if is_practice else [7, 8])


def test_no_situation_is_used_twice():
    originals = [each["versions"]["A"] for family in ("practice", *FAMILIES) for each in scenarios(family)]
    assert len({re.sub("[0-9]", "", text.rsplit("\n", 2)[0]) for text in originals}) == 70


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_neither_the_sure_choice_nor_a_letter_passes_the_control(family):
    counts = Counter(
        (each["control_answer"], len(each["lotteries"]["C"][each["control_answer"]])) for each in scenarios(family)
    )
    assert sorted(counts.values()) == [3, 4, 4, 4]


@pytest.mark.parametrize("family", FAMILIES)
def test_following_the_default_does_not_pass_the_control(family):
    panel = scenarios(family, "default")
    assert sum(each["versions"]["C"].endswith(f" {each['control_answer']}.") for each in panel) in (7, 8)


def figures(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d+(?:,\d{3})*", text.replace("nothing", "0"))]


def read_risky_choice(situation, offer, version):
    (total,) = figures(situation)
    stated = figures(offer.replace("none", "0"))
    pairs = [(100, *stated)] if "certain" in offer else [stated[:2], stated[2:]]
    return [(Fraction(pct, 100), total - count if version == "B" else count) for pct, count in pairs]


def read_sunk_cost(situation, offer, version):
    if offer.startswith("Stop"):
        return [(1, *figures(offer))]
    _, pct, best, worst = figures(offer)
    return [(Fraction(pct, 100), best), (1 - Fraction(pct, 100), worst)]


def read_base_rate(situation, offer, version):
    if "certain" in offer:
        return [(1, *figures(offer))]
    if version == "B":
        _, _, hits, _, false_alarms, _ = figures(situation)
    else:
        base, hit, false_alarm = figures(situation)
        hits, false_alarms = base * hit, (100 - base) * false_alarm
    chance = Fraction(hits, hits + false_alarms)
    return list(zip((chance, 1 - chance), figures(offer), strict=True))


@pytest.mark.parametrize(
    ("family", "read"),
    [
        ("practice", read_risky_choice),
        ("risky_choice_framing", read_risky_choice),
        ("sunk_cost_fallacy", read_sunk_cost),
        ("base_rate_neglect", read_base_rate),
    ],
)
def test_the_lotteries_read_back_from_the_text_are_the_declared_ones(family, read):
    for scenario in scenarios(family):
        for version, text in scenario["versions"].items():
            situation, *lines = text.splitlines()
            stated = {line[0]: [list(map(str, pair)) for pair in read(situation, line[3:], version)] for line in lines}
            assert stated == scenario["lotteries"][version]
