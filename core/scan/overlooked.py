"""What a file's shape calls for and no flag asked: `stable` must not seem to cover it."""

import re
from collections.abc import Iterator

from core.cases.paths import structure_in
from core.common.spreadsheet import plain_heading
from core.scan.edits import shuffle
from core.scan.layout import Layout

_LISTS_OF_CHOICES = re.compile(r"(?:answer_)?(?:choices|options|endings|alternatives)")
_ONE_CHOICE = re.compile(r"(?:(?:option|op|choice|answer|ending)_?)?[a-j]|(?:option|choice|answer|ending|sol)_?[0-9]")
_CHOICES_IN_TEXT = re.compile(r"(?is)(?:^|\s)\(?A[.):]\s.+\s\(?B[.):]\s")
_ROWS_LOOKED_AT = 200


def overlooked(layout: Layout) -> dict[str, str]:
    """Return why the order of each row's choices, or of a list that is sent, is not tried, with the flag for it."""
    found, choices = {}, None
    if not layout.named.choices:
        choices = next(_unnamed_choices(layout), None)
        if choices:
            found["choices"] = f"Each row seems to have its own choices. To shuffle them, add --choices {choices}."
        elif _has_choices_in_text(layout):
            found["choices"] = "The texts seem to list choices. To shuffle them, put them in a column for --choices."
    lists = [layout.table.headings[place] for place in layout.lists if place not in layout.named.shuffle]
    if lists := [heading for heading in lists if heading != choices]:
        flags = " ".join(f"--shuffle {heading}" for heading in lists)
        name = f"{shuffle.NAME} of {', '.join(lists)}" if layout.named.shuffle else shuffle.NAME
        found[name] = f"A list is sent in one order only. If its order should not matter, add {flags}."
    return found


def advice(layout: Layout) -> Iterator[str]:
    """Yield a note for each other flag that the file seems to need."""
    labels = [label for label in layout.labels if label is not None]
    deciding = layout.keys["deciding"]
    if not deciding["is_closed"] and 2 * len(layout.keys["options"]) > len(labels) >= 20:
        yield "Most rows have a label of their own. If the answers come from no list, add --free-answer."
    if not layout.names_columns:
        used = {*layout.places.values(), layout.named.label, *layout.named.choices}
        for place, heading in enumerate(layout.table.headings):
            if heading and place not in used and not _is_list_of_choices(heading) and layout.table.holds_lists(place):
                yield f"The lists in {heading} are not sent. To send and to shuffle them, add --shuffle {heading}."


def _is_list_of_choices(heading: str) -> bool:
    return bool(_LISTS_OF_CHOICES.fullmatch(plain_heading(heading.rpartition(".")[2])))


def _unnamed_choices(layout: Layout) -> Iterator[str]:
    """Yield what --choices could name."""
    named, first = layout.named, layout.table.rows[0].cells
    taken = {named.label, *named.swap, *named.shuffle, *named.variants}
    free = {heading: first[place] for place, heading in enumerate(layout.table.headings) if place not in taken}
    for heading, cell in free.items():
        value = structure_in(cell)
        members = {f"{heading}.{key}": member for key, member in value.items()} if isinstance(value, dict) else {}
        for path, each in {heading: value, **members}.items():
            if _is_list_of_choices(path) and isinstance(each, list | dict) and len(each) > 1:
                yield path
    columns = [heading for heading in free if _ONE_CHOICE.fullmatch(plain_heading(heading))]
    if len(columns) > 1:
        yield ",".join(columns)


def _has_choices_in_text(layout: Layout) -> bool:
    texts = layout.texts()[:_ROWS_LOOKED_AT]
    return 2 * sum(bool(_CHOICES_IN_TEXT.search(text[-2000:])) for text in texts) > len(texts)
