import shlex

import pytest

from core import load_panel, run_panel
from core.runs.remedies import remedy_for

MANY = [f"queue_{number}" for number in range(20)] + ["billing"]


@pytest.mark.parametrize("options", [["billing", "tech"], MANY, [*MANY, "lost card"]])
@pytest.mark.parametrize(
    "reply",
    ['["billing", 0.9]', "I would send it to billing.", "0.93 | billing", "ROUTE =>\n  Billing", "billing 0.93 sure"],
)
def test_the_pattern_that_is_offered_reads_the_reply(tmp_path, options, reply):
    remedy = remedy_for({"outcome": "unparseable", "response_text": reply}, options)
    pattern = shlex.split(remedy.partition("--pattern")[2])[0]
    panel = load_panel([{"original": "a b", "reworded": "b a"}], options, pattern=pattern, reps=1)
    assert run_panel(panel, lambda _: reply, out=tmp_path).cases[0].original.decisions == ("billing",)


def test_no_pattern_is_offered_that_would_find_two_decisions():
    trial = {"outcome": "unparseable", "response_text": "It goes to tech, or it goes to billing."}
    assert "would read it" not in remedy_for(trial, ["billing", "tech"])


@pytest.mark.parametrize(("tools", "told"), [(["billing", "tech"], "calls that disagree"), (["route"], "--options")])
def test_tool_calls_that_decide_nothing_are_named(tools, told):
    calls = [{"name": name, "arguments": "{}"} for name in tools]
    remedy = remedy_for({"outcome": "unparseable", "response_text": None, "tool_calls": calls}, ["billing", "tech"])
    assert remedy.startswith(f"It called {' and '.join(tools)}")
    assert told in remedy
