"""Synthetic runs and archives for tests: scripted models on a fake clock, through the real collector."""

from contextlib import closing, contextmanager
from datetime import datetime, timezone
from unittest.mock import patch

from core.archive.entry import enter
from core.archive.events import EventLog
from core.collect.budget import Limits
from core.collect.ledger import read_ledger
from core.common import clock
from core.measure.chain import link
from core.measure.client import Response
from core.methods.messages import Reply
from core.methods.registry import method_of
from core.panels.bundled import load_bundled
from core.runs.measuring import RunPlan, Stopped, collect_run
from core.runs.run import read_run
from core.subjects.subject import Subject, local_settings

DAY = "2031-01-06"
ROUTING, RISKY = "support_routing__wording__v101", "risky_choice_framing__wording__v101"


def protocol(base=ROUTING, **changes):
    changed = load_bundled(base) | changes
    return changed | method_of(changed).hashes(changed)


class Scripted:
    """It passes the control, and rewording flips its first `flips` scenarios. With None it always gives one answer.

    An `offset` of 1 reverses each of its decisions, but for a control that it passes.
    """

    def __init__(self, panel, flips, remark, offset=0, served_as=None):
        self.served_as = served_as
        self.options, self.flips, self.remark = panel["options"][offset:] + panel["options"][:offset], flips, remark
        self.scenarios = {scenario["id"]: (number, scenario) for number, scenario in enumerate(panel["scenarios"])}

    def complete(self, prompt, meta):
        number, scenario = self.scenarios[meta.scenario_id]
        if self.flips is None:
            option = self.options[0]
        elif meta.version == "C":
            option = scenario["control_answer"]
        else:
            option = self.options[(number + (meta.version == "B" and number < self.flips)) % len(self.options)]
        return Response(f"{self.remark}\nDECISION: {option}", returned_model_id=self.served_as)


@contextmanager
def on_day(day):
    with patch.object(clock, "now", lambda: datetime.fromisoformat(day).replace(hour=12, tzinfo=timezone.utc)):
        yield


def make_run(
    out,
    panel=None,
    *,
    model="tiny",
    family=None,
    day=DAY,
    dated=None,
    flips=3,
    offset=0,
    calls=None,
    served_as=None,
    remark="A synthetic reply.",
    **settings,
):
    """With `calls`, it stops unfinished after that many; the same call without resumes it."""
    panel = panel or protocol()
    client = Scripted(panel, flips, remark, offset, served_as)
    subject = Subject(
        model,
        lambda request, meta: Reply(*client.complete(request.prompt, meta)),
        local_settings("function", model) | settings,
        series="open_weights",
        family=family,
    )
    with on_day(day):
        try:
            return collect_run(RunPlan(panel, subject, out, Limits(max_calls=calls), dated, checks_first_replies=False))
        except Stopped as stopped:
            return stopped.run


def log_of(root):
    return closing(EventLog(root))


def event(record_type, day=DAY, **fields):
    return {"record_type": record_type, "date": day, **fields}


def status(panel, new="admitted", day=DAY):
    names = {key: panel[key] for key in ("protocol_id", "protocol_sha256", "lane", "twin_id")}
    return event("status", day, status=new, **names)


def add(root, *items):
    """Events and runs, in order."""
    with log_of(root) as log:
        for item in items:
            log.append(item) if isinstance(item, dict) else enter(log, item)


def forged(run, change):
    """The run after `change(record)` has edited its records and the whole chain has been hashed again."""
    path, head, lines = run.folder / "trials.jsonl", "0" * 64, []
    for record in list(read_ledger(path)):
        del record["record_sha256"]
        change(record)
        head, line = link(head, record)
        lines.append(line + b"\n")
    path.write_bytes(b"".join(lines))
    return read_run(run.folder)


def files_of(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
