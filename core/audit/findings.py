"""What an audit says of one run or file."""

from collections.abc import Sequence
from typing import NamedTuple

from core.common.terminal import abridged

MOST_PROBLEMS = 20


class Finding(NamedTuple):
    subject: str  # a run, or a file
    basis: str  # what it was checked against, or why it could not be
    problems: Sequence[str] = ()
    otherwise: str = "OK"  # its status if it has no problem: OK, UNFINISHED, LEFT OUT or UNCHECKED

    @property
    def status(self) -> str:
        return "MISMATCH" if self.problems else self.otherwise

    def __str__(self) -> str:
        title = f"{self.status:<10} {self.subject}"
        if self.basis:
            title += f": {self.basis}"
        return "\n    ".join([title, *abridged(self.problems, MOST_PROBLEMS)])
