"""What every View of a run takes from its ledger, whatever its method."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from core.common.terminal import counted, excerpt
from core.reports.view import Facts, Replies, SeenReply, TrialKey, View
from core.reports.wording import NO_DECISION, SYNTHETIC, loss_meaning, without_middle
from core.runs.remedies import remedy_for
from core.runs.run import Run
from core.runs.spending import spent
from core.subjects.seeds import VARIED

MOST_REPLIES = 3  # different ones for each decision in a version
MOST_CHARACTERS = 2000  # of a reply
_OTHERS = ("not shown", "")
_seen = lru_cache(SeenReply)  # a reply that recurs from case to case is held once


def with_run(view: View, run: Run) -> View:
    """Return the View of a run's result, with the run's circumstances, prompts and replies."""
    return view._replace(
        remarks=[*_judged_again(run), *view.remarks, *_remarks(run)],
        next_steps=[*_unread_reply(run), *view.next_steps],
        details=[*view.details, _what_was_asked(run)],
        read_replies=lambda keys: replies_in(run.stored_trials(), keys),
    )


def replies_in(trials: Iterable[Mapping[str, Any]], keys: Collection[TrialKey]) -> Replies:
    """Return a few different replies for each key, the commonest first. One that is only its decision is not kept."""
    found: dict[TrialKey, list[SeenReply]] = {key: [] for key in keys}
    for trial in trials:
        if (kept := found.get((trial["scenario_id"], trial["version"]))) is not None:
            outcome = trial["outcome"]
            decision = trial["token"] if outcome == "valid" else f"{NO_DECISION} {loss_meaning(outcome)}"
            _count(kept, decision, _reply_text(trial))
    for kept in found.values():
        kept.sort(key=lambda reply: (reply[:2] == _OTHERS, -reply.times))
    return {key: kept for key, kept in found.items() if any(reply.text != reply.decision for reply in kept)}


def prompt_parts(run: Run) -> dict[str, str | None]:
    """Return by title what was sent around each case."""
    protocol: Mapping[str, Any] = run.protocol
    return {"System prompt": run.system_prompt, "Template": protocol["template"], "Request": protocol.get("request")}


def _count(kept: list[SeenReply], decision: str, text: str) -> None:
    """Add a reply to those that are kept. Once its decision has enough different ones, it is only counted."""
    alike = 0
    for place, reply in enumerate(kept):
        if reply.decision == decision:
            if reply.text == text:
                kept[place] = _seen(decision, text, reply.times + 1)
                return
            alike += 1
    if alike < MOST_REPLIES:
        kept.append(_seen(decision, text, 1))
    else:
        _count(kept, *_OTHERS)


def _reply_text(trial: Mapping[str, Any]) -> str:
    """Return its start and its end, since that is where a decision stands."""
    calls = [f"{call['name']}({call['arguments']})" for call in trial.get("tool_calls", ())]
    text = "\n".join(filter(None, [trial["response_text"], *calls, trial["error"]]))
    return without_middle(text, MOST_CHARACTERS, "[{} characters left out]")


def _judged_again(run: Run) -> Iterator[str]:
    if (stored := run.measurement.get("stored_tolerance_pct")) is not None:
        yield (
            f"Judged again at a tolerance of {run.protocol['tolerance_pct']:g}%, with no call, on the replies that "
            f"were asked for {stored:g}%. The stored run is as it was."
        )


def _remarks(run: Run) -> Iterator[str]:
    if run.reused:
        sources = ", ".join(f"{replies:,} of {date} from {name}" for (name, date), replies in run.reused.most_common())
        yield f"Reused, and not asked now: {run.reused.total():,} of {run.replies:,} replies ({excerpt(sources, 400)})."
    if told := spent(run):
        yield f"Spent: {told}."
    if run.is_fake:
        yield SYNTHETIC
    if run.failed_attempts:
        yield f"{counted(run.failed_attempts, 'request')} failed on the way. None counts as an answer."
    if (looks := run.trials.looks) > 1:
        yield f"The run ended at look {run.trials.look + 1} of {looks}, after {counted(run.replies, 'call')}."
    for what, seen in (("name for the model", run.model_ids), ("fingerprint", run.fingerprints)):
        if len(seen) > 1:
            each = ", ".join(f"{name} ({counted(calls, 'reply', 'replies')})" for name, calls in seen.items())
            yield f"The server's {what} changed within this run: {excerpt(each, 300)}."
    if any(receipt.get("is_seed_varied") for receipt in run.receipts):
        yield VARIED
    if run.unknown_stop_reasons:
        reasons = excerpt(", ".join(sorted(map(str, run.unknown_stop_reasons))))
        yield f"Replies with a stop reason that is not known here ({reasons}) were read as finished."


def _unread_reply(run: Run) -> Iterator[str]:
    """Yield one reply that could not be read, and its remedy, if a tenth or more gave no decision."""
    if 10 * (run.replies - run.decisions) >= run.replies:
        for trial in run.stored_trials():
            if remedy := remedy_for(trial, run.protocol["options"]):
                yield f'A reply with no decision: "{excerpt(_reply_text(trial), 80)}". {remedy}'
                return


def _what_was_asked(run: Run) -> Facts:
    settings = run.header["settings"]
    facts = {
        "Model": f"{settings['model']} ({settings['provider']})",
        "Settings": settings["parameters"] and json.dumps(settings["parameters"], ensure_ascii=False),
        **prompt_parts(run),
        "Options": ", ".join(run.protocol["options"]),
        "Run": run.run_id,
        "Protocol hash": run.protocol["protocol_sha256"],
        "Ledger's last hash": run.head,
        "To recompute it": "llm-archive audit RUN",
    }
    return Facts("What was asked", [(name, str(text)) for name, text in facts.items() if text])
