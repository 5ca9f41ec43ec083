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

_BLOCK_CODES = (
    *("content_filter", "invalid_prompt", "content_policy_violation", "cyber_policy", "bio_policy"),
    *("misalignment_policy_violation", "image_content_policy_violation"),
)
_CUT_OFF = re.compile("token repeat limit|max_tokens or model output limit was reached")
_QUOTA = re.compile(
    "insufficient_quota|credit.balance|enforced_spend_limit_reached|usage limits|perday|per.day|daily (limit|quota)"
    r'|"quotaid": "[^"]*daily'
)
_OVERFLOW = re.compile("context.(size|length|window)|prompt is too long|maximum context|too many tokens")
_NO_HOST = "no endpoints found that can handle"  # OpenRouter's 404
# A server may quote the request or the prompt, so the word alone shows nothing.
_REFUSED = "unsupported|not support|deprecated|not allowed|not permitted|unknown|unrecognized|invalid|must|only|cannot"
_TEMPERATURE = re.compile(
    rf'"param": "temperature"|({_REFUSED})[^,.{{]{{0,30}}\btemperature\b|\btemperature\b[^,{{}}]{{0,40}}({_REFUSED})'
)
_REMEDIES = (
    (
        r"max_tokens.{0,80}(not supported|unsupported)|unsupported.{0,80}max_tokens",
        "Add --max-tokens-field max_completion_tokens.",
    ),
    (
        r"max_completion_tokens.{0,80}(not supported|unknown|extra)|(unknown|unrec).{0,80}max_completion",
        "Add --max-tokens-field max_tokens.",
    ),
    (_TEMPERATURE.pattern, "Add --temperature none to leave it to the model."),
    (r"(max_(completion_|output_)?tokens|num_predict)(?!\W{2,4}\d+[,}])", "Choose another --max-tokens."),
    (r"model\b.{0,200}(not found|not exist)|model_not_found|not_found_error", "Check --model (Ollama: `ollama list`)."),
    (
        r'support tools|tool_choice|tool choice|response_format|output_config|--jinja|"param": "tools',
        "Check the tools and the schema in --request against what this model takes.",
    ),
    (
        r"\bthinking\b.{0,40}(support|type|budget)|support think|reasoning[_.]effort|unknown (name|field|param)"
        "|unrecognized (request )?(arg|key|field)|unsupported.(param|value)|extra inputs",
        "Check --extra-body or --request.",
    ),
)


def is_error(status: int, body: Any) -> bool:
    return status != 200 or not isinstance(body, dict) or bool(body.get("error"))


def outcome_of_error(status: int, body: Any, headers: Message, where: str) -> Reply:
    """Return the Reply that an error stands for, if it is the provider's last word on this content. Otherwise raise."""
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error") or error if isinstance(error, dict) else error
    fields = error if isinstance(error, dict) else {}
    message = excerpt(str(fields.get("message") or error or "an empty body"), 300)
    said = json.dumps(error)[:5000].lower()
    # An error under HTTP 200 may carry the status that it should have had.
    code = fields["code"] if status == 200 and isinstance(fields.get("code"), int) else status
    if status == 200 and fields.get("code") == "rate_limit_exceeded":
        code = 429

    if code in (200, 400) and (fields.get("code") in _BLOCK_CODES or "content filtering" in message.lower()):
        return Reply(None, None, error=message)
    if code == 403 and (fields.get("code") in _BLOCK_CODES or "flagged_input" in said or "requires moderation" in said):
        return Reply(None, None, error=message)
    if code in (400, 500) and _CUT_OFF.search(said):
        return Reply(None, "max_tokens", details={"stop_reason": message})

    kind, remedy = _diagnosis(code, said)
    if kind in ("transient", "rejected"):
        kind = {"true": "transient", "false": "rejected"}.get(headers.get("x-should-retry", ""), kind)
    setting = "temperature" if kind == "setting" and "--temperature" in remedy else ""
    wait = retry_after(headers) or _wait_in(said)
    answer = f"HTTP {status}" if status != 200 else "with an error"
    raise CallFailed(f"{where} answered {answer}: {message}\n{remedy}".strip(), kind, status, wait, setting)


def _diagnosis(code: int, said: str) -> tuple[str, str]:
    """Return the kind of a failure, as CallFailed names it, and its remedy."""
    if 300 <= code < 400:
        return "fatal", "Redirects are not followed. Give the final address with --base-url."
    if code == 402 or (code in (200, 400, 429) and _QUOTA.search(said)):
        return "fatal", "The account's quota or credit is used up."
    if code == 429 and "request too large" in said:
        return "rejected", "This one request is over the account's limit. Lower --max-tokens, or shorten the text."
    if code == 429:
        return "rate_limit", "Try a lower --concurrency."
    if code == 404 and _NO_HOST in said:
        return "setting", "No host of this model takes all the settings. Try --temperature none, or fewer of your own."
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


def _wait_in(said: str) -> float:
    """Return the seconds to wait that Gemini gives in the body of a 429."""
    if delay := re.search(r'"retrydelay": "(\d{1,9}(\.\d+)?)s"', said):
        return float(delay[1])
    return 60 if re.search(r'"quotaid": "[^"]*perminute', said) else 0


def retry_after(headers: Message) -> float:
    """Return the seconds to wait that a response's headers ask for, or 0."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / scale
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(value) - clock.now()).total_seconds())
    return 0
