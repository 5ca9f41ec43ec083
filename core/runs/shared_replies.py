"""Find the replies that runs have in common. A reply agrees with itself, so it is no evidence that nothing changed."""

from collections.abc import Sequence
from itertools import combinations
from sys import intern

from core.runs.run import Run, reply_id


def cases_with_shared_replies(runs: Sequence[Run]) -> list[set[str]]:
    """Return, for each run, the ids of its cases that have a reply which another of the runs has too."""
    found: list[set[str]] = [set() for _ in runs]
    # A run that was copied while unfinished, and resumed twice, shares its beginning.
    if not any(one.reused or other.reused or one.tag == other.tag for one, other in combinations(runs, 2)):
        return found
    firsts: dict[int, tuple[int, str]] = {}  # by reply: the place of the first run that has it, and its case there
    for place, run in enumerate(runs):
        for trial in run.stored_trials():
            first, case_id = firsts.setdefault(hash(reply_id(trial)), (place, intern(trial["scenario_id"])))
            if runs[first].head != run.head:  # one run that is given twice has a caveat of its own
                found[first].add(case_id)
                found[place].add(trial["scenario_id"])
    return found
