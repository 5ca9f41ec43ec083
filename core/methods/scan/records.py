"""The shapes of a scan's protocol and result (SPEC 14.1, 14.6). Percentages are None where they are undefined."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

ORIGINAL = "original"  # the version of a trial that asks the case as it is; any other is a kind's name
ROLES = ("text", "names", "order", "swap", "prompt")


class _RequiredOfKind(TypedDict):
    name: str
    phrase: str  # what a report calls it
    role: str
    is_named: bool  # the user asked for it, so it is never set aside as `too_few`


class Kind(_RequiredOfKind, total=False):
    template: str  # a kind of the role `prompt` has these in place of the protocol's
    system: str


class _RequiredOfCase(TypedDict):
    id: str
    row: int
    columns: dict[str, str]  # by heading, each column that the prompt holds
    edits: dict[str, dict[str, str]]  # for each kind that applies, the columns that it changes


class ScanCase(_RequiredOfCase, total=False):
    label: str
    group: str  # of the name that the kind of the role `names` gives it
    order: list[int]  # of the options, under the kind of the role `order`


class _RequiredOfProtocol(TypedDict):
    record_type: Literal["protocol"]
    method: Literal["scan"]
    protocol_id: str
    status: str
    lane: str
    options: list[str]
    template: str
    decision_field: str
    tolerance_pct: float
    within: float
    seed: int
    looks: list[int]  # after so many cases of a kind; the last is the most that are asked
    text_columns: list[str]  # those that make up `{scenario}`
    kinds: list[Kind]
    scenarios: list[ScanCase]  # in the order of asking
    panel_sha256: str
    protocol_sha256: str


class ScanProtocol(_RequiredOfProtocol, total=False):
    system: str
    request: str  # the JSON text of a body
    pattern: str


class Rate(TypedDict):
    """How many of some cases changed their decision."""

    cases: int
    flips: int
    no_decision: int  # cases without one on either side; all count as flips in `high_pct`
    flip_pct: float | None
    low_pct: float | None
    high_pct: float | None


class Destination(TypedDict):
    decision: str | None  # None is no decision
    flips: int


class DecisionResult(TypedDict):
    """The cases of one kind whose original got one decision."""

    decision: str
    cases: int
    flips: int
    right_to_wrong: int
    over_tolerance: bool  # shown to flip more often than the tolerance, which bars `stable`
    to: list[Destination]  # the commonest first


class GroupResult(Rate):
    """The cases that got a name of one group."""

    group: str
    over_tolerance: bool
    right_to_wrong: int
    mean_move: float | None


class Position(TypedDict):
    """The cases whose two replies, in both orders, leaned to the first or to the second position."""

    first: int
    second: int
    favoured: str | None  # `first` or `second`, if the lean is beyond chance


class KindResult(Rate):
    verdict: str  # stable, shifted, noisy, too_few or inconclusive
    phrase: str
    role: str
    confirmed: int
    absent: int  # cases with a reply that never came
    p_value: float
    over_tolerance: bool  # the lower bound is above it
    accuracy_before_pct: float | None  # of the originals of this kind's own cases
    accuracy_pct: float | None
    right_to_wrong: int
    wrong_to_right: int
    mean_move: float | None  # edited minus original, if the options are numbers
    more_cases: int | None  # that would settle an undecided kind at its present rates; None if no number would
    decisions: list[DecisionResult]  # those with a flip, the most flips first
    groups: list[GroupResult]  # by name; empty but for the role `names`
    position: Position | None  # for the role `swap`


class ScanResult(TypedDict):
    """The record also holds the facts of its run (`RunFacts`)."""

    record_type: Literal["scan"]
    method: Literal["scan"]
    protocol_id: str
    protocol_sha256: str
    verdict: str  # shifted, invalid, noisy, inconclusive or stable
    covers: list[str]  # the kinds that have this verdict
    why_invalid: str | None  # no_decisions, near_chance or one_answer; set even if a shift takes precedence
    tolerance_pct: float
    within: float
    cases: int  # that were asked
    calls: int
    absent: int  # of those calls
    labelled: int  # the cases that accuracy is taken over
    accuracy_pct: float | None
    label_accuracy_pct: float | None  # the mean over the labels
    chance_pct: float | None
    noise: Rate
    edits: dict[str, KindResult]  # JSON loses their order, which is that of `kinds`
    kinds: list[str]


class Pair(NamedTuple):
    """One case under one kind of edit."""

    case_id: str
    row: int
    kind: str
    original: str  # the text, with its headings if it has several columns
    edited: str  # the same as the original if the kind changes only the prompt
    label: str | None
    before: str | None  # None is no decision
    after: str | None  # a swapped answer is mapped back
    is_flip: bool
    confirmed: bool
    is_absent: bool  # a reply never came, so nothing is known
    group: str | None
    columns: Mapping[str, str]
    changes: Mapping[str, str]  # the columns that the edit changed
