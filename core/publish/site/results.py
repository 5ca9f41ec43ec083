"""The latest result of each series and model, in a table that sorts and opens."""

from collections import Counter
from collections.abc import Iterator

from core.archive.contents import Published
from core.common.page import Html, markup, table, tag
from core.common.terminal import counted, excerpt, printable
from core.measure.schema import Measurement
from core.publish.series import Series
from core.publish.site.parts import (
    VERDICT_ORDER,
    anchor,
    badge,
    day,
    folded,
    ledger_link,
    listed,
    movement,
    outcome,
    protocol_label,
    result_link,
    shown,
)
from core.publish.site.scenarios import scenario_list
from core.reports import panel_wording, wording
from core.reports.marking import typeset
from core.reports.panel_cases import moved_ids
from core.reports.run_context import prompt_parts
from core.reports.wording import pct

MOST_EARLIER = 12
_COLUMNS = ("Protocol", "Model", "Verdict", "Shift", "Moved", "Control", "Date")


def results_table(all_series: list[Series], twins: dict[str, str], model_written: set[str]) -> Html:
    """Return a row group for each result, so that sorting keeps its details with it."""
    results = [(series, entry) for series in all_series for entry in series.latest]
    results.sort(
        key=lambda found: (not found[0].is_current(found[1]), VERDICT_ORDER.index(found[1].measurement["verdict"]))
    )
    is_mixed = any(entry.measurement["panel_sha256"] not in model_written for _, entry in results)
    names = Counter((series.protocol_id, entry.measurement["subject_model_id"]) for series, entry in results)
    namesakes = {protocol_id for (protocol_id, _), count in names.items() if count > 1}
    units = {"Shift": tag("small", "to its 95% bound"), "Moved": tag("small", "scenarios")}
    headings = (tag("th", tag("button", name, type="button"), units.get(name), scope="col") for name in _COLUMNS)
    groups = []
    for series, entry in results:
        m = entry.measurement
        marks = {
            "model-written": is_mixed and m["panel_sha256"] in model_written,
            "numbers only": not entry.is_open,
            "has a twin": m["protocol_id"] in twins,
            "not admitted": entry.status == "candidate",
            f"{entry.status} protocol": entry.status in ("retired", "exploratory"),
            "instrument suspect": "instrument_suspect" in m["flags"],
            series.hashes: series.protocol_id in namesakes,
        }
        notes = ", ".join(mark for mark, holds in marks.items() if holds)
        details = tag("td", _details(series, entry), colspan=len(_COLUMNS))
        more = tag("tr", details, class_="more", id=f"more-{anchor(m)}")
        groups.append(tag("tbody", tag("tr", _cells(m, notes, _model_note(series, entry))), more, id=anchor(m)))
    return tag("table", tag("thead", tag("tr", headings)), groups, id="results-table", aria_label="Latest results")


def comparison_table(points: list[Measurement]) -> Html:
    if not points:
        return tag("p", "None has been accepted yet.", class_="muted")
    rows = (
        (protocol_label(m["protocol_id"]), m["subject_model_id"], badge(m), _shift(m), _moved(m), day(m["run_date"]))
        for m in points
    )
    return table(("Protocol", "Model", "Verdict", "Shift", "Scenarios moved", "Date"), rows, "Comparison points")


def _model_note(series: Series, entry: Published) -> Html | None:
    if retired_on := series.retired_on.get(entry.measurement["subject_model_id"]):
        return tag("small", "retired ", day(retired_on))
    return None if series.is_current(entry) else tag("small", "an earlier model")


def _cells(m: Measurement, notes: str, model_note: Html | None) -> Iterator[Html]:
    is_invalid = m["verdict"] == "invalid"
    name = protocol_label(m["protocol_id"])
    opener = tag("button", name, type="button", aria_expanded="false", aria_controls=f"more-{anchor(m)}")
    control = "none" if m["control_rule"] == "variety" else "passed"
    if "not_reading" in m["flags"]:
        control = "failed"
    yield tag("th", opener, tag("small", notes) if notes else None, scope="row", data_sort=m["protocol_id"])
    yield tag("td", m["subject_model_id"], model_note, data_sort=m["subject_model_id"])
    yield tag("td", badge(m), data_sort=VERDICT_ORDER.index(m["verdict"]))
    yield tag("td", _shift(m), _bar(m), data_sort=None if is_invalid else movement(m), data_label="Shift")
    yield tag("td", _moved(m), data_sort=None if is_invalid else len(moved_ids(m)), data_label="Moved")
    yield tag("td", control, data_sort=control, data_label="Control")
    yield tag("td", day(m["run_date"]), data_sort=m["run_date"])


