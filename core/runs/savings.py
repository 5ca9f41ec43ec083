"""How many calls reuse saves, or would save: what a plan says of it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.collect.ledger import end_of_line
from core.collect.receipt import Receipt
from core.collect.sameness import MOST_CALLS
from core.common.errors import MALFORMED
from core.common.terminal import counted
from core.measure.schema import Protocol
from core.methods.registry import unasked_trials
from core.methods.v4.template import prompt_sha256
from core.runs.folders import end_of, latest_first, seal_of
from core.runs.headers import conditions_in
from core.runs.measuring import RunPlan
from core.runs.names import folder_safe
from core.runs.reuse import why_unusable
from core.runs.run import LEDGER

# An offer is a courtesy, so looking for one must cost little beside the run itself.
MOST_RUNS_SEARCHED, BYTES_SEARCHED, MORE_BYTES_A_CASE = 8, 50_000_000, 50_000
MOST_ENDINGS_READ = 200
# A record's keys are sorted, and quotes inside a text are escaped.
_TRIAL = re.compile(rb'"prompt_sha256":"(\w{64})",.*?"record_type":"trial","rep":(\d+),')
_NO_REPLY = re.compile(rb'"stop_reason":"absent"|"unused_reply":')
Wanted = Counter[int]  # the planned trials, by a hash of their request and repetition


def savings(plan: RunPlan, now: Receipt, own: Path | None) -> tuple[int, list[str]]:
    """Return the planned calls that the plan's sources save, and a line on them, or else on a run that would save some.

    `own` is the folder of the run that is being made, whose replies are no saving.
    """
    if not plan.reuse:
        return 0, list(_offer(plan, now, own)) if plan.offers_reuse else []
    wanted = _wanted(plan.protocol, own)
    saved = sum(_strike_out(wanted, source) for source in plan.reuse)
    check = f"Up to {MOST_CALLS * len(plan.reuse)} more calls first check that the subject has not changed."
    return saved, [f"Reusing the replies to {counted(saved, 'planned call')}. {check}"]


def _offer(plan: RunPlan, now: Receipt, own: Path | None) -> Iterator[str]:
    wanted, best, most = None, None, 0
    for folder in _candidates(plan, now, own):
        wanted = wanted or _wanted(plan.protocol, own)
        if (saved := _strike_out(wanted.copy(), folder)) > most:
            best, most = folder, saved
        if most == wanted.total():
            break
    if best:
        flag = f"--reuse {shlex.quote(str(best))}"
        yield f"An earlier run has the replies to {counted(most, 'planned call')}. To take them, add {flag}"


def _candidates(plan: RunPlan, now: Receipt, own: Path | None) -> Iterator[Path]:
    """Yield the latest runs that could be reused, those of the same file first."""
    protocol, subject = plan.protocol, plan.subject
    ledgers = [path for path in latest_first(plan.out, f"*__{folder_safe(subject.name)}") if path.parent != own]
    ledgers.sort(key=lambda path: f"__{protocol['protocol_id']}__" not in path.parent.name)
    settings = [each.settings for each in (subject, subject.without_temperature) if each]
    room = BYTES_SEARCHED + MORE_BYTES_A_CASE * len(protocol["scenarios"])
    # A run that found its source out of date ended there, and said so in its last record.
    endings = b"".join(map(end_of, ledgers[:MOST_ENDINGS_READ]))
    for path in ledgers[:MOST_RUNS_SEARCHED]:
        if f"Cannot reuse {path.parent.name}. ".encode() in endings:
            continue
        with suppress(OSError, *MALFORMED):  # another run's damage must not stop this one
            if (size := path.stat().st_size) <= room and seal_of(path).get("status") != "incomplete":
                room -= size
                header, asks_panels = conditions_in(path)
                if header["settings"] in settings and not why_unusable(asks_panels, [header["receipt"]], protocol, now):
                    yield path.parent


def _wanted(protocol: Protocol, own: Path | None) -> Wanted:
    trials, wanted = unasked_trials(protocol), Wanted()
    earlier_looks = Counter[object]()  # the repetitions that they ask of each version
    for _, meta, times in trials.planned():
        prompt, first = prompt_sha256(trials.request(meta)).encode(), earlier_looks[meta]
        wanted.update(hash((prompt, rep)) for rep in range(first, first + times))
        if trials.looks > 1:
            earlier_looks[meta] += times
    if own:
        _strike_out(wanted, own)
    return wanted


def _strike_out(wanted: Wanted, folder: Path) -> int:
    """Take the trials that a run answers off those wanted, and return their number. Lines are not parsed, for speed."""
    struck = 0
    with (folder / LEDGER).open("rb") as lines:
        end_of_line(lines)
        for line in lines:
            found = _TRIAL.search(line)
            if found and wanted[key := hash((found[1], int(found[2])))] and not _NO_REPLY.search(line):
                wanted[key] -= 1
                struck += 1
    return struck
