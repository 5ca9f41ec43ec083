"""`run --like RUN`: the protocol, model and settings of an earlier run, as if they had been typed."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from core.cli.arguments import takes_text_alone
from core.cli.protocol_arguments import panel_options
from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.common.values import flag_of
from core.measure.schema import Protocol
from core.panels.build import admitted
from core.runs.run import read_run
from core.subjects.subject import OUTPUT_CAPS, Default, Settings

_SERVED = ("ollama", "openai", "anthropic")
_FLAGS = {
    "temperature": "temperature",
    "num_ctx": "context",
    **dict.fromkeys(OUTPUT_CAPS, "max_tokens"),
}


def adopt_settings(args: Namespace, folder: Path) -> Protocol:
    """Fill in the flags that were not given, and return the run's protocol."""
    given = panel_options(Namespace(**vars(args) | {"system": None, "function": None, "command": None, "url": None}))
    if changed := [name for name, value in given._asdict().items() if value not in (None, False)]:
        raise UserError(f"--like asks the very same protocol, so it takes no {flag_of(changed[0])}.")
    run = read_run(folder)
    protocol, settings = admitted(run.protocol, f"The protocol of {folder}"), run.header["settings"]
    if body := dict(protocol).get("request"):
        args.request = json.loads(str(body))
    if takes_text_alone(args) or args.provider == "fake":
        return protocol
    # Code and addresses of services are never taken from a file that a stranger may have written.
    if settings["provider"] not in _SERVED and not args.models:
        raise UserError(
            f"That run's replies came from a {excerpt(settings['provider'])}. Name what to ask: --model, --function, "
            "--command or --url."
        )
    if settings["system"] and not args.systems:
        args.systems = [settings["system"]]
    if settings["provider"] in _SERVED and args.provider in (None, settings["provider"]):
        _adopt_model(args, settings, run.header["subject_model_id"])
    return protocol


def _adopt_model(args: Namespace, settings: Settings, name: str) -> None:
    is_ollama = settings["provider"] == "ollama"
    args.provider = settings["provider"]
    if not args.models:
        args.models, args.name = [settings["model"]], args.name or name
    if args.base_url is None and not is_ollama:  # each machine has its own Ollama
        args.base_url = settings["address"]
        note(f"Asking the server that the run names: {args.base_url}. Choose another with --base-url.")
    parameters: dict[str, Any] = json.loads(json.dumps(settings["parameters"]))
    sampling = parameters.get("options", {}) if is_ollama else parameters
    if "max_completion_tokens" in sampling:
        args.max_tokens_field = args.max_tokens_field or "max_completion_tokens"
    if isinstance(args.temperature, Default):
        args.temperature = sampling.get("temperature")
    for key in sampling.keys() & _FLAGS.keys():
        value = sampling.pop(key)
        if key != "temperature" and getattr(args, _FLAGS[key]) is None:
            setattr(args, _FLAGS[key], value)
    args.extra_body = parameters | (args.extra_body or {})
