"""How long clients of other keys wait while one client does something very large."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median

from bench.report import duration
from bench.rig import Rig
from bench.workload import dense_sketches, ids
from bench.workloads.counters import FIRST_DAY, day
from harness.load import Load
from harness.programs import BUILD
from harness.resp import Command, encode
from harness.server import Server, wait_until

_GOAL = 0.010
_SERVERS = [("cardis", 1), ("cardis", 2), ("redis", 1)]
COLUMNS = ["Cardis, one loop", "Cardis, two loops", "Redis 8.8", "Target"]

_STRING_BYTES = 512 << 20
_MINUTES_IN_A_YEAR = 525_600
_WRITERS = "PFADD other:{rand%10000} user:{new}"

Action = Callable[[Server], object]


@dataclass(frozen=True)
class Scene:
    """Some data, and the things that are done to it in turn, each of which makes a row."""

    setup: Sequence[Load]
    actions: dict[str, Action]
    bystanders: str = _WRITERS
    in_redis: bool = True
    options: dict[str, str] = field(default_factory=dict)
    environment: Sequence[str] = ()


def _sending(*commands: Command) -> Action:
    """Discards the replies unparsed, which takes this process next to no CPU."""
    request = b"".join(map(encode, [*commands, ["ECHO", "the end"]]))

    def send(server: Server) -> None:
        room = bytearray(1 << 20)
        with server.connect() as connection:
            connection.socket.sendall(request)
            first = tail = connection.socket.recv(100)
            while not tail.endswith(b"the end\r\n"):
                size = connection.socket.recv_into(room)
                if size == 0:
                    raise ConnectionError("the server closed the connection")
                tail = (tail + room[max(0, size - 16) : size])[-16:]
        if first.startswith(b"-"):
            raise RuntimeError(f"{server.kind} refused: {first!r}")

    return send


def _saving(*meanwhile: Command) -> Action:
    def save(server: Server) -> None:
        _sending(["BGSAVE"], *meanwhile)(server)
        wait_until(lambda: not server.is_saving())

    return save


def _removing(*command: str) -> Action:
    """Memory is given back over the next seconds."""

    def remove(server: Server) -> None:
        server.call(*command)
        time.sleep(4)

    return remove


def _string(rig: Rig) -> Scene:
    size = rig.count(_STRING_BYTES - 16)
    actions = {
        "Nothing": lambda _: time.sleep(2),
        "SETBIT that makes a 512 MB string": _sending(["SETBIT", "big", size * 8, 1]),
        "BGSAVE with that string": _saving(),
        "The same, with a write to it": _saving(["SETBIT", "big", 7, 1]),
        "BITCOUNT and GET of it": _sending(["BITCOUNT", "big"], ["GET", "big"]),
        "SET of another such string": _sending(["SET", "big", b"x" * size]),
    }
    return Scene([], actions)


def _set(rig: Rig) -> Scene:
    actions = {
        "BGSAVE with a set of 10 million": _saving(["SADD", "big", "late"]),
        "SMEMBERS of it": _sending(["SMEMBERS", "big"]),
        "SUNIONSTORE of it": _sending(["SUNIONSTORE", "copy", "big"]),
        "DEL of it": _removing("DEL", "big"),
    }
    return Scene([Load(f"SADD big {ids(100)}", rig.count(100_000), depth=8)], actions)


def _dictionary(rig: Rig) -> Scene:
    actions = {
        "BGSAVE with a dictionary of 20 million": _saving(["DICT.ID", "big", "late"]),
        "DEL of that dictionary": _removing("DEL", "big"),
    }
    setup = [Load(f"DICT.ID big {ids(100)}", rig.count(200_000), depth=8)]
    return Scene(setup, actions, in_redis=False)


def _keys(rig: Rig) -> Scene:
    sketches = rig.count(20_000)
    actions = {
        "PFCOUNT of 20,000 dense sketches": _sending(
            ["PFCOUNT", *(f"uv:{i}" for i in range(sketches))]
        ),
        "KEYS over 2 million keys": _sending(["KEYS", "*7"]),
        "FLUSHALL of them": _removing("FLUSHALL"),
    }
    setup = [*dense_sketches("uv", sketches), Load("SET key:{i} v", rig.count(2_000_000))]
    return Scene(setup, actions)


def _pages(rig: Rig) -> Scene:
    """The bystanders write to the very counters that are being read."""
    pages = rig.count(50_000)
    setup = [Load(f"UV.ADD page:{{i%{pages}}} {day(f'i/{pages}')} {ids(10)}", 30 * pages)]
    union: Command = ["UV.UNION", pages, *(f"page:{i}" for i in range(pages)), "-", "+"]
    writers = f"UV.ADD page:{{rand%{pages}}} {FIRST_DAY} user:{{new}}"
    name = "UV.UNION of 50,000 counters, which others write to"
    return Scene(setup, {name: _sending(union)}, writers, in_redis=False)


def _minutes(rig: Rig, name: str, bystanders: str) -> Scene:
    setup = [
        Load("UV.CREATE year BUCKET 1m", 1),
        Load(f"UV.ADD year {{i*60000+{FIRST_DAY}}} {ids(20)}", rig.count(_MINUTES_IN_A_YEAR)),
    ]
    overlap = _sending(["UV.OVERLAP", "year", "-", "+", "year", "-", "+"])
    return Scene(setup, {name: overlap}, bystanders, in_redis=False)


def _slow_disk() -> Scene:
    name = "A 400 ms sync under `always`, for PING and reads"
    return Scene(
        [Load("SET quiet v", 1)],
        {name: lambda server: [server.call("INCR", "written") for _ in range(3)]},
        "PING; GET quiet",
        options={"appendonly": "yes", "appendfsync": "always"},
        environment=[f"LD_PRELOAD={BUILD / 'libslow_sync.so'}"],
    )


def _scenes(rig: Rig) -> Iterator[Scene]:
    for make in (_string, _set, _dictionary, _keys, _pages):
        yield make(rig)
    yield _minutes(rig, "UV.OVERLAP on a year of minutes", _WRITERS)
    yield _minutes(rig, "The same, for DBSIZE", "DBSIZE")
    yield _slow_disk()


def _longest_wait(server: Server, bystanders: str, action: Action) -> float:
    """Runs short loads back to back until the action is over."""
    load = Load(bystanders, 1000, depth=1, connections=4, rate=2000)
    with ThreadPoolExecutor(max_workers=1) as pool:
        started = []
        waits = [load.run(server, meanwhile=lambda: started.append(pool.submit(action, server)))]
        while not started[0].done():
            waits.append(load.run(server, seed=len(waits)))
        started[0].result()
    return max(timings.worst for timings in waits)


def _play(rig: Rig, scene: Scene, kind: str, loops: int) -> dict[str, float]:
    wrapper = ["env", *scene.environment]
    with rig.server(
        kind, scene.setup, wrapper=wrapper, io_threads=loops, settings=scene.options
    ) as server:
        return {
            name: _longest_wait(server, scene.bystanders, action)
            for name, action in scene.actions.items()
        }


def measure(rig: Rig) -> Iterator[list[str]]:
    for scene in _scenes(rig):
        if not any(map(rig.wants, scene.actions)):
            continue
        columns = [
            [_play(rig, scene, kind, loops) for _ in range(rig.repeats)]
            if kind in rig.kinds and (scene.in_redis or kind == "cardis")
            else []
            for kind, loops in _SERVERS
        ]
        for name in scene.actions:
            waits = [median(run[name] for run in runs) if runs else None for runs in columns]
            missed = any(wait is not None and wait > _GOAL for wait in waits[:2])
            cells = ["" if wait is None else duration(wait) for wait in waits]
            yield [name, *cells, duration(_GOAL) + ", missed" * missed]
