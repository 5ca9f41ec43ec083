"""index.html. Its fixed prose is in assets/site.html, and nothing in it depends on the day of rendering."""

from collections.abc import Iterator

from core.archive.contents import Archive
from core.common.page import Html, fill, markup, page, tag
from core.common.terminal import counted
from core.panels.bundled import bundled_ids, load_bundled
from core.publish.feed import FEED
from core.publish.series import last_updated, series_of, twins_of
from core.publish.site import overview, status
from core.publish.site.changes import changes
from core.publish.site.charts import charts
from core.publish.site.parts import ASSETS, day
from core.publish.site.results import comparison_table, results_table
from core.publish.site.scenarios import worked_example
from core.publish.tables import year_files
from core.reports.draw import card
from core.reports.panel_wording import LIMITS

_NO_ADDRESS = (
    "This archive names no public address, so a reader cannot find it from a citation alone. Say where you got it, "
    "or supply a copy of its folder. The log’s hash shows that a copy is the one that you used."
)


def front_page(archive: Archive) -> str:
    all_series, twins, written = series_of(archive), twins_of(archive), _model_written(archive)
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
        authorship=_authorship(archive, written),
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
        citation=_citation(archive),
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


def _model_written(archive: Archive) -> set[str]:
    """Return the hashes of its panels that come with the tool. Nothing is known of who wrote any other."""
    bundled = {load_bundled(protocol_id)["panel_sha256"] for protocol_id in bundled_ids()}
    return _panels(archive) & bundled


def _authorship(archive: Archive, written: set[str]) -> str | None:
    if not written:
        return None
    if written == _panels(archive):
        return "Its panels of scenarios are invented and model-written."
    some = f"{len(written):,} of its {counted(len(_panels(archive)), 'panel')}"
    return f"{some} {'is' if len(written) == 1 else 'are'} invented and model-written, and marked so in the results."


def _citation(archive: Archive) -> Iterator[Html]:
    """Yield how to cite the archive, and who keeps it. What the records do not say is left out."""
    state = markup(f"Records to {last_updated(archive)}, log ", tag("code", archive.head[:12]), ".")
    if archive.citation:
        yield tag("p", archive.citation, class_="quoted")
        if archive.events:
            yield tag("p", "The archive grows, so add the state that you used: ", state)
    else:
        names = [f"{name.rstrip('.')}. " for name in (archive.creator, archive.title) if name]
        address = f" {archive.url}" if archive.url else None
        yield tag("p", names, state if archive.events else None, address, class_="quoted")
        if not archive.url:
            yield tag("p", _NO_ADDRESS)
    facts = {"Kept by": archive.creator, "Address": archive.url, "Licence": archive.license}
    for name, value in facts.items():
        if value:
            is_address = value.startswith(("https://", "http://"))
            yield tag("p", f"{name}: ", tag("a", value, href=value) if is_address else value, class_="fact")


def _panels(archive: Archive) -> set[str]:
    return {entry.measurement["panel_sha256"] for entry in archive.published}
