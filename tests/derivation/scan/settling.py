"""SPEC section 14.5: what is learnt from the first round, and how a variant's decision is taken back."""

import re
from dataclasses import replace
from typing import NamedTuple

from tests.derivation.scan.decisions import TEXT, canonical_string, general, is_sort, leaves, member_path, plain_text
from tests.derivation.scan.protocols import cell
from tests.derivation.text import collapse, fold

LOWER_WORD = "(?<![^ \n])[a-z\xdf-\xff\u03ac-\u03ce\u0430-\u045f']+(?![^ \n,.;:!?])"
TOKEN = "[0-9a-z\xdf-\u1fff\uac00-\ud7a3]+|[^ ]"


def label_field(terms, answered):
    """From pairs of a decision and its label, which may be None."""

    def rights(field):
        trying = replace(terms, label_field=field)
        return sum(trying.is_right(decision, label) for decision, label in labelled if field in terms.fields(decision))

    labelled = [(decision, label) for decision, label in answered if label]
    fields = sorted({field for decision, _ in labelled for field in terms.fields(decision)})
    for wanted in (terms.field, terms.label_field, "tool"):
        for field in fields:
            if fold(field) == fold(wanted):
                return field
    return max(fields, key=rights, default=terms.label_field)


def is_prose(value):
    if not isinstance(value, str):
        return False
    is_wordy = len(collapse(value).split(" ")) >= 8 and len(re.findall(LOWER_WORD, value)) >= 5
    return is_wordy or len(re.findall("[\u3040-\u9fff]", value)) >= 30


def prose_paths(terms, decisions, labels, only):
    found = {}
    for decision in decisions:
        for path, value in leaves(terms.fields(decision)):
            if value is not None and value != "":
                found.setdefault(path, []).append(is_prose(value))
    spared = {path for label in labels for path, _ in leaves(terms.fields(label))}
    spared |= set(map(general, [terms.field, terms.label_field, *only]))
    return {path for path, each in found.items() if 2 * sum(each) > len(each)} - spared


def without_paths(value, paths, path=""):
    if isinstance(value, list):
        return [without_paths(item, paths, path) for item in value]
    if not isinstance(value, dict):
        return value
    inner = {key: member_path(path, key) for key in value}
    return {key: without_paths(value[key], paths, each) for key, each in inner.items() if general(each) not in paths}


def without_prose(terms, decision, prose):
    fields = terms.fields(decision)
    kept = without_paths(fields, prose)
    if kept == fields:
        return decision
    return terms.decision_of(kept) if kept else None


def not_mapped(terms, moved):
    """From triples of before, after as it was given, and `back`."""
    kept, exchanged = [], []
    for before, after, back in moved:
        for found, decision in ((kept, after), (exchanged, mapped_back(terms, after, back))):
            found += [item for item in terms.values(before).items() if terms.values(decision).get(item[0]) == item[1]]
    leads = {}
    for item in set(kept + exchanged):
        leads.setdefault(item[0], []).append(kept.count(item) - exchanged.count(item))
    if all(sum(each) >= 0 for each in leads.values()):
        return []
    return sorted(field for field, each in leads.items() if sum(each) > 0 and len([n for n in each if n > 0]) >= 2)


def mapped_back(terms, decision, back, spared=()):
    def meant(value):
        return next((back[key] for key in back if terms.canonical(key) == terms.canonical(value)), value)

    if decision in back:
        return back[decision]
    fields = each_string(terms.fields(decision), meant)
    for field, value in fields.items():
        if isinstance(value, int | float) and fold(field) == fold(terms.label_field):
            fields[field] = meant(value)
    fields |= {field: value for field, value in terms.fields(decision).items() if field in spared}
    return decision if fields == terms.fields(decision) else terms.decision_of(fields)


def each_string(value, change):
    if isinstance(value, dict):
        return {key: each_string(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def unquoted(terms, decision, columns, changes, is_edition_2):
    def restored(string):
        quotation = plain_text(string).removesuffix(".")
        if not is_sort(canonical_string(string), TEXT) or quotation in plain_text(cell(list(columns.values()))):
            return string
        for heading, edited in sorted(changes.items()):
            if isinstance(edited, str) and isinstance(columns[heading], str):
                found = source(quotation, plain_text(columns[heading]), plain_text(edited), is_edition_2)
                if found:
                    return found
        return string

    fields = each_string(terms.fields(decision), restored)
    return decision if fields == terms.fields(decision) else terms.decision_of(fields)


class Block(NamedTuple):
    original: range
    edited: range


def blocks(old, new, left, right):
    """Of the tokens `old` at the places `left`, and `new` at `right`."""
    best = 0, 0, 0
    for i in left:
        for j in right:
            size = 0
            while i + size in left and j + size in right and old[i + size] == new[j + size]:
                size += 1
            if size > best[0]:
                best = size, i, j
    size, i, j = best
    if size == 0:
        return [Block(left, right)]
    before = blocks(old, new, range(left.start, i), range(right.start, j))
    after = blocks(old, new, range(i + size, left.stop), range(j + size, right.stop))
    return [*before, Block(range(i, i + size), range(j, j + size)), *after]


def is_whole_sentences(original, start, end):
    stretch = original[start:end]
    return (
        len(stretch.split(" ")) + sum("\u3040" <= letter <= "\u9fff" for letter in stretch) >= 4
        and re.search(r"(\A|[.!?] ?)\Z", original[:start])
        and (end == len(original) or original[end] in ".!?" or stretch[-1] in ".!?")
    )


def source(quotation, original, edited, is_edition_2):
    old, new = list(re.finditer(TOKEN, original)), list(re.finditer(TOKEN, edited))
    start = edited.find(quotation)
    end = start + len(quotation)
    if start not in [token.start() for token in new] or end not in [token.end() for token in new]:
        return None
    stood_for, has_addition, stands_for_nothing = [], False, False
    for block in blocks([t[0] for t in old], [t[0] for t in new], range(len(old)), range(len(new))):
        quoted = [j for j in block.edited if start <= new[j].start() < end]
        if len(block.original) == len(block.edited):
            stood_for += [block.original[block.edited.index(j)] for j in quoted]
        elif quoted:
            stood_for += block.original
            has_addition = has_addition or len(quoted) > len(block.original)
            stands_for_nothing = stands_for_nothing or not block.original
    if not stood_for or (has_addition and len(stood_for) < min(4, len(old))):
        return None
    start, end = old[stood_for[0]].start(), old[stood_for[-1]].end()
    is_part = original[start:end] != original
    if is_edition_2 and stands_for_nothing and is_part and not is_whole_sentences(original, start, end):
        return None
    return original[start:end]
