"""Stop a run early, before it is paid for, when its replies cannot serve as evidence."""

from collections import OrderedDict, deque

from core.collect.jobs import Stop
from core.collect.ledger import Record
from core.collect.life import Void
from core.common.terminal import excerpt
from core.runs.remedies import remedy_for
from core.runs.run import Run

FIRST_REPLIES, FEWEST_READABLE = 20, 3
# Ollama's /v1 draws its ids from 999 values, so chance alone gives so many matches less than once in 10**14.
RECENT_REPETITIONS, MOST_MATCHES = 16, 5
_REMEMBERED_PROMPTS = 5000


def check_readable(run: Run) -> None:
    """Raise Stop if the first replies show that the rest would be wasted. It happens once, so resuming goes on."""
    if run.missing and (warning := run.trials.early_warning()):
        raise Stop("unreadable", f"{warning}\n{_anew(run)}")
    if run.replies == FIRST_REPLIES and run.missing and run.decisions < FEWEST_READABLE:
        lost = next(trial for trial in run.stored_trials() if trial["outcome"] != "valid")
        shown = excerpt(lost["response_text"] or lost["error"] or str(lost.get("tool_calls", "(no text)")), 400)
        remedy = remedy_for(lost, run.protocol["options"], has_choices="choices" in run.protocol["scenarios"][0])
        few = f"Only {run.decisions}" if run.decisions else "None"
        found = (
            f"{few} of the first {FIRST_REPLIES} replies gave a decision that could be read. "
            f"This one was {lost['outcome']}:\n  {shown}\n{remedy}"
        )
        raise Stop("unreadable", f"{found.strip()}\n{_anew(run)}")


def _anew(run: Run) -> str:
    return f"Another flag starts a new run. If it changes only how replies are read, --reuse {run.folder} keeps these."


class CacheWatch:
    """Notices a gateway that answers the repetitions of a prompt with copies of one response."""

    def __init__(self) -> None:
        self._ids: OrderedDict[tuple[str, str], str] = OrderedDict()
        self._first_id: str | None = None
        self._do_ids_vary = False  # a server that gives every response the same id shows nothing
        self._matches: deque[bool] = deque(maxlen=RECENT_REPETITIONS)

    def see(self, trial: Record) -> None:
        if not (response_id := trial.get("response_id")):
            return
        prompt = trial["scenario_id"], trial["version"]
        if earlier := self._ids.pop(prompt, None):
            self._matches.append(earlier == response_id)
        elif len(self._ids) > _REMEMBERED_PROMPTS:
            self._ids.popitem(last=False)
        self._ids[prompt] = response_id
        self._first_id = self._first_id or response_id
        self._do_ids_vary = self._do_ids_vary or response_id != self._first_id
        if self._do_ids_vary and sum(self._matches) > MOST_MATCHES:
            raise Void(
                "cached",
                "Repetitions of a prompt keep coming back under one response id, so a gateway is caching them. "
                "Copies are no evidence: turn its cache off, or call the model directly.",
            )
