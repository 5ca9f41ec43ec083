"""The decisions that only an archive's maintainer makes. Each is recorded in its event log.

examples:
  llm-archive archive admit bundled --lane open
  llm-archive archive admit ../private/routing.json --lane guard --twin support_routing__wording__v101
  llm-archive archive retire sunk_cost_fallacy__order__v101
  llm-archive archive withdraw RUN_ID --reason "The server was misconfigured."
  llm-archive archive withdraw RUN_ID --erase --reason "A prompt named a customer."
  llm-archive archive reinstate RUN_ID
  llm-archive archive disclose --reason "Grammar 3 misread ..." --alters 3
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from core.archive.events import erased_runs, read_events
from core.archive.lanes import Lanes
from core.cli.arguments import checked
from core.common import clock, values
from core.common.errors import DONE, UserError
from core.common.terminal import note, say
from core.measure.schema import LANES
from core.methods.pins import PIN, disclose, undisclosed_changes
from core.methods.registry import all_methods, folders
from core.operate import withdrawal
from core.operate.config import default_private, load_protocols, read_config
from core.operate.exposure import refuse_exposed
from core.operate.jobs import admission, retirement
from core.publish.render import changing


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
        action.add_argument("--config", metavar="FILE", type=Path, help="the file that names the private folder")
    withdraw.add_argument("--erase", action="store_true", help="also move its text to the private folder")
    for action in (withdraw, change):
        action.add_argument("--reason", required=True, type=checked(values.name), help="it is published")
    for action in (admit, retire, withdraw, reinstate):
        action.add_argument("--archive", metavar="DIR", type=Path, default=Path(), help="the archive (default: .)")
    admit.add_argument("--lane", required=True, choices=LANES, help="publish everything, only numbers, or only a count")
    admit.add_argument("--twin", metavar="ID", help="the open protocol of which this is the private twin")
    names = [*(str(method.name) for method in all_methods()), "none"]
    change.add_argument("--alters", required=True, nargs="+", choices=names, help="methods whose results change")


def execute(args: Namespace) -> int:
    actions = {"admit": _set_status, "retire": _set_status, "disclose": _disclose}
    actions.get(args.action, _review)(args)
    return DONE


def _set_status(args: Namespace) -> None:
    # All are checked before the log is opened, so that a refusal writes nothing.
    events, today, protocols = read_events(args.archive), clock.today(), load_protocols(args.protocols)
    if args.action == "admit":
        decided = [event for each in protocols for event in admission(each, args.lane, args.twin, events, today)]
        refuse_exposed(args.archive, [*events, *map(dict, decided)], protocols=protocols)
    else:
        decided = [retirement(protocol, events, today) for protocol in protocols]
    with changing(args.archive) as log:
        for event in decided:
            log.append(event)
            say(f"{event['protocol_id']}: {event['status']}")
    if args.action == "admit" and args.lane != "open" and any(map(Lanes(events).has_published, protocols)):
        note("Earlier runs have published this text, and stay. `archive withdraw RUN_ID --erase` takes one out.")


def _review(args: Namespace) -> None:
    root, run_id, today = args.archive, Path(args.run_id).name, clock.today()
    withdrawal.entered(read_events(root), run_id, root)
    with changing(root) as log:
        if args.action == "reinstate":
            withdrawal.reinstate(log, run_id, today, _private_folder(args))
            say(f"{run_id}: reinstated")
        elif args.erase:
            kept = withdrawal.erase(log, run_id, args.reason, today, _private_folder(args))
            say(f"{run_id}: erased. Its prompts and replies are now in {kept}, and its chain head stays in the log.")
            note("Git history and other people's copies still have the text, and so do other runs of its protocol.")
        else:
            log.append(withdrawal.review(run_id, args.reason, today, run_id in erased_runs(log.events)))
            say(f"{run_id}: withdrawn. Any prompts and replies stay published; --erase takes them out.")


def _private_folder(args: Namespace) -> Path:
    if not args.config:
        with suppress(UserError, OSError):  # an archive needs no configuration, and a faulty one must not hold this up
            return read_config(args.archive).private
        return default_private(args.archive)
    return read_config(args.archive, args.config).private


def _disclose(args: Namespace) -> None:
    if not (changed := list(filter(undisclosed_changes, folders()))):
        raise UserError("Every method is as it was pinned, so there is nothing to disclose.")
    altered = [method.name for method in all_methods() if str(method.name) in args.alters]
    for folder in changed:
        disclose(folder, clock.today(), args.reason, altered)
        say(f"Pinned in core/methods/{folder}/{PIN}. Commit that file with the change.")
