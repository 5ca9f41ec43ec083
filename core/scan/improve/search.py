"""Survey the present prompt's failures, and race the candidates. It is never handed a held-out case."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import dist
from statistics import fmean
from typing import NamedTuple

from core.collect.jobs import Job
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply
from core.methods.scan.decisions import Comparer
from core.methods.scan.prompts import Prompts
from core.methods.scan.reading import Decider, comparing_of
from core.methods.scan.records import ORIGINAL, ScanCase
from core.methods.scan.settling import label_field
from core.scan.improve.candidates import Candidate, Example, can_be_shown, with_examples
from core.scan.improve.split import Split, without_near_copies
from core.scan.improve.target import Target

JOINED_AT = 3  # candidates left in the race, for the first time
HOPE = 2  # standard errors, by which a candidate may be better than it has looked so far
LONGEST_FORM = 30  # characters of a reply, besides its decision
Question = tuple[ScanCase, str]  # a case and a version


class Standing(NamedTuple):
    """How a prompt fared until it was dropped. The best of many is flattered by luck."""

    candidate: Candidate
    asked: int
    right: int


def least_hopeful(marks: Sequence[Sequence[bool]]) -> int:
    """Return the place of the candidate that is least likely to prove the best. Of equals, it is the last.

    Layouts answer much alike, so by scores alone a candidate that differs would be the first to fall, by bad luck.

    >>> least_hopeful([[True, False, False, False], *[[False, True, True, False]] * 3])
    3
    """
    usual, hope = [*map(fmean, zip(*marks, strict=True))], HOPE if len(marks) > 2 else 0
    return min(reversed(range(len(marks))), key=lambda place: sum(marks[place]) + hope * dist(marks[place], usual))


class Search:
    """Its stages yield rounds of jobs, and go on once `replies` has them all."""

    def __init__(self, target: Target, cases: Split, replies: Mapping[Meta, Reply]) -> None:
        self._target, self._cases, self._replies, protocol = target, cases, replies, target.protocol
        self._decider, self.comparer = Decider(protocol), Comparer(comparing_of(protocol))
        self._choices = {case["id"]: case.get("choices", ()) for case in (*cases.surveyed, *cases.raced)}
        self._prepared = cache(lambda text: (digest(text)[:16], Prompts(target.protocol_for(text))))
        self.present = Candidate("the present prompt", target.text)
        self.examples: list[Example] = []
        self.standings: list[Standing] = []  # the winner first
        self.calls = 0

    def read(self, meta: Meta, reply: Reply) -> str | None:
        return self._decider.read(reply, self._choices[meta.scenario_id]).reading.token

    def survey(self) -> Iterator[list[Job]]:
        """Ask the present prompt a few cases and their edits, and make examples of them."""
        cases, text = self._cases.surveyed, self.present.text
        yield self._jobs(text, [(case, version) for case in cases for version in (ORIGINAL, *case["variants"])])
        decided = [(found, case["label"]) for case in cases if (found := self._decision(text, case, ORIGINAL))]
        self.comparer = Comparer(self.comparer.comparing._replace(label_field=label_field(self.comparer, decided)))
        before, after = self._form_of_replies()
        for case in without_near_copies([*filter(can_be_shown, cases)], self._cases.raced, self._target.protocol):
            decisions = [self._decision(text, case, version) for version in (ORIGINAL, *case["variants"])]
            wrong = (each for each in decisions if not self.comparer.is_right(each, case["label"]))
            mistake = next(map(self.comparer.spelled, wrong), None)
            self.examples.append(Example(case, before + case["label"] + after, mistake))

    def race(self, candidates: Sequence[Candidate]) -> Iterator[list[Job]]:
        """Put the same new questions to all who are left, and drop one candidate a round. The present prompt stays."""
        questions, calls, asked = self._questions(), self._cases.race_calls, 0
        left, marks = [*candidates], defaultdict[str, list[bool]](list)

        def standing(candidate: Candidate) -> Standing:
            return Standing(candidate, asked, sum(marks[candidate.text]))

        while len(left) > 1 or (left and not marks):
            prompts, rounds = [self.present, *left], max(1, len(left) - 1)
            new = questions[asked : asked + calls // sum(len(prompts) - later for later in range(rounds))]
            yield [job for each in prompts for job in self._jobs(each.text, new)]
            for each in prompts:
                marks[each.text] += self._marks(each.text, new)
            asked, calls = asked + len(new), calls - len(new) * len(prompts)
            if len(left) > 1:
                worst = left.pop(least_hopeful([marks[each.text] for each in left]))
                self.standings.insert(0, standing(worst))
            is_time = len(left) == JOINED_AT and len(left) + len(self.standings) == len(candidates)
            if is_time and 2 * asked <= calls:
                ahead = [each for each in map(standing, left) if each.right > standing(self.present).right]
                if (joined := self._joined(ahead)) and joined.text not in marks:
                    yield self._jobs(joined.text, questions[:asked])
                    marks[joined.text], calls = self._marks(joined.text, questions[:asked]), calls - asked
                    left.append(joined)
        self.standings[:0] = sorted(map(standing, [self.present, *left]), key=lambda each: -each.right)

    def _joined(self, ahead: list[Standing]) -> Candidate | None:
        """Return the best wording with the best examples, if there are both."""
        best = [each.candidate for each in sorted(ahead, key=lambda each: -each.right)]
        worded = next((each for each in best if not each.examples), None)
        taught = next((each for each in best if each.examples), None)
        if not (worded and taught):
            return None
        text = with_examples(self._target, worded.text, taught.examples)
        return Candidate(f"{worded.name}, with {taught.name}", text, taught.examples)

    def _questions(self) -> list[Question]:
        """Return each case once, as its original or its edit in turn, and then each the other way."""
        versions = [(case, [ORIGINAL, *case["variants"]]) for case in self._cases.raced]
        return [
            (case, both[(place + turn) % len(both)])
            for turn in (0, 1)
            for place, (case, both) in enumerate(versions)
            if turn < len(both)
        ]

    def _form_of_replies(self) -> tuple[str, str]:
        """Return what the subject most often writes before and after a decision, so that examples teach no other."""
        forms = Counter[tuple[str, str]]()
        for case in self._cases.surveyed:
            reply = self._replies[self._meta(self.present.text, case, ORIGINAL)]
            last_line = (reply.text or "").strip().rpartition("\n")[2]
            if decision := self._decision(self.present.text, case, ORIGINAL):
                before, found, after = last_line.rpartition(decision)
                forms[(before, after) if found and len(before + after) <= LONGEST_FORM else ("", "")] += 1
        return max(forms, key=forms.__getitem__, default=("", ""))

    def _jobs(self, text: str, questions: Sequence[Question]) -> list[Job]:
        jobs, system = list[Job](), self._target.wording(text).system
        for case, version in questions:
            request = self._prepared(text)[1].request(case, version)
            request = request._replace(system=request.system or system)
            jobs.append(Job(self.calls + len(jobs), request, self._meta(text, case, version)))
        self.calls += len(jobs)
        return jobs

    def _meta(self, text: str, case: ScanCase, version: str) -> Meta:
        return Meta(case["id"], f"{version}@{self._prepared(text)[0]}", 0)

    def _decision(self, text: str, case: ScanCase, version: str) -> str | None:
        meta = self._meta(text, case, version)
        return self.read(meta, self._replies[meta])

    def _marks(self, text: str, questions: Sequence[Question]) -> list[bool]:
        return [self.comparer.is_right(self._decision(text, *each), each[0]["label"]) for each in questions]
