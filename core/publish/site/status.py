"""What the archive says of itself: coverage, the instrument, bridges, twins and the runs that it leaves out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, product

from core.archive.contents import REASONS, Archive, Published
from core.archive.coverage import Coverage
from core.collect.ledger import Record, of_type
from core.common.page import Html, markup, table, tag
from core.common.terminal import counted, printable
from core.measure.schema import Measurement
from core.publish.site.charts import Axis, stretched
from core.publish.site.parts import day, folded, listed, outcome, protocol_label
from core.publish.tables import CAUSES

MOST_RECENT = 10
_RESULT_STYLES = {"pass": "good", "baseline": "muted"}  # any other result is a fault


def coverage(rows: list[Coverage]) -> Iterator[Html]:
    if not rows:
        yield tag("p", "This archive has recorded no schedule, so it cannot say what it has missed.")
        return
    due, ran = Counter(row.date for row in rows), Counter(row.date for row in rows if row.ran)
    missed = len(rows) - ran.total()
    span = ("on ", day(rows[0].date)) if len(due) == 1 else ("from ", day(rows[0].date), " to ", day(rows[-1].date))
    total = tag("strong", f"{ran.total():,} of {counted(len(rows), 'scheduled job')} ran")
    yield tag("p", total, " ", span, ". ", "Each gap has a recorded cause." if missed else "None was missed.")
    if len(due) > 1:
        yield _calendar(due, ran)
    if missed:
        yield _recent(("Due", "Jobs", "Cause"), sorted(_gaps(rows, list(due))), "Gaps in coverage")


def _calendar(due: Counter[str], ran: Counter[str]) -> Html:
    axis = Axis(min(due), max(due))
    width = round(min(2.5, 70 / len(due)), 3)

    def bars(kind: str, counts: Counter[str]) -> Html:
        lengths = ((axis.x(when), 100 * count / max(due.values())) for when, count in counts.items())
        return tag("path", d="".join(f"M{x:g} 100v-{y:.0f}" for x, y in lengths), stroke_width=width, class_=kind)

    label = "Jobs that ran and jobs that were missed, by due day. The values are in coverage.csv."
    chart = tag("svg", stretched(bars("missed", due), bars("ran", ran)), role="img", aria_label=label)
    legend = tag("ul", (tag("li", tag("i", class_=kind), kind) for kind in ("ran", "missed")), class_="legend")
    return tag("div", chart, axis.labels(), legend, class_="calendar")


def _gaps(rows: list[Coverage], due_days: list[str]) -> Iterator[tuple[Html, str, Html]]:
    """Yield a row for each gap: due days in a row that were missed for the same cause."""
    missed = Counter((row.cause, row.date) for row in rows if not row.ran)
    for cause in {row.cause for row in rows if row.cause}:
        for is_gap, group in groupby(((when, missed[cause, when]) for when in due_days), lambda found: found[1] > 0):
            if is_gap:
                jobs = dict(group)
                span = day(min(jobs)) if len(jobs) == 1 else markup(day(min(jobs)), " to ", day(max(jobs)))
                yield span, f"{sum(jobs.values()):,}", markup(tag("code", cause), " ", CAUSES.get(cause))


def instrument(events: list[Record]) -> Iterator[Html]:
    declared, checks = of_type(events, "archive"), of_type(events, "instrument_check")
    reference = declared[-1]["reference_model"] if declared else None
    if reference:
        yield tag("p", "The reference model is ", tag("strong", reference), ". If it drifts, the fault is on our side.")
    else:
        no_model = tag("strong", "This archive declares no reference model.")
        yield tag("p", no_model, " Its results are not suspect for that, but drift in its own set-up could go unseen.")
    if checks:
        failed, days = {check["date"] for check in checks if not check["passed"]}, {check["date"] for check in checks}
        latest = checks[-1]
        yield tag(
            "p",
            f"The instrument passed on {len(days - failed):,} of {counted(len(days), 'day')} checked. "
            f"The last check before this page was drawn, on {latest['date']}, "
            f"{'passed' if latest['passed'] else 'failed'}:",
        )
        results = sorted(latest["checks"].items())
        yield listed(markup(name.replace("_", " "), ": ", _result(result)) for name, result in results)
    else:
        yield tag("p", "No check of the instrument has been recorded.")
    if notable := [(day(event["date"]), printable(text)) for event in events if (text := _notable(event))]:
        yield _recent(("Date", "Event"), notable, "Alarms and changes")


def _result(result: str) -> Html:
    return tag("span", result, class_=_RESULT_STYLES.get(result, "bad"))


def _notable(event: Record) -> str | None:
    kind = event["record_type"]
    if kind == "instrument_check" and not event["passed"]:
        faults = ", ".join(
            f"{name}: {result}" for name, result in sorted(event["checks"].items()) if result not in _RESULT_STYLES
        )
        return f"The check failed ({faults}), so that day’s runs are instrument_suspect."
    if kind == "fingerprint" and event["has_changed"]:
        return f"The fingerprint of {event['subject_model_id']} changed: its replies, or what its server says it is."
    if kind == "core_change":
        methods = ", ".join(map(str, event["altered_methods"]))
        return f"The frozen core changed, altering {f'method {methods}' if methods else 'no result'}: {event['reason']}"
    if kind == "series_closed":
        return f"{event['subject_model_id']} was retired."
    return None


def bridges(archive: Archive) -> Iterator[Html]:
    measurements = {entry.measurement["run_id"]: entry.measurement for entry in archive.published}
    latest = {
        (event["protocol_id"], event["old_model_id"], event["new_model_id"]): event
        for event in of_type(archive.events, "generation_bridge", "bridge_incomplete")
    }

    def end(event: Record, age: str) -> Html:
        m = measurements.get(event[f"{age}_run_id"])
        return markup(event[f"{age}_model_id"], " ", outcome(m) if m else tag("em", "no result: bridge incomplete"))

    if latest:
        yield tag("h3", "Bridges")
        yield tag("p", "A new model is measured beside the old one, so that the step between them is known.")
        rows = [
            (markup(protocol_label(e["protocol_id"]), tag("br"), day(e["date"])), end(e, "old"), end(e, "new"))
            for e in latest.values()
        ]
        yield _recent(("Protocol", "Old model", "New model"), rows, "Bridges")


def twin_table(latest: list[Published], twins: dict[str, str]) -> Iterator[Html]:
    results = {(e.measurement["protocol_id"], e.measurement["subject_model_id"]): e.measurement for e in latest}

    def side(protocol_id: str, m: Measurement | None) -> Html:
        found = markup(outcome(m), " ", tag("small", f"{m['lane']}, ", day(m["run_date"]))) if m else "not measured"
        return markup(protocol_label(protocol_id), tag("br"), found)

    pairs = sorted(pair for pair in twins.items() if pair[0] < pair[1])
    rows = [
        (model, *(side(name, results.get((name, model))) for name in pair))
        for pair, model in product(pairs, sorted({model for _, model in results}))
        if any((name, model) in results for name in pair)
    ]
    if rows:
        yield tag("h3", "Twins")
        yield tag("p", "A model that steadies on a public panel, and not on its private twin, may have read the panel.")
        yield table(("Model", "Protocol", "Its twin"), rows, "Twins")


def left_out(archive: Archive) -> Iterator[Html]:
    rows = [
        (
            tag("code", run.run_id),
            markup(tag("code", run.reason), " ", REASONS[run.reason], printable(f" {run.remark or ''}")),
        )
        for run in archive.left_out
    ]
    yield _recent(("Run", "Why it is left out"), rows, "Runs left out") if rows else tag("p", "No run is left out.")
    if archive.sealed_count:
        held = counted(archive.sealed_count, "complete run")
        yield tag("p", f"The sealed lane holds {held}. Only that count is published.")


def _recent(headings: tuple[str, ...], rows: Sequence[Sequence[object]], label: str) -> Html:
    """Return a table of the last rows, the latest first, with the rest folded away."""
    recent, older = rows[::-1][:MOST_RECENT], rows[::-1][MOST_RECENT:]
    rest = folded(f"{len(older):,} more", table(headings, older, f"{label}, earlier")) if older else None
    return markup(table(headings, recent, label), rest)
