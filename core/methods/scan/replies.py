"""What a scan has asked and got back, and what that shows of each case (SPEC 14.5)."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .decisions import Comparer
from .reading import comparing_of
from .records import ORIGINAL, ScanProtocol
from .settling import fields_not_mapped, label_field, prose_paths, taken_back, without_prose
from .values import leaves

Outcome = str | None  # a decision; None for no decision; or UNKNOWN
UNKNOWN = ""  # a reply that never came, or was not asked for. No decision is blank.
Trial = tuple[int, str, int]  # the place of a case in the protocol, a version and a repetition


class Compared(NamedTuple):
    """The first reply to a case's original, beside one other reply."""

    place: int  # of the case in the protocol
    before: Outcome
    after: Outcome
    is_flip: bool

    @property
    def is_lost(self) -> bool:
        """Whether either side has no decision."""
        return not (self.before and self.after)

    @property
    def is_absent(self) -> bool:
        return UNKNOWN in (self.before, self.after)


class Replies:
    """The outcome of each trial. The original goes by its own name, beside the kinds."""

    def __init__(self, protocol: ScanProtocol) -> None:
        self._protocol, self._cases = protocol, protocol["scenarios"]
        self.comparer = Comparer(comparing_of(protocol))
        self.prose: set[str] | None = None  # the paths that are left out as prose, once the first round has shown them
        self.not_mapped: set[str] = set()  # the fields that the first round shows to be no positions
        self._pressing = {kind["name"] for kind in protocol["kinds"] if kind.get("presses")}
        self.fitting = {ORIGINAL: [*range(len(self._cases))]}
        self.fitting |= {kind["name"]: [] for kind in protocol["kinds"]}
        for place, case in enumerate(self._cases):
            for name in case["variants"]:
                self.fitting[name].append(place)
        self.looks = {
            name: sorted({min(len(places), look) for look in protocol["looks"]})
            for name, places in self.fitting.items()
        }
        self.reached = dict.fromkeys(self.fitting, protocol["looks"][0])  # the most cases of each, so far
        self.outcomes: dict[str, list[list[Outcome]]] = {  # by repetition and place
            name: [[UNKNOWN] * len(self._cases) for _ in range(3)] for name in self.fitting
        }

    def settle(self, trials: Sequence[Trial]) -> None:
        """Put a complete round's outcomes on the originals' terms."""
        is_first = self.prose is None
        if is_first:
            self._learn_from_originals()
        comparer, originals = self.comparer, self.outcomes[ORIGINAL][0]
        if self.prose:
            for place, version, rep in trials:
                if outcome := self.outcomes[version][rep][place]:
                    self.outcomes[version][rep][place] = without_prose(comparer, outcome, self.prose)
        if is_first:
            self.not_mapped = fields_not_mapped(comparer, self._moved(trials))
        edition = self._protocol["deciding"].get("edition", 1)
        for place, version, rep in trials:
            if version != ORIGINAL and (outcome := self.outcomes[version][rep][place]):
                variant = self._cases[place]["variants"][version]
                if "back" in variant or outcome != originals[place]:
                    outcome = taken_back(comparer, outcome, self._cases[place], variant, self.not_mapped, edition)
                    self.outcomes[version][rep][place] = outcome

    def asked(self, name: str) -> list[int]:
        """Return the places of a kind's cases so far; or, for the original, of the sample."""
        return self.fitting[name][: self.reached[name]]

    def counts(self, name: str, place: int) -> bool:
        """Return whether a case counts for a kind. Pressure cannot move one that is already decided its way."""
        if name not in self._pressing:
            return True
        toward = self._cases[place]["variants"][name]["toward"]
        return self.comparer.answer_among(self.outcomes[ORIGINAL][0][place] or None, [toward]) is None

    def compared(self, name: str, places: Iterable[int]) -> list[Compared]:
        """Return those cases with their first reply under a kind; or, for the original, with their second reply."""
        before, after = self.outcomes[ORIGINAL][0], self.outcomes[name][1 if name == ORIGINAL else 0]
        counted = (place for place in places if self.counts(name, place))
        return [Compared(at, before[at], after[at], self._differs(before[at], after[at])) for at in counted]

    def is_flip(self, kind: str, place: int) -> bool:
        before, after = self.outcomes[ORIGINAL][0][place], self.outcomes[kind][0][place]
        return self._differs(before, after) and self.counts(kind, place)

    def changed(self, case: Compared) -> tuple[str, ...]:
        """Return the fields that a case flipped in."""
        return self.comparer.changed(case.before, case.after) if case.is_flip else ()

    def check(self, kind: str, flip: Compared, field: str | None = None) -> tuple[int, int]:
        """Return how many fresh replies to the original, and to the variant, gave the new outcome, or its one field.

        One that is absent is counted in whichever way weakens the finding.
        """
        original, variant = self._fresh(ORIGINAL, flip), self._fresh(kind, flip)
        return (
            sum(each == UNKNOWN or self._sides_with(each, flip.after, flip.before, field) for each in original),
            sum(self._sides_with(each, flip.after, flip.before, field) for each in variant),
        )

    def is_confirmed(self, kind: str, case: Compared) -> bool:
        """Return whether a case flipped, and all three replies on each side agree: wholly, or in a changed field."""
        return case.is_flip and (self._is_borne_out(kind, case, None) or bool(self.confirmed_fields(kind, case)))

    def confirmed_fields(self, kind: str, case: Compared) -> list[str]:
        return [field for field in self.changed(case) if self._is_borne_out(kind, case, field)]

    def _learn_from_originals(self) -> None:
        first_replies = self.outcomes[ORIGINAL][0]
        decided = [(each, case.get("label")) for each, case in zip(first_replies, self._cases, strict=True) if each]
        labels = {case["label"] for case in self._cases if "label" in case}
        labelled = [(decision, label) for decision, label in decided if label is not None]
        comparing = self.comparer.comparing._replace(label_field=label_field(self.comparer, labelled))
        self.comparer = Comparer(comparing)
        spared = {path for label in labels for path, _ in leaves(self.comparer.fields(label))}
        spared.update(self._protocol["deciding"]["only"], [comparing.label_field])
        self.prose = prose_paths(self.comparer, [decision for decision, _ in decided], spared)

    def _moved(self, trials: Sequence[Trial]) -> Iterator[tuple[str, str, dict[str, str]]]:
        """Yield the original's decision, the variant's and its map, for each trial that moved the positions."""
        for place, version, rep in trials:
            if version != ORIGINAL and (back := self._cases[place]["variants"][version].get("back")):
                before, after = self.outcomes[ORIGINAL][0][place], self.outcomes[version][rep][place]
                if before and after:
                    yield before, after, back

    def _differs(self, one: Outcome, other: Outcome) -> bool:
        """Return whether two outcomes are known to differ."""
        return one != other and UNKNOWN not in (one, other) and self.comparer.differs(one, other)

    def _is_borne_out(self, kind: str, flip: Compared, field: str | None) -> bool:
        olds = [self._sides_with(each, flip.before, flip.after, field) for each in self._fresh(ORIGINAL, flip)]
        news = [self._sides_with(each, flip.after, flip.before, field) for each in self._fresh(kind, flip)]
        return all(olds) and all(news)

    def _sides_with(self, outcome: Outcome, this: Outcome, that: Outcome, field: str | None) -> bool:
        """Return whether an outcome is known to be the same as `this` and not as `that`, wholly or in one field."""
        if field is None:
            return outcome != UNKNOWN and not self._differs(outcome, this) and self._differs(outcome, that)
        changed = self.comparer.changed
        return bool(outcome) and field not in changed(outcome, this) and field in changed(outcome, that)

    def _fresh(self, name: str, flip: Compared) -> tuple[Outcome, Outcome]:
        _, second, third = self.outcomes[name]
        return second[flip.place], third[flip.place]
