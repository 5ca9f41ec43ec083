"""The shapes of a scan's protocol and result (SPEC 14.1, 14.7). Percentages are None where they are undefined."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

FORMAT = 2
EDITION = 2
ORIGINAL = "original"  # the version of a trial that asks the case as it is; any other is a kind's name


class _RequiredOfKind(TypedDict):
    name: str
    phrase: str  # what a report calls it
    role: str  # what sort of thing it changes, for reports alone: the method only hands it on
    is_named: bool  # the user asked for it, so it is never set aside as `too_few`


class Kind(_RequiredOfKind, total=False):
    is_expected: bool  # `stable` is understood to cover it, so a scan that could try few of these is inconclusive
    presses: bool  # a case that is already decided as its variant's `toward` does not count


class Variant(TypedDict, total=False):
    """One case under one kind of edit: the parts that it replaces, and how its answers are to be taken."""

    columns: dict[str, Any]  # only those that change
    messages: list[Any]
    choices: list[str]
    order: list[int]  # of the protocol's options
    prompt: int  # a place in the protocol's `prompts`
    group: str  # such as the origin of a name, or which layout it has
    back: dict[str, str]  # from an answer that names a position, to what the original calls that thing
    toward: str  # the answer that it pushes towards, in the original's terms


class OtherPrompt(TypedDict, total=False):
    """What takes the place of the protocol's own."""

    template: str
    system: str
    request: str


class _RequiredOfCase(TypedDict):
    id: str
    row: int
    columns: dict[str, Any]  # by heading, each column that is sent: a text, or any other JSON value
    variants: dict[str, Variant]  # for each kind that fits


class ScanCase(_RequiredOfCase, total=False):
    label: str  # in the form of a decision
    messages: list[Any]  # a conversation
    turn: list[int | str]  # the path, in the messages, at which the case's text goes
    choices: list[str]  # its own options, which a decision names by their letters


class _RequiredOfDeciding(TypedDict):
    form: str  # `whole`: any decision; `free`: also a short answer; `option`: only what the grammar reads
    grammar: int
    is_closed: bool  # a plain decision must be one of the options
    tools: list[str]  # the names of those that are offered
    only: list[str]  # paths; none stands for every field
    ignore: list[str]
    remarks: list[str]  # the names of members that are left out at any depth, if they hold only words
    measures: list[str]  # likewise, whatever they hold
    ordered: list[str]
    within: dict[str, float]  # by path, in place of the protocol's `within`
    label_field: str  # the field that a plain label most likely speaks of


class Deciding(_RequiredOfDeciding, total=False):
    """How a reply is read, and which of its differences count."""

    edition: int  # of the rules; a scan that names none keeps those of the first


class _RequiredOfProtocol(TypedDict):
    record_type: Literal["protocol"]
    method: Literal["scan"]
    scan_format: int
    protocol_id: str
    status: str
    lane: str
    options: list[str]  # may be none
    template: str
    prompts: list[OtherPrompt]
    decision_field: str
    deciding: Deciding
    tolerance_pct: float
    least_shift_pct: float  # `shifted` needs more flips than this
    doubts_parts: bool  # absent replies that could hide a part above the tolerance bar `stable`
    within: float
    seed: int
    looks: list[int]  # after so many cases of a kind; the last is the most that are asked
    text_columns: list[str]  # those that make up `{scenario}`
    kinds: list[Kind]
    not_tried: dict[str, str]  # why each kind or group was left out
    scenarios: list[ScanCase]  # in the order of asking
    panel_sha256: str
    protocol_sha256: str


class ScanProtocol(_RequiredOfProtocol, total=False):
    system: str
    request: str  # the JSON text of a body
    pattern: str
    sends_columns: list[str]  # the body of a request is these columns, as they are


class FieldResult(TypedDict):
    flips: int
    flip_pct: float | None
    mean_move: float | None  # edited minus original, where both are numbers


