"""SplitMix64, its seeds, and the shuffle (SPEC 3)."""

import struct
from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeVar

from .chain import text_digest

T = TypeVar("T")

_GAMMA = 0x9E3779B97F4A7C15
_MASK = 2**64 - 1
_LANES = 1024
# One big integer holds many 64-bit words, each with 64 spare bits above it for its products.
_LAYOUT = struct.Struct("<" + "Q8x" * _LANES)
_ONES = int.from_bytes(_LAYOUT.pack(*[1] * _LANES), "little")
_STEPS = int.from_bytes(_LAYOUT.pack(*range(1, _LANES + 1)), "little") * _GAMMA
_MASKS = _ONES * _MASK


def seed(*parts: str) -> int:
    return int(text_digest("\u2016".join(parts))[:16], 16)


def splitmix64(state: int) -> Iterator[int]:
    """The endless stream of outputs. A draw below m is the next output mod m.

    >>> hex(next(splitmix64(0)))
    '0xe220a8397b1dcdaf'
    """
    return chain.from_iterable(_blocks(state))


def _blocks(state: int) -> Iterator[tuple[int, ...]]:
    """The state is only a counter, so a whole block of outputs can be mixed at once."""
    states, stride = (_ONES * state + _STEPS) & _MASKS, _ONES * (_LANES * _GAMMA & _MASK)
    while True:
        z = ((states ^ states >> 30) & _MASKS) * 0xBF58476D1CE4E5B9 & _MASKS
        z = ((z ^ z >> 27) & _MASKS) * 0x94D049BB133111EB & _MASKS
        yield _LAYOUT.unpack((z ^ z >> 31).to_bytes(_LAYOUT.size, "little"))
        states = (states + stride) & _MASKS


def deal(items: list[T], places: int, stream: Iterator[int]) -> list[T]:
    """Swap a random choice of the items into the list's first places, at one draw a place, and return those."""
    size = len(items)
    for place, output in enumerate(islice(stream, places)):
        other = place + output % (size - place)
        items[place], items[other] = items[other], items[place]
    return items[:places]


def shuffled(items: list[T], stream: Iterator[int]) -> list[T]:
    return deal(list(items), len(items), stream)
