"""An archive in a temporary folder, on a fake clock, with a scripted server as its models."""

import csv
from datetime import datetime, timezone

from core.archive.events import read_events
from core.collect.ledger import of_type
from core.common import clock
from core.common.files import json_text
from core.panels.build import build_protocol, fixed_stages
from tests.server import Raw

PRICED = "series = commercial\nprice_in = 1000\nprice_out = 0"  # the server counts 100 tokens a call: 0.1 a call


def panel(name, scenarios=4):
    texts = [f"{name} {number}" for number in range(scenarios)]
    return build_protocol(
        f"{name}__wording__v1",
        [
            {
                "id": f"s{number}",
                "versions": {"A": text, "A_prime": f"{text}.", "B": f"re {text}", "C": f"pick {answer} {text}"},
                "control_answer": answer,
            }
            for number, (text, answer) in enumerate(zip(texts, "AB" * scenarios, strict=False))
        ],
        ["A", "B"],
        template="{scenario}",
        stages=fixed_stages(1),
        lane="open",
    )


class World:
    def __init__(self, folder, monkeypatch, cli, server):
        self.root, self.cli, self.server = folder / "archive", cli, server
        self.private, self.config = folder / "archive-private", self.root / "open-lane" / "archive.ini"
        self.config.parent.mkdir(parents=True)
        self.day, self.down, self.drifted = "2030-01-01", set(), set()
        server.script = self.answer
        monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(self.day).replace(tzinfo=timezone.utc))
        # The vectors have tests of their own, and take a second a day.
        monkeypatch.setattr("core.instrument.instrument.failures", list)
        monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.0001)

    def answer(self, call):
        model = call.body["model"]
        if model in self.down:
            return Raw(503, {"error": "down"})
        if model in self.drifted:
            return "Changed.\nDECISION: B"
        return f"DECISION: {call.prompt[5] if call.prompt.startswith('pick ') else 'A'}"

    def protocol(self, name, lane=None, *flags, scenarios=4):
        path = self.root.parent / f"{name}.json"
        path.write_text(json_text(panel(name, scenarios)), encoding="utf-8")
        if lane:
            result = self.cli("archive", "admit", path, "--lane", lane, "--archive", self.root, *flags)
            assert result.code == 0, result.err
        return path

    def subject(self, name, family="line", keys="series = open_weights"):
        return f"[subject {name}]\nbase_url = {self.server.url}\nfamily = {family}\nretries = 0\n{keys}\n"

    def configure(self, names, *sections, keys=""):
        protocols = ", ".join(f"../../{name}.json" for name in names.split())
        head = f"[archive]\nstart = 2030-01-01\nprotocols = {protocols}\n{keys}\n"
        self.config.write_text(head + "\n".join(sections), encoding="utf-8")

    def cycle(self, day=None):
        self.day = day or self.day
        return self.cli("cycle", self.root)

    def rows(self, name):
        with (self.root / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def coverage(self):
        """(job without its protocol's suffix, date) -> cause, or "ran"."""
        return {
            (row["job"].replace("__wording__v1__", " "), row["date"]): row["cause"] or "ran"
            for row in self.rows("coverage.csv")
        }

    def events(self, *record_types):
        return of_type(read_events(self.root), *record_types)

    def published_bytes(self):
        return b"".join(
            path.read_bytes() for path in sorted(self.root.rglob("*")) if path.is_file() and path != self.config
        )
