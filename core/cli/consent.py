"""At a terminal, ask before a command makes very many calls to a hosted model."""

import sys

from core.common.errors import UserError
from core.common.terminal import note
from core.methods.registry import unasked_trials
from core.runs.measuring import RunPlan
from core.subjects.subject import Server

MOST_CALLS_UNASKED = 5000


def ask_if_large(plans: list[RunPlan]) -> None:
    """Raise UserError if the user says no. Nothing is asked in a script, or where a limit bounds the command."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    from core.runs.forecast import forecast, remaining

    unbounded = [plan for plan in plans if plan.limits.max_calls is None and plan.limits.max_cost is None]
    hosted = [(plan, remaining(plan, Server())) for plan in unbounded if plan.subject.is_hosted]
    if (calls := sum(left.calls for _, left in hosted)) <= MOST_CALLS_UNASKED:
        return
    note(f"This plans {calls:,} calls to a hosted model.")
    for plan, left in hosted:
        note(f"The cost for {plan.subject.name}: {'; '.join(forecast(plan, left)['cost'])}.")
    if any(unasked_trials(plan.protocol).looks == 1 for plan, _ in hosted):
        note("With --until-decided it stops once the verdict is settled, which often takes far fewer.")
    print("Make them all? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError("Nothing was asked or written. To bound the command, give --max-calls or --max-cost.")
