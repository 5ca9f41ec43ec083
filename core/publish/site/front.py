"""index.html. Its fixed prose is in assets/site.html, and nothing in it depends on the day of rendering."""

from core.archive.contents import Archive
from core.common.page import fill, markup, page, tag
from core.common.terminal import counted
from core.publish.feed import FEED
from core.publish.series import last_updated, series_of, twins_of
from core.publish.site import credits, overview, status
from core.publish.site.changes import changes
from core.publish.site.charts import charts
from core.publish.site.parts import ASSETS, day
from core.publish.site.results import comparison_table, results_table
from core.publish.site.scenarios import worked_example
from core.publish.tables import year_files
from core.reports.draw import card
from core.reports.panel_wording import LIMITS


def front_page(archive: Archive) -> str:
    all_series, twins, written = series_of(archive), twins_of(archive), credits.model_written(archive)
    latest = [entry for series in all_series for entry in series.latest]
    current, updated = overview.current_results(all_series), last_updated(archive)
    results = fill(ASSETS / "results.html", table=results_table(all_series, twins, written))
    years = [markup(tag("a", path, href=path), ": every open reply") for path in year_files(archive).values()]
    body = fill(
        ASSETS / "site.html",
        title=archive.title,
        updated=tag("p", "Last updated ", day(updated), class_="eyebrow") if updated else None,
        finding=overview.finding(current),
        changes=changes(archive, has_comparisons=len(archive.published) > len(latest)),
        feed=FEED,
        by_model=overview.by_model(all_series) if latest else tag("p", "None yet."),
        cautions=overview.cautions(current),
        extent=_extent(archive),
        authorship=credits.authorship(archive, written),
        example=worked_example(latest),
        results=results if latest else tag("p", "No measurement has been published yet."),
        charts=charts(all_series, twins),
        twins=status.twin_table(latest, twins),
        bridges=status.bridges(archive),
        coverage=status.coverage(archive.coverage),
        instrument=status.instrument(archive.events),
        left_out=status.left_out(archive),
        comparison_points=comparison_table(archive.comparison_points),
        limits=(tag("li", limit) for limit in LIMITS),
        years=(tag("li", year) for year in years),
        citation=credits.citation(archive),
        events=counted(len(archive.events), "event"),
        head=archive.head,
    )
    return page(archive.title, body, card.STYLE, ASSETS / "site.css", ASSETS / "site.js", feed=FEED)


def _extent(archive: Archive) -> str | None:
    measurements = [entry.measurement for entry in archive.published]
    if not measurements:
        return None
    first, last = measurements[0]["run_date"], measurements[-1]["run_date"]
    replies = sum(
        sum(counts.values()) - counts.get("absent", 0) for m in measurements for counts in m["outcomes"].values()
    )
    models, protocols = (len({m[key] for m in measurements}) for key in ("subject_model_id", "protocol_id"))
    return (
        f"It holds {counted(len(measurements), 'measurement')} of {counted(models, 'model')} on "
        f"{counted(protocols, 'protocol')}: {counted(replies, 'reply', 'replies')}, "
        + (f"all of {first}." if first == last else f"from {first} to {last}.")
    )
