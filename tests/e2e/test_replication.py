"""Cardis replicas of Cardis primaries."""

import math
import os
import random
import signal
import socket
import subprocess

import pytest

from harness.load import Load
from harness.programs import is_sanitized, program
from harness.replication import (
    OWN_WRITES,
    SHARED_WRITES,
    Proxy,
    assert_converges,
    catch_up,
    follow,
    is_linked,
    promote,
    writing,
)
from harness.resp import ReplyError
from harness.server import free_port, wait_until

EVERY_WRITE = SHARED_WRITES + OWN_WRITES


@pytest.fixture
def primary(launch):
    return launch()


@pytest.fixture
def replica(launch, primary):
    server = launch()
    follow(server, primary)
    return server


def syncs(server):
    info = server.info("stats")
    return int(info["sync_full"]), int(info["sync_partial_ok"])


def test_links_cut_at_random_points_of_sync_and_stream(launch, primary):
    replica = launch()
    replica.call("SET", "old", "data")
    draw = random.Random(1)
    proxy = Proxy(primary, lambda: size * draw.random() ** 2)  # the handshake gets its share
    with proxy.running():
        with writing(primary, EVERY_WRITE) as let_run:
            let_run(50)
            primary.call("SAVE")
            size = (primary.directory / "dump.rdb").stat().st_size * 0.8  # it grows from here
            replica.call("REPLICAOF", "127.0.0.1", proxy.port)
            wait_until(lambda: proxy.cuts >= 6)
            assert replica.call("KEYS", "*") == [b"old"]
            assert not is_linked(replica)

            proxy.budget = lambda: math.inf
            wait_until(lambda: is_linked(replica))
            proxy.budget = lambda: draw.randrange(100, 20_000)
            full, _ = syncs(primary)
            assert replica.call("CLIENT", "KILL", "TYPE", "master") == 1
            wait_until(lambda: proxy.cuts >= 40)
            proxy.budget = lambda: math.inf
        assert_converges(replica, primary)

    assert syncs(primary)[0] == full
    assert syncs(primary)[1] >= 30
    kinds = {replica.call("TYPE", key) for key in replica.call("KEYS", "*")}
    assert len(kinds) == 7, kinds


def test_a_replica_that_has_left_the_backlog_syncs_in_full(launch):
    primary, replica = launch(repl_backlog_size=100), launch()
    follow(replica, primary)
    replica.call("REPLICAOF", "127.0.0.1", free_port())
    wait_until(lambda: primary.info()["connected_slaves"] == "0")
    primary.call("SET", "key", "x" * 200)
    follow(replica, primary)
    assert_converges(replica, primary)
    assert syncs(primary) == (2, 0)


def test_a_chain_shares_offsets_and_the_selected_database(launch, primary, replica):
    last = launch()
    with primary.connect() as connection:
        connection.pipeline([["SELECT", 5], ["INCR", "n"]])
        catch_up(replica, primary)
        follow(last, replica)
        connection.call("INCR", "n")
    assert_converges(last, primary)

    with writing(primary, EVERY_WRITE) as let_run:
        late = launch()
        follow(late, last)
        let_run(20)
    assert_converges(late, primary)


def test_after_a_promotion_the_others_resync_partially(launch, primary, replica):
    primary.call("CONFIG", "SET", "repl-ping-replica-period", 3600)
    sibling, chained = launch(), launch()
    follow(sibling, primary)
    follow(chained, sibling)
    with writing(primary, SHARED_WRITES):
        sibling.call("REPLICAOF", "127.0.0.1", free_port())
    catch_up(replica, primary)

    promote(replica)
    with writing(replica, EVERY_WRITE):
        follow(sibling, replica)
        follow(primary, replica)
    for server in (sibling, primary, chained):
        assert_converges(server, replica)
    assert syncs(replica) == (0, 2)
    assert syncs(sibling)[0] == 1


def test_a_primary_that_went_on_writing_syncs_in_full(primary, replica):
    promote(replica)
    primary.call("SET", "lost", 1)
    replica.call("SET", "kept", "a longer write")
    follow(primary, replica)
    assert primary.call("KEYS", "*") == [b"kept"]


def test_a_replica_is_read_only_and_waits_for_the_primary_to_expire_keys(primary, replica):
    with pytest.raises(ReplyError, match=r"^READONLY"):
        replica.call("PFADD", "key", "a")
    assert replica.call("ROLE")[:4] == [b"slave", b"127.0.0.1", primary.port, b"connected"]
    assert replica.call("REPLICAOF", "127.0.0.1", primary.port).startswith("OK Already")

    with primary.connect() as connection:
        connection.pipeline([["SET", "key", 1, "EX", 1000], ["WAIT", 1, 0]])
        assert primary.call("ROLE")[2][0][:2] == [b"127.0.0.1", b"%d" % replica.port]
        connection.call("PEXPIRE", "key", 1000)
        catch_up(replica, primary)
    replica.call("REPLICAOF", "127.0.0.1", free_port())
    wait_until(lambda: replica.call("GET", "key") is None)
    assert replica.info()["expired_keys"] == "0"
    follow(replica, primary)
    wait_until(lambda: replica.call("DBSIZE") == 0)


def test_what_wait_confirms_survives_killing_both(launch, primary):
    replica = launch()
    with primary.connect() as connection:
        connection.call("SET", "in the snapshot", 1)
        assert connection.call("WAIT", 1, 10) == 0
        connection.send([["WAIT", 1, 0]])
        replica.call("REPLICAOF", "127.0.0.1", primary.port)
        assert connection.read().plain() == 1
        assert connection.pipeline([["SET", "in the stream", 1], ["WAIT", 1, 0]]) == ["OK", 1]
        assert connection.pipeline([["MULTI"], ["WAIT", 2, 0], ["EXEC"]])[2] == [1]
    replica.kill()
    primary.kill()
    assert replica.start().call("DBSIZE") == 2


