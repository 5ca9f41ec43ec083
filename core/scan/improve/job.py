"""The one function that improves a prompt, for the command and for Python."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from os.path import isfile
from pathlib import Path
from typing import Any, NamedTuple, cast

from core.cases.tables import TableSource
from core.collect.budget import Budget
from core.collect.collector import Job, Stop
from core.collect.life import Terms, Void, carry_out
from core.common import values
from core.common.errors import RunIncomplete, UserError
from core.common.files import read_text
from core.common.outputs import Kind, check_output, write_output
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Request
from core.methods.scan.records import ScanProtocol
from core.runs.job import Audience
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan
from core.runs.settings import JobSettings
from core.runs.several import collect_runs, mark_reported
from core.scan.improve.candidates import Candidate, own_candidates, rewrite_request, rewritten
from core.scan.improve.fake import fake_learner
from core.scan.improve.journal import Journal, Rounds, earlier_records
from core.scan.improve.proof import Proof, held_out_scan, proof_of
from core.scan.improve.search import Search, Standing
from core.scan.improve.split import CALLS_A_PROOF, holds, own_text, plain, split
from core.scan.improve.target import Target
from core.scan.protocol import MAX_CASES, ScanOptions, scan_and_layout
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Subject

DEFAULT_CALLS = 3000
CALLS_A_CANDIDATE, FEWEST_CANDIDATES, MOST_CANDIDATES = 75, 7, 24  # as far as we choose them


class ImproveOptions(NamedTuple):
    """Under the names of the flags."""

    write: Path | None = None
    candidate: Sequence[str] = ()
    writer: Any = None  # a model's name, or from Python a function
    writer_url: str | None = None
    writer_key_env: str | None = None
    rewrites: int = 3


class Outcome(NamedTuple):
    target: Target
    subject: str
    standings: list[Standing]  # the winner first
    calls: int  # of the search
    proof: Proof | None = None  # None if the present prompt won the race
    cases_shown: int = 0  # whose texts the winner holds
    earlier_proofs: int = 0  # on some of the same held-out cases

    @property
    def verdict(self) -> str:
        if self.proof is None:
            return "none_better"
        if self.proof.is_worse:
            return "regressed"
        return "improved" if self.proof.is_better else "not_proved"

    @property
    def record(self) -> dict[str, Any]:
        """The result as plain data. Its prompt is the present one, unless a better one was proved."""
        proof, verdict = self.proof, self.verdict
        figures = ("cases", "before_pct", "after_pct", "p_value", "missable_pct")
        return {
            "verdict": verdict,
            "prompt": self.standings[0].candidate.text if verdict == "improved" else self.target.text,
            **{name: getattr(proof.score, name) if proof else None for name in figures},
            "runs": [str(proof.before.folder), str(proof.after.folder)] if proof else [],
            "earlier_proofs": self.earlier_proofs,
        }


class Improver:
    """Making one checks all that can be checked without a call. Raises UserError."""

    def __init__(self, source: TableSource, given: ScanOptions, wanted: ImproveOptions, settings: JobSettings) -> None:
        if len(settings.setups) > 1:
            raise UserError("`improve` takes one --model, --system and --template. Give other prompts as --candidate.")
        if not wanted.writer and (wanted.writer_url or wanted.writer_key_env):
            raise UserError("--writer-url and --writer-key-env go with --writer MODEL.")
        self._choice, wording, limits = settings.setups[0]
        self._wanted, self._run = wanted, settings.run
        self._calls = DEFAULT_CALLS if limits.max_calls is None else limits.max_calls
        self._limits, self._budget = limits._replace(max_calls=self._calls), Budget()
        most = given.cases or min(max(self._calls, DEFAULT_CALLS), MAX_CASES)
        built, layout = scan_and_layout(source, given._replace(cases=most, edits=given.edits or "text"), wording)
        for text in built.notes:
            if "`stable`" not in text and "be stable" not in text:  # which is not the question here
                note(text)
        self._target = target = Target(cast(ScanProtocol, built.protocol), layout)
        self._own = [self._candidate(number, each) for number, each in enumerate(wanted.candidate, 1)]
        self._rewrites, prompts = wanted.rewrites if wanted.writer else 0, [target.text, *(c.text for c in self._own)]
        around = [str(each) for each in (wording.system, wording.template, target.protocol.get("request")) if each]
        self._cases = split(
            target.protocol, ["\n".join([*around, target.text]), *prompts[1:]], self._rewrites, self._calls
        )
        self._subject, self._writer = self._subject_for(target.text), self._chosen_writer()
        self._earlier = earlier_records(self._run.out)
        self._inputs = {each.strip() for text in prompts for each in (text, target.file_text(text))} | {*around}
        self._output = Kind("output of `improve` that is unedited and not in use", self._is_earlier_output)
        if wanted.write:
            check_output(wanted.write, self._output)

    def plan(self) -> str:
        """Return what will be asked."""
        cases, search = self._cases, self._cases.race_calls + 2 * len(self._cases.surveyed) + self._rewrites
        return (
            f"Improving the {self._target.name} for {self._subject.name}, in at most {self._calls:,} calls: up to "
            f"{search:,} to search on {len(cases.surveyed) + len(cases.raced):,} cases, and the rest to test the "
            f"winner on {self._held_out(search):,} or more of the {len(cases.held_out):,} that are held out."
        )

    def dry_run(self) -> str:
        fixed = self._chosen([], own_candidates(self._target, []))
        names = ["worked examples, from a survey of the present prompt's failures", *(each.name for each in fixed)]
        names += [f"{counted(self._rewrites, 'rewrite')} by {self._writer.name}"] if self._writer else []
        lines = [self.plan(), "", "The candidates are drawn from:", *(f"  {name}" for name in names)]
        return "\n".join([*lines, "", "Nothing was asked or written."])

    def run(self, audience: Audience, show: Callable[[Outcome], None], on_reply: Callable[[int, int], None]) -> Outcome:
        """Search, prove, write the file, and `show` the outcome. Until then, the same call goes on where it stopped."""
        protocol, subject = self._target.protocol, self._subject
        name = (
            f"{protocol['protocol_id']}__{digest([protocol['protocol_sha256'], subject.name, subject.settings])[:12]}"
        )
        self._is_fresh = self._run.fresh or (subject.is_opaque and not self._run.resume)
        note(self.plan())
        with closing(Journal(self._run.out, name, self._is_fresh)) as journal:
            search, plans = self._search(journal, on_reply), []
            winner = search.standings[0].candidate
            outcome = Outcome(self._target, subject.name, search.standings, search.calls + self._rewrites)
            if winner is not search.present:
                held_out = self._cases.held_out[: self._held_out(outcome.calls)]
                used = {"search": journal.path.name, "winner": digest(winner.text)}
                hashes = [digest(own_text(case, protocol))[:16] for case in held_out]
                outcome = outcome._replace(earlier_proofs=self._earlier_proofs(used, hashes))
                journal.append({"record_type": "proof", "of": used, "cases": hashes})
                note(f"The race's winner is {winner.name}. Testing it on {counted(len(held_out), 'held-out case')}.")
                plans = [self._plan(text, held_out) for text in (search.present.text, winner.text)]
                shown = (holds(plain(winner.text), own_text(case, protocol)) for case in self._cases.surveyed)
                outcome = outcome._replace(
                    proof=proof_of(*collect_runs(plans, audience.collect)), cases_shown=sum(shown)
                )
            if outcome.verdict == "improved" and (path := self._wanted.write):
                content = self._target.file_text(winner.text)
                journal.append({"record_type": "output", "sha256": _file_hash(path, content)})
                write_output(path, content, self._output)
                note(f"Wrote {path}")
            show(outcome)
            journal.append({"record_type": "seal", "verdict": outcome.verdict})
        mark_reported(plans)
        return outcome

    def _search(self, journal: Journal, on_reply: Callable[[int, int], None]) -> Search:
        search = Search(self._target, self._cases, journal.replies)
        most = self._cases.race_calls + 2 * len(self._cases.surveyed) + self._rewrites

        def ask(subject: Subject, rounds: Iterable[list[Job]]) -> None:
            reading = (search.read, search.comparer.differs) if subject is self._subject else None
            work = Rounds(journal, rounds, lambda: on_reply(min(len(journal.replies), most), most), reading)
            limits = self._limits._replace(concurrency=self._run.concurrency or subject.concurrency)
            try:
                carry_out(work, subject, Terms(limits, self._budget, self._run.accept_missing))
            except Stop as stop:
                advice = "Add --resume to go on." if self._subject.is_opaque else "The same command resumes it."
                if isinstance(stop, Void) or stop.cause == "model_changed":
                    advice = "Add --fresh to start anew."
                elif stop.cause == "rejected":
                    advice += " With --accept-missing it counts these as wrong."
                raise RunIncomplete(f"{stop}\nThe search is saved in {journal.path}. {advice}") from stop.__cause__

        ask(self._subject, search.survey())
        rewrites = []
        if self._writer:
            asked = [rewrite_request(self._target, search.examples, number) for number in range(self._rewrites)]
            tag = digest([self._writer.name, self._writer.settings])[:16]
            jobs = [Job(key, Request(text), Meta(f"rewrite {key + 1}", tag, 0)) for key, text in enumerate(asked)]
            ask(self._writer, [jobs])
            for job in jobs:
                try:
                    text = rewritten(self._target, journal.replies[job.meta])
                    rewrites.append(Candidate(f"{job.case} by {self._writer.name}", text))
                except UserError as error:
                    note(f"The writer's {job.case} is dropped. {error}")
        candidates = self._chosen(rewrites, own_candidates(self._target, search.examples))
        note(f"Racing {counted(len(candidates), 'candidate')} and the present prompt.")
        ask(self._subject, search.race(candidates))
        return search

    def _chosen(self, rewrites: list[Candidate], ours: Iterator[Candidate]) -> list[Candidate]:
        """Return the user's candidates, the rewrites, and as many of ours as the race has calls for."""
        room = min(MOST_CANDIDATES, max(FEWEST_CANDIDATES, self._cases.race_calls // CALLS_A_CANDIDATE))
        distinct: dict[str, Candidate] = {}
        for each in (*self._own, *rewrites, *ours):
            if each.text != self._target.text and (len(distinct) < room or each in (*self._own, *rewrites)):
                distinct.setdefault(each.text, each)
        return [*distinct.values()]

    def _candidate(self, number: int, source: str) -> Candidate:
        text = values.text_or_file(source)
        name = source if isfile(source.removeprefix("@")) else f"candidate {number}"
        try:
            if not text.strip():
                raise UserError("It is blank.")
            values.refuse_messages(text, "It")
            self._target.protocol_for(text)
        except UserError as error:
            raise UserError(f"--candidate: {name} cannot be the {self._target.name}. {error}") from None
        return Candidate(name, text)

    def _held_out(self, search_calls: int) -> int:
        """Return how many cases can be proved with the calls that are left, even if every one flips."""
        return min(len(self._cases.held_out), (self._calls - search_calls) // CALLS_A_PROOF)

    def _subject_for(self, text: str) -> Subject:
        choice = self._choice._replace(system=self._target.wording(text).system)
        if choice.provider == "fake" and not choice.is_own_code:
            return fake_learner(self._target.protocol, choice.system, choice.name or choice.model)
        return chosen_subject(choice, self._target.protocol_for(text), self._run.concurrency or 1)

    def _chosen_writer(self) -> Subject | None:
        """Return the writer: on the subject's server unless it has its own, which never gets the subject's headers."""
        wanted, own = self._wanted, self._choice
        if not isinstance(wanted.writer, str):
            return chosen_subject(SubjectChoice(function=wanted.writer)) if wanted.writer else None
        choice = SubjectChoice(model=wanted.writer, timeout=own.timeout, api_key_env=wanted.writer_key_env)
        if wanted.writer_url:
            choice = choice._replace(provider="openai", base_url=wanted.writer_url)
        elif not own.is_own_code and own.provider != "fake":
            key = wanted.writer_key_env or own.api_key_env
            choice = choice._replace(provider=own.provider, base_url=own.base_url, api_key_env=key, header=own.header)
        return chosen_subject(choice)

    def _plan(self, text: str, cases: Sequence[Any]) -> RunPlan:
        run, subject = self._run, self._subject_for(text)
        return RunPlan(
            held_out_scan(self._target.protocol_for(text), cases),
            subject,
            run.out,
            self._limits._replace(concurrency=run.concurrency or subject.concurrency),
            run.date,
            is_fresh=self._is_fresh,
            checks_first_replies=False,  # replies that cannot be read are a fault that a better prompt may mend
            is_private=run.out in DEFAULT_FOLDERS,
            accepts_missing=run.accept_missing,
            budget=self._budget,
        )

    def _earlier_proofs(self, this: dict[str, str], cases: list[str]) -> int:
        proofs = (each for each in self._earlier if each["record_type"] == "proof" and each["of"] != this)
        return len({digest(each["of"]) for each in proofs if not {*cases}.isdisjoint(each["cases"])})

    def _is_earlier_output(self, path: Path) -> bool:
        try:
            content = read_text(path)
        except UserError:
            return False
        is_ours = any(each.get("sha256") == _file_hash(path, content) for each in self._earlier)
        return is_ours and content.strip() not in self._inputs


def _file_hash(path: Path, content: str) -> str:
    """Return what marks a file as an output. A copy of one elsewhere is the user's own."""
    return digest([str(path.resolve()), content.splitlines()])
