"""The worked example of the Client contract: local open weights that must answer alike on every day.

`complete(prompt, meta)` asks the prompt alone, in a fresh conversation, and returns the text as written
with the stop reason translated. It does not read `meta`, and a request that fails raises.
"""

from pathlib import Path
from typing import Any, cast

from core.common.errors import UserError
from core.common.files import file_sha256
from core.measure.client import Meta, Response
from core.methods.messages import Request
from core.subjects.ollama_client import OllamaClient
from core.subjects.subject import ModelOptions, Server
from core.subjects.transport import is_loopback

_DETERMINISM = {
    "temperature": 0,
    "top_k": 1,
    "seed": 0,
    "num_ctx": 2048,
    "num_predict": 64,
    # These change the order of floating-point sums, and so can tip a near tie.
    "num_thread": 1,
    "num_batch": 512,
    "num_gpu": 0,
}


class ReferenceClient(OllamaClient):
    varies_seed = False  # its replies are meant to repeat

    def __init__(self, model: str, weights_sha256: str, base_url: str | None = None) -> None:
        super().__init__(ModelOptions(model=model, base_url=base_url))
        self._pinned = weights_sha256
        if not is_loopback(self.url):
            raise UserError("The reference model must run on this machine, where nobody else can change it.")

    def flag_members(self) -> dict[str, Any]:
        return {"options": _DETERMINISM, "think": False}

    def complete(self, prompt: str, meta: Meta) -> Response:
        return cast(Response, self.ask(Request(prompt), meta))  # a Reply has all its fields

    def prepare(self) -> Server:
        server = super().prepare()
        if "weights_sha256" not in server:
            raise UserError(f"No Ollama at {self.url.netloc} has the reference model {self.options.model}.")
        if self.is_adapted:
            raise UserError(
                f"The reference model {self.options.model} has an ADAPTER or a MESSAGE, which the pin of its weights "
                "does not cover. Create it without them."
            )
        for found in (server["weights_sha256"], _file_sha256(self.weights_file)):
            if found not in (self._pinned, None):
                raise UserError(f"The reference model's weights have sha256 {found}, but {self._pinned} is pinned.")
        return server


def _file_sha256(path: Path) -> str | None:
    """Return a file's hash, or None if only the server may read it, as when Ollama is a service or in a container."""
    try:
        return file_sha256(path)
    except OSError:
        return None
