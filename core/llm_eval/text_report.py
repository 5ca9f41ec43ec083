"""The report for a terminal. Long lists are cut, since the HTML and JSON reports hold everything."""

import textwrap
from collections.abc import Iterable, Iterator

from core.common.terminal import counted, excerpt, printable
from core.llm_eval import wording
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import Report, Result
from core.reports.draw.text import aligned

WIDTH = 110
LISTED = 12


def text_report(report: Report) -> str:
    results = report["configurations"]
    blocks = [
        _wrapped([wording.headline(report), *wording.cautions(report)]),
        aligned([wording.SUMMARY_HEADINGS, *map(wording.summary, results)], "<", ""),
        *(block for result in results for block in _configuration(result, report["policy"])),
    ]
    if pairs := report.get("comparisons"):
        shown = sorted(pairs, key=lambda pair: not pair["distinguishable"])[:LISTED]
        rows = aligned([wording.PAIR_HEADINGS, *map(wording.pair, shown)], "<")
        blocks.append(["Pairs", *_wrapped([wording.PAIR_METHOD], "  "), *rows, *_rest(len(pairs), "  ")])
    blocks.append(
        ["Limits", *_wrapped([wording.AT_THRESHOLD, report["selection"]["reason"], *report["limitations"]], "  - ")]
    )
    blocks.append([line for name, fact in wording.facts(report) for line in _wrapped([fact], f"{name:<23}")])
    return printable("\n\n".join("\n".join(block) for block in blocks if block)) + "\n"


def shortfalls(result: Result) -> list[str]:
    """Return lines for the failures, with expected beside actual, and the missing attempts."""
    failures = [group for group in wording.attempt_groups(result) if not group.row["accepted"]]
    failures.sort(key=lambda group: group.row["family"] != "boundaries")  # one of these fails the configuration
    lines = ["  Failures"] if failures else []
    for row, attempts in failures[:LISTED]:
        cause = row.get("schema_error") or ("" if row["schema_valid"] else ", ".join(row["reason_codes"]))
        lines.append(
            f"    {excerpt(row['case_id'])}, {counted(len(attempts), 'attempt')}{cause and ': '}{excerpt(cause, 200)}"
        )
        for path, *sides in map(wording.expected_and_actual, row.get("differences", [])):
            expected, actual = (_one_line(side) for side in sides)
            line = f"      {excerpt(path)}: expected {expected}, actual {actual}"
            lines += (
                [line]
                if len(line) <= WIDTH
                else [f"      {excerpt(path)}:", f"        expected {expected}", f"        actual   {actual}"]
            )
    lines += _rest(len(failures), "    ")
    if missing := result.get("missing_attempts"):
        lines.append("  Missing")
        lines += (
            f"    {excerpt(case['case_id'])}: {wording.attempt_numbers(case['attempts'])}" for case in missing[:LISTED]
        )
        lines += _rest(len(missing), "    ")
    return lines


def _configuration(result: Result, policy: Policy) -> Iterator[list[str]]:
    yield [f"{wording.title(result)}: {result['outcome']}", *aligned(list(wording.checks(result, policy)), "<")]
    yield _wrapped(wording.remarks(result, policy), "  ")
    if families := wording.families(result):
        yield aligned([wording.FAMILY_HEADINGS, *families], "<")
    yield shortfalls(result)


def _one_line(text: str) -> str:
    """Shorten a value to one line. Spaces are kept, since they may be the whole difference."""
    line = text.replace("\n", "\\n")
    return line if len(line) <= 2 * WIDTH else line[: 2 * WIDTH] + "..."


def _rest(count: int, indent: str) -> list[str]:
    return [f"{indent}... and {count - LISTED:,} more, in --format html or json"] if count > LISTED else []


def _wrapped(paragraphs: Iterable[str], indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(WIDTH, indent, " " * len(indent), break_long_words=False, break_on_hyphens=False)
    return [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]
