"""List, show, check, import or reword panels.

examples:
  llm-archive panel list
  llm-archive panel show support_routing__wording__v101
  llm-archive panel check cases.csv --options approve,deny
  llm-archive panel import cases.csv --options approve,deny --out cases.json
  llm-archive panel reword tickets.csv --options approve,deny --column original=Message --model llama3.2
  llm-archive panel reword tickets.csv --options approve,deny --type anchoring
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cases.options import checked_options
from core.cli.arguments import add_limit_arguments, add_model_arguments, limits, subject_choice
from core.cli.protocol_arguments import (
    add_column_argument,
    add_protocol_arguments,
    add_table_arguments,
    columns_from,
    panel_options,
)
from core.collect.budget import Budget
from core.collect.jobs import Stop
from core.collect.life import Terms, carry_out
from core.common.errors import CHECK_FAILED, DONE, RunIncomplete, UserError
from core.common.files import json_text, read_json
from core.common.outputs import Kind, check_output, copy_of, write_output
from core.common.terminal import counted, excerpt, note, say
from core.measure.schema import REWORDING_TYPES, Protocol
from core.panels import conformance
from core.panels.build import fault_line, protocol_faults
from core.panels.bundled import PRACTICE_ID, bundled_ids, load_bundled
from core.panels.loading import PanelOptions, draft, is_table, row_faults
from core.panels.paraphrases import Paraphrases
from core.panels.reword import Review
from core.panels.sheet import Sheet, sheet_of
from core.reports.panel import listing, panel_text, summary
from core.runs.panel_job import advised_protocol
from core.subjects.choice import chosen_subject


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    parsers = {}
    for action in (_list, _show, _check, _import, _reword):
        name = action.__name__.lstrip("_")
        parsers[name] = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        parsers[name].set_defaults(action=action)
    for name in ("show", "check", "import"):
        add_protocol_arguments(parsers[name])
    parsers["show"].add_argument("--json", action="store_true", help="print the protocol itself")
    parsers["import"].add_argument("--out", metavar="FILE.json", type=Path, help="default: the panel's id, with .json")
    add = parsers["reword"].add_argument
    add("file", metavar="FILE.csv", type=Path)
    add("--type", choices=REWORDING_TYPES, default="wording", help="wording (the default) needs --model")
    add("--out", metavar="NEW.csv", type=Path, help="default: FILE-reworded.csv")
    add_column_argument(add_table_arguments(parsers["reword"]))
    add_model_arguments(parsers["reword"], with_fake=False)
    add_limit_arguments(parsers["reword"])


def execute(args: Namespace) -> int:
    code: int = args.action(args)
    return code


def _options(args: Namespace) -> PanelOptions:
    if len(args.template or ()) > 1:
        raise UserError("This command takes one --template.")
    return panel_options(args)


def _list(args: Namespace) -> int:
    """Name the bundled protocols."""
    say(listing(map(load_bundled, [*bundled_ids(), PRACTICE_ID])))
    return DONE


def _show(args: Namespace) -> int:
    """Print a panel's settings, prompt and scenarios."""
    protocol = advised_protocol(args.protocol, _options(args))
    say(json_text(protocol).rstrip() if args.json else panel_text(protocol))
    return DONE


def _check(args: Namespace) -> int:
    """List every fault, by row and column. Exit 1 if there is one."""
    protocol, faults = (_checked_table if is_table(args.protocol, args.encoding) else _checked_protocol)(args)
    if faults or protocol is None:
        say("\n".join([f"{args.protocol} has {counted(len(faults), 'fault')}:", *faults]))
        return CHECK_FAILED
    say(f"{summary(protocol)}\nNo faults. No check can tell whether a rewording keeps the meaning, so read them.")
    return DONE


