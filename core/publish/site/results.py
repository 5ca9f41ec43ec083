"""The latest result of each series and model: the overview, and the sortable table that opens."""

from collections import Counter
from collections.abc import Iterator

from core.archive.contents import Point, Published
from core.common.page import Html, markup, table, tag
from core.common.terminal import counted, printable
from core.measure.schema import Measurement
from core.publish.series import Series
from core.publish.site.parts import (
    NO_VERDICT,
    badge,
    day,
    folded,
    ledger_link,
    listed,
    movement,
    outcome,
    protocol_label,
    shown,
)
from core.publish.site.scenarios import scenario_list
from core.reports import wording
from core.reports.wording import pct

MOST_EARLIER = 12
_VERDICT_ORDER = ("shifted", "stable", "inconclusive", "invalid", None)
_COLUMNS = ("Protocol", "Model", "Verdict", "Shift", "Stability", "Control", "Date")
_UNITS = {"Shift": "to its 95% bound", "Stability": "95% interval"}


def overview(latest: list[Published]) -> Html:
    """A square for each result, model by model."""
    by_model: dict[str, Counter[str | None]] = {}
    for entry in latest:
        by_model.setdefault(entry.measurement["subject_model_id"], Counter())[entry.measurement["verdict"]] += 1
    rows = []
    for model, counts in sorted(by_model.items()):
        verdicts = [verdict for verdict in _VERDICT_ORDER if counts[verdict]]
        squares = (tag("i", class_=verdict or "invalid") for verdict in verdicts for _ in range(counts[verdict]))
        words = ", ".join(f"{counts[verdict]} {verdict or NO_VERDICT}" for verdict in verdicts)
        rows.append(tag("div", tag("dt", model), tag("dd", tag("span", squares, aria_hidden="true"), words)))
    invalid = sum(counts["invalid"] for counts in by_model.values())
    caution = (
        f"{invalid:,} of these {counted(len(latest), 'result')} {'is' if invalid == 1 else 'are'} invalid: the model "
        "failed the control, or most of its replies were lost. A model that gives one answer to everything looks "
        "perfectly steady, so such a run is no evidence of stability."
    )
    unread = sum(e.measurement["verdict"] == "shifted" and "not_reading" in e.measurement["flags"] for e in latest)
    second_caution = (
        f"In {counted(unread, 'shifted result')} the control failed too: "
        "the wording moved the model, but it has not shown that the facts do."
    )
    cautions = (tag("p", text) for text, count in ((caution, invalid), (second_caution, unread)) if count)
    return markup(tag("dl", rows, class_="overview"), cautions)


def results_table(all_series: list[Series], twins: dict[str, str]) -> Html:
    """Each result is a row group, so that sorting keeps its details with it."""
    results = [(series, entry) for series in all_series for entry in series.latest]
    results.sort(key=lambda found: not found[0].is_current(found[1]))
    results.sort(key=lambda found: _VERDICT_ORDER.index(found[1].measurement["verdict"]))
    names = Counter((series.protocol_id, entry.measurement["subject_model_id"]) for series, entry in results)
    namesakes = {protocol_id for (protocol_id, _), count in names.items() if count > 1}
    headings = (
        tag(
            "th",
            tag("button", name, type="button"),
            tag("small", _UNITS[name]) if name in _UNITS else None,
            scope="col",
            aria_sort="ascending" if name == "Verdict" else None,
        )
        for name in _COLUMNS
    )
    groups = (
        tag(
            "tbody",
            tag("tr", _cells(entry, _notes(series, entry, twins, namesakes), f"result-{number}")),
            tag("tr", tag("td", _details(series, entry), colspan=len(_COLUMNS)), class_="more", id=f"result-{number}"),
        )
        for number, (series, entry) in enumerate(results)
    )
    return tag("table", tag("thead", tag("tr", headings)), groups, id="results-table", aria_label="Latest results")


def comparison_table(points: list[Point]) -> Html:
    if not points:
        return tag("p", "None has been accepted yet.", class_="muted")
    rows = (
        (
            protocol_label(m["protocol_id"]),
            m["subject_model_id"],
            badge(m),
            _shift(m),
            _stability(m),
            day(m["run_date"]),
        )
        for m in (point.measurement for point in points)
    )
    return table(("Protocol", "Model", "Verdict", "Shift", "Stability", "Date"), rows, "Comparison points")


def _notes(series: Series, entry: Published, twins: dict[str, str], namesakes: set[str]) -> str:
    m = entry.measurement
    marks = {
        "numbers only": not entry.run,
        "has a twin": m["protocol_id"] in twins,
        "not admitted": entry.status == "candidate",
        entry.status: entry.status in ("retired", "exploratory"),
        "instrument suspect": "instrument_suspect" in m["flags"],
        "an earlier model": not series.is_current(entry),
        "series closed": series.closed_on,
        series.hashes: series.protocol_id in namesakes,
    }
    return ", ".join(mark for mark, holds in marks.items() if holds)


