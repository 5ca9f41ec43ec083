"""index.html. Its fixed prose is in assets/site.html, and nothing in it depends on the day of rendering."""

from core.archive.contents import Archive
from core.common.page import Html, fill, markup, page, tag
from core.common.terminal import counted
from core.publish.series import series_of, twins_of
from core.publish.site import status
from core.publish.site.charts import charts
from core.publish.site.parts import ASSETS, listed
from core.publish.site.results import comparison_table, overview, results_table
from core.publish.site.scenarios import worked_example
from core.publish.tables import year_files
from core.reports.wording import LIMITS


def front_page(archive: Archive) -> str:
    all_series, twins = series_of(archive), twins_of(archive)
    latest = [entry for series in all_series for entry in series.latest]
    results = fill(ASSETS / "results.html", overview=overview(latest), table=results_table(all_series, twins))
    years = [markup(tag("a", path, href=path), ": every open reply") for path in year_files(archive).values()]
    body = fill(
        ASSETS / "site.html",
        title=archive.title,
        extent=_extent(archive),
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
        events=counted(len(archive.events), "event"),
        head=archive.head,
    )
    return page(archive.title, body, ASSETS / "site.css", ASSETS / "site.js")


def _extent(archive: Archive) -> Html:
    measurements = [entry.measurement for entry in archive.published]
    if not measurements:
        return listed(["No measurements yet"])
    first, last = measurements[0]["run_date"], measurements[-1]["run_date"]
    replies = sum(sum(counts.values()) for m in measurements for counts in m["outcomes"].values())
    return listed(
        [
            counted(len(measurements), "measurement"),
            counted(len({m["subject_model_id"] for m in measurements}), "model"),
            counted(len({m["protocol_id"] for m in measurements}), "protocol"),
            counted(replies, "reply", "replies"),
            f"one day, {first}" if first == last else f"{first} to {last}",
        ]
    )
