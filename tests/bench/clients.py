"""Throughput as redis-benchmark and redis-py see it, the client's own cost included."""

import csv
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

import redis

from bench.report import Row, per_second
from bench.rig import CORES, ON_CLIENT_CORE, Rig, medians
from bench.workloads.main import DAYS
from harness.programs import program

_MONTH = [f"day:{day}" for day in range(30)]
_VISIT = ["PFADD", "day:0", "user:__rand_int__"]


def _redis_benchmark(depth: int, command: list[str], port: int, count: int) -> float:
    options = ["-p", port, "-n", count, "-P", depth, "-r", 2_000_000_000, "--csv", *command]
    arguments = [*ON_CLIENT_CORE, program("redis-benchmark"), *options]
    output = subprocess.check_output(list(map(str, arguments)), text=True)
    return 1 / float(next(csv.DictReader(output.splitlines()))["rps"])


def _redis_py(step: Callable[[redis.Redis, int], object], port: int, count: int) -> float:
    os.sched_setaffinity(0, CORES[-1:])
    try:
        with redis.Redis("127.0.0.1", port) as client:
            began = time.perf_counter()
            for number in range(count):
                step(client, number)
            return (time.perf_counter() - began) / count
    finally:
        os.sched_setaffinity(0, CORES)


def _hundred_visits(client: redis.Redis, number: int) -> None:
    pipeline = client.pipeline()
    for visit in range(100):
        pipeline.pfadd(f"day:{visit % 30}", f"user:{number}:{visit}")
        pipeline.expire(f"day:{visit % 30}", 86400)
    pipeline.execute()


_ROWS: list[tuple[str, Callable[[int, int], float], int]] = [
    ("redis-benchmark, PFADD", partial(_redis_benchmark, 1, _VISIT), 60_000),
    ("redis-benchmark -P 64, PFADD", partial(_redis_benchmark, 64, _VISIT), 1_000_000),
    (
        "redis-benchmark, PFCOUNT of 30 dense keys",
        partial(_redis_benchmark, 1, ["PFCOUNT", *_MONTH]),
        15_000,
    ),
    ("redis-py, PFADD", partial(_redis_py, lambda r, n: r.pfadd("day:0", f"user:{n}")), 4000),
    ("redis-py, pipelines of 100 PFADD and EXPIRE", partial(_redis_py, _hundred_visits), 200),
    (
        "redis-py, PFCOUNT of 30 dense keys",
        partial(_redis_py, lambda r, _: r.pfcount(*_MONTH)),
        3000,
    ),
]


def real_clients(rig: Rig) -> Iterator[Row]:
    def sample(run: Callable[[int, int], float], count: int, kind: str) -> float:
        with rig.server(kind, DAYS) as server:
            return run(server.port, count)

    for name, run, count in _ROWS:
        if rig.wants(name):
            samples = rig.take_turns(partial(sample, run, rig.count(count)))
            yield Row(name, medians(samples, float), per_second)
