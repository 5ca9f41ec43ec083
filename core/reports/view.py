"""A result as plain data. Every output format is drawn from it, so that no two can disagree.

All text is plain: a drawer escapes it. A chart is drawn only on a page, so its figures belong in a table too.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

Tone = Literal["good", "bad", "warn", "plain"]
Outcome = Literal["passed", "failure", "error", "skipped"]
TrialKey = tuple[str, str]  # a case's id and a version, as a ledger's trials name them


class Toned(NamedTuple):
    """A marked cell or a badge. Its text must say all, since a terminal shows no tone."""

    text: str
    tone: Tone = "plain"


class Grid(NamedTuple):
    """A table of figures or words."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Toned]]
    sides: str = "<>"  # each column is set to the left or the right; the last side serves the rest
    note: str = ""
    notable: int | None = None  # a short format shows only so many rows, or at 0 no table; None is all

    @property
    def column_sides(self) -> str:
        """The side of each column."""
        return self.sides.ljust(len(self.headings), self.sides[-1])[: len(self.headings)]


class Bar(NamedTuple):
    label: str
    value: float  # a percentage, as all of a chart's figures are
    low: float | None = None
    high: float | None = None
    tone: Tone = "plain"


class BarChart(NamedTuple):
    title: str
    bars: Sequence[Bar]
    lines: Sequence[tuple[str, float]] = ()  # drawn across all bars, such as ("tolerance", 5)
    note: str = ""


class Point(NamedTuple):
    label: str
    x: float
    y: float
    tone: Tone = "plain"


class Scatter(NamedTuple):
    title: str
    x_label: str
    y_label: str
    points: Sequence[Point]
    note: str = ""


class Notes(NamedTuple):
    title: str
    lines: Sequence[str]


class Facts(NamedTuple):
    """Named texts of any length, such as a prompt."""

    title: str
    facts: Sequence[tuple[str, str]]
    notable: int | None = None  # a terminal shows so many, line by line; with None it shows the start of each


class Difference(NamedTuple):
    """Two texts as one: each line starts with `-`, `+`, a space, or the `@@` of a place."""

    title: str
    lines: Sequence[str]
    note: str = ""


class Version(NamedTuple):
    """One side of an example: a wording and what was decided, or with no text, what another run decided."""

    name: str
    text: str
    decisions: str
    tone: Tone = "plain"
    is_edit: bool = False  # of the example's first version, so that the changed words are marked
    key: TrialKey | None = None  # finds its replies
    edited_from: str = ""  # in place of the first version's text, where this edits another part of the case


class Example(NamedTuple):
    """A case. Where there is little room, its first version and its first edit stand for it."""

    id: str
    outcome: str  # such as "approve -> deny"
    versions: Sequence[Version]
    badges: Sequence[Toned] = ()
    context: Sequence[tuple[str, str]] = ()  # named texts that all versions were sent with, such as earlier turns


class Cases(NamedTuple):
    """The list of cases. A View has at most one, among its sections."""

    title: str
    examples: Sequence[Example]  # the most telling first; a page holds them all
    notable: int | None = None  # so many are what the title speaks of, and the rest only fill a page; None is all
    note: str = ""


class SeenReply(NamedTuple):
    decision: str
    text: str
    times: int


class Check(NamedTuple):
    """A test, for CI. That matches tests between builds by their names and suites, so neither holds a result."""

    name: str
    outcome: Outcome
    message: str = ""
    suite: str = ""  # in place of the View's name


Section = Grid | BarChart | Scatter | Notes | Facts | Difference | Cases
Replies = Mapping[TrialKey, Sequence[SeenReply]]


class View(NamedTuple):
    kind: str  # "report" or "comparison": a file replaces only an earlier one of its kind
    subject: str  # what was measured, in a line
    verdict: str | None
    tone: Tone
    headline: str  # a few words, for a page's title
    finding: str  # a sentence or two, which start with the verdict
    remarks: Sequence[str] = ()  # what qualifies the finding
    sections: Sequence[Section] = ()
    next_steps: Sequence[str] = ()  # here and in remarks, `backticks` hold a flag or a command
    details: Sequence[Section] = ()  # folded, or behind --details
    checks: Sequence[Check] = ()
    read_replies: Callable[[Collection[TrialKey]], Replies] | None = None  # reads a ledger, so only a page calls it
    name: str = ""  # what CI knows it by in every build, so it holds no date, count or result
    csv_rows: Callable[[], Iterable[list[object]]] = list  # the headings, then each scenario, or case and edit
    page_flag: str = "--html"  # writes the page, which has all that a terminal leaves out


def reply_keys(examples: Iterable[Example]) -> set[TrialKey]:
    """Return the keys that find the examples' replies."""
    return {version.key for example in examples for version in example.versions if version.key}
