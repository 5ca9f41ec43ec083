import threading

import pytest

from core.llm_eval.server import PageServer


@pytest.fixture(scope="module")
def served():
    with PageServer(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
