"""Server CPU time per operation, for workloads declared as data in workloads/."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from bench.report import Row, duration
from bench.rig import ON_CLIENT_CORE, ON_SERVER_CORE, Rig, medians
from harness.load import Load

_SYNC_PERIOD = 1.2  # seconds within which "appendfsync everysec" has synced what was written


@dataclass(frozen=True)
class Workload:
    """Size `run` so that a peer spends about a third of a second on it."""

    name: str
    run: Load
    setup: Sequence[Load] = ()
    target: float | None = None
    log_target: float | None = 2
    # A command to run afterwards, which every server must answer alike.
    check: str | None = None
    # For a command that the peers lack: what their users would run instead.
    peer_run: Load | None = None
    peer_setup: Sequence[Load] | None = None


def ids(count: int) -> str:
    """Arguments for `count` visitors never seen before."""
    return " ".join(["user:{new}"] * count)


def window(prefix: str, width: int, keys: int) -> str:
    """Arguments for `width` neighbours among `keys` keys, starting somewhere new each time."""
    return " ".join(f"{prefix}:{{rand%{keys - width + 1}+{offset}}}" for offset in range(width))


def sketches(prefix: str, keys: int, visitors: int) -> list[Load]:
    """Fills prefix:0, prefix:1 and so on with different visitors."""
    return [Load(f"PFADD {prefix}:{{i}} {ids(visitors)}", keys, depth=max(1, 256 // visitors))]


def dense_sketches(prefix: str, keys: int) -> list[Load]:
    """As sketches(), with 10,000 visitors each, but quickly: by merging pairs of a few seeds."""
    pair = "seed:{i%4} seed:{i/4%4+4}"
    return [*sketches("seed", 8, 5000), Load(f"PFMERGE {prefix}:{{i}} {pair}", keys)]


def measure(
    rig: Rig, workloads: Sequence[Workload], log: bool = False, environment: Sequence[str] = ()
) -> Iterator[Row]:
    for workload in workloads:
        if rig.wants(workload.name):
            costs = _costs(rig, workload, log, ["env", *environment, *ON_SERVER_CORE])
            yield Row(
                workload.name, costs, duration, workload.log_target if log else workload.target
            )


def _costs(rig: Rig, workload: Workload, log: bool, wrapper: Sequence[str]) -> dict[str, float]:
    def sample(kind: str) -> Future[tuple[float, object]]:
        run, setup = workload.run, workload.setup
        if kind != "cardis":
            run = workload.peer_run or run
            setup = setup if workload.peer_setup is None else workload.peer_setup
        run = run.scaled(rig.scale)
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(rig.server(kind, setup, log=log, wrapper=wrapper))
            before = server.cpu_seconds()
            run.run(server, wrapper=ON_CLIENT_CORE)
            cleanup = stack.pop_all()

        def finish() -> tuple[float, object]:
            with cleanup:
                time.sleep(_SYNC_PERIOD if log else 0)
                cost = (server.cpu_seconds() - before) / run.operations
                return cost, server.call(*workload.check.split()) if workload.check else None

        # The background sync is part of the cost. The next server has its turn while we wait.
        result = pool.submit(finish)
        if not log:
            result.result()
        return result

    with ThreadPoolExecutor(max_workers=rig.repeats * len(rig.kinds)) as pool:
        samples = rig.take_turns(sample)
    answers = {kind: {repr(s.result()[1]) for s in runs} for kind, runs in samples.items()}
    if len(set.union(*answers.values())) > 1:
        raise RuntimeError(f"{workload.name}: different answers to {workload.check}: {answers}")
    return medians(samples, lambda result: result.result()[0])
