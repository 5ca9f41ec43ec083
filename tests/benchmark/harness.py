"""Inputs, servers and the timing of whole processes."""

import compileall
import csv
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
import venv
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from tests.benchmark.subjects import BACKGROUNDS, flawless
from tests.run import ROOT, environment

HERE = Path(__file__).parent
PYTHON = ROOT / ".venv-bare/bin/python"  # with no packages, whose start-up hooks would flatter every ratio
INSTALLED = ROOT / ".venv-bare/installed"
CORE = (PYTHON, "-m", "core")
PANEL = ("--options", "A,B")
WORDS = ("order", "refund", "parcel", "late", "broken", "invoice", "week", "store", "card", "asked", "twice")
OPENINGS = [
    "Good morning.",
    "Good evening.",
    "Quick question.",
    "One more thing.",
    "Sorry to bother you.",
    "Hope you can help.",
    "This is urgent.",
    "Second attempt.",
    "No rush at all.",
    "Writing from work.",
    "Following up here.",
    "We need some help.",
]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s and {self.megabytes:.0f} MB"


def install():
    """Copy and compile the package, as pip would. In a checkout, every run would also wait for `git status`."""
    venv.create(PYTHON.parents[1], clear=True, symlinks=True)
    compileall.compile_dir(shutil.copytree(ROOT / "core", INSTALLED / "core"), quiet=1)


def once(*command, codes=(0,)):
    path = os.pathsep.join(map(str, (INSTALLED, ROOT)))
    variables = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    with open("output.txt", "w+b") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{command} exited {process.returncode}:\n{Path('output.txt').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(*commands, times=3):
    """The median Cost of each. They take turns, after one round to warm the caches."""
    rounds = [[once(*command) for command in commands] for _ in range(times + 1)]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds[1:], strict=True)]


def peers_python():
    return environment("benchmark", sys.executable, ["requirements-benchmark.txt"])


def pinned(name):
    """Return the version of the first package in a file of requirements, which is the one that gets installed."""
    return re.search(r"==(\S+)", (ROOT / f"tests/requirements-{name}.txt").read_text())[1]


@contextmanager
def mock(latency=0, word=""):
    with subprocess.Popen([sys.executable, HERE / "mock.py", str(latency), word], stdout=subprocess.PIPE) as process:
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


def write_cases(name, cases, seed=0, label=flawless, sentences=(0, 2)):
    """Distinct, model-written English texts: two openings, an example ticket, and so many sentences of background."""
    with open(ROOT / "guide/example/tickets.csv", encoding="utf-8") as file:
        tickets = [row["text"] for row in csv.DictReader(file) if re.fullmatch(r"[A-Z][a-z ,.?']{30,80}", row["text"])]
    rng, texts = random.Random(seed), {}
    while len(texts) < cases:
        background = rng.choices(BACKGROUNDS, k=rng.choice(sentences))
        text = " ".join([*rng.sample(OPENINGS, 2), rng.choice(tickets), *background])
        texts[text] = label(text)
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *texts.items()])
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