def _checked_table(args: Namespace) -> tuple[Protocol, list[str]]:
    given = _options(args)
    sheet = sheet_of(args.protocol, given.columns, given.encoding)
    found = draft(sheet, Path(args.protocol).stem, given, sheet.table.rows)
    for line in found.notes:
        note(line)
    if unused := [name for place, name in enumerate(sheet.table.headings) if name and place not in found.places]:
        note(f"Columns that are not read: {excerpt(', '.join(unused), 300)}")
    faults = sorted([*found.faults, *conformance.rewording_faults(sheet, found.protocol["options"])])
    return found.protocol, [f"  {fault}" for fault in faults]


def _checked_protocol(args: Namespace) -> tuple[Protocol | None, list[str]]:
    path = Path(args.protocol)
    value = read_json(path) if path.suffix else None
    if isinstance(value, dict) and (faults := protocol_faults(value)):
        return None, [*map(fault_line, faults)]
    protocol = advised_protocol(args.protocol, _options(args))
    return protocol, [*map(fault_line, conformance.faults(protocol))]


def _import(args: Namespace) -> int:
    """Freeze a panel and its settings into a hashed protocol."""
    protocol = advised_protocol(args.protocol, _options(args))
    out, text = args.out or Path(f"{protocol['protocol_id']}.json"), json_text(protocol)
    if out.suffix.lower() != ".json":
        raise UserError(f"--out must name a .json file, and {out} is not one.")
    write_output(out, text, copy_of(text))
    say(summary(protocol))
    note(f"Wrote {out}. Measure a model on it with: llm-archive run {out} --model M")
    return DONE


def _reword(args: Namespace) -> int:
    """Fill in the blank rewordings, by a rule or with a model, in a new CSV to review."""
    out = args.out or Path(f"{args.file.stem}-reworded.csv")
    if out.suffix.lower() in (".json", ".jsonl", ".ndjson", ".xlsx"):
        raise UserError(f"The rewordings are written as CSV, so --out cannot be a {out.suffix} file.")
    if (args.type == "wording") != bool(args.model or args.provider or args.base_url):
        raise UserError("Give either --model, for paraphrases, or --type order, anchoring or default, for a rule.")
    sheet = sheet_of(args.file, columns_from(args), args.encoding)
    sheet.table.refuse(sorted(row_faults(sheet)))
    for line in sheet.table.without_blanks(sheet.places_of("original"))[1]:
        note(line)
    if args.type == "wording":
        review = _paraphrase(args, sheet, out)
    else:
        review = _review(args, sheet, "rule")
        review.apply_rule()
        _save(review, out, copy_of(review.csv()))
    return DONE if review.made else CHECK_FAILED


def _review(args: Namespace, sheet: Sheet, author: str) -> Review:
    options = checked_options(args.options, (sheet.cell(row, "label") for row in sheet.table.rows))
    review = Review(sheet, options, args.type, author)
    if not review.due:
        raise UserError(f"Every row of {args.file} has a rewording already. Clear those that you want replaced.")
    return review


def _paraphrase(args: Namespace, sheet: Sheet, out: Path) -> Review:
    subject = chosen_subject(subject_choice(args))
    review = _review(args, sheet, f"model-written: {subject.name}")
    work = Paraphrases(review, out)
    unfinished = Kind("unfinished output of this command, so it may hold your review", work.wrote)
    check_output(out, unfinished)
    try:
        carry_out(work, subject, Terms(limits(vars(args), subject), Budget()))
    except Stop as stop:
        raise RunIncomplete(f"{stop}\nEvery reply so far is saved. The same command asks for the rest.") from None
    finally:
        if review.made:
            work.remember_output(review.csv())
        _save(review, out, unfinished)
    work.forget()
    return review


def _save(review: Review, out: Path, kind: Kind) -> None:
    blank = sorted((number, found.note) for number, found in review.found.items() if not found.text)
    for number, reason in blank:
        say(f"row {number}: {excerpt(reason, 200)}")
    if made := review.made:
        write_output(out, review.csv(), kind)
        rest = " A run leaves out the rows that are still blank." if made < len(review.due) else ""
        say(f"Reworded {made:,} of {counted(len(review.due), 'row')} in {out}. Read each before you run it.{rest}")
    elif blank:
        say("No row could be reworded, so nothing was written.")
