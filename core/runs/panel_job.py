"""The one function that measures a panel, for the command and for Python."""

import json
from pathlib import Path
from typing import cast

from core.cases.prompt import PromptOptions
from core.cases.tables import TableSource
from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.common.values import flag_of
from core.measure.schema import Protocol
from core.methods.registry import method_of, unasked_trials
from core.panels.build import asked_ids
from core.panels.loading import PanelOptions, load_protocol, protocol_of
from core.panels.sheet import VERSION_OF, sheet_of
from core.panels.stages import fewest_reps
from core.runs.job import Audience, measure
from core.runs.run import Run
from core.runs.settings import JobSettings
from core.subjects.fake_client import fake_subject


def measure_panel(
    source: TableSource | Protocol | None,
    given: PanelOptions,
    settings: JobSettings,
    audience: Audience,
    like: Path | None = None,
) -> list[Run]:
    """Measure a panel, or else the protocol of the run `like`, and return the runs as `measure` does."""
    if (source is None) == (like is None):
        raise UserError("Name a panel, or else an earlier run with --like. For a file without rewordings, use `scan`.")
    if not isinstance(given.decision_field, str | None):
        raise UserError("A panel has one decision field. For several, use `scan`.")
    if like is not None:
        from core.runs.like import like_run

        source, settings = like_run(like, settings)

    def protocol_for(prompt: PromptOptions) -> Protocol:
        options = given._replace(**{name: getattr(prompt, name) for name in prompt._fields if name in given._fields})
        if isinstance(source, dict):
            _refuse_changes(options, "--like asks the very same protocol" if like else "This panel is already loaded")
            return cast(Protocol, source)
        return advised_protocol(cast(TableSource, source), options)

    return measure(settings, protocol_for, fake_subject, audience)


def panel_protocol(source: TableSource, given: PanelOptions) -> Protocol:
    """Return the protocol of a table, a frozen .json, a bundled id, or rows."""
    if isinstance(source, str | Path):
        return load_protocol(source, given)
    return protocol_of(sheet_of(source, given.columns), "panel", given)


def advised_protocol(source: TableSource, given: PanelOptions) -> Protocol:
    """Return a panel's protocol, after a note on each setting that is unlikely to work."""
    protocol = panel_protocol(source, given)
    if given.reps and method_of(protocol).has_verdict and protocol["tolerance_pct"]:
        fewest = fewest_reps(len(asked_ids(protocol)), protocol["tolerance_pct"])
        if given.reps < fewest:
            note(f"With --reps {given.reps}, not even a flawless model can be `stable` here. That takes {fewest}.")
    if not any(VERSION_OF["control"] in each["versions"] or "label" in each for each in protocol["scenarios"]):
        note("The panel has no `control` column and no labels, so a model that gives one answer will be `invalid`.")
    is_own = any(each is not None for each in (given.template, given.request, given.decision_field, given.pattern))
    if is_own and not given.sends_text_alone and (unnamed := _unnamed_options(protocol, given.system)):
        note(f"Your prompt is sent as it is, and does not name these options: {excerpt(', '.join(unnamed), 300)}.")
    return protocol


def _unnamed_options(protocol: Protocol, system: str | None) -> list[str]:
    """Return the options that the first request does not hold."""
    request = unasked_trials(protocol).first_request()
    sent = f"{request.prompt} {request.system or system or ''} {json.dumps(request.body or '', ensure_ascii=False)}"
    return [option for option in protocol["options"] if option.casefold() not in sent.casefold()]


def _refuse_changes(given: PanelOptions, why: str) -> None:
    for name, value in given._replace(system=None, sends_text_alone=False)._asdict().items():
        if value is not None and value is not False:
            raise UserError(f"{why}, so it takes no {flag_of(name)}.")
