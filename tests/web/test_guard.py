import json
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from burnish import settings
from burnish.web.app import VIEWS
from burnish.web.serve import Server
from tests.support.pages import serving


@pytest.mark.parametrize("token", [None, "", "wrong", "é"])
def test_no_address_answers_without_the_token(site, token):
    params = {} if token is None else {"token": token}

    for method, path, _ in VIEWS:
        response = site.client.request(method, path, params=params, headers={"Origin": site.origin})
        assert (response.status_code, site.token in response.text) == (403, False)


def test_each_launch_has_its_own_token(site):
    with serving() as other:
        assert other.client.get("/", params={"token": site.token}).status_code == 403


@pytest.mark.parametrize(
    ("host", "code"),
    [("localhost:9", 200), ("127.0.0.1", 200), ("example.com", 403), ("localhost.example.com", 403), ("", 403)],
)
def test_only_a_loopback_host_is_served(site, host, code):
    assert site.client.get(site.url("/"), headers={"Host": host}).status_code == code


@pytest.mark.parametrize("origin", [None, "null", "http://example.com", "http://127.0.0.1:1"])
def test_an_answer_from_another_origin_is_refused(site, ask, answers, origin):
    ask("d-1")

    response = site.client.post(
        site.url("/inbox/d-1"), data={"answer": "a"}, headers={"Origin": origin} if origin else {}
    )

    assert (response.status_code, answers) == (403, [])


def test_pages_may_not_be_framed_cached_or_load_anything(site):
    headers = site.get("/").headers

    assert "default-src 'none'" in headers["content-security-policy"]
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_it_listens_on_loopback_only():
    with Server(settings.home()) as server:
        assert server._socket.getsockname()[0] == "127.0.0.1"


def test_a_port_in_use_is_bad_input(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("ui", "--port", taken.getsockname()[1], "--no-open")

    assert ran.code == 2
    assert "Give another --port" in ran.err


def test_the_command_prints_its_address_serves_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "burnish", "ui", "--no-open", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            response = httpx.get(json.loads(process.stdout.readline())["url"], trust_env=False, timeout=60)
        finally:
            process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)

    assert (response.status_code, process.returncode, out) == (200, 0, "")
    assert "Traceback" not in err
