"""Inputs, servers and the timing of whole processes."""

import csv
import json
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from tests.run import ROOT, environment

HERE = Path(__file__).parent
PYTHON = ROOT / ".venv-bare/bin/python"  # with no packages, whose start-up hooks would flatter every ratio
CORE = (PYTHON, "-m", "core")
WORDS = ("order", "refund", "parcel", "late", "broken", "invoice", "week", "store", "card", "asked", "twice")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def once(*command, codes=(0,)):
    variables = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    with open("output.txt", "w+b") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{command} exited {process.returncode}:\n{Path('output.txt').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(*commands, times=3):
    """The median seconds of each. They take turns, after one round to warm the caches."""
    rounds = [[once(*command).seconds for command in commands] for _ in range(times + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def peers_python():
    return environment("benchmark", sys.executable, ["requirements-benchmark.txt"])


@contextmanager
def mock(latency=0):
    with subprocess.Popen([sys.executable, HERE / "mock.py", str(latency)], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


def calls_served(port):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/calls")
    return json.load(connection.getresponse())["calls"]


def model(port, concurrency=32):
    return "--openai", "--model", "mock", "--base-url", f"http://127.0.0.1:{port}/v1", "--concurrency", concurrency


def write_panel(name, scenarios, options=("A", "B")):
    """Synthetic rows that make prompts of about 600 characters."""
    rng = random.Random(scenarios)
    with open(name, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["original", "reworded", "control", "control_answer"])
        for number in range(scenarios):
            texts = [f"Case {number}. {' '.join(rng.choices(WORDS, k=110))}"[:530].strip() for _ in range(3)]
            rows.writerow([*texts, options[number % len(options)]])
    return name


def write_replies(name, scenarios, reps, options, longest=None):
    """Synthetic replies from a noisy model. The first may be replaced."""
    rng = random.Random(0)
    with open(name, "w") as file:
        for scenario in range(scenarios):
            weights = [rng.random() ** 3 for _ in options]
            for version in ("A", "A_prime", "B", "C"):
                for option in rng.choices(options, weights, k=reps):
                    text, longest = longest or f"DECISION: {option}", None
                    print(json.dumps({"scenario_id": scenario, "version": version, "response_text": text}), file=file)
    return name


def row(work, figure, target="", is_met=None):
    print(f"| {work} | {figure} | {target}{'' if is_met in (None, True) else ' **(missed)**'} |", flush=True)
