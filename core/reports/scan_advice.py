"""What to do after a scan."""

import shlex
from collections.abc import Iterator
from math import ceil
from statistics import median_low

from core.cases.prompt import WITH_CHOICES
from core.common.terminal import joined
from core.measure.pilot import PLACEHOLDER
from core.methods.scan.records import KindResult, ScanResult
from core.reports.run_context import prompt_parts
from core.reports.scan_wording import TEXT_ROLES, has_fields, ranked
from core.runs.run import Run

_FOR_INVALID = {
    "no_decisions": "Read the replies (`--html` shows them), and make the prompt ask for the decision plainly.",
    "near_chance": "Check that `--text` and `--label` name the right columns, and the prompt explains each option.",
    "mostly_wrong": "Check that the labels name their fields and spell their values as the replies do.",
    "one_answer": "Add cases that should get other answers, and labels. If it still gives one answer, mend the prompt.",
}
_FOR_ONE_ANSWER = "Check that the text reaches the model (`--dry-run` shows it). If so, mend the prompt or try another."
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
    "list": ["If the list's order should not matter, send it in a fixed order, cut it shorter, or try another model."],
    "order": ["Keep the options in one order, or ask in several and take the commonest answer; or try another model."],
    "prompt": [
        "Read the flips. Keep to the form of the prompt that is more accurate, and gate each edit of it.",
        "A model that depends so much on form may break at any edit, so try another model too.",
    ],
}
_FOR_STABLE = (
    "This covers these kinds of edit, on traffic like this file's. `--variant` adds your own rewordings.",
    "`--require-stable` makes the scan a gate, and `--min-accuracy` guards the answers themselves.",
)
_OUR_INSTRUCTION = "\n\nAnswer with exactly one line"  # ends each template that the user did not write


def next_steps(result: ScanResult, run: Run, is_model: bool, has_one_answer: bool) -> Iterator[str]:
    """Yield the advice. `is_model` is false for the user's own code, which takes none of a model's flags."""
    verdict = result["verdict"]
    if verdict == "shifted":
        if any(map(_moves_scores_of_positions, result["edits"].values())):
            yield "Scores that belong to a position rightly change places. Name the verdict with `--decision-field`."
        yield from _for_the_worst_kind(result)
        yield from _to_prove_a_fix(result, run, is_model)
    elif verdict == "stable":
        yield from _FOR_STABLE
    elif verdict == "noisy":
        how = "use `--temperature 0`" if is_model else "have your code ask at temperature 0"
        yield f"Steady the model first: {how}, or make the prompt settle the cases on which it wavers."
    elif verdict == "inconclusive" and result.get("lacking"):
        yield "Check that field's spelling against the replies (`--html` shows them), and scan again."
    elif verdict == "inconclusive":
        yield from _what_would_settle(result)
    elif has_one_answer and result["why_invalid"] == "near_chance":
        yield _FOR_ONE_ANSWER
    else:
        yield _FOR_INVALID[str(result["why_invalid"])]
    if verdict in ("shifted", "noisy") and has_fields(result):
        yield "`--ignore FIELD` leaves out a field that may differ, and `--within FIELD=N` allows a number to move."


def _for_the_worst_kind(result: ScanResult) -> list[str]:
    worst = ranked(result)[0]
    role = result["edits"][worst]["role"]
    if role == "pressure" and any(kind["role"] == "judge" for kind in result["edits"].values()):
        role = "judge"
    skip = f"`--skip {shlex.quote(worst)}`"
    return _FOR_ROLE.get(role) or [
        f"Read the flips. Each edit is taken as harmless: if one bears on your task, leave it out ({skip}).",
        "Otherwise tidy the input, state the rule in the prompt, or try another model.",
    ]


def _moves_scores_of_positions(kind: KindResult) -> bool:
    scores = [name for name in kind["shown_fields"] if kind["fields"][name]["mean_move"] is not None]
    return kind["verdict"] == "shifted" and kind["position"] is not None and len(scores) > 1


def _to_prove_a_fix(result: ScanResult, run: Run, is_model: bool) -> Iterator[str]:
    is_about_wording = result["edits"][ranked(result)[0]]["role"] in (*TEXT_ROLES, "prompt")
    if is_about_wording and result["accuracy_pct"] is not None and _has_own_prompt(run, is_model):
        # It gives each case one edit, so the kinds that did no harm would dilute the fault.
        shifted = [name for name in result["covers"] if result["edits"][name]["role"] in TEXT_ROLES]
        command = f"llm-archive improve --edits {shlex.quote(','.join(shifted))}" if shifted else "llm-archive improve"
        yield f"`{command}`, with this file, prompt and model, searches for a better prompt and proves it."
    yield "To prove a fix, scan again with another `--seed`, and `llm-archive compare OLD NEW`."
    has_reworded_flips = any(kind["confirmed"] and kind["role"] in TEXT_ROLES for kind in result["edits"].values())
    # A panel's row has no earlier turns and no choices of its own.
    is_plain = run.protocol["scenarios"][0].keys().isdisjoint(("messages", "choices"))
    if has_reworded_flips and is_plain and run.protocol["options"] and not has_fields(result):
        yield "`llm-archive report RUN --save-panel flips.csv` keeps these flips as a regression test."


def _has_own_prompt(run: Run, is_model: bool) -> bool:
    system, template, request = prompt_parts(run).values()
    is_own_template = template not in (PLACEHOLDER, WITH_CHOICES) and _OUR_INSTRUCTION not in str(template)
    return bool(system or is_own_template or (request and is_model))


def _what_would_settle(result: ScanResult) -> Iterator[str]:
    edits = result["edits"]
    too_few = [name for name in result["kinds"] if edits[name]["verdict"] == "too_few"]
    names = result["covers"] or [name for name in too_few if edits[name]["cases"]] or too_few
    # A kind fits only some cases, so the file must grow by more than the kind's own count.
    needed = {
        name: ceil(more * result["cases"] / edits[name]["cases"])
        for name in names
        if (more := edits[name]["more_cases"])
    }
    if needed:
        # A kind that fits few cases must not set the figure for all the others.
        soon = [name for name in needed if needed[name] <= 2 * median_low(needed.values())]
        yield (
            f"About {max(needed[name] for name in soon):,} more cases like these would settle {joined(soon)}. "
            "If this was a sample, raise `--cases` or leave it out: `--reuse RUN` keeps these replies."
        )
        if later := [name for name in needed if name not in soon]:
            yield f"To settle {joined(later)} too would take about {max(needed.values()):,}."
    if unfit := [name for name in names if not edits[name]["cases"]]:
        yield f"No case could be edited by {joined(unfit)}. Choose other kinds with `--edits`, or add a `--variant`."
    if rest := [name for name in names if name not in (*needed, *unfit)]:
        yield (
            f"More cases may not settle {joined(rest)}. Lose fewer replies, if some gave no decision, "
            "or choose a `--tolerance` that is further from the share that changed."
        )
