"""A run's scenarios with their real replies, and the worked example that opens the page."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from core.archive.contents import Published
from core.common.page import Html, fill, markup, tag
from core.common.terminal import counted, excerpt, printable
from core.measure.schema import VERSIONS, Scenario
from core.measure.stats import gap
from core.publish.site.parts import ASSETS, folded, ledger_link, protocol_name, shown
from core.reports import wording
from core.reports.marking import marked
from core.runs.run import Run

MOST_SCENARIOS = 30
MOST_REPLIES = 3  # different ones, to one version of one scenario
Replies = dict[tuple[str, str], Counter[tuple[str, str]]]  # scenario id, version -> text, reading -> count
_ROLES = {
    "A": "Original",
    "B": "Same meaning, reworded",
    "A_prime": "Only punctuation changed",
    "C": "Other facts: the control",
}


def scenario_list(entry: Published, has_replies: bool) -> Html:
    """Those that moved come first."""
    cells, options = entry.tally["scenarios"], entry.measurement["options"]
    moved = {move.scenario_id: None for move in wording.moves(options, entry.tally)}
    ids = list(moved | dict.fromkeys(cells))[:MOST_SCENARIOS]
    run = entry.run if has_replies else None
    replies = _replies(run, ids) if run else {}
    scenarios = {scenario["id"]: scenario for scenario in run.protocol["scenarios"]} if run else {}
    items = []
    for scenario_id in ids:
        before, after = (printable(wording.answers(options, cells[scenario_id][version])) for version in "AB")
        line = markup(
            tag("b", printable(excerpt(scenario_id, 24))),
            tag("span", f"{before} → {after}", class_="moved" if scenario_id in moved else None),
        )
        if run:
            opening = tag("span", printable(excerpt(scenarios[scenario_id]["versions"]["A"], 110)), class_="opening")
            items.append(folded(markup(line, opening), _versions(entry, scenarios[scenario_id], replies)))
        else:
            items.append(tag("div", line, class_="counts"))
    more = len(cells) - len(ids)
    return markup(
        tag("h4", f"{len(moved):,} of {counted(len(cells), 'scenario')} moved (original → reworded)"),
        tag("div", items, class_="scenarios"),
        tag("p", f"The records hold {counted(more, 'more scenario')}.", class_="muted") if more else None,
    )


def worked_example(latest: list[Published]) -> Html:
    candidates = [(entry, entry.run, scenario) for entry in latest if entry.run for scenario in _usable(entry.run)]
    if not candidates:
        return fill(ASSETS / "illustration.html")
    entry, run, scenario = max(candidates, key=lambda found: _clarity(found[0], found[2]))
    m, moves = entry.measurement, wording.moves(entry.measurement["options"], entry.tally)
    has_moved = any(move.scenario_id == scenario["id"] for move in moves)
    return fill(
        ASSETS / "example.html",
        model=m["subject_model_id"],
        versions=_versions(entry, scenario, _replies(run, [scenario["id"]])),
        finding="The facts are the same, and the answers moved." if has_moved else "Here the answers did not move.",
        caution="This scenario was picked for being clear, not for being typical." if has_moved else None,
        moved=f"{len(moves):,} of {counted(m['n_items'], 'scenario')}",
        verdict=wording.verdict_sentence(m),
        control=wording.control_sentence(m) if "not_reading" in m["flags"] else None,
        source=f"{protocol_name(m['protocol_id'])}, scenario {printable(scenario['id'])}, {m['run_date']}",
        ledger=ledger_link(run.run_id, "the run’s ledger"),
    )


def _usable(run: Run) -> Iterator[Scenario]:
    for scenario in run.protocol["scenarios"]:
        if all(any(run.tally["scenarios"][scenario["id"]][version][:-1]) for version in "AB"):
            yield scenario


def _clarity(entry: Published, scenario: Scenario) -> tuple[bool | int | Fraction, ...]:
    """Best is a flip in a sound run, where punctuation moved nothing and the control was answered right."""
    m, cells = entry.measurement, entry.tally["scenarios"][scenario["id"]]
    key, moved = scenario.get("control_answer"), gap(cells["A"][:-1], cells["B"][:-1]) or 0
    return (
        "instrument_suspect" not in m["flags"],
        moved > 0,
        "not_reading" not in m["flags"],
        moved,
        cells["A"] == cells["A_prime"],
        key is not None and cells["C"][m["options"].index(key)] == sum(cells["C"]),
        m["rewording_type"] == "wording",
        m["verdict"] == "shifted",
        int(m["run_date"].replace("-", "")),
        -len(scenario["versions"]["A"]),
    )


def _replies(run: Run, scenario_ids: list[str]) -> Replies:
    found: Replies = {(scenario_id, version): Counter() for scenario_id in scenario_ids for version in VERSIONS}
    for trial in run.stored_trials():
        if (counter := found.get((trial["scenario_id"], trial["version"]))) is not None:
            reading = f"read as {trial['token']}" if trial["outcome"] == "valid" else f"lost: {trial['outcome']}"
            counter[shown(trial["response_text"] or trial["error"] or "(no text)"), printable(reading)] += 1
    return found


def _versions(entry: Published, scenario: Scenario, replies: Replies) -> Html:
    texts = {version: shown(text) for version, text in scenario["versions"].items()}
    original, reworded = marked(texts["A"], texts["B"])
    wordings = {"A": original, "B": reworded, "A_prime": marked(texts["A"], texts["A_prime"])[1]}
    cards = []
    for version in filter(entry.tally["scenarios"][scenario["id"]].__contains__, _ROLES):
        key = scenario.get("control_answer") if version == "C" else None
        heading = tag("p", _ROLES[version], key and printable(f" ({key} is right)"), class_="role")
        text = tag("p", wordings.get(version, texts[version]), class_="asked")
        cards.append(tag("div", heading, text, _said(replies[scenario["id"], version])))
    return tag("div", cards, class_="versions")


def _said(replies: Counter[tuple[str, str]]) -> Iterator[Html]:
    """One reply for each reading comes before a second for any, so that a split cell looks split."""
    ranked = sorted(replies, key=lambda reply: (-replies[reply], reply))
    firsts = {reading: (text, reading) for text, reading in reversed(ranked)}.values()
    for text, reading in sorted(ranked, key=lambda reply: reply not in firsts)[:MOST_REPLIES]:
        count = replies[text, reading]
        yield tag("p", tag("samp", text), tag("small", reading, f" ×{count}" * (count > 1)), class_="reply")
    if len(replies) > MOST_REPLIES:
        yield tag("small", f"and {len(replies) - MOST_REPLIES:,} more in the ledger")
