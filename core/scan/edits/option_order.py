"""The options in another order."""

from .choice import Chooser
from .kind import EditKind, Maker, NotApplicable, Scene

NAME = "option-order"


def other_order(count: int, choose: Chooser) -> list[int]:
    """Return the numbers below `count`, which is 2 or more, in any order but their own."""
    order = unchanged = [*range(count)]
    while order == unchanged:
        order = choose.some(unchanged, count)
    return order


def prepare(scene: Scene) -> Maker:
    if not scene.shows_options:
        raise NotApplicable("It needs a prompt with {options} in it, or the options as its tools.")
    return lambda case, cells: {"order": other_order(len(scene.options), scene.chooser(case, NAME))}


KIND = EditKind(NAME, "the order of the options", "prompt", prepare, role="order")
