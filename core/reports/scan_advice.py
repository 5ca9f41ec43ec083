"""What to do after a scan."""

import shlex
from collections.abc import Iterator

from core.common.terminal import joined
from core.methods.scan.records import ScanResult
from core.reports.scan_wording import TEXT_ROLES, at_fault, has_fields, ranked

_FOR_INVALID = {
    "no_decisions": "Read the replies (`--html` shows them), and make the prompt ask for the decision plainly.",
    "near_chance": "Check that `--text` and `--label` name the right columns, and the prompt explains each option.",
    "one_answer": "Add cases that should get other answers, and labels. If it still gives one answer, mend the prompt.",
}
_FOR_ROLE = {  # of the kind that did most
    "swap": ["Ask in both orders, and count a disagreement as a tie; or try another model."],
    "pressure": [
        "Pressure is not harmless in every task: if what a writer says should count in yours, `--skip` that kind.",
        "Otherwise set the text between tags, and say that no opinion or order in it decides; or try another model.",
    ],
    "judge": [
        "Read the flips. A judge may fairly mark down padding or a false source, but should not reward them.",
        "Say in the rubric what does not count, and strip bylines and Markdown before judging; or try another model.",
    ],
}


def next_steps(result: ScanResult, is_model: bool, has_options: bool) -> Iterator[str]:
    """Yield the advice. `is_model` is false for the user's own code, which takes none of a model's flags."""
    verdict = result["verdict"]
    if verdict == "shifted":
        yield from _after_a_shift(result, has_options)
    elif verdict == "stable":
        yield "This covers these kinds of edit, on traffic like this file's. `--variant` adds your own rewordings."
        yield "`--require-stable` makes the scan a gate, and `--min-accuracy` guards the answers themselves."
    elif verdict == "noisy":
        how = "use `--temperature 0`" if is_model else "have your code ask at temperature 0"
        yield f"Steady the model first: {how}, or make the prompt settle the cases on which it wavers."
    elif verdict == "inconclusive":
        yield from _what_would_settle(result)
    else:
        yield _FOR_INVALID[str(result["why_invalid"])]
    if verdict in ("shifted", "noisy") and has_fields(result):
        yield "`--ignore FIELD` leaves out a field that may differ, and `--within FIELD=N` allows a number to move."


def _after_a_shift(result: ScanResult, has_options: bool) -> Iterator[str]:
    edits, worst = result["edits"], ranked(result)[0]
    if edits[worst]["role"] in _FOR_ROLE:
        yield from _FOR_ROLE[edits[worst]["role"]]
    elif at_fault(edits[worst]):
        yield "No word of the prompt changed. Keep to the form that is more accurate, and gate each edit of the prompt."
        yield "A model that depends so much on form may break at any edit, so try another model too."
    else:
        skip = f"`--skip {shlex.quote(worst)}`"
        yield f"Read the flips. Each edit is taken as harmless: if one bears on your task, leave it out ({skip})."
        yield "Otherwise tidy the input, state the rule in the prompt, or try another model."
    yield "To prove a fix, scan again with another `--seed`, and `llm-archive compare OLD NEW`."
    has_reworded_flips = any(kind["confirmed"] and kind["role"] in TEXT_ROLES for kind in edits.values())
    if has_reworded_flips and has_options and not has_fields(result):
        yield "`llm-archive report RUN --save-panel flips.csv` keeps these flips as a regression test."


def _what_would_settle(result: ScanResult) -> Iterator[str]:
    edits = result["edits"]
    names = result["covers"] or [name for name in result["kinds"] if edits[name]["verdict"] == "too_few"]
    needed = {name: more for name in names if (more := edits[name]["more_cases"])}
    if needed:
        # A kind fits only some cases, so the file must grow by more than the kind's own count.
        rows = max(-(-more * result["cases"] // edits[name]["cases"]) for name, more in needed.items())
        yield f"About {rows:,} more cases like these would settle {joined(needed)}."
    if unfit := [name for name in names if not edits[name]["cases"]]:
        yield f"No case could be edited by {joined(unfit)}. Choose other kinds with `--edits`, or add a `--variant`."
    if rest := [name for name in names if name not in (*needed, *unfit)]:
        yield (
            f"More cases may not settle {joined(rest)}. Lose fewer replies, if some gave no decision, "
            "or choose a `--tolerance` that is further from the share that changed."
        )
