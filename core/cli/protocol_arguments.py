"""The flags that say what is asked, and the protocol that follows from them."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup

from core.cli.arguments import checked
from core.common import values
from core.common.terminal import note
from core.measure.schema import LANES, Protocol
from core.panels.spreadsheet import MAX_REPS, PanelOptions, load_protocol
from core.panels.stages import fewest_reps


def add_protocol_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("protocol", metavar="PROTOCOL", help="a bundled id, a protocol .json or a panel .csv")
    add = add_sheet_arguments(parser).add_argument
    add(
        "--template",
        metavar="TEXT_OR_FILE",
        type=values.text_or_file,
        help="your own prompt, with {scenario} where a row's text goes; nothing is added to it",
    )
    add("--decision-field", metavar="KEY", help="the key to read in a JSON reply; no instruction is added")
    add("--id", help="what the results call the panel (default: the file's name)")
    add = parser.add_argument_group("any panel").add_argument
    add(
        "--reps",
        metavar="N",
        type=checked(values.whole(1, MAX_REPS)),
        help="repetitions of each version (default: 2, or as many as the tolerance needs)",
    )
    add("--until-decided", action="store_true", help="ask in up to three stages, and stop once the verdict is settled")
    add("--tolerance", metavar="PCT", type=checked(values.percentage), help="the most shift that is `stable` (10)")
    add("--lane", choices=LANES, help="what an archive may publish (default for a CSV: guard, which is no text)")


def add_sheet_arguments(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("a CSV panel")
    group.add_argument("--options", metavar="A,B,C", type=values.listed, help="the 2 to 20 decisions")
    group.add_argument(
        "--column",
        metavar="NAME=HEADING",
        type=checked(_column),
        action="append",
        help="your heading for a column, as in original=Message; repeat it for others",
    )
    return group


def panel_options(args: Namespace) -> PanelOptions:
    given = {name: getattr(args, name) for name in PanelOptions._fields if hasattr(args, name)}
    return PanelOptions(**given, columns=dict(args.column) if args.column else None)


def protocol_from(args: Namespace) -> Protocol:
    protocol = load_protocol(args.protocol, panel_options(args))
    if args.reps and protocol["grammar_version"] == 3 and protocol["tolerance_pct"]:
        fewest = fewest_reps(len(protocol["scenarios"]), protocol["tolerance_pct"])
        if args.reps < fewest:
            note(f"With --reps {args.reps}, not even a flawless model can be `stable` here. That takes {fewest}.")
    if not any("C" in scenario["versions"] for scenario in protocol["scenarios"]):
        note("The panel has no `control` column, so a model that gives one answer throughout will be `invalid`.")
    if args.template is not None or args.decision_field is not None:
        texts = [protocol["template"], getattr(args, "system", None) or "", protocol["scenarios"][0]["versions"]["A"]]
        prompt = "\n".join(texts).casefold()
        if unnamed := [option for option in protocol["options"] if option.casefold() not in prompt]:
            note(f"Your prompt is sent as it is, and does not name these options: {', '.join(unnamed)}.")
    return protocol


def _column(text: str) -> tuple[str, str]:
    name, _, heading = text.partition("=")
    if not (name.strip() and heading.strip()):
        raise ValueError(f"expected NAME=HEADING, such as original=Message, but found {text!r}")
    return name, heading
