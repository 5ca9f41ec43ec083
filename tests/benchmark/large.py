"""Large and unusual inputs, for the commands and for the Python calls."""

import json
from pathlib import Path
from zlib import crc32

from tests.benchmark.harness import (
    CORE,
    HERE,
    PANEL,
    PYTHON,
    mock,
    model,
    once,
    row,
    write_cases,
    write_panel,
    write_replies,
)
from tests.benchmark.subjects import KNOWN

MOST_MEGABYTES = 150
FAULTY = ("--function", f"{HERE / 'subjects.py'}:faulty")


def largest(_):
    """The rows of `large_runs` and `large_scans` that have a target of their own, at the large size only."""
    size = "100,000 trials of 12,500 scenarios"
    panel = write_panel("panel.csv", 12_500)
    with mock() as port:
        cost = once(*CORE, "run", panel, *PANEL, "--reps", 2, *model(port), "--out", "runs")
    _memory_row(f"`run`, {size}", cost)
    (run,) = Path("runs").glob("*__r0")
    cost = once(*CORE, "report", run, "--html", "page.html", "--csv", "rows.csv")
    row(f"`report --html --csv`, {size}", cost, "≤ 8 s", cost.seconds <= 8)
    replies = write_replies("replies.jsonl", 12_500, 2, ["A", "B"])
    row(f"`score`, {size}", once(*CORE, "score", replies))
    KNOWN.write_text(Path(write_cases("cases.csv", 10_300)).read_text())
    costs = [once(*CORE, "scan", "cases.csv", *FAULTY, "--out", "scans", "--seed", seed) for seed in (0, 1)]
    _memory_row("`scan`, 10,300 cases", costs[0])
    _memory_row("`compare` of two such scans, with different edits", once(*CORE, "compare", "scans"))


def _memory_row(work, cost):
    row(work, cost, f"under {MOST_MEGABYTES} MB", cost.megabytes < MOST_MEGABYTES)


def large_runs(_):
    def costs(trials, port):
        out = Path(f"runs-{trials}")
        run = (*CORE, "run", write_panel("panel.csv", trials // 8), *PANEL, "--reps", 2, *model(port), "--out", out)
        found = {"`run`": once(*run)}
        once(*run, "--max-calls", trials - 8, codes=(3,))
        found["Resuming"] = once(*run)
        first, second = sorted(out.iterdir())
        return found | {
            "`report`": once(*CORE, "report", first),
            "`report --html --csv`": once(*CORE, "report", first, "--html", "page.html", "--csv", "rows.csv"),
            "`compare`": once(*CORE, "compare", first, second),
            "`score`": once(*CORE, "score", first),
            "`audit`": once(*CORE, "audit", first),
            "`panel check`": once(*CORE, "panel", "check", "panel.csv", *PANEL),
        }

    with mock() as port:
        small, large = costs(10_000, port), costs(100_000, port)
    _growth_rows("100,000 trials of 12,500 scenarios", small, large, uncapped=("`score`", "`audit`", "`panel check`"))


def large_scans(_):
    def costs(cases):
        out, file = Path(f"scans-{cases}"), write_cases("cases.csv", cases)
        KNOWN.write_text(Path(file).read_text())
        found = {"`scan`": once(*CORE, "scan", file, *FAULTY, "--out", out)}
        once(*CORE, "scan", file, *FAULTY, "--out", out, "--seed", 1)
        first, second = sorted(out.iterdir())
        found["`report --html --csv`"] = once(*CORE, "report", first, "--html", "page.html", "--csv", "rows.csv")
        found["`compare`"] = once(*CORE, "compare", first, second)
        return found, json.loads((first / "measurement.json").read_text())["calls"]

    (small, _), (large, calls) = costs(1030), costs(10_300)
    _growth_rows(f"{calls:,} calls of a scan of 10,300 cases", small, large, uncapped=("`report --html --csv`",))


def _growth_rows(size, small, large, uncapped=()):
    for name, cost in large.items():
        growth, is_capped = cost.seconds / small[name].seconds, name not in uncapped
        row(
            f"{name}, {size}",
            f"{cost}: {growth:.1f}× its time at a tenth of that",
            "≤ 12×" + f", under {MOST_MEGABYTES} MB" * is_capped,
            growth <= 12 and not (is_capped and cost.megabytes >= MOST_MEGABYTES),
        )


def unusual(_):
    twenty, many = ([f"option{number}" for number in range(size)] for size in (20, 255))
    for name, (scenarios, reps, options, longest) in {
        "20 options, 15 scenarios × 8": (15, 8, twenty, None),
        "255 options, 1,000 scenarios × 2": (1000, 2, many, None),
        "5 scenarios × 500": (5, 500, ["A", "B"], None),
        "25,000 scenarios × 1": (25_000, 1, ["A", "B"], None),
        "a reply of 1 MB": (15, 2, ["A", "B"], "It depends.\n" * 85_000 + "DECISION: A"),
        "a 1 MB line of marks": (15, 2, ["A", "B"], "*#>(-" * 200_000),
        "a 1 MB line of spaces": (15, 2, ["A", "B"], "DECISION:" + " " * 1_000_000 + "?"),
    }.items():
        file = write_replies("replies.jsonl", scenarios, reps, options, longest)
        row(f"`score`: {name}", once(*CORE, "score", file, "--options", ",".join(options)))
    for name, given in {
        "100 texts of 50,000 characters": {
            "cases": 100,
            "sentences": (485,),
            "label": lambda text: many[len(text) % 2],
        },
        "1,000 cases with 255 labels": {"cases": 1000, "label": lambda text: many[crc32(text.encode()) % 255]},
    }.items():
        file = write_cases("cases.csv", **given)
        row(f"`scan --fake --html`: {name}", once(*CORE, "scan", file, "--fake", "--html", "page.html"))
    run = (*CORE, "run", write_panel("panel.csv", 1000, many), "--options", ",".join(many), "--reps", 2, "--fake")
    row("`run --fake --html`: 1,000 scenarios with 255 options", once(*run, "--html", "page.html"))
    for command, given in (
        ("run", (write_panel("panel.csv", 300), *PANEL)),
        ("scan", (write_cases("cases.csv", 300),)),
    ):
        models = (word for number in range(12) for word in ("--model", f"model-{number}"))
        once(*CORE, command, *given, "--fake", *models, "--out", command)
        row(f"`compare` of 12 {command}s of 300 cases", once(*CORE, "compare", command))


def python_calls(_):
    KNOWN.write_text(Path(write_cases("cases.csv", 1000)).read_text())
    write_panel("panel.csv", 1000)
    once(PYTHON, "-m", "tests.benchmark.python_calls")
    for name, seconds in json.loads(Path("times.json").read_text()).items():
        row(name, f"{seconds:.2f} s")
