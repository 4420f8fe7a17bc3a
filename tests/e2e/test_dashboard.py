"""The dashboard over real sockets, and its page in Chromium. tests/server has the rest."""

import base64
import contextlib
import http.client
import json
import os
import resource
import signal
import socket
import subprocess
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from harness.browser import Browser
from harness.operations import fetch
from harness.programs import BUILD, ROOT
from harness.server import PATIENCE, ServerExitError, free_port, wait_until

HOSTILE = '=1+1 <img src=x onerror="document.title=1">&#'
READY = "document.querySelector('#detail:not([hidden])')?.ariaBusy == 'false'"


@pytest.fixture
def site(launch):
    return launch(http_port=free_port())


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


def url(server, fragment=""):
    return f"http://127.0.0.1:{server.options['http_port']}/{fragment}"


def connect(server):
    return socket.create_connection(("127.0.0.1", server.options["http_port"]), PATIENCE)


def exchange(server, request):
    with connect(server) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def fill(server):
    """On day n of 2026's first 28, visitors n to n + 9 come to "home". All counts are exact."""
    with server.connect() as client:
        for n in range(28):
            day = date(2026, 1, 1) + timedelta(n)
            client.call("UV.ADD", "home", day.isoformat(), *range(n, n + 10))
        client.call("UV.ADD", HOSTILE, "2026-01-28", 35, 36, "x")
        client.call("PFADD", b"bytes\xff", *"abcde")
        client.call("PFADD", "plain", *"defg")
        client.call("SET", "text", "no sketch")


def test_it_is_off_unless_given_a_port_and_refuses_a_taken_one(launch, cardis):
    assert "Dashboard" not in cardis.log
    with pytest.raises(ServerExitError, match="Cannot listen"):
        launch(http_port=cardis.port)


def test_keep_alive_head_and_bodies(site):
    head = b" /healthz HTTP/1.1\r\nHost: localhost\r\n"
    post = b"POST" + head + b"Content-Length: 5\r\n\r\nhello"
    replies = exchange(site, b"HEAD" + head + b"\r\nGET" + head + b"\r\n" + post).split(
        b"HTTP/1.1 "
    )
    assert [reply[:3] for reply in replies[1:]] == [b"200", b"200", b"405"]
    assert replies[1] + b"ok\n" == replies[2]


def test_limits_on_size_connections_and_time(site):
    assert exchange(site, b"GET /" + b"x" * (32 * 1024 - 5)).startswith(b"HTTP/1.1 431")
    assert exchange(site, b"\x16\x03\x01 not HTTP\r\n\r\n") == b""
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(connect(site)) for _ in range(64)]
        for client in stalled:
            client.sendall(b"GET / HTTP/1.1\r\n")
        assert exchange(site, b"") == b""
        assert site.call("PING") == "PONG"
        assert [client.recv(1) for client in stalled] == [b""] * 64
    assert fetch(site, "/healthz") == (200, "ok\n")


def test_headers_reach_the_checks(launch):
    site = launch(http_port=free_port(), requirepass="sé:same")
    credentials = "Basic " + base64.b64encode(":sé:same".encode()).decode()
    assert fetch(site, "/metrics")[0] == 401
    assert fetch(site, "/metrics", Authorization=credentials)[0] == 200
    assert fetch(site, "/metrics", Authorization=credentials, Host="other.test")[0] == 421
    cross_site = {"Sec-Fetch-Site": "cross-site"}
    assert fetch(site, "/metrics", Authorization=credentials, **cross_site)[0] == 403


