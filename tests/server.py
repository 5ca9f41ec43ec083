"""A scripted model server on loopback, which speaks as Ollama, OpenAI and Anthropic do.

    with Server(lambda call: "DECISION: A") as server:
        cli("run", ..., "--base-url", server.url)

The script gets a Call and returns a reply's text, ToolCalls, a Raw response, or HANG_UP.
`server.calls` lists the calls.
"""

import json
import socket
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = object()


class Call(NamedTuple):
    number: int
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        turns = self.body.get("messages") or self.body["input"]
        return turns if isinstance(turns, str) else turns[-1]["content"]


class Raw(NamedTuple):
    """A response as it is. The body is JSON, bytes, or an iterator of bytes that is sent in chunks."""

    status: int
    body: object
    headers: dict = {}


class ToolCalls(list):
    """Pairs of a tool's name and its arguments, which are sent in the format of the API that was called."""

    def body(self, api, model):
        if api == "messages":
            blocks = [{"type": "tool_use", "id": "t", "name": name, "input": given} for name, given in self]
            return anthropic_body("", "tool_use", model) | {"content": blocks}
        if api == "responses":
            items = [{"type": "function_call", "name": name, "arguments": json.dumps(given)} for name, given in self]
            return responses_body("", model=model) | {"output": items}
        spelled = (lambda given: given) if api == "chat" else json.dumps
        calls = [{"function": {"name": name, "arguments": spelled(given)}} for name, given in self]
        if api == "chat":
            return ollama_body("", model=model, tool_calls=calls)
        return openai_body(None, "tool_calls", model, tool_calls=calls)


def by_prompt(call):
    """A deterministic model that is sensitive to every character."""
    return f"DECISION: {'AB'[sha256(call.prompt.encode()).digest()[0] % 2]}"


def openai_body(text, reason="stop", model="mock", **message):
    return {
        "model": model,
        "choices": [{"finish_reason": reason, "message": {"role": "assistant", "content": text, **message}}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


def ollama_body(text, reason="stop", model="mock", **message):
    counts = {"prompt_eval_count": 100, "eval_count": 10}
    return {"model": model, "message": {"content": text, **message}, "done": True, "done_reason": reason, **counts}


def anthropic_body(text, reason="end_turn", model="mock"):
    usage = {"input_tokens": 100, "output_tokens": 10}
    return {"model": model, "content": [{"type": "text", "text": text}], "stop_reason": reason, "usage": usage}


def responses_body(text, status="completed", model="mock", **members):
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    usage = {"input_tokens": 100, "output_tokens": 10}
    return {"model": model, "status": status, "error": None, "output": [said], "usage": usage, **members}


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script=by_prompt, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script, self.calls, self.lock = script, [], threading.Lock()
        self.connections = self.in_flight = self.most_in_flight = 0
        self.closes_idle = False
        self.weights = {}  # model -> the sha256 that Ollama's /api/show gives; "0" * 64 otherwise
        self.modelfile = ""  # further lines of it
        self.pages = {"/api/version": {"version": "0.0.0"}}
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-call."""


def closed_url():
    """An address of ours where nothing listens any more."""
    with Server() as server:
        return server.url


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections += 1

    def do_GET(self):
        self._send(
            Raw(200, self.server.pages[self.path]) if self.path in self.server.pages else Raw(404, {"error": "no page"})
        )

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            weights = server.weights.get(body["model"], "0" * 64)
            return self._send(Raw(200, {"modelfile": f"FROM /home/someone/blobs/sha256-{weights}\n{server.modelfile}"}))
        with server.lock:
            call = Call(len(server.calls), self.path, {k.lower(): v for k, v in self.headers.items()}, body)
            server.calls.append(call)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            answer = server.script(call)
        finally:
            with server.lock:
                server.in_flight -= 1
        if answer is HANG_UP:
            self.close_connection = True
            return self.connection.shutdown(socket.SHUT_RDWR)
        if isinstance(answer, ToolCalls):
            answer = Raw(200, answer.body(self.path.split("/")[-1], body["model"]))
        elif isinstance(answer, str):
            shapes = {"chat": ollama_body, "messages": anthropic_body, "responses": responses_body}
            shape = shapes.get(self.path.split("/")[-1], openai_body)
            answer = Raw(200, shape(answer, model=body["model"]))
        return self._send(answer)

    def _send(self, raw):
        body = json.dumps(raw.body).encode() if isinstance(raw.body, (dict, list)) else raw.body
        framing = {"Content-Length": len(body)} if isinstance(body, bytes) else {"Transfer-Encoding": "chunked"}
        self.send_response(raw.status)
        for name, value in (framing | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if isinstance(body, bytes):
            self.wfile.write(body)
        else:
            for piece in body:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")
        self.close_connection = self.server.closes_idle or "Content-Length" in raw.headers

    def log_message(self, *_):
        pass
