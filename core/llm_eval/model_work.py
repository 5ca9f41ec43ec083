"""One model's share of a run, as work for the life of a run."""

import json
import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

from core.collect.budget import Limits
from core.collect.jobs import Job, Stop
from core.collect.ledger import Record
from core.collect.life import Work
from core.collect.receipt import receipt
from core.collect.sameness import Answer, Earlier
from core.common import clock
from core.common.privacy import without_home
from core.common.terminal import excerpt
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.grading import grade
from core.llm_eval.journal import Journal
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.runs.watch import FEWEST_READABLE, FIRST_REPLIES
from core.subjects.subject import Server, Subject, is_same_model

WARM_UP = Job(-1, Request("This is only a warm-up. Reply with the one word: ready"), Meta("the warm-up", "", 0))
_ORDER = "every case once, then every case again, so that no prompt follows itself into the server's cache"


class Model(NamedTuple):
    """A model to collect. Of its modes, the first that the server accepts is used."""

    name: str
    requested_mode: str
    modes: dict[str, Subject]
    limits: Limits


class ModelWork(Work):
    """A warm-up comes first. It loads the model, and shows whether the server accepts the mode."""

    def __init__(self, model: Model, mode: str, benchmark: Benchmark, journal: Journal, on_trial: Callable[[], None]):
        self._model, self._mode, self._benchmark = model, mode, benchmark
        self._journal, self._on_trial, self._state = journal, on_trial, journal.models[model.name]
        self._cases = list(benchmark.cases.values())
        self._planned = len(self._cases) * journal.plan["attempts_per_case"]
        self._is_warm, self.replies = False, len(self._state.trials)
        named = (trial["returned_model_id"] for trial in self._state.trials.values())
        self.returned_model_id = next(filter(None, named), None)

    def has_begun(self, subject: Subject, server: Server) -> bool:
        return bool(self._state.trials) and not self._state.changed_settings(subject.settings)

    def open(self, subject: Subject, server: Server) -> None:
        earlier = (record["receipt"]["server"] for record in self._state.receipts)
        if self._state.trials and not all(is_same_model(past, server) for past in earlier):
            raise Stop("model_changed", "Its weights or set-up have changed since it began. Choose another --output.")
        conditions = receipt(subject, server, self._model.limits, _ORDER)
        conditions["warm_up"] = "one request, which is neither timed nor graded"
        modes = {"requested_mode": self._model.requested_mode, "selected_mode": self._mode}
        self._journal.add("receipt", model=self._model.name, **modes, settings=subject.settings, receipt=conditions)

    def jobs(self) -> Iterable[Job]:
        if not self._is_warm:
            return [WARM_UP]
        cases = enumerate(self._cases * (self._planned // len(self._cases)))
        return [
            Job(index, Request(case.input), Meta(case.case_id, "", index // len(self._cases)))
            for index, case in cases
            if index not in self._state.trials
        ]

    def record(self, job: Job, reply: Reply) -> Record:
        trial = {"record_type": "trial", "case_id": job.case, "attempt": job.key // len(self._cases) + 1}
        return {
            **({"record_type": "warm_up"} if job is WARM_UP else trial),
            "index": job.key,
            "response": reply.text or "",
            "error": without_home(reply.error) if reply.error else None,
            "stop_reason": reply.stop_reason,
            "returned_model_id": reply.returned_model_id,
            "finished_at": clock.timestamp(),
        }

    def save(self, record: Record) -> None:
        self._journal.add(**record, model=self._model.name)
        if record["record_type"] in ("warm_up", "trial"):
            self._is_warm, self.replies = True, self.replies + 1
        if record["record_type"] == "trial":
            self._on_trial()
            # It happens once, so resuming goes on. A run that is half done is cheaper to finish than to stop.
            if len(self._state.trials) == FIRST_REPLIES and self._planned > 2 * FIRST_REPLIES:
                self._check_readable()

    def earlier(self) -> Earlier:
        answers = (
            Answer(index, Meta(trial["case_id"], "", trial["attempt"] - 1), _answer_in(trial["response"]))
            for index, trial in self._state.trials.items()
        )
        return Earlier(
            answers,
            lambda meta: Request(self._benchmark.cases[meta.scenario_id].input),
            lambda meta, reply: _answer_in(reply.text or ""),
            operator.ne,
            self.returned_model_id,
        )

    def seal(self, why_void: str | None = None) -> None:
        if why_void:
            self._journal.add("void", model=self._model.name)

    def _check_readable(self) -> None:
        """Raise Stop if hardly any reply so far has the form of an answer."""
        unreadable = [(trial, why) for trial in self._state.trials.values() if (why := self._why_unreadable(trial))]
        if (readable := FIRST_REPLIES - len(unreadable)) < FEWEST_READABLE:
            trial, why = unreadable[0]
            raise Stop(
                "unreadable",
                f"Only {readable} of the first {FIRST_REPLIES} replies could be read. The one to "
                f'"{excerpt(trial["case_id"])}" {why}.\n  {excerpt(trial["response"] or "(no text)", 400)}\n'
                "To change the instructions or a setting, choose another --output.",
            )

    def _why_unreadable(self, trial: Record) -> str | None:
        if trial["error"]:
            return f"was blocked: {excerpt(trial['error'])}"
        graded = grade(trial["response"], self._benchmark.cases[trial["case_id"]].expected, self._benchmark.contract)
        if graded["strict_json"]:
            return None if graded["schema_valid"] else f"has the wrong shape: {graded['schema_error']}"
        if trial["stop_reason"] == "max_tokens":
            return "was cut off. Raise --output-limit, or turn the model's thinking off"
        return "is not bare JSON. Only the benchmark's instructions tell the model what form to answer in"


def _answer_in(response: str) -> str | None:
    """Return a reply's JSON in one spelling, or None if it is not JSON."""
    try:
        return json.dumps(json.loads(response), sort_keys=True)
    except (ValueError, RecursionError):
        return None
