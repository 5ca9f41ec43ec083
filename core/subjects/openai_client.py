"""OpenAI's chat API, and the servers that speak it."""

import re
from typing import Any

from core.common.errors import CallFailed
from core.common.terminal import note
from core.methods.messages import Reply, Request
from core.subjects.cache_marks import ChatMarks, Marks
from core.subjects.chat_form import Json, form_of
from core.subjects.http_client import HttpClient
from core.subjects.prompt_cache import PromptCache
from core.subjects.replies import function_calls, reply_from, text_of
from core.subjects.subject import Server
from core.subjects.transport import is_loopback

# Ollama's /v1 silently cuts an oversized prompt to no less than half of a window of 4,096 tokens.
_MAY_BE_CUT_BY_OLLAMA = 2000
_CAPS = ("max_completion_tokens", "max_tokens")
_HOSTED = ("openai.com", "azure.com", "openrouter.ai", "googleapis.com", "deepseek.com")
_NO_COMPRESSION = {"id": "context-compression", "enabled": False}
_GPT_WITH_MARKS = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_GEMINI_WITHOUT_TEMPERATURE = re.compile(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])")


class OpenAIClient(HttpClient):
    default_url = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)
    endpoint = "/chat/completions"
    marks: Marks = ChatMarks()
    _is_vllm = False  # known once the server has been asked

    def headers(self, key: str) -> dict[str, str]:
        if key and self._is_at("azure.com") and not self.is_access_token(key):
            return {"api-key": key}
        return super().headers(key)

    def prompt_cache(self) -> PromptCache:
        may_be_openai = self._is_at("openai.com", "azure.com") or is_loopback(self.url)  # a gateway on this machine
        return PromptCache(self.marks, may_be_openai and bool(_GPT_WITH_MARKS.match(self.options.model)))

    def flag_members(self) -> dict[str, Any]:
        options, own = self.options, self.options.request or {}
        in_request = next((name for name in _CAPS if name in own and form_of(own) == "openai"), None)
        cap = options.max_tokens_field or in_request or self._cap_name()
        renamed = {in_request: None, cap: int(options.max_tokens)} if in_request and in_request != cap else {}
        return {cap: options.max_tokens, "temperature": options.temperature} | renamed

    def own_settings(self, settings: Json, form: str) -> Json:
        settings = super().own_settings(settings, form)
        if form != "openai" and "max_tokens" in settings:
            settings[self._cap_name()] = settings.pop("max_tokens")
        return settings

    def neutral_members(self) -> dict[str, Any]:
        if self._is_at("openrouter.ai"):  # it would otherwise switch hosts and drop settings
            return {"provider": {"require_parameters": True, "allow_fallbacks": False}}
        # vLLM would take these from the model's generation_config.json. Other servers may refuse them.
        return {"repetition_penalty": 1, "top_p": 1, "top_k": 0, "min_p": 0} if self._is_vllm else {}

    def needed_members(self) -> dict[str, Any]:
        return {"plugins": [_NO_COMPRESSION]} if self._is_at("openrouter.ai") else {}

    def body(self, request: Request) -> dict[str, Any]:
        body = super().body(request)
        plugins = body.get("plugins")  # a list of the user's has taken the place of ours
        if plugins is not None and self._is_at("openrouter.ai") and "context-compression" not in str(plugins):
            body["plugins"] = [*plugins, _NO_COMPRESSION]
        return body

    def read(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        reason = "error" if choice.get("error") else choice.get("finish_reason")
        message, cached = choice.get("message") or {}, usage.get("prompt_tokens_details") or {}
        reply = reply_from(
            body,
            text_of(message.get("content")),
            function_calls(message),
            "tool_calls" if message.get("tool_calls") and reason == "stop" else reason,
            (usage.get("prompt_tokens"), _output_tokens(usage)),
            refusal=message.get("refusal"),
            reasoning=message.get("reasoning") or message.get("reasoning_content"),
            reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            cache_read_tokens=cached.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),  # or DeepSeek's
            cache_write_tokens=cached.get("cache_write_tokens"),
            system_fingerprint=body.get("system_fingerprint"),
            provider=body.get("provider"),  # the host that OpenRouter chose
        )
        # Gemini leaves out a message that it blocks or cannot form. With any other reason, that is a broken response.
        if not message and reply.text is not None and reply.stop_reason != "max_tokens":
            raise KeyError("message")
        if body.get("system_fingerprint") == "fp_ollama" and (reply.input_tokens or 0) >= _MAY_BE_CUT_BY_OLLAMA:
            problem = "Ollama's /v1 may shorten a prompt this long. Leave out --openai, and /v1 in the address."
            raise CallFailed(problem, "rejected")
        return reply

    def prepare(self) -> Server:
        server = super().prepare()
        if self._ignores_temperature():
            note(f"{self.options.model} is reported to ignore the temperature, so its replies may vary at any.")
        return server

    def server(self) -> Server:
        if self._is_at(*_HOSTED):
            return {}
        if is_loopback(self.url) and (build := self.look_up("/props").get("build_info")):
            return {"software": f"llama.cpp {build}"}
        models = self.look_up(f"{self.url.path}/models").get("data")
        if models and not (isinstance(models, list) and any(_is_of_vllm(model) for model in models)):
            return {}
        version = self.look_up("/version").get("version") if models or is_loopback(self.url) else None
        if not (models or version):
            return {}
        self._is_vllm = True
        self.settle()
        return {"software": f"vLLM {version or ''}".strip()}

    def _cap_name(self) -> str:
        """Return what the server calls the cap, unless a request in the chat form says so itself."""
        # OpenAI's reasoning models refuse the older name, and several other servers ignore the newer.
        usual = "max_completion_tokens" if self._is_at("openai.com", "azure.com") else "max_tokens"
        return self.options.max_tokens_field or usual

    def _ignores_temperature(self) -> bool:
        parameters = self.settings["parameters"]
        is_thinking = self._is_at("deepseek.com") and parameters.get("thinking") != {"type": "disabled"}
        return "temperature" in parameters and bool(
            is_thinking or _GEMINI_WITHOUT_TEMPERATURE.search(self.options.model)
        )

    def _is_at(self, *domains: str) -> bool:
        return any(f".{self.url.hostname}".endswith(f".{domain}") for domain in domains)


def _is_of_vllm(model: object) -> bool:
    return isinstance(model, dict) and model.get("owned_by") == "vllm"


def _output_tokens(usage: dict[str, Any]) -> object:
    """Return the tokens that are billed as output. Gemini counts its thinking only in the total."""
    written, total, read = (usage.get(name) for name in ("completion_tokens", "total_tokens", "prompt_tokens"))
    if isinstance(total, int) and isinstance(read, int):
        return max(written if isinstance(written, int) else 0, total - read)
    return written
