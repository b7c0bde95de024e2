"""The app, started as a user starts it."""

import contextlib
import os
import subprocess
import sys


@contextlib.contextmanager
def running_app(folder, *arguments):
    """The process and its address. Its temporary files go in `folder`."""
    command = [sys.executable, "-m", "honestfit", "app", "--no-browser", *arguments]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
