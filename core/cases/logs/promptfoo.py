"""promptfoo's tests: in JSON, alone or in a configuration, and in CSV. The prompt is elsewhere."""

import re
from collections.abc import Iterator, Mapping, Sequence

from core.cases.logs.format import DataSet, PassedOver, Record, row_of

# In CSV, a cell that starts with no type of assertion is the very answer.
_ASSERTION = re.compile(
    r"(?:not-)?(?:(?:i?contains|is|llm|model-graded|context|answer|rouge|starts|perplexity|select|g|agent|search)"
    r"(?:-[\w-]+)?|equals|regex|javascript|python|ruby|fn|eval|grade|similar|levenshtein|latency|cost|webhook|bleu|gleu"
    r"|meteor|factuality|classifier|moderation|word-count|finish-reason|file)(?:\([\d.]+\))?:"
    r"|(?:not-)?(?:is|contains)-[\w-]+$|(?:latency|cost|perplexity)\([\d.]+\)$"
)


def _fits(record: Record) -> bool:
    if isinstance(record.get("tests"), list) and "prompts" in record:
        return True
    return isinstance(record.get("vars"), Mapping) or any(str(key).startswith("__expected") for key in record)


def _rows(record: Record) -> Iterator[Record | PassedOver]:
    if isinstance(record.get("tests"), list):
        shared = record.get("defaultTest") or {}
        for test in record["tests"]:
            yield _of_test(test, shared) if isinstance(test, Mapping) else PassedOver("kept in another file")
    elif "vars" in record or "assert" in record:
        yield _of_test(record, {})
    else:
        variables = {key: value for key, value in record.items() if not key.startswith("__")}
        cells = [str(value) for key, value in record.items() if key.startswith("__expected") and value]
        answers = [cell.removeprefix("equals:").strip() for cell in cells if _is_answer(cell)]
        yield _row(variables, answers)


def _is_answer(cell: str) -> bool:
    return cell.startswith("equals:") or not _ASSERTION.match(cell)


def _of_test(test: Record, shared: Record) -> Record | PassedOver:
    assertions = [*test.get("assert", ()), *shared.get("assert", ())]
    answers = [each.get("value") for each in assertions if each.get("type") == "equals" and "transform" not in each]
    return _row({**shared.get("vars", {}), **test.get("vars", {})}, answers)


def _row(variables: Record, answers: Sequence[object]) -> Record | PassedOver:
    if any(str(value).startswith("file://") for value in variables.values()):
        return PassedOver("with a variable that is kept in another file")
    label = answers[0] if answers else None
    if isinstance(label, str) and (named := re.fullmatch(r"\{\{ *(\w+) *\}\}", label)) and named[1] in variables:
        label = variables[named[1]]
        variables = {key: value for key, value in variables.items() if key != named[1]}
    elif isinstance(label, str) and ("{{" in label or label.startswith("file://")):
        label = None
    return row_of(variables, label)


DATA_SET = DataSet("promptfoo tests", _fits, _rows)
