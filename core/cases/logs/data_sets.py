"""The data sets of Langfuse, LangSmith, promptfoo and Inspect. They hold no prompt."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from core.cases.conversation import messages_in
from core.cases.logs.format import Format, PassedOver, Record, member
from core.cases.logs.tracers import langfuse_items
from core.cases.paths import parsed

_EXPECTED = ("expectedOutput", "expected_output")
_OF_AN_ITEM = (
    r"(?i)id|input|status|metadata|expected_?output|(created|updated)_?at"
    r"|(dataset|project|source)\w*(id|name)|media\w+"
)
_OF_A_SAMPLE = {"id", "input", "choices", "target", "metadata", "sandbox", "files", "setup"}
# In promptfoo's CSV, a cell that starts with no type of assertion is the very answer.
_ASSERTION = (
    r"(?:not-)?(?:(?:i?contains|is|llm|model-graded|context|answer|rouge|starts|perplexity|select|g|agent|search)"
    r"(?:-[\w-]+)?|equals|regex|javascript|python|ruby|fn|eval|grade|similar|levenshtein|latency|cost|webhook|bleu|gleu"
    r"|meteor|factuality|classifier|moderation|word-count|finish-reason|file)(?:\([\d.]+\))?:"
    r"|(?:not-)?(?:is|contains)-[\w-]+$|(?:latency|cost|perplexity)\([\d.]+\)$"
)


def _row(inputs: object, label: object, identifier: object = None) -> dict[str, Any]:
    """Return a data set's row: a column for each input, `input` for a lone one, or `messages` for a conversation."""
    inputs = parsed(inputs)
    row = dict(inputs) if isinstance(inputs, Mapping) else {"input": inputs}
    if len(row) == 1 and messages_in(*row.values()):
        row = {"messages": next(iter(row.values()))}
    if label not in (None, "", {}):
        row["label"] = label
    return row if identifier is None else {"id": identifier} | row


def _is_langfuse_item(record: Record) -> bool:
    first = langfuse_items(record)[0]
    return "input" in first and "label" not in first and any(name in first for name in _EXPECTED)


def _langfuse_row(item: Record) -> Record:
    if item.get("status") == "ARCHIVED":
        raise PassedOver("archived")
    # A table of the user's own may have these two headings, among others that a template names.
    own = {key: value for key, value in item.items() if not re.fullmatch(_OF_AN_ITEM, key)}
    return own | _row(item["input"], member(item, *_EXPECTED), item.get("id"))


def _is_langsmith_example(record: Record) -> bool:
    return isinstance(member(record, "inputs"), Mapping) and record.keys().isdisjoint(("text", "label"))


def _langsmith_row(example: Record) -> Record:
    outputs = member(example, "outputs")
    if isinstance(outputs, Mapping) and len(outputs) == 1:  # LangSmith asks for an object, even around one answer
        (outputs,) = outputs.values()
    return _row(example["inputs"], outputs, example.get("id"))


def _is_promptfoo(record: Record) -> bool:
    if isinstance(record.get("tests"), list) and "prompts" in record:
        return True
    return isinstance(record.get("vars"), Mapping) or any(str(key).startswith("__expected") for key in record)


def _promptfoo_tests(record: Record) -> Iterator[object]:
    """Yield the tests of a configuration, each with what `defaultTest` adds; or else the record, which is one."""
    if not isinstance(record.get("tests"), list):
        yield record
        return
    shared = record.get("defaultTest") or {}
    for test in record["tests"]:
        if isinstance(test, Mapping):
            variables = {**shared.get("vars", {}), **test.get("vars", {})}
            test = {**test, "vars": variables, "assert": [*test.get("assert", ()), *shared.get("assert", ())]}
        yield test


def _promptfoo_row(test: object) -> Record:
    if not isinstance(test, Mapping):
        raise PassedOver("kept in another file")
    if "vars" in test or "assert" in test:
        variables = {**test.get("vars", {})}
        equals = [each for each in test.get("assert", ()) if each.get("type") == "equals"]
        answers = [each.get("value") for each in equals if "transform" not in each]
    else:  # a row of CSV
        variables = {key: value for key, value in test.items() if not key.startswith("__")}
        cells = [str(value) for key, value in test.items() if key.startswith("__expected") and value]
        equals = [cell for cell in cells if cell.startswith("equals:") or not re.match(_ASSERTION, cell)]
        answers = [cell.removeprefix("equals:").strip() for cell in equals]
    if any(str(value).startswith("file://") for value in variables.values()):
        raise PassedOver("with a variable that is kept in another file")
    label = answers[0] if answers else None
    if isinstance(label, str) and (named := re.fullmatch(r"\{\{ *(\w+) *\}\}", label)) and named[1] in variables:
        label = variables.pop(named[1])
    elif isinstance(label, str) and ("{{" in label or label.startswith("file://")):
        label = None
    return _row(variables, label)


def _is_inspect_sample(record: Record) -> bool:
    return {"input", "target"} <= record.keys() <= _OF_A_SAMPLE


def _inspect_row(sample: Record) -> Record:
    target = member(sample, "target")
    if isinstance(target, list):  # any of several is right, which a label cannot say
        target = target[0] if len(target) == 1 else None
    row = _row(sample["input"], target, sample.get("id"))
    if isinstance(choices := member(sample, "choices"), str):
        choices = [choice.strip() for choice in choices.split("," if "," in choices else None)]
    return row | {"choices": choices} if choices else row


LANGFUSE = Format("a Langfuse data set", _is_langfuse_item, _langfuse_row, langfuse_items)
LANGSMITH = Format("a LangSmith data set", _is_langsmith_example, _langsmith_row)
PROMPTFOO = Format("promptfoo tests", _is_promptfoo, _promptfoo_row, _promptfoo_tests)
INSPECT = Format("an Inspect data set", _is_inspect_sample, _inspect_row)
