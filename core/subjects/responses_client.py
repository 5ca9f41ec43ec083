"""OpenAI's Responses API."""

from collections.abc import Mapping
from typing import Any

from core.common.errors import CallFailed, UserError
from core.methods.messages import Reply
from core.subjects.cache_marks import ResponsesMarks
from core.subjects.chat_form import SYSTEM_ROLES, Json, input_items, refuse_dependent, without
from core.subjects.forms.responses import lacked_by_responses, responses_input, responses_settings
from core.subjects.openai_client import OpenAIClient
from core.subjects.replies import reply_from, text_of, tool_call
from core.subjects.subject import ModelOptions


class ResponsesClient(OpenAIClient):
    endpoint = "/responses"
    marks = ResponsesMarks()

    def __init__(self, options: ModelOptions) -> None:
        refuse_dependent(options.extra_body)
        if reserved := {"input", "instructions"} & options.extra_body.keys():
            raise UserError(f"--extra-body cannot set {min(reserved)!r}. Use --request or --system.")
        super().__init__(options)

    def flag_members(self) -> dict[str, Any]:
        return {"max_output_tokens": self.options.max_tokens, "temperature": self.options.temperature}

    def needed_members(self) -> dict[str, Any]:
        return super().needed_members() | {"store": False}  # OpenAI would keep every case for 30 days

    def conversation(self, own: Mapping[str, Any], form: str) -> Json:
        if form != "responses":
            return {"input": responses_input(super().conversation(own, form)["messages"])}
        refuse_dependent(own)
        return {name: own[name] for name in ("instructions", "input") if name in own}

    def own_settings(self, settings: Json, form: str) -> Json:
        if form == "responses":
            return without(settings, *self.lacked(settings))
        return responses_settings(super().own_settings(settings, form))

    def lacked(self, settings: Json) -> list[str]:
        return lacked_by_responses(settings)

    def with_system(self, body: dict[str, Any], system: str) -> dict[str, Any]:
        first, *rest = input_items(body)
        if first.get("role") in SYSTEM_ROLES:
            body = body | {"input": rest}
        return body | {"instructions": system}

    def read(self, body: Any) -> Reply:
        status, usage = body.get("status") or "completed", body.get("usage") or {}
        if status not in ("completed", "incomplete"):
            raise CallFailed(f"The server gave up on a reply, with the status {status!r:.60}.", "transient")
        items, cached = body["output"], usage.get("input_tokens_details") or {}
        # Commentary is what the model says as it works, and is no answer.
        said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = [part for item in said for part in item["content"]]
        calls = [
            tool_call(item["name"], item.get("arguments", item.get("input")))
            for item in items
            if item["type"] in ("function_call", "custom_tool_call")
        ]
        thoughts = [item.get("content") or item.get("summary") or () for item in items if item["type"] == "reasoning"]
        reason = "tool_calls" if calls else "stop"
        if status == "incomplete":
            cause = (body.get("incomplete_details") or {}).get("reason")
            reason = cause if cause == "content_filter" else "max_tokens"
        return reply_from(
            body,
            text_of(parts),
            calls,
            reason,
            (usage.get("input_tokens"), usage.get("output_tokens")),
            refusal="".join(part["refusal"] for part in parts if part["type"] == "refusal"),
            reasoning="\n".join(part["text"] for thought in thoughts for part in thought),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
            cache_read_tokens=cached.get("cached_tokens"),
            cache_write_tokens=cached.get("cache_write_tokens"),
            incomplete=(body.get("incomplete_details") or {}).get("reason"),
        )
