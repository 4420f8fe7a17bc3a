"""The everyday work of a unique-visitor service."""

from bench.workload import Workload, dense_sketches, ids, sketches, window
from harness.load import Load

WITH_LOG = True

HOT_KEY = sketches("uv", 1, 5000)
DAYS = dense_sketches("day", 90)

HOT_PFADD = Workload(
    "PFADD, one hot dense key",
    Load("PFADD uv:0 user:{new}", 600_000),
    HOT_KEY,
    target=2.5,
    check="PFCOUNT uv:0",
)

MONTH_UNION = Workload(
    "PFCOUNT of 30 dense keys",
    Load(f"PFCOUNT {window('day', 30, 90)}", 10_000, depth=16),
    DAYS,
    target=3,
    check="PFCOUNT day:0 day:1 day:7",
)

MULTI_KEY = [
    Workload(
        "PFCOUNT of 7 dense keys",
        Load(f"PFCOUNT {window('day', 7, 90)}", 25_000, depth=16),
        DAYS,
        target=3,
        check="PFCOUNT day:0 day:1 day:7",
    ),
    MONTH_UNION,
    Workload(
        "PFCOUNT of 30 sparse keys of 300 ids",
        Load(f"PFCOUNT {window('day', 30, 90)}", 4000, depth=16),
        sketches("day", 90, 300),
        target=3,
        check="PFCOUNT day:0 day:1 day:7",
    ),
    Workload(
        "PFMERGE of 7 dense keys",
        Load(f"PFMERGE week:{{i%64}} {window('day', 7, 90)}", 20_000, depth=16),
        DAYS,
        target=2.5,
        check="PFCOUNT week:0",
    ),
    Workload(
        "PFMERGE of 7 sparse keys of 100 ids into a new key",
        Load(f"PFMERGE week:{{i}} {window('day', 7, 90)}", 1200, depth=16),
        sketches("day", 90, 100),
        target=15,
        check="GET week:0",
    ),
]

STRINGS = [Load("MSET " + " ".join(f"key:{{i*50+{n}}} {{new:16}}" for n in range(50)), 10_000, 8)]

WORKLOADS = [
    HOT_PFADD,
    Workload(
        "PFADD, 4,000 dense keys",
        Load("PFADD uv:{rand%4000} user:{new}", 400_000),
        dense_sketches("uv", 4000),
        target=2.5,
        check="GET uv:7",
    ),
    Workload(
        "PFADD, sparse keys growing to 1,000 ids",
        Load("PFADD uv:{i%300} user:{new}", 300_000),
        target=4,
        check="PFCOUNT uv:7",
    ),
    Workload(
        "PFADD, long-tailed mix over 100,000 keys",
        Load("PFADD uv:{rand~100000} user:{new}", 500_000),
        target=2.5,
        check="PFCOUNT uv:0 uv:100",
    ),
    Workload(
        "PFADD of 100 ids per command",
        Load(f"PFADD uv:0 {ids(100)}", 25_000, depth=8),
        HOT_KEY,
        target=2.5,
        check="PFCOUNT uv:0",
    ),
    Workload(
        "MULTI, PFADD, EXPIRE, EXEC",
        Load(
            "MULTI; PFADD uv:{rand%1000} user:{new}; EXPIRE uv:{rand%1000} 86400; EXEC",
            120_000,
            depth=16,
        ),
        dense_sketches("uv", 1000),
        target=3,
        check="PFCOUNT uv:7",
    ),
    # Spread over many keys, so that most additions do change the sketch and force a recount.
    Workload(
        "PFADD then PFCOUNT of that dense key",
        Load("PFADD uv:{rand%100} user:{new}; PFCOUNT uv:{rand%100}", 50_000, depth=32),
        dense_sketches("uv", 100),
        target=10,
        check="PFCOUNT uv:7",
    ),
    *MULTI_KEY,
    Workload(
        "GET over 500,000 keys",
        Load("GET key:{rand%500000}", 400_000),
        STRINGS,
        target=2,
        check="GET key:499999",
    ),
    Workload(
        "SET over 500,000 keys",
        Load("SET key:{rand%500000} {new:16}", 400_000),
        STRINGS,
        target=2,
        check="DBSIZE",
    ),
    Workload(
        "PFADD, 50 clients, unpipelined",
        Load("PFADD uv:0 user:{new}", 50_000, depth=1, connections=50),
        HOT_KEY,
        target=1,
        log_target=1,
        check="PFCOUNT uv:0",
    ),
]
