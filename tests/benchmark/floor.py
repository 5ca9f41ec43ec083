"""The least that can do the job, with no retries, hashes or statistics: floor.py PORT CONCURRENCY

It asks each line of prompts.jsonl over kept connections, picks out the decision, and logs the reply.
"""

import json
import sys
from http.client import HTTPConnection
from threading import Thread


def work(port, rows, log):
    connection = HTTPConnection("127.0.0.1", port)
    for row in rows:
        body = json.dumps({"model": "mock", "messages": [{"role": "user", "content": row["prompt"]}]})
        connection.request("POST", "/v1/chat/completions", body.encode(), {"Content-Type": "application/json"})
        text = json.load(connection.getresponse())["choices"][0]["message"]["content"]
        log.write(json.dumps({**row, "text": text, "decision": text.rpartition("DECISION: ")[2]}).encode() + b"\n")


if __name__ == "__main__":
    with open("prompts.jsonl") as lines, open("floor.jsonl", "ab", buffering=0) as log:
        rows = iter([json.loads(line) for line in lines])
        workers = [Thread(target=work, args=(int(sys.argv[1]), rows, log)) for _ in range(int(sys.argv[2]))]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
