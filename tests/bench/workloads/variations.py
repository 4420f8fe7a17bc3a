"""Other id lengths, pipeline depths, key counts and cardinalities, in search of cliffs."""

from bench.workload import Workload, dense_sketches, sketches, window
from bench.workloads.main import HOT_KEY
from harness.load import Load

WORKLOADS = [
    Workload(
        "PFADD, one hot key, UUID ids",
        Load("PFADD uv:0 {new:uuid}", 400_000),
        HOT_KEY,
        check="PFCOUNT uv:0",
    ),
    Workload(
        "PFADD, one hot key, 100-byte ids",
        Load("PFADD uv:0 {new:100}", 400_000),
        HOT_KEY,
        check="PFCOUNT uv:0",
    ),
    Workload(
        "PFADD, one hot key, pipelines of 8",
        Load("PFADD uv:0 user:{new}", 200_000, depth=8),
        HOT_KEY,
        check="PFCOUNT uv:0",
    ),
    Workload(
        "PFADD, 4,000 dense keys, pipelines of 8",
        Load("PFADD uv:{rand%4000} user:{new}", 200_000, depth=8),
        dense_sketches("uv", 4000),
        check="GET uv:7",
    ),
    Workload(
        "PFADD over a million small keys",
        Load("PFADD uv:{rand%1000000} user:{new}", 400_000),
        sketches("uv", 1_000_000, 1),
        check="PFCOUNT uv:1 uv:2 uv:3",
    ),
    Workload(
        "PFADD, sparse keys of 1,400 to 1,600 ids",
        Load("PFADD uv:{i%300} user:{new}", 60_000),
        sketches("uv", 300, 1400),
        check="PFCOUNT uv:7",
    ),
    Workload(
        "PFADD then PFCOUNT of a sparse key of 500 to 800 ids",
        Load("PFADD uv:{i%200} user:{new}; PFCOUNT uv:{i%200}", 60_000, depth=32),
        sketches("uv", 200, 500),
        check="PFCOUNT uv:7",
    ),
    Workload(
        "PFCOUNT of 2 sparse keys of 20 ids",
        Load(f"PFCOUNT {window('day', 2, 1000)}", 30_000, depth=16),
        sketches("day", 1000, 20),
        check="PFCOUNT day:0 day:1",
    ),
    Workload(
        "PFCOUNT of 30 sparse keys of 1,550 ids",
        Load(f"PFCOUNT {window('day', 30, 90)}", 1000, depth=16),
        sketches("day", 90, 1550),
        check="PFCOUNT day:0 day:1",
    ),
    Workload(
        "PFCOUNT of 15 dense and 15 sparse keys",
        Load(f"PFCOUNT {window('big', 15, 45)} {window('small', 15, 45)}", 5000, depth=16),
        [*dense_sketches("big", 45), *sketches("small", 45, 300)],
        check="PFCOUNT big:0 small:0",
    ),
    Workload(
        "PFCOUNT of 720 dense keys",
        Load(f"PFCOUNT {window('hour', 720, 2160)}", 500, depth=8),
        dense_sketches("hour", 2160),
        check="PFCOUNT hour:0 hour:1",
    ),
    Workload(
        "PFCOUNT of 720 sparse keys of 100 ids",
        Load(f"PFCOUNT {window('hour', 720, 2160)}", 400, depth=8),
        sketches("hour", 2160, 100),
        check="PFCOUNT hour:0 hour:1",
    ),
    Workload(
        "PFMERGE of 7 sparse keys of 100 ids into a dense key",
        Load(f"PFMERGE all:{{i%64}} {window('day', 7, 90)}", 20_000, depth=16),
        [*dense_sketches("all", 64), *sketches("day", 90, 100)],
        check="GET all:0",
    ),
]
