"""The command line of scripts/bench."""

import argparse
import importlib
import pkgutil
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import (
    chart,
    clients,
    importer,
    latency,
    replication,
    report,
    resources,
    stalls,
    structures,
    workload,
    workloads,
)
from bench.report import Row
from bench.rig import CORES, Rig
from bench.workloads.main import MULTI_KEY
from harness.programs import BUILD, ROOT, MissingProgramError, server_program

PAGE = ROOT / "docs/performance.md"


class Table(NamedTuple):
    heading: str
    measure: Callable[[Rig], Iterable[Row | list[str]]]
    ratio_heading: str = "Ratio"
    repeats: int = 5
    columns: Sequence[str] = ()  # for a table that does not compare servers
    page: Path = PAGE


def all_tables() -> dict[str, Table]:
    tables = {}
    names = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    for name in sorted(names, key=lambda name: name != "main"):
        module = importlib.import_module(f"bench.workloads.{name}")
        measure = partial(workload.measure, workloads=module.WORKLOADS)
        tables[name] = Table("Server CPU per operation", measure)
        if getattr(module, "WITH_LOG", False):
            heading = "Server CPU per operation, log on"
            tables[f"{name}-log"] = Table(heading, partial(measure, log=True))
    avx2 = partial(
        workload.measure,
        workloads=[replace(row, target=2) for row in MULTI_KEY],
        environment=["CARDIS_SIMD_TARGET=AVX2"],
    )
    return tables | {
        "avx2": Table("Server CPU per operation, AVX2 only", avx2),
        "memory": Table("Resident bytes per sketch with a TTL", resources.memory),
        "latency": Table("Latency of PFADD at 20,000 a second", latency.tail_latency, repeats=3),
        "stalls": Table(
            "Longest wait of other clients, during",
            stalls.measure,
            repeats=3,
            columns=stalls.COLUMNS,
        ),
        "snapshot-memory": Table("Memory", latency.snapshot_memory, repeats=3),
        "save": Table("Snapshot", resources.save_and_start),
        "replication": Table("Replication", replication.measure),
        "threads": Table("Throughput", resources.threads, "Cardis, two over one"),
        "idle": Table("Idle", resources.idle),
        "clients": Table("Throughput", clients.real_clients, repeats=3),
        "import": Table(
            "Import of a CSV file, in rows", importer.import_speed, "Over awk, into Redis"
        ),
        "structures": Table(
            "Structure",
            structures.compare,
            columns=structures.COLUMNS,
            page=ROOT / "docs/structures.md",
        ),
    }


def parse_arguments(tables: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures Cardis beside Redis and Valkey, and prints Markdown tables. A ratio "
        "is the better peer's cost over that of Cardis.",
    )
    add = parser.add_argument
    add("tables", nargs="*", help=f"all, or some of: {', '.join(tables)} (default: main main-log)")
    add("--rows", type=re.compile, default="", help="only rows whose name matches this expression")
    add("--repeats", type=int, help="the median of this many is shown (default: 5, or 3 if slow)")
    add("--quick", action="store_true", help="one repeat, and by default only the main table")
    add("--scale", type=float, default=1, help="shrink the work, to try out the benchmark itself")
    add("--peers", help="some of redis,valkey,debian, or none (default: those installed)")
    add("--write", action="store_true", help="update docs/performance.md and its chart")
    arguments = parser.parse_args()
    if arguments.tables == ["all"]:
        arguments.tables = list(tables)
    elif not arguments.tables:
        arguments.tables = ["main"] if arguments.quick else ["main", "main-log"]
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no such table: {', '.join(unknown)}")
    if (arguments.repeats is not None and arguments.repeats < 1) or arguments.scale <= 0:
        parser.error("--repeats and --scale must be positive")
    if arguments.write and (arguments.quick or arguments.rows.pattern or arguments.scale != 1):
        parser.error("--write takes whole tables at full size")
    return arguments


def choose_peers(choice: str | None) -> list[str]:
    if choice is not None:
        return [] if choice == "none" else choice.split(",")
    try:
        return [kind for kind in ("redis", "valkey") if server_program(kind)]
    except MissingProgramError as error:
        print(f"{error}. Comparing with the distribution's Redis instead.", file=sys.stderr)
        return ["debian"]


def label(rig: Rig, kind: str) -> str:
    if kind == "cardis":
        return "Cardis"
    with rig.server(kind) as server:
        info = server.info("server")
    name = "valkey" if "valkey_version" in info else "redis"
    return f"{name.title()} {info[f'{name}_version'].rpartition('.')[0]}"


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    flags = cpu.get("flags", "").split()
    vectors = " with AVX-512" if "avx512f" in flags else " with AVX2" if "avx2" in flags else ""
    return (
        f"Measured on {len(CORES)} {'virtual ' * ('hypervisor' in flags)}cores of "
        f"{cpu.get('model name', platform.machine())}{vectors}, "
        f"Linux {platform.release().partition('-')[0]}."
    )


def print_table(rig: Rig, table: Table, labels: list[str]) -> tuple[str, list[Row]]:
    """Prints rows as they are measured. Returns the table for the manual, and its comparisons."""
    columns = table.columns or [*labels, table.ratio_heading, "Target"]
    headings = [table.heading, *columns]
    print(f"\n{report.head(headings)}", flush=True)
    # Targets are for whoever runs the benchmark, and stay out of the manual.
    published = len(headings) - (headings[-1] == "Target")
    lines = [report.head(headings[:published])]
    rows = []
    for row in table.measure(rig):
        if isinstance(row, Row):
            rows.append(row)
        cells = row.cells() if isinstance(row, Row) else row
        lines.append(report.line(cells[:published]))
        print(report.line(cells), flush=True)
    return "\n".join(lines), rows


def publish(path: Path, name: str, content: str) -> None:
    page = path.read_text() if path.exists() else "# Performance\n"
    path.write_text(report.place(page, name, content))


def main() -> None:
    tables = all_tables()
    arguments = parse_arguments(tables)
    kinds = ["cardis", *choose_peers(arguments.peers)]
    measured = {}
    # Not in the system's temporary folder, which may be memory and make syncs free.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch:
        rig = Rig(kinds, Path(scratch), 1, arguments.scale, arguments.rows)
        labels = [label(rig, kind) for kind in kinds]
        print(describe_machine())
        for name in arguments.tables:
            began = time.monotonic()
            repeats = 1 if arguments.quick else arguments.repeats or tables[name].repeats
            text, measured[name] = print_table(replace(rig, repeats=repeats), tables[name], labels)
            print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
            if arguments.write:
                publish(tables[name].page, "machine", describe_machine())
                publish(tables[name].page, name, text)
    if arguments.write and {"main", "main-log"} <= measured.keys():
        series = {"Persistence off": measured["main"], "Log on": measured["main-log"]}
        PAGE.with_suffix(".svg").write_text(chart.draw(series))


if __name__ == "__main__":
    main()
