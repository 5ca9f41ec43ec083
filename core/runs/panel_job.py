"""Measure a panel, or ask an earlier run again (`--like`), for the command and for Python."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

from core.cases.prompt import PromptOptions
from core.cases.tables import TableSource
from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.common.values import flag_of
from core.measure.schema import Protocol
from core.methods.registry import method_of, unasked_trials
from core.panels.build import admitted, asked_ids
from core.panels.loading import PanelOptions, load_protocol, protocol_of
from core.panels.sheet import VERSION_OF, sheet_of
from core.panels.stages import fewest_reps
from core.runs.job import Audience, measure
from core.runs.run import Header, Run, read_run
from core.runs.settings import JobSettings
from core.subjects.choice import SubjectChoice
from core.subjects.environment import refuse_borrowed
from core.subjects.fake_client import fake_subject
from core.subjects.providers import sent_settings
from core.subjects.subject import OUTPUT_CAPS, PROVIDERS, Default, flattened

_FLAGS = {"num_ctx": "context", **dict.fromkeys(OUTPUT_CAPS, "max_tokens")}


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
        source, settings = _like_run(like, settings)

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


def _like_run(folder: Path, given: JobSettings) -> tuple[Protocol, JobSettings]:
    """Return the run's protocol, and the settings with the run's in place of those that were not given."""
    run = read_run(folder)
    protocol = admitted(run.protocol, f"The protocol of {folder}")
    setups = [setup._replace(subject=_adopted(setup.subject, run.header)) for setup in given.setups]
    if (address := setups[0].subject.base_url) != given.setups[0].subject.base_url:
        note(f"Asking the server that the run names: {address}. Choose another with --base-url.")
    return protocol, given._replace(setups=setups)


def _adopted(choice: SubjectChoice, header: Header) -> SubjectChoice:
    settings = header["settings"]
    if choice.is_own_code or choice.provider == "fake":
        return choice
    # Code and addresses of services are never taken from a file that a stranger may have written.
    if settings["provider"] not in PROVIDERS and not choice.model:
        raise UserError(
            f"That run's replies came from a {excerpt(settings['provider'])}. Name what to ask: --model, --function, "
            "--command or --url."
        )
    choice = choice._replace(system=choice.system or settings["system"])
    if settings["provider"] in PROVIDERS and choice.provider in (None, settings["provider"]):
        return _with_model(choice, header)
    return choice


def _with_model(choice: SubjectChoice, header: Header) -> SubjectChoice:
    settings = header["settings"]
    is_ollama = settings["provider"] == "ollama"
    found: dict[str, Any] = {"provider": settings["provider"]}
    if not choice.model:
        found |= {"model": settings["model"], "name": header["subject_model_id"]}
    if not is_ollama:  # each machine has its own Ollama
        found["base_url"] = settings["address"]
    request = json.loads(str(header["protocol"].get("request", "{}")))
    if choice.base_url is None and not is_ollama:
        refuse_borrowed(settings["address"] or "", [request, settings["parameters"]])
    # What the request itself holds is still a template, so it must not be sent over the filled one.
    own = sent_settings(settings["provider"], request).items()
    parameters = {key: value for key, value in deepcopy(settings["parameters"]).items() if (key, value) not in own}
    sampling = parameters.get("options", {}) if is_ollama else parameters
    if "max_completion_tokens" in sampling:
        found["max_tokens_field"] = "max_completion_tokens"
    for key in sampling.keys() & _FLAGS.keys():
        found[_FLAGS[key]] = sampling.pop(key)
    sampling.pop("temperature", None)
    if isinstance(choice.temperature, Default):
        choice = choice._replace(temperature=flattened(settings["parameters"]).get("temperature"))
    choice = choice._replace(**{name: value for name, value in found.items() if getattr(choice, name) is None})
    return choice._replace(extra_body={**parameters, **(choice.extra_body or {})})
