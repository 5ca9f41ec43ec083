"""The scan beside other scanners, with the same functions and texts, under Python 3.12."""

import json
from pathlib import Path

from tests.benchmark.harness import HERE, once, pinned, row, side_by_side, write_cases
from tests.benchmark.subjects import KNOWN
from tests.run import environment, pythons

PEERS = {"Giskard": "giskard", "LangTest": "langtest"}
OWN_SCANS, PEER_SCANS = 100, 10  # behind a rate; the peers are too slow for more


def false_alarms(_):
    own, figure = _findings("noisy", bool, PEERS | {"Probatio": "probatio"})
    row("False alarms: no edit matters, and one answer in ten is random; 300 cases", figure, "≤ 5%", own <= 5)


def planted_fault(_):
    own, figure = _findings("faulty", _names_typos, PEERS)  # Probatio makes no typos
    row("Finding that 10% of the texts with a typo flip; 300 cases", figure, "≥ 95%", own >= 95)


def scanner_costs(_):
    python, peers = _prepared(PEERS)
    file = write_cases("cases.csv", 1000)
    command = python, "-m", "core", "scan", file, "--function", f"{HERE / 'subjects.py'}:flawless", "--out", "runs"
    tools = {"`core.scan`": (python, "ours"), **peers}
    by_command, *others = side_by_side(command, *(_command(*tool, "flawless", file) for tool in tools.values()))
    costs = {"`scan --function`": by_command} | dict(zip(tools, others, strict=True))
    calls = {name: _found(tool)[0]["calls"] for name, (_, tool) in tools.items()}
    calls["`scan --function`"] = json.loads(min(Path("runs").glob("*/measurement.json")).read_text())["calls"]
    for name, cost in costs.items():
        each = f"{calls[name]:,} calls: {1000 * cost.seconds / calls[name]:.2f} ms a call"
        row(f"1,000 cases, with an instant function: {name}", f"{cost}, for {each}")


def scanner_calls(_):
    python, peers = _prepared(PEERS)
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


def _findings(subject, is_finding, tools):
    """Return the percentage of our scans that have a finding, and the figures of all tools as text."""
    python, peers = _prepared(tools)
    files = [write_cases(f"cases-{seed}.csv", 300, seed) for seed in range(OWN_SCANS)]
    own = _hits(is_finding, python, "ours", subject, *files)
    theirs = (
        f"{name}: {_hits(is_finding, *peer, subject, *files[:PEER_SCANS])} of {PEER_SCANS}"
        for name, peer in peers.items()
    )
    return 100 * own / OWN_SCANS, f"{own} of {OWN_SCANS} scans; {'; '.join(theirs)}"


def _prepared(tools):
    """Write the largest file of cases. Return our interpreter, and each peer's with its tool, by name and version."""
    KNOWN.write_text(Path(write_cases("many.csv", 3000)).read_text())
    python = pythons()[3, 12]
    return python, {
        f"{name} {pinned(tool)}": (environment(tool, python, [f"requirements-{tool}.txt"]), tool)
        for name, tool in tools.items()
    }


def _names_typos(kinds):
    return any("typo" in kind for kind in kinds)


def _hits(counts, *command):
    return sum(counts(scan["found"]) for scan in _scans(*command))


def _command(python, tool, subject, *files):
    return python, "-m", "tests.benchmark.scanner", tool, subject, *files


def _scans(python, tool, *arguments):
    once(*_command(python, tool, *arguments))
    return _found(tool)


def _found(tool):
    return [json.loads(line) for line in Path(f"found-{tool}.jsonl").read_text().splitlines()]
