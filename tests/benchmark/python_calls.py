"""Time each Python call on panel.csv and cases.csv, of 1,000 rows each, and write the seconds to times.json."""

import json
import time
from pathlib import Path

import core
from tests.benchmark.subjects import faulty, flawless

TIMES = {}


def timed(name, function, *arguments, **settings):
    start = time.perf_counter()
    result = function(*arguments, **settings)
    TIMES[name] = time.perf_counter() - start
    return result


def choose(prompt):
    return "AB"[len(prompt) % 2]


if __name__ == "__main__":
    load_panel = timed("`from core import load_panel`", getattr, core, "load_panel")
    panel = timed("`load_panel`, 1,000 scenarios", load_panel, "panel.csv", ["A", "B"], reps=2)
    run = timed("`run_panel`, its 8,000 calls", core.run_panel, panel, choose)
    timed("`compare_results` of two such runs", core.compare_results, run, core.run_panel(panel, choose))
    scan = timed("`scan`, 1,000 cases", core.scan, "cases.csv", faulty)
    timed("`load_result` of that scan", core.load_result, scan.folder)
    timed("Its `write_html`", scan.write_html, "page.html")
    timed("`compare_results` of two such scans", core.compare_results, scan, core.scan("cases.csv", flawless))
    Path("times.json").write_text(json.dumps(TIMES))
