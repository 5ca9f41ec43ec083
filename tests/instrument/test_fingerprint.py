"""The fingerprint on simulated models. `python3 -m tests.instrument.test_fingerprint` simulates more years."""

import random
from math import comb

import pytest

from core.instrument.fingerprint import FALSE_ALARMS_A_YEAR, PROMPTS, STEADY_DAYS, read_answers

DAYS = 366


def has_false_alarm(rng, usual):
    """A year of an unchanged model. Each reply is its usual one with this chance, and otherwise never seen before."""
    days = []
    for day in range(DAYS):
        answers = ["usual" if rng.random() < usual else str(day) for _ in PROMPTS]
        if read_answers(answers, days).has_changed:
            return True
        days.append(answers)
    return False


def false_alarm_rate(usual, years):
    rng = random.Random(usual)
    return sum(has_false_alarm(rng, usual) for _ in range(years)) / years


def test_the_stated_rate_bounds_every_way_of_sampling():
    daily = sum(comb(len(PROMPTS), k) * (n**n / (n + 1) ** (n + 1)) ** k for k, n in STEADY_DAYS.items())
    assert DAYS * daily <= FALSE_ALARMS_A_YEAR <= 0.05


@pytest.mark.parametrize("usual", [0, 0.87, 0.95])
@pytest.mark.slow
def test_an_unchanged_model_that_is_sampled_seldom_raises_an_alarm(usual):
    assert false_alarm_rate(usual, 100) <= FALSE_ALARMS_A_YEAR


@pytest.mark.parametrize(("new", "days"), STEADY_DAYS.items())
def test_a_change_shows_once_enough_prompts_have_been_steady(new, days):
    answers = ["new"] * new + ["usual"] * (len(PROMPTS) - new)
    earlier = [["usual"] * len(PROMPTS)] * days
    assert read_answers(answers, earlier).has_changed
    assert not read_answers(answers, earlier[1:]).has_changed


def test_it_cannot_tell_while_the_replies_vary():
    assert not read_answers(["new"] * 5, [[str(day)] * 5 for day in range(30)]).can_tell
    assert read_answers(["usual"] * 5, [["usual"] * 5] * 3).can_tell


if __name__ == "__main__":
    for chance in (0, 0.5, 0.75, 0.87, 0.9, 0.95, 0.99):
        print(f"usual reply {chance:.0%} of the time: a false alarm in {false_alarm_rate(chance, 1000):.1%} of years")
