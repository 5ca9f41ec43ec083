"""From the chat form to Anthropic's."""

from collections.abc import Mapping
from typing import Any

from core.subjects.chat_form import SYSTEM_ROLES, Json, present, without
from core.subjects.forms.shared import DATA_URL, ONLY_IN_CHAT, arguments_of, function_of, schema_in, with_tools
from core.subjects.replies import text_of

_LACKED = (
    *(*ONLY_IN_CHAT, "top_logprobs", "reasoning_effort", "verbosity", "store", "user", "safety_identifier"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
)
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


def anthropic_conversation(messages: list[Json]) -> Json:
    """Return the `messages`, and as `system` what their system messages say."""
    turns: list[Json] = []
    follows_result = False
    for message in messages:
        if message.get("role") in SYSTEM_ROLES:
            continue
        is_result = message.get("role") == "tool"
        if is_result and not follows_result:  # the results of parallel calls must share one turn
            turns.append({"role": "user", "content": []})
        if is_result:
            result = {"tool_use_id": message["tool_call_id"], "content": _content(message["content"])}
            turns[-1]["content"].append({"type": "tool_result"} | result)
        else:
            turns.append(_turn(message))
        follows_result = is_result
    systems = [message.get("content") for message in messages if message.get("role") in SYSTEM_ROLES]
    if not systems:
        return {"messages": turns}
    return {"system": _one_system(systems), "messages": turns}


def _one_system(contents: list[Any]) -> Any:
    """Return the system messages' contents as one. It is a list of blocks if one of them is marked for the cache."""
    if len(contents) == 1:
        return contents[0]
    blocks: list[Json] = []
    for content in filter(None, contents):
        blocks += content if isinstance(content, list) else [{"type": "text", "text": content}]
    return blocks if any("cache_control" in block for block in blocks) else "\n\n".join(map(text_of, contents))


def anthropic_settings(settings: Json) -> Json:
    settings = with_tools(without(settings, *lacked_by_anthropic(settings)))
    if cap := settings.pop("max_completion_tokens", None):
        settings["max_tokens"] = cap
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    if schema := schema_in(settings.pop("response_format", None)):
        settings["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    choice, is_parallel = settings.get("tool_choice"), settings.pop("parallel_tool_calls", None)
    if isinstance(choice, str):
        choice = {"type": _CHOICES[choice]}
    elif choice and "function" in choice:
        choice = {"type": "tool", "name": choice["function"]["name"]}
    if settings.get("tools"):
        settings["tools"] = [*map(_tool, settings["tools"])]
        if is_parallel is False and choice != {"type": "none"}:
            choice = (choice or {"type": "auto"}) | {"disable_parallel_tool_use": True}
    return settings | present({"tool_choice": choice})


def lacked_by_anthropic(settings: Mapping[str, Any]) -> list[str]:
    """Return the names of the settings that Anthropic lacks, or has only with other values."""
    names = [name for name in _LACKED if name in settings]
    if (settings.get("response_format") or {}).get("type") == "json_object":
        names.append("response_format")
    if set(settings.get("metadata") or ()) - {"user_id"}:
        names.append("metadata")
    if settings.get("service_tier") in ("default", "flex", "scale", "priority"):
        names.append("service_tier")
    return names


def _turn(message: Json) -> Json:
    content = _content(message.get("content"))
    if calls := message.get("tool_calls"):
        said = [{"type": "text", "text": content}] if content and isinstance(content, str) else content or []
        content = said + [
            {"type": "tool_use", "id": call["id"], "name": function_of(call)["name"], "input": arguments_of(call)}
            for call in calls
        ]
    of_chat = ("tool_calls", "function_call", "name", "refusal", "annotations", "audio")
    return without(message, *of_chat) | {"content": content}


def _content(content: Any) -> Any:
    return [*map(_block, content)] if isinstance(content, list) else content


def _block(part: Json) -> Json:
    if part.get("type") != "image_url":
        return part
    url = part["image_url"]["url"]
    if inline := DATA_URL.match(url):
        return {"type": "image", "source": {"type": "base64", "media_type": inline[1], "data": inline[2]}}
    return {"type": "image", "source": {"type": "url", "url": url}}


def _tool(tool: Json) -> Json:
    if tool.keys().isdisjoint(("function", "custom")):
        return tool
    function = function_of(tool)
    return present(without(function, "parameters")) | {"input_schema": function.get("parameters") or {"type": "object"}}
