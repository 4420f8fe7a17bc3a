"""The server while it reads its data at start-up."""

import os
import shlex
import socket
import subprocess

import pytest

from harness.operations import fetch, is_answering, loading
from harness.programs import program
from harness.resp import Connection
from harness.server import PATIENCE, free_port, wait_until

DIALOGUE = """
    AUTH default x; CLIENT SETNAME a; CLIENT SETINFO LIB-NAME b; CLIENT MAINT_NOTIFICATIONS ON
    SELECT 1; PING; ECHO a; GET a; SET a b; PFCOUNT a; DBSIZE; SAVE; FLUSHALL; ROLE; WAIT 0 0
    NOSUCH; GET; MULTI; GET a; EXEC; MULTI; ECHO a; EXEC; MULTI; DISCARD; UNWATCH; READONLY
    CONFIG SET timeout 900; CONFIG GET timeout; SLOWLOG RESET; PUBLISH a b; REPLICAOF NO ONE
    REPLCONF capa eof; PSYNC ? -1; SUBSCRIBE a; UNSUBSCRIBE; RESET; QUIT
"""


@pytest.fixture
def stopped(launch):
    """A server that has data, and is not running."""
    server = launch(http_port=free_port())
    server.call("PFADD", "site", "a", "b")
    server.stop()
    return server


def wait_until_loaded(server):
    wait_until(lambda: server.info("persistence")["loading"] == "0")


def test_replies_are_those_of_a_loading_redis(launch, stopped):
    def converse(server):
        assert server.info()["loading"] == "1"
        with server.connect() as connection:
            assert connection.call("HELLO", 2, "AUTH", "default", "x", "SETNAME", "n")
            replies = []
            for line in DIALOGUE.strip().replace("\n", ";").split(";"):
                connection.send([shlex.split(line)])
                replies.append((line.strip(), connection.read()))
            return replies

    redis = launch("redis", loading_process_events_interval_bytes=1024, rdbcompression="no")
    with redis.connect() as connection:
        connection.pipeline(("SET", n, "x" * 1024) for n in range(20_000))
        connection.call("SAVE")
    redis.kill()
    redis.options["key_load_delay"] = 5000  # microseconds
    redis.spawn()
    wait_until(lambda: is_answering(redis))
    with loading(stopped):
        assert converse(stopped) == converse(redis)


def test_the_same_commands_are_allowed_as_in_redis(launch):
    def allowed(server):
        rows = [row for parent in server.call("COMMAND") for row in parent[9] or [parent]]
        return {row[0]: "loading" in row[2] for row in rows}

    ours, theirs = allowed(launch("cardis")), allowed(launch("redis"))
    assert {name for name in ours if ours[name] != theirs.get(name, ours[name])} == {b"watch"}


def test_probes_wait_for_the_data(stopped):
    stopped.options["requirepass"] = "sesame"
    with loading(stopped), Connection(stopped.port) as stranger:
        stranger.send([["PING"], ["INFO"]])
        assert stranger.read().value.startswith(b"LOADING")
        assert stranger.read().value.startswith(b"NOAUTH")
        assert fetch(stopped, "/healthz") == (503, "LOADING The server is loading its data.\n")
        assert stopped.info()["aof_rewrite_in_progress"] == "0"
    wait_until_loaded(stopped)
    assert fetch(stopped, "/healthz") == (200, "ok\n")
    assert stopped.call("PFCOUNT", "site") == 2


def test_the_dashboard_gives_metrics_but_no_counts(stopped):
    with loading(stopped):
        metrics = fetch(stopped, "/metrics?key=site")[1]
        assert "\ncardis_loading 1\n" in metrics
        assert "cardis_visitors{" not in metrics
        assert fetch(stopped, "/api/key?key=site")[0] == 503
        assert fetch(stopped, "/api/server")[0] == 200


def test_a_replica_never_passes_for_a_primary(stopped, cardis):
    stopped.options["replicaof"] = f"127.0.0.1 {cardis.port}"
    with loading(stopped):
        assert stopped.info()["role"] == "slave"
        assert stopped.call("ROLE")[0] == b"slave"
        assert b"replica" in stopped.call("HELLO")


@pytest.mark.parametrize("way", ["SIGTERM", "SHUTDOWN SAVE"])
def test_stopping_leaves_the_data_alone(stopped, tmp_path, way):
    def files():
        paths = [path for path in stopped.directory.rglob("*") if path.is_file()]
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}

    before = files()
    pidfile, unixsocket = tmp_path / "pid", stopped.directory / "socket"
    stopped.options.update(pidfile=pidfile, unixsocket=unixsocket.name)
    with loading(stopped):
        assert int(pidfile.read_text()) == stopped.pid
        if way == "SIGTERM":
            stopped.stop()
        else:
            with pytest.raises(ConnectionError):
                stopped.call(*way.split())
            assert stopped.wait() == 0
    assert files() == before
    assert not pidfile.exists()
    assert not unixsocket.exists()


@pytest.mark.parametrize(("mode", "is_abstract"), [("systemd", False), ("auto", True)])
def test_systemd_hears_of_readiness_only_once_loaded(stopped, monkeypatch, mode, is_abstract):
    name = f"@cardis-test-{os.getpid()}" if is_abstract else "notify"
    monkeypatch.chdir(stopped.directory)  # A socket's path must be short.
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    stopped.options.update(supervised=mode, daemonize="yes")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name.replace("@", "\0"))
        with loading(stopped):
            assert systemd.recv(999) == b"STATUS=Loading the data"
            with pytest.raises(BlockingIOError):
                systemd.recv(999, socket.MSG_DONTWAIT)
        systemd.settimeout(PATIENCE)
        assert b"READY=1" in systemd.recv(999).split()
        assert stopped.info()["process_id"] == str(stopped.pid)
        assert stopped.call("PFCOUNT", "site") == 2
        stopped.stop()
        assert b"STOPPING=1" in systemd.recv(999).split()


def test_the_importer_waits(stopped, tmp_path):
    log = tmp_path / "access.log"
    log.write_text('192.0.2.1 - - [14/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" 200 5\n')
    command = [program("cardis-import"), f"--port={stopped.port}", "--pf", "--key=site", "--id=ip"]
    with loading(stopped):
        importer = subprocess.Popen([*command, log], stderr=subprocess.PIPE, text=True)
        notice = importer.stderr.readline()
    with importer:
        assert importer.wait(PATIENCE) == 0
    assert "for the server to load its data" in notice
    assert stopped.call("PFCOUNT", "site") == 3
