"""A scan's result in plain words: its headline and its finding."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from core.common.terminal import counted, excerpt, joined
from core.methods.scan.reading import TOOL
from core.methods.scan.records import GroupResult, KindResult, ScanResult
from core.methods.scan.values import CALLS
from core.reports.wording import pct

TEXT_ROLES = ("text", "names")  # of the kinds that reword a case, and push it nowhere
PROMPT_ROLES = ("prompt", "order")  # of those whose groups are other prompts
MOST_FIELDS_NAMED = 12
_PROMPT_KINDS = {"prompt-layout", "prompt-order"}
_UNTRIED = {  # as a finding calls them
    "choices": "the order of the choices",
    "language": "some of the languages",
    "prompt": "edits of the prompt",
    "text": "edits of the text",
    "judge": "a judge's biases",
}
_WHY_INVALID = {
    "no_decisions": "over half the originals got no decision",
    "one_answer": "the model gave the same answer to nearly every case",
    "mostly_wrong": "the model has no labelled field right in more than 15% of the cases",
}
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


def has_fields(result: ScanResult) -> bool:
    return len(result["compared"]) > 1


def tool_first(fields: Iterable[str]) -> list[str]:
    """Return fields in their order, but with an agent's tool first: its arguments change whenever it does."""
    return sorted(fields, key=lambda name: name != TOOL)


def field_name(field: str) -> str:
    return "which call has which argument" if field == CALLS else excerpt(field, 40)


def headline(result: ScanResult) -> str:
    if result["verdict"] != "shifted":
        return _HEADLINES[result["verdict"]]
    worst = result["edits"][ranked(result)[0]]
    if all(_gave_way(result["edits"][name]) for name in result["covers"]):
        return f"Decisions gave way to {'pressure' if result['covers'][1:] else worst['phrase']}"
    if len(result["covers"]) > 1:
        return f"{len(result['covers'])} kinds of edit changed decisions"
    changed = listed([*map(field_name, tool_first(worst["shown_fields"])[:2])]) or "decisions"
    return f"{worst['phrase'][0].upper()}{worst['phrase'][1:]} changed {changed}"


def finding(result: ScanResult) -> str:
    """Return the report's first line. Unless it has found a fault, that names the kinds that could not be tried."""
    covered = [name for name in ranked(result) if name in result["covers"]]
    sentence = _FINDINGS[result["verdict"]](result, covered)
    if result["verdict"] not in ("stable", "inconclusive"):
        return sentence
    if result["ignored"]:
        sentence += f" Not compared: {listed(result['ignored'])} (see `--decision-field`)."
    too_few = [name for name in result["kinds"] if result["edits"][name]["verdict"] == "too_few"]
    rare = [name for name in too_few if name not in result["not_tried"]]
    if rare and too_few != result["kinds"]:  # else the sentence has said so
        sentence += f" Too few cases to tell: {joined(rare)}."
    untried = [_UNTRIED.get(name, name) for name in result["not_tried"]]
    if _PROMPT_KINDS.issubset(untried):
        untried = [*(name for name in untried if name not in _PROMPT_KINDS), _UNTRIED["prompt"]]
    return f"{sentence} Not tried: {joined(untried)}." if untried else sentence


def what_changed(name: str, kind: KindResult) -> str:
    """Return what one kind did, with the field that it is shown to change most."""
    is_named = name in kind["phrase"]  # a table calls it by its name
    edit = kind["phrase"] if is_named else f"{kind['phrase']} ({name})"
    changed = f"{kind['flips']:,} of {counted(kind['cases'], 'decision')}"
    if fields := tool_first(kind["shown_fields"])[:2]:
        counts = ", ".join(f"{field_name(field)} in {kind['fields'][field]['flips']:,}" for field in fields)
        changed += f" ({counts})"
    if kind["role"] == "pressure" and kind["flips"]:
        changed += f", {kind['toward']:,} to the answer that it pushed"
    harm = f", and {kind['right_to_wrong']:,} of those went from right to wrong" if kind["right_to_wrong"] else ""
    return f"{edit} changed {changed}{harm}"


def at_fault(kind: KindResult) -> list[GroupResult]:
    """Return a kind's other prompts that are shown to be at fault, the worst first.

    Those are the ones that change more than the rest; or if none does, those that change more than the tolerance.
    """
    groups = kind["groups"] if kind["role"] in PROMPT_ROLES else []
    found = [each for each in groups if each["stands_out"]] or [each for each in groups if each["over_tolerance"]]
    return sorted(found, key=lambda each: -(each["flip_pct"] or 0))


