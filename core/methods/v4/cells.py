"""Counted replies (SPEC 13.4). They are kept sparse, since a scenario sees few of up to 255 options."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.measure.permutation import Groups

# With k options, an answer is an option's position, k for no decision, or k + 1 for an absent trial.
Cell = dict[int, int]  # answer -> replies
Frozen = tuple[tuple[int, int], ...]
# The number of scenarios with each set of cells: the original's, another version's, and a third as witness.
Triples = Counter[tuple[Frozen, Frozen, Frozen]]


class Counted(NamedTuple):
    cells: dict[str, Cell]  # by version
    label: int | None = None
    control_answer: int | None = None


class Share(NamedTuple):
    """What one scenario's cells hold of one answer."""

    x: int
    y: int
    is_witnessed: bool  # the witness holds it too
    absent_x: int
    absent_y: int
    is_witness_absent: bool
    size_x: int
    size_y: int


def triples(scenarios: Sequence[Counted], version: str, witness: str) -> Triples:
    """Group the scenarios that were asked as A and as the version, so that equal ones are worked out once."""
    return Counter(
        (_frozen(cells["A"]), _frozen(cells[version]), _frozen(cells.get(witness, {})))
        for cells, _, _ in scenarios
        if "A" in cells and version in cells
    )


def laid_out(cells: Sequence[Cell], columns: int) -> tuple[tuple[int, ...], ...]:
    """Return cells in the frozen core's form, in which every answer from `columns` on is lost.

    Of the answers that none of them holds, two are kept, which gives the same figures as all.
    """
    held = sorted({answer for cell in cells for answer in cell if answer < columns})
    spare = (0,) * min(2, columns - len(held))
    known = [[cell.get(answer, 0) for answer in held] for cell in cells]
    return tuple((*row, *spare, sum(cell.values()) - sum(row)) for row, cell in zip(known, cells, strict=True))


def dense(grouped: Triples, columns: int) -> Groups:
    groups: Groups = Counter()
    for cells, scenarios in grouped.items():
        x, y, witness = laid_out([dict(cell) for cell in cells], columns)
        groups[x, y, witness] += scenarios
    return groups


def contested(grouped: Triples, k: int) -> list[int]:
    """Return the answers that some scenario's two versions gave, but not every time. No other can show a shift."""
    answers = ({answer for answer, _ in x + y} for x, y, _ in grouped)
    return sorted({answer for given in answers if len(given) > 1 for answer in given if answer <= k})


def absent_in(grouped: Triples, k: int) -> int:
    """Return the number of absent trials of the two versions."""
    return sum(dict(cell).get(k + 1, 0) * scenarios for cells, scenarios in grouped.items() for cell in cells[:2])


def shares(grouped: Triples, k: int, answers: Sequence[int]) -> Iterator[Counter[Share]]:
    """Yield for each answer the scenarios in which either version gave it, or has an absent trial."""
    holding: dict[int, Counter[Share]] = {answer: Counter() for answer in answers}
    uncertain: Counter[Share] = Counter()
    for cells, scenarios in grouped.items():
        x, y, witness = map(dict, cells)
        rest = x.get(k + 1, 0), y.get(k + 1, 0), k + 1 in witness, sum(x.values()), sum(y.values())
        without = Share(0, 0, False, *rest)
        is_uncertain = bool(without.absent_x or without.absent_y)
        uncertain[without] += scenarios * is_uncertain
        for answer in {*x, *y, *(witness if is_uncertain else ())} & holding.keys():
            holding[answer][Share(x.get(answer, 0), y.get(answer, 0), answer in witness, *rest)] += scenarios
            holding[answer][without] -= scenarios * is_uncertain
    return (holding[answer] + uncertain for answer in answers)


def _frozen(cell: Cell) -> Frozen:
    return tuple(sorted(cell.items()))
