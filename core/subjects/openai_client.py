"""OpenAI's chat API, and the servers that speak it."""

from typing import Any

from core.common.errors import CallFailed
from core.methods.messages import Reply
from core.subjects.http_client import HttpClient, response, text_of
from core.subjects.subject import Server
from core.subjects.transport import is_loopback

# Ollama's /v1 silently cuts an oversized prompt to no less than half of a window of 4,096 tokens.
_MAY_BE_CUT_BY_OLLAMA = 2000


class OpenAIClient(HttpClient):
    default_url = "https://api.openai.com/v1"
    default_key_variable = "OPENAI_API_KEY"
    endpoint = "/chat/completions"

    def headers(self, key: str) -> dict[str, str]:
        return {"api-key": key} if key and self._is_at("azure.com") else super().headers(key)

    def parameters(self) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the older name, and several other servers ignore the newer.
        usual = "max_completion_tokens" if self._is_at("openai.com") or self._is_at("azure.com") else "max_tokens"
        parameters: dict[str, Any] = {
            self.options.max_tokens_field or usual: self.options.max_tokens,
            "temperature": self.options.temperature,
        }
        if self._is_at("openrouter.ai"):  # it would otherwise switch hosts, drop settings and shorten prompts
            parameters |= {"provider": {"require_parameters": True, "allow_fallbacks": False}, "transforms": []}
        return parameters

    def read(self, body: Any, prompt: str) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        reason = "error" if choice.get("error") else choice.get("finish_reason")
        # Gemini leaves the message out when it blocks one. With any other reason, that is a broken response.
        message = choice.get("message") or {}
        read = response(
            text_of(message.get("content")),
            "tool_calls" if message.get("tool_calls") and reason == "stop" else reason,
            body.get("model"),
            (usage.get("prompt_tokens"), usage.get("completion_tokens")),
            refusal=message.get("refusal"),
            reasoning=message.get("reasoning") or message.get("reasoning_content"),
            reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            system_fingerprint=body.get("system_fingerprint"),
        )
        if not message and read.error is None and read.stop_reason != "max_tokens":
            raise KeyError("message")
        if body.get("system_fingerprint") == "fp_ollama" and (read.input_tokens or 0) >= _MAY_BE_CUT_BY_OLLAMA:
            raise CallFailed("Ollama's /v1 may shorten a prompt this long. Leave out --openai, and /v1 in the address.")
        return read

    def server(self) -> Server:
        if is_loopback(self.url):
            for software, path, key in (("llama.cpp", "/props", "build_info"), ("vLLM", "/version", "version")):
                if version := self.look_up(path).get(key):
                    return {"software": f"{software} {version}"}
        return {}

    def _is_at(self, domain: str) -> bool:
        return f".{self.url.hostname}".endswith(f".{domain}")
