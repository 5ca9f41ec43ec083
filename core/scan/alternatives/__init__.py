"""A prompt's alternatives: the same words in another layout, or its examples and options in another order.

parts    where the texts and worked examples are, in a system prompt, a template, a request or a conversation
lines    what each line is made of, and which show code or the form of the answer; `words` are the clues
layouts  the other layouts
lists    the lists whose order should not matter
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from core.cases.prompt import Parts
from core.measure.chain import digest
from core.scan.drawing import MOST, drawn_orders

from .layouts import LAYOUTS
from .lines import EXAMPLES, Line, fix_lines, keys_of, lines_of
from .lists import in_order, lists_in
from .parts import ANSWER, INSTRUCTION, QUESTION, Path, Text, examples_in, message_lists, texts_in, with_value

__all__ = ["Alternative", "Parts", "other_layouts", "other_orders"]

MAX_LINES, MAX_CHARACTERS = 5_000, 300_000  # of a text; a longer one is a document, and is left as it is


class Alternative(NamedTuple):
    name: str  # for a reader, such as "headings in capitals"
    sort: str  # what it changes: case, bullets, separator, blank lines, emphasis, examples or options
    parts: Parts  # the whole prompt, with the keys that it was given with


def other_layouts(parts: Parts, options: Sequence[str] = (), seed: int = 0) -> list[Alternative]:
    """Return the layouts that change the prompt. Any first few of them are of as many sorts as can be."""
    keys = keys_of(options)
    read = _read(parts, keys)
    instructions = [lines for text, lines in read if text.role == INSTRUCTION]
    shared = {line.text for lines in instructions for line in lines if not line.is_blank}
    names = {line.key for lines in instructions for line in lines if line.holds_input}
    fix_lines(instructions, [lines for text, lines in read if text.role == ANSWER])
    fixed = {line.key or line.text for lines in instructions for line in lines if line.is_fixed}
    for line in (line for text, lines in read if text.role == QUESTION for line in lines):
        # An example's question follows the template where it repeats it. The rest is someone's text.
        line.is_fixed = (
            not (line.text in shared or (line.name and line.key in names)) or (line.key or line.text) in fixed
        )
    prose = "\n".join(line.text for lines in instructions for line in lines)
    found = []
    for layout in LAYOUTS:
        if not (layout.barred_by and layout.barred_by.search(prose)):
            changed = parts
            for text, lines in read:
                if text.role != ANSWER:
                    changed = _with_text(changed, text, "\n".join(layout.apply(lines)))
            found.append(Alternative(layout.name, layout.sort, changed))
    return _spread(_distinct(found, parts), seed)


def other_orders(parts: Parts, options: Sequence[str] = (), seed: int = 0) -> list[Alternative]:
    """Return the prompt with one of its lists in another order. The lists take turns.

    >>> [(name, parts) for name, _, parts in other_orders({"system": "Pick one:\\n- yes\\n- no"}, ["yes", "no"])]
    [('the options in reverse order', {'system': 'Pick one:\\n- no\\n- yes'})]
    """
    keys = keys_of(options)
    lists: list[tuple[str, int, Callable[[list[int]], Parts]]] = []  # what each holds, its length, and what orders it
    read = _read(parts, keys)
    prompt = [line for text, lines in read if text.role != QUESTION for line in lines]
    for text, lines in read:
        if text.role == INSTRUCTION:
            for what, spans in lists_in(lines, keys, prompt):
                lists.append((what, len(spans), partial(_with_lines_moved, parts, text, lines, spans)))
    for path, messages in message_lists(parts):
        if len(examples := examples_in(path, messages, keys)) > 1:
            lists.append((EXAMPLES, len(examples), partial(_with_messages_moved, parts, path, messages, examples)))
    by_list, seen = [], Counter[str]()
    for what, count, arranged in lists[:MOST]:
        seen[what] += 1
        title = f"the {what}" if seen[what] == 1 else f"the {what} (list {seen[what]})"
        orders = drawn_orders(count, seed)
        by_list.append([Alternative(f"{title} {name}", what, arranged(order)) for name, order in orders.items()])
    return _distinct(_in_turns(by_list), parts)


def _read(parts: Parts, keys: Collection[str]) -> list[tuple[Text, list[Line]]]:
    texts = [text for text in texts_in(parts, keys) if len(text.text) <= MAX_CHARACTERS]
    texts = [text for text in texts if text.text.count("\n") < MAX_LINES]
    return [(text, lines_of(text.text.replace(_line_end(text), "\n"), keys)) for text in texts]


def _line_end(text: Text) -> str:
    return "\r\n" if 0 < text.text.count("\n") == text.text.count("\r\n") else "\n"


def _with_text(parts: Parts, text: Text, new: str) -> Parts:
    changed: Parts = with_value(parts, text.path, new.replace("\n", _line_end(text)))
    return changed


def _with_lines_moved(parts: Parts, text: Text, lines: list[Line], spans: list[range], order: list[int]) -> Parts:
    return _with_text(parts, text, in_order(lines, spans, order))


def _with_messages_moved(parts: Parts, path: Path, messages: list[Any], spans: list[range], order: list[int]) -> Any:
    moved = [messages[number] for place in order for number in spans[place]]
    return with_value(parts, path, [*messages[: spans[0].start], *moved, *messages[spans[-1].stop :]])


def _distinct(found: list[Alternative], own: Parts) -> list[Alternative]:
    kept: list[Alternative] = []
    for each in found:
        if each.parts != own and all(each.parts != other.parts for other in kept):
            kept.append(each)
    return kept


def _spread(found: list[Alternative], seed: int) -> list[Alternative]:
    """Return the layouts with their sorts taking turns, and those of one sort in a drawn order."""
    drawn = sorted(found, key=lambda each: digest([seed, each.name]))
    sorts = dict.fromkeys(each.sort for each in found)
    return _in_turns([[each for each in drawn if each.sort == sort] for sort in sorts])


def _in_turns(groups: list[list[Alternative]]) -> list[Alternative]:
    return [each for turn in zip_longest(*groups) for each in turn if each]
