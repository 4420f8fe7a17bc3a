"""Snapshots and DUMP payloads move both ways between Cardis and each peer."""

import random
import shutil

import pytest

DEADLINE = 4_102_444_800_123
FILLING = [
    ["PFADD", "empty"],
    ["PFADD", "sparse", *range(100)],
    ["PFADD", "dense", *range(20_000)],
    ["PFADD", "counted", *range(3000)],
    ["PFCOUNT", "counted"],
    ["PEXPIREAT", "dense", DEADLINE],
    ["MSET", "blank", "", "int8", -5, "int16", 300, "int32", 70_000, "int64", 2**40, "zero", "007"],
    ["SET", b"\x00\xff\r\n", random.Random(1).randbytes(70_000)],
    ["SET", "repetitive", "ab" * 50_000],
    ["SADD", "integers", -(2**40), *range(100)],
    ["SADD", "few", "a", "", 5, -70_000],
    ["SADD", "many", *(f"user:{n}" for n in range(2000))],
    ["SELECT", 9],
    ["SET", "elsewhere", "x", "PXAT", DEADLINE],
]


def fill(server):
    with server.connect() as connection:
        connection.pipeline(FILLING)


def contents(server):
    found = {}
    with server.connect() as connection:
        for database in (0, 9):
            connection.call("SELECT", database)
            for key in connection.call("KEYS", "*"):
                is_set = connection.call("TYPE", key) == "set"
                value = connection.call("SMEMBERS" if is_set else "GET", key)
                deadline = connection.call("PEXPIRETIME", key)
                found[database, key] = (sorted(value) if is_set else value, deadline)
    assert len(found) == 16
    return found


def move_snapshot(source, target):
    source.call("SAVE")
    target.directory.mkdir()
    shutil.copy(source.directory / "dump.rdb", target.directory)
    return target.start()


def test_a_snapshot_moves_in_and_back(launch, peer):
    fill(peer)
    cardis = move_snapshot(peer, launch(start=False))
    assert contents(cardis) == contents(peer)
    assert contents(move_snapshot(cardis, launch(peer.kind, start=False))) == contents(peer)


@pytest.mark.parametrize("route", [("redis", "valkey"), ("valkey", "redis")], ids="-to-".join)
def test_cardis_carries_data_between_servers_that_cannot_read_each_other(launch, route):
    source = launch(route[0])
    fill(source)
    cardis = move_snapshot(source, launch(start=False))
    assert contents(move_snapshot(cardis, launch(route[1], start=False))) == contents(source)


@pytest.mark.parametrize("direction", ["in", "out"])
def test_dump_payloads_move(cardis, peer, direction):
    source, target = (peer, cardis) if direction == "in" else (cardis, peer)
    fill(source)
    expected = contents(source)
    with source.connect() as reader, target.connect() as writer:
        for (database, key), (_, deadline) in expected.items():
            _, payload = reader.pipeline([["SELECT", database], ["DUMP", key]])
            restore = ["RESTORE", key, max(deadline, 0), payload, "ABSTTL"]
            writer.pipeline([["SELECT", database], restore])
    assert contents(target) == expected
