"""The strings in the body of a request, and the part of it in which each stands."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

# A schema describes the reply or a tool. The prompt is what the model reads. All else is a setting.
Part = Literal["schema", "prompt", "setting"]

_SCHEMAS = ("response_format", "format", "output_config", "output_format", "json_schema", "guided_json", "schema")
_OF_A_TOOL = ("description", "parameters", "input_schema", "output_schema", "input_examples")
_OF_A_MESSAGE = ("content", "parts", "tool_calls", "function_call")
_PROMPTS = ("content", "text", "prompt", "system", "input", "instructions", "arguments", "output")


def with_strings(body: Mapping[str, Any], change: Callable[[str, str, Part], str]) -> dict[str, Any]:
    """Return a copy of a body, with `change(name, string, part)` for each string.

    A list's items have its name, and a member called `value` has that of its holder.

    >>> with_strings({"stop": ["a"], "tools": [{"description": "b"}], "system": "c"}, lambda name, text, part: part)
    {'stop': ['setting'], 'tools': [{'description': 'schema'}], 'system': 'prompt'}
    """

    def changed(value: Any, names: tuple[str, ...], part: Part) -> Any:
        if isinstance(value, str):
            return change(names[-2] if names[-1] == "value" and len(names) > 1 else names[-1], value, part)
        if isinstance(value, list | tuple):
            return [changed(item, names, part) for item in value]
        if not isinstance(value, Mapping):
            return value
        return {
            name: changed(member, (*names, str(name)), _part_of(name, value, names) if part == "setting" else part)
            for name, member in value.items()
        }

    return dict(changed(body, (), "setting"))


def _part_of(name: str, holder: Mapping[str, Any], above: tuple[str, ...]) -> Part:
    if name in _SCHEMAS and isinstance(holder[name], Mapping):
        return "schema"
    if name in _OF_A_TOOL and ("tools" in above or "functions" in above):
        return "schema"
    if (name in _OF_A_MESSAGE and "role" in holder) or (name in _PROMPTS and isinstance(holder[name], str)):
        return "prompt"
    return "setting"
