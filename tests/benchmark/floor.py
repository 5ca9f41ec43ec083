"""The least that can do the job, with no retries, hashes or statistics: floor.py PORT CONCURRENCY

It asks each line of prompts.jsonl over kept connections, picks out the decision, and logs the exchange.
"""

import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection


class Worker(threading.local):
    def __init__(self, port, log):
        self.connection, self.log = HTTPConnection("127.0.0.1", port), log

    def ask(self, line):
        row = json.loads(line)
        sent = {"model": "mock", "messages": [{"role": "user", "content": row["prompt"]}]}
        self.connection.request(
            "POST", "/v1/chat/completions", json.dumps(sent).encode(), {"Content-Type": "application/json"}
        )
        received = json.load(self.connection.getresponse())
        decision = re.search(r"DECISION: (\w)", received["choices"][0]["message"]["content"])[1]
        self.log.write(json.dumps([sent, received, decision]).encode() + b"\n")
        return decision == row["answer"]


if __name__ == "__main__":
    with open("prompts.jsonl") as lines, open("floor.jsonl", "ab", buffering=0) as log:
        worker = Worker(int(sys.argv[1]), log)
        with ThreadPoolExecutor(int(sys.argv[2])) as pool:
            print(sum(pool.map(worker.ask, lines)), "right")
