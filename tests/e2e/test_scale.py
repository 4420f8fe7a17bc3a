"""Many connections, too few file descriptors, mass expiry, and a soak."""

import contextlib
import os
import resource
import time

import pytest

from harness.load import Load, expire_together
from harness.programs import is_sanitized, server_program
from harness.resp import Frame
from harness.server import PATIENCE, wait_until

SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", "12"))
# Keys are either of a fixed set or short-lived, so the data reaches a steady size in a second.
SOAK_MIX = """
    PFADD dense:{rand%50} {new:uuid}; PFCOUNT dense:{rand%50};
    MULTI; PFADD page:{rand~2000} user:{new}; PEXPIRE page:{rand~2000} 500 NX; EXEC;
    PFCOUNT dense:{i%50} page:{rand%2000} page:0;
    MULTI; PFMERGE union page:{rand%50} page:1; RENAME union old:{i%20}; EXEC;
    SET session:{new} {new:200} PX 500; GET session:{new}; INCR hits:{rand%100};
    SADD seen:{rand%200} {new:uuid}; PEXPIRE seen:{rand%200} 500 NX;
    UV.ADD site:{rand~200} * user:{new}; PEXPIRE site:{rand~200} 500 NX; UV.COUNT site:0 - +;
    SETBIT bits:{rand%50} {rand%50000} 1; WATCH dense:{i%50}; UNWATCH; SCAN 0 COUNT 5
"""


def used_memory(server):
    return int(server.info("memory")["used_memory"])


def test_ten_thousand_connections(launch):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 10_200:
        pytest.skip(f"the hard limit on open files is {most}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = launch(wrapper=["prlimit", "--nofile=1024:"])  # it must raise the usual limit itself
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(server.connect())
        wait_until(lambda: b"connected_clients:1\r" in first.call("INFO", "clients"))
        clients = [first]
        while len(clients) < 10_000:
            clients.append(stack.enter_context(server.connect()))
            if len(clients) % 100 == 0:
                clients[-1].call("PING")  # keeps the listen queue from overflowing
        for number, client in enumerate(clients):
            client.send([["PFADD", "uv", number], ["INCR", "visits"]])
        tickets = [[client.read(), client.read()][1].plain() for client in clients]
        assert sorted(tickets) == list(range(1, 10_001))
        assert first.call("PFADD", "uv", *range(10_000)) == 0
        with server.connect() as one_too_many:
            assert one_too_many.read() == Frame("-", b"ERR max number of clients reached")
        for client in clients[1:]:
            client.close()
        wait_until(lambda: b"connected_clients:1\r" in first.call("INFO", "clients"))


def test_running_out_of_file_descriptors(launch, monkeypatch):
    if is_sanitized():
        spare_pipe = server_program("cardis").with_name("libspare_pipe.so")
        monkeypatch.setenv("LD_PRELOAD", str(spare_pipe))
    cardis = launch()

    def descriptors():
        return len(os.listdir(f"/proc/{cardis.pid}/fd"))

    with cardis.connect() as regular:
        regular.call("PFADD", "uv", "before")
        limit = descriptors() + 20
        _, ceiling = resource.prlimit(cardis.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(cardis.pid, resource.RLIMIT_NOFILE, (limit, ceiling))
        with contextlib.ExitStack() as crowd:
            for _ in range(60):
                crowd.enter_context(cardis.connect())
            wait_until(lambda: descriptors() >= limit)
            before = cardis.cpu_seconds()
            time.sleep(1)
            assert cardis.cpu_seconds() - before < 0.3, "the accept loop spins"
            assert regular.call("PFADD", "uv", "during") == 1
            for needs_a_file in ("SAVE", "BGREWRITEAOF", "INFO"):
                regular.send([[needs_a_file]])
                regular.read()  # may be an error
    wait_until(lambda: descriptors() < limit - 15)
    assert cardis.call("PFADD", "uv", "after") == 1
    cardis.kill()
    assert cardis.start().call("PFCOUNT", "uv") == 3


def test_a_million_keys_share_a_deadline(cardis):
    keys = 100_000 if is_sanitized() else 1_000_000
    empty = used_memory(cardis)
    Load("PFADD uv:{i} user:{new}", keys).run(cardis)
    full = used_memory(cardis)
    give_up = expire_together(cardis, "uv", keys) + PATIENCE
    sizes = set()
    with cardis.connect() as connection:
        while (size := connection.call("DBSIZE")) > 0:
            sizes.add(size)
            assert time.time() < give_up, f"{size} keys are left"
            time.sleep(0.001)
    assert len(sizes) > 3, "no client was served while the keys expired"
    wait_until(lambda: used_memory(cardis) - empty < (full - empty) / 10)


def test_memory_stays_flat_in_a_soak(launch):
    """Each second has new connections, and every third a snapshot or a log rewrite."""
    server = launch(save="")
    Load("PFADD dense:{i%50} " + "{new} " * 100, 1500).run(server)
    rate = 300 if is_sanitized() else 3000
    load = Load(SOAK_MIX, rate, depth=20, rate=rate)
    readings = []
    for second in range(SOAK_SECONDS):
        if second % 3 == 0 and not server.is_saving():
            server.call("BGREWRITEAOF" if second % 2 else "BGSAVE")
        load.run(server, seed=second + 1)
        readings.append(used_memory(server) if is_sanitized() else server.resident_bytes())

    third = len(readings) // 3
    middle, last = max(readings[third:-third]), max(readings[-third:])
    commands = int(server.info("stats")["total_commands_processed"])
    print(
        f"{commands:,} commands; peak bytes by third: {max(readings[:third]):,} {middle:,} {last:,}"
    )
    assert last < middle * 1.1 + 4e6
