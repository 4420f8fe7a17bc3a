"""Sets, bitmaps, Roaring bitmaps and Bloom filters."""

from bench.workload import Workload, ids
from harness.load import Load


def _audiences(members: int) -> list[Load]:
    """Two sets that share half their members."""
    return [
        Load(f"SADD a user:{{i}}; SADD b user:{{i+{members // 2}}}", members),
    ]


def _days(command: str, days: int, visitors: int, users: int) -> list[Load]:
    """Sets about `visitors` of `users` bits in each of day:0, day:1 and so on."""
    return [Load(f"{command} day:{{i%{days}}} {{rand%{users}}} 1", days * visitors)]


BITMAP_DAYS = _days("SETBIT", 10, 20_000, 8_000_000)
WEEK = " ".join(f"day:{day}" for day in range(7))

WORKLOADS = [
    Workload(
        "SADD, one set growing to 500,000",
        Load("SADD s user:{new}", 500_000),
        target=2,
        check="SCARD s",
    ),
    Workload(
        "SADD, 10,000 small sets",
        Load("SADD s:{rand%10000} user:{new}", 400_000),
        target=2,
        check="SCARD s:7",
    ),
    Workload(
        "SADD of 100 ids per command",
        Load(f"SADD s {ids(100)}", 15_000, depth=8),
        target=2,
        check="SCARD s",
    ),
    *(
        Workload(
            f"SINTERCARD of two sets of {members:,}",
            Load("SINTERCARD 2 a b", 5_000_000 // members, depth=4),
            _audiences(members),
            target=2,
            check="SINTERCARD 2 a b",
        )
        for members in (1000, 200_000)
    ),
    Workload(
        "SETBIT, 30 bitmaps of 1 MB",
        Load("SETBIT day:{i%30} {rand%8000000} 1", 500_000),
        [Load("SETBIT day:{i} 7999999 1", 30)],
        target=2,
        check="BITCOUNT day:7",
    ),
    Workload(
        "BITCOUNT of 1 MB",
        Load("BITCOUNT day:{rand%10}", 15_000, depth=8),
        BITMAP_DAYS,
        target=1,
        check="BITCOUNT day:0",
    ),
    Workload(
        "BITOP OR of 7 bitmaps of 1 MB",
        Load(f"BITOP OR week {WEEK}", 1500, depth=8),
        BITMAP_DAYS,
        target=1,
        check="BITCOUNT week",
    ),
    Workload(
        "R.BITOP OR of 7 days of 20,000 in 8 million ids; peers: BITOP OR, BITCOUNT",
        Load(f"R.BITOP OR week {WEEK}", 1000, depth=8),
        _days("R.SETBIT", 10, 20_000, 8_000_000),
        peer_run=Load(f"BITOP OR week {WEEK}; BITCOUNT week", 1000, depth=8),
        peer_setup=BITMAP_DAYS,
    ),
    Workload(
        "R.BITOP OR of the same days; peers: SUNIONSTORE",
        Load(f"R.BITOP OR week {WEEK}", 300, depth=8),
        _days("R.SETBIT", 10, 20_000, 8_000_000),
        peer_run=Load(f"SUNIONSTORE week {WEEK}", 16, depth=2),
        peer_setup=[Load("SADD day:{i%10} {rand%8000000}", 200_000)],
    ),
    Workload(
        "BF.ADD, a 1% filter for 500,000; peers: SADD",
        Load("BF.ADD seen user:{new}", 500_000),
        [Load("BF.RESERVE seen 0.01 500000", 1)],
        peer_run=Load("SADD seen user:{new}", 500_000),
        peer_setup=[],
    ),
]
