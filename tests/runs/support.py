import json
from pathlib import Path

from tests.server import by_prompt


def ledger(out="runs"):
    (path,) = Path(out).glob("*/trials.jsonl")
    return path


def records(record_type, out="runs"):
    lines = ledger(out).read_bytes().split(b"\n")[:-1]
    return [record for record in map(json.loads, lines) if record["record_type"] == record_type]


def measurement(out="runs"):
    return json.loads(ledger(out).with_name("measurement.json").read_bytes())


def after(calls, answer):
    """A script that works for so many calls, and then always gives the answer."""
    return lambda call: by_prompt(call) if call.number < calls else answer
