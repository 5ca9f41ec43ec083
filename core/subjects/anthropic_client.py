"""Anthropic's messages API."""

from collections.abc import Mapping
from typing import Any

from core.methods.messages import Reply, Request
from core.subjects.cache_marks import AnthropicMarks
from core.subjects.chat_form import Json, chat_messages, chat_settings, form_of, present
from core.subjects.forms.anthropic import anthropic_conversation, anthropic_settings, lacked_by_anthropic
from core.subjects.http_client import HttpClient
from core.subjects.prompt_cache import PromptCache
from core.subjects.replies import reply_from, text_of, tool_uses

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicClient(HttpClient):
    default_url = "https://api.anthropic.com/v1"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    endpoint = "/messages"

    def headers(self, key: str) -> dict[str, str]:
        named = {"x-api-key": key} if key and not self.is_access_token(key) else super().headers(key)
        return {"anthropic-version": "2023-06-01"} | named

    def prompt_cache(self) -> PromptCache:
        return PromptCache(AnthropicMarks())

    def flag_members(self) -> dict[str, Any]:
        return {"max_tokens": self.options.max_tokens, "temperature": self.options.temperature}

    def needed_members(self) -> dict[str, Any]:
        return {"max_tokens": int(self.options.max_tokens)}

    def conversation(self, own: Mapping[str, Any], form: str) -> Json:
        if form != "anthropic":
            return anthropic_conversation(chat_messages(own, form))
        return anthropic_conversation(own["messages"]) | present({"system": own.get("system")})

    def own_settings(self, settings: Json, form: str) -> Json:
        return anthropic_settings(settings if form == "anthropic" else chat_settings(settings, form))

    def lacked(self, settings: Json) -> list[str]:
        return lacked_by_anthropic(settings)

    def body(self, request: Request) -> dict[str, Any]:
        body, own = super().body(request), request.body
        system = self.options.system if request.system is None else request.system
        if not (system and own) or form_of(own) == "anthropic":
            return body
        # All system messages become one here, but a system prompt takes the place of the first alone.
        chat = super().with_system({"messages": chat_messages(own, form_of(own))}, system)
        return body | anthropic_conversation(chat["messages"])

    def with_system(self, body: dict[str, Any], system: str) -> dict[str, Any]:
        return body | {"system": system}

    def read(self, body: Any) -> Reply:
        usage, blocks = body.get("usage") or {}, body["content"]
        return reply_from(
            body,
            text_of(blocks),
            tool_uses(blocks),
            body.get("stop_reason"),
            (sum(usage.get(name) or 0 for name in _INPUT_COUNTS) if usage else None, usage.get("output_tokens")),
            reasoning="".join(block["thinking"] for block in blocks if block.get("type") == "thinking"),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            cache_read_tokens=usage.get("cache_read_input_tokens"),
            cache_write_tokens=usage.get("cache_creation_input_tokens"),
            cache_hour_tokens=(usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
            category=(body.get("stop_details") or {}).get("category"),
        )
