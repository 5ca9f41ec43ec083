"""A script for `Server` that caches and bills as OpenAI (GPT-5.6 and later) and Anthropic document it.

It is synthetic: a token is 4 characters. It shares no code with the client, so that it can check the client's count.
"""

import json
import time

from tests.server import Raw, anthropic_body, openai_body, responses_body

PRICE_IN, PRICE_OUT = 1, 5  # for a million tokens
PRICES = ("--price-in", PRICE_IN, "--price-out", PRICE_OUT)


class Billing:
    def __init__(self, seconds=0):
        self.seconds = seconds  # before an answer begins, and so before what it wrote can be read
        self.cached, self.costs, self.writes, self.texts, self.input_tokens = set(), [], 0, [], 0

    def __call__(self, call):
        api, body = call.path.split("/")[-1], call.body
        ends, marked = prefixes(body, "cache_control" if api == "messages" else "prompt_cache_breakpoint")
        if api != "messages" and body.get("prompt_cache_options") != {"mode": "explicit"}:
            marked = [*marked, ends[-1]]
        marked = [text for text in marked if len(text) // 4 >= (512 if api == "messages" else 1024)]
        last = len(marked[-1]) if marked else 0
        total = len(ends[-1]) // 4
        read = max((len(text) // 4 for text in ends if text in self.cached and len(text) <= last), default=0)
        written = last // 4 - read
        time.sleep(self.seconds)
        self.cached.update(marked)
        self.texts.append(ends[-1])
        self.writes += written > 0
        self.input_tokens += total
        self.costs.append(((total - read - written + 0.1 * read + 1.25 * written) * PRICE_IN + 2 * PRICE_OUT) / 1e6)
        return Raw(200, _answer(api, body["model"], total, read, written))


def prefixes(body, mark):
    """Return all that is read up to the end of each block, and those of them that have the mark."""
    turns = body.get("messages") or body["input"]
    turns = [{"role": "user", "content": turns}] if isinstance(turns, str) else turns
    if system := body.get("system") or body.get("instructions"):
        turns = [{"role": "system", "content": system}, *turns]
    blocks = [(json.dumps({key: tool[key] for key in tool if key != mark}), tool) for tool in body.get("tools", ())]
    for turn in turns:
        blocks.append((f"<{turn['role']}>".replace("developer", "system"), {}))
        parts = [{"text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"]
        blocks += [(part["text"], part) for part in parts]
    read, ends, marked = "", [], []
    for text, block in blocks:
        read += text
        ends.append(read)
        if mark in block:
            marked.append(read)
    return ends, marked


def _answer(api, model, total, read, written):
    if api == "messages":
        cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        usage = {"input_tokens": total - read - written, "output_tokens": 2, **cache}
        return anthropic_body("A", model=model) | {"usage": usage}
    cache = {"cached_tokens": read, "cache_write_tokens": written}
    if api == "responses":
        usage = {"input_tokens": total, "output_tokens": 2, "input_tokens_details": cache}
        return responses_body("A", model=model) | {"usage": usage}
    usage = {"prompt_tokens": total, "completion_tokens": 2, "prompt_tokens_details": cache}
    return openai_body("A", model=model) | {"usage": usage}
