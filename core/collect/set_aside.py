"""Jobs that failed for no known reason, and are retried after the others.

If others are answered meanwhile, the fault is in the text and no wait would help. If none is, it may be an outage.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.collect.collector import Job

MOST_CASES_IN_A_ROW = 12  # with no reply between them; further failures are waited out one by one


class SetAside:
    """The collector guards it with its lock."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self._questions: set[Hashable] = set()  # of those jobs
        self._attempts: dict[int, int] = {}  # by key
        self._cases: set[Hashable] = set()  # that were ever set aside
        self._unexplained: set[Hashable] = set()  # those of them since whose first failure nothing was answered

    def has_room_for(self, job: "Job") -> bool:
        return job.case in self._cases or len(self._unexplained) < MOST_CASES_IN_A_ROW

    def add(self, job: "Job", attempts: int) -> None:
        self.jobs.append(job)
        self._questions.add(job.question)
        self._attempts[job.key] = attempts
        if job.case not in self._cases and not job.has_failed:
            self._unexplained.add(job.case)
        self._cases.add(job.case)

    def joins(self, job: "Job") -> bool:
        """Set a job aside unasked if another repetition of it is waiting, and return whether that is so."""
        if self._questions and job.question in self._questions:
            self.jobs.append(job)
            return True
        return False

    def take(self) -> "list[Job]":
        jobs, self.jobs, self._questions = self.jobs, [], set()
        return jobs

    def attempts(self, job: "Job") -> int:
        return self._attempts.get(job.key, 0)

    def note_reply(self) -> None:
        self._unexplained.clear()

    def may_be_outage(self) -> bool:
        return bool(self._unexplained)

    def failed_among_replies(self, job: "Job") -> bool:
        return job.case in self._cases and job.case not in self._unexplained
