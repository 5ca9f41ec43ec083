"""What a server's error means: a block of the content, a passing fault, or something for the user to fix."""

import json
import re
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from core.common import clock
from core.common.errors import CallFailed
from core.common.terminal import excerpt
from core.methods.messages import Reply

_BLOCK_CODES = ("content_filter", "invalid_prompt", "content_policy_violation", "cyber_policy")
_QUOTA = re.compile(
    "insufficient_quota|credit.balance|enforced_spend_limit_reached|usage limits|perday|per.day|daily (limit|quota)"
)
_OVERFLOW = re.compile("context.(size|length|window)|prompt is too long|maximum context|too many tokens")
_REMEDIES = (
    (
        r"max_tokens.*(not supported|unsupported)|unsupported.*max_tokens",
        "Add --max-tokens-field max_completion_tokens.",
    ),
    (
        r"max_completion_tokens.*(not supported|unknown|extra)|(unknown|unrec).*max_completion",
        "Add --max-tokens-field max_tokens.",
    ),
    ("temperature", "Add --temperature none to leave it to the model."),
    ("max_tokens|max_completion_tokens|num_predict", "Choose another --max-tokens."),
    (r"model\b.{0,200}(not found|not exist)|model_not_found|not_found_error", "Check --model (Ollama: `ollama list`)."),
    (r"think|reasoning|unknown (name|field|param)|unrecognized|unsupported|extra inputs", "Check --extra-body."),
)


def is_error(status: int, body: Any) -> bool:
    return status != 200 or not isinstance(body, dict) or bool(body.get("error"))


def outcome_of_error(status: int, body: Any, headers: Message, where: str) -> Reply:
    """The Reply that an error stands for, if it is the provider's last word on this content. Otherwise raise."""
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error") or error if isinstance(error, dict) else error
    fields = error if isinstance(error, dict) else {}
    message = excerpt(str(fields.get("message") or error or "an empty body"), 300)
    said = json.dumps(error)[:5000].lower()
    # An error under HTTP 200 may carry the status that it should have had.
    code = fields["code"] if status == 200 and isinstance(fields.get("code"), int) else status

    if code in (200, 400) and (fields.get("code") in _BLOCK_CODES or "content filtering" in message.lower()):
        return Reply(None, None, error=message)
    if code == 403 and ("flagged_input" in said or "requires moderation" in said):
        return Reply(None, None, error=message)
    if code == 500 and "token repeat limit" in said:
        return Reply(None, "max_tokens", details={"stop_reason": message})

    kind, remedy = _diagnosis(code, said)
    if kind in ("transient", "rejected"):
        kind = {"true": "transient", "false": "rejected"}.get(headers.get("x-should-retry", ""), kind)
    setting = "temperature" if kind == "setting" and "temperature" in said else ""
    raise CallFailed(
        f"{where} answered HTTP {status}: {message}\n{remedy}".strip(), kind, status, _retry_after(headers), setting
    )


def _diagnosis(code: int, said: str) -> tuple[str, str]:
    if 300 <= code < 400:
        return "fatal", "Redirects are not followed. Give the final address with --base-url."
    if code == 402 or (code in (200, 400, 429) and _QUOTA.search(said)):
        return "fatal", "The account's quota or credit is used up."
    if code == 429:
        return "rate_limit", "Try a lower --concurrency, or more --retries."
    if code in (401, 403, 407) or "api key" in said:
        return "fatal", "Check the key, and name its variable with --api-key-env."
    if code == 413 or _OVERFLOW.search(said):
        return "rejected", "The prompt does not fit. Raise the context (Ollama: --context), or lower --max-tokens."
    if code == 200 and "unexpected endpoint" in said:
        return "fatal", "Check --base-url: it usually ends in /v1."
    if code in (200, 408, 409) or code >= 500:
        return "transient", ""
    remedy = next((remedy for pattern, remedy in _REMEDIES if re.search(pattern, said)), "")
    if code in (404, 405):
        return "fatal", remedy or "Check --base-url and --model, and add --openai for an OpenAI-compatible server."
    return "setting" if remedy else "rejected", remedy


def _retry_after(headers: Message) -> float:
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / scale
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(value) - clock.now()).total_seconds())
    return 0
