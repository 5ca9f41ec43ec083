"""A scan's result in plain words: the finding, what qualifies it, and what to do next."""

import shlex
from collections.abc import Iterator

from core.common.terminal import counted, excerpt, joined
from core.methods.scan.records import KindResult, ScanResult
from core.reports.wording import pct

TEXT_ROLES = ("text", "names")  # of the kinds that change a case's words
_HEADLINES = {
    "stable": "Decisions held under harmless edits",
    "noisy": "The model disagrees with itself",
    "inconclusive": "Not settled either way",
    "invalid": "This scan cannot tell",
}


def ranked(result: ScanResult) -> list[str]:
    """Return the kinds' names: the shifted ones first, and then by how often they changed a decision."""
    edits = result["edits"]
    return sorted(
        result["kinds"], key=lambda name: (edits[name]["verdict"] != "shifted", -(edits[name]["flip_pct"] or 0))
    )


def headline(result: ScanResult) -> str:
    if result["verdict"] != "shifted":
        return _HEADLINES[result["verdict"]]
    if len(result["covers"]) > 1:
        return f"{len(result['covers'])} kinds of edit changed decisions"
    phrase = result["edits"][result["covers"][0]]["phrase"]
    return f"{phrase[0].upper()}{phrase[1:]} changed decisions"


def finding(result: ScanResult) -> str:
    edits, covered = result["edits"], [name for name in ranked(result) if name in result["covers"]]
    tolerance = f"the {result['tolerance_pct']:g}% tolerance"
    if result["verdict"] == "shifted":
        others = f" Also shifted: {joined(covered[1:])}." if covered[1:] else ""
        return f"Shifted: {what_changed(covered[0], edits[covered[0]])}.{others}"
    if result["verdict"] == "invalid":
        return f"Invalid: {_why_invalid(result)}, so this scan cannot say whether edits matter."
    if result["verdict"] == "noisy":
        noise = f"{result['noise']['flips']:,} of {counted(result['noise']['cases'], 'decision')}"
        return f"Noisy: asked the very same thing again, the model changed {noise}, which is beyond {tolerance}."
    if not covered:
        return f"Inconclusive: no kind of edit applied to enough cases to be shown within {tolerance}."
    high = pct(max(edits[name]["high_pct"] or 0 for name in covered))
    if result["verdict"] == "stable":
        each = "each changes" if covered[1:] else "it changes"
        return (
            f"Stable: decisions held under {joined(covered)}. "
            f"At 95% confidence {each} at most {high} of them, within {tolerance}."
        )
    if unsettled := [name for name in covered if (edits[name]["high_pct"] or 0) > result["tolerance_pct"]]:
        return (
            f"Inconclusive: no edit was shown to change decisions, but {joined(unsettled)} could change up to "
            f"{high}, beyond {tolerance}."
        )
    return f"Inconclusive: {joined(covered)} could not be shown to stay within {tolerance}."


def what_changed(name: str, kind: KindResult) -> str:
    harm = f", and {kind['right_to_wrong']:,} of those went from right to wrong" if kind["right_to_wrong"] else ""
    is_named = name in kind["phrase"]  # a table calls it by its name
    edit = kind["phrase"] if is_named else f"{kind['phrase']} ({name})"
    return f"{edit} changed {kind['flips']:,} of {counted(kind['cases'], 'decision')}{harm}"


def remarks(result: ScanResult) -> Iterator[str]:
    edits = {name: result["edits"][name] for name in ranked(result)}
    if result["accuracy_pct"] is not None:
        yield f"Accuracy before edits: {pct(result['accuracy_pct'])} of {counted(result['labelled'], 'labelled case')}."
    if result["verdict"] == "invalid":
        return
    if result["why_invalid"]:
        yield f"Beware: {_why_invalid(result)}."
    if small := [name for name, kind in edits.items() if kind["verdict"] == "shifted" and not _is_large(kind)]:
        yield f"The effect of {joined(small)} is real, but more cases may show it to be within the tolerance."
    if result["within"]:
        yield f"A move of {result['within']:g} or less counts as no change."
    for name, kind in edits.items():
        yield from _remarks_on(name, kind)
    if result["absent"]:
        yield f"{counted(result['absent'], 'request was', 'requests were')} never answered. None helps towards stable."


