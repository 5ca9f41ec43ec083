"""The samples of an Inspect data set. The prompt is elsewhere."""

from collections.abc import Iterator

from core.cases.logs.format import DataSet, Record, member, row_of

_MEMBERS = {"id", "input", "choices", "target", "metadata", "sandbox", "files", "setup"}


def _fits(record: Record) -> bool:
    return {"input", "target"} <= record.keys() <= _MEMBERS


def _rows(sample: Record) -> Iterator[Record]:
    target = member(sample, "target")
    if isinstance(target, list):  # any of several is right, which a label cannot say
        target = target[0] if len(target) == 1 else None
    row = row_of(sample["input"], target, sample.get("id"))
    if isinstance(choices := member(sample, "choices"), str):
        choices = [choice.strip() for choice in choices.split("," if "," in choices else None)]
    yield row | {"choices": choices} if choices else row


DATA_SET = DataSet("an Inspect data set", _fits, _rows)
