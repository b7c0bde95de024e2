"""Serving the page on the loopback address, and leaving nothing behind."""

import contextlib
import importlib
import logging
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import waitress

from honestfit.app.desk import Desk
from honestfit.app.guard import UPLOAD_BYTES
from honestfit.app.pages import create_app
from honestfit.core.checks import whole
from honestfit.core.errors import InputError

LOOPBACK = "127.0.0.1"
FIRST_SCREEN = 1.0  # seconds for which the first screen has the processor to itself


def serve(port: int | str = 0, no_browser: bool = False) -> None:
    """Until Ctrl-C."""
    try:
        listener = socket.create_server((LOOPBACK, whole(0, 65535)("port", port)))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}. Leave out --port to take a free one.") from error
    host, key = f"{LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
    address = f"http://{host}/{key}/"
    if hasattr(signal, "SIGHUP"):  # the terminal was closed
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # plots wait their turn, which is no fault

    with (
        tempfile.TemporaryDirectory(prefix="honestfit-") as folder,
        contextlib.closing(Desk(Path(folder))) as desk,
    ):
        server = waitress.create_server(
            create_app(desk, host, key), sockets=[listener], threads=16, max_request_body_size=UPLOAD_BYTES
        )
        print(f"honestfit is at {address}\nKeep this window open. Ctrl-C stops it.", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        loading = threading.Timer(FIRST_SCREEN, _load_what_shows_results)
        loading.daemon = True
        loading.start()
        server.run()


def _load_what_shows_results() -> None:
    for module in ("honestfit.api", "honestfit.report.figures"):
        importlib.import_module(module)
