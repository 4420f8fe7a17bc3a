"""Memory per sketch, time to save and start, use of a second core, and CPU at idle."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import itemgetter

from bench.report import Row, duration, per_second, size, verdict
from bench.rig import Rig, medians
from bench.workload import dense_sketches, ids, sketches, window
from bench.workloads.main import HOT_PFADD
from harness.load import Load


def memory(rig: Rig) -> Iterator[Row]:
    def bytes_per_key(visitors: int, keys: int, at_once: bool, kind: str) -> float:
        def fill(prefix: str, count: int) -> int:
            key = f"{prefix}:{{{'i' if at_once else 'rand'}%{count}}}"
            each = visitors if at_once else 1
            commands = f"PFADD {key} {ids(each)}; EXPIRE {key} 86400"
            operations = count * visitors // each
            Load(commands, operations, depth=max(1, 64 // each), connections=2).run(server)
            time.sleep(2)  # for buffers to go, and freed memory to be returned
            return server.resident_bytes()

        with rig.server(kind, wrapper=()) as server:
            before = fill("warm-up", 100)  # leaves out what a server allocates only once
            return (fill("uv", keys) - before) / keys

    for visitors, keys, at_once in [
        (1, 400_000, True),
        (20, 100_000, True),
        (500, 20_000, True),
        (5000, 4000, True),
        (20, 100_000, False),
        (500, 20_000, False),
    ]:
        name = f"{visitors:,} id{'s' * (visitors > 1)} in each of {keys:,} keys"
        name += "" if at_once else ", arriving one by one at random"
        if rig.wants(name):
            sample = partial(bytes_per_key, visitors, rig.count(keys), at_once)
            with ThreadPoolExecutor() as pool:  # nothing is timed, so they need not take turns
                sizes = pool.map(sample, rig.kinds)
            yield Row(name, dict(zip(rig.kinds, sizes, strict=True)), size, target=1.1)


def save_and_start(rig: Rig) -> Iterator[Row]:
    """Wall time with every core allowed. These are long and steady, so each is taken once."""

    def sample(setup: Sequence[Load], kind: str) -> tuple[float, float, float]:
        with rig.server(kind, setup, wrapper=()) as server:
            keys = server.call("DBSIZE")
            began = time.perf_counter()
            server.call("SAVE")
            saving = time.perf_counter() - began
            server.kill()
            began = time.perf_counter()
            server.start()
            starting = time.perf_counter() - began
            if server.call("DBSIZE") != keys:
                raise RuntimeError(f"{kind} lost keys in a restart")
            return saving, starting, (server.directory / "dump.rdb").stat().st_size

    datasets = {
        "100,000 dense sketches": dense_sketches("uv", rig.count(100_000)),
        "a million sketches of 5 ids": sketches("uv", rig.count(1_000_000), 5),
    }
    for name, setup in datasets.items():
        if rig.wants(name):
            samples = replace(rig, repeats=1).take_turns(partial(sample, setup))
            yield Row(f"SAVE, {name}", medians(samples, itemgetter(0)), duration, target=2)
            yield Row(f"Start-up, {name}", medians(samples, itemgetter(1)), duration, target=2)
            yield Row(f"File size, {name}", medians(samples, itemgetter(2)), size)


def threads(rig: Rig) -> Iterator[list[str]]:
    """Throughput by the wall clock, with server and load generator sharing all the cores."""

    def sample(setup: Sequence[Load], load: Load, kind: str) -> list[float]:
        costs = []
        for count in (1, 2):
            with rig.server(kind, setup, wrapper=(), io_threads=count) as server:
                costs.append(load.run(server).elapsed / load.operations)
        return costs

    unions = Load(f"PFCOUNT {window('day', 30, 900)}", 20_000, depth=16)
    for name, setup, load, target in [
        ("PFCOUNT of 30 among 900 dense keys", dense_sketches("day", 900), unions, 1.6),
        (HOT_PFADD.name, HOT_PFADD.setup, HOT_PFADD.run, 1.0),
        ("PING, which takes no lock", [], replace(HOT_PFADD.run, commands="PING"), None),
    ]:
        if rig.wants(name):
            samples = rig.take_turns(partial(sample, setup, load.scaled(rig.scale)))
            one, two = (medians(samples, itemgetter(index)) for index in (0, 1))
            yield [f"{name}, one thread", *map(per_second, one.values()), "", ""]
            gain = verdict(one["cardis"] / two["cardis"], target)
            yield [f"{name}, two threads", *map(per_second, two.values()), *gain]


def idle(rig: Rig) -> Iterator[Row]:
    name = "CPU time per idle second, with 100,000 keys that have a TTL and the log on"
    if not rig.wants(name):
        return
    setup = [Load("PFADD uv:{i} user:{new}; EXPIRE uv:{i} 86400", rig.count(100_000))]
    seconds = 5 * rig.scale
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(rig.server(kind, setup, log=True)) for kind in rig.kinds]
        time.sleep(seconds / 2)
        before = {server: server.cpu_seconds() for server in servers}
        time.sleep(seconds)
        used = {
            server.kind: (server.cpu_seconds() - before[server]) / seconds for server in servers
        }
    yield Row(name, used, duration)