def test_a_search_joins_its_slices(site, browser):
    with site.connect() as client:
        for start in range(0, 60_000, 5000):
            client.pipeline(["PFADD", f"page:{n}", "a"] for n in range(start, start + 5000))
        client.pipeline(["PFADD", f"page:{n}", *range(n // 1000)] for n in range(0, 60_000, 1000))
    assert json.loads(fetch(site, "/api/keys")[1])["keys"]
    browser.open(url(site))
    browser.wait_for(READY)
    assert browser.texts("#key-status") == ["Top 100 of 60,000 keys"]
    assert browser.texts("#key-list .name")[:59] == [f"page:{n}" for n in range(59_000, 0, -1000)]
    browser.fill("#search", "GE:5999")
    wait_until(lambda: browser.texts("#key-status") == ["11 keys"])


def test_a_counter(site, browser):
    fill(site)
    browser.open(url(site))
    browser.wait_for(READY)
    assert browser.texts("#key-list .name") == ["home", "bytes%FF", "plain", HOSTILE]
    assert browser.texts("#totals .figure") == ["37", "37", "16", "10"]
    lines = browser.evaluate("Chart.getChart('visitors-chart').data.datasets.map(d => d.data)")
    assert lines[0] == [10] * 28
    assert lines[1] == [min(10 + n, 16) for n in range(28)]
    assert browser.texts("#cohorts tr")[1].split("\t") == ["Jan 1", "16", "56%", "13%", "0%"]
    assert browser.texts("#overlap dd") == ["35", "2", "1"]

    browser.click("#presets [value='7']")
    wait_until(lambda: browser.texts("#totals .figure")[0] == "16")
    browser.fill("#from", "2026-01-27")
    wait_until(lambda: browser.texts("#totals .figure")[0] == "11")
    download = browser.evaluate("document.querySelector('#download').getAttribute('href')")
    assert fetch(site, "/" + download)[1].count("\n") == 3
    assert browser.problems == []
    assert [r for r in browser.requested if not r.startswith((url(site), "data:"))] == []

    browser.fill("#from", "2026-02-01")
    wait_until(lambda: browser.texts("#detail-error") == ["the range ends before it starts"])


def test_key_names_stay_text(site, browser):
    fill(site)
    browser.open(url(site, "#key=" + quote(HOSTILE, safe="")))
    browser.wait_for(READY)
    assert browser.texts("#key-name") == [HOSTILE]
    assert browser.evaluate("document.querySelectorAll('img[onerror]').length") == 0

    browser.wait_for("document.querySelector('#key-list .sketch') != null")
    browser.click("#key-list .sketch")
    wait_until(lambda: browser.texts("#overlap dd") == ["3", "2", "2"])
    assert browser.texts("#totals .figure") == ["5"]
    assert browser.texts("#presets") == []
    assert browser.problems == []


def test_phone_width_needs_no_sideways_scrolling(site, browser):
    fill(site)
    browser.open(url(site), width=360, height=740)
    browser.wait_for(READY)
    assert browser.evaluate("document.documentElement.scrollWidth") == 360


def test_no_data_and_the_server_view(site, browser):
    browser.open(url(site))
    wait_until(lambda: browser.texts("#welcome h1"))
    browser.click("#show-server")
    wait_until(
        lambda: browser.texts("#server-facts h2") == ["Memory", "Persistence", "Replication"]
    )
    shown = browser.texts("#server")[0]
    assert "primary" in shown
    assert "NaN" not in shown
    assert "undefined" not in shown
    assert browser.problems == []
    site.stop()
    wait_until(lambda: browser.texts("#pulse") == ["No answer"])


def test_the_demo():
    http_port = free_port()
    command = [ROOT / "scripts/demo", str(http_port), str(free_port())]
    environment = os.environ | {"CARDIS_BUILD": str(BUILD)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as demo:
        try:
            printed = [demo.stdout.readline() for _ in range(4)]
            assert printed[-1] == f"Dashboard: http://127.0.0.1:{http_port}/\n"
            client = http.client.HTTPConnection("127.0.0.1", http_port, timeout=PATIENCE)
            with contextlib.closing(client):
                client.request("GET", "/api/keys")
                assert json.load(client.getresponse())["keys"][0]["key"] == "generated:/home"
        finally:
            os.killpg(demo.pid, signal.SIGTERM)


def test_a_failing_log_shows_in_health_and_metrics(launch):
    site = launch(http_port=free_port())
    site.call("PFADD", "safe", "a")
    unlimited = resource.prlimit(site.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.pid, resource.RLIMIT_FSIZE, (1, unlimited[1]))
    with site.connect() as writer:
        writer.send([["PFADD", "unlogged", "a"]])
        wait_until(lambda: fetch(site, "/healthz")[0] == 503)
        assert "\ncardis_log_healthy 0\n" in fetch(site, "/metrics")[1]
        assert fetch(site, "/api/key?key=unlogged")[0] == 503
        resource.prlimit(site.pid, resource.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: fetch(site, "/healthz")[0] == 200)
        assert fetch(site, "/api/key?key=unlogged")[0] == 200
