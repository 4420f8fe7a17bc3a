"""The benchmark's own parts: its figures are only as good as they are."""

import os
import signal
import time
import uuid

import pytest

from bench.report import Row, duration, place
from harness.load import Load


def test_the_load_generator_sends_each_operation_once_with_new_ids(cardis):
    load = Load("INCR n:{i%3+1}; SADD ids {new:uuid} {new:100}; MULTI; GET none; EXEC", 1000, 7, 3)
    load.run(cardis, seed=1)
    load.run(cardis, seed=2)
    assert cardis.call("MGET", "n:1", "n:2", "n:3") == [b"668", b"666", b"666"]
    ids = sorted(cardis.call("SMEMBERS", "ids"), key=len)
    assert [len(text) for text in ids] == [36] * 2000 + [100] * 2000
    assert str(uuid.UUID(ids[0].decode())) == ids[0].decode()


def test_the_load_generator_fails_on_an_error_even_inside_a_transaction(cardis):
    with pytest.raises(RuntimeError):
        Load("MULTI; SET k text; INCR k; EXEC", 1).run(cardis)


def test_a_stall_at_a_fixed_rate_is_charged_to_every_request_it_delays(cardis):
    def stall():
        os.kill(cardis.pid, signal.SIGSTOP)
        time.sleep(0.5)
        os.kill(cardis.pid, signal.SIGCONT)

    timings = Load("PING", 2000, depth=1, connections=1, rate=1000).run(cardis, meanwhile=stall)
    assert timings.p99 > 0.3


def test_a_row_is_judged_against_the_better_peer_and_never_rounded_up():
    row = Row("GET", {"cardis": 100e-9, "redis": 400e-9, "valkey": 199.9e-9}, duration, target=2)
    assert row.cells() == ["GET", "100 ns", "400 ns", "200 ns", "**1.99x**", "2x, missed"]


def test_a_table_replaces_only_its_own_part_of_the_page():
    page = place(place("Prose\n", "main", "old"), "main-log", "other")
    assert place(page, "main", "new") == page.replace("old", "new")
