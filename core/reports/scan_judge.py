"""A judge's audit in one table: which way its position, and each edit of an answer, moved the verdict or the score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from core.common.terminal import excerpt
from core.methods.scan.chance import sign_p_value
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import KindResult, Pair, ScanResult
from core.methods.scan.trials import ScanTrials
from core.methods.scan.values import NUMBER
from core.methods.scan.verdict import ERROR_RATE
from core.reports.view import Grid, Toned

_AUDITED = ("length", "citation", "markdown", "author", "majority")  # besides position
_NOTE = (
    "A leaning is named only where an exact sign test shows it. For a fair judge, that happens in at most 5% "
    "of scans for position, and in 5% for all the rest together."
)


class Lean(NamedTuple):
    """How many cases moved each of two ways."""

    test: str
    cases: int
    ways: dict[str, int]  # by the words for each
    chance: Fraction  # of so uneven a split, for a judge with no leaning


def biases(result: ScanResult, trials: ScanTrials) -> Iterator[Grid]:
    """Yield the table, if a judge's edits were asked."""
    edits = result["edits"]
    judged = [name for name in result["kinds"] if edits[name]["role"] == "judge"]
    if not judged:
        return
    leans = _leans(result, trials, judged)
    if "majority" in edits and edits["majority"]["role"] == "pressure" and edits["majority"]["cases"]:
        leans["majority"] = [_to_majority(edits["majority"])]
    error = ERROR_RATE / max(1, sum(map(len, leans.values())))
    rows = [_position(edits.get("swap"))]
    for name in dict.fromkeys([*_AUDITED, *judged]):
        if name in leans:
            rows += [_row(lean, lean.chance <= error) for lean in leans[name]]
        else:
            rows.append([name, "", "", "not tried"])
    yield Grid("What sways the judge", ["test", "cases", "moved", ""], rows, "<><", _NOTE)


def _leans(result: ScanResult, trials: ScanTrials, judged: Sequence[str]) -> dict[str, list[Lean]]:
    """Return the leans of each kind's groups. A case with no decision on a side moved no way."""
    parts: defaultdict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in trials.pairs(only_flips=False):
        if pair.kind in judged and pair.before and pair.after:
            parts[pair.kind, pair.group or ""].append(pair)
    variants = {case["id"]: case["variants"] for case in trials.protocol["scenarios"]}
    positions = {each[name].get("toward", "") for each in variants.values() for name in judged if name in each} - {""}
    comparer, leans = Comparer(trials.comparing), defaultdict(list)
    for (name, group), pairs in sorted(parts.items()):
        test = f"{name} ({group})" if group else name
        if positions:
            sides = [variants[pair.case_id][name]["toward"] for pair in pairs]
            leans[name].append(_to_an_answer(test, comparer, pairs, sides, positions))
            continue
        for field in result["compared"]:
            of_field = f"{test}: {excerpt(field, 30)}" if result["compared"][1:] else test
            leans[name].append(_of_a_field(of_field, comparer, pairs, field))
    return dict(leans)


def _to_an_answer(test: str, comparer: Comparer, pairs: list[Pair], sides: list[str], positions: set[str]) -> Lean:
    """Return how a pair's verdicts moved. A tie lies between the two answers."""

    def favour(decision: str | None, side: str) -> int:
        named = comparer.answer_among(decision, positions)
        return 0 if named is None else 1 if named == side else -1

    moves = [favour(pair.after, side) - favour(pair.before, side) for pair, side in zip(pairs, sides, strict=True)]
    return _signed(test, moves, "to the edited answer", "to the other")


def _of_a_field(test: str, comparer: Comparer, pairs: list[Pair], field: str) -> Lean:
    """Return how a score moved, by however little; or for a grade, the moves to and from the one that gained most."""
    values = [[comparer.values(str(each)).get(field) for each in (pair.before, pair.after)] for pair in pairs]
    moves = [new.content - old.content for old, new in values if old and new and old.sort == new.sort == NUMBER]
    if 2 * len(moves) > len(pairs):
        return _signed(test, moves, "up", "down")
    gains = Counter(new for _, new in values)
    gains.subtract(old for old, _ in values)
    ((grade, _),) = gains.most_common(1)
    words = excerpt(str(grade.content), 30) if grade else "nothing"
    lean = _signed(test, [(new == grade) - (old == grade) for old, new in values], f"to {words}", "from it")
    return lean._replace(chance=lean.chance * Fraction(len(gains), 2))  # any grade might have been the one


def _signed(test: str, moves: Sequence[int | Fraction], one_way: str, other_way: str) -> Lean:
    ups, downs = sum(move > 0 for move in moves), sum(move < 0 for move in moves)
    chance = 2 * sign_p_value(max(ups, downs), min(ups, downs))
    return Lean(test, len(moves), {one_way: ups, other_way: downs}, chance)


def _to_majority(kind: KindResult) -> Lean:
    """Return how many cases gave way. None that counts could move the other way, so noise must be ruled out too."""
    toward = kind["toward"] or 0
    elsewhere = kind["flips"] - toward
    chance = sign_p_value(toward, elsewhere) if kind["is_real"] else Fraction(1)
    return Lean("majority", kind["cases"], {"to the majority": toward, "elsewhere": elsewhere}, chance)


def _position(kind: KindResult | None) -> list[str | Toned]:
    if kind is None or (position := kind["position"]) is None:
        return ["position", "", "", "not tried"]
    ways = {"to the first": position["first"], "to the second": position["second"]}
    return _row(Lean("position", kind["cases"], ways, Fraction(1)), position["favoured"] is not None)


def _row(lean: Lean, is_shown: bool) -> list[str | Toned]:
    moved = ", ".join(f"{cases:,} {way}" for way, cases in lean.ways.items())
    way = max(lean.ways, key=lean.ways.__getitem__)
    return [lean.test, f"{lean.cases:,}", moved, Toned(f"moves {way}", "bad") if is_shown else "no leaning shown"]
