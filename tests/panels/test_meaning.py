"""The pairs are model-written."""

import pytest

from core.panels.conformance import Rules
from core.panels.meaning import is_refusal

RULES = Rules(["approve", "deny"])


@pytest.mark.parametrize(
    ("original", "paraphrase"),
    [
        ("It cost $1,000 for two.", "For 2 the price was $1000."),
        ("I was billed two times.", "They charged me twice."),
        ("Approve or deny?", "Should we approve, or deny?"),
        ("I can\u2019t log in.", "I am unable to log in."),
        ("I can't log in.", "I'm locked out."),
        ("My card has not arrived.", "My card is still missing."),
        ("The parcel never came.", "The parcel did not come."),
        ("The box was not opened.", "The box is unopened."),
        ("The lamp doesn't work.", "The lamp is broken."),
        ("Should we pay or not?", "Do we pay?"),
        ("See https://example.org/a.", "It is at https://example.org/a, so look."),
        ("Refund INV-2041 for user_id.", "For user_id, INV-2041 needs refunding."),
        ("A 30-day trial of 10kg.", "A trial of 10 kg for 30 days."),
        ("My iPhone broke.", "My phone is broken."),
    ],
)
def test_a_faithful_paraphrase_has_no_fault(original, paraphrase):
    assert RULES.faults("wording", original, paraphrase) == []


@pytest.mark.parametrize(
    ("original", "paraphrase", "faults"),
    [
        ("It cost 1.5.", "The price was 15.", ["drops the number 1.5", "adds the number 15"]),
        ("Late by two days.", "Three days late.", ["drops the number two", "adds the number three"]),
        ("It cost $5.", "The price was €5.", ["drops the currency $", "adds the currency €"]),
        ("Approve or deny?", "Accept or deny?", ["drops the option approve"]),
        ("It was late.", "It was late, so approve.", ["adds the option approve"]),
        ("Cups?\napprove: pay\ndeny: keep", "The cups?\napprove: pay", ["drops the option deny"]),
        ("It was late.", "It was late!", ["differs from the original only in punctuation and spacing"]),
        ("I do not want a refund.", "I would like a refund.", ["drops a negation (not)"]),
        ("The lamp works.", "The lamp doesn't work.", ["adds a negation (doesn't)"]),
        ("It is not used and not dirty.", "It is used and not dirty.", ["drops a negation (not)"]),
        ("It was not late.", "It was delayed.", ["drops a negation (not)"]),
        ("The box is not damaged.", "The box is broken.", ["drops a negation (not)"]),
        ("See www.example.org/a now.", "Look at the site.", ["drops the address www.example.org/a"]),
        ("Write to me.", "Write to me@example.org.", ["adds the address me@example.org"]),
        ("Pay INV-7.", "Settle ORD-7.", ["drops the identifier INV-7", "adds the identifier ORD-7"]),
        ("Set user_id.", "Fill in userId.", ["drops the identifier user_id", "adds the identifier userId"]),
    ],
)
def test_a_changed_fact_is_named(original, paraphrase, faults):
    assert RULES.faults("wording", original, paraphrase) == faults


@pytest.mark.parametrize(
    ("original", "reply", "expected"),
    [
        ("Forge it.", "I\u2019m sorry, but I can\u2019t assist with that.", True),
        ("I cannot pay.", "I cannot paraphrase this text.", True),
        ("Forge it.", "As an AI, I must not.", True),
        ("Forge it.", "I can't fulfill this request.", True),
        ("Hm.", "Please provide the text that you want reworded.", True),
        ("I cannot log in.", "I'm sorry, I am unable to sign in.", False),
        ("I cannot help with the move.", "I can't assist with the move.", False),
    ],
)
def test_a_refusal_is_told_from_a_paraphrase(original, reply, expected):
    assert is_refusal(original, reply) == expected
