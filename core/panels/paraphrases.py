"""Ask a model for paraphrases, and keep each reply in a ledger beside the output until that is complete."""

import re
from collections.abc import Iterable, Mapping
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from core.collect.jobs import Job
from core.collect.ledger import Ledger, Record, read_ledger
from core.collect.life import Work
from core.common.outputs import check_output, starting_with
from core.measure.chain import digest, utf8
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.panels.meaning import is_refusal
from core.panels.reword import Review, Rewording
from core.subjects.subject import Server, Subject

INSTRUCTION = (
    "Paraphrase the text below, using different words and a different sentence structure. The meaning, the language "
    "and any numbers or options must not change. Do not answer it. Reply with the paraphrase only.\n\n"
)
_PREAMBLE = re.compile(r"\A(?:(?:sure|here)\b[^\n]*:\s*\n|paraphrase:)\s*", re.I)
_LEDGER = starting_with("ledger of paraphrases", '{"record_type":"paraphrases"')


class Paraphrases(Work):
    """The paraphrases that a review lacks. A saved one is used again only for the same text and the same settings."""

    def __init__(self, review: Review, out: Path) -> None:
        self._review, self._path = review, out.with_name(f"{out.name}.ledger.jsonl")
        check_output(self._path, _LEDGER)

    def has_begun(self, subject: Subject, server: Server) -> bool:
        settings = digest(subject.settings)
        return any(record.get("settings_sha256") == settings for record in self._saved())

    def open(self, subject: Subject, server: Server) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._ledger, self._settings = Ledger(self._path), digest(subject.settings)
        saved = {
            each["original"]: each for each in self._ledger.existing() if each.get("settings_sha256") == self._settings
        }
        if not self._ledger.count:
            self._ledger.append({"record_type": "paraphrases"})
        for number, original in self._review.due.items():
            if original in saved:
                self._keep(number, saved[original])

    def jobs(self) -> Iterable[Job]:
        missing = [number for number in self._review.due if number not in self._review.found]
        return (Job(row, Request(INSTRUCTION + self._review.due[row]), Meta(f"row {row}", "", 0)) for row in missing)

    def record(self, job: Job, reply: Reply) -> Mapping[str, Any]:
        return {
            "record_type": "paraphrase",
            "settings_sha256": self._settings,
            "row": job.key,
            "original": self._review.due[job.key],
            "response_text": reply.text,
            "stop_reason": reply.stop_reason,
            "error": reply.error,
        }

    def save(self, record: dict[str, Any]) -> None:
        self._ledger.append(record)
        if record["record_type"] == "paraphrase":
            self._keep(record["row"], record)

    def discard(self) -> None:
        if not any(record["record_type"] == "paraphrase" for record in self._saved()):
            self._ledger.close()
            self.forget()

    def close(self) -> None:
        self._ledger.close()

    def remember_output(self, text: str) -> None:
        """Note an unfinished output before it is written, so that a later command may replace it."""
        with closing(Ledger(self._path)) as ledger:
            list(ledger.existing())
            ledger.append({"record_type": "output", "sha256": sha256(utf8(text)).hexdigest()})

    def wrote(self, out: Path) -> bool:
        """Return whether a file is an unfinished output that nobody has edited since."""
        found = sha256(out.read_bytes()).hexdigest()
        return any(record.get("sha256") == found for record in self._saved())

    def forget(self) -> None:
        """Delete the ledger."""
        self._path.unlink(missing_ok=True)

    def _saved(self) -> Iterable[Record]:
        return read_ledger(self._path) if self._path.exists() else ()

    def _keep(self, row: int, record: Record) -> None:
        self._review.keep(row, _paraphrase(record))
        self.replies += 1


def _paraphrase(record: Record) -> Rewording:
    """Return the paraphrase in a saved reply, without the words and quotes that a model puts around it."""
    original, text = record["original"], (record["response_text"] or "").rpartition("</think>")[2].strip()
    if record["error"] is not None or record["stop_reason"] == "refusal":
        return Rewording("", "the model or its provider refused")
    if record["stop_reason"] == "max_tokens":
        return Rewording("", "the reply was cut off by --max-tokens")
    text = text if _PREAMBLE.match(original) else _PREAMBLE.sub("", text)
    if not original.startswith('"') and (quoted := re.fullmatch('"([^"]*)"', text)):
        text = quoted[1].strip()
    if is_refusal(original, text):
        return Rewording("", f"the model refused: {text}")
    return Rewording(text, "" if text else "the reply was blank")
