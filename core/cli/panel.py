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

from core.cli.arguments import add_limit_arguments, add_model_arguments, limits, model_options
from core.cli.protocol_arguments import add_protocol_arguments, add_sheet_arguments, panel_options, protocol_from
from core.collect.collector import Stop
from core.common.errors import CHECK_FAILED, DONE, RunIncomplete, UserError
from core.common.files import read_json, write_file
from core.common.outputs import copy_of, write_output
from core.common.terminal import counted, excerpt, note, say
from core.measure import invariants
from core.measure.schema import REWORDING_TYPES
from core.panels import conformance, spreadsheet
from core.panels.build import fault_line, protocol_text
from core.panels.bundled import PRACTICE_ID, bundled_ids, load_bundled
from core.panels.reword import Review
from core.panels.sheet import read_sheet
from core.reports.panel import listing, panel_text, summary
from core.subjects.providers import connect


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
    add_sheet_arguments(parsers["reword"])
    add_model_arguments(parsers["reword"], with_fake=False)
    add_limit_arguments(parsers["reword"])


def execute(args: Namespace) -> int:
    code: int = args.action(args)
    return code


def _list(args: Namespace) -> int:
    """Name the bundled protocols."""
    say(listing(map(load_bundled, [*bundled_ids(), PRACTICE_ID])))
    return DONE


def _show(args: Namespace) -> int:
    """Print a panel's settings, prompt and scenarios."""
    protocol = protocol_from(args)
    say(protocol_text(protocol).rstrip() if args.json else panel_text(protocol))
    return DONE


def _check(args: Namespace) -> int:
    """List every fault, by row and column. Exit 1 if there is one."""
    path, given = Path(args.protocol), panel_options(args)
    if spreadsheet.is_spreadsheet(args.protocol):
        sheet = read_sheet(path, given.columns or {})
        protocol = spreadsheet.draft(sheet, path.stem, given)
        found = [*spreadsheet.cell_faults(sheet, protocol), *spreadsheet.rewording_faults(sheet, protocol)]
        faults = [f"  {fault}" for fault in sorted(found)]
        if unused := [name for at, name in enumerate(sheet.headings) if name and at not in sheet.places.values()]:
            note(f"Columns that are not read: {excerpt(', '.join(unused), 300)}")
    else:
        value = read_json(path) if path.suffix else None
        faults = [*map(fault_line, invariants.faults(value))] if isinstance(value, dict) else []
        if not faults:
            protocol = protocol_from(args)
            faults = [*map(fault_line, conformance.faults(protocol))]
    if faults:
        say("\n".join([f"{args.protocol} has {counted(len(faults), 'fault')}:", *faults]))
        return CHECK_FAILED
    say(f"{summary(protocol)}\nNo faults. No check can tell whether a rewording keeps the meaning, so read them.")
    return DONE


def _import(args: Namespace) -> int:
    """Freeze a panel and its settings into a hashed protocol."""
    protocol = protocol_from(args)
    out, text = args.out or Path(f"{protocol['protocol_id']}.json"), protocol_text(protocol)
    if out.suffix.lower() != ".json":
        raise UserError(f"--out must name a .json file, and {out} is not one.")
    write_output(out, text, copy_of(text))
    say(summary(protocol))
    note(f"Wrote {out}. Measure a model on it with: llm-archive run {out} --model M")
    return DONE


def _reword(args: Namespace) -> int:
    """Fill in the blank rewordings, by a rule or with a model, in a new CSV to review."""
    options, out = spreadsheet.checked_options(args.options), args.out or Path(f"{args.file.stem}-reworded.csv")
    if (args.type == "wording") != bool(args.model or args.provider or args.base_url):
        raise UserError("Give either --model, for paraphrases, or --type order, anchoring or default, for a rule.")
    if out.exists():
        raise UserError(f"{out} exists, and may hold your review. Reword that file to go on, or choose another --out.")
    sheet = read_sheet(args.file, panel_options(args).columns or {})
    spreadsheet.refuse(sheet, spreadsheet.original_faults(sheet))
    subject = connect(model_options(args)) if args.type == "wording" else None
    review = Review(sheet, options, args.type, f"model-written: {subject.name}" if subject else "rule")
    if not review.due:
        raise UserError(f"Every row of {args.file} has a rewording already. Clear those that you want replaced.")
    write_file(out, "")  # before any call is paid for, see that it can be written
    out.unlink()
    try:
        if subject:
            review.by_model(subject, limits(args, subject))
        else:
            review.by_rule()
    except Stop as stop:
        if not any(found.text for found in review.found.values()):
            raise UserError(f"{stop}\nNothing was written.") from None
        raise RunIncomplete(f"{stop}\nTo go on with the rows that are still blank, reword {out}.") from None
    finally:
        made = _save(review, out)
    return DONE if made else CHECK_FAILED


def _save(review: Review, out: Path) -> int:
    blank = sorted((number, found.note) for number, found in review.found.items() if not found.text)
    for number, reason in blank:
        say(f"row {number}: {excerpt(reason, 200)}")
    if made := len(review.found) - len(blank):
        text = review.csv()
        write_file(out, text if text.isascii() else f"\ufeff{text}")  # Excel needs the mark to read UTF-8
        rest = " Fill in or delete the rows that are left blank." if made < len(review.due) else ""
        say(f"Reworded {made:,} of {counted(len(review.due), 'row')} in {out}. Read each before you run it.{rest}")
    elif blank:
        say("No row could be reworded, so nothing was written.")
    return made
