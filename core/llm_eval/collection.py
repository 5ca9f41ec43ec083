"""Collect a run: one model after another, into a ledger and then a run file."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from core.collect.budget import Budget
from core.collect.jobs import Stop
from core.collect.ledger import Ledger
from core.collect.life import NothingAnswered, Terms, carry_out
from core.common import clock
from core.common.errors import RunIncomplete, UserError
from core.common.files import json_text, read_json
from core.common.outputs import Kind, check_output, starting_with, write_output
from core.common.privacy import without_home
from core.common.terminal import counted
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.export import run_file_of
from core.llm_eval.journal import Journal, record_bytes
from core.llm_eval.json_value import MAX_BYTES
from core.llm_eval.model_work import Model, ModelWork
from core.measure.chain import canonical, digest
from core.subjects.chat_form import present

_MAX_RECORD_BYTES = MAX_BYTES * 95 // 100  # the rest is for receipts, and for calls in flight
_LEDGER = starting_with("ledger of llm-eval", r'\{"attempts_per_case":')


class Plan(NamedTuple):
    benchmark: Benchmark
    attempts: int
    models: list[Model]
    output: Path

    @property
    def replies_per_model(self) -> int:
        return len(self.benchmark.cases) * self.attempts


def collect(plan: Plan, on_reply: Callable[[int, int], None]) -> int:
    """Write the run file, and return how many replies are new. Raises RunIncomplete if some are still missing."""
    answers = sum(record_bytes(case.case_id, json_text(case.expected)) for case in plan.benchmark.cases.values())
    if answers * plan.attempts * len(plan.models) > _MAX_RECORD_BYTES:
        raise UserError(f"This run would pass the format's {MAX_BYTES:,} bytes. Use fewer --attempts or models.")
    if plan.output.exists() and not plan.output.is_file():
        raise UserError(f"{plan.output} is not an ordinary file, so it can have no ledger. Choose another --output.")
    check_output(path := plan.output.parent / f"{plan.output.name}.ledger.jsonl", _LEDGER)
    if not path.exists():  # so that a refusal leaves no ledger behind
        check_output(plan.output, _run_file_among(set()))
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(Ledger(path)) as ledger:
        journal = Journal(ledger)
        _check_resumable(plan, journal, path)
        check_output(plan.output, _run_file_among(journal.written))
        saved_before = journal.saved
        try:
            _ask_all(plan, journal, on_reply)
        finally:
            if journal.has_replies:
                _write_run_file(plan, journal)
            else:
                ledger.close()  # Windows removes no open file
                path.unlink()
    stops = "\n".join(f"{model.name}: {stop}" for model in plan.models if (stop := journal.models[model.name].stop))
    if not journal.has_replies:
        raise UserError(f"{stops}\nNo model answered, and nothing was written.")
    if missing := plan.replies_per_model * len(plan.models) - journal.saved:
        raise RunIncomplete(
            f"{stops}\n{plan.output} is written, with {counted(missing, 'reply', 'replies')} missing. A configuration "
            "that lacks any is insufficient_evidence. The same command asks only for the rest."
        )
    return journal.saved - saved_before


def _ask_all(plan: Plan, journal: Journal, on_reply: Callable[[int, int], None]) -> None:
    """Collect each model under one budget. One that stops holds up no other."""

    def check_progress() -> None:
        on_reply(journal.saved, plan.replies_per_model * len(plan.models))
        _check_size(journal)

    if not journal.saved:
        facts = {"benchmark_sha256": plan.benchmark.sha256, "attempts_per_case": plan.attempts}
        journal.add("plan", **facts, started_at=clock.timestamp())
    for model in plan.models:
        prices = {"price_in": model.limits.price_in, "price_out": model.limits.price_out}
        prices |= present({name: getattr(model.limits, name) for name in ("cache_read_rate", "cache_write_rate")})
        if model.limits.price_in is not None and prices != journal.models[model.name].prices:
            journal.add("prices", model=model.name, prices=prices)
    budget = Budget()
    for model in plan.models:
        if len((state := journal.models[model.name]).trials) == plan.replies_per_model:
            continue
        for mode in [state.receipts[-1]["selected_mode"]] if state.trials else model.modes:
            try:
                _check_size(journal)
                work = ModelWork(model, mode, plan.benchmark, journal, check_progress)
                carry_out(work, model.modes[mode], Terms(model.limits, budget))
            except NothingAnswered as error:
                journal.add("stop", model=model.name, cause="failed", message=without_home(str(error.__cause__)))
                if getattr(error.__cause__, "kind", None) in ("rejected", "setting"):
                    continue  # the mode may be what the server refuses
            except Stop as stop:
                journal.add("stop", model=model.name, cause=stop.cause, message=without_home(str(stop)))
            break


def _check_size(journal: Journal) -> None:
    if journal.record_bytes > _MAX_RECORD_BYTES:
        raise Stop("full", f"A run file holds {MAX_BYTES:,} bytes. Start a smaller run, with another --output.")


def _write_run_file(plan: Plan, journal: Journal) -> None:
    provider = next(iter(plan.models[0].modes.values())).settings["provider"]
    run = run_file_of(journal, plan.benchmark, [model.name for model in plan.models], provider)
    if (fingerprint := digest(run)) not in journal.written:
        journal.add("written", run_sha256=fingerprint)
    write_output(plan.output, json_text(run), _run_file_among(journal.written))


def _run_file_among(fingerprints: set[str]) -> Kind:
    """Return the kind of the run files that a ledger made, and so can make again."""

    def recognises(path: Path) -> bool:
        with suppress(UserError):
            return bool(fingerprints) and digest(read_json(path)) in fingerprints
        return False

    return Kind("run file, as its ledger made it", recognises)


def _check_resumable(plan: Plan, journal: Journal, ledger: Path) -> None:
    """Refuse a plan that changes or leaves out anything that has a reply. Models may be added."""
    modes_of = {model.name: model.modes for model in plan.models}
    for name, state in journal.models.items():
        if not state.trials:
            continue
        last = state.receipts[-1]
        if journal.plan["benchmark_sha256"] != plan.benchmark.sha256:
            difference = "to another benchmark"
        elif journal.plan["attempts_per_case"] != plan.attempts:
            difference = f"for --attempts {journal.plan['attempts_per_case']}"
        elif name not in modes_of:
            difference = f"of {name}, which this command leaves out"
        elif not (subject := modes_of[name].get(last["selected_mode"])):
            difference = f"in --mode {last['selected_mode']}"
        elif all(state.changed_settings(each.settings) for each in (subject, subject.without_temperature or subject)):
            key = state.changed_settings(subject.settings)[0]
            difference = f"under other settings ({key}: {canonical(last['settings'][key]).decode()})"
        else:
            continue
        raise UserError(
            f"{ledger} holds replies {difference}. Repeat the earlier command to go on, or choose another --output."
        )
