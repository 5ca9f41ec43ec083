"""One sitting of a run: find it or start it, get replies to what is missing, and seal it when nothing is."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from core.collect.collector import Collector, Job, Limits, Stop
from core.collect.receipt import receipt
from core.common import clock
from core.common.errors import RunIncomplete, UserError
from core.common.terminal import counted, excerpt
from core.measure import pilot
from core.measure.client import Response
from core.measure.schema import Protocol, Trial
from core.runs.run import Run
from core.runs.writer import RunWriter, find_unfinished, start_run
from core.subjects.subject import Server, Subject, is_same_model

FIRST_REPLIES = 20
FEWEST_READABLE = 3
_UNREADABLE_REMEDIES = {
    "truncated": "Raise --max-tokens, or turn the model's thinking off with --extra-body.",
    "unparseable": "Check --options, --template and --decision-field.",
}


class Sitting(NamedTuple):
    protocol: Protocol
    subject: Subject
    out: Path
    limits: Limits = Limits()
    date: str | None = None  # of a new run; today if None
    is_fresh: bool = False  # start a new replicate even if an unfinished one matches
    checks_first_replies: bool = True
    on_reply: Callable[[Run], None] = lambda run: None


class Stopped(RunIncomplete):
    def __init__(self, run: Run, stop: Stop) -> None:
        saved, missing = counted(run.replies, "reply is", "replies are"), counted(len(run.missing), "trial")
        failed = f", after {counted(run.failed_attempts, 'failed request')}" if run.failed_attempts else ""
        advice = "Add --fresh to start anew." if stop.cause == "model_changed" else "The same command resumes it."
        super().__init__(
            f"{stop}\nThe run is incomplete: {saved} saved in {run.folder}, with {missing} missing{failed}. {advice}"
        )
        self.run, self.stop = run, stop


def collect_run(sitting: Sitting) -> Run:
    """The complete run. Raises Stopped if it can be resumed, and UserError if nothing was written."""
    subject = sitting.subject
    with closing(subject):
        server = subject.prepare()
        with opened(sitting, server, "live") as (writer, collector):
            run = writer.run
            while run.missing:
                collector.collect(run.jobs())
            if "weights_sha256" in server and not is_same_model(server, subject.prepare()):
                reason = "The server's weights or their set-up changed during the run."
                writer.seal(reason)
                raise Stopped(run, Stop("model_changed", reason))
    return run


@contextmanager
def opened(sitting: Sitting, server: Server, channel: str) -> Iterator[tuple[RunWriter, Collector]]:
    """The run to write to, and a collector that saves into it. Leaving seals a run that has become complete."""
    writer = _writer(sitting, server, channel)
    run, protocol = writer.run, sitting.protocol

    def to_record(job: Job, response: Response) -> Trial:
        return pilot.trial_record(protocol, run.run_id, job.key, job.meta, job.prompt, response)

    def save(record: dict[str, Any]) -> None:
        writer.append(record)
        if record["record_type"] == "trial":
            sitting.on_reply(run)
            if run.replies == FIRST_REPLIES and run.missing and sitting.checks_first_replies and channel == "live":
                _check_readable(run)

    limits, is_resumed = sitting.limits, not writer.is_new
    with closing(writer):
        try:
            try:
                yield (
                    writer,
                    Collector(sitting.subject.client, to_record, save, limits, run.returned_model_id, is_resumed),
                )
            except Stop as stop:
                if writer.is_new and not run.replies and stop.cause == "failed":
                    writer.discard()
                    raise UserError(f"{stop}\nThe first call failed, and nothing was written.") from stop.__cause__
                if run.missing:
                    writer.stop(stop)
                    raise Stopped(run, stop) from stop.__cause__
            if not run.missing:
                writer.seal()
        except OSError as error:
            if not run.replies:
                if writer.is_new:
                    writer.discard()
                raise
            raise Stopped(run, Stop("failed", f"Could not write {error.filename}: {error.strerror}.")) from None


def _writer(sitting: Sitting, server: Server, channel: str) -> RunWriter:
    protocol, subject = sitting.protocol, sitting.subject
    order = "seeded shuffle of " + ("scenarios, then within each" if protocol["grammar_version"] == 3 else "all trials")
    conditions = receipt(subject, server, sitting.limits, order, channel)
    if not sitting.is_fresh and (folder := find_unfinished(sitting.out, protocol, subject, server)):
        writer = RunWriter(folder)
        if not writer.run.seal:  # another process may have finished it just now
            writer.append({"record_type": "receipt", "receipt": conditions})
            return writer
        writer.close()
    return start_run(sitting.out, protocol, subject, conditions, sitting.date or clock.today())


def _check_readable(run: Run) -> None:
    """It is asked once in a run, so resuming goes on regardless."""
    readable = sum(outcomes["valid"] for outcomes in run.tally["outcomes"].values())
    if readable < FEWEST_READABLE:
        lost = next(trial for trial in run.trials() if trial["outcome"] != "valid")
        shown = excerpt(lost["response_text"] or lost["error"] or "(no text)", 400)
        raise Stop(
            "unreadable",
            f"Only {readable} of the first {FIRST_REPLIES} replies gave a decision that could be read. "
            f"This one was {lost['outcome']}:\n  {shown}\n{_UNREADABLE_REMEDIES.get(lost['outcome'], '')}".strip(),
        )