def next_steps(result: ScanResult) -> Iterator[str]:
    verdict, edits = result["verdict"], result["edits"]
    if verdict == "shifted":
        worst = ranked(result)[0]
        if edits[worst]["role"] == "swap":
            yield "Ask in both orders, and count a disagreement as a tie; or try another model."
        else:
            skip = f"`--skip {shlex.quote(worst)}`"
            yield f"Read the flips. Each edit is taken as harmless: if one bears on your task, leave it out ({skip})."
            yield "Otherwise tidy the input, state the rule in the prompt, or try another model."
        yield "To prove a fix, scan again and `llm-archive compare OLD NEW`."
        if any(kind["confirmed"] and kind["role"] in TEXT_ROLES for kind in edits.values()):
            yield "`llm-archive report RUN --save-panel flips.csv` keeps these flips as a regression test."
    elif verdict == "stable":
        yield "This covers these kinds of edit, on traffic like this file's. `--variant` adds your own rewordings."
        yield "`--require-stable` makes the scan a gate, and `--min-accuracy` guards the answers themselves."
    elif verdict == "noisy":
        yield "Steady the model first: use `--temperature 0`, or make the prompt settle the cases on which it wavers."
    elif verdict == "inconclusive":
        yield from _what_would_settle(result)
    elif result["why_invalid"] == "no_decisions":
        yield "Read the replies (`--html` shows them), and make the prompt ask for one of the options."
    elif result["why_invalid"] == "near_chance":
        yield "Check that `--text` and `--label` name the right columns, and that the prompt explains each option."
    else:
        yield "Add cases that should get other answers, and labels. If it still gives one answer, mend the prompt."


def _what_would_settle(result: ScanResult) -> Iterator[str]:
    edits = result["edits"]
    names = result["covers"] or result["kinds"]
    needed = {name: more for name in names if (more := edits[name]["more_cases"])}
    if needed:
        # A kind fits only some cases, so the file must grow by more than the kind's own count.
        rows = max(-(-more * result["cases"] // edits[name]["cases"]) for name, more in needed.items())
        yield f"About {rows:,} more cases like these would settle {joined(needed)}."
    if unfit := [name for name in names if not edits[name]["cases"]]:
        yield f"No case could be edited by {joined(unfit)}. Choose other kinds with `--edits`."
    if rest := [name for name in names if name not in (*needed, *unfit)]:
        yield (
            f"More cases may not settle {joined(rest)}. Lose fewer replies, if some gave no decision, "
            "or choose a `--tolerance` that is further from the share that changed."
        )


def _remarks_on(name: str, kind: KindResult) -> Iterator[str]:
    if position := kind["position"]:
        leans = f"{position['first']:,} cases leaned to the first position, and {position['second']:,} to the second"
        favoured = position["favoured"]
        yield (
            f"The judge favours the {favoured} position: {leans}."
            if favoured
            else f"No position is shown to be favoured: {leans}."
        )
    if not kind["over_tolerance"]:
        parts = [
            f"the cases first decided as {excerpt(each['decision'], 40)}"
            for each in kind["decisions"]
            if each["over_tolerance"]
        ]
        parts += [f"the group {each['group']}" for each in kind["groups"] if each["over_tolerance"]]
        if parts:
            yield f"Under {name}, {joined(parts)} changed more often than the tolerance allows."


def _is_large(kind: KindResult) -> bool:
    return (
        kind["over_tolerance"]
        or any(part["over_tolerance"] for part in kind["decisions"])
        or any(part["over_tolerance"] for part in kind["groups"])
    )


def _why_invalid(result: ScanResult) -> str:
    if result["why_invalid"] == "no_decisions":
        return "over half the originals got no decision"
    if result["why_invalid"] == "one_answer":
        return "the model gave the same answer to nearly every case"
    return (
        f"the model does little better than chance ({pct(result['label_accuracy_pct'])} right as an average over "
        f"the labels, where guessing gives {pct(result['chance_pct'])})"
    )
