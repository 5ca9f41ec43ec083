"""Two large synthetic archives, made with no model, and what `cycle` and `render` cost on them."""

import random
import sys
from datetime import date, timedelta
from pathlib import Path

from core import __version__
from core.archive.events import OPEN_RUNS, EventLog
from core.common import clock
from core.instrument.fingerprint import PROMPTS
from core.measure.chain import text_digest
from core.operate import register
from core.operate.config import read_config
from core.operate.jobs import admission, archive_jobs
from core.panels.build import build_protocol
from core.publish.indexes import MANIFEST
from tests.benchmark.harness import CORE, WORDS, once, row
from tests.publish.archives import make_run

MODELS, YEARS = 10, 10
SUBJECT = "[subject model-{}]\nfamily = family-{}\nseries = commercial\nprice_in = 1\nprice_out = 1\n"


def write_decade(root):
    """Ten models on the sixteen bundled protocols, monthly and up to today, with a check and fingerprints each day.

    An idle cycle opens no run that has entered, so their folders are empty and the manifest is cut short.
    """
    today = date.fromisoformat(clock.today())
    start = date(today.year - YEARS, today.month, min(today.day, 28))
    log, subjects = EventLog(root), "".join(SUBJECT.format(number, number) for number in range(MODELS))
    (root / "open-lane/archive.ini").write_text(f"[archive]\nstart = {start}\nmonthly_budget = 100\n{subjects}")
    config = read_config(root)
    for protocol in config.subjects[0].protocols:
        log.append(*admission(protocol, "open", None, [], str(start)))
    for event in list(register.changes(config, [], str(start))):
        log.append(event)
    jobs = archive_jobs(config, log.events, str(start))
    due_days = {period.due for period in config.calendar.periods(str(today))}
    for day in (str(start + timedelta(days)) for days in range((today - start).days + 1)):
        checks = {"vectors": "pass", "frozen_files": "pass"}
        log.append(
            {"record_type": "instrument_check", "date": day, "passed": True, "checks": checks, "reference": None}
        )
        for subject in config.subjects:
            taken = {"answers": ["0" * 8] * len(PROMPTS), "identity": "0" * 8, "has_changed": False, "can_tell": True}
            log.append({"record_type": "fingerprint", "date": day, "subject_model_id": subject.name, "cost": 0} | taken)
        for job in jobs if day in due_days else ():
            run_id = f"{day}__{job.name}__r0"
            (root / OPEN_RUNS / run_id).mkdir(parents=True)
            run = {"run_id": run_id, "chain_head": text_digest(run_id), "records": 123, "reply_days": [day]}
            ran = {"status": "complete", "reason": None, "summary": None, "job": job.name, "due_date": day}
            log.append({"record_type": "run_closed", "date": day, "lane": "open"} | run | ran)
    log.close()
    (root / MANIFEST).write_text(f'{{"release": "{__version__}", "head": "{log.events[-1]["record_sha256"]}"}}')
    return len(log.events)


def idle_cycle(_=None):
    """A cycle that finds the day's work done."""
    events = write_decade(Path("decade"))
    seconds = min(once(*CORE, "cycle", "decade").seconds for _ in range(3))
    work = f"An idle `cycle` after {YEARS} years of {MODELS} models on 16 protocols ({events:,} events)"
    row(work, f"{seconds:.2f} s", "under 2 s", seconds < 2)


def write_large_runs(out, scenarios):
    """Two runs of one open protocol, a month apart, with every decision reversed in the second."""
    rng = random.Random(0)

    def scenario(number):
        texts = [f"Case {number}. {' '.join(rng.choices(WORDS, k=110))}"[:530].strip() for _ in range(3)]
        versions = {"A": texts[0], "A_prime": f"{texts[0]}.", "B": texts[1], "C": texts[2]}
        return {"id": f"s{number}", "versions": versions, "control_answer": "AB"[number % 2]}

    panel = build_protocol("large", [*map(scenario, range(scenarios))], ["A", "B"], template="{scenario}", reps=1)
    for month in (1, 2):
        make_run(out, panel | {"lane": "open"}, day=f"2031-0{month}-01", flips=scenarios // 10, offset=month - 1)


def large_render(_=None, scenarios=25_000):
    """Entering two large runs, comparing them, and writing every file."""
    # In a process of its own, since a child's peak memory counts that of its parent at the fork.
    once(sys.executable, "-m", "tests.benchmark.archive", "runs", scenarios)
    seconds, megabytes = once(*CORE, "render", "runs", "--out", "large")
    work = f"`render` of two open runs of {scenarios:,} scenarios"
    row(work, f"{seconds:.1f} s and {megabytes:.0f} MB", "under 250 MB", megabytes < 250)


if __name__ == "__main__":
    write_large_runs(Path(sys.argv[1]), int(sys.argv[2]))
