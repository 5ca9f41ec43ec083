"""Exit codes, and the error that every command turns into a short message."""

DONE = 0
CHECK_FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130

# What code raises when a stored record lacks a key, or holds a value of the wrong type or size.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


class UserError(Exception):
    """Something that the user can put right. The message names the cause and, where there is one, the remedy."""

    exit_code = BAD_INPUT


class RunIncomplete(UserError):
    """Replies are missing. The saved ones are safe, and the same call again asks only for the rest."""

    exit_code = INCOMPLETE


class CallFailed(Exception):
    """A request that got no reply from the model. It is recorded as an attempt, and never classified.

    `kind` says what may help: asking again (`transient`), asking again more slowly (`rate_limit`), asking
    again if the server has answered before (`unreachable`), going on to other prompts (`rejected`), sending
    another `setting`, which it names, or nothing until the user acts (`fatal`).
    """

    def __init__(
        self, message: str, kind: str = "fatal", status: int | None = None, retry_after: float = 0, setting: str = ""
    ) -> None:
        super().__init__(message)
        self.kind, self.status, self.retry_after, self.setting = kind, status, retry_after, setting