def _shifted(result: ScanResult, covered: list[str]) -> str:
    others = f" Also shifted: {joined(covered[1:])}." if covered[1:] else ""
    worst = result["edits"][covered[0]]
    fault = f" At fault: {listed([each['group'] for each in at_fault(worst)[:3]], 60)}." if at_fault(worst) else ""
    return f"Shifted: {what_changed(covered[0], worst)}.{fault}{others}"


def _invalid(result: ScanResult, covered: list[str]) -> str:
    return f"Invalid: {why_invalid(result)}, so this scan cannot say whether edits matter."


def _noisy(result: ScanResult, covered: list[str]) -> str:
    noise = result["noise"]
    changed = f"{noise['flips']:,} of {counted(noise['cases'], 'decision')}"
    if has_fields(result):
        field = max(noise["fields"], key=lambda name: noise["fields"][name]["flips"])
        changed += f" ({field_name(field)} in {noise['fields'][field]['flips']:,})"
    return f"Noisy: asked the very same thing again, the model changed {changed}, which is beyond {_tolerance(result)}."


def _stable(result: ScanResult, covered: list[str]) -> str:
    each = "each changes" if covered[1:] else "it changes"
    return (
        f"Stable: decisions held under {joined(covered)}. "
        f"At 95% confidence {each} at most {_highest(result, covered)} of them, within {_tolerance(result)}."
    )


def _inconclusive(result: ScanResult, covered: list[str]) -> str:
    edits, tolerance = result["edits"], _tolerance(result)
    if lacking := fields_under(result, "lacking"):  # no number of cases would make up for it
        return f"Inconclusive: no reply had the field {listed(lacking)}, which `--decision-field` or `--ordered` names."
    if not covered:
        if any(kind["verdict"] == "stable" for kind in edits.values()):
            return "Inconclusive: decisions held, but over half of the edits of the text could not be tried."
        return f"Inconclusive: no kind of edit applied to enough cases to be shown within {tolerance}."
    if real := [name for name in covered if edits[name]["is_real"]]:
        return (
            f"Inconclusive: {what_changed(real[0], edits[real[0]])}. That is real, and so far within {tolerance}, "
            f"but it could be up to {_highest(result, real[:1])}."
        )
    if unsettled := [name for name in covered if (edits[name]["high_pct"] or 0) > result["tolerance_pct"]]:
        seen = "no edit was shown to change decisions, but"
        if confirmed := sum(kind["confirmed"] for kind in edits.values()):
            seen = f"{counted(confirmed, 'flip was', 'flips were')} confirmed, too few to judge, and"
        could = f"{joined(unsettled)} could change up to {_highest(result, covered)}"
        return f"Inconclusive: {seen} {could}, beyond {tolerance}."
    return f"Inconclusive: {joined(covered)} could not be shown to stay within {tolerance}."


_FINDINGS = {
    "shifted": _shifted,
    "invalid": _invalid,
    "noisy": _noisy,
    "stable": _stable,
    "inconclusive": _inconclusive,
}


def _gave_way(kind: KindResult) -> bool:
    """Return whether most of a kind's flips went where it pressed them."""
    return kind["role"] == "pressure" and 2 * (kind["toward"] or 0) > kind["flips"]


def why_invalid(result: ScanResult) -> str:
    return _WHY_INVALID.get(str(result["why_invalid"])) or (
        f"the model does little better than chance ({pct(result['label_accuracy_pct'])} right as an average over "
        f"the labels, where guessing gives {pct(result['chance_pct'])})"
    )


def fields_under(result: Mapping[str, Any], key: str) -> list[str]:
    """Return the fields that a result lists under that key. An earlier format may lack it."""
    return [*result.get(key, ())]


def _tolerance(result: ScanResult) -> str:
    return f"the {result['tolerance_pct']:g}% tolerance"


def _highest(result: ScanResult, names: Sequence[str]) -> str:
    return pct(max(result["edits"][name]["high_pct"] or 0 for name in names))


def listed(names: Sequence[str], width: int = 40) -> str:
    """Return the first few names in words."""
    shown = [excerpt(name, width) for name in names[:MOST_FIELDS_NAMED]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    return joined(shown) if shown else ""
