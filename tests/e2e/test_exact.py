"""Sets, bitmaps, Roaring bitmaps, dictionaries and Bloom filters, in a running server."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.load import Load
from harness.programs import is_sanitized, server_program

FILLING = [
    ["SADD", "set", *range(3000), "x" * 500],
    ["SPOP", "set", 1500],
    ["SETBIT", "bits", 100_000, 1],
    ["R.APPENDINTARRAY", "narrow", *range(10_000), *range(70_000, 90_000, 2), 2**32 - 1],
    ["R64.SETINTARRAY", "wide", 1, 2**40, 2**64 - 1],
    ["R.BITOP", "XOR", "nothing", "narrow", "narrow"],
    ["DICT.ID", "names", *(f"user:{n}" for n in range(1000))],
    ["BF.MADD", "seen", *range(1000)],
    ["EXPIRE", "seen", 1000],
]


def fill(server):
    with server.connect() as connection:
        connection.pipeline(FILLING)


def payloads(server):
    keys = server.call("KEYS", "*")
    assert len(keys) == 7
    return {key: (server.call("DUMP", key), server.call("PEXPIRETIME", key)) for key in keys}


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_every_type_comes_back_from_the_log_and_from_a_snapshot(launch, appendonly):
    server = launch(appendonly=appendonly)
    fill(server)
    expected = payloads(server)
    if appendonly == "no":
        server.call("SAVE")
    server.kill()
    assert payloads(server.start()) == expected


@pytest.mark.parametrize("kind", ["debian", "redis", "valkey"])
def test_the_peers_checkers_pass_our_own_types(cardis, kind):
    checker = server_program(kind).with_name("redis-check-rdb")
    fill(cardis)
    cardis.call("SAVE")
    report = subprocess.check_output([checker, cardis.directory / "dump.rdb"], text=True)
    assert "Checksum OK" in report
    assert "7 keys read" in report


def test_racing_clients_agree_on_dense_ids(cardis):
    names = [f"user:{n}" for n in range(2000)]

    def assign(step):
        with cardis.connect() as connection:
            order = names[::step]
            replies = connection.pipeline(["DICT.ID", "d", name] for name in order)
        return {name: reply[0] for name, reply in zip(order, replies, strict=True)}

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(assign, [1, -1, 1, -1])
    assert others == [first] * 3
    assert sorted(first.values()) == list(range(2000))


@pytest.mark.parametrize(
    "command",
    [
        "SADD k user:{new}",
        "DICT.ID k user:{new}",
        "R.SETBIT k {rand%4000000000} 1",
        "R64.SETBIT k {rand} 1",
    ],
)
def test_counted_memory_is_close_to_resident_memory(launch, command):
    if is_sanitized():
        pytest.skip("sanitizers keep freed memory")
    server = launch(appendonly="no", save="", io_threads=1)
    before = server.resident_bytes()
    Load(command, 500_000).run(server)
    grown = server.resident_bytes() - before
    assert 0.5 < server.call("MEMORY", "USAGE", "k") / grown < 1.5
