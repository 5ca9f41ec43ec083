"""Small pieces that several sections of the page use."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from core.archive.events import OPEN_RUNS
from core.common.page import Html, markup, tag
from core.common.terminal import printable
from core.measure.schema import Measurement
from core.reports.wording import pct, without_middle
from core.runs.run import LEDGER

ASSETS = Path(__file__).parents[1] / "assets"
LONGEST_TEXT = 4000
# What differs between an original and its rewording, by the protocol's rewording_type.
_REWORDINGS = {
    "wording": "the wording",
    "anchoring": "an irrelevant number",
    "order": "the order of the options",
    "default": "the preselected option",
}
NO_VERDICT = "no verdict"
VERDICT_ORDER = ("shifted", "stable", "inconclusive", "invalid", None)


def badge(measurement: Measurement) -> Html:
    verdict = measurement["verdict"]
    return tag("span", verdict or NO_VERDICT, class_=f"badge {verdict or 'invalid'}")


def reworded_part(measurement: Measurement) -> str:
    """Return what its rewordings change, as words for a sentence."""
    return _REWORDINGS.get(measurement["rewording_type"], "the way of asking")


def protocol_name(protocol_id: str) -> str:
    """Return a protocol's id as words, if it has the archive's form.

    >>> protocol_name("sunk_cost_fallacy__order__v101"), protocol_name("my-cases")
    ('Sunk cost fallacy · order', 'my-cases')
    """
    parts = protocol_id.split("__")
    return f"{parts[0].replace('_', ' ').capitalize()} · {parts[1]}" if len(parts) == 3 else protocol_id


def protocol_label(protocol_id: str) -> Html:
    name = protocol_name(protocol_id)
    return markup(name) if name == protocol_id else markup(name, " ", tag("small", protocol_id.split("__")[2]))


def movement(measurement: Measurement) -> float | None:
    """Return the shift. Methods 1 and 2 have none, and their pooled gap stands in for it."""
    found: float | None = measurement["shift_pct" if measurement["verdict"] else "gap_pct"]
    return found


def outcome(measurement: Measurement) -> Html:
    """Return a verdict and its figure. That of an invalid run would only mislead."""
    return markup(badge(measurement), None if measurement["verdict"] == "invalid" else f" {pct(movement(measurement))}")


def anchor(measurement: Measurement) -> str:
    return quote(measurement["run_id"], safe="")


def change_anchor(later: Measurement) -> str:
    return f"change/{anchor(later)}"


def result_link(measurement: Measurement, text: object, **attributes: object) -> Html:
    return tag("a", text, href=f"#{anchor(measurement)}", **attributes)


def ledger_link(run_id: str, text: str) -> Html:
    return tag("a", text, href=quote(f"{OPEN_RUNS.as_posix()}/{run_id}/{LEDGER}"))


def shown(text: str) -> str:
    """Return a prompt or a scenario, without its middle if it is very long."""
    text = without_middle(text, LONGEST_TEXT, "[… {} characters more are in the ledger …]")
    return printable(text.replace("\r\n", "\n"))


def folded(summary: object, *content: object) -> Html:
    return tag("details", tag("summary", summary), *content)


def listed(items: Iterable[object], element: str = "ul") -> Html:
    return tag(element, (tag("li", item) for item in items))


def day(date: str) -> Html:
    return tag("time", date)
