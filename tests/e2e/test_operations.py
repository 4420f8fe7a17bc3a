"""What the server tells those who run it: health, its log, its limits and the process list."""

import os
import signal
from pathlib import Path

import pytest

from harness.operations import fetch
from harness.replication import follow
from harness.resp import ReplyError
from harness.server import ServerExitError, free_port, wait_until

HEALTHY = (200, "ok\n")


@pytest.fixture
def site(launch):
    return launch(http_port=free_port())


def assert_refusing(server, code):
    """A write is refused, and /healthz gives the same cause."""
    with pytest.raises(ReplyError, match=f"^{code} ") as refusal:
        server.call("SET", "probe", 1)
    assert fetch(server, "/healthz") == (503, f"{refusal.value}\n")


def assert_accepting(server):
    assert fetch(server, "/healthz") == HEALTHY
    assert server.call("SET", "probe", 1) == "OK"


def fail_a_save(server):
    """Returns the obstacle: a folder where the snapshot should go."""
    obstacle = server.directory / "dump.rdb"
    obstacle.mkdir()
    server.call("BGSAVE")
    wait_until(lambda: server.info()["rdb_last_bgsave_status"] == "err")
    return obstacle


@pytest.mark.parametrize("policy", ["noeviction", "volatile-lru"])
def test_health_follows_memory(site, policy):
    site.call("SETRANGE", "big", 4_000_000, "x")
    site.call("CONFIG", "SET", "maxmemory", "2mb", "maxmemory-policy", policy)
    assert_refusing(site, "OOM")
    site.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert_accepting(site)


def test_health_follows_replicas(launch, site):
    site.call("CONFIG", "SET", "min-replicas-to-write", 1)
    assert_refusing(site, "NOREPLICAS")
    replica = launch(http_port=free_port())
    follow(replica, site)
    assert fetch(replica, "/healthz") == HEALTHY
    wait_until(lambda: site.info()["min_slaves_good_slaves"] == "1")
    assert_accepting(site)


def test_health_follows_a_stopped_link(launch, site):
    primary = launch("redis", save="", repl_diskless_sync_delay=0)
    follow(site, primary)
    primary.call("XADD", "secret-name", "*", "field", 1)
    wait_until(lambda: site.info()["master_link_stopped"] == "1")
    status, cause = fetch(site, "/healthz")
    assert status == 503
    assert "link to the primary has stopped" in cause
    assert "secret-name" not in cause


@pytest.mark.parametrize("cure", ["stop-writes-on-bgsave-error no", "save ", "appendonly yes", ""])
def test_without_a_log_a_failed_save_stops_writes(launch, cure):
    server = launch(http_port=free_port(), appendonly="no")
    server.call("PFADD", "site", "a")
    obstacle = fail_a_save(server)
    try:
        assert_refusing(server, "MISCONF Redis is configured to save RDB snapshots,")
        assert server.call("PFCOUNT", "site") == 1
        if cure:
            server.call("CONFIG", "SET", *cure.split(" "))
        else:
            obstacle.rmdir()
        if cure in ("appendonly yes", ""):  # These take a job in the background.
            wait_until(lambda: fetch(server, "/healthz") == HEALTHY)
        assert_accepting(server)
    finally:
        server.kill()


def test_with_a_log_a_failed_save_stops_nothing(site):
    obstacle = fail_a_save(site)
    assert_accepting(site)
    obstacle.rmdir()


@pytest.mark.parametrize(
    "header", ["Forwarded", "x-forwarded-for", "X-Forwarded-Proto", "X-Real-IP", "Via", "Client-IP"]
)
def test_a_forwarded_request_is_not_local(site, header):
    assert fetch(site, "/metrics")[0] == 200
    assert fetch(site, "/metrics", **{header: "127.0.0.1"})[0] == 403
    site.call("CONFIG", "SET", "protected-mode", "no")
    assert fetch(site, "/metrics", **{header: "127.0.0.1"})[0] == 200


@pytest.mark.parametrize("hang_up", [False, True], ids=["silently", "SIGHUP"])
@pytest.mark.parametrize("rotation", ["rename", "replace", "truncate"])
def test_a_rotated_log_gets_the_next_line(launch, tmp_path, rotation, hang_up):
    log = tmp_path / "server.log"
    server = launch(logfile=log)
    wait_until(lambda: "Ready" in log.read_text())
    if rotation != "truncate":
        log.rename(tmp_path / "server.log.1")
    if rotation != "rename":
        log.write_text("")
    if hang_up:
        os.kill(server.pid, signal.SIGHUP)
    server.call("SAVE")
    assert log.read_text().startswith(str(server.pid))
    assert "Saved the snapshot" in log.read_text().splitlines()[0]


def test_the_process_list_shows_no_password(launch):
    server = launch(requirepass="hunter2", masterauth="hunter3", primaryauth="--hunter4")
    arguments = Path(f"/proc/{server.pid}/cmdline").read_text()
    assert "hunter" not in arguments
    assert str(server.port) in arguments
    assert server.call("CONFIG", "GET", "masterauth")[1] == b"--hunter4"


def test_a_second_server_leaves_the_pid_file_alone(launch, tmp_path):
    pidfile = tmp_path / "pid"
    first = launch(pidfile=pidfile)
    with pytest.raises(ServerExitError, match="in use by another server"):
        launch(directory=first.directory, pidfile=pidfile)
    assert int(pidfile.read_text()) == first.pid


def test_a_low_descriptor_limit_lowers_maxclients_openly(launch):
    server = launch(wrapper=["prlimit", "--nofile=300:300"])
    most = int(server.info()["maxclients"])
    assert 150 <= most < 300
    assert f"maxclients has been reduced from 10000 to {most}" in server.log
    assert int(server.call("CONFIG", "GET", "maxclients")[1]) == most
    with pytest.raises(ReplyError, match=f"number of clients, try with {most}$"):
        server.call("CONFIG", "SET", "maxclients", most + 1)
    with server.connect() as first:
        wait_until(lambda: b"connected_clients:1\r" in first.call("INFO", "clients"))
        others = [server.connect() for _ in range(most - 1)]
        assert {other.call("PING") for other in others} == {"PONG"}
        assert first.call("SAVE") == "OK"
        with server.connect() as surplus:
            assert surplus.read().value == b"ERR max number of clients reached"
        for other in others:
            other.close()
