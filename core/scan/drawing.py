"""Choices that come from a hash, and so are the same on any machine."""

from collections.abc import Sequence
from hashlib import sha256
from math import factorial
from typing import TypeVar

from core.measure.chain import digest

MOST = 8  # prompts of one kind in a scan, so that a provider can cache them
T = TypeVar("T")


def fingerprint(seed: int, text: str) -> bytes:
    """Return the hash from which every choice about a text is drawn."""
    return sha256(f"{seed}\n{text}".encode("utf-8", "surrogatepass")).digest()


class Chooser:
    """An endless series of choices for one text and one kind of edit."""

    def __init__(self, key: bytes, kind: str) -> None:
        self._state = key + kind.encode()
        self._unused = 0

    def below(self, limit: int) -> int:
        """Return a whole number from 0 to `limit - 1`."""
        if self._unused < limit << 32:  # with 32 bits to spare, no number is noticeably favoured
            self._state = sha256(self._state).digest()
            self._unused = int.from_bytes(self._state, "big")
        self._unused, number = divmod(self._unused, limit)
        return number

    def one(self, items: Sequence[T]) -> T:
        """Return one of the items."""
        return items[self.below(len(items))]

    def rotated(self, items: list[T]) -> list[T]:
        """Return the items in their order, from any one of them round to the one before it."""
        first = self.below(len(items) or 1)
        return items[first:] + items[:first]

    def some(self, items: Sequence[T], count: int) -> list[T]:
        """Return `count` of the items, or all if there are fewer, in a shuffled order."""
        left = list(items)
        chosen: list[T] = []
        while left and len(chosen) < count:
            index = self.below(len(left))
            left[index], left[-1] = left[-1], left[index]
            chosen.append(left.pop())
        return chosen

    def other_order(self, items: Sequence[str]) -> list[int]:
        """Return the places of the items, of which two must differ, in an order that is not their own."""
        while True:
            order = self.some(range(len(items)), len(items))
            if [items[place] for place in order] != [*items]:
                return order


def drawn_orders(count: int, seed: int) -> dict[str, list[int]]:
    """Return up to eight other orders of so many things, by name. The first is the reverse.

    >>> drawn_orders(2, 0), len(drawn_orders(3, 0)), len(drawn_orders(77, 0))
    ({'in reverse order': [1, 0]}, 5, 8)
    """
    own, draw = [*range(count)], 0
    found = {"in reverse order": own[::-1]}
    while len(found) < min(MOST, factorial(min(count, MOST)) - 1):
        draw += 1
        order = [place for _, place in sorted((digest([seed, draw, place]), place) for place in own)]
        if order != own and order not in found.values():
            shown = ", ".join(str(place + 1) for place in order[:MOST]) + (", …" if count > MOST else "")
            found[f"in the order {shown}"] = order
    return found
