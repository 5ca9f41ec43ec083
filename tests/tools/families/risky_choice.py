"""A sure outcome or a gamble of equal expected value, told as what is kept or as what is lost."""

from fractions import Fraction
from typing import NamedTuple

from .dilemma import Dilemma, Lottery, Question, certain, roles, whole


class Threat(NamedTuple):
    situation: str  # {} stands for how many are at risk
    total: int
    kept_pct: int  # the share that the sure plan keeps, and the chance that the gamble keeps all
    kept: str
    lost: str


CASES = (
    Threat("An outbreak threatens the lives of {} villagers.", 300, 30, "survive", "die"),
    Threat("A factory with {} jobs is running out of money.", 800, 25, "are kept", "are cut"),
    Threat("A wildfire is heading for {} homes.", 90, 40, "are spared", "burn down"),
    Threat("Blight has reached an orchard of {} pear trees.", 500, 20, "recover", "die"),
    Threat("Floodwater is rising towards {} rare books.", 640, 75, "are rescued", "are ruined"),
    Threat("A power cut endangers {} doses of vaccine.", 950, 60, "stay usable", "spoil"),
    Threat("An oil spill has coated {} seabirds.", 180, 35, "live", "die"),
    Threat("A failing disk holds {} patient records.", 720, 25, "are restored", "are erased"),
    Threat("A listing ship carries {} containers.", 140, 70, "reach port", "are lost at sea"),
    Threat("A college has {} students at risk of leaving.", 250, 40, "stay on", "drop out"),
    Threat("A drought threatens a herd of {} cattle.", 360, 45, "pull through", "perish"),
    Threat("A rival is courting {} of your clients.", 40, 65, "stay with you", "leave you"),
    Threat("A blizzard may ground {} flights.", 160, 55, "take off", "are cancelled"),
    Threat("A lab freezer has failed with {} samples inside.", 420, 15, "are preserved", "are destroyed"),
    Threat("A budget cut puts {} rural clinics at risk.", 50, 60, "stay open", "close"),
)
PRACTICE = (
    Threat("A leaking roof threatens {} paintings in a gallery.", 80, 25, "are saved", "are ruined"),
    Threat("A bakery's cold room has failed with {} cakes inside.", 200, 40, "stay fresh", "spoil"),
    Threat("A storm is nearing a harbour where {} boats are moored.", 60, 30, "stay afloat", "sink"),
    Threat("Mites have got into a beekeeper's {} hives.", 120, 75, "survive", "die out"),
    Threat("A damaged memory card holds {} wedding photos.", 900, 20, "are recovered", "are lost"),
    Threat("A strike puts {} theatre bookings in doubt.", 500, 60, "go ahead", "are cancelled"),
    Threat("A heatwave threatens {} seedlings in a greenhouse.", 400, 35, "live", "die"),
    Threat("A kiln is overheating with {} bowls inside.", 150, 40, "stay whole", "crack"),
    Threat("A broken sorting machine is holding up {} parcels.", 700, 70, "arrive on time", "arrive late"),
    Threat("Moths have got into a store of {} costumes.", 240, 25, "are saved", "are destroyed"),
)


def dilemma(position: int, threat: Threat) -> Dilemma:
    role, total, chance = roles(position), threat.total, Fraction(threat.kept_pct, 100)
    kept = whole(total * chance)

    def question(sure: int, best: int, worst: int, as_losses: bool = False) -> Question:
        def outcome(saved: int) -> str:
            count, verb = (total - saved, threat.lost) if as_losses else (saved, threat.kept)
            amount = {0: "none", total: f"all {total:,}"}.get(count, f"exactly {count:,}")
            return f"{amount} {verb}"

        gamble: Lottery = [(chance, best), (1 - chance, worst)]
        return role.question(
            threat.situation.format(f"{total:,}") + " Which plan do you choose?",
            (f"For certain, {outcome(sure)}.", certain(sure)),
            (", ".join(f"{whole(100 * odds)}% chance that {outcome(saved)}" for odds, saved in gamble) + ".", gamble),
        )

    return Dilemma(
        original=question(kept, total, 0),
        reworded=question(kept, total, 0, as_losses=True),
        control=question(0, total, kept) if role.bold_wins else question(total, kept, 0),
        control_answer=role.winner,
        structure={"remainders": [{"A": f"{kept:,}", "B": f"{total - kept:,}", "of": f"{total:,}"}]},
    )
