"""Ollama's own chat API, which unlike its /v1 can be told not to shorten a prompt."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult

from core.common.errors import UserError
from core.common.terminal import excerpt, note
from core.measure.chain import digest
from core.methods.messages import Reply, Request
from core.subjects.chat_form import Json, chat_messages, chat_settings
from core.subjects.forms.ollama import ollama_messages, ollama_settings
from core.subjects.http_client import HttpClient
from core.subjects.replies import function_calls, reply_from, text_of
from core.subjects.subject import ModelOptions, Server

_BLOB = "sha256[-:]([0-9a-f]{64})"
# The members that Ollama reads. It passes over any other without a word.
_MEMBERS = (
    *("model", "messages", "stream", "format", "keep_alive", "tools", "options", "think", "truncate", "shift"),
    *("logprobs", "top_logprobs"),
)
_OPTIONS = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p", "seed", "stop", "num_predict", "num_keep"),
    *("repeat_last_n", "repeat_penalty", "presence_penalty", "frequency_penalty"),
    *("num_ctx", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread"),
)
_OF_OTHER_PROVIDERS = (
    *("response_format", "output_config", "system", "max_tokens", "max_completion_tokens", "functions"),
    *("reasoning_effort", "thinking", *_OPTIONS),
)


class OllamaClient(HttpClient):
    default_url = "http://localhost:11434"
    endpoint = "/api/chat"
    weights_file: Path  # known once the server has named its weights; never recorded
    is_adapted = False  # whether its Modelfile has an ADAPTER or a MESSAGE

    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options)
        if ignored := [member for member in _OF_OTHER_PROVIDERS if options.extra_body.get(member) is not None]:
            raise UserError(
                f"--extra-body has `{ignored[0]}`, which Ollama's own API would ignore. "
                "Add --openai or --anthropic, or use Ollama's `options`, `format`, `tools` and `think`."
            )

    def base(self, given: str | None) -> SplitResult:
        return super().base(_as_ollama_reads(given or os.environ.get("OLLAMA_HOST", "")))

    def concurrency(self) -> int:
        return 1 if self.url.scheme == "http" else super().concurrency()  # on any machine, it answers one at a time

    def conversation(self, own: Mapping[str, Any], form: str) -> Json:
        return {"messages": ollama_messages(chat_messages(own, form))}

    def own_settings(self, settings: Json, form: str) -> Json:
        return ollama_settings(chat_settings(settings, form), _OPTIONS)

    def flag_members(self) -> dict[str, Any]:
        temperature, cap, context = self.options.temperature, self.options.max_tokens, self.options.context
        return {"options": {"temperature": temperature, "num_predict": cap, "num_ctx": context}}

    def neutral_members(self) -> dict[str, Any]:
        # Ollama's default repeat penalty changes replies even at temperature 0.
        penalties = {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
        return {"options": {"top_k": 0, "top_p": 1, "min_p": 0, **penalties}}

    def needed_members(self) -> dict[str, Any]:
        return {"truncate": False, "shift": False}

    def prepare(self) -> Server:
        sent = self.body(Request(""))
        options = sent["options"] if isinstance(sent.get("options"), dict) else {}
        ignored = [name for name in sent if name not in _MEMBERS]
        ignored += (f"options.{name}" for name in options if name not in _OPTIONS)
        if ignored:
            note(f"Ollama is not known to read {excerpt(', '.join(ignored), 200)}, so expect no effect on its replies.")
        return super().prepare()

    def read(self, body: Any) -> Reply:
        message = body["message"]
        calls, reason = function_calls(message), body.get("done_reason", "stop") if body["done"] else "length"
        return reply_from(
            body,
            text_of(message.get("content")),
            calls,
            "tool_calls" if calls and reason != "length" else reason,
            (body.get("prompt_eval_count"), body.get("eval_count")),
            reasoning=message.get("thinking"),
            load_duration_ns=body.get("load_duration"),
            eval_duration_ns=body.get("eval_duration"),
        )

    def server(self) -> Server:
        version = self.look_up(f"{self.url.path}/api/version").get("version")
        if not version:
            return {}
        server: Server = {"software": f"ollama {version}"}
        shown = self.look_up(f"{self.url.path}/api/show", {"model": self.options.model})
        modelfile = str(shown.get("modelfile"))
        if weights := re.search(f"^FROM (.*{_BLOB})", modelfile, re.MULTILINE):
            adapters = re.findall(f"^ADAPTER .*{_BLOB}", modelfile, re.MULTILINE)
            messages = shown.get("messages") or re.findall("^MESSAGE .*", modelfile, re.MULTILINE)
            self.weights_file, self.is_adapted = Path(weights[1]), bool(adapters or messages)
            server["weights_sha256"] = digest([weights[2], *adapters]) if adapters else weights[2]
            # Ollama lists the parameters in any order.
            setup = [
                str(shown.get("template")),
                str(shown.get("system")),
                sorted(str(shown.get("parameters")).splitlines()),
            ]
            server["setup_sha256"] = digest([*setup, adapters, messages] if self.is_adapted else setup)
        return server


def _as_ollama_reads(host: str) -> str:
    """Return the address that Ollama itself takes a value of OLLAMA_HOST to mean.

    >>> [_as_ollama_reads(host) for host in ("0.0.0.0", "'box:8000/llm'", "ollama.com")]
    ['http://127.0.0.1:11434', 'http://box:8000/llm', 'https://ollama.com']
    """
    scheme, _, rest = host.strip("\"' ").rpartition("://")
    if not rest or (not scheme and rest == "ollama.com"):
        return rest and f"https://{rest}"
    name, slash, path = rest.partition("/")
    if name in ("::", "::1"):
        name = "[::1]"
    name = re.sub(r"^(0\.0\.0\.0|)(?=:|$)", "127.0.0.1", name).replace("[::]", "[::1]")
    port = "" if scheme or re.search(r":\d+$", name) else ":11434"
    return f"{scheme or 'http'}://{name}{port}{slash}{path}"
