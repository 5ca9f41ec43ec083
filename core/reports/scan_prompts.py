"""What a scan found of the prompt: the layout or order at fault, and any that did better than the user's own."""

from collections.abc import Iterator

from core.common.terminal import counted
from core.methods.scan.records import GroupResult, KindResult, ScanProtocol, ScanResult
from core.reports.scan_wording import PROMPT_ROLES, at_fault, ranked
from core.reports.view import Difference
from core.reports.wording import pct
from core.scan.prompt_difference import changed_parts, difference

LEAST_GAIN = 3  # cases, by which another prompt must lead to be worth a reader's time
_A_LEAD = "That is a lead and no proof: of several prompts, one does best by chance. Scan with it, and `compare`."


def differences(result: ScanResult, protocol: ScanProtocol, system: str | None) -> Iterator[Difference]:
    """Yield the worst prompt of each kind that has one at fault, and the most accurate of all."""
    kinds = {name: result["edits"][name] for name in ranked(result) if result["edits"][name]["role"] in PROMPT_ROLES}
    shown = [(name, faults[0], "At fault") for name, kind in kinds.items() if (faults := at_fault(kind))]
    groups = [(name, group) for name, kind in kinds.items() for group in kind["groups"] if _gain(group) >= LEAST_GAIN]
    if groups:
        name, best = max(groups, key=lambda each: _gain(each[1]))
        if not any(group is best for _, group, _ in shown):
            shown.append((name, best, "More accurate"))
    for name, group, title in shown:
        case = next(
            each for each in protocol["scenarios"] if each["variants"].get(name, {}).get("group") == group["group"]
        )
        parts = changed_parts(protocol, case, case["variants"][name], system)
        lines = [line for part in parts for line in difference(*part)]
        yield Difference(f"{title}: {group['group']}", lines, _note(group))


def group_mark(kind: KindResult, group: GroupResult) -> str:
    """Return what a table says of a group."""
    if group["stands_out"]:
        return "more than the others"
    return "beyond the tolerance" if group["over_tolerance"] and kind["role"] in PROMPT_ROLES else ""


def _note(group: GroupResult) -> str:
    note = f"This edit of your prompt changed {group['flips']:,} of {counted(group['cases'], 'decision')}"
    if group["accuracy_pct"] is None:
        return f"{note}."
    note += (
        f", and accuracy on those cases went from {pct(group['accuracy_before_pct'])} to {pct(group['accuracy_pct'])}."
    )
    return f"{note} {_A_LEAD}" if _gain(group) > 0 else note


def _gain(group: GroupResult) -> int:
    """Return about how many more cases are right under a group's prompt than under the user's."""
    return round(((group["accuracy_pct"] or 0) - (group["accuracy_before_pct"] or 0)) * group["cases"] / 100)
