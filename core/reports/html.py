"""One run as a self-contained page. It needs no script, and says what its caps leave out."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from core.common.page import Html, fill, markup, page, table, tag
from core.common.terminal import counted, excerpt
from core.measure.schema import VERSIONS, Measurement
from core.measure.stats import percent
from core.reports import wording
from core.reports.marking import MOST_CHARACTERS, marked, shortened
from core.reports.scenarios import ScenarioResult, scenario_results
from core.reports.wording import VERSION_LETTERS, VERSION_NAMES, pct
from core.runs.run import Run

MOST_SCENARIOS = 150
MOST_REPLIES = 3  # different ones for each decision in a version
_ASSETS = Path(__file__).with_name("assets")
_NAMED_COLOURS = 6


class _Reply(NamedTuple):
    decision: str
    text: Html


Replies = dict[tuple[str, str], Counter[_Reply]]  # by scenario id and version


def report_page(run: Run) -> str:
    m, options, results = run.measurement, run.protocol["options"], scenario_results(run)
    shown, moved = results[:MOST_SCENARIOS], sum(bool(result.gap) for result in results)
    replies = _replies(run, {result.scenario["id"] for result in shown})
    cards = [_card(number, result, options, replies) for number, result in enumerate(shown)]
    left_out = (
        f"This page shows {len(shown)} of {len(results):,} scenarios, those that moved most first. It leaves out "
        f"{max(0, moved - len(shown)):,} that moved and {len(results) - max(moved, len(shown)):,} that did not. "
        "The report's CSV (--csv) has them all."
    )
    notes = [wording.control_sentence(m), wording.what_would_settle(m), *wording.remarks(run)]
    body = fill(
        _ASSETS / "report.html",
        model=m["subject_model_id"],
        protocol=m["protocol_id"],
        date=m["run_date"],
        verdict=m["verdict"] or "",
        headline=wording.HEADLINES[m["verdict"]],
        sentence=wording.verdict_sentence(m),
        tiles=_tiles(m, moved, run.replies),
        notes=(tag("p", note) for note in notes if note),
        legend=(tag("li", _bar_part(options, place, 1, ""), name) for place, name in enumerate([*options, "lost"])),
        chart=_chart(shown, options),
        left_out=tag("p", left_out, class_="muted") if len(shown) < len(results) else None,
        moved=cards[:moved] or tag("p", "None."),
        others=[tag("h2", "The other scenarios"), cards[moved:]] if cards[moved:] else None,
        figures=table(("Figure", "Value", "Reading"), wording.figures(m), "Pooled figures"),
        losses=_listed(wording.losses(m)),
        flags=_listed([f"{flag}: {wording.FLAGS[flag]}" for flag in m["flags"]]),
        limits=_listed([*wording.LIMITS]),
        record=_record(run),
        most_replies=MOST_REPLIES,
        most_characters=f"{MOST_CHARACTERS:,}",
    )
    return page(f"{m['subject_model_id']} on {m['protocol_id']}", body, _ASSETS / "report.css", kind="report")


def _tiles(m: Measurement, moved: int, calls: int) -> Iterator[Html]:
    tiles = [(f"{moved:,} of {m['n_items']:,}", "scenarios moved")]
    if m["verdict"]:
        tiles += [
            (pct(m["shift_pct"]), f"shift, and at most {pct(m['shift_high_pct'])}"),
            (pct(m["shift_null_pct"]), "moved by a cosmetic edit"),
        ]
    tiles.append((f"{sum(m['n_valid'].values()):,} of {calls:,}", "replies gave a decision"))
    return (tag("div", tag("strong", value), label) for value, label in tiles)


def _chart(results: list[ScenarioResult], options: list[str]) -> Html:
    versions = [version for version in VERSIONS if any(version in result.cells for result in results)]
    rows = (
        [
            tag(
                "th",
                tag("a", excerpt(result.scenario["id"], 40), href=f"#scenario-{number}"),
                tag("span", "moved", class_="bad") if result.gap else None,
                scope="row",
            ),
            *(_bar(options, result.cells[version]) if version in result.cells else None for version in versions),
        ]
        for number, result in enumerate(results)
    )
    headings = ["Scenario", *map(_version_name, versions)]
    return table(headings, rows, "Decisions by scenario and version", class_="chart")


def _bar(options: list[str], cell: list[int]) -> Html:
    names, label = [*options, "lost"], wording.answers(options, cell)
    parts = (_bar_part(options, place, count, names[place]) for place, count in enumerate(cell) if count)
    return tag("div", parts, class_="bar", role="img", aria_label=label, title=label)


def _bar_part(options: list[str], place: int, count: int, name: str) -> Html:
    """Each part bears its option's name, since colour alone cannot tell twenty apart."""
    colour = f"var(--series-{place})" if place < _NAMED_COLOURS else f"hsl({place * 137 % 360} 50% var(--shade))"
    is_lost = place == len(options)
    style = f"flex-grow:{count}" + ("" if is_lost else f";background:{colour}")
    return tag("span", name, class_="part lost" if is_lost else "part", style=style)


