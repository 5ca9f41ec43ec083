"""The decisions that only an archive's maintainer makes. Each is recorded in its event log.

examples:
  llm-archive archive admit bundled --lane open
  llm-archive archive admit ../private/routing.json --lane guard --twin support_routing__wording__v101
  llm-archive archive retire sunk_cost_fallacy__order__v101
  llm-archive archive withdraw RUN_ID --reason "The server was misconfigured."
  llm-archive archive reinstate RUN_ID
  llm-archive archive disclose --reason "Grammar 3 misread ..." --alters 3
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from core.archive.events import EventLog, NeedsReview, read_events
from core.cli.arguments import checked
from core.collect.ledger import Record, of_type
from core.common import clock, values
from core.common.errors import DONE, UserError
from core.common.terminal import say
from core.measure.schema import LANES
from core.methods.pins import PIN, disclose, undisclosed_changes
from core.methods.registry import all_methods, folders
from core.operate.config import load_protocols
from core.operate.jobs import admission, retirement
from core.publish.render import refuse_foreign, render


def configure(parser: ArgumentParser) -> None:
    add_action = parser.add_subparsers(dest="action", required=True).add_parser
    admit = add_action("admit", help="let protocols be measured and published")
    retire = add_action("retire", help="stop measuring protocols; their past results stay")
    withdraw = add_action("withdraw", help="take a run's figures out, with a public reason")
    reinstate = add_action("reinstate", help="put a withdrawn run back")
    change = add_action("disclose", help="pin the methods' code as it is now, with the reason for its change")
    for action in (admit, retire):
        action.add_argument("protocols", metavar="PROTOCOL", nargs="+", help="a bundled id, `bundled`, or a .json file")
    for action in (withdraw, reinstate):
        action.add_argument("run_id", metavar="RUN_ID")
    for action in (withdraw, change):
        action.add_argument("--reason", required=True, type=checked(values.name), help="it is published")
    for action in (admit, retire, withdraw, reinstate):
        action.add_argument(
            "--archive", metavar="DIR", type=Path, default=Path(), help="the published folder (default: .)"
        )
    admit.add_argument("--lane", required=True, choices=LANES, help="publish everything, only numbers, or only a count")
    admit.add_argument("--twin", metavar="ID", help="the open protocol of which this is the private twin")
    change.add_argument(
        "--alters",
        required=True,
        nargs="+",
        choices=[*(str(method.name) for method in all_methods()), "none"],
        help="methods whose results change",
    )


def execute(args: Namespace) -> int:
    if args.action == "disclose":
        if not (changed := list(filter(undisclosed_changes, folders()))):
            raise UserError("Every method is as it was pinned, so there is nothing to disclose.")
        altered = [method.name for method in all_methods() if str(method.name) in args.alters]
        for folder in changed:
            disclose(folder, clock.today(), args.reason, altered)
            say(f"Pinned in core/methods/{folder}/{PIN}. Commit that file with the change.")
        return DONE
    # All are checked before the log is opened, so that a refusal writes nothing.
    decided = list(_events(args, read_events(args.archive)))
    refuse_foreign(args.archive)
    with closing(EventLog(args.archive)) as log:
        for event in decided:
            log.append(event)
            say(f"{event.get('protocol_id') or event['run_id']}: {event.get('status', args.action)}")
        render(args.archive)
    return DONE


def _events(args: Namespace, events: list[Record]) -> Iterator[Mapping[str, Any]]:
    today = clock.today()
    if args.action in ("admit", "retire"):
        for protocol in load_protocols(args.protocols):
            if args.action == "admit":
                yield from admission(protocol, args.lane, args.twin, events, today)
            else:
                yield retirement(protocol, events, today)
        return
    run_id = Path(args.run_id).name
    if all(event["run_id"] != run_id for event in of_type(events, "run_closed")):
        raise UserError(f"The archive in {args.archive} has no run called {run_id}.")
    yield NeedsReview(record_type="needs_review", date=today, run_id=run_id, reason=getattr(args, "reason", None))
