"""python3 -m tests.benchmark [PART ...]. It prints a table, and needs Linux or macOS and idle cores."""

import argparse
import json
import os
import platform
import random
import shutil
import subprocess
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from core.measure import pilot
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.runs.run import read_run
from core.subjects.providers import connect
from core.subjects.subject import ModelOptions
from tests.benchmark.harness import (
    CORE,
    HERE,
    PYTHON,
    ROOT,
    calls_served,
    mock,
    model,
    once,
    peers_python,
    row,
    side_by_side,
    write_panel,
    write_replies,
)
from tests.llm_eval.largest import write_largest

PANEL = ("--options", "A,B")


def peers(_):
    for calls, latency, concurrency, times_peer, times_floor in (
        (80, 0, 8, 5, None),
        (2000, 0, 32, 3, 1.5),
        (2000, 0.1, 64, None, 1.15),
    ):
        ours = (*CORE, "run", write_panel("panel.csv", calls // 8), *PANEL, "--reps", 2)
        once(*ours, "--fake", "--out", f"plan-{calls}-{latency}")
        run = read_run(next(Path(f"plan-{calls}-{latency}").iterdir()))
        prompts = (run.prompt(trial["scenario_id"], trial["version"]) for trial in run.stored_trials())
        Path("prompts.jsonl").write_text(
            "".join(json.dumps({"prompt": text, "answer": "A"}) + "\n" for text in prompts)
        )
        with mock(latency) as port:
            own, floor, peer = side_by_side(
                (*ours, *model(port, concurrency)),
                (PYTHON, HERE / "floor.py", port, concurrency),
                (peers_python(), HERE / "peer.py", port, concurrency),
                times=9,
            )
            assert calls_served(port) == 3 * 10 * calls
        targets = [f"≥ {times_peer}× lm-eval"] * bool(times_peer) + [f"≤ {times_floor}× the floor"] * bool(times_floor)
        row(
            f"{calls:,} calls of {1000 * latency:g} ms, {concurrency} at once",
            f"{own:.2f} s: {peer / own:.1f}× as fast as lm-eval ({peer:.2f} s), "
            f"{own / floor:.2f}× the floor ({floor:.2f} s)",
            ", ".join(targets),
            peer / own >= (times_peer or 0) and own / floor <= (times_floor or 1000),
        )


def statistics(_):
    printed = subprocess.check_output([peers_python(), "-m", "tests.benchmark.in_process"], cwd=ROOT)
    own, scipy, lanes, plain, tuned = (1000 * float(seconds) for seconds in printed.split())
    row(
        "A method 3 measurement, n = 120",
        f"{own:.0f} ms: {scipy / own:.1f}× as fast as SciPy ({scipy:.0f} ms)",
        "≥ 2×",
        scipy >= 2 * own,
    )
    for kind, single in (("as SPEC.md words it", plain), ("inlined and in integers", tuned)):
        figure = f"{lanes:.0f} ms: {single / lanes:.1f}× as fast as one draw at a time, {kind} ({single:,.0f} ms)"
        row("Interval and floor of methods 1 and 2, n = 120", figure, "≥ 3×", single >= 3 * lanes)


def scale(_):
    def costs(trials, reps, port):
        out = Path(f"runs-{trials}-{reps}")
        run = (
            *CORE,
            "run",
            write_panel("panel.csv", trials // 4 // reps),
            *PANEL,
            "--reps",
            reps,
            *model(port),
            "--out",
            out,
        )
        found = {"`run`": once(*run)}
        once(*run, "--max-calls", trials - 8, codes=(3,))
        found["Resuming"] = once(*run)
        first, second = sorted(out.iterdir())
        readers = {
            "score": (first / "trials.jsonl",),
            "audit": (first,),
            "report": (first, "--html", "page.html", "--csv", "rows.csv"),
            "compare": (first, second),
            "panel check": ("panel.csv", *PANEL),
        }
        for name, arguments in readers.items() if reps == 2 else ():
            # If the mock's run is invalid, `compare` does all its work and exits 2.
            found[f"`{name}`"] = once(*CORE, *name.split(), *arguments, codes=(0, 2) if name == "compare" else (0,))
        return found

    for reps in (20, 2):
        with mock() as port:
            small, large = costs(10_000, reps, port), costs(100_000, reps, port)
        for name, (seconds, megabytes) in large.items():
            growth, most = seconds / small[name].seconds, 150 if name == "`run`" else None
            row(
                f"{name}, 100,000 trials of {25_000 // reps:,} scenarios",
                f"{seconds:.1f} s and {megabytes:.0f} MB: {growth:.1f}× its time at a tenth of that",
                "≤ 12×" + ", under 150 MB" * bool(most),
                growth <= 12 and megabytes < (most or 1e9),
            )


def start(_):
    own, bare = side_by_side((*CORE, "--help"), (PYTHON, "-c", "pass"), times=21)
    row(
        "`--help`",
        f"{1000 * own:.0f} ms: {own / bare:.1f}× a bare interpreter ({1000 * bare:.0f} ms)",
        "≤ 3×",
        own <= 3 * bare,
    )


def unusual(_):
    twenty = [f"option{number}" for number in range(20)]
    for name, (scenarios, reps, options, longest) in {
        "20 options, 15 scenarios × 8": (15, 8, twenty, None),
        "5 scenarios × 500": (5, 500, ["A", "B"], None),
        "25,000 scenarios × 1": (25_000, 1, ["A", "B"], None),
        "25,000 scenarios × 1, 20 options": (25_000, 1, twenty, None),
        "a reply of 1 MB": (15, 2, ["A", "B"], "It depends.\n" * 85_000 + "DECISION: A"),
        "a 1 MB line of marks": (15, 2, ["A", "B"], "*#>(-" * 200_000),
        "a 1 MB line of spaces": (15, 2, ["A", "B"], "DECISION:" + " " * 1_000_000 + "?"),
    }.items():
        file = write_replies("replies.jsonl", scenarios, reps, options, longest)
        row(f"`score`: {name}", f"{once(*CORE, 'score', file, '--options', ','.join(options)).seconds:.2f} s")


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
    protocol, client = load_bundled(PRACTICE_ID), connect(ModelOptions(model=args.ollama)).client
    texts = {scenario["id"]: scenario["versions"] for scenario in protocol["scenarios"]}
    (planned,) = pilot.plan(protocol, "2030-01-01", args.ollama)
    seconds = []
    for order in (planned, random.Random(0).sample(planned, len(planned))):
        client.complete("Say hello.", None)  # loads the model, and empties its prompt cache
        began = time.perf_counter()
        for meta in order:
            client.complete(pilot.prompt(protocol, texts[meta.scenario_id][meta.version]), meta)
        seconds.append(time.perf_counter() - began)
    own, shuffled = seconds
    figure = f"{own:.0f} s: {shuffled / own:.2f}× as fast as one full shuffle ({shuffled:.0f} s)"
    row(f"The practice panel on Ollama, {args.ollama}", figure, "≥ 1.3×", shuffled >= 1.3 * own)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, statistics, scale, start, unusual, commands, ollama)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    parser.add_argument("--ollama", metavar="MODEL", help="also time the trial order on this model, at $OLLAMA_HOST")
    arguments = parser.parse_args()
    venv.create(PYTHON.parents[1], clear=True, symlinks=True)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Result | Target |\n|---|---|---|")
    for name in arguments.parts or [name for name in parts if name != "ollama" or arguments.ollama]:
        with TemporaryDirectory() as scratch:
            os.chdir(scratch)
            parts[name](arguments)
            os.chdir(ROOT)
