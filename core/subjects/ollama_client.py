"""Ollama's own chat API, which unlike its /v1 can be told not to shorten a prompt."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult

from core.measure.chain import digest
from core.methods.messages import Reply
from core.subjects.http_client import HttpClient, response, text_of
from core.subjects.subject import Server


class OllamaClient(HttpClient):
    default_url = "http://localhost:11434"
    endpoint = "/api/chat"
    weights_file: Path  # known once the server has named its weights; never recorded

    def base(self, given: str | None) -> SplitResult:
        return super().base(_as_ollama_reads(given or os.environ.get("OLLAMA_HOST", "")))

    def parameters(self) -> dict[str, Any]:
        # Every sampling setting is sent: Ollama's default repeat penalty changes replies even at temperature 0.
        options = {
            "temperature": self.options.temperature,
            "num_predict": self.options.max_tokens,
            "num_ctx": self.options.context,
            "top_k": 0,
            "top_p": 1,
            "min_p": 0,
            "repeat_penalty": 1,
            "presence_penalty": 0,
            "frequency_penalty": 0,
        }
        return {"options": options, "truncate": False, "shift": False}

    def read(self, body: Any, prompt: str) -> Reply:
        message = body["message"]
        reason = "tool_calls" if message.get("tool_calls") else body.get("done_reason", "stop")
        return response(
            text_of(message.get("content")),
            reason if body["done"] else "length",
            body.get("model"),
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
        if weights := re.search(r"^FROM (.*sha256[-:]([0-9a-f]{64}))", str(shown.get("modelfile")), re.MULTILINE):
            self.weights_file, server["weights_sha256"] = Path(weights[1]), weights[2]
            # Ollama lists the parameters in any order.
            parameters = sorted(str(shown.get("parameters")).splitlines())
            server["setup_sha256"] = digest([str(shown.get("template")), str(shown.get("system")), parameters])
        return server


def _as_ollama_reads(host: str) -> str:
    """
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