def test_demotion_ends_a_wait(primary):
    with primary.connect() as connection:
        connection.send([["WAIT", 1, 0]])
        wait_until(lambda: primary.info()["blocked_clients"] == "1")
        primary.call("REPLICAOF", "127.0.0.1", free_port())
        with pytest.raises(ReplyError, match=r"^UNBLOCKED"):
            connection.read().plain()


def test_min_replicas_to_write(primary, replica):
    with primary.connect() as connection:
        connection.pipeline([["SET", "key", 1], ["WAIT", 1, 0]])
        connection.call("CONFIG", "SET", "min-replicas-to-write", 1)
        connection.call("SET", "key", 2)
        replica.stop()
        wait_until(lambda: primary.info()["min_slaves_good_slaves"] == "0")
        with pytest.raises(ReplyError, match=r"^NOREPLICAS"):
            connection.call("SET", "key", 3)
        assert connection.call("GET", "key") == b"2"


def test_messages_reach_subscribers_of_a_replica(primary, replica):
    with replica.connect() as subscriber:
        subscriber.call("SUBSCRIBE", "news")
        assert primary.call("PUBLISH", "news", "hello") == 0
        assert subscriber.read().plain() == [b"message", b"news", b"hello"]


def test_passwords_stay_out_of_logs(launch):
    primary = launch(requirepass="right-secret", slowlog_log_slower_than=0)
    replica = launch(masterauth="wrong-secret", loglevel="debug")
    replica.call("REPLICAOF", "127.0.0.1", primary.port)
    wait_until(lambda: "masterauth" in replica.info().get("master_link_error", ""))
    replica.call("CONFIG", "SET", "masterauth", "right-secret")
    wait_until(lambda: is_linked(replica))
    assert "secret" not in f"{primary.log}{replica.log}{primary.call('SLOWLOG', 'GET', 128)}"


@pytest.mark.parametrize("stage", ["snapshot", "stream"])
def test_a_stalled_replica_costs_bounded_memory(launch, stage):
    primary = launch(replica_output_limit="2mb", repl_backlog_size="1mb", appendonly="no", save="")
    value = "x" * 200
    if stage == "snapshot":
        Load(f"SET key:{{i}} {value}", 100_000).run(primary)
    with primary.connect() as stalled:
        stalled.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        if stage == "snapshot":
            stalled.call("REPLCONF", "capa", "eof")
        stalled.send([["PSYNC", "?", -1]])
        wait_until(lambda: syncs(primary)[0] == 1)
        before = primary.resident_bytes()
        Load(f"SET hot {value}", 400_000).run(primary)
        wait_until(lambda: primary.info()["connected_slaves"] == "0")
        growth = primary.resident_bytes() - before
    assert "replica-output-limit" in primary.log
    assert primary.call("SAVE") == "OK"
    if is_sanitized():
        pytest.skip("resident memory means nothing under a sanitizer")
    assert growth < 40e6


def test_a_stalled_snapshot_does_not_hold_up_shutdown(primary):
    Load(f"SET key:{{i}} {'x' * 200}", 100_000).run(primary)
    with primary.connect() as stalled:
        stalled.call("REPLCONF", "capa", "eof")
        stalled.send([["PSYNC", "?", -1]])
        wait_until(lambda: syncs(primary)[0] == 1)
        primary.call("CONFIG", "SET", "save", "")
        primary.stop()


def test_each_side_drops_a_silent_link(launch):
    primary, replica = (launch(repl_timeout=2, repl_ping_replica_period=1) for _ in range(2))
    follow(replica, primary)
    for frozen, notices in [
        (replica, lambda: primary.info()["connected_slaves"] == "0"),
        (primary, lambda: not is_linked(replica)),
    ]:
        os.kill(frozen.pid, signal.SIGSTOP)
        try:
            wait_until(notices)
        finally:
            os.kill(frozen.pid, signal.SIGCONT)
        catch_up(replica, primary)


def test_redis_cli_fetches_a_snapshot_with_every_type(launch, primary, tmp_path):
    with writing(primary, [line for line in EVERY_WRITE if "PEXPIRE" not in line]):
        pass
    (tmp_path / "copy").mkdir()
    command = [program("redis-cli"), "-p", str(primary.port), "--rdb", tmp_path / "copy/dump.rdb"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    copy = launch("cardis", tmp_path / "copy")
    assert copy.call("DEBUG", "DIGEST") == primary.call("DEBUG", "DIGEST")
    assert primary.info()["repl_backlog_active"] == "0"


def test_without_a_log_a_full_sync_is_saved_at_once(launch, primary):
    primary.call("SET", "copied", 1)
    replica = launch(appendonly="no")
    follow(replica, primary)
    wait_until(lambda: not replica.is_saving())
    replica.kill()
    assert replica.start().call("GET", "copied") == b"1"


def test_a_long_wait_does_not_count_towards_the_idle_timeout(primary):
    with primary.connect() as connection:
        connection.pipeline([["CLIENT", "SETNAME", "waiter"], ["WAIT", 1, 3000]])
        clients = primary.call("CLIENT", "LIST").decode().splitlines()
    (waiter,) = (dict(f.split("=") for f in c.split()) for c in clients if "name=waiter" in c)
    assert int(waiter["idle"]) < 3
