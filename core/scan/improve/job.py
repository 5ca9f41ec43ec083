"""The one function that improves a prompt, for the command and for Python."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import islice
from os.path import isfile
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from core.cases.tables import TableSource
from core.collect.budget import Budget
from core.collect.jobs import Job, Stop
from core.collect.life import NothingAnswered, Terms, Void, carry_out
from core.common import values
from core.common.errors import RunIncomplete, UserError
from core.common.outputs import check_output, write_output
from core.common.terminal import counted, note
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.hashes import hashes
from core.methods.messages import Request
from core.methods.scan.records import ScanCase, ScanProtocol
from core.runs.forecast import Remaining, forecast
from core.runs.job import Audience, collect_runs, mark_reported, plan_for
from core.runs.measuring import RunPlan
from core.runs.settings import JobSettings
from core.scan.improve.candidates import Candidate, other_wordings
from core.scan.improve.fake import fake_learner
from core.scan.improve.journal import Journal, Rounds, earlier_records
from core.scan.improve.output import earlier_output, output_record
from core.scan.improve.proof import Outcome, held_out_scan, proof_of, unseen_by
from core.scan.improve.search import Search
from core.scan.improve.split import CALLS_A_PROOF, own_text, split
from core.scan.improve.target import Target
from core.scan.improve.writer import chosen_writer, rewrite_request, rewritten
from core.scan.protocol import MAX_CASES, ScanOptions, build_scan
from core.subjects.chat_form import without
from core.subjects.choice import chosen_subject
from core.subjects.subject import Subject

DEFAULT_CALLS = 3000
CALLS_A_WORDING, FEWEST_WORDINGS, MOST_WORDINGS = 125, 5, 20  # as far as we choose them


class ImproveOptions(NamedTuple):
    """Under the names of the flags."""

    write: Path | None = None
    candidate: Sequence[str] = ()
    writer: Any = None  # a model's name, or from Python a function
    writer_url: str | None = None
    writer_key_env: str | None = None
    rewrites: int = 3


class Meter(Protocol):
    """Shows the progress of the search."""

    def reply(self, done: int, total: int) -> None: ...

    def close(self) -> None: ...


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
        self._writer_limits = self._limits._replace(**settings.writer_prices or {})
        is_other_model = isinstance(wanted.writer, str) and wanted.writer != self._choice.model
        if is_other_model and limits.max_cost is not None and not settings.writer_prices:
            raise UserError(f"--max-cost needs the writer's prices too. Add --price {wanted.writer} IN OUT.")
        most = given.cases or min(max(self._calls, DEFAULT_CALLS), MAX_CASES)
        built = build_scan(source, given._replace(cases=most, edits=given.edits or "text"), wording)
        for text in built.notes:
            if not text.endswith(("be `stable`.", "be stable.")):  # which is not the question here
                note(text)
        self._target = target = Target(cast(ScanProtocol, built.protocol), built.layout)
        self._own = [self._candidate(number, each) for number, each in enumerate(wanted.candidate, 1)]
        self._rewrites, others = wanted.rewrites if wanted.writer else 0, [each.text for each in self._own]
        self._cases = split(target.protocol, ["\n".join(target.all_texts), *others], self._rewrites, self._calls)
        self._search_calls = 2 * len(self._cases.surveyed) + self._rewrites + self._cases.race_calls  # at most
        self._subject, self._writer = self._subject_for(target.text), None
        if wanted.writer:
            self._writer = chosen_writer(wanted.writer, wanted.writer_url, wanted.writer_key_env, self._choice)
        self._is_fresh = self._run.fresh or (self._subject.is_opaque and not self._run.resume)
        self._earlier = earlier_records(self._run.out)
        self._output = earlier_output(self._earlier, [*target.all_texts, target.file_text(target.text), *others])
        if wanted.write:
            check_output(wanted.write, self._output)

    def plan(self) -> str:
        """Return what will be asked."""
        cases, search = self._cases, self._search_calls
        return (
            f"Improving the {self._target.name} for {self._subject.name}, in at most {self._calls:,} calls: up to "
            f"{search:,} to search on {len(cases.surveyed) + len(cases.raced):,} cases, and the rest to test the "
            f"winner on {self._held_out(search):,} or more of the {len(cases.held_out):,} that are held out."
        )

    def dry_run(self) -> str:
        names = [each.name for each in self._wordings([])]
        names += [f"{counted(self._rewrites, 'rewrite')} by {self._writer.name}"] if self._writer else []
        names += ["the best of these, with worked examples from a survey of the present prompt's failures"]
        lines = [self.plan(), "", "The candidates are drawn from:", *(f"  {name}" for name in names)]
        plan = self._plan(self._target.text, self._cases.raced)
        lines += ["", "If every call is made, and no candidate is longer than the present prompt:"]
        for heading, figures in forecast(plan, Remaining(self._calls, None, [])).items():
            lines.append(f"  {heading:<15}{'; '.join(figures)}")
        return "\n".join([*lines, "", "Nothing was asked or written."])

    def run(self, audience: Audience, show: Callable[[Outcome], None], meter: Meter | None = None) -> Outcome:
        """Search, prove, write the file, and `show` the outcome. Until then, the same call goes on where it stopped."""
        protocol, subject = self._target.protocol, self._subject
        # Replies are saved unread, so they serve under any edition of the rules.
        asked = hashes({**protocol, "deciding": without(protocol["deciding"], "edition")})
        tag = digest([asked["protocol_sha256"], subject.name, subject.settings])[:12]
        note(self.plan())
        with closing(Journal(self._run.out, f"{protocol['protocol_id']}__{tag}", self._is_fresh)) as journal:
            search, plans = self._search(journal, meter), []
            winner = search.standings[0].candidate
            is_fake = subject.settings["provider"] == "fake"
            outcome = Outcome(self._target, subject.name, is_fake, search.standings, search.calls + self._rewrites)
            if winner is not search.present:
                shown, held_out = unseen_by(winner, self._cases, protocol)
                held_out = held_out[: self._held_out(outcome.calls)]
                note(f"The race's winner is {winner.name}. Testing it on {counted(len(held_out), 'held-out case')}.")
                earlier = self._use_up(held_out, winner, journal)
                plans = [self._plan(text, held_out) for text in (search.present.text, winner.text)]
                proof = proof_of(*collect_runs(plans, audience.collect))
                outcome = outcome._replace(proof=proof, cases_shown=shown, earlier_proofs=earlier)
            if self._limits.is_paid or self._writer_limits.is_paid:
                outcome = outcome._replace(spent=self._budget.spent)
            if outcome.verdict == "improved" and (path := self._wanted.write):
                content = self._target.file_text(winner.text)
                journal.append(output_record(path, content))
                write_output(path, content, self._output)
                note(f"Wrote {path}")
            show(outcome)
            journal.append({"record_type": "seal", "verdict": outcome.verdict})
        mark_reported(plans)
        return outcome

    def _search(self, journal: Journal, meter: Meter | None) -> Search:
        search = Search(self._target, self._cases._replace(held_out=[]), journal.replies)

        def on_reply() -> None:
            if meter:
                meter.reply(min(len(journal.replies), self._search_calls), self._search_calls)

        def ask(subject: Subject, rounds: Iterable[list[Job]]) -> None:
            reading = (search.read, search.comparer.differs) if subject is self._subject else None
            work = Rounds(journal, rounds, on_reply, reading)
            limits = self._limits if subject is self._subject else self._writer_limits
            limits = limits._replace(concurrency=self._run.concurrency or subject.concurrency)
            try:
                carry_out(work, subject, Terms(limits, self._budget, self._run.accept_missing))
            except Stop as stop:
                advice = "Add --resume to go on." if self._subject.is_opaque else "The same command resumes it."
                if isinstance(stop, Void) or stop.cause == "model_changed":
                    advice = "Add --fresh to start anew."
                elif stop.cause == "rejected":
                    advice += " With --accept-missing it counts these as wrong."
                raise RunIncomplete(f"{stop}\nThe search is saved in {journal.path}. {advice}") from stop.__cause__
            except NothingAnswered as error:
                if not journal.replies:
                    raise
                raise UserError(f"{error.__cause__}\nThe search is saved in {journal.path}.") from error.__cause__
            finally:
                if meter:
                    meter.close()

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
        wordings = self._wordings(rewrites)
        note(f"Racing {counted(len(wordings), 'other wording')}, and then the best with worked examples.")
        ask(self._subject, search.races(wordings))
        return search

    def _wordings(self, rewrites: list[Candidate]) -> list[Candidate]:
        """Return the user's candidates, the rewrites, and as many other layouts as the race has calls for."""
        given = [*self._own, *rewrites]
        room = min(MOST_WORDINGS, max(FEWEST_WORDINGS, self._cases.race_calls // CALLS_A_WORDING))
        distinct: dict[str, Candidate] = {}
        for each in (*given, *islice(other_wordings(self._target), max(0, room - len(given)))):
            distinct.setdefault(each.text, each)
        return [each for each in distinct.values() if each.text != self._target.text]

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

    def _plan(self, text: str, cases: Sequence[ScanCase]) -> RunPlan:
        protocol = held_out_scan(self._target.protocol_for(text), cases)
        return plan_for(protocol, self._subject_for(text), self._limits, self._run, self._budget)._replace(
            is_fresh=self._is_fresh,
            checks_first_replies=False,  # replies that cannot be read are a fault that a better prompt may mend
            offers_reuse=False,  # the proof takes only fresh replies
        )

    def _use_up(self, cases: Sequence[ScanCase], winner: Candidate, journal: Journal) -> int:
        """Note that these cases test this winner, and return how many other winners some of them have tested."""
        this = digest([journal.path.name, winner.text])
        hashes = {digest(own_text(case, self._target.protocol))[:16] for case in cases}
        journal.append({"record_type": "proof", "of": this, "cases": sorted(hashes)})
        return len({each["of"] for each in self._earlier if hashes.intersection(each.get("cases", ()))} - {this})
