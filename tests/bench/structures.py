"""The table of docs/structures.md: one month of visitors, kept in each structure in turn."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from bench.report import duration, size
from bench.rig import ON_CLIENT_CORE, Rig
from harness.load import Load
from harness.server import Server

COLUMNS = ["Visitors", "30 days", "One key", "Error", "Add, per id", "30-day count"]

_MONTHS = [1000, 1_000_000, 100_000_000]
_LEAST_ADDS = 1_000_000  # a small month is repeated for many sites, to be long enough to time
_IDS_PER_LOAD = 5_000_000  # the generator renders a whole load before it starts
_SCATTER = 2_654_435_761  # a prime, so that multiplying by it permutes the registered users
_DAY_MS = 86_400_000
_DAYS = " ".join(f"0:{day}" for day in range(30))


@dataclass(frozen=True)
class Structure:
    """`add` is a template over <site>, <day>, <time> and <ids>. The rest is about site 0."""

    name: str
    add: str
    count: str  # its last reply is the month's count
    merge: str | None = None  # stores the month in the key "month"; None if one key holds it all
    create: str | None = None
    numeric: bool = False
    batch: int = 10
    has_days: bool = True


STRUCTURES = [
    Structure("`PF*`", "PFADD <site>:<day> <ids>", f"PFCOUNT {_DAYS}", f"PFMERGE month {_DAYS}"),
    Structure("`UV.*`", "UV.ADD <site> <time> <ids>", "UV.COUNT 0 - +"),
    Structure(
        "`UV.*` EXACT",
        "UV.ADD <site> <time> <ids>",
        "UV.COUNT 0 - +",
        create="UV.CREATE {i} EXACT",
        numeric=True,
    ),
    Structure(
        "Roaring",
        "R.APPENDINTARRAY <site>:<day> <ids>",
        f"R.BITOPCARD OR {_DAYS}",
        f"R.BITOP OR month {_DAYS}",
        numeric=True,
    ),
    Structure(
        "Bitmap",
        "SETBIT <site>:<day> <ids> 1",
        f"BITOP OR month {_DAYS}; BITCOUNT month",
        f"BITOP OR month {_DAYS}",
        numeric=True,
        batch=1,
    ),
    Structure(
        "Set",
        "SADD <site>:<day> <ids>",
        f"SUNIONSTORE month {_DAYS}",
        f"SUNIONSTORE month {_DAYS}",
    ),
    Structure("Dictionary", "DICT.ID <site> <ids>", "DICT.CARD 0", has_days=False),
    Structure(
        "Bloom, 1%",
        "BF.MADD <site> <ids>",
        "BF.CARD 0",
        create="BF.RESERVE {i} 0.01 <visitors>",
        has_days=False,
    ),
]


def _loads(structure: Structure, visitors: int, sites: int) -> Iterator[Load]:
    batch = structure.batch
    per_site = visitors // batch
    for first in range(0, per_site * sites, _IDS_PER_LOAD // batch):
        day = f"i+{first}%{per_site}*30/{per_site}"
        numbers = [f"i+{first}%{per_site}*{batch}+{k}" for k in range(batch)]
        ids = [
            f"{{{n}*{_SCATTER}%{2 * visitors}}}" if structure.numeric else f"user:{{{n}+100000000}}"
            for n in numbers
        ]
        commands = (
            structure.add.replace("<site>", f"{{i+{first}/{per_site}}}")
            .replace("<day>", f"{{{day}}}")
            .replace("<time>", f"{{{day}+20000*{_DAY_MS}}}")
            .replace("<ids>", " ".join(ids))
        )
        operations = min(_IDS_PER_LOAD // batch, per_site * sites - first)
        yield Load(commands, operations, connections=4)


def _time_count(server: Server, commands: str) -> tuple[int, float]:
    """The answer, and the server's CPU seconds for it over as many runs as fit in a moment."""
    pipeline = [command.split() for command in commands.split(";")]
    with server.connect() as connection:
        runs = 1
        while True:
            began, before = time.monotonic(), server.cpu_seconds()
            answer = connection.pipeline(pipeline * runs)[-1]
            if time.monotonic() - began > 0.03 or runs >= 1000:
                return answer, (server.cpu_seconds() - before) / runs
            runs *= 10


def _row(server: Server, structure: Structure, visitors: int) -> list[str]:
    sites = max(1, min(_LEAST_ADDS // visitors, visitors))
    if structure.create:
        Load(structure.create.replace("<visitors>", str(visitors)), sites).run(server)
    before = server.cpu_seconds()
    for load in _loads(structure, visitors, sites):
        load.run(server, wrapper=ON_CLIENT_CORE)
    add_cost = (server.cpu_seconds() - before) / (visitors * sites)

    keys = _DAYS.split() if structure.merge else ["0"]
    memory = size(sum(server.call("MEMORY", "USAGE", key) or 0 for key in keys))
    count, count_cost = _time_count(server, structure.count)
    if structure.merge and not server.call("EXISTS", "month"):
        server.call(*structure.merge.split())
    merged = size(server.call("MEMORY", "USAGE", "month")) if structure.merge else ""
    return [
        structure.name,
        f"{visitors:,}",
        *([memory, merged] if structure.has_days else ["", memory]),
        "none" if count == visitors else f"{count / visitors - 1:+.2%}",
        duration(add_cost),
        duration(count_cost) if structure.has_days else "",
    ]


def compare(rig: Rig) -> Iterator[list[str]]:
    for month in _MONTHS:
        visitors = 10 * rig.count(month // 10)
        for structure in STRUCTURES:
            if rig.wants(f"{structure.name} {month}"):
                with rig.server("cardis") as server:
                    yield _row(server, structure, visitors)
