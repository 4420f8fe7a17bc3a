"""Linking servers, writing to them at random, cutting their links and comparing their data."""

import contextlib
import random
import select
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from harness.resp import Command, Connection
from harness.server import PATIENCE, Server, wait_until

DATABASES = (0, 1, 5)
_READS = {"string": "GET", "set": "SMEMBERS"}
# Formats take two key numbers and a third number. No deadline falls within a test.
SHARED_WRITES = [
    "PFADD h{0} {2} {1} x{2} y{2}",
    "PFADD h{0} {2}",
    "PFMERGE h{0} h{1}",
    "PFCOUNT h{0}",
    "SET s{0} {2}",
    "SET s{0} {2} EX 1{2}000",
    "SET s{0} {2} XX KEEPTTL",
    "APPEND s{0} {1}",
    "INCR n{0}",
    "INCRBYFLOAT f{0} 0.25",
    "SETBIT b{0} {2} 1",
    "BITOP XOR b{0} b{0} b{1}",
    "SADD t{0} {2} x{1}",
    "SPOP t{0}",
    "SUNIONSTORE t{0} t{0} t{1}",
    "RENAME s{0} s{1}",
    "COPY h{0} h{1} REPLACE",
    "MOVE t{0} 1",
    "EXPIRE h{0} 1{2}000",
    "PERSIST h{0}",
    "DEL s{0} t{1}",
    *(f"SELECT {database}" for database in DATABASES),
]
OWN_WRITES = [
    "UV.ADD u{0} {2}000000 {2} x{1}",
    "UV.CREATE e{0} EXACT",
    "UV.ADD e{0} {2}000000 {2}",
    "UV.EXPORT u{0} - + h{1}",
    "R.SETBIT r{0} {2} 1",
    "R64.SETBIT w{0} {2}0000000000 1",
    "DICT.ID d{0} {2}",
    "BF.ADD l{0} {2}",
    "PEXPIRE s{0} {1}",
]


def follow(replica: Server, primary: Server, port: int | None = None) -> None:
    """Returns once the link is up. `port` is that of a proxy in front of the primary."""
    replica.call("REPLICAOF", "127.0.0.1", port or primary.port)
    wait_until(lambda: is_linked(replica))


def promote(replica: Server) -> None:
    """Returns once it takes writes, which is after the snapshot that it loaded is on its disk."""
    replica.call("REPLICAOF", "NO", "ONE")
    wait_until(lambda: not replica.is_saving())


def is_linked(replica: Server) -> bool:
    return replica.info("replication").get("master_link_status") == "up"


def catch_up(replica: Server, primary: Server) -> None:
    """Waits until the replica has applied all that the primary has streamed."""

    def point(server: Server) -> tuple[str, str]:
        info = server.info("replication")
        return info["master_replid"], info["master_repl_offset"]

    wait_until(lambda: is_linked(replica) and point(replica) == point(primary))


def assert_converges(replica: Server, primary: Server) -> None:
    """For two Cardis servers. Keys may still be expiring."""

    def digests() -> tuple[str, str] | None:
        before = primary.call("DEBUG", "DIGEST")
        catch_up(replica, primary)
        digest = replica.call("DEBUG", "DIGEST")
        return (digest, before) if primary.call("DEBUG", "DIGEST") == before else None

    found = wait_until(digests)
    assert found is not None
    assert found[0] == found[1]


def contents(server: Server) -> dict[tuple[int, bytes], tuple[Any, int]]:
    """The value and deadline of every string and set."""
    found: dict[tuple[int, bytes], tuple[Any, int]] = {}
    with server.connect() as connection:
        for database in DATABASES:
            connection.call("SELECT", database)
            keys = connection.call("KEYS", "*")
            kinds = connection.pipeline(["TYPE", key] for key in keys)
            reads = {
                key: _READS[kind] for key, kind in zip(keys, kinds, strict=True) if kind in _READS
            }
            values = connection.pipeline([read, key] for key, read in reads.items())
            deadlines = connection.pipeline(["PEXPIRETIME", key] for key in reads)
            for key, value, deadline in zip(reads, values, deadlines, strict=True):
                found[database, key] = (set(value) if isinstance(value, list) else value, deadline)
    return found


def write_at_random(connection: Connection, formats: Sequence[str], draw: random.Random) -> None:
    """One pipeline, with a transaction in it. Commands may fail, but the transaction must run."""
    commands: list[Command] = [
        line.format(draw.randrange(20), draw.randrange(20), draw.randrange(10_000)).split()
        for line in draw.choices(formats, k=30)
    ]
    count = connection.send([*commands[:20], ["MULTI"], *commands[20:], ["EXEC"]])
    for _ in range(count):
        reply = connection.read()
    assert reply.marker == "*", f"EXEC was refused: {reply.value!r}"


@contextlib.contextmanager
def _in_background(step: Callable[[], object], pause: float) -> Iterator[Future[None]]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(pause):
            step()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield running
        finally:
            done.set()
            running.result()


@contextlib.contextmanager
def writing(server: Server, formats: Sequence[str]) -> Iterator[Callable[[int], None]]:
    """Keeps writing to the server. Gives a function that waits for that many more pipelines."""
    draw = random.Random(server.kind)
    count = 0

    def step() -> None:
        nonlocal count
        write_at_random(connection, formats, draw)
        count += 1

    def let_run(pipelines: int) -> None:
        target = count + pipelines
        wait_until(lambda: count >= target or writer.done())

    with server.connect() as connection, _in_background(step, pause=0.001) as writer:
        let_run(20)
        yield let_run


class Proxy:
    """Relays one connection at a time, and cuts it after `budget()` bytes from the server."""

    def __init__(self, server: Server, budget: Callable[[], float]) -> None:
        self.budget = budget
        self.cuts = 0
        self._server = server
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._client: socket.socket | None = None
        self._upstream: socket.socket | None = None
        self._left = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with self._listener:
            try:
                with _in_background(self._step, pause=0):
                    yield
            finally:
                self._close()

    def _step(self) -> None:
        if self._client is None or self._upstream is None:
            if select.select([self._listener], [], [], 0.01)[0]:
                self._client = self._listener.accept()[0]
                self._upstream = socket.create_connection(
                    ("127.0.0.1", self._server.port), PATIENCE
                )
                self._left = self.budget()
            return
        try:
            self._relay(self._client, self._upstream)
        except ConnectionError:
            self._close()

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        for source in select.select([client, upstream], [], [], 0.01)[0]:
            if not (data := source.recv(65536)):
                raise ConnectionError
            if source is client:
                upstream.sendall(data)
                continue
            client.sendall(data[: int(min(self._left, len(data)))])
            self._left -= len(data)
            if self._left <= 0:
                self.cuts += 1
                raise ConnectionError

    def _close(self) -> None:
        for end in (self._client, self._upstream):
            if end is not None:
                end.close()
        self._client = self._upstream = None
