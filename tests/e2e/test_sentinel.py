"""A stock redis-sentinel supervising Cardis."""

import contextlib
import itertools
import subprocess

import pytest
import redis.sentinel

from harness.programs import program
from harness.replication import assert_converges, follow
from harness.resp import Connection
from harness.server import free_port, wait_until


def ask(port, *command):
    with Connection(port) as connection:
        return connection.call(*command)


@pytest.fixture
def servers(launch, tmp_path):
    """A primary and two replicas, each with a configuration file."""
    started = []
    for number in range(3):
        config = tmp_path / f"cardis-{number}.conf"
        config.touch()
        started.append(launch(config=config))
    for replica in started[1:]:
        follow(replica, started[0])
    return started


@pytest.fixture
def sentinels(servers, tmp_path):
    """The ports of three Sentinels that know each other and the replicas."""

    def is_ready(port):
        with contextlib.suppress(ConnectionError):
            replicas = ask(port, "SENTINEL", "REPLICAS", "counts")
            known = len(ask(port, "SENTINEL", "SENTINELS", "counts"))
            return known == 2 and sum(b"ok" in fields for fields in replicas) == 2
        return False

    ports = [free_port() for _ in range(3)]
    with contextlib.ExitStack() as cleanup:
        for port in ports:
            config = tmp_path / f"sentinel-{port}.conf"
            config.write_text(
                f"port {port}\nbind 127.0.0.1\ndir {tmp_path}\nlogfile sentinel-{port}.log\n"
                f"sentinel monitor counts 127.0.0.1 {servers[0].port} 2\n"
                "sentinel down-after-milliseconds counts 1500\n"
                "sentinel failover-timeout counts 5000\n"
            )
            process = cleanup.enter_context(subprocess.Popen([program("redis-sentinel"), config]))
            cleanup.callback(process.kill)
        wait_until(lambda: all(map(is_ready, ports)))
        for port in ports:  # Shortens the waits before a stray primary is made a replica.
            ask(port, "SENTINEL", "DEBUG", "info-period", 200, "publish-period", 200)
        yield ports


def test_failover_keeps_confirmed_writes_and_the_old_primary_rejoins(servers, sentinels, tmp_path):
    old, *replicas = servers
    sentinel = redis.sentinel.Sentinel([("127.0.0.1", port) for port in sentinels])
    client = sentinel.master_for("counts", socket_timeout=5)
    numbers = itertools.count()
    confirmed = set()

    def write(copies):
        member = b"%d" % next(numbers)
        with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
            pipeline = client.pipeline(transaction=False)
            pipeline.pfadd("visitors", member).sadd("members", member)
            if pipeline.execute_command("WAIT", copies, 200).execute()[-1] >= copies:
                confirmed.add(member)
        return len(confirmed)

    wait_until(lambda: write(2) >= 50)
    with old.connect() as unconfirmed:
        unconfirmed.send([["PFADD", "visitors", f"late {number}"] for number in range(1000)])
        old.kill()
    wait_until(lambda: write(1) >= 100)

    _, port = sentinel.discover_master("counts")
    (new,) = [server for server in replicas if server.port == port]
    assert confirmed <= client.smembers("members")
    assert new.info()["role"] == "master"

    old.start()
    for server in servers:
        if server is not new:
            assert_converges(server, new)
            config = tmp_path / f"cardis-{servers.index(server)}.conf"
            wait_until(lambda config=config: f"replicaof 127.0.0.1 {port}" in config.read_text())


def test_a_role_change_as_sentinel_sends_it(servers, tmp_path):
    replica = servers[1]
    replica.call("CONFIG", "REWRITE")
    assert "replicaof 127" in (tmp_path / "cardis-1.conf").read_text()
    with replica.connect() as normal, replica.connect() as listener, replica.connect() as sentinel:
        normal.call("PING")
        listener.call("SUBSCRIBE", "__sentinel__:hello")
        kills = [["CLIENT", "KILL", "TYPE", kind] for kind in ("normal", "pubsub")]
        transaction = [["MULTI"], ["SLAVEOF", "NO", "ONE"], ["CONFIG", "REWRITE"], *kills, ["EXEC"]]
        *_, replies, role = sentinel.pipeline([*transaction, ["ROLE"]])
        assert replies[:2] == ["OK", "OK"]
        assert role[0] == b"master"
        for connection in (normal, listener):
            with pytest.raises(ConnectionError):
                connection.read()
    assert "replicaof 127" not in (tmp_path / "cardis-1.conf").read_text()
