"""Enter runs into an archive, and write its published files: the tables, the feed, the manifest and index.html.

A run's lane says what is published. Of an open run it is everything, prompts and replies included; of a guard run
its name and numbers; of a sealed run only that there is one more. The lane is the stricter of its protocol's own and
the one that the archive admitted it to. What has entered stays.

examples:
  llm-archive render runs --out site
  llm-archive render runs --out site --check
  llm-archive render --check
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from core.archive.contents import REASONS, Archive, load_archive
from core.archive.entry import enter, has_entered, list_unfinished, why_unpublishable
from core.archive.events import EVENTS, OPEN_RUNS, EventLog, read_events
from core.collect.ledger import Record, of_type
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.terminal import counted, note, say
from core.operate.exposure import protocols_of, refuse_exposed
from core.publish.render import PAGE, check, refuse_foreign, render
from core.publish.tables import CHANGES
from core.runs.folders import sealed_head
from core.runs.run import LEDGER, read_run, runs_in

MOST_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", metavar="RUNS", nargs="?", type=Path, help="a run, or a folder of runs, to enter first")
    add("--out", metavar="DIR", type=Path, default=Path(), help="the archive's folder (default: the current one)")
    add("--check", action="store_true", help="write nothing; exit 1 if a file differs from its records")


def execute(args: Namespace) -> int:
    root: Path = args.out
    folders = _run_folders(args.runs) if args.runs else []
    is_archive = (root / EVENTS).exists()
    if not is_archive and not folders:
        missing = f"{args.runs} holds no run, and " if args.runs else ""
        raise UserError(
            f"{missing}{root.absolute()} has no {EVENTS.as_posix()}, so it is no archive yet. "
            "Start one from some runs: llm-archive render runs --out site"
        )
    # Every run is read before anything is written, so that a bad one leaves the archive as it was.
    events = read_events(root)
    refuse_exposed(root, events, protocols=protocols_of(folders))
    named = {event["run_id"] for event in of_type(events, "run_closed")}
    unnamed = [folder for folder in runs_in(root / OPEN_RUNS) if folder.name not in named]
    waiting, in_place = _waiting(events, folders), _waiting(events, unnamed)
    if args.check:
        return _check(root, [folder for folder, is_finished in (waiting | in_place).items() if is_finished])
    if not (is_archive or waiting):
        raise UserError(f"{args.runs} holds no run that an archive can publish, so none was started.")
    refuse_foreign(root)
    with closing(EventLog(root)) as log:
        for folder, is_finished in waiting.items():
            (enter if is_finished else list_unfinished)(log, read_run(folder))
        archive = load_archive(root)
        render(root, archive)
    _report(root, archive)
    return DONE


def _run_folders(runs: Path) -> list[Path]:
    if not runs.is_dir():
        raise UserError(f"{runs} is not a folder. Name a run's folder, or the folder that holds the runs.")
    return [runs] if (runs / LEDGER).exists() else runs_in(runs)


def _waiting(events: list[Record], folders: list[Path]) -> dict[Path, bool]:
    """Return the runs that have yet to enter, and whether each is finished. An empty ledger is only just starting."""
    waiting, heads = {}, {event["chain_head"] for event in of_type(events, "run_closed")}
    for folder in folders:
        if not (folder / LEDGER).stat().st_size or sealed_head(folder / LEDGER) in heads:
            continue
        run = read_run(folder)
        if why := why_unpublishable(run):
            note(f"{folder} is not published: {why}.")
        elif not has_entered(events, run):
            waiting[folder] = run.seal is not None
        del run  # so that the next is not read beside it
    return waiting


def _check(root: Path, absent: list[Path]) -> int:
    archive = load_archive(root)
    problems = [*(f"{folder} is finished, but is not in the archive" for folder in absent), *check(root, archive)]
    _explain_withheld(archive)
    for problem in problems:
        say(problem)
    if problems:
        note("If the records are right, `llm-archive render [RUNS] --out DIR` brings the archive up to date.")
        return CHECK_FAILED
    say(f"OK: the published files are what the records give ({counted(len(archive.published), 'measurement')}).")
    return DONE


def _report(root: Path, archive: Archive) -> None:
    open_runs = sum(entry.is_open for entry in archive.published)
    say(
        f"{root / PAGE}: {counted(len(archive.published), 'measurement')} ({open_runs:,} open, with prompts and "
        f"replies; {len(archive.published) - open_runs:,} guard, as numbers only), "
        f"{counted(archive.sealed_count, 'sealed run')}, {len(archive.left_out):,} left out."
    )
    if len(archive.left_out) > MOST_LISTED:
        say(f"The latest {MOST_LISTED} that are left out:")
    for run in archive.left_out[-MOST_LISTED:]:
        say(f"  {run.run_id}: {run.reason}. {REASONS[run.reason]}")
    _explain_withheld(archive)
    if archive.changes:
        latest = archive.changes[-1]
        say(f"{root / CHANGES.path}: {counted(len(archive.changes), 'change')}. The latest: {latest.headline}.")
    if candidates := sum(entry.status == "candidate" for entry in archive.published):
        note(
            f"{counted(candidates, 'measurement stays', 'measurements stay')} off the curves "
            "until `llm-archive archive admit` admits the protocol."
        )


def _explain_withheld(archive: Archive) -> None:
    for run in archive.left_out:
        if run.differences:
            note(f"{run.run_id} is withheld: {run.differences[0]}. `llm-archive audit` gives every difference.")
