"""Collect a run: one model after another through the collector, into a ledger and then a run file."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from core.budget.budget import Budget, Limits
from core.collect.collector import Collector, Job, Stop, stop_for
from core.collect.ledger import Ledger, Record
from core.collect.receipt import receipt
from core.common import clock
from core.common.errors import CallFailed, RunIncomplete, UserError
from core.common.files import json_text, read_json, write_file
from core.common.privacy import without_home
from core.common.terminal import counted
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.journal import Journal, ledger_beside
from core.llm_eval.json_value import MAX_BYTES
from core.llm_eval.run_file import MAX_RESPONSE_CHARACTERS
from core.measure.chain import canonical, digest
from core.methods.messages import Reply, Request
from core.subjects.subject import Server, Subject, is_same_model

WARM_UP = Job(-1, Request("This is only a warm-up. Reply with the one word: ready"))
_ORDER = "every case once, then every case again, so that no prompt follows itself into the server's cache"
_RECORD_BYTES = 650  # of a record in the run file, beside its texts
_ROOM = MAX_BYTES * 95 // 100  # the rest is for receipts, and for calls in flight
_ELSEWHERE = "Choose another --output."


class Arm(NamedTuple):
    """One model. Of its modes, the first that the server accepts is used."""

    model: str
    requested_mode: str
    modes: dict[str, Subject]
    limits: Limits

    @property
    def subject(self) -> Subject:
        return next(iter(self.modes.values()))


class Plan(NamedTuple):
    benchmark: Benchmark
    attempts: int
    arms: list[Arm]
    output: Path

    @property
    def records_an_arm(self) -> int:
        return len(self.benchmark.cases) * self.attempts


def collect(plan: Plan, on_reply: Callable[[int, int], None]) -> int:
    """Write the run file, and return how many replies are new. Raises RunIncomplete if some are still missing."""
    answers = sum(_size(case.case_id, json_text(case.expected)) for case in plan.benchmark.cases.values())
    if answers * plan.attempts * len(plan.arms) > _ROOM:
        raise UserError(f"This run would pass the format's {MAX_BYTES:,} bytes. Use fewer --attempts or models.")
    path = ledger_beside(plan.output)
    if not path.exists():
        _check_replaceable(plan.output, set())
    path.parent.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(path)
    with closing(ledger):
        journal = Journal(ledger)
        _check_resumable(plan, journal, path)
        _check_replaceable(plan.output, journal.written)
        collection = _Collection(plan, journal, on_reply)
        try:
            collection.ask_all()
        finally:
            if collection.has_only_failed:
                ledger.close()  # Windows removes no open file
                path.unlink()
            else:
                collection.write()
    stops = "\n".join(f"{arm.model}: {stop}" for arm in plan.arms if (stop := journal.models[arm.model].stop))
    if collection.has_only_failed:
        raise UserError(f"{stops}\nNo model answered, and nothing was written.")
    if missing := plan.records_an_arm * len(plan.arms) - collection.saved():
        raise RunIncomplete(
            f"{stops}\n{plan.output} is written, with {counted(missing, 'reply', 'replies')} missing. A configuration "
            "that lacks any is insufficient_evidence. The same command asks only for the rest."
        )
    return collection.new_replies


class _Collection:
    def __init__(self, plan: Plan, journal: Journal, on_reply: Callable[[int, int], None]) -> None:
        self._plan, self._journal, self._on_reply = plan, journal, on_reply
        self._cases = list(plan.benchmark.cases.values())
        trials = (trial for progress in journal.models.values() for trial in progress.trials.values())
        self._bytes = sum(_size(trial["case_id"], trial["response"]) for trial in trials)
        self.new_replies, self._budget = 0, Budget()
        self.has_only_failed = not journal.written and not self.saved()

    def saved(self) -> int:
        return sum(len(progress.trials) for progress in self._journal.models.values())

    def ask_all(self) -> None:
        plan, journal = self._plan, self._journal
        if not self.saved():
            facts = {"benchmark_sha256": plan.benchmark.sha256, "attempts_per_case": plan.attempts}
            journal.add({"record_type": "plan", **facts, "started_at": clock.timestamp()})
        for arm in plan.arms:
            prices = {"price_in": arm.limits.price_in, "price_out": arm.limits.price_out}
            if arm.limits.price_in is not None and prices != journal.models[arm.model].prices:
                self._add(arm, "prices", prices=prices)
        for arm in plan.arms:
            if len(journal.models[arm.model].trials) == plan.records_an_arm:
                continue
            try:
                self._ask(arm)
            except Stop as stop:
                message = str(stop)
                if stop.cause == "budget":  # the collector's own message knows only this arm's share
                    message = f"Stopped by --max-calls or --max-cost, after {counted(self._budget.calls, 'request')}."
                    self.has_only_failed = False
                self._add(arm, "stop", cause=stop.cause, message=without_home(message))
            finally:
                for subject in arm.modes.values():
                    subject.close()

    def write(self) -> None:
        plan = self._plan
        run = self._journal.run_file(
            plan.benchmark, [arm.model for arm in plan.arms], plan.arms[0].subject.settings["provider"]
        )
        if (fingerprint := digest(run)) not in self._journal.written:
            self._journal.add({"record_type": "written", "run_sha256": fingerprint})
        write_file(plan.output, json_text(run))

    def _ask(self, arm: Arm) -> None:
        progress = self._journal.models[arm.model]
        self._check_room()
        server = arm.subject.prepare()
        if progress.trials and not all(is_same_model(past["receipt"]["server"], server) for past in progress.sittings):
            raise Stop("model_changed", f"Its weights or their set-up have changed since the run began. {_ELSEWHERE}")
        subject = self._warmed_up(arm, server)
        count = len(self._cases)
        missing = [index for index in range(self._plan.records_an_arm) if index not in progress.trials]
        try:
            self._collect(
                arm, subject, [Job(index, Request(self._cases[index % count].input)) for index in missing], True
            )
        except Stop:
            if len(progress.trials) < self._plan.records_an_arm:
                raise
        if "weights_sha256" in server and not is_same_model(server, subject.prepare()):
            self._add(arm, "void")
            raise Stop("model_changed", "Its weights or their set-up changed meanwhile, so its replies are set aside.")

    def _warmed_up(self, arm: Arm, server: Server) -> Subject:
        """The warm-up loads the model, and also shows whether the server accepts a mode."""
        progress = self._journal.models[arm.model]
        modes = [progress.sittings[-1]["selected_mode"]] if progress.trials else list(arm.modes)
        while True:
            subject = arm.modes[mode := modes.pop(0)]
            conditions = receipt(subject, server, arm.limits, _ORDER)
            conditions["warm_up"] = "one request, which is neither timed nor graded"
            choice = {"requested_mode": arm.requested_mode, "selected_mode": mode}
            self._add(arm, "receipt", **choice, settings=subject.settings, receipt=conditions)
            try:
                self._collect(arm, subject, [WARM_UP], False)
                return subject
            except Stop as stop:
                if not (
                    modes and isinstance(stop.__cause__, CallFailed) and stop.__cause__.kind in ("rejected", "setting")
                ):
                    raise

    def _collect(self, arm: Arm, subject: Subject, jobs: list[Job], has_answered: bool) -> None:
        named = (trial["returned_model_id"] for trial in self._journal.models[arm.model].trials.values())
        model = next(filter(None, named), None)
        collector = Collector(
            subject.ask,
            self._record,
            lambda record: self._save(arm, record),
            arm.limits,
            self._budget,
            model,
            has_answered,
        )
        collector.collect(jobs)
        for failure in collector.given_up.values():
            raise stop_for(failure)

    def _record(self, job: Job, response: Reply) -> Record:
        earlier, position = divmod(job.key, len(self._cases))
        trial = {"record_type": "trial", "case_id": self._cases[position].case_id, "attempt": earlier + 1}
        return {
            **({"record_type": "warm_up"} if job is WARM_UP else trial),
            "index": job.key,
            "prompt_characters": len(self._plan.benchmark.instructions) + len(job.request.prompt),
            "response": response.text or "",
            "error": response.error and without_home(response.error),
            "stop_reason": response.stop_reason,
            "returned_model_id": response.returned_model_id,
            "finished_at": clock.timestamp(),
        }

    def _save(self, arm: Arm, record: Record) -> None:
        self._journal.add({**record, "model": arm.model})
        if record["record_type"] == "attempt":
            return
        self.has_only_failed = False
        if record["record_type"] == "trial":
            self.new_replies += 1
            self._bytes += _size(record["case_id"], record["response"])
            self._on_reply(self.saved(), self._plan.records_an_arm * len(self._plan.arms))
            self._check_room()

    def _check_room(self) -> None:
        if self._bytes > _ROOM:
            raise Stop("full", f"A run file holds {MAX_BYTES:,} bytes. Start a smaller run, with another --output.")

    def _add(self, arm: Arm, kind: str, **facts: Any) -> None:
        self._journal.add({"record_type": kind, "model": arm.model, **facts})


def _size(case_id: str, response: str) -> int:
    return _RECORD_BYTES + len(canonical([case_id, response[:MAX_RESPONSE_CHARACTERS]]))


def _check_resumable(plan: Plan, journal: Journal, ledger: Path) -> None:
    """Models may be added. Nothing that has a reply may be changed or left out."""
    arms = {arm.model: arm for arm in plan.arms}
    for model, progress in journal.models.items():
        if not progress.trials:
            continue
        last = progress.sittings[-1]
        if journal.plan["benchmark_sha256"] != plan.benchmark.sha256:
            difference = "to another benchmark"
        elif journal.plan["attempts_per_case"] != plan.attempts:
            difference = f"for --attempts {journal.plan['attempts_per_case']}"
        elif model not in arms:
            difference = f"of {model}, which this command leaves out"
        elif last["selected_mode"] not in arms[model].modes:
            difference = f"in --mode {last['selected_mode']}"
        else:
            now: dict[str, Any] = dict(arms[model].modes[last["selected_mode"]].settings)
            changed = [key for key, value in last["settings"].items() if now[key] != value]
            if not changed:
                continue
            difference = f"under other settings ({changed[0]}: {canonical(last['settings'][changed[0]]).decode()})"
        raise UserError(f"{ledger} holds replies {difference}. Repeat the earlier command to go on. {_ELSEWHERE}")


def _check_replaceable(output: Path, written: set[str]) -> None:
    """Only a file that the ledger can make again is ever replaced."""
    if not output.exists():
        return
    if not output.is_file():
        raise UserError(f"{output} is not an ordinary file. {_ELSEWHERE}")
    if output.stat().st_size and not (written and digest(read_json(output)) in written):
        raise UserError(f"{output} exists, and is not as this collection left it, so it is kept. {_ELSEWHERE}")
