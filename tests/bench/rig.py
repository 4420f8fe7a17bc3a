"""What every suite shares: the servers to compare, where they run, and how they take turns."""

import contextlib
import os
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness.load import Load
from harness.server import Server

T = TypeVar("T")

CORES = sorted(os.sched_getaffinity(0))
ON_SERVER_CORE = ("taskset", "-c", str(CORES[0]))
ON_CLIENT_CORE = ("taskset", "-c", str(CORES[-1]))


@dataclass(frozen=True)
class Rig:
    kinds: Sequence[str]  # Cardis first
    scratch: Path
    repeats: int
    scale: float
    rows: re.Pattern[str]

    def wants(self, row: str) -> bool:
        return self.rows.search(row) is not None

    def count(self, full_size: int) -> int:
        return max(1, round(full_size * self.scale))

    @contextlib.contextmanager
    def server(
        self,
        kind: str,
        setup: Sequence[Load] = (),
        *,
        log: bool = False,
        wrapper: Sequence[str] = ON_SERVER_CORE,
        io_threads: int = 1,
        settings: Mapping[str, str] | None = None,
    ) -> Iterator[Server]:
        """A fresh server holding what `setup` wrote. Nothing is saved or rewritten unasked."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        options = {
            "io-threads": io_threads,
            "save": "",
            "appendonly": "yes" if log else "no",
            "appendfsync": "everysec",
            "auto-aof-rewrite-percentage": 0,
            **(settings or {}),
        }
        try:
            with Server(kind, folder / "data", options, wrapper=wrapper) as server:
                for seed, load in enumerate(setup, start=1):
                    load.run(server, seed)
                _flush_files(server.directory)
                yield server
        finally:
            shutil.rmtree(folder)

    def take_turns(self, measure: Callable[[str], T]) -> dict[str, list[T]]:
        """Measures each server once per repeat, in an order that rotates."""
        samples: dict[str, list[T]] = {kind: [] for kind in self.kinds}
        for repeat in range(self.repeats):
            for turn in range(len(self.kinds)):
                kind = self.kinds[(repeat + turn) % len(self.kinds)]
                samples[kind].append(measure(kind))
        return samples


def medians(samples: Mapping[str, Sequence[T]], figure: Callable[[T], float]) -> dict[str, float]:
    return {kind: statistics.median(map(figure, values)) for kind, values in samples.items()}


def _flush_files(directory: Path) -> None:
    """Keeps the cost of syncing the set-up's writes out of the measurement."""
    for path in directory.rglob("*.aof"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
