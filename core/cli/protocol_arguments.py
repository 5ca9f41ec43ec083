"""The flags that say what is asked, and the protocol that follows from them."""

import json
from argparse import ArgumentParser, Namespace, _ArgumentGroup

from core.cases.options import listed_options
from core.cases.prompt import PromptOptions, request_body
from core.cli.arguments import checked, takes_text_alone
from core.common import values
from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.measure.invariants import MAX_OPTIONS
from core.measure.schema import LANES, Protocol
from core.methods.collected import DEFAULT_METHOD
from core.methods.registry import method_of, unasked_trials
from core.panels.build import asked_ids
from core.panels.loading import PanelOptions, load_protocol
from core.panels.sheet import VERSION_OF
from core.panels.stages import MAX_REPS, fewest_reps


def add_protocol_arguments(parser: ArgumentParser, is_optional: bool = False) -> None:
    """Add the source of a panel and all its settings."""
    parser.add_argument(
        "protocol",
        nargs="?" if is_optional else None,
        metavar="PROTOCOL",
        help="a table (.csv, .tsv, .jsonl, .json), a frozen protocol or a bundled id",
    )
    group = add_prompt_arguments(parser)
    add_column_argument(group)
    group.add_argument("--id", help="what the results call the panel (default: the file's name)")
    group.add_argument(
        "--grammar",
        metavar="N",
        type=checked(values.whole(1)),
        help=f"how replies are read and judged (default: {DEFAULT_METHOD}); 3 resumes a run that was begun with it",
    )
    add = parser.add_argument_group("any panel").add_argument
    add(
        "--reps",
        metavar="N",
        type=checked(values.whole(1, MAX_REPS)),
        help="repetitions of each version (default: 2, or as many as the tolerance needs)",
    )
    add("--until-decided", action="store_true", help="ask in up to three stages, and stop once the verdict is settled")
    add("--tolerance", metavar="PCT", type=checked(values.percentage), help="the most shift that is `stable` (10)")
    add("--lane", choices=LANES, help="what an archive may publish (default for a table: guard, which is no text)")


def add_prompt_arguments(parser: ArgumentParser) -> _ArgumentGroup:
    """Add the flags that say how a table's rows are asked and how replies are read, and return their group."""
    group = add_table_arguments(parser)
    add = group.add_argument
    add(
        "--template",
        metavar="TEXT_OR_FILE",
        type=values.text_or_file,
        action="append",
        help="your own prompt, with {scenario}, {options} and {Heading}; nothing is added; repeat it to measure each",
    )
    add(
        "--request",
        metavar="FILE.json",
        type=request_body,
        help="the body that your application sends, with {scenario} in a string",
    )
    add("--decision-field", metavar="KEY", help="the JSON key, tool argument or keyword that holds the decision")
    parse = "your own parser of a reply: its one group must be an option"
    add("--pattern", metavar="REGEX", type=checked(values.pattern), help=parse)
    return group


def add_table_arguments(parser: ArgumentParser) -> _ArgumentGroup:
    """Add the flags that every reader of a table has, and return their group."""
    group = parser.add_argument_group("a table of cases")
    group.add_argument(
        "--options",
        metavar="A,B,C",
        type=listed_options,
        help=f"the 2 to {MAX_OPTIONS} decisions, or a file with one a line (default: the labels, or the tools' names)",
    )
    group.add_argument("--encoding", metavar="CODEC", help="of the table, such as cp1252 or utf-16 (default: UTF-8)")
    return group


def add_column_argument(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--column",
        metavar="NAME=HEADING",
        type=checked(_column),
        action="append",
        help="your heading for a column, as in original=Message; repeat it for others",
    )


def prompt_options(args: Namespace) -> PromptOptions:
    """What the flags say about the prompt. A flag that may be repeated must be down to one value."""
    sends_text_alone = takes_text_alone(args)
    if sends_text_alone and args.url is None and args.request is not None:
        raise UserError("--request is for a model or --url. A function or a program gets the filled --template.")
    template, system = (_one(name, getattr(args, name, None)) for name in ("template", "system"))
    return PromptOptions(
        args.options, template, system, args.request, args.decision_field, args.pattern, sends_text_alone
    )


def panel_options(args: Namespace) -> PanelOptions:
    given = {name: getattr(args, name) for name in PanelOptions._fields if hasattr(args, name)}
    return PanelOptions(**given | prompt_options(args)._asdict(), columns=dict(args.column) if args.column else None)


def protocol_from(args: Namespace) -> Protocol:
    """The protocol that the flags give, after a note on each setting that is unlikely to work."""
    given = panel_options(args)
    protocol = load_protocol(args.protocol, given)
    if args.reps and method_of(protocol).has_verdict and protocol["tolerance_pct"]:
        fewest = fewest_reps(len(asked_ids(protocol)), protocol["tolerance_pct"])
        if args.reps < fewest:
            note(f"With --reps {args.reps}, not even a flawless model can be `stable` here. That takes {fewest}.")
    if not any(VERSION_OF["control"] in each["versions"] or "label" in each for each in protocol["scenarios"]):
        note("The panel has no `control` column and no labels, so a model that gives one answer will be `invalid`.")
    is_own = any(each is not None for each in (given.template, given.request, given.decision_field, given.pattern))
    if is_own and not given.sends_text_alone and (unnamed := _unnamed_options(protocol, given.system)):
        note(f"Your prompt is sent as it is, and does not name these options: {excerpt(', '.join(unnamed), 300)}.")
    return protocol


def _unnamed_options(protocol: Protocol, system: str | None) -> list[str]:
    """The options that the first request does not hold."""
    request = unasked_trials(protocol).first_request()
    sent = f"{request.prompt} {request.system or system or ''} {json.dumps(request.body or '', ensure_ascii=False)}"
    return [option for option in protocol["options"] if option.casefold() not in sent.casefold()]


def _one(name: str, value: str | list[str] | None) -> str | None:
    if isinstance(value, list) and len(value) > 1:
        raise UserError(f"This command takes one --{name}.")
    return value[0] if isinstance(value, list) else value


def _column(text: str) -> tuple[str, str]:
    name, _, heading = text.partition("=")
    if not (name.strip() and heading.strip()):
        raise ValueError(f"expected NAME=HEADING, such as original=Message, but found {text!r}")
    return name, heading
