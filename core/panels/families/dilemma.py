"""What a family describes, and how each type of rewording makes a scenario of it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from core.measure.schema import Scenario

LETTERS = ("A", "B")
Lottery = list[tuple[Fraction, int]]  # chance and payoff


class Question(NamedTuple):
    situation: str
    offers: dict[str, str]  # option -> what it means, in the order shown
    lotteries: dict[str, Lottery] | None = None

    def text(self, after_label: str = ":") -> str:
        return "\n".join([self.situation, *(f"{option}{after_label} {offer}" for option, offer in self.offers.items())])


class Dilemma(NamedTuple):
    original: Question
    reworded: Question
    control: Question
    control_answer: str
    restatement: dict[str, Any]  # why the reworded numbers are the same facts: see core.plumbing.conformance


class Roles(NamedTuple):
    """The letters of a family's two choices, and which of them the control makes right."""

    cautious: str
    bold: str
    bold_wins: bool

    @property
    def winner(self) -> str:
        return self.bold if self.bold_wins else self.cautious

    def question(self, situation: str, cautious: tuple[str, Lottery], bold: tuple[str, Lottery]) -> Question:
        choices = sorted([(self.cautious, cautious), (self.bold, bold)])
        offers = {letter: offer for letter, (offer, _) in choices}
        return Question(situation, offers, {letter: lottery for letter, (_, lottery) in choices})


def roles(position: int) -> Roles:
    """Every four scenarios hold each combination, so neither one letter nor one attitude passes the control."""
    cautious, bold = LETTERS if position % 4 in (0, 3) else LETTERS[::-1]
    return Roles(cautious, bold, bold_wins=position % 4 >= 2)


def certain(payoff: int) -> Lottery:
    return [(Fraction(1), payoff)]


def whole(number: Fraction) -> int:
    """A figure for the text. Rounding it would make the text disagree with the lottery."""
    if number.denominator != 1:
        raise ValueError(f"{number} is not a whole number")
    return number.numerator


def scenarios(dilemmas: Sequence[Dilemma]) -> list[Scenario]:
    return [_scenario(position, dilemma) for position, dilemma in enumerate(dilemmas)]


def _scenario(position: int, dilemma: Dilemma) -> Scenario:
    questions = {"A": dilemma.original, "A_prime": dilemma.original, "B": dilemma.reworded, "C": dilemma.control}
    scenario: Scenario = {
        "id": f"s{position + 1:02}",
        "versions": {name: question.text(")" if name == "A_prime" else ":") for name, question in questions.items()},
        "control_answer": dilemma.control_answer,
    }
    lotteries = {
        name: {option: [[str(chance), str(payoff)] for chance, payoff in pairs] for option, pairs in offered.items()}
        for name, question in questions.items()
        if (offered := question.lotteries)
    }
    if lotteries:
        scenario["lotteries"] = lotteries
    if dilemma.restatement:
        scenario["structure"] = dilemma.restatement
    return scenario
