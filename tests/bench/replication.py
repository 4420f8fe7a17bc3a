"""Each server as a replica of its own kind: a full sync, and following a primary at full load."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

from bench.report import Row, duration
from bench.rig import ON_CLIENT_CORE, ON_SERVER_CORE, Rig, medians
from bench.workload import dense_sketches, sketches
from harness.load import Load
from harness.replication import catch_up, follow
from harness.server import Server

# The peers at their quickest: no wait for other replicas, no file in between, and no output limit.
PEER_SETTINGS = {
    "repl-diskless-sync-delay": "0",
    "repl-diskless-load": "swapdb",
    "client-output-buffer-limit": "replica 0 0 0",
}


@contextlib.contextmanager
def pair(rig: Rig, kind: str, setup: Sequence[Load], log: bool) -> Iterator[tuple[Server, Server]]:
    """A primary on one core, and on another a server that does not follow it yet."""
    with (
        rig.server(kind, setup, log=log, wrapper=ON_SERVER_CORE) as primary,
        rig.server(kind, log=log, wrapper=ON_CLIENT_CORE) as replica,
    ):
        for server in (primary, replica) if kind != "cardis" else ():
            for name, value in PEER_SETTINGS.items():
                server.call("CONFIG", "SET", name, value)
        yield primary, replica
        if replica.call("DBSIZE") != primary.call("DBSIZE"):
            raise RuntimeError(f"the {kind} replica lacks keys")


def full_sync(rig: Rig, setup: Sequence[Load], kind: str) -> float:
    with pair(rig, kind, setup, log=False) as (primary, replica):
        began = time.perf_counter()
        follow(replica, primary)
        return time.perf_counter() - began


def streaming(rig: Rig, load: Load, kind: str) -> tuple[float, float, float]:
    """The CPU time per write of the primary and of the replica, and how late the replica ends."""
    with pair(rig, kind, (), log=True) as (primary, replica):
        follow(replica, primary)
        with primary.connect() as connection:
            connection.pipeline([["SET", "started", 1], ["WAIT", 1, 0]])
        before = primary.cpu_seconds(), replica.cpu_seconds()
        load.run(primary, wrapper=ON_CLIENT_CORE)
        ended = time.perf_counter()
        catch_up(replica, primary)
        lag = time.perf_counter() - ended
        if primary.info("stats")["sync_full"] != "1":
            raise RuntimeError(f"the {kind} replica fell behind and was dropped")
        return (
            (primary.cpu_seconds() - before[0]) / load.operations,
            (replica.cpu_seconds() - before[1]) / load.operations,
            lag,
        )


def measure(rig: Rig) -> Iterator[Row]:
    rig = replace(rig, repeats=min(rig.repeats, 3))
    for name, setup in {
        "Full sync, 20,000 dense sketches": dense_sketches("uv", rig.count(20_000)),
        "Full sync, a million sketches of 5 ids": sketches("uv", rig.count(1_000_000), 5),
    }.items():
        if rig.wants(name):
            times = rig.take_turns(partial(full_sync, rig, setup))
            yield Row(
                f"{name}; ratio to Redis", medians(times, float), duration, target=2, rival="redis"
            )

    name = "Pipelined PFADD over 100,000 keys, log on"
    if rig.wants(name):
        load = Load("PFADD uv:{rand%100000} user:{new}", rig.count(3_000_000))
        samples = rig.take_turns(partial(streaming, rig, load))
        figures = ["primary's CPU per write", "replica's CPU per write", "replica's lag at the end"]
        for index, figure in enumerate(figures):
            yield Row(f"{name}: {figure}", medians(samples, itemgetter(index)), duration)