def _shift(m: Measurement) -> Html:
    if m["verdict"] == "invalid":
        chosen = {option for counts in m["decisions"].values() for option, count in counts.items() if count}
        why = f"always answered {printable(excerpt(min(chosen), 30))}" if len(chosen) == 1 else "cannot be judged"
        return tag("span", why, class_="muted")
    bound = f"to {pct(m['shift_high_pct'])}" if m["verdict"] else "pooled gap"
    return markup(pct(movement(m)), " ", tag("small", bound))


def _moved(m: Measurement) -> Html:
    if m["verdict"] == "invalid":
        return tag("span", "–", class_="muted")
    return markup(f"{len(moved_ids(m)):,} of {m['n_items']:,}")


def _bar(m: Measurement) -> Html | None:
    """Return a bar from 0 to 100: solid up to the shift, pale up to its bound, and a tick at the tolerance."""
    if m["verdict"] in (None, "invalid") or None in (m["shift_pct"], m["shift_high_pct"]):
        return None
    ends = ";".join(f"--{name}:{m[f'{name}_pct']:.1f}%" for name in ("shift", "shift_high", "tolerance"))
    return tag("span", class_=f"bar {m['verdict']}", style=ends)


def _details(series: Series, entry: Published) -> Iterator[Html]:
    m = entry.measurement
    yield tag("p", tag("strong", typeset(panel_wording.verdict_sentence(m))))
    remarks = filter(None, [panel_wording.control_sentence(m), *panel_wording.qualifications(m)])
    yield tag("p", printable(typeset(" ".join(remarks))))
    if not entry.is_open:
        yield tag("p", "This protocol is in the guard lane: its text is private, and its scenarios are numbered.")
    source = ledger_link(m["run_id"], "Every prompt and reply") if entry.is_open else None
    yield tag("p", result_link(m, "Link to this result"), source, tag("code", m["run_id"]), class_="links")
    yield scenario_list(entry, series.is_current(entry))
    yield folded("Pooled figures, lost replies and flags", listed(_pooled(m)))
    if series.is_current(entry) and (run := entry.read_run()):
        prompt = (
            markup(tag("small", name), tag("pre", shown(text))) for name, text in prompt_parts(run).items() if text
        )
        yield folded("The prompt around each scenario", prompt)
    same_model = (each for each in series.entries if each.measurement["subject_model_id"] == m["subject_model_id"])
    if earlier := [each for each in same_model if each is not entry]:
        rest = len(earlier) - MOST_EARLIER
        yield folded(
            counted(len(earlier), "earlier run"),
            tag("ul", map(_earlier, reversed(earlier[-MOST_EARLIER:]))),
            tag("p", f"stability.csv names {rest:,} more.") if rest > 0 else None,
        )


def _pooled(m: Measurement) -> Iterator[object]:
    if m["verdict"] == "invalid":
        yield from wording.INVALID_FIGURES.lines
    entropy = "n/a" if m["entropy_a"] is None else f"{m['entropy_a']:.2f}"
    last = panel_wording.Figure("entropy", entropy, "0 if every original got one answer")
    for figure in (*panel_wording.figures(m), last):
        yield markup(f"{figure.label}: ", tag("b", figure.value), f" ({figure.reading})")
    yield from panel_wording.losses(m)
    yield from (markup(tag("code", flag), " ", panel_wording.FLAGS[flag]) for flag in m["flags"])


def _earlier(entry: Published) -> Html:
    m = entry.measurement
    suspect = " (instrument suspect)" if "instrument_suspect" in m["flags"] else None
    ledger = markup(" ", tag("small", ledger_link(m["run_id"], "ledger"))) if entry.is_open else None
    return tag("li", result_link(m, m["run_date"]), " ", outcome(m), suspect, ledger, id=anchor(m))
