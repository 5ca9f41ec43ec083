import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.measure.chain import GENESIS, BrokenChain, follow, link
from core.measure.client import Response, classify
from core.measure.measurement import count, measure, new_tally
from core.measure.pilot import plan
from core.panels.bundled import PRACTICE_ID, load_bundled

ANY_TEXT = st.text(st.characters() | st.sampled_from('\ud83e\u2028\r\n"\\'))


@given(ANY_TEXT, st.data())
def test_a_line_gives_its_record_back_and_no_changed_byte_passes(text, data):
    head, line = link(GENESIS, {"text": text})
    assert follow(GENESIS, line) == head
    assert json.loads(line)["text"] == text
    assert b"\n" not in line
    place = data.draw(st.integers(0, len(line) - 1))
    with pytest.raises(BrokenChain):
        follow(GENESIS, line[:place] + bytes([line[place] ^ 1]) + line[place + 1 :])


@given(
    st.text(st.characters(exclude_characters="<[:\uff1a\uff1c")),
    st.sampled_from(["approve", "C++", "拒否"]),
    st.integers(1, 3),
)
def test_prose_before_a_decision_line_changes_nothing(prose, option, grammar):
    reading = classify(Response(f"{prose}\nSo.\nDECISION: {option}"), ["approve", "C++", "拒否"], grammar)
    assert reading.token == option


def test_the_order_of_arrival_changes_no_figure():
    protocol, rng = load_bundled(PRACTICE_ID), random.Random(0)
    (trials,) = plan(protocol, "2030-01-01", "m")
    answers = [(meta, rng.choice(["A", "A", "B", None])) for meta in trials]
    results = []
    for _ in range(2):
        tally = new_tally(protocol["scenarios"])
        for meta, token in rng.sample(answers, len(answers)):
            count(tally, protocol["options"], meta.scenario_id, meta.version, "valid" if token else "empty", token)
        results.append(json.dumps(measure(protocol, tally, {"run_date": "2030-01-01", "subject_model_id": "m"})))
    assert results[0] == results[1]