def _card(number: int, result: ScenarioResult, options: list[str], replies: Replies) -> Html:
    scenario, texts = result.scenario, result.scenario["versions"]
    original, reworded = marked(texts["A"], texts["B"])
    wordings = {"A": original, "B": reworded, "A_prime": marked(texts["A"], texts["A_prime"])[1]}
    if "C" in texts:
        wordings["C"] = shortened(texts["C"])
    key = f"; the right answer is {scenario['control_answer']}" if "control_answer" in scenario else ""
    columns = [
        tag(
            "div",
            tag("h3", _version_name(version), key * (version == "C")),
            tag("div", text, class_="quoted", dir="auto"),
            _bar(options, result.cells[version]),
            _reply_list(replies[scenario["id"], version], sum(result.cells[version])),
        )
        for version, text in wordings.items()
    ]
    before, after = (wording.answers(options, result.cells[version]) for version in "AB")
    badges = {
        f"moved {pct(percent(result.gap))}": result.gap,
        "cosmetic edit moved it": result.cosmetic_gap,
        "control missed": result.control_misses,
        f"{result.lost:,} lost": result.lost,
    }
    summary = tag(
        "summary",
        tag("strong", excerpt(scenario["id"], 80)),
        tag("span", before if before == after else f"{before} \u2192 {after}"),
        (
            tag("span", text, class_="badge bad" if text.startswith("moved") else "badge warn")
            for text, holds in badges.items()
            if holds
        ),
    )
    # The link points inside, which makes a browser open the details.
    inside = tag("div", columns, class_="versions", id=f"scenario-{number}")
    return tag("details", summary, inside, class_="scenario", open=bool(result.gap))


def _replies(run: Run, scenario_ids: set[str]) -> Replies:
    """One pass over the ledger, keeping only what is shown."""
    found: Replies = {}
    for trial in run.stored_trials():
        if trial["scenario_id"] in scenario_ids:
            kept = found.setdefault((trial["scenario_id"], trial["version"]), Counter())
            decision = trial["token"] or f"lost ({wording.LOSSES[trial['outcome']]})"
            reply = _Reply(decision, shortened(trial["response_text"] or trial["error"] or ""))
            if reply in kept or sum(other.decision == decision for other in kept) < MOST_REPLIES:
                kept[reply] += 1
    return found


def _reply_list(replies: Counter[_Reply], asked: int) -> Iterator[Html]:
    for reply, times in replies.most_common():
        yield tag("p", f"{counted(times, 'reply', 'replies')}: {reply.decision}", class_="caption")
        yield tag("pre", reply.text, dir="auto", tabindex=0 if len(reply.text) > 300 else None)
    if rest := asked - replies.total():
        yield tag("p", f"{counted(rest, 'other reply is', 'other replies are')} left out.", class_="caption")


def _version_name(version: str) -> str:
    return f"{VERSION_LETTERS[version]} {VERSION_NAMES[version]}"


def _listed(lines: list[str]) -> Html:
    return tag("ul", (tag("li", line) for line in lines)) if lines else tag("p", "None.")


def _record(run: Run) -> Iterator[Html]:
    settings, protocol = run.header["settings"], run.protocol
    prompts = {"Template": protocol["template"], "System prompt": settings["system"]}
    facts = {
        "Run": run.run_id,
        "Model": f"{settings['model']} ({settings['provider']})",
        "Protocol hash": protocol["protocol_sha256"],
        "Ledger's last hash": run.head,
    }
    for name, text in prompts.items():
        yield markup(tag("dt", name), tag("dd", tag("div", shortened(text), class_="quoted") if text else "None."))
    for name, value in facts.items():
        yield markup(tag("dt", name), tag("dd", tag("code", value)))
