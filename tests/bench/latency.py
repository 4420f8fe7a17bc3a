"""Tail latency at a fixed rate while the server does background work, and a snapshot's memory."""

import contextlib
import time
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path

from bench.report import Row, duration, size
from bench.rig import ON_CLIENT_CORE, Rig, medians
from bench.workload import dense_sketches, sketches
from harness.load import Load, Timings, expire_together
from harness.server import Server, wait_until

_RATE, _SECONDS = 20_000, 2
_DENSE_KEYS, _SMALL_KEYS = 10_000, 500_000  # adding 40,000 takes the total past 2^19
_SCENARIOS = ["At rest", "Snapshot", "Table growth", "Mass expiry", "Log rewrite"]


def _dataset(rig: Rig) -> list[Load]:
    dense = dense_sketches("uv", rig.count(_DENSE_KEYS))
    return [*dense, *sketches("small", rig.count(_SMALL_KEYS), 1)]


def _visits(rig: Rig) -> str:
    return f"PFADD uv:{{rand%{rig.count(_DENSE_KEYS)}}} user:{{new}}"


def _scenario(rig: Rig, server: Server, name: str) -> Timings:
    commands = "PFADD fresh:{i} user:{new}" if name == "Table growth" else _visits(rig)
    trigger = {"Snapshot": "BGSAVE", "Log rewrite": "BGREWRITEAOF"}.get(name, "PING")
    if name == "Mass expiry":
        deadline = expire_together(server, "small", rig.count(_SMALL_KEYS))
        time.sleep(max(0, deadline - 0.1 - time.time()))
    load = Load(commands, rig.count(_RATE * _SECONDS), depth=1, rate=_RATE)
    seed = 100 + _SCENARIOS.index(name)
    timings = load.run(
        server, seed, wrapper=ON_CLIENT_CORE, meanwhile=partial(server.call, trigger)
    )
    wait_until(lambda: not server.is_saving())
    return timings


def tail_latency(rig: Rig) -> Iterator[Row]:
    def sample(names: list[str], log: bool, kind: str) -> dict[str, Timings]:
        with rig.server(kind, _dataset(rig), log=log) as server:
            return {name: _scenario(rig, server, name) for name in names}

    for log in (False, True):
        names = [name for name in _SCENARIOS if rig.wants(name) and log == (name == "Log rewrite")]
        samples = rig.take_turns(partial(sample, names, log)) if names else {}
        for name in names:
            runs = {kind: [run[name] for run in runs] for kind, runs in samples.items()}
            yield Row(f"{name}, p99", medians(runs, attrgetter("p99")), duration, target=1)
            yield Row(f"{name}, p99.9", medians(runs, attrgetter("p999")), duration, target=1)


def _memory_with_children(pid: int) -> int:
    """Proportional set size, which counts a page that a forked child shares only once."""
    total = 0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError, IndexError):  # it has exited
        total = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) << 10
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        total += sum(_memory_with_children(int(child)) for child in children)
    return total


def snapshot_memory(rig: Rig) -> Iterator[Row]:
    def sample(kind: str) -> float:
        with rig.server(kind, _dataset(rig)) as server:
            readings = [_memory_with_children(server.pid)]

            def watch() -> None:
                server.call("BGSAVE")
                while len(readings) == 1 or server.is_saving():
                    readings.append(_memory_with_children(server.pid))
                    time.sleep(0.01)

            load = Load(_visits(rig), rig.count(100_000 * _SECONDS), depth=16, rate=100_000)
            load.run(server, wrapper=ON_CLIENT_CORE, meanwhile=watch)
            return max(readings) - readings[0]

    name = "Peak extra memory during a snapshot, at 100,000 PFADDs a second"
    if rig.wants(name):
        yield Row(name, medians(rig.take_turns(sample), float), size, target=2)
