"""The daily calls that are no measurement: to the reference model, and for each subject's fingerprint."""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from core.archive.events import Fingerprint, of_type
from core.collect.collector import Job, Limits, Stop, ask_all
from core.collect.ledger import Record
from core.common.errors import UserError
from core.instrument.instrument import FINGERPRINT_PROMPTS, Observed, fingerprint, has_changed
from core.measure.chain import digest
from core.measure.client import Response
from core.operate.config import Reference, SubjectConfig
from core.runs.measuring import Sitting, collect_run
from core.subjects.providers import connect, subject_of
from core.subjects.reference_client import ReferenceClient

# It seeds the order of a reference run, which is then thrown away. One order keeps the server's cache alike each day.
_ORDER_DATE = "2000-01-01"
_JOBS = [Job(key, prompt) for key, prompt in enumerate(FINGERPRINT_PROMPTS)]


def observe(reference: Reference, today: str, tell: Callable[[str], None]) -> Observed:
    subject = subject_of(ReferenceClient(reference.model, reference.weights_sha256, reference.base_url))
    setup = digest([reference.weights_sha256, subject.settings["parameters"], reference.baseline])[:16]
    protocol = reference.protocols[date.fromisoformat(today).toordinal() % len(reference.protocols)]
    answers = measurement = None
    try:
        with closing(subject), TemporaryDirectory() as scratch:
            server = subject.prepare()
            answers = fingerprint(ask_all(subject.client, _JOBS, Limits()).values(), server)
            checked = subject._replace(prepare=lambda: server)
            sitting = Sitting(protocol, checked, Path(scratch), date=_ORDER_DATE, checks_first_replies=False)
            measurement = collect_run(sitting).measurement
    except (UserError, Stop) as error:
        tell(f"reference model: {str(error).splitlines()[0]}")
    return Observed(setup, answers, measurement)


def take_fingerprint(
    subject: SubjectConfig, events: list[Record], today: str, money_left: float, tell: Callable[[str], None]
) -> Fingerprint | None:
    """One that was paid for in part has no answers. It is kept for its cost, and not paid for again that day."""
    replies: list[Response] = []
    costs: list[float] = []
    answers: list[str] = []
    try:
        with closing(connect(subject.options)) as connected:
            server = connected.prepare()
            for job in _JOBS:
                if any(costs) and sum(costs) + max(costs) > money_left:
                    raise Stop("budget", "It does not fit the month's budget.")
                replies += ask_all(connected.client, [job], subject.prices._replace(concurrency=1)).values()
                costs.append(subject.prices.cost_of(job.prompt, replies[-1]))
        answers = fingerprint(replies, server)
    except (UserError, Stop) as error:
        tell(f"{subject.name}: no fingerprint. {error}")
        if not any(costs):
            return None
    own = [event for event in of_type(events, "fingerprint") if event["subject_model_id"] == subject.name]
    return {
        "record_type": "fingerprint",
        "date": today,
        "subject_model_id": subject.name,
        "answers": answers,
        "has_changed": has_changed(answers, [event["answers"] for event in own if event["answers"]]),
        "cost": round(sum(costs), 9),
    }
