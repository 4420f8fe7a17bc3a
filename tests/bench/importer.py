"""Rows a second from a CSV file into a server, by the wall clock and with every core allowed."""

import random
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.report import per_second, verdict
from bench.rig import Rig, medians
from harness.programs import program

_ROWS, _PAGES, _DAYS, _VISITORS = 3_000_000, 1000, 30, 500_000
_IMPORT = '"$IMPORT" --port "$PORT" --id user_id --time ts "$FILE"'
_AWK = """awk -F, 'NR > 1 { print "PFADD uv:" $3 ":" substr($1, 1, 10), $2 }' "$FILE" """
_COMMANDS = {
    "awk, into redis-cli --pipe": _AWK + '| "$CLI" -p "$PORT" --pipe',
    "cardis-import --pf": _IMPORT + " --pf --key 'uv:{page}:{date}'",
    "cardis-import, into UV counters": _IMPORT + " --key 'uv:{page}'",
}


def write_visits(path: Path, rows: int) -> None:
    """A month in order of time. A page's share of the visits is inverse to its rank."""
    chance = random.Random(1)
    pages = chance.choices(range(_PAGES), [1 / rank for rank in range(1, _PAGES + 1)], k=rows)
    with path.open("w") as file:
        file.write("ts,user_id,page\n")
        for row, page in enumerate(pages):
            clock = time.gmtime(1772323200 + row * _DAYS * 86400 // rows)
            visitor = chance.randrange(_VISITORS)
            file.write(f"{time.strftime('%FT%TZ', clock)},user-{visitor:07},/page/{page}\n")


def import_speed(rig: Rig) -> Iterator[list[str]]:
    """The ratio compares the two ways of feeding the first peer."""
    rows, path = rig.count(_ROWS), rig.scratch / "visits.csv"
    write_visits(path, rows)
    names = {"IMPORT": program("cardis-import"), "CLI": program("redis-cli"), "FILE": path}

    def sample(command: str, kind: str) -> float:
        if "UV" in command and kind != "cardis":
            return 0
        with rig.server(kind, wrapper=()) as server:
            settings = [f"{name}={value}" for name, value in {**names, "PORT": server.port}.items()]
            began = time.perf_counter()
            shell = ["env", *settings, "sh", "-c", _COMMANDS[command]]
            subprocess.run(shell, check=True, stdout=subprocess.DEVNULL)
            return (time.perf_counter() - began) / rows

    baseline: dict[str, float] = {}
    for command in _COMMANDS:
        costs = medians(rig.take_turns(partial(sample, command)), float)
        peer = next((kind for kind in rig.kinds[1:] if costs[kind]), None)
        gain = baseline[peer] / costs[peer] if baseline and peer else None
        baseline = baseline or costs
        yield [
            command,
            *(per_second(cost) if cost else "" for cost in costs.values()),
            *verdict(gain, 2),
        ]
