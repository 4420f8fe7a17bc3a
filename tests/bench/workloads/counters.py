"""Counters, beside the daily keys that Redis users keep instead."""

from bench.workload import Workload, dense_sketches, ids, sketches, window
from harness.load import Load

WITH_LOG = True

FIRST_DAY = 1_735_689_600_000  # 2025-01-01
DAY = 86_400_000


def day(number: str) -> str:
    """A placeholder for the start of day `number`, which is a placeholder's body."""
    return f"{{{number}*{DAY}+{FIRST_DAY}}}"


def days_from(number: str, count: int) -> str:
    """Placeholders for both ends of a range of `count` days."""
    return f"{day(number)} {{{number}*{DAY}+{FIRST_DAY + count * DAY - 1}}}"


def large_days(days: int) -> list[Load]:
    return [*dense_sketches("day", days), Load(f"UV.IMPORT home {day('i')} day:{{i}}", days)]


def small_days(days: int) -> list[Load]:
    return [Load(f"UV.ADD home {day('i')} {ids(300)}", days, depth=1)]


def adding(name: str, keys: int, setup: list[Load], peer_setup: list[Load]) -> Workload:
    key = f"{{rand%{keys}}}"
    return Workload(
        name,
        Load(f"UV.ADD page:{key} now user:{{new}}", 300_000),
        [Load("UV.CREATE page:{i} TZ Europe/Berlin RETENTION 90d", keys), *setup],
        target=3,
        peer_run=Load(f"PFADD uv:{key} user:{{new}}; EXPIRE uv:{key} 7776000", 300_000, depth=32),
        peer_setup=peer_setup,
    )


def month(name: str, count: int, setup: list[Load], peer_setup: list[Load]) -> Workload:
    return Workload(
        name,
        Load(f"UV.COUNT home {days_from('rand%61', 30)}", count, depth=16),
        setup,
        target=3,
        peer_run=Load(f"PFCOUNT {window('day', 30, 90)}", count, depth=16),
        peer_setup=peer_setup,
    )


def rolling_year(name: str, count: int, setup: list[Load], peer_setup: list[Load]) -> Workload:
    months = (" ".join(f"day:{first + n}" for n in range(30)) for first in range(365))
    return Workload(
        name,
        Load("UV.SERIES home 2025-01-30 2026-01-29 WINDOW 30", 10 * count, depth=1),
        setup,
        target=10,
        peer_run=Load("; ".join(f"PFCOUNT {keys}" for keys in months), count, depth=1),
        peer_setup=peer_setup,
    )


WORKLOADS = [
    adding(
        "UV.ADD to 1,000 sketches, against PFADD and EXPIRE",
        1000,
        [*dense_sketches("uv", 1000), Load("UV.IMPORT page:{i} now uv:{i}", 1000)],
        dense_sketches("uv", 1000),
    ),
    adding("UV.ADD to exact buckets growing to 1,000 ids", 300, [], []),
    month(
        "UV.COUNT of 30 days of sketches, against PFCOUNT",
        10_000,
        large_days(90),
        dense_sketches("day", 90),
    ),
    month("UV.COUNT of 30 exact days of 300 ids", 4000, small_days(90), sketches("day", 90, 300)),
    rolling_year(
        "UV.SERIES of 365 rolling months of sketches, against 365 PFCOUNTs",
        32,
        large_days(394),
        dense_sketches("day", 394),
    ),
    rolling_year(
        "UV.SERIES of 365 rolling months of exact days",
        16,
        small_days(394),
        sketches("day", 394, 300),
    ),
    # The aim here is a time, 100 µs: the likelihood buys accuracy, which three counts do not.
    Workload(
        "UV.OVERLAP of two days, against three PFCOUNTs",
        Load(
            f"UV.OVERLAP home {days_from('rand%89', 1)} home {days_from('rand%89+1', 1)}",
            10_000,
            depth=16,
        ),
        large_days(90),
        log_target=None,
        peer_run=Load(
            f"PFCOUNT day:{{rand%89}}; PFCOUNT day:{{rand%89+1}}; PFCOUNT {window('day', 2, 90)}",
            10_000,
            depth=16,
        ),
        peer_setup=dense_sketches("day", 90),
    ),
]
