import os
import shutil
import signal
from functools import cache
from typing import NamedTuple

import pytest
from hypothesis import settings

from core.cli.main import main
from core.measure import measurement, resample
from core.methods.v4 import measurement as measurement_4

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


@pytest.fixture(autouse=True, scope="session")
def remembered_resamples():
    """Draw each run's 10,000 resamples once, and not again whenever a test renders or audits it. They are pure."""
    noise = cache(lambda a, b, method, seed: resample.noise(list(a), list(b), method, seed))
    with pytest.MonkeyPatch.context() as patch:
        for module in (measurement, measurement_4):
            patch.setattr(module, "noise", lambda a, b, method, seed: noise(tuple(a), tuple(b), method, seed))
        yield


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
