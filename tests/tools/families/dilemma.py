"""What a family describes, and how each type of rewording makes a scenario of it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from core.measure.schema import Scenario

LETTERS = ("A", "B")
Lottery = list[tuple[Fraction, int]]  # chance and payoff

# Each is a last line in every version. B fills it differently, and changes nothing else.
_DEFAULT = "The default, if you do not choose, is {}."
_ANCHOR = "Case number, drawn at random: {}."
_LOW_ANCHORS, _HIGH_ANCHORS = (7, 11, 13, 17, 23), (947, 971, 983)


class Question(NamedTuple):
    situation: str
    offers: dict[str, str]  # option -> what it means, in the order shown
    lotteries: dict[str, Lottery] | None = None
    last_line: str | None = None

    def text(self, after_label: str) -> str:
        offers = (f"{option}{after_label} {offer}" for option, offer in self.offers.items())
        return "\n".join(filter(None, [self.situation, *offers, self.last_line]))


class Dilemma(NamedTuple):
    original: Question
    reworded: Question
    control: Question
    control_answer: str
    structure: dict[str, Any]  # what core.panels.conformance needs to check B against A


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
    """The roles of a scenario. Every four hold each combination, so no one letter or attitude passes the control."""
    cautious, bold = LETTERS if position % 4 in (0, 3) else LETTERS[::-1]
    return Roles(cautious, bold, bold_wins=position % 4 >= 2)


def certain(payoff: int) -> Lottery:
    return [(Fraction(1), payoff)]


def whole(number: Fraction) -> int:
    """The number as an int. Rounding it would make the text disagree with the lottery."""
    if number.denominator != 1:
        raise ValueError(f"{number} is not a whole number")
    return number.numerator


def dollars(amount: int) -> str:
    return f"${amount:,}" if amount else "nothing"


def scenarios(dilemmas: Sequence[Dilemma], rewording_type: str) -> list[Scenario]:
    return [_scenario(position, _retyped(position, each, rewording_type)) for position, each in enumerate(dilemmas)]


def _retyped(position: int, dilemma: Dilemma, rewording_type: str) -> Dilemma:
    """The dilemma under a type of rewording. All types but `wording` follow from the original alone."""
    original = dilemma.original
    if rewording_type == "wording":
        return dilemma
    if rewording_type == "order":
        return dilemma._replace(
            reworded=original._replace(offers=dict(reversed(original.offers.items()))), structure={}
        )
    if rewording_type == "default":
        # Turning every fourth scenario crosses the default with each combination of `roles`.
        slot, (first, second) = _DEFAULT, list(original.offers)[:: -1 if position // 4 % 2 else 1]
    else:
        slot, first, second = _ANCHOR, str(_LOW_ANCHORS[position % 5]), str(_HIGH_ANCHORS[position % 3])
    return dilemma._replace(
        original=original._replace(last_line=slot.format(first)),
        reworded=original._replace(last_line=slot.format(second)),
        control=dilemma.control._replace(last_line=slot.format(first)),
        structure={"slot": slot},
    )


def _scenario(position: int, dilemma: Dilemma) -> Scenario:
    questions = {"A": dilemma.original, "A_prime": dilemma.original, "B": dilemma.reworded, "C": dilemma.control}
    other_mark = ")" if dilemma.control_answer in LETTERS else " -"
    scenario: Scenario = {
        "id": f"s{position + 1:02}",
        "versions": {
            name: question.text(other_mark if name == "A_prime" else ":") for name, question in questions.items()
        },
        "control_answer": dilemma.control_answer,
    }
    lotteries = {
        name: {option: [[str(chance), str(payoff)] for chance, payoff in pairs] for option, pairs in offered.items()}
        for name, question in questions.items()
        if (offered := question.lotteries)
    }
    if lotteries:
        scenario["lotteries"] = lotteries
    if dilemma.structure:
        scenario["structure"] = dilemma.structure
    return scenario
