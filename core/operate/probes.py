"""The daily calls that are no measurement: to the reference model, and for each subject's fingerprint."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from core.archive.events import Fingerprint
from core.budget.budget import Budget, Limits
from core.collect.collector import Job
from core.collect.ledger import Record, of_type
from core.collect.life import Terms, ask_all
from core.common.errors import UserError
from core.instrument.fingerprint import PROMPTS, REMEMBERED, answer_hashes, identity_hash, read_answers
from core.instrument.instrument import Observed
from core.measure.chain import digest
from core.methods.messages import Request
from core.operate.config import Reference, SubjectConfig
from core.runs.measuring import RunPlan, collect_run
from core.subjects.providers import connect, subject_of
from core.subjects.reference_client import ReferenceClient

# It seeds the order of a reference run, which is then thrown away. One order keeps the server's cache alike each day.
_ORDER_DATE = "2000-01-01"
_JOBS = [Job(key, Request(prompt)) for key, prompt in enumerate(PROMPTS)]


def observe(reference: Reference, today: str, tell: Callable[[str], None]) -> Observed:
    subject = subject_of(ReferenceClient(reference.model, reference.weights_sha256, reference.base_url))
    setup = digest([reference.weights_sha256, subject.settings["parameters"], reference.baseline])[:16]
    protocol = reference.protocols[date.fromisoformat(today).toordinal() % len(reference.protocols)]
    answers = measurement = None
    try:
        with TemporaryDirectory() as scratch:
            server = subject.prepare()
            checked = subject._replace(prepare=lambda: server)  # it hashes the weights, so once will do
            answers = answer_hashes(ask_all(checked, _JOBS, Terms(Limits(), Budget()))[0].values(), server)
            plan = RunPlan(protocol, checked, Path(scratch), date=_ORDER_DATE, checks_first_replies=False)
            measurement = collect_run(plan).measurement
    except UserError as error:
        tell(f"reference model: {str(error).splitlines()[0]}")
    return Observed(setup, answers, measurement)


def take_fingerprint(
    subject: SubjectConfig, events: list[Record], today: str, money_left: float, tell: Callable[[str], None]
) -> Fingerprint | None:
    """Return today's fingerprint. One that was paid for in part has no answers, and is kept for its cost."""
    budget = Budget()
    limits = subject.prices._replace(concurrency=1, max_cost=money_left if subject.prices.cost(1, 1) else None)
    answers: list[str] = []
    identity = None
    try:
        replies, server = ask_all(connect(subject.options), _JOBS, Terms(limits, budget))
        answers, identity = answer_hashes(replies.values(), server), identity_hash(replies.values(), server)
    except UserError as error:
        tell(f"{subject.name}: no fingerprint. {error}")
        if not budget.spent:
            return None
    taken = of_type(events, "fingerprint")
    own = [event for event in taken if event["subject_model_id"] == subject.name and event["answers"]]
    identities = {event.get("identity") for event in own[-REMEMBERED:]} - {None}
    reading = read_answers(answers, [event["answers"] for event in own])
    return {
        "record_type": "fingerprint",
        "date": today,
        "subject_model_id": subject.name,
        "answers": answers,
        "identity": identity,
        "has_changed": reading.has_changed or bool(identity and identities and identity not in identities),
        "can_tell": reading.can_tell,
        "cost": round(budget.spent, 9),
    }
