"""The daily calls that are no measurement: to the reference model, and for each subject's fingerprint."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from core.archive.events import Fingerprint
from core.collect.budget import Budget, Limits
from core.collect.jobs import Job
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
    terms = _terms(subject, money_left)
    try:
        replies, server = ask_all(connect(subject.options), _JOBS, terms)
    except UserError as error:
        tell(f"{subject.name}: no fingerprint. {error}")
        return _cost_only(subject, today, terms) if terms.budget.spent else None
    answers, identity = answer_hashes(replies.values(), server), identity_hash(replies.values(), server)
    taken = of_type(events, "fingerprint")
    own = [event for event in taken if event["subject_model_id"] == subject.name and event["answers"]]
    identities = {event.get("identity") for event in own[-REMEMBERED:]} - {None}
    reading = read_answers(answers, [event["answers"] for event in own])
    has_changed = reading.has_changed or bool(identities and identity not in identities)
    event = _cost_only(subject, today, terms)
    event.update({"answers": answers, "identity": identity, "has_changed": has_changed, "can_tell": reading.can_tell})
    return event


def ping(subject: SubjectConfig, today: str, money_left: float) -> Fingerprint | None:
    """Ask one short question. Return the record of its cost, or None if the model did not answer."""
    terms = _terms(subject, money_left)
    try:
        ask_all(connect(subject.options), _JOBS[:1], terms)
    except UserError:
        return None
    return _cost_only(subject, today, terms)


def _terms(subject: SubjectConfig, money_left: float) -> Terms:
    max_cost = money_left if subject.prices.is_paid else None
    return Terms(subject.prices._replace(concurrency=1, max_cost=max_cost), Budget())


def _cost_only(subject: SubjectConfig, today: str, terms: Terms) -> Fingerprint:
    return {
        "record_type": "fingerprint",
        "date": today,
        "subject_model_id": subject.name,
        "answers": [],
        "identity": None,
        "has_changed": False,
        "can_tell": False,
        "cost": round(terms.budget.spent, 9),
    }
