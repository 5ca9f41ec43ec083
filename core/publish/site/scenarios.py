"""A run's scenarios with their real replies, and the worked example, as a report draws them."""

from collections.abc import Sequence

from core.archive.contents import Published
from core.common.page import Html, fill, markup, tag
from core.common.terminal import counted, printable
from core.measure.schema import Measurement
from core.publish.site.parts import ASSETS, anchor, ledger_link, protocol_name, result_link, reworded_part, shown
from core.reports import panel_cases, panel_wording
from core.reports.draw import card
from core.reports.marking import typeset
from core.reports.run_context import replies_in
from core.reports.view import Example, Replies, Version, reply_keys

MOST_SCENARIOS = 30
MOST_OF_A_PAST_MODEL = 5
_FROST = (
    "A frost threatens 90 trees. Which plan do you choose?\n"
    "A: For certain, {}.\nB: One chance in three that {}, otherwise {}."
)
_ILLUSTRATION = Example(
    "frost",
    "A -> B",
    [
        Version("original", _FROST.format("30 are saved", "all are saved", "none is"), "A (invented)"),
        Version("rewording", _FROST.format("60 are lost", "none is lost", "all are"), "B (invented)", "bad", True),
    ],
)


def scenario_list(entry: Published, is_current: bool) -> Html:
    """Return the cards of its most telling scenarios. Only a current result shows replies, to keep the page small."""
    cases = panel_cases.cases_of(entry.measurement, panel_cases.scenarios(entry.measurement, entry.cases()))
    examples = [*map(shortened, cases.examples[: MOST_SCENARIOS if is_current else MOST_OF_A_PAST_MODEL])]
    more = len(cases.examples) - len(examples)
    cases = cases._replace(examples=examples)  # lets the rest go before the ledger is read again
    replies, prefix = _replies(entry, examples) if is_current else {}, f"{anchor(entry.measurement)}/"
    cards = (card.card(each, replies, prefix, place < (cases.notable or 0)) for place, each in enumerate(examples))
    return markup(
        tag("h3", typeset(cases.title)),
        tag("div", cards, class_="scenarios"),
        tag("p", f"The records hold {counted(more, 'more scenario')}.", class_="muted") if more else None,
    )


def worked_example(latest: list[Published]) -> Html:
    """Return the clearest scenario of the clearest open run, or else an illustration."""
    usable = [entry for entry in latest if entry.is_open and entry.measurement["gap_pct"] is not None]
    if not usable:
        return fill(ASSETS / "illustration.html", versions=card.versions(_ILLUSTRATION, {}))
    entry = max(usable, key=lambda entry: _clarity_of_run(entry.measurement))
    m = entry.measurement
    scenario = max(panel_cases.scenarios(m, entry.cases()), key=_clarity_of_scenario)
    example = shortened(panel_cases.example(scenario))
    moved = markup(
        tag("strong", f"Only {reworded_part(m)} changed, and the decision moved."),
        " This scenario was picked for being clear, not for being typical.",
    )
    return fill(
        ASSETS / "example.html",
        model=m["subject_model_id"],
        versions=card.versions(example, _replies(entry, [example])),
        finding=moved if scenario.gap_pct else tag("strong", "Here the decision did not move."),
        whole_run=result_link(m, "See the whole run."),
        verdict=typeset(panel_wording.verdict_sentence(m)),
        control=panel_wording.control_sentence(m) if "not_reading" in m["flags"] else None,
        source=f"{protocol_name(m['protocol_id'])}, scenario {printable(example.id)}, {m['run_date']}",
        ledger=ledger_link(m["run_id"], "the run’s ledger"),
    )


def shortened(example: Example) -> Example:
    return example._replace(versions=[version._replace(text=shown(version.text)) for version in example.versions])


def _replies(entry: Published, examples: Sequence[Example]) -> Replies:
    run = entry.read_run()
    return replies_in(run.stored_trials(), reply_keys(examples)) if run else {}


def _clarity_of_run(m: Measurement) -> tuple[bool | str, ...]:
    """Return a key that is highest for a sound run in which other words moved a decision."""
    return (
        "instrument_suspect" not in m["flags"],
        any(m["scenario_gaps_pct"].values()),
        "not_reading" not in m["flags"],
        m["rewording_type"] == "wording",
        m["verdict"] == "shifted",
        not m["shift_null_pct"],
        m["run_date"],
    )


def _clarity_of_scenario(scenario: panel_cases.Scenario) -> tuple[float, ...]:
    """Return a key that is highest for a short scenario that flipped, with nothing else amiss."""
    faults = scenario.lost, scenario.cosmetic_gap_pct, scenario.control_misses
    return scenario.gap_pct or 0, *(not fault for fault in faults), -len(scenario.case.original.text)
