"""`--function` in its worker process, and `--command`: whatever the user's code does, the run stays whole."""

import json
import os
import signal
import subprocess
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from core.common.errors import CallFailed, UserError
from core.measure.client import Meta
from core.methods.messages import Request
from core.subjects.command_client import command_subject
from core.subjects.function_client import imported_subject, parameters_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs sh and signals")
ROOT = Path(__file__).parents[2]
CASES = "original,reworded,label\nPay me.,Send money.,billing\nIt broke.,It is down.,technical\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def ask(subject, text="", body=None):
    return subject.ask(Request(text, body=body), Meta("s1", "A", 0)).text


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.fixture
def app(tmp_path, monkeypatch):
    """Return the subject of a source text, which is closed after the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with ExitStack() as subjects:

        def load(source=None, target="app.py:route", timeout=None, **settings):
            if source:
                write("app.py", source)
            return subjects.enter_context(closing(imported_subject(target, None, timeout, **settings)))

        yield load


@pytest.mark.parametrize("has_init", [True, False])
def test_an_application_may_have_a_package_called_core(app, has_init):
    write("core/router.py", "async def route(text):\n    from core.common import TEAM\n    return TEAM\n")
    write("core/common.py", "TEAM = 'billing'\n")
    if has_init:
        write("core/__init__.py", "")
    assert ask(app(target="core.router:route")) == "billing"


def test_it_runs_in_an_environment_that_lacks_this_package(app, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("env", symlinks=True)
    write(next(Path("env").glob("lib/*/site-packages")) / "only_there.py", "TEAM = 'billing'\n")
    source = "import importlib.util, only_there\nroute = lambda _: [only_there.TEAM, importlib.util.find_spec('core')]"
    assert ask(app(source, python="env/bin/python")) == ask(app(python="env")) == '["billing", null]'
    with pytest.raises(UserError, match="(?s)only_there.*--python"):
        app().prepare()
    with pytest.raises(UserError, match="could not run the function"):
        app(python="true").prepare()
    with pytest.raises(UserError, match="nowhere is not a program"):
        app(python="nowhere")


def test_children_chdir_and_standard_input_leave_the_result_and_the_folder_whole(cli):
    write("cases.csv", CASES)
    write("elsewhere/keep", "")
    source = "import os, sys\nos.chdir('elsewhere')\nos.system('echo loading; cat')\n"
    write("app.py", source + "def route(text):\n    os.write(1, b'noise')\n    return sys.stdin.read() + 'billing'\n")
    result = cli("run", "cases.csv", "--function", "app.py:route", "--json")
    assert json.loads(result.out)["accuracy_pct"] == 50
    assert os.listdir("elsewhere") == ["keep"]
    assert cli("audit", "runs").code == 0


RISKY = """import os, sqlite3, time
database = sqlite3.connect(":memory:")  # which only the thread that made it may use
def route(text):
    if text == "crash":
        if os.fork():
            os._exit(7)
        time.sleep(60)
    if text == "hang":
        time.sleep(60)
    if text == "slow":
        time.sleep(0.2)
        return text
    database.execute("select 1")
    return os.getpid()
