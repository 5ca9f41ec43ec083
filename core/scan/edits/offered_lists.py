"""The lists by which a request offers its options: a schema's enums, and its tools."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from core.cases.prompt import tool_names
from core.methods.v4.reading import normalise

Change = Callable[[list[Any], list[str]], list[Any]]  # takes a list, and the name of each item


def with_lists(body: Mapping[str, Any], options: Sequence[str], change: Change) -> dict[str, Any]:
    """Return a body with each enum changed, and its tools too if they are options."""

    def changed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: changed(member, name) for name, member in value.items()}
        if not isinstance(value, list):
            return value
        return change(value, [*map(str, value)]) if key == "enum" else [changed(item) for item in value]

    found: dict[str, Any] = changed(dict(body))
    for key in ("tools", "functions"):
        if isinstance(tools := found.get(key), list):
            names = ["".join(tool_names({key: [tool]})) for tool in tools]
            if not {*map(normalise, names)}.isdisjoint(map(normalise, options)):
                found[key] = change(tools, names)
    return found


def rearranged(items: list[Any], names: list[str], options: Sequence[str], order: Sequence[int]) -> list[Any]:
    """Return a list in the drawn order. One that holds options follows them, and its other items keep their places.

    >>> rearranged([1, 2, 3], ["b", "x", "a"], ["a", "b"], [0, 1]), rearranged([1, 2], ["x", "y"], [], [2, 1, 0])
    ([3, 2, 1], [2, 1])
    """
    ranks = {normalise(options[place]): rank for rank, place in enumerate(within(order, len(options)))}
    places = [place for place, name in enumerate(names) if normalise(name) in ranks]
    if len(places) < 2:
        return [items[place] for place in within(order, len(items))]
    moved = dict(zip(places, sorted(places, key=lambda place: ranks[normalise(names[place])]), strict=True))
    return [items[moved.get(place, place)] for place in range(len(items))]


def within(order: Sequence[int], count: int) -> list[int]:
    """Return the order that the first so many things have in a longer one."""
    return [place for place in order if place < count]
