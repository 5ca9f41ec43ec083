import shutil
import socket
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path

import pytest

from core.common import clock
from tests.server import Server


@pytest.fixture
def released(cli, monkeypatch):
    """Unpack a release's files, and send every connection to a scripted server, whatever port the records name."""

    def unpack(version, model):
        shutil.unpack_archive(Path(__file__).with_name(f"{version}.zip"))
        monkeypatch.setattr(clock, "now", lambda: datetime(2027, 2, 2, 12, tzinfo=timezone.utc))
        scripted = servers.enter_context(Server(model))
        address = socket.getaddrinfo("127.0.0.1", scripted.server_port, type=socket.SOCK_STREAM)
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: address)
        return scripted

    with ExitStack() as servers:
        yield unpack
