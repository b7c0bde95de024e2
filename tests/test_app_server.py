"""The local page's guards, and what it leaves behind."""

import http.client
import json
import re
import signal
import socket
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from honestfit.app import workers
from honestfit.app.guard import UPLOAD_BYTES
from honestfit.cli import main
from tests.app_support import running_app
from tests.support import EXAMPLE

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as (_, printed):
        yield urlsplit(printed)


def ask(address, path=None, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(address.hostname, address.port, timeout=20)
    connection.request(method, path or address.path, body, headers)
    return connection.getresponse()


def new_form(address):
    return ask(address, f"{address.path}new/validate?example=1").headers["Location"]


def test_it_listens_on_loopback_alone(address):
    assert address.hostname == "127.0.0.1"
    assert ask(address).status == 200
    if (sockets := Path("/proc/net/tcp")).exists():
        assert re.findall(rf"(\w+):{address.port:04X} 0+:0+ 0A", sockets.read_text()) == ["0100007F"]


def test_the_key_is_needed_everywhere(address):
    key = address.path.strip("/")
    assert len(key) >= 32
    for path in ("/", "/static/app.css", f"/{key[:-1]}/", f"/{key}x/", "/%C3%A9/", f"/x/{key}/"):
        response = ask(address, path)
        assert response.status == 403
        assert key not in response.read().decode() + str(response.headers)


def test_other_hosts_and_origins_are_refused(address):
    form = new_form(address)
    assert ask(address, Host=f"elsewhere.invalid:{address.port}").status == 403
    for origin in ("http://elsewhere.invalid", "null", f"http://127.0.0.1:{address.port + 1}"):
        assert ask(address, form, "POST", Origin=origin).status == 403
    assert ask(address, form, **{"Sec-Fetch-Site": "same-site"}).status == 403
    assert ask(address, form, "POST", Origin=f"http://{address.netloc}").status == 303


def test_a_large_upload_is_refused_before_it_is_sent(address):
    assert ask(address, new_form(address), "POST", **{"Content-Length": str(UPLOAD_BYTES + 1)}).status == 413


@pytest.mark.parametrize("name", ["data", "external", "samples", "saved"])
def test_only_uploads_are_read(address, name):
    for fields in ({name: EXAMPLE}, {"set": json.dumps({name: str(EXAMPLE)})}):
        assert ask(address, new_form(address), "POST", urlencode(fields), **FORM).status == 400


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_upload_outlives_it(tmp_path, ending, address):
    with running_app(tmp_path) as (process, printed):
        assert urlsplit(printed).path != address.path
        new_form(urlsplit(printed))
        assert list(tmp_path.rglob("*.csv"))
        process.send_signal(ending)
        process.stdout.read()  # which ends only when its workers have ended too
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "Cannot listen on port" in capsys.readouterr().err


def test_the_example_is_the_manuals():
    assert workers.EXAMPLE.read_bytes() == EXAMPLE.read_bytes()
