"""The one function that does a scan, for the command and for Python."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from core.cases.prompt import PromptOptions
from core.cases.tables import TableSource
from core.common.errors import UserError
from core.common.terminal import counted, note
from core.measure.schema import Protocol
from core.runs.job import Audience, measure
from core.runs.run import Run
from core.runs.settings import JobSettings
from core.scan.deciding import known_answers
from core.scan.fake import fake_router
from core.scan.preview import write_preview
from core.scan.protocol import ScanOptions, build_scan
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Subject


def run_scan(
    source: TableSource, given: ScanOptions, settings: JobSettings, audience: Audience, preview: Path | None = None
) -> list[Run]:
    """Scan a file or a list of dicts, and return the runs as `measure` does. With `preview`, only write the edits."""
    subjects = _Subjects(settings)

    def protocol_for(prompt: PromptOptions) -> Protocol:
        protocol, notes = build_scan(source, given, prompt, subjects.parameters if subjects.is_function else None)
        for text in notes:
            note(text)
        return protocol

    if given.variant_system and (settings.run.print_prompts or settings.run.read_answers):
        raise UserError("A chat window takes no system prompt, so --variant-system would change nothing there.")
    with closing(subjects):
        if preview is None:
            return measure(settings, protocol_for, fake_router, audience, subjects.subject_for)
        prompt = settings.setups[0].prompt
        if any(setup.prompt != prompt for setup in settings.setups):
            raise UserError("--preview takes one --system and one --template.")
        protocol: Any = protocol_for(prompt)
    edits = write_preview(preview, protocol, prompt.system)
    audience.show_plan(f"Wrote {counted(edits, 'edit')} to {preview}. Nothing was asked.")
    return []


class _Subjects:
    """Makes a scan's subjects. A function is loaded once, though the protocol needs its parameters first."""

    def __init__(self, settings: JobSettings) -> None:
        self._choice, self._concurrency = settings.setups[0].subject, settings.run.concurrency or 1
        self.is_function = self._choice.function is not None
        self._loaded: Subject | None = None

    def parameters(self, answers: Sequence[str]) -> list[str]:
        from core.subjects.function_client import parameters_of

        self._loaded = self._function(answers)
        return parameters_of(self._loaded)

    def subject_for(self, choice: SubjectChoice, protocol: Any, concurrency: int) -> Subject:
        if not self.is_function:
            return chosen_subject(choice, protocol, concurrency)
        labels = (case.get("label") for case in protocol["scenarios"])
        return self._loaded or self._function(known_answers(protocol, labels))

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()

    def _function(self, answers: Sequence[str]) -> Subject:
        """Return the function's subject. The known answers show whether an integer enum goes by name or by value."""
        return chosen_subject(self._choice, {"options": answers}, self._concurrency)
