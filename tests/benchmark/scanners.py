"""The scan beside Giskard's robustness scan and LangTest, with the same functions and texts, under Python 3.12."""

import json
from pathlib import Path

from tests.benchmark.harness import HERE, once, row, side_by_side, write_cases
from tests.benchmark.subjects import KNOWN
from tests.run import environment, pythons

PEERS = {"Giskard": "giskard", "LangTest": "langtest"}
OWN_SCANS, PEER_SCANS = 100, 10  # behind a rate; the peers are too slow for more


def scanner_findings(_):
    python, peers = _prepared()
    files = [write_cases(f"cases-{seed}.csv", 300, seed) for seed in range(OWN_SCANS)]
    for subject, work, target, counts, is_met in (
        ("noisy", "False alarms: no edit matters, and one answer in ten is random", "≤ 5%", bool, lambda pct: pct <= 5),
        ("faulty", "Finding that 10% of the texts with a typo flip", "≥ 95%", _names_typos, lambda pct: pct >= 95),
    ):
        own = _hits(counts, python, "ours", subject, *files)
        theirs = (
            f"{name} {_hits(counts, *peers[name], subject, *files[:PEER_SCANS])} of {PEER_SCANS}" for name in peers
        )
        figure = f"{own} of {OWN_SCANS} scans; {', '.join(theirs)}"
        row(f"{work}; 300 cases", figure, target, is_met(100 * own / OWN_SCANS))


def scanner_costs(_):
    python, peers = _prepared()
    file = write_cases("cases.csv", 1000)
    own, *costs = side_by_side(
        (python, "-m", "core", "scan", file, "--function", f"{HERE / 'subjects.py'}:flawless"),
        *(_command(*peer, "flawless", file) for peer in peers.values()),
    )
    theirs = dict(zip(peers, costs, strict=True))
    times = (
        f"{cost.seconds / own.seconds:.1f}× as fast as {name} ({cost.seconds:.1f} s)" for name, cost in theirs.items()
    )
    is_met = all(cost.seconds >= 10 * own.seconds for cost in costs)
    row("1,000 cases, with an instant function", f"{own.seconds:.2f} s: {', '.join(times)}", "≥ 10× each", is_met)
    sizes = (
        f"{own.megabytes / cost.megabytes:.0%} of {name}'s ({cost.megabytes:.0f} MB)" for name, cost in theirs.items()
    )
    is_met = all(cost.megabytes >= 4 * own.megabytes for cost in costs)
    row("Peak memory there", f"{own.megabytes:.0f} MB: {', '.join(sizes)}", "≤ 25% of each", is_met)

    for subject, verdict in (("flawless", "flawless"), ("faulty", "with that fault")):
        (own,) = _scans(python, "until-decided", subject, "many.csv")
        theirs = {name: _scans(*peer, subject, "many.csv")[0] for name, peer in peers.items()}
        assert own["found"] == ["typos"] * (subject == "faulty")
        ratios = {name: scan["calls"] / own["calls"] for name, scan in theirs.items()}
        figures = (
            f"{ratios[name]:.1f}× fewer than {name} ({scan['calls']:,}, {'a' if scan['found'] else 'no'} finding)"
            for name, scan in theirs.items()
        )
        work = f"Calls to a verdict on 3,000 cases, {verdict}"
        row(work, f"{own['calls']:,}: {', '.join(figures)}", "≥ 3× fewer than each", min(ratios.values()) >= 3)


def _prepared():
    """Write the largest file of cases, and return our interpreter and each peer's, with its tool."""
    KNOWN.write_text(Path(write_cases("many.csv", 3000)).read_text())
    python = pythons()[3, 12]
    return python, {
        name: (environment(tool, python, [f"requirements-{tool}.txt"]), tool) for name, tool in PEERS.items()
    }


def _names_typos(kinds):
    return any("typo" in kind for kind in kinds)


def _hits(counts, *command):
    return sum(counts(scan["found"]) for scan in _scans(*command))


def _command(python, tool, subject, *files):
    return python, "-m", "tests.benchmark.scanner", tool, subject, *files


def _scans(*command):
    once(*_command(*command))
    return [json.loads(line) for line in Path("found.jsonl").read_text().splitlines()]
