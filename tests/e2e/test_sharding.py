"""Two servers behind twemproxy."""

import contextlib
import subprocess

import pytest

from harness.programs import program
from harness.resp import Connection
from harness.server import free_port, wait_until

DAYS = range(14)


@pytest.fixture
def shards(launch):
    return [launch(), launch()]


@pytest.fixture
def proxy(shards, tmp_path):
    def connect():
        with contextlib.suppress(ConnectionError):
            return Connection(port)

    port = free_port()
    config = tmp_path / "nutcracker.yml"
    config.write_text(
        f"counts:\n  listen: 127.0.0.1:{port}\n  redis: true\n  hash: murmur\n  hash_tag: '{{}}'\n"
        "  distribution: ketama\n  servers:\n"
        + "".join(f"   - 127.0.0.1:{shard.port}:1 shard{i}\n" for i, shard in enumerate(shards))
    )
    files = ["-c", config, "-o", tmp_path / "nutcracker.log"]
    statistics = ["-a", "127.0.0.1", "-s", str(free_port())]
    with subprocess.Popen([program("nutcracker"), *files, *statistics]) as process:
        try:
            with wait_until(connect) as connection:
                yield connection
        finally:
            process.kill()


def add_days(connection, prefix, first_visitor=0):
    keys = [f"{prefix}:{day}" for day in DAYS]
    for day, key in enumerate(keys):
        connection.call(
            "PFADD", key, *range(first_visitor + 300 * day, first_visitor + 300 * day + 500)
        )
    return keys


def test_hash_tags_give_the_unions_of_one_server(proxy, shards, cardis):
    with cardis.connect() as single:
        for site in range(8):
            counts = []
            for connection in (proxy, single):
                keys = add_days(connection, f"{{site{site}}}", 1000 * site)
                connection.call("PFMERGE", f"{{site{site}}}:all", *keys)
                counts.append(
                    connection.pipeline([["PFCOUNT", *keys], ["GET", f"{{site{site}}}:all"]])
                )
            assert counts[0] == counts[1]
    assert all(shard.call("DBSIZE") > 0 for shard in shards)


def test_without_tags_a_union_is_wrong_unless_the_sketches_are_gathered(proxy, cardis):
    with cardis.connect() as single:
        keys = add_days(single, "day")
        right = single.call("PFCOUNT", *keys)
    add_days(proxy, "day")
    assert proxy.call("PFCOUNT", *keys) < right

    copies = [f"{{union}}:{key}" for key in keys]
    for key, copy in zip(keys, copies, strict=True):
        proxy.call("SET", copy, proxy.call("GET", key), "EX", 600)
    proxy.call("PFMERGE", "{union}:all", *copies)
    assert proxy.call("PFCOUNT", "{union}:all") == right
