"""A chat server that costs next to nothing: mock.py LATENCY_SECONDS [WORD]

It prints its port, and GET /calls its count. It answers by a hash of the request, or by whether that has the word.
Every response has the same id, as some servers' do.
"""

import asyncio
import json
import re
import sys
from zlib import crc32

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def framed(value):
    body = json.dumps(value).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def completion(option):
    text = f"{('Both courses have their merits, and one of them has a few more. ' * 7)[:388]}\nDECISION: {option}"
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 150, "completion_tokens": 100}
    return framed({"id": "chatcmpl-mock", "model": "mock", "choices": [choice], "usage": usage})


class Connection(asyncio.Protocol):
    calls = latency = 0
    word = b""
    replies = (completion("A"), completion("A"), completion("B"))

    def connection_made(self, transport):
        self.send, self.received = transport.write, b""

    def data_received(self, data):
        self.received += data
        head, is_whole, body = self.received.partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if not is_whole or (length and len(body) < int(length[1])):
            return
        self.received = b""
        Connection.calls += bool(length)
        # The answers vary, so that the statistics have work to do.
        choice = 2 * (self.word in body.lower()) if self.word else crc32(body) % 3
        reply = self.replies[choice] if length else framed({"calls": Connection.calls})
        if self.latency:
            asyncio.get_running_loop().call_later(self.latency, self.send, reply)
        else:
            self.send(reply)


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    Connection.latency, Connection.word = float(sys.argv[1]), "".join(sys.argv[2:]).encode()
    asyncio.run(serve())
