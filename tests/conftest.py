import os
import shutil
import signal
from typing import NamedTuple

import pytest
from hypothesis import settings

from core.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """No test may pick up a real key, proxy or server from whoever runs it."""
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_API_KEY", "_AUTH_TOKEN")) or name == "OLLAMA_HOST":
            monkeypatch.delenv(name)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `llm-archive ...` in this process, in a temporary folder."""
    monkeypatch.chdir(tmp_path)

    def run(*argv):
        try:
            code = main([str(word) for word in argv])
        except SystemExit as usage:
            code = usage.code
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium from PATH or $CHROMIUM, driven by Playwright. Mark tests that use it with `browser`."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])
        yield launched
        launched.close()
