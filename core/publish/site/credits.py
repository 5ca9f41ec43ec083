"""Who wrote the panels and keeps the archive, and how to cite it. What the records do not say is left out."""

from collections.abc import Iterator

from core.archive.contents import Archive
from core.common.page import Html, markup, tag
from core.common.terminal import counted
from core.panels.bundled import bundled_ids, load_bundled
from core.publish.series import last_updated


def model_written(archive: Archive) -> set[str]:
    """Return the hashes of its panels that come with the tool. Nothing is known of who wrote any other."""
    bundled = {load_bundled(protocol_id)["panel_sha256"] for protocol_id in bundled_ids()}
    return _panels(archive) & bundled


def authorship(archive: Archive, written: set[str]) -> str | None:
    if not written:
        return None
    if written == _panels(archive):
        return "Its panels of scenarios are invented and model-written."
    some = f"{len(written):,} of its {counted(len(_panels(archive)), 'panel')}"
    return f"{some} {'is' if len(written) == 1 else 'are'} invented and model-written, and marked so in the results."


def citation(archive: Archive) -> Iterator[Html]:
    state = markup(f"Records to {last_updated(archive)}, log ", tag("code", archive.head[:12]), ".")
    names = (f"{name.rstrip('.')}. " for name in (archive.creator, archive.title) if name)
    own = markup(names, state if archive.events else None, archive.url and f" {archive.url}")
    yield tag("p", archive.citation or own, class_="quoted")
    if archive.citation and archive.events:
        yield tag("p", "The archive grows, so add the state that you used: ", state)
    facts = {"Kept by": archive.creator, "Address": archive.url, "Licence": archive.license}
    for name, value in facts.items():
        if value:
            is_address = value.startswith(("https://", "http://"))
            yield tag("p", f"{name}: ", tag("a", value, href=value) if is_address else value, class_="fact")


def _panels(archive: Archive) -> set[str]:
    return {entry.measurement["panel_sha256"] for entry in archive.published}
