"""`run --like RUN`: the protocol, model and settings of an earlier run, as if they had been typed."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any

from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.measure.schema import Protocol
from core.panels.build import admitted
from core.runs.run import Header, read_run
from core.runs.settings import JobSettings
from core.subjects.choice import SubjectChoice
from core.subjects.environment import refuse_borrowed
from core.subjects.providers import sent_settings
from core.subjects.subject import OUTPUT_CAPS, PROVIDERS, Default, flattened

_FLAGS = {"num_ctx": "context", **dict.fromkeys(OUTPUT_CAPS, "max_tokens")}


def like_run(folder: Path, given: JobSettings) -> tuple[Protocol, JobSettings]:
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
