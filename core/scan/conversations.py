"""Cases that are conversations: their last user turn is the text, and the rest is sent around it."""

from collections.abc import Mapping
from typing import Any

from core.cases.conversation import Message, conversation_in, messages_in, split_tools, text_in, text_parts
from core.cases.paths import structure_in
from core.cases.prompt import PromptOptions, request_body, tool_names
from core.cases.tables import CellFault, Table
from core.common.errors import UserError
from core.common.terminal import excerpt, joined
from core.measure.pilot import PLACEHOLDER
from core.measure.text import fold
from core.methods.v4.template import SCENARIO, Template
from core.subjects.chat_form import SYSTEM_ROLES, chat_form, form_of, left_out

_ONE_TURN = [{"role": "user", "content": PLACEHOLDER}]


def holds_conversations(table: Table, place: int) -> bool:
    return any(conversation_in(structure_in(cell)) for cell in table.column(place))


def with_logged_request(table: Table, wording: PromptOptions) -> PromptOptions:
    """Return the wording with what a log's rows share, unless the user gave a request. Own code gets only messages."""
    if table.request is None or wording.request is not None:
        return wording
    if wording.sends_text_alone:
        return wording._replace(request={"messages": table.request["messages"]})
    return wording._replace(request=table.request)


def split_conversations(table: Table, place: int, wording: PromptOptions) -> tuple[int, PromptOptions]:
    """Leave the last user turn in each cell of a column, and move its `messages` and `turn` to a hidden one.

    It returns the place of that one, and the wording as it must be for conversations. Raises UserError.
    """
    heading = table.headings[place]
    if wording.request is not None:
        wording = wording._replace(request=with_one_turn(request_body(wording.request), heading))
    elif wording.sends_text_alone:
        wording = wording._replace(request={"messages": _ONE_TURN})
    gives_system = wording.system is not None or _has_system(wording.request)
    gives_tools = wording.sends_text_alone or bool(wording.request and tool_names(request_body(wording.request)))
    parts, faults, has_system = [], [], False
    for row in table.rows:
        messages = conversation_in(structure_in(row.cells[place]))
        if messages is None:
            if row.cells[place] not in ("", "[]"):
                faults.append(CellFault(row.number, heading, "is not a list of messages with a user's turn"))
            messages = [{"role": "user", "content": ""}]  # which is left out, as any blank text is
        elif not gives_tools and split_tools(messages_in(structure_in(row.cells[place])) or [])[1]:
            faults.append(CellFault(row.number, heading, "defines tools in its messages. Give them in a --request"))
        while gives_system and messages[0]["role"] in SYSTEM_ROLES:
            messages = messages[1:]
        has_system = has_system or messages[0]["role"] in SYSTEM_ROLES or messages[-1]["role"] in SYSTEM_ROLES
        row.cells[place], turn = _last_turn(messages)
        parts.append({"messages": messages, "turn": turn})
    table.refuse(faults)
    # With no prompt of anyone's, our instruction follows the last user turn, just as it follows a plain text.
    if has_system and wording.request is None:
        wording = wording._replace(sends_text_alone=True)
    return table.add_column(parts), wording


def _last_turn(messages: list[Message]) -> tuple[str, list[int | str]]:
    """Return the text of the last user turn, and the path to it. Of several parts, the longest stands for all."""
    number = max(number for number, message in enumerate(messages) if message["role"] == "user")
    if not (parts := text_parts(messages[number])):
        return text_in(messages[number]["content"]).strip(), [number, "content"]
    longest = max(parts, key=lambda place: len(parts[place]))
    return parts[longest].strip(), [number, "content", longest, "text"]


def _has_system(body: Any) -> bool:
    return body is not None and ("system" in body or body["messages"][0].get("role") in SYSTEM_ROLES)


def with_one_turn(body: Mapping[str, Any], heading: str) -> Mapping[str, Any]:
    """Return a request whose last message stands for the conversation. `"messages": "{messages}"` is one too."""

    def holds_text(content: object) -> bool:
        return not {SCENARIO, fold(heading)}.isdisjoint(Template(text_in(content), [heading]).names)

    if form_of(body) == "responses":
        if lacking := left_out(body):
            raise UserError(
                f"The column {heading} holds conversations, which are sent by way of the chat form, and that lacks "
                f"{excerpt(joined(lacking))}. Take that out of --request, or scan a column of plain texts."
            )
        body = chat_form(body)
    messages = body.get("messages")
    if isinstance(messages, str) and holds_text(messages):
        return {**body, "messages": _ONE_TURN}
    if isinstance(messages, list) and messages and all(isinstance(each, dict) for each in messages):
        last = messages[-1]
        if last.get("role") == "user" and holds_text(last.get("content")):
            return body
    raise UserError(
        f"The column {heading} holds conversations, so --request needs `messages` that end in "
        f'{{"role": "user", "content": "{PLACEHOLDER}"}}. Each conversation takes the place of that one.'
    )
