"""The flags that say what is asked, and the protocol that follows from them."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup

from core.cases.options import listed_options
from core.cases.prompt import request_body
from core.cli.arguments import checked
from core.common import values
from core.common.errors import UserError
from core.measure.invariants import MAX_OPTIONS
from core.measure.schema import LANES
from core.methods.collected import DEFAULT_METHOD
from core.panels.loading import PanelOptions
from core.panels.stages import MAX_REPS
from core.runs.settings import record_from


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
        help=f"how replies are read and judged (default: {DEFAULT_METHOD}); 3 or 4 resumes a run begun with it",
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


def add_prompt_arguments(parser: ArgumentParser, *, several_fields: bool = False) -> _ArgumentGroup:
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
    field = "the JSON key, tool argument or keyword that holds the decision"
    if several_fields:
        add("--decision-field", metavar="PATH", action="append", help=f"{field}; repeatable, or between commas")
    else:
        add("--decision-field", metavar="KEY", help=field)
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


def panel_options(args: Namespace) -> PanelOptions:
    """Return what the flags say about a panel, with the first --template and no --system: each run has its own."""
    template = args.template[0] if args.template else None
    return record_from(PanelOptions, vars(args) | {"columns": columns_from(args), "template": template, "system": None})


def columns_from(args: Namespace) -> dict[str, str] | None:
    columns: dict[str, str] = {}
    for name, heading in args.column or ():
        if columns.setdefault(name, heading) != heading:
            raise UserError(f"--column gives two headings for {name}. Keep one.")
    return columns or None


def _column(text: str) -> tuple[str, str]:
    name, _, heading = text.partition("=")
    if not (name.strip() and heading.strip()):
        raise ValueError(f"expected NAME=HEADING, such as original=Message, but found {text!r}")
    return name, heading
