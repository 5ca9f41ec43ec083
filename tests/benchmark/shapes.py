"""A scan's own time for each call, with each kind of decision and of file, and what is done with it afterwards."""

import csv
import json
from pathlib import Path

from tests.benchmark.harness import CORE, HERE, once, row, write_cases
from tests.benchmark.subjects import BACKGROUNDS, LABELS, many_labels

CASES = 500
OPTIONS = ("--options", ",".join(LABELS))


def shapes(_):
    _write_files()
    one_label = _scan("one label", "label", "texts.csv", *_function("one_label"), *OPTIONS)
    _scan("five fields", "fields", "texts.csv", *_function("five_fields"), most=2 * one_label)
    _scan("77 labels", "labels", "intents.csv", *_function("many_labels"))
    _scan("free answers", "free", "texts.csv", *_function("free_answer"), "--free-answer")
    _scan("conversations, `--fake`", "chats", "chats.jsonl", "--fake", *OPTIONS)
    _scan("a batch log, `--fake`", "log", "batch.jsonl", "--fake", *OPTIONS)
    (first,) = Path("label").glob("*__r0")
    _scan("every reply reused", "reused", "texts.csv", *_function("one_label"), *OPTIONS, "--reuse", first)
    for name, out, file, subject in (
        ("five fields", "fields", "texts.csv", "five_fields"),
        ("77 labels", "labels", "intents.csv", "many_labels"),
    ):
        once(*CORE, "scan", file, *_function(subject), "--seed", 1, "--out", out)
        row(f"`compare` of two such scans, {name}", once(*CORE, "compare", out))
    row("`audit` of those two with five fields", once(*CORE, "audit", "fields"))


def _scan(name, out, *arguments, most=None):
    """Print a scan's row, and return its milliseconds for each call, which may have a target."""
    cost = once(*CORE, "scan", *arguments, "--out", out)
    (measurement,) = Path(out).glob("*/measurement.json")
    calls = json.loads(measurement.read_text())["calls"]
    each = 1000 * cost.seconds / calls
    work, figure = f"`scan` of {CASES} cases: {name}", f"{cost}, for {calls:,} calls: {each:.2f} ms a call"
    if most:
        row(work, figure, "≤ 2× one label", each <= most)
    else:
        row(work, figure)
    return each


def _function(name):
    return "--function", f"{HERE / 'subjects.py'}:{name}"


def _write_files():
    with open(write_cases("intents.csv", CASES, label=many_labels), newline="") as file:
        texts = [case["text"] for case in csv.DictReader(file)]
    with open("texts.csv", "w", newline="") as file:
        csv.writer(file).writerows([text] for text in ("text", *texts))
    system = {"role": "system", "content": f"{' '.join(BACKGROUNDS)}\n\nAnswer {' or '.join(LABELS)}."}
    with open("chats.jsonl", "w") as chats, open("batch.jsonl", "w") as batch:
        for number, text in enumerate(texts):
            turn = {"role": "user", "content": text}
            earlier = [{"role": "user", "content": texts[number - 1]}, {"role": "assistant", "content": "Go on."}]
            print(json.dumps({"messages": [system, *earlier, turn]}), file=chats)
            call = {"custom_id": str(number), "method": "POST", "url": "/v1/chat/completions"}
            print(json.dumps(call | {"body": {"model": "mock", "messages": [system, turn]}}), file=batch)
