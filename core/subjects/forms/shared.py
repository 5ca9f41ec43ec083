"""The parts of the chat form that several providers' forms are made from."""

import json
import re
from contextlib import suppress
from typing import Any

from core.common.errors import UserError
from core.subjects.chat_form import Json

ONLY_IN_CHAT = (
    *("seed", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "n", "modalities"),
    *("audio", "prediction", "web_search_options"),
)
DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,(.*)", re.DOTALL)


def with_tools(settings: Json) -> Json:
    """Return a copy of the settings, with `tools` and `tool_choice` for the older `functions` and `function_call`."""
    settings = dict(settings)
    if settings.get("functions"):
        settings["tools"] = [{"type": "function", "function": each} for each in settings.pop("functions")]
        if choice := settings.pop("function_call", None):
            settings["tool_choice"] = choice if isinstance(choice, str) else {"type": "function", "function": choice}
    return settings


def schema_in(response_format: Json | None) -> Any:
    return ((response_format or {}).get("json_schema") or {}).get("schema")


def function_of(tool_or_call: Json) -> Any:
    if "custom" in tool_or_call:
        raise UserError("The request has a custom tool, which only OpenAI takes.")
    return tool_or_call["function"]


def arguments_of(call: Json) -> Json:
    """Return a call's arguments as an object."""
    arguments = function_of(call).get("arguments") or {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        raise UserError("The arguments of an earlier tool call are no JSON object, which this provider needs.")
    return arguments
