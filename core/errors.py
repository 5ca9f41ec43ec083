"""Exit codes, and the error that every command turns into a short message."""

DONE = 0
CHECK_FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130


class UserError(Exception):
    """Something that the user can put right. The message names the cause and, where there is one, the remedy."""

    exit_code = BAD_INPUT


class RunIncomplete(UserError):
    """Replies are missing. The saved ones are safe, and the same call again asks only for the rest."""

    exit_code = INCOMPLETE
