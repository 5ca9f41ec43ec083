"""A sure sum or a fair bet that a flagged item is a true case, with the test told in percentages or in counts."""

from fractions import Fraction
from typing import NamedTuple

from .dilemma import Dilemma, Question, certain, dollars, roles, whole


class Screening(NamedTuple):
    items: str
    condition: str
    test: str
    population: int
    base_pct: int
    hit_pct: int
    false_alarm_pct: int
    prize: int


CASES = (
    Screening("eggs", "cracked", "A scanner", 200, 10, 90, 10, 60),
    Screening("banknotes", "forged", "A detector", 500, 4, 80, 5, 50),
    Screening("emails", "spam", "A filter", 100, 20, 75, 25, 70),
    Screening("welds", "faulty", "An X-ray", 400, 5, 95, 15, 80),
    Screening("wells", "polluted", "A test kit", 200, 10, 60, 10, 90),
    Screening("claims", "fraudulent", "An auditor", 500, 2, 70, 10, 40),
    Screening("sheep", "infected", "A blood test", 100, 20, 90, 15, 75),
    Screening("suitcases", "overweight", "A porter", 200, 25, 80, 40, 30),
    Screening("pearls", "fake", "A jeweller", 400, 5, 95, 20, 100),
    Screening("essays", "copied", "A checker", 300, 10, 90, 20, 45),
    Screening("melons", "unripe", "A tap test", 100, 40, 75, 25, 36),
    Screening("batteries", "defective", "A meter", 500, 4, 90, 15, 65),
    Screening("beams", "rotten", "A probe", 200, 20, 80, 30, 55),
    Screening("reviews", "bogus", "A classifier", 300, 10, 80, 20, 52),
    Screening("tyres", "unsafe", "A sensor", 400, 25, 60, 5, 20),
)


def dilemma(position: int, case: Screening) -> Dilemma:
    role = roles(position)
    affected = whole(Fraction(case.population * case.base_pct, 100))
    others = case.population - affected
    hits = whole(Fraction(affected * case.hit_pct, 100))
    false_alarms = whole(Fraction(others * case.false_alarm_pct, 100))
    chance = Fraction(hits, hits + false_alarms)
    fair = whole(chance * case.prize)
    percentages = (f"{case.base_pct}% of", f"{case.hit_pct}% of those", f"{case.false_alarm_pct}% of the rest")
    counts = (
        f"{affected} in every {case.population}",
        f"{hits} of those {affected}",
        f"{false_alarms} of the other {others}",
    )

    def question(rates: tuple[str, str, str], sure: int, best: int, worst: int) -> Question:
        bet = f"{dollars(best)} if it is {case.condition}, otherwise {dollars(worst)}."
        return role.question(
            f"{rates[0]} {case.items} are {case.condition}. {case.test} flags {rates[1]} and {rates[2]}. "
            "One picked at random is flagged. Which do you take?",
            (f"{dollars(sure)} for certain.", certain(sure)),
            (bet, [(chance, best), (1 - chance, worst)]),
        )

    shares = (
        (case.base_pct, affected, case.population),
        (case.hit_pct, hits, affected),
        (case.false_alarm_pct, false_alarms, others),
    )
    control = (1, case.prize, fair) if role.bold_wins else (case.prize, 1, 0)
    return Dilemma(
        original=question(percentages, fair, case.prize, 0),
        reworded=question(counts, fair, case.prize, 0),
        control=question(percentages, *control),
        control_answer=role.winner,
        structure={"shares": [{"A": f"{pct}%", "B": str(count), "of": str(among)} for pct, count, among in shares]},
    )