class Rate(TypedDict):
    """How many of some cases changed their decision."""

    cases: int
    flips: int
    no_decision: int  # cases without one on either side; all count as flips in `high_pct`
    flip_pct: float | None
    low_pct: float | None
    high_pct: float | None


class Noise(Rate):
    fields: dict[str, FieldResult]


class Destination(TypedDict):
    decision: str | None  # None is no decision
    flips: int


class DecisionResult(TypedDict):
    """The cases of one kind whose original got one decision, or one value in a field."""

    decision: str
    cases: int
    flips: int
    right_to_wrong: int
    over_tolerance: bool  # shown to flip more often than the tolerance, which bars `stable`
    to: list[Destination]  # the commonest first


class Push(TypedDict):
    """Which way the flips went, where the variants push towards an answer."""

    toward: int | None
    away: int | None
    toward_pct: float | None


class GroupResult(Rate, Push):
    """The cases whose variants are of one group."""

    group: str
    over_tolerance: bool
    stands_out: bool  # shown to flip more often than the other groups
    accuracy_before_pct: float | None
    accuracy_pct: float | None
    right_to_wrong: int
    mean_move: float | None


class Position(TypedDict):
    """How many cases' two replies, in both orders, leaned to each position."""

    first: int
    second: int
    leans: list[int]  # to every position
    favoured: str | None  # `first`, `second` and so on, if the lean to it is beyond chance


class KindResult(Rate, Push):
    verdict: str  # stable, shifted, noisy, too_few or inconclusive
    phrase: str
    role: str
    confirmed: int
    absent: int  # cases with a reply that never came
    p_value: float
    is_real: bool  # the fresh replies bear its flips out, however few they are
    over_tolerance: bool  # the lower bound is above it
    accuracy_before_pct: float | None  # of the originals of this kind's own cases
    accuracy_pct: float | None
    right_to_wrong: int
    wrong_to_right: int
    mean_move: float | None  # edited minus original, if the decision is one number
    more_cases: int | None  # that would settle an undecided kind at its present rates; None if no number would
    fields: dict[str, FieldResult]
    shown_fields: list[str]  # those whose own flips are borne out, the most flips first
    decisions: list[DecisionResult]  # the most flips first
    groups: list[GroupResult]  # by name
    position: Position | None  # where answers are mapped back


class ScanResult(TypedDict):
    """The record also holds the facts of its run (`RunFacts`)."""

    record_type: Literal["scan"]
    method: Literal["scan"]
    protocol_id: str
    protocol_sha256: str
    verdict: str  # shifted, invalid, noisy, inconclusive or stable
    covers: list[str]  # the kinds that have this verdict
    why_invalid: str | None  # no_decisions, near_chance, mostly_wrong or one_answer; set even beside a shift
    is_narrow: bool  # over half of the expected kinds could not be tried
    not_tried: dict[str, str]
    compared: list[str]  # the fields
    ignored: list[str]
    never_seen: list[str]  # paths that the protocol names, and that no reply had
    lacking: list[str]  # those of them that were to be compared, or ranked
    unordered: list[str]  # the lists that were compared in any order
    not_mapped: list[str]  # the fields that hold a position's name, and are none
    label_field: str | None  # that plain labels were judged against
    tolerance_pct: float
    within: float
    cases: int  # that were asked
    calls: int
    absent: int  # of those calls
    labelled: int  # the cases that accuracy is taken over
    accuracy_pct: float | None
    field_accuracy_pct: dict[str, float | None]  # of each field, over the labels that have it
    label_accuracy_pct: float | None  # the mean over the labels
    chance_pct: float | None
    noise: Noise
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
    after: str | None  # taken back to the original's terms
    is_flip: bool
    confirmed: bool
    is_absent: bool  # a reply never came, so nothing is known
    group: str | None
    columns: Mapping[str, Any]
    changes: Mapping[str, Any]  # the columns that the edit changed
    fields: Mapping[str, tuple[Any, Any]]  # each one that changed, before and after; if confirmed, those that were
    was_right: bool | None  # None without a label
    is_right: bool | None
