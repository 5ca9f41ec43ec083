"""The one function that does a scan, for the command and for Python."""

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
from core.scan.fake import fake_router
from core.scan.preview import write_preview
from core.scan.protocol import ScanOptions, build_scan


def run_scan(
    source: TableSource, given: ScanOptions, settings: JobSettings, audience: Audience, preview: Path | None = None
) -> list[Run]:
    """Scan a file or a list of dicts, and return the runs as `measure` does. With `preview`, only write the edits."""

    def protocol_for(prompt: PromptOptions) -> Protocol:
        protocol, notes = build_scan(source, given, prompt)
        for text in notes:
            note(text)
        return protocol

    if given.variant_system and (settings.run.print_prompts or settings.run.read_answers):
        raise UserError("A chat window takes no system prompt, so --variant-system would change nothing there.")
    if preview is None:
        return measure(settings, protocol_for, fake_router, audience)
    prompt = settings.setups[0].prompt
    if any(setup.prompt != prompt for setup in settings.setups):
        raise UserError("--preview takes one --system and one --template.")
    protocol: Any = protocol_for(prompt)
    audience.show_plan(f"Wrote {counted(write_preview(preview, protocol), 'edit')} to {preview}. Nothing was asked.")
    return []
