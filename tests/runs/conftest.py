import pytest

from core.panels.bundled import PRACTICE_ID
from tests.server import Server


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.001)
    with Server() as running:
        yield running


@pytest.fixture
def run(cli, server):
    """`run` on the practice panel, 80 calls, against the scripted server."""
    return lambda *flags: cli("run", PRACTICE_ID, "--openai", "--model", "m", "--base-url", server.url, *flags)
