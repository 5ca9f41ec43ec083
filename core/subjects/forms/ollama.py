"""From the chat form to Ollama's."""

from core.common.errors import UserError
from core.subjects.chat_form import Json, without
from core.subjects.forms.shared import DATA_URL, arguments_of, function_of, schema_in, with_tools


def ollama_messages(messages: list[Json]) -> list[Json]:
    converted = []
    names: dict[str, str] = {}  # from a call's id to its tool, since Ollama's results name the tool
    for given in messages:
        message = dict(given)
        if message.get("role") == "developer":
            message["role"] = "system"
        if isinstance(parts := message.get("content"), list):
            message["content"] = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
            if images := [_image(part) for part in parts if part["type"] != "text"]:
                message["images"] = images
        if calls := message.get("tool_calls"):
            names |= {call.get("id"): function_of(call)["name"] for call in calls}
            message["tool_calls"] = [
                call | {"function": call["function"] | {"arguments": arguments_of(call)}} for call in calls
            ]
        if message.get("tool_call_id") and message["tool_call_id"] in names:
            message.setdefault("tool_name", names[message["tool_call_id"]])
        converted.append(message)
    return converted


def ollama_settings(settings: Json, option_names: tuple[str, ...]) -> Json:
    """Return the settings with each that is among Ollama's `option_names` inside `options`, where it is read."""
    settings = with_tools(settings)
    options = {name: settings.pop(name) for name in option_names if settings.get(name) is not None}
    for name in ("max_tokens", "max_completion_tokens"):
        if settings.get(name) is not None:
            options["num_predict"] = settings.pop(name)
    if isinstance(options.get("stop"), str):
        options["stop"] = [options["stop"]]
    if options:
        settings["options"] = options | (settings.get("options") or {})
    if settings.get("response_format") and (wanted := settings.pop("response_format"))["type"] != "text":
        settings["format"] = schema_in(wanted) or "json"
    if settings.get("reasoning_effort") == "none":  # any other would be refused by a model that does not think
        settings = without(settings, "reasoning_effort") | {"think": False}
    return settings


def _image(part: Json) -> str:
    if part["type"] == "image_url" and (inline := DATA_URL.match(part["image_url"]["url"])):
        return inline[2]
    raise UserError(f"Ollama takes only text, and images as data: URLs. The request has another {part['type']!r:.60}.")
