"""Every check of the project, on a machine with only Python: python3 tests/run.py

It keeps its tools in .venv-* folders. With --quick it runs only ruff, mypy, and the tests around the scan.
Other arguments go to pytest under the newest Python, and skip the rest.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST = (3, 10)
IS_CI = bool(os.environ.get("CI"))
IN_PARALLEL = ("--quiet", "--numprocesses=auto", "--dist=worksteal")
QUICK = ("core", "tests/cases", "tests/cli", "tests/methods", "tests/scan", "tests/test_api.py")
QUICK += ("tests/test_architecture.py", "--ignore=tests/scan/test_rates.py", "-m", "not slow and not browser")


def run(*command):
    print("+", *(Path(word).name if os.path.isabs(word) else word for word in map(str, command)), flush=True)
    if code := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(code)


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
    run(newest, "-m", "ruff", "check", ".")
    run(newest, "-m", "ruff", "format", "--check", "--quiet", ".")
    run(newest, "-m", "mypy")
    if is_quick:
        return run(newest, "-m", "pytest", *IN_PARALLEL, *QUICK)
    run(newest, "-m", "mypy", "--platform", "win32")
    run(newest, "-m", "core", "verify")
    run(newest, "-m", "core", "audit", ".")
    run(newest, "-m", "core", "render", "--check")
    if OLDEST in found and max(found) > OLDEST:
        oldest = environment("3.10", found[OLDEST], ["requirements.txt"])
        run(oldest, "-m", "pytest", *IN_PARALLEL, "-m", "not slow and not browser")
    elif OLDEST not in found:
        print("Python 3.10 was not found, so the tests do not run under it.", flush=True)
        if IS_CI:
            sys.exit(1)
    return run(newest, "-m", "pytest", *IN_PARALLEL)


if __name__ == "__main__":
    main(sys.argv[1:])
