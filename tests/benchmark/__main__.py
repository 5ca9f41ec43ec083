"""python3 -m tests.benchmark [PART ...]. It prints a table, and needs Linux or macOS and idle cores."""

import argparse
import json
import multiprocessing
import os
import platform
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from core.measure.client import Meta
from core.methods.messages import Request
from core.methods.registry import method_of
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.runs.run import only_run
from core.subjects.providers import connect
from core.subjects.subject import ModelOptions
from tests.benchmark.archive import idle_cycle, large_render
from tests.benchmark.harness import (
    CORE,
    HERE,
    PANEL,
    PYTHON,
    ROOT,
    calls_served,
    install,
    mock,
    model,
    once,
    peers_python,
    pinned,
    row,
    side_by_side,
    write_cases,
    write_panel,
)
from tests.benchmark.large import large_runs, large_scans, largest, python_calls, unusual
from tests.benchmark.optimisers import optimisers
from tests.benchmark.scanners import false_alarms, planted_fault, scanner_calls, scanner_costs
from tests.benchmark.shapes import shapes
from tests.llm_eval.largest import write_largest

WORD = "colleague"  # by which the mock answers a scan, so that a typo in it is a flip


def peers(_):
    for command, calls, latency, concurrency, times_peer, times_floor in (
        ("run", 80, 0, 8, 5, None),
        ("run", 2000, 0, 32, 3, 1.5),
        ("scan", 2000, 0, 32, 3, 1.5),
        ("run", 2000, 0.1, 64, None, 1.15),
    ):
        if command == "run":
            ours, word = (*CORE, "run", write_panel("panel.csv", calls // 8), *PANEL, "--reps", 2), ""
        else:
            cases = write_cases("cases.csv", calls // 12, label=lambda text: "AB"[WORD in text], sentences=(4,))
            ours, word = (*CORE, "scan", cases), WORD
        rounds = 1 if latency else 5  # waiting varies little
        with mock(latency, word) as port:
            ours += model(port, concurrency)
            calls = _write_prompts(ours)
            own, floor, peer = (
                cost.seconds
                for cost in side_by_side(
                    ours,
                    (PYTHON, HERE / "floor.py", port, concurrency),
                    (peers_python(), HERE / "peer.py", port, concurrency),
                    times=rounds,
                )
            )
            assert calls_served(port) == (1 + 3 * (rounds + 1)) * calls
        targets = times_peer and f"≥ {times_peer}× lm-eval", times_floor and f"≤ {times_floor}× the floor"
        row(
            f"`{command}`: {calls:,} calls of {1000 * latency:g} ms, {concurrency} at once",
            f"{own:.2f} s: {peer / own:.1f}× as fast as lm-eval {pinned('benchmark')} ({peer:.2f} s), "
            f"{own / floor:.2f}× the floor ({floor:.2f} s)",
            ", ".join(filter(None, targets)),
            peer / own >= (times_peer or 0) and own / floor <= (times_floor or 1000),
        )


def _write_prompts(command):
    """Write every prompt that a command asks, for the floor and the peer, and return their number."""
    with TemporaryDirectory() as out:
        once(*command, "--out", out)
        run = only_run(Path(out))
        metas = [Meta(trial["scenario_id"], trial["version"], trial["rep"]) for trial in run.stored_trials()]
    lines = (json.dumps({"prompt": run.trials.request(meta).prompt, "answer": "A"}) + "\n" for meta in metas)
    Path("prompts.jsonl").write_text("".join(lines))
    return len(metas)


def statistics(_):
    printed = subprocess.check_output([peers_python(), "-m", "tests.benchmark.in_process"], cwd=ROOT)
    own, scipy, lanes, plain = (1000 * float(seconds) for seconds in printed.split())
    row(
        "A method 3 measurement, n = 120",
        f"{own:.0f} ms: {scipy / own:.1f}× as fast as SciPy ({scipy:.0f} ms)",
        "≥ 2×",
        scipy >= 2 * own,
    )
    figure = (
        f"{lanes:.0f} ms: {plain / lanes:.1f}× as fast as one draw at a time, as SPEC.md words it ({plain:,.0f} ms)"
    )
    row("Interval and floor of methods 1 and 2, n = 120", figure)


def start(_):
    own, bare = (cost.seconds for cost in side_by_side((*CORE, "--help"), (PYTHON, "-c", "pass"), times=21))
    row(
        "`--help`",
        f"{1000 * own:.0f} ms: {own / bare:.1f}× a bare interpreter ({1000 * bare:.0f} ms)",
        "≤ 3×",
        own <= 3 * bare,
    )
    (cost,) = side_by_side((*CORE, "scan", write_cases("cases.csv", 10), "--fake"), times=9)
    row("`scan --fake` of 10 cases", cost)


def commands(_):
    shutil.copytree(ROOT / "open-lane", "archive/open-lane")
    small, large = (write_largest(Path(str(factor)), factor) for factor in (0.1, 1))
    with mock() as port:
        once(*CORE, "run", "sunk_cost_fallacy__order__v101", *model(port), "--out", "outside")
        for name, arguments in {
            "`sample --fake`": ("sample", "--fake"),
            "`spot-check`, no latency": ("spot-check", *model(port)[:-2]),
            "`verify`": ("verify",),
            "`render` of this archive": ("render", "--out", "archive"),
            "`audit` of this archive": ("audit", "archive"),
            "`status` of this archive": ("status", "archive"),
            "`submit`": ("submit", next(Path("outside").iterdir()), "--out", "point.jsonl"),
            "`accept`": ("accept", "point.jsonl", "--archive", "archive"),
            "`eval evaluate`, a tenth of the largest run": ("eval", "evaluate", small[1], "--benchmark", small[0]),
            "`eval evaluate`, the largest run (20 MB)": ("eval", "evaluate", large[1], "--benchmark", large[0]),
        }.items():
            row(name, f"{once(*CORE, *arguments).seconds:.2f} s")
        Path("cycle.ini").write_text(
            f"[archive]\nstart = {time.strftime('%Y-%m-%d', time.gmtime())}\n[subject mock]\nprovider = openai\n"
            f"base_url = http://127.0.0.1:{port}\nfamily = mock\nseries = open_weights\n"
        )
        once(*CORE, "archive", "admit", "bundled", "--lane", "open", "--archive", "cycled")
        for name in ("`cycle` of 16 jobs, no latency", "`cycle` with nothing left to do"):
            row(name, f"{once(*CORE, 'cycle', 'cycled', '--config', 'cycle.ini').seconds:.2f} s")


def ollama(args):
    protocol, subject = load_bundled(PRACTICE_ID), connect(ModelOptions(model=args.ollama))
    trials = method_of(protocol).start(protocol, "2030-01-01", args.ollama)
    planned = trials.next_round()
    subject.prepare()
    seconds = []
    for order in (planned, random.Random(0).sample(planned, len(planned))):
        subject.ask(Request("Say hello."), planned[0])  # loads the model, and empties its prompt cache
        began = time.perf_counter()
        for meta in order:
            subject.ask(trials.request(meta), meta)
        seconds.append(time.perf_counter() - began)
    own, shuffled = seconds
    figure = f"{own:.0f} s: {shuffled / own:.2f}× as fast as one full shuffle ({shuffled:.0f} s)"
    row(f"The practice panel on Ollama, {args.ollama}", figure, "≥ 1.3×", shuffled >= 1.3 * own)


def _in_scratch(part, args):
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        part(args)


if __name__ == "__main__":
    usual = (peers, scanner_costs, false_alarms, shapes, start, largest)
    findings = (planted_fault, scanner_calls, optimisers)
    others = (large_runs, large_scans, idle_cycle, large_render, statistics, unusual, python_calls, commands, ollama)
    parts = {part.__name__: part for part in (*usual, *findings, *others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)} (default: the first six)")
    parser.add_argument("--ollama", metavar="MODEL", help="the model of the part `ollama`, at $OLLAMA_HOST")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    if "ollama" in arguments.parts and not arguments.ollama:
        parser.error("the part `ollama` needs --ollama MODEL")
    install()
    failed = []
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Result | Target |\n|---|---|---|", flush=True)
    for name in arguments.parts or [part.__name__ for part in usual]:
        # Each in a process of its own, since a child's peak memory counts that of its parent at the fork.
        process = multiprocessing.get_context("fork").Process(target=_in_scratch, args=(parts[name], arguments))
        process.start()
        process.join()
        if process.exitcode:
            failed.append(name)
    sys.exit(f"These parts failed: {', '.join(failed)}." if failed else 0)
