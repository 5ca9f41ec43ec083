"""The user's prompt with its worked examples, or the lines that describe its options, in another order."""

from core.scan.alternatives import other_orders

from .kind import EditKind, Maker, Scene
from .prompt_variants import prompt_maker

NAME = "prompt-order"
NEEDS = "a prompt with worked examples or a list of the options, whose order is no rule"


def prepare(scene: Scene) -> Maker:
    return prompt_maker(scene, NAME, other_orders, NEEDS)


KIND = EditKind(NAME, "the order within the prompt", "prompt", prepare, role="prompt", needs=NEEDS)
