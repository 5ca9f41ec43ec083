"""Who wrote the panels and keeps the archive, and how to cite it. What the records do not say is left out."""

from collections.abc import Iterator

from core.archive.contents import Archive
from core.common.page import Html, markup, tag
from core.common.terminal import counted
from core.panels.bundled import bundled_ids, load_bundled
from core.publish.series import last_updated

_NO_ADDRESS = (
    "This archive names no public address, so a reader cannot find it from a citation alone. Say where you got it, "
    "or supply a copy of its folder. The log’s hash shows that a copy is the one that you used."
)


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
