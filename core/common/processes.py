"""End a program that was started in a session of its own."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a program with all that it started, since `go run` and its like leave the work to a child."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError):
        process.kill()
    process.wait()
