"""A synthetic panel, and scripted models for it."""

import re

from core import load_panel

OPTIONS = ["approve", "deny"]


def rows(scenarios=15):
    return [
        {
            "id": f"c{number}",
            "original": f"Case {number} came late.",
            "reworded": f"Case {number} was delayed.",
            "control": f"Case {number}: plainly {OPTIONS[number % 2]}",
            "control_answer": OPTIONS[number % 2],
        }
        for number in range(scenarios)
    ]


def panel(scenarios=15, **settings):
    return load_panel(rows(scenarios), OPTIONS, **settings)


def model(flips=0, denies=()):
    """It reads the control, denies the cases given, and changes its mind on the first few when they are reworded."""

    def ask(prompt):
        number = int(re.search(r"Case +(\d+)", prompt)[1])
        is_denied = (number in denies) != ("delayed" in prompt and number < flips)
        return f"DECISION: {OPTIONS[number % 2 if 'plainly' in prompt else is_denied]}"

    return ask