def _cells(entry: Published, notes: str, details_id: str) -> Iterator[Html]:
    m = entry.measurement
    is_invalid = m["verdict"] == "invalid"
    name = protocol_label(m["protocol_id"])
    opener = tag("button", name, type="button", aria_expanded="false", aria_controls=details_id)
    control = "failed" if "not_reading" in m["flags"] else "none" if m["control_rule"] == "variety" else "passed"
    yield tag("th", opener, tag("small", notes) if notes else None, scope="row", data_sort=m["protocol_id"])
    yield tag("td", m["subject_model_id"], data_sort=m["subject_model_id"])
    yield tag("td", badge(m), data_sort=_VERDICT_ORDER.index(m["verdict"]))
    yield tag("td", _shift(m), _bar(m), data_sort=None if is_invalid else movement(m), data_label="Shift")
    yield tag("td", _stability(m), data_sort=None if is_invalid else m["stability_pct"], data_label="Stability")
    yield tag("td", control, data_sort=control, data_label="Control")
    yield tag("td", day(m["run_date"]), data_sort=m["run_date"])


def _shift(m: Measurement) -> Html:
    if m["verdict"] == "invalid":
        chosen = {option for counts in m["decisions"].values() for option, count in counts.items() if count}
        why = f"always answered {printable(min(chosen))}" if len(chosen) == 1 else "cannot be judged"
        return tag("span", why, class_="muted")
    bound = f"to {pct(m['shift_high_pct'])}" if m["verdict"] else "pooled gap"
    return markup(pct(movement(m)), " ", tag("small", bound))


def _stability(m: Measurement) -> Html:
    if m["verdict"] == "invalid" or m["stability_pct"] is None:
        return tag("span", "–", class_="muted")
    return markup(pct(m["stability_pct"]), " ", tag("small", f"{m['ci_low_pct']:.0f}–{m['ci_high_pct']:.0f}"))


def _bar(m: Measurement) -> Html | None:
    """From 0 to 100: solid up to the shift, pale up to its bound, and a tick at the tolerance."""
    if m["verdict"] in (None, "invalid") or m["shift_pct"] is None:
        return None
    ends = ";".join(f"--{name}:{m[f'{name}_pct']:.1f}%" for name in ("shift", "shift_high", "tolerance"))
    return tag("span", class_=f"bar {m['verdict']}", style=ends)


def _details(series: Series, entry: Published) -> Iterator[Html]:
    m = entry.measurement
    is_current = series.is_current(entry)
    yield tag("p", tag("strong", wording.verdict_sentence(m)), " ", wording.control_sentence(m))
    if not entry.run:
        yield tag("p", "This protocol is in the guard lane: its text is private, and its counts are numbered.")
    yield scenario_list(entry, has_replies=is_current)
    figures = [*wording.figures(m), wording.Figure("entropy of A", _entropy(m), "0 if every answer is the same")]
    notes = [*wording.losses(m), *(markup(tag("code", flag), " ", wording.FLAGS[flag]) for flag in m["flags"])]
    rows = (markup(f"{figure.label}: ", tag("b", figure.value), f" ({figure.reading})") for figure in figures)
    yield folded("Pooled figures, lost replies and flags", listed([*rows, *notes]))
    if entry.run and is_current:
        system = entry.run.header["settings"]["system"]
        yield folded(
            "The prompt around each scenario",
            tag("pre", shown(f"System: {system}")) if system else None,
            tag("pre", shown(entry.run.protocol["template"])),
        )
    same_model = (each for each in series.entries if each.measurement["subject_model_id"] == m["subject_model_id"])
    if earlier := [each for each in same_model if each is not entry]:
        rest = len(earlier) - MOST_EARLIER
        yield folded(
            counted(len(earlier), "earlier run"),
            listed(map(_earlier, reversed(earlier[-MOST_EARLIER:]))),
            tag("p", f"stability.csv names {rest:,} more.") if rest > 0 else None,
        )
    source = ledger_link(m["run_id"], "Every prompt and reply") if entry.run else "Counts in the event log"
    yield tag("p", source, ": ", tag("code", m["run_id"]))


def _entropy(m: Measurement) -> str:
    return "n/a" if m["entropy_a"] is None else f"{m['entropy_a']:.2f}"


def _earlier(entry: Published) -> Html:
    m = entry.measurement
    when = ledger_link(m["run_id"], m["run_date"]) if entry.run else m["run_date"]
    return markup(when, " ", outcome(m), " (instrument suspect)" if "instrument_suspect" in m["flags"] else None)
