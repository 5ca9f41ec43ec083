import pytest

from core.common.errors import UserError
from core.operate.config import read_config

CLEAN = """[archive]
start = 2030-01-05
cadence = 14 days
protocols = support_routing__wording__v101, support_routing__order__v101
monthly_budget = 20

[subject m]
provider = openai
family = line
series = commercial
price_in = 0.5
price_out = 2
"""


def read(tmp_path, text):
    (tmp_path / "archive.ini").write_bytes(text.encode())
    return read_config(tmp_path, tmp_path / "archive.ini")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("[archive]", "\ufeff[Archive]"),
        ("[subject m]", "[ Subject  m ]"),
        ("price_in = 0.5", "Price-In: .50  # dollars"),
        ("2030-01-05", '"2030/1/5"'),
        ("2030-01-05", "January 5, 2030"),
        ("cadence", "title = Decision stability archive  # as before\ncadence"),
        ("openai", "OpenAI"),
        (", support", "\n  support"),
        ("family", "retired =\nprotocols = ,\nfamily"),
    ],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(tmp_path, old, new):
    assert read(tmp_path, CLEAN.replace(old, new)) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2030-01-05", "05/01/2030", "start: expected a date as year-month-day"),
        ("0.5", "0,5", "price_in: expected a number"),
        ("monthly_budget", "montly_budget", "has no key 'montly_budget'"),
        ("monthly_budget = 20", "", "needs monthly_budget"),
        ("price_out = 2", "", "needs price_in and price_out"),
        ("family = line", "", "needs family"),
        ("family = line", "family = a\nfamily = b", "already exists"),
        ("[subject m]", "[model m]", "is none of"),
        ("cadence = 14 days", "private = inside", "must be outside the published folder"),
        ("family = line", "family = line\nsystem = Be fair.\n\n  # Rules\n  No refunds.", "lost as a comment"),
        ("family = line", "family = line\ncontext = 512", "context applies only to ollama"),
        ("14 days", "often", "expected daily, weekly, monthly"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, CLEAN.replace(old, new))


def test_an_extra_body_is_not_cut_at_a_comment_sign_however_its_key_is_spelled(tmp_path):
    (subject,) = read(tmp_path, CLEAN + 'Extra-Body = {"stop": ["a #"]}').subjects
    assert subject.options.extra_body == {"stop": ["a #"]}
