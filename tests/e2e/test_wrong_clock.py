"""Counters on servers whose wall clock is wrong for a while, which libfaketime arranges."""

import time
from pathlib import Path

import pytest

from harness.programs import MissingProgramError, is_sanitized
from harness.server import wait_until

DAY = 86_400
RETENTION_WALK_SECONDS = 1.5


class WallClock:
    """The wall clock of every server that runs under `wrapper`. Monotonic time is left alone."""

    def __init__(self, setting: Path):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if library is None:
            raise MissingProgramError("libfaketime is not installed")
        self._setting = setting
        self.wrapper = [
            "env",
            f"LD_PRELOAD={library}",
            f"FAKETIME_TIMESTAMP_FILE={setting}",
            "FAKETIME_NO_CACHE=1",
            "FAKETIME_DONT_FAKE_MONOTONIC=1",
        ]
        self.set_ahead(days=0)

    def set_ahead(self, days):
        draft = self._setting.with_suffix(".new")
        draft.write_text(f"+{days}d\n")
        draft.replace(self._setting)


@pytest.fixture
def clock(tmp_path):
    if is_sanitized():
        pytest.skip("a sanitizer must be the first library to load")
    return WallClock(tmp_path / "clock")


def fill(server):
    server.call("UV.CREATE", "k", "RETENTION", "30d")
    server.call("UV.ADD", "k", "-1d", "ann", "bob")
    server.call("UV.ADD", "k", "now", "cy")


def try_to_lose_buckets(server):
    assert int(server.call("TIME")[0]) > time.time() + 300 * DAY
    assert server.call("UV.COUNT", "k", "-", "+") == 0
    server.call("UV.ALTER", "k", "RETENTION", "20d")
    server.call("UV.ADD", "k", "now", "misdated")
    time.sleep(RETENTION_WALK_SECONDS)


def test_a_clock_that_is_briefly_a_year_ahead_erases_nothing(launch, clock):
    primary = launch(wrapper=clock.wrapper, appendonly="yes")
    replica = launch(replicaof=f"127.0.0.1 {primary.port}")
    fill(primary)
    wait_until(lambda: replica.call("EXISTS", "k"))

    clock.set_ahead(days=365)
    try_to_lose_buckets(primary)
    primary.call("UV.ADD", "k", int(time.time() * 1000), "dee")
    clock.set_ahead(days=0)

    assert primary.call("UV.ADD", "k", "now", "eve") == 1
    assert primary.call("UV.COUNT", "k", "-6d", "now") == 5
    wait_until(lambda: replica.call("UV.COUNT", "k", "-6d", "now") == 5)
    assert primary.restart().call("UV.COUNT", "k", "-6d", "now") == 5


def test_a_server_that_starts_a_year_ahead_erases_nothing(launch, clock):
    server = launch(wrapper=clock.wrapper, appendonly="yes")
    fill(server)
    server.stop()

    clock.set_ahead(days=365)
    try_to_lose_buckets(server.start())
    clock.set_ahead(days=0)

    assert server.call("UV.ADD", "k", "now", "dee") == 1
    assert server.call("UV.COUNT", "k", "-6d", "now") == 4
