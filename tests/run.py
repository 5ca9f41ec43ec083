"""Every check of the project, on a machine with only Python: python3 tests/run.py

It keeps its tools in .venv-* folders. With --quick it runs only ruff, mypy, and the tests around the scan.
Other arguments go to pytest under the newest Python, and skip the rest.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST = (3, 10)
IS_CI = bool(os.environ.get("CI"))
IN_PARALLEL = ("--quiet", "--numprocesses=auto", "--dist=worksteal")
# An error rate is the same under any Python, so its simulation runs once. The vectors hold the figures under each.
LIGHT = ("--ignore=tests/scan/test_rates.py", "--ignore=tests/measure/test_simulation.py")
LIGHT += ("-m", "not slow and not browser")
QUICK = ("core", "tests/cases", "tests/cli", "tests/methods", "tests/scan", "tests/test_api.py")
QUICK += ("tests/test_architecture.py", *LIGHT)
QUICK_CHECKS = ("ruff check .", "ruff format --check --quiet .", "mypy")
CHECKS = (*QUICK_CHECKS, "mypy --platform win32 --cache-dir .mypy_cache/win32")  # or each would spoil the other's cache
CHECKS += ("core audit .", "core render --check", "core verify")


def announce(command):
    print("+", *(Path(word).name if os.path.isabs(word) else word for word in map(str, command)), flush=True)


def run(*command):
    announce(command)
    if code := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(code)


def run_side_by_side(python, checks):
    """Run modules that each use one core. Show the output of all, in order, and then stop if any has failed."""

    def captured(command):
        return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    codes = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done in pool.map(captured, [(python, "-m", *check.split()) for check in checks]):
            announce(done.args)
            sys.stdout.buffer.write(done.stdout)
            codes.append(done.returncode)
    if any(codes):
        sys.exit(1)


def pythons():
    """The released interpreters at hand, by version."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    on_path = (shutil.which(f"python3.{minor}") for minor in range(OLDEST[1], 30))
    found = {}
    for path in filter(None, [*pyenv.glob("versions/3.[1-9][0-9].*/bin/python"), *on_path, sys.executable]):
        probe = "import sys, ensurepip; assert sys.version_info[3] == 'final'; print(sys.version_info[1])"
        if minor := subprocess.run([path, "-c", probe], capture_output=True, text=True).stdout.strip():
            found[3, int(minor)] = path
    return found


def environment(name, python, requirements):
    folder = ROOT / f".venv-{name}"
    inner = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = "".join((ROOT / "tests" / name).read_text() for name in requirements)
    installed = folder / "installed.txt"
    if not (inner.exists() and installed.exists() and installed.read_text() == wanted):
        run(python, "-m", "venv", "--clear", folder)
        run(inner, "-m", "pip", "install", "--quiet", *(f"-rtests/{name}" for name in requirements))
        installed.write_text(wanted)
    return inner


def get_browser():
    """Without one the browser tests are skipped, or in CI fail."""
    has_browser = any(map(shutil.which, (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")))
    if not has_browser and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--yes", "chromium", "fonts-dejavu-core")


def main(pytest_arguments):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes would compile the source anew
    found = pythons()
    newest = environment(f"3.{max(found)[1]}", found[max(found)], ["requirements.txt", "requirements-newest.txt"])
    is_quick = pytest_arguments == ["--quick"]
    if not is_quick:
        get_browser()
    if pytest_arguments and not is_quick:
        return run(newest, "-m", "pytest", *pytest_arguments)
    run_side_by_side(newest, QUICK_CHECKS if is_quick else CHECKS)
    if is_quick:
        return run(newest, "-m", "pytest", *IN_PARALLEL, *QUICK)
    if OLDEST in found and max(found) > OLDEST:
        oldest = environment("3.10", found[OLDEST], ["requirements.txt"])
        run(oldest, "-m", "pytest", *IN_PARALLEL, *LIGHT)
    elif OLDEST not in found:
        print("Python 3.10 was not found, so the tests do not run under it.", flush=True)
        if IS_CI:
            sys.exit(1)
    return run(newest, "-m", "pytest", *IN_PARALLEL)


if __name__ == "__main__":
    main(sys.argv[1:])
