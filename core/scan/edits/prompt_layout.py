"""The user's prompt in another layout, with every word as it was."""

from core.scan.alternatives import other_layouts

from .kind import EditKind, Maker, Scene
from .prompt_variants import prompt_maker

NAME = "prompt-layout"
NEEDS = "a prompt with headings, fields, bullets, blank lines or bold"


def prepare(scene: Scene) -> Maker:
    return prompt_maker(scene, NAME, other_layouts, NEEDS)


KIND = EditKind(NAME, "the layout of the prompt", "prompt", prepare, role="prompt", needs=NEEDS)
