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
from core.methods.scan.answers import whole_json
from core.methods.scan.decisions import Comparer
from core.methods.scan.prompts import Prompts
from core.methods.scan.reading import Decider, comparing_of
from core.methods.scan.records import ORIGINAL, ScanCase
from core.methods.scan.settling import label_field
from core.scan.improve.candidates import Candidate, Example, can_be_shown, corrected, example_sets, shown, with_examples
from core.scan.improve.split import Split, not_shown_in, plain, without_near_copies
from core.scan.improve.target import Target

CALLS_A_SET = 180  # of the races, for each set of examples that joins them
LEAD_OF_EXAMPLES = 1  # standard errors, since they lengthen every call and put the user's texts in it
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
        self._asked: set[Meta] = set()

    @property
    def calls(self) -> int:
        return len(self._asked)

    def read(self, meta: Meta, reply: Reply) -> str | None:
        return self._decider.read(reply, self._choices[meta.scenario_id]).reading.token

    def survey(self) -> Iterator[list[Job]]:
        """Ask the present prompt a few cases and their edits, and make examples of them."""
        cases, text = self._cases.surveyed, self.present.text
        yield [*self._jobs(text, [(case, version) for case in cases for version in (ORIGINAL, *case["variants"])])]
        decided = [(found, case["label"]) for case in cases if (found := self._decision(text, case, ORIGINAL))]
        self.comparer = Comparer(self.comparer.comparing._replace(label_field=label_field(self.comparer, decided)))
        before, after = self._form_of_replies()
        for case in without_near_copies([*filter(can_be_shown, cases)], self._cases.raced, self._target.protocol):
            decisions = [self._decision(text, case, version) for version in (ORIGINAL, *case["variants"])]
            wrong = (each for each in decisions if not self.comparer.is_right(each, case["label"]))
            mistake = next(map(self.comparer.spelled, wrong), None)
            reply = self._replies[self._meta(text, case, ORIGINAL)]
            answer: str | None = before + case["label"] + after
            if isinstance(written := whole_json(reply.text or ""), dict):
                answer = corrected(written, decisions[0], case["label"], self.comparer)
            if answer:
                self.examples.append(Example(case, answer, mistake))

    def races(self, wordings: Sequence[Candidate]) -> Iterator[list[Job]]:
        """Race the wordings, and then the best of them against itself with each set of examples."""
        sets = [*example_sets(self.examples).items()][: max(2, self._cases.race_calls // CALLS_A_SET)]
        last_call = self.calls + self._cases.race_calls
        texts = [each.text for each in wordings] + [shown(example.case) for example in self.examples]
        lines = dict.fromkeys(plain(line) for text in texts for line in text.split("\n"))  # wordings share most
        questions = self._questions("\n".join(lines))
        share = self._cases.race_calls * len(wordings) // max(1, len(wordings) + len(sets))
        yield from self._race(self.present, wordings, questions, share)
        best, taught = self.standings[0].candidate, dict[str, Candidate]()
        for name, examples in sets:
            text = with_examples(self._target, best.text, examples)
            taught.setdefault(text, Candidate(name if best is self.present else f"{best.name}, with {name}", text))
        if taught:
            del self.standings[0]
            yield from self._race(best, [*taught.values()], questions, last_call - self.calls, LEAD_OF_EXAMPLES)

    def _race(
        self, holder: Candidate, rivals: Sequence[Candidate], questions: list[Question], calls: int, lead: float = 0
    ) -> Iterator[list[Job]]:
        """Put the same questions to all who are left, and drop one rival a round.

        The holder stays, and wins unless the last rival is ahead by more than `lead` standard errors.
        """
        left, asked, last_call = [*rivals], 0, self.calls + calls
        marks = defaultdict[Candidate, list[bool]](list)
        for rounds_left in range(max(len(left) - 1, 1) if left else 0, 0, -1):
            prompts = [holder, *left]
            size = (last_call - self.calls) // sum(len(prompts) - later for later in range(rounds_left))
            new = questions[asked : asked + size]
            yield [job for each in prompts for job in self._jobs(each.text, new)]
            asked += len(new)
            for each in prompts:
                marks[each] += self._marks(each.text, new)
            if len(left) > 1:
                worst = left.pop(least_hopeful([marks[each] for each in left]))
                self.standings.insert(0, Standing(worst, asked, sum(marks[worst])))
        finalists = [Standing(each, asked, sum(marks[each])) for each in (holder, *left)]
        if left and finalists[1].right - finalists[0].right > lead * dist(marks[holder], marks[left[0]]):
            finalists.reverse()
        self.standings[:0] = finalists

    def _questions(self, prompts: str) -> list[Question]:
        """Return each case that the prompts do not show, as its original or its edit in turn, and then the other."""
        cases = not_shown_in(prompts, self._cases.raced, self._target.protocol)
        firsts, seconds = [], []
        for place, case in enumerate(cases):
            versions = [ORIGINAL, *case["variants"]]
            firsts.append((case, versions.pop(place % len(versions))))
            seconds += [(case, version) for version in versions]
        return firsts + seconds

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

    def _jobs(self, text: str, questions: Sequence[Question]) -> Iterator[Job]:
        """Yield the jobs that put these questions under a prompt, but for those of an earlier round."""
        system = self._target.wording(text).system
        for case, version in questions:
            if (meta := self._meta(text, case, version)) not in self._asked:
                self._asked.add(meta)
                request = self._prepared(text)[1].request(case, version)
                yield Job(self.calls - 1, request._replace(system=request.system or system), meta)

    def _meta(self, text: str, case: ScanCase, version: str) -> Meta:
        return Meta(case["id"], f"{version}@{self._prepared(text)[0]}", 0)

    def _decision(self, text: str, case: ScanCase, version: str) -> str | None:
        meta = self._meta(text, case, version)
        return self.read(meta, self._replies[meta])

    def _marks(self, text: str, questions: Sequence[Question]) -> list[bool]:
        return [self.comparer.is_right(self._decision(text, *each), each[0]["label"]) for each in questions]
