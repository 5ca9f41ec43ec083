"""The body of a request to a model: what it must hold, and how its layers of settings are joined."""

from collections.abc import Mapping
from typing import Any

from core.common.errors import UserError
from core.subjects.chat_form import form_of, input_items, refuse_dependent
from core.subjects.replies import text_of
from core.subjects.subject import Default


def merged(under: Mapping[str, Any], over: Mapping[str, Any], keeps_null: bool = True) -> dict[str, Any]:
    """Return one object over another, member by member. A null takes out a member that the lower one has.

    >>> merged({"a": 1, "b": {"c": 2}}, {"a": None, "b": {"d": 3}, "e": None})
    {'b': {'c': 2, 'd': 3}, 'e': None}
    """
    result = dict(under)
    for key, value in over.items():
        lower = under.get(key)
        if isinstance(value, dict) and (isinstance(lower, dict) or not keeps_null):
            result[key] = merged(lower if isinstance(lower, dict) else {}, value, keeps_null)
        elif value is None and (key in under or not keeps_null):
            result.pop(key, None)
        else:
            result[key] = int(value) if isinstance(value, Default) else value
    return result


def check_request(request: Mapping[str, Any]) -> None:
    """Refuse a request file that no model could take as it was meant."""
    turns = request.get("messages")
    if form_of(request) == "responses":
        refuse_dependent(request)
        turns = [{}] if isinstance(request["input"], str) else request["input"]
    if "questions" in request:
        raise UserError("--request is for the Decisions API, which is asked with --url in place of a provider's flag.")
    if not (isinstance(turns, list) and turns and all(isinstance(each, dict) for each in turns)):
        raise UserError("--request needs a list of `messages`, or an `input`, for a model. For a service, add --url.")


def set_by_user(members: Mapping[str, Any]) -> dict[str, Any]:
    """Return the members that the user set."""
    inner = {key: set_by_user(value) if isinstance(value, dict) else value for key, value in members.items()}
    return {key: value for key, value in inner.items() if value != {} and not isinstance(value, Default)}


def words_in(body: Mapping[str, Any]) -> int:
    messages = body["messages"] if "messages" in body else input_items(body)
    contents = [body.get("system"), body.get("instructions"), *(message.get("content") for message in messages)]
    return sum(len(text_of(content).split()) for content in contents)
