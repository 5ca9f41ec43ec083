"""Two large synthetic archives, made with no model, and what `cycle` and `render` cost on them."""

import os
import random
import sys
from datetime import date, timedelta
from pathlib import Path

from core.archive.contents import Archive
from core.archive.events import OPEN_RUNS, EventLog
from core.common import clock
from core.common.files import json_text, write_file
from core.instrument import instrument
from core.operate import probes, register
from core.operate.config import CONFIG, read_config
from core.operate.jobs import admission, archive_jobs
from core.panels.build import build_protocol, fixed_stages
from core.publish.indexes import MANIFEST, manifest
from core.runs.run import LEDGER
from tests.benchmark.harness import CORE, WORDS, mock, once, row
from tests.publish.archives import make_run

MODELS, YEARS = 10, 10
SUBJECT = "[subject model-{0}]\nfamily = family-{0}\nseries = commercial\nprice_in = 1\nprice_out = 1\n"


def write_decade(root, port):
    """Ten models on the sixteen bundled protocols, monthly and up to yesterday, with a check and fingerprints each day.

    Every run's ledger is a link to one real one, and of the rendered files there is only the manifest.
    """
    today = date.fromisoformat(clock.today())
    start = date(today.year - YEARS, today.month, min(today.day, 28)) - timedelta(10)
    server = f"provider = openai\nbase_url = http://127.0.0.1:{port}/v1\n"
    log, subjects = EventLog(root), "".join(SUBJECT.format(number) + server for number in range(MODELS))
    (root / CONFIG).write_text(f"[archive]\nstart = {start}\nmonthly_budget = 100\n{subjects}")
    config, run = read_config(root), make_run(root.with_name("one-run"))
    admitted = [admission(protocol, "open", None, [], str(start))[0] for protocol in config.subjects[0].protocols]
    for event in (*admitted, *register.changes(config, [], str(start))):
        log.append(event)
    jobs, check = archive_jobs(config, log.events, str(start)), instrument.check(str(start), [], None)
    fingerprints = [probes.take_fingerprint(subject, [], str(start), 1, print) for subject in config.subjects]
    due_days = {period.due for period in config.calendar.periods(str(today))}
    for day in (str(start + timedelta(days)) for days in range((today - start).days)):
        for event in (check, *(each | {"can_tell": True} for each in fingerprints)):
            log.append(event | {"date": day})
        for job in jobs if day in due_days else ():
            (folder := root / OPEN_RUNS / f"{day}__{job.name}__r0").mkdir(parents=True)
            os.link(run.folder / LEDGER, folder / LEDGER)
            named = {"run_id": folder.name, "chain_head": run.head, "records": run.records, "reply_days": [day]}
            ran = {"status": "complete", "reason": None, "summary": None, "job": job.name, "due_date": day}
            log.append({"record_type": "run_closed", "date": day, "lane": "open"} | named | ran)
    log.close()
    write_file(root / MANIFEST, json_text(manifest(Archive(log.events, [], [], 0, [], [], []), {})))
    return len(log.events)


def idle_cycle(_=None):
    """The first cycle of a day on which nothing is due, and the later ones, which find nothing to do."""
    with mock() as port:
        events = write_decade(Path("decade"), port)
        first, *later = (once(*CORE, "cycle", "decade").seconds for _ in range(4))
    decade = f"{YEARS} years of {MODELS} models on 16 protocols ({events:,} events)"
    row(f"An idle `cycle` after {decade}", f"{min(later):.2f} s", "under 2 s", min(later) < 2)
    row("The day's first, which checks the instrument, audits three runs and takes fingerprints", f"{first:.2f} s")


def write_large_runs(out, scenarios):
    """Two runs of one open protocol, a month apart, with every decision reversed in the second."""
    rng = random.Random(0)

    def scenario(number):
        texts = [f"Case {number}. {' '.join(rng.choices(WORDS, k=110))}"[:530].strip() for _ in range(3)]
        versions = {"A": texts[0], "A_prime": f"{texts[0]}.", "B": texts[1], "C": texts[2]}
        return {"id": f"s{number}", "versions": versions, "control_answer": "AB"[number % 2]}

    panel = build_protocol(
        "large", [*map(scenario, range(scenarios))], ["A", "B"], template="{scenario}", stages=fixed_stages(1)
    )
    for month in (1, 2):
        make_run(out, panel | {"lane": "open"}, day=f"2031-0{month}-01", flips=scenarios // 10, offset=month - 1)


def large_render(_=None, scenarios=25_000):
    """Entering large runs into a new archive, and writing every file."""
    # In a process of its own, since a child's peak memory counts that of its parent at the fork.
    once(sys.executable, "-m", "tests.benchmark.archive", "runs", scenarios)
    sources = {"one open run": min(Path("runs").glob("*__r0")), "two open runs": "runs"}
    for name, runs in sources.items():
        seconds, megabytes = once(*CORE, "render", runs, "--out", name)
        work = f"`render` of {name} of {scenarios:,} scenarios"
        row(work, f"{seconds:.1f} s and {megabytes:.0f} MB", "under 250 MB", megabytes < 250)


if __name__ == "__main__":
    write_large_runs(Path(sys.argv[1]), int(sys.argv[2]))
