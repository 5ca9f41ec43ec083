"""Anthropic's messages API."""

from typing import Any

from core.methods.messages import Reply, Request
from core.subjects.http_client import HttpClient
from core.subjects.replies import reply_from, text_of, tool_call

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicClient(HttpClient):
    default_url = "https://api.anthropic.com/v1"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    endpoint = "/messages"

    def headers(self, key: str) -> dict[str, str]:
        named = {"x-api-key": key} if key and not self.is_access_token(key) else super().headers(key)
        return {"anthropic-version": "2023-06-01"} | named

    def flag_members(self) -> dict[str, Any]:
        return {"max_tokens": self.options.max_tokens, "temperature": self.options.temperature}

    def needed_members(self) -> dict[str, Any]:
        return {"max_tokens": int(self.options.max_tokens)}

    def body(self, request: Request) -> dict[str, Any]:
        body = super().body(request)
        # A bare list of messages has nowhere else for its system prompt.
        if body["messages"][0].get("role") == "system":
            return {"system": body["messages"][0].get("content")} | body | {"messages": body["messages"][1:]}
        return body

    def with_system(self, body: dict[str, Any], system: str) -> dict[str, Any]:
        return body | {"system": system}

    def read(self, body: Any) -> Reply:
        usage, blocks = body.get("usage") or {}, body["content"]
        return reply_from(
            body,
            text_of(blocks),
            [tool_call(block["name"], block.get("input")) for block in blocks if block.get("type") == "tool_use"],
            body.get("stop_reason"),
            (sum(usage.get(name) or 0 for name in _INPUT_COUNTS) if usage else None, usage.get("output_tokens")),
            reasoning="".join(block["thinking"] for block in blocks if block.get("type") == "thinking"),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            category=(body.get("stop_details") or {}).get("category"),
        )