"""


@pytest.mark.parametrize(("text", "why"), [("hang", "no reply in 0.5 s"), ("crash", "exited with status 7")])
def test_a_late_or_crashed_call_is_ended_and_the_next_gets_a_new_process(app, text, why):
    subject = app(RISKY, timeout=0.5)
    first = ask(subject)
    assert ask(subject) == first
    with pytest.raises(CallFailed, match=why):
        ask(subject, text)
    assert is_gone(first)
    assert ask(subject) != first


def test_a_crash_is_not_blamed_on_the_calls_beside_it(app):
    subject = app(RISKY, concurrency=3)
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(ask, subject, text) for text in ("slow", "slow", "crash")]
    assert [call.result() for call in calls[:2]] == ["slow", "slow"]
    assert "status 7" in str(calls[2].exception())


def test_a_restart_does_not_bring_in_changed_code(app):
    subject = app(RISKY)
    with pytest.raises(CallFailed):
        ask(subject, "crash")
    write("app.py", "route = str\n")
    with pytest.raises(CallFailed, match="could not be loaded again") as failure:
        ask(subject)
    assert failure.value.kind == "fatal"


def test_calls_run_at_once_in_one_process_and_each_gets_its_own_reply(app):
    source = "import threading\nfour = threading.Barrier(4)\ndef route(text):\n    four.wait(10)\n    return text\n"
    subject, texts = app(source, concurrency=4), [f"{n}\n\u2028é\ud800" * n * 300 for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: ask(subject, text), texts)) == texts


def test_it_is_imported_once_for_its_parameters_and_its_calls_and_exits_in_its_own_way(app):
    source = "import atexit\nlog = open('log', 'a', 1)\nlog.write('in ')\natexit.register(print, 'out', file=log)\n"
    subject = app(source + "def route(subject, *, body):\n    return subject + body\n")
    assert parameters_of(subject) == ["subject", "body"]
    subject.prepare()
    assert ask(subject, body={"body": "b", "subject": "a"}) == "ab"
    subject.close()
    assert Path("log").read_text() == "in out\n"


def test_an_object_with_complete_may_return_our_response(app, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    source = "from core.measure.client import Response\nclass Client:\n    def complete(self, prompt, meta):\n"
    subject = app(source + "        return Response(meta.version, 'max_tokens', 'm')\nroute = Client()\n")
    assert subject.ask(Request(""), Meta("s1", "B", 0))[:3] == ("B", "max_tokens", "m")


def test_the_hash_follows_the_applications_modules_and_not_the_run(app):
    write("shop/lazy.py", "TEAM = 'a'\n")
    write("shop/router.py", "def route(text):\n    from . import lazy\n    return lazy.TEAM\n")
    subject = app("from shop.router import route\n")
    first = subject.prepare()
    ask(subject)
    write("shop/unused.py", "")
    assert subject.prepare() == app().prepare() == first
    write("shop/lazy.py", "TEAM = 'b'\n")
    assert app().prepare() != first


@pytest.mark.parametrize("command", ["sh r.sh --log r.log", "sh -c 'sh r.sh | cat'", "env --file=r.sh"])
def test_a_programs_hash_follows_the_files_that_it_names(app, command):
    write("r.sh", "echo a")
    first = command_subject(command, None, 5).prepare()
    write("r.log", "asked")
    assert command_subject(command, None, 5).prepare() == first
    write("r.sh", "echo b")
    assert command_subject(command, None, 5).prepare() != first


def test_a_program_gets_a_body_as_json_and_its_background_child_is_not_waited_for():
    subject = command_subject("sh -c 'sleep 60 & echo $!; cat'", None, 20)
    child, body = ask(subject, body={"messages": []}).splitlines()
    os.kill(int(child), signal.SIGKILL)
    assert json.loads(body) == {"messages": []}


@pytest.mark.parametrize(("command", "timeout", "why"), [("sleep 60", 0.05, "no reply"), ("yes", 20, "limit")])
def test_a_program_that_never_ends_is_ended(command, timeout, why):
    with pytest.raises(CallFailed, match=why):
        ask(command_subject(command, None, timeout))


@pytest.mark.parametrize("flags", [("--function", "app.py:route"), ("--command", "sh app.sh")])
@pytest.mark.parametrize(("sent", "code"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)])
def test_a_signal_ends_the_users_code_and_its_children(app, flags, sent, code):
    write("cases.csv", CASES)
    write("app.sh", "sleep 60 & echo $! > new; mv new pid; wait")
    write("app.py", "import os\ndef route(text):\n    os.system('sh app.sh')\n")
    words = [sys.executable, "-m", "core", "run", "cases.csv", *flags]
    with subprocess.Popen(words, env=os.environ | {"PYTHONPATH": str(ROOT)}, stderr=subprocess.PIPE) as command:
        assert soon(Path("pid").exists)
        command.send_signal(sent)
        assert b"Traceback" not in command.communicate(timeout=20)[1]
    assert command.returncode == code
    assert soon(lambda: is_gone(int(Path("pid").read_text())))


def test_ctrl_c_while_a_program_starts_does_not_leave_it_running(monkeypatch):
    started, popen = [], subprocess.Popen

    def interrupted(*words, **settings):
        started.append(popen(*words, **settings))
        signal.raise_signal(signal.SIGINT)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ask(command_subject("sleep 60", None, 20))
    assert started[0].returncode == -signal.SIGKILL
