"""What changed between one run and the next, the latest first."""

from collections.abc import Iterator

from core.archive.changes import FINDINGS, Change, ChangedScenario
from core.archive.contents import Archive
from core.common.page import Html, tag
from core.common.terminal import counted
from core.publish.site.parts import change_anchor, day, folded, outcome, protocol_label
from core.publish.site.scenarios import shortened
from core.reports.draw.card import card
from core.reports.view import Example, Toned, Version
from core.reports.wording import EDIT_NAMES, NO_DECISION

MOST_IN_SIGHT = 2
MOST_CHANGES = 30
_TONES = {"regressed": "bad", "invalid": "bad", "improved": "good"}


def changes(archive: Archive, has_comparisons: bool) -> Iterator[Html]:
    if not archive.changes:
        nothing = "No run has differed from the one before it by more than its tolerance and its own noise."
        yield tag("p", nothing if has_comparisons else "Nothing yet: no model has run the same protocol twice.")
        return
    gravest_first = sorted(archive.changes, key=lambda change: list(FINDINGS).index(change.finding))
    latest_first = sorted(gravest_first, key=lambda change: change.later["run_date"], reverse=True)
    yield from map(_change, latest_first[:MOST_IN_SIGHT])
    if others := latest_first[MOST_IN_SIGHT:]:
        unshown = len(latest_first) - MOST_CHANGES
        yield folded(
            counted(len(others), "more finding"),
            map(_change, latest_first[MOST_IN_SIGHT:MOST_CHANGES]),
            tag("p", f"changes.csv holds the other {unshown:,}.", class_="muted") if unshown > 0 else None,
        )


def _change(change: Change) -> Html:
    earlier, later = change.earlier, change.later
    headline = tag(
        "p",
        tag("b", later["subject_model_id"], " ", tag("span", change.verb, class_=_TONES.get(change.finding, "warn"))),
        " on ",
        protocol_label(later["protocol_id"]),
        " ",
        tag("small", day(later["run_date"])),
    )
    prefix = f"{change_anchor(later)}/"
    verdicts = tag("p", "The verdict went from ", outcome(earlier), " to ", outcome(later), ".")
    cards = (card(shortened(_example(change, each)), {}, prefix, is_notable=False) for each in change.scenarios)
    some = f"{len(change.scenarios)} of the " if len(change.scenarios) < change.changed_cases else ""
    scenarios = folded(f"See {some}{counted(change.changed_cases, 'scenario')}", verdicts, cards)
    evidence = tag("p", change.evidence, class_="muted")
    content = headline, evidence, scenarios if change.scenarios else None
    return tag("article", content, class_="change", id=change_anchor(later))


def _example(change: Change, scenario: ChangedScenario) -> Example:
    before, after = scenario.before or NO_DECISION, scenario.after or NO_DECISION
    name = EDIT_NAMES.get(scenario.kind, scenario.kind)
    decisions = f"{before} on {change.earlier['run_date']} -> {after} on {change.later['run_date']}"
    badges = [Toned(name)]
    if scenario.effect != "changed":
        badges.append(Toned(scenario.effect, "bad" if scenario.effect == "right to wrong" else "good"))
    return Example(scenario.id, f"{before} -> {after}", [Version(name, scenario.text, decisions)], badges)
