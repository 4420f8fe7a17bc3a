"""Runs the load generator. tests/bench/load/request_template.h describes its templates."""

import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from harness.programs import program
from harness.server import Server


class Timings(NamedTuple):
    """In seconds. The percentiles are of one batch's latency."""

    elapsed: float
    p99: float
    p999: float
    worst: float


@dataclass(frozen=True)
class Load:
    """`operations` runs of the template `commands`, written `depth` at a time."""

    commands: str
    operations: int
    depth: int = 64
    connections: int = 8
    rate: int = 0  # operations a second; 0 for as fast as the server answers

    def scaled(self, factor: float) -> Self:
        return replace(self, operations=max(1, round(self.operations * factor)))

    def run(
        self,
        server: Server,
        seed: int = 0,
        *,
        wrapper: Sequence[str] = (),
        meanwhile: Callable[[], object] = lambda: None,
    ) -> Timings:
        """Calls `meanwhile` once traffic has started. Raises if any reply is an error."""
        numbers = [server.port, self.connections, self.depth, self.operations, self.rate, seed]
        words = self.commands.replace(";", " ; ").split()
        command = [*wrapper, str(program("cardis-load")), *map(str, numbers), *words]
        with contextlib.ExitStack() as cleanup:
            process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            cleanup.callback(process.kill)
            assert process.stdout is not None
            if process.stdout.readline():
                meanwhile()
            report = process.stdout.read()
            if process.wait() != 0:
                raise RuntimeError(f"{server.kind} failed under: {self.commands[:80]}")
        return Timings(**json.loads(report))


def expire_together(server: Server, prefix: str, keys: int) -> float:
    """Gives prefix:0, prefix:1 and so on one deadline, soon after this returns, and returns it."""
    trial = Load(f"PEXPIRE {prefix}:{{i}} 86400000", keys).run(server).elapsed
    deadline = time.time() + 2 * trial + 0.3
    Load(f"PEXPIREAT {prefix}:{{i}} {int(deadline * 1000)}", keys).run(server)
    return deadline
