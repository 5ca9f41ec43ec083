import pytest

from tests.operate.support import World
from tests.server import Server


@pytest.fixture
def world(tmp_path, monkeypatch, cli):
    with Server() as server:
        yield World(tmp_path, monkeypatch, cli, server)
