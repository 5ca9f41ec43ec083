"""All that a program must do for `llm-archive verify --against 'python3 -m tests.derivation'`."""

import json
import sys

from tests.derivation.operations import answer

if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(answer(request["op"], request["input"])), flush=True)
