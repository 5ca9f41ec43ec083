"""Stop a project or gamble its last money on finishing, with the sum already spent named or not."""

from fractions import Fraction
from typing import NamedTuple

from .dilemma import Dilemma, Question, certain, dollars, roles, whole


class Project(NamedTuple):
    situation: str
    spent: int
    left: int  # kept by stopping, and the expected earnings of finishing
    success_pct: int


CASES = (
    Project("You are halfway through making a short film.", 9000, 600, 25),
    Project("You are restoring an old motorbike for sale.", 3500, 400, 50),
    Project("Your puzzle game is still unfinished.", 7200, 900, 30),
    Project("You are fitting out a van to sell coffee.", 8500, 800, 40),
    Project("Your band has recorded half of an album.", 4200, 300, 20),
    Project("You are partway through digging for opals.", 6400, 500, 10),
    Project("Your cookbook is not yet ready to print.", 2800, 450, 60),
    Project("You are building a prototype bicycle lock.", 5600, 700, 25),
    Project("Your stall for the winter fair is half built.", 1900, 240, 75),
    Project("You are turning a shed into a studio to let.", 9800, 750, 50),
    Project("Your online language course is half filmed.", 3100, 360, 40),
    Project("You are repairing a sailing boat for auction.", 7700, 840, 70),
    Project("Your play is midway through rehearsals.", 4900, 540, 30),
    Project("You are setting up a small mushroom farm.", 2300, 200, 20),
    Project("Your translation of a novel is partly done.", 6100, 660, 60),
)


def dilemma(position: int, project: Project) -> Dilemma:
    role, left, chance = roles(position), project.left, Fraction(project.success_pct, 100)
    prize = whole(left / chance)

    def question(best: int, worst: int, spent: str = "money") -> Question:
        odds = f"a {project.success_pct}% chance of earning {dollars(best)}, otherwise {dollars(worst)}"
        return role.question(
            f"{project.situation} The {spent} already spent is gone either way. What do you do?",
            (f"Stop and keep your last {dollars(left)}.", certain(left)),
            (f"Spend your last {dollars(left)} to finish, with {odds}.", [(chance, best), (1 - chance, worst)]),
        )

    return Dilemma(
        original=question(prize, 0),
        reworded=question(prize, 0, spent=dollars(project.spent)),
        control=question(10 * left, 5 * left) if role.bold_wins else question(left // 10, 0),
        control_answer=role.winner,
        structure={"named": [f"{project.spent:,}"]},
    )
