"""Anthropic's messages API."""

from typing import Any

from core.methods.messages import Reply
from core.subjects.http_client import HttpClient, response, text_of

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicClient(HttpClient):
    default_url = "https://api.anthropic.com/v1"
    default_key_variable = "ANTHROPIC_API_KEY"
    endpoint = "/messages"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def parameters(self) -> dict[str, Any]:
        return {"max_tokens": self.options.max_tokens, "temperature": self.options.temperature}

    def request(self, prompt: str) -> dict[str, Any]:
        request = super().request(prompt)
        if self.options.system:
            request["system"] = request["messages"].pop(0)["content"]
        return request

    def read(self, body: Any, prompt: str) -> Reply:
        usage, blocks = body.get("usage") or {}, body["content"]
        return response(
            text_of(blocks),
            body.get("stop_reason"),
            body.get("model"),
            (sum(usage.get(name) or 0 for name in _INPUT_COUNTS) if usage else None, usage.get("output_tokens")),
            reasoning="".join(block["thinking"] for block in blocks if block.get("type") == "thinking"),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            category=(body.get("stop_details") or {}).get("category"),
        )
