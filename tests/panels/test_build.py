import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.cases.prompt import default_template
from core.common.errors import UserError
from core.common.files import json_text
from core.measure import invariants
from core.measure.client import Response, classify
from core.measure.text import is_blank
from core.panels.build import (
    admitted,
    build_protocol,
    cosmetic_edit,
    fixed_stages,
    revised,
)

SCENARIOS = [{"id": name, "versions": {"A": "Go on?", "A_prime": "Go on ?", "B": "Continue?"}} for name in "xyz"]


def small(**settings):
    return build_protocol("small", SCENARIOS, ["yes", "no"], **settings)


def test_a_built_protocol_is_admitted_after_storage_and_private_by_default():
    protocol = admitted(json.loads(json_text(small())), "small.json")
    assert protocol == small()
    assert protocol["n"] == 6
    assert protocol["lane"] == "guard"


def test_n_counts_every_stage():
    stage = fixed_stages(4)[0] | {"error_share": "1/2"}
    assert admitted(small(stages=[stage, stage]), "staged")["n"] == 24


def test_a_whole_threshold_hashes_alike_as_int_or_float():
    assert json_text(small(tolerance_pct=10.0)) == json_text(small(tolerance_pct=10))
    assert json_text(revised(small(), tolerance_pct=20.0)) == json_text(small(tolerance_pct=20))
    assert small(tolerance_pct=7.5)["tolerance_pct"] == 7.5


def test_revising_recomputes_what_follows_and_leaves_the_original():
    original = small()
    longer = admitted(revised(original, stages=fixed_stages(5)), "longer")
    assert longer["n"] == 15
    assert longer["panel_sha256"] == original["panel_sha256"]
    assert longer["protocol_sha256"] != original["protocol_sha256"]
    assert revised(original, lane="open")["protocol_sha256"] == original["protocol_sha256"]
    assert original == small()


def test_each_line_that_the_template_allows_is_read_as_its_option():
    options = ["approve", "needs_review", "C++"]
    lines = default_template(options).split('"')[1::2]
    assert [classify(Response(line), options).token for line in lines] == options


def test_admission_lists_every_fault_with_its_scenario():
    twice = revised(small(), lane="public", scenarios=[SCENARIOS[0], SCENARIOS[0]])
    with pytest.raises(UserError) as error:
        admitted(twice, "mine.json")
    assert str(error.value).splitlines() == [
        "mine.json has 2 faults:",
        "  lane: must be one of: open, guard, sealed",
        "  scenario 2, id: 'x' is used twice",
    ]


@pytest.mark.parametrize("value", [None, [], "text", 3])
def test_admission_refuses_what_is_no_object(value):
    with pytest.raises(UserError, match="mine.json is not a protocol"):
        admitted(value, "mine.json")


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("Well, it broke. Refund me.", "Well, it broke.  Refund me."),
        ("If it broke, refund me", "If it broke,  refund me"),
        ("10 000 euros are missing", "10 000 euros  are missing"),
        ("壊れました。返金してください。", "壊れました。 返金してください。"),
        ("if x:\n    stop()", "if  x:\n    stop()"),
        ("https://example.org/a.b?c", "https://example.org/a.b?c "),
    ],
)
def test_the_cosmetic_edit_takes_the_most_natural_place(text, edited):
    assert cosmetic_edit(text) == edited


@given((st.text() | st.text("a1.,:-% \n。，字")).filter(lambda text: not is_blank(text)))
def test_any_text_has_a_cosmetic_edit(text):
    edited = cosmetic_edit(text)
    assert edited != text
    assert invariants.is_cosmetic(text, edited)
