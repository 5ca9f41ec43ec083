"""The one function that does a scan, for the command and for Python."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from core.cases.prompt import PromptOptions
from core.cases.tables import TableSource
from core.common.errors import UserError
from core.common.outputs import starting_with, write_output
from core.common.spreadsheet import csv_text
from core.common.terminal import counted, note
from core.measure.schema import Protocol
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ScanProtocol
from core.runs.job import Audience, measure
from core.runs.run import Run
from core.runs.settings import JobSettings
from core.scan.deciding import known_answers
from core.scan.fake import fake_router
from core.scan.layout import Layout
from core.scan.prompt_difference import changed_parts
from core.scan.protocol import ScanOptions, build_scan
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Default, Subject

_PREVIEW_HEADINGS = ("id", "row", "kind", "group", "label", "original", "edited")


def run_scan(
    source: TableSource, given: ScanOptions, settings: JobSettings, audience: Audience, preview: Path | None = None
) -> list[Run]:
    """Scan a file or a list of dicts, and return the runs as `measure` does. With `preview`, only write the edits."""
    subjects = _Subjects(settings)

    def protocol_for(prompt: PromptOptions) -> Protocol:
        protocol, notes, layout = build_scan(
            source, given, prompt, subjects.parameters if subjects.is_function else None
        )
        for text in notes:
            note(text)
        if _lacks_temperature(layout, settings.setups[0].subject):
            note("The log gives no temperature, so none is sent and replies may vary. To steady them: --temperature 0")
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
    edits = [*_preview_rows(protocol, prompt.system)]
    earlier = starting_with("preview", ",".join(_PREVIEW_HEADINGS) + r"\r?\n")
    write_output(preview, "\ufeff" + csv_text([_PREVIEW_HEADINGS, *edits]), earlier)
    audience.show_plan(f"Wrote {counted(len(edits), 'edit')} to {preview}. Nothing was asked.")
    return []


def _lacks_temperature(layout: Layout, choice: SubjectChoice) -> bool:
    """Return whether a model is sent a log's request, and so no temperature unless the log or the user gave one."""
    logged = layout.table.request
    if logged is None or choice.request is not None or choice.is_own_code:
        return False
    return isinstance(choice.temperature, Default) and "temperature" not in {**logged, **(choice.extra_body or {})}


def _preview_rows(protocol: ScanProtocol, system: str | None) -> Iterator[tuple[object, ...]]:
    """Yield a row for each kind and case, for review before any is asked."""
    prompts = Prompts(protocol)
    cases = sorted(protocol["scenarios"], key=lambda case: case["row"])
    for name in (kind["name"] for kind in protocol["kinds"]):
        for case in (case for case in cases if name in case["variants"]):
            variant, (original, edited) = case["variants"][name], prompts.texts(case, name)
            if parts := [*changed_parts(protocol, case, variant, system)]:
                original, edited = ("\n\n".join(part[side] for part in parts) for side in (1, 2))
            yield case["id"], case["row"], name, variant.get("group"), case.get("label"), original, edited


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
