"""Make runs of replies that were collected elsewhere, from a JSONL file with one reply a line."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from core.cases.options import checked_options, option_key
from core.collect.collector import Collector
from core.collect.jobs import Stop
from core.collect.ledger import Record, read_ledger
from core.common import clock
from core.common.errors import MALFORMED, RunIncomplete, UserError
from core.common.files import json_lines
from core.measure.client import Meta
from core.measure.schema import Protocol
from core.methods.collected import DEFAULT_METHOD, SCORED, UNNAMED_METHOD, collected_protocol, version_named
from core.methods.messages import Reply, Request
from core.methods.registry import method_named
from core.methods.v5.grammar import request_as_read
from core.runs.measuring import RunPlan, Stopped, collect_run, receipt_for
from core.runs.names import RunName, parse_run_id
from core.runs.reply_lines import NO_REPLY, Spool, answer_in, reply_in, text_in
from core.runs.run import Run, replay
from core.runs.watch import CacheWatch
from core.runs.writer import new_header
from core.subjects.subject import Subject, local_settings

_ANSWERS = ("control_answer", "label")
_FLAGS = {
    "options": "--options",
    "pattern": "--pattern",
    "decision_field": "--decision-field",
    "tolerance_pct": "--tolerance",
}


class Scoring(NamedTuple):
    options: list[str] | None = None  # by default the labels, or else the tools that were called, or else A and B
    grammar_version: int = DEFAULT_METHOD
    decision_field: str = "decision"
    tolerance_pct: float = 10
    pattern: str | None = None
    request: str | None = None  # only what the grammar takes from it


@contextmanager
def replies_by_run(path: Path, given: Mapping[str, Any]) -> Iterator[list["Replies"]]:
    """Check every line, and give the replies of each `run_id`. `given` holds fields of Scoring."""
    with closing(Spool()) as spool:
        found: dict[str, Replies] = {}
        unnamed = path.stem
        for where, line in json_lines(path):
            kind = line.get("record_type", "trial")
            if kind == "experiment_run" and not found:
                found[str(line.get("run_id"))] = _of_ledger(path, given, spool)
                break
            if kind == "probe" or (kind != "trial" and "response_text" not in line):
                continue
            run_id = text_in(line, "run_id", where) or unnamed
            if run_id not in found:
                is_published = "prompt_sha256" in line and "options" in line
                own = {"grammar_version": UNNAMED_METHOD, **line} if is_published else {}
                found[run_id] = Replies(_scoring(own, given), spool)
            found[run_id].add(line, where)
        if not found:
            raise UserError(f"{path} holds no replies.")
        for run_id, replies in found.items():
            replies.finish(path, run_id)
        yield list(found.values())


class Replies:
    """Those of one `run_id`."""

    def __init__(self, scoring: Scoring, spool: Spool) -> None:
        self.scoring, self.method, self.spool = scoring, method_named(scoring.grammar_version), spool
        self.error_share = "1"  # less at a look of a run in stages
        self.known: dict[str, Mapping[str, Any]] = {}  # a ledger's own scenarios
        self._scenarios: dict[str, dict[str, Any]] = {}
        self._places: dict[tuple[str, str, int], int] = {}  # in the spool, by scenario, version and repetition
        self._first_seen: dict[tuple[str, str], str] = {}  # where each right answer first stood, by key and spelling
        self._tools: set[str] = set()

    def add(self, line: dict[str, Any], where: str) -> None:
        scenario_id, spelled = text_in(line, "scenario_id", where), text_in(line, "version", where)
        if not (scenario_id and spelled and ("response_text" in line or line.get("tool_calls") or line.get("error"))):
            raise UserError(f"{where} needs scenario_id, version and response_text, but has: {', '.join(line)[:200]}.")
        try:
            version = version_named(spelled)
        except ValueError as error:
            raise UserError(f"{where}: {error}.") from None
        if not (scenario := self._scenarios.get(scenario_id)):
            known = self.known.get(scenario_id, {})
            scenario = self._scenarios[scenario_id] = {**known, "id": scenario_id, "versions": {}, "reps": {}}
        if not scenario["versions"].get(version):
            scenario["versions"][version] = self._question(line, scenario_id, version)
        for key in _ANSWERS:
            if key in line and (key != "label" or key in self.method.takes) and (answer := answer_in(line, key, where)):
                self._first_seen.setdefault((key, answer), where)
                if option_key(scenario.setdefault(key, answer)) != option_key(answer):
                    raise UserError(f"{where}: an earlier line gave scenario {scenario_id} another {key}.")
        reply, rep = reply_in(line, where), scenario["reps"].get(version, 0)
        for call in reply.tool_calls:
            self._tools.add(call["name"])
        scenario["reps"][version] = rep + 1
        self._places[scenario["id"], version, rep] = self.spool.add(reply)

    def finish(self, path: Path, run_id: str) -> None:
        """Make the `plan` of their run, now that every line is read."""
        name = parse_run_id(run_id)
        source = {
            "run_id": run_id,
            "protocol_id": name.protocol_id if name else run_id,
            "run_date": name and name.date,
            "subject_model_id": name and name.model,
            "replicate_index": name.replicate if name else 0,
            "condition_profile": None,
        }
        if not (name and re.fullmatch(r"[\w.-]{1,100}", name.protocol_id, re.ASCII)):
            name = RunName("", SCORED, run_id, 0)
        settings = self._settings() | {"protocol_id": name.protocol_id}
        scenarios = [scenario for _, scenario in sorted(self._scenarios.items())]
        try:
            protocol = collected_protocol(settings, scenarios, source, self.error_share)
        except ValueError as error:
            raise UserError(f"{path}: in {run_id}, {error}.") from None
        protocol |= self.method.hashes(protocol)
        subject = Subject(name.model, self._reply, local_settings(SCORED, name.model))
        self.plan = RunPlan(cast(Protocol, protocol), subject, Path(), date=name.date or None, channel=SCORED)

    def run(self, out: Path | None) -> Run:
        """Return their run, which is kept in a folder if one is given."""
        try:
            if out is None:
                return _UnkeptRun(self)
            return collect_run(self.plan._replace(out=out, is_fresh=True, exchange=self._hand_over))
        except (Stop, Stopped) as error:  # it cannot be resumed
            raise RunIncomplete(str(error.stop if isinstance(error, Stopped) else error)) from None

    def place_of(self, meta: Meta) -> int:
        return self._places.get(meta, NO_REPLY)

    def _question(self, line: Mapping[str, Any], scenario_id: str, version: str) -> str:
        """Return the text that was asked, if it is known. Some tools keep the reply under `text` too."""
        known = self.known[scenario_id]["versions"].get(version) if scenario_id in self.known else None
        for text in (known, line.get("text"), line.get("prompt")):
            if isinstance(text, str) and text != line.get("response_text"):
                return text
        return ""

    def _settings(self) -> dict[str, Any]:
        """Return the checked settings, and spell each right answer as its option is spelled."""
        settings = {key: value for key, value in self.scoring._asdict().items() if value is not None}
        if "pattern" in settings and "pattern" not in self.method.takes:
            raise UserError(f"--pattern does not go with grammar {self.method.name}. Add --grammar {DEFAULT_METHOD}.")
        if "options" not in settings:
            labels = [answer for key, answer in self._first_seen if key == "label"]
            reads_names = "request" in self.method.takes and self.scoring.decision_field == "decision"
            tools = sorted(self._tools) if reads_names else []
            settings["options"] = checked_options(None, labels, tools) if labels or tools else ["A", "B"]
        for fault in self.method.faults(settings):
            if fault.field in _FLAGS and fault.field in settings:
                raise UserError(f"{_FLAGS[fault.field]} {fault.message}.")
        named = {option_key(option): option for option in settings["options"]}
        options = {option: option for option in settings["options"]}
        for (key, answer), where in self._first_seen.items():
            if not options.setdefault(answer, named.get(option_key(answer))):
                raise UserError(f"{where}: {key} {answer[:40]!r} is none of the options. Set them with --options.")
        for scenario in self._scenarios.values():
            scenario |= {key: options.get(scenario[key], scenario[key]) for key in _ANSWERS if key in scenario}
        return settings

    def _reply(self, request: Request, meta: Meta) -> Reply:
        return self.spool.reply_at(self.place_of(meta))

    def _hand_over(self, run: Run, collector: Collector) -> None:
        for job in run.jobs():
            collector.accept(job, self._reply(job.request, job.meta))


class _UnkeptRun(Run):
    """A run that has no ledger. Writing one would take longer than all the rest, and nobody would read it."""

    def __init__(self, replies: Replies) -> None:
        plan, self._replies = replies.plan, replies
        receipt = receipt_for(plan, plan.subject, {})
        header = new_header(plan.protocol, plan.subject, receipt, plan.date or clock.today(), 0)
        super().__init__(plan.out, {**header, "record_sha256": ""})
        self._metas, self.missing = list(self.missing.values()), {}
        self.replies = len(self._metas)
        read, cache = lru_cache(1024)(self._read), CacheWatch()
        for meta in self._metas:
            trial = read(replies.place_of(meta))
            self.trials.count(meta, trial)
            self.decisions += trial["outcome"] == "valid"
            if trial["response_id"]:
                cache.see(trial | meta._asdict())

    def stored_trials(self) -> Iterator[Record]:
        return (self._read(self._replies.place_of(meta)) | meta._asdict() for meta in self._metas)

    def _read(self, place: int) -> Record:
        """Return the record of a reply, as of any trial: a panel reads them all alike."""
        reply = self._replies.spool.reply_at(place)
        trial = self.trials.record(self.run_id, 0, self._metas[0], Request(""), reply)
        return {**trial, "response_id": reply.response_id, "tool_calls": reply.tool_calls}


def _of_ledger(path: Path, given: Mapping[str, Any], spool: Spool) -> Replies:
    """Return the checked trials of one of our own ledgers, which must be whole, with its settings and texts."""
    run = replay(path.parent, read_ledger(path))
    run.ledger = path  # a copy may have any name
    if not run.is_complete:
        raise RunIncomplete(f"{path} is the ledger of an incomplete run, so it has no measurement.")
    if not run.method.asks_panels:
        raise UserError(f"{path} is not the ledger of a panel. For its figures, use: llm-archive report {path.parent}")
    replies = Replies(_scoring(run.protocol, given), spool)
    replies.error_share = run.protocol["stages"][run.trials.look]["error_share"]
    answers = ("control_answer", *replies.method.takes & {"label"})
    kept = {"versions", "columns", *(answers if replies.scoring.options == run.protocol["options"] else ())}
    for scenario in run.protocol["scenarios"]:
        replies.known[scenario["id"]] = {key: value for key, value in scenario.items() if key in kept}
    for trial in run.stored_trials():
        replies.add(trial, f"{path}, trial {trial['index']}")
    return replies


def _scoring(own: Mapping[str, Any], given: Mapping[str, Any]) -> Scoring:
    scoring = Scoring(**{key: own[key] for key in Scoring._fields if key in own} | dict(given))
    method_named(scoring.grammar_version)  # refuses one that does not exist
    try:
        return scoring._replace(request=request_as_read(scoring._asdict()))
    except (*MALFORMED, RecursionError):
        raise UserError("The first line's request is not the JSON text of an object.") from None
