"""One server process, on a free loopback port and in a folder of its own."""

import ctypes
import os
import random
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from harness.programs import server_program
from harness.resp import Argument, Connection, ReplyError

T = TypeVar("T")

PATIENCE = 60.0  # seconds: generous, because sanitizers and busy machines are slow
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def wait_until(condition: Callable[[], T], timeout: float = PATIENCE) -> T:
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.001
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout} s: {condition}")
        time.sleep(pause)
        pause = min(pause * 1.2, 0.01)
    return result


def free_port() -> int:
    """Picks a port that neither an outgoing connection nor a parallel test takes meanwhile."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    below_ephemeral = range(11000, 32000)
    for port in random.SystemRandom().choices(below_ephemeral[worker::workers], k=100):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    raise OSError("found no free port")


class ServerExitError(Exception):
    """The server refused to start, or ended badly. The message holds its output."""


class Server:
    """`options` are settings by name, with underscores for dashes; change them between starts.

    `wrapper` is a command to run the server under, such as prlimit or taskset. It must exec.
    """

    def __init__(
        self,
        kind: str,
        directory: Path,
        options: Mapping[str, object] | None = None,
        *,
        config: Path | None = None,
        wrapper: Sequence[str] = (),
    ) -> None:
        self.kind = kind
        self.directory = directory
        self.options = dict(options or {})
        self.port = free_port()
        self._prefix = [*wrapper, str(self._executable()), *([str(config)] if config else [])]
        self._output = directory.parent / f"{directory.name}.{self.port}.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        assert self._process is not None, "the server is not running"
        return self._process.pid

    @property
    def log(self) -> str:
        """What the server has printed since its latest start."""
        return self._output.read_text(errors="replace")

    def start(self) -> Self:
        """Returns once the data is loaded. Raises ServerExitError if the server exits instead."""
        self.spawn()
        wait_until(self._is_ready)
        return self

    def spawn(self) -> None:
        """Starts the process, and does not wait for it."""
        assert self._process is None, "the server is already running"
        self.directory.mkdir(parents=True, exist_ok=True)
        settings = {"port": self.port, "bind": "127.0.0.1", "dir": self.directory, **self.options}
        command = list(self._prefix)
        for name, value in settings.items():
            command += ["--" + name.replace("_", "-"), str(value)]
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                command, cwd=self.directory, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def stop(self) -> None:
        """Asks the server to shut down, and checks that it does so cleanly."""
        self._end(signal.SIGTERM, expected=(0,))

    def kill(self) -> None:
        self._end(signal.SIGKILL, expected=(0, -signal.SIGKILL))

    def restart(self) -> Self:
        self.stop()
        return self.start()

    def wait(self) -> int:
        """Waits for the server to exit by itself, and returns its status."""
        assert self._process is not None, "the server is not running"
        process, self._process = self._process, None
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        assert not _SANITIZER_REPORT.search(self.log), self.log
        return status

    def connect(self) -> Connection:
        connection = Connection(self.port, PATIENCE)
        if password := self.options.get("requirepass"):
            connection.call("AUTH", str(password))
        return connection

    def call(self, *command: Argument) -> Any:
        """Runs one command on a connection of its own."""
        with self.connect() as connection:
            return connection.call(*command)

    def info(self, section: str = "default") -> dict[str, str]:
        lines = self.call("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def is_saving(self) -> bool:
        """Whether a snapshot or a log rewrite is under way."""
        info = self.info("persistence")
        return "1" in (info["rdb_bgsave_in_progress"], info["aof_rewrite_in_progress"])

    def resident_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/smaps_rollup").read_text()
        return int(status.split("Rss:")[1].split()[0]) * 1024

    def cpu_seconds(self) -> float:
        """User and kernel time of all the server's threads, to the nanosecond."""
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime(clock.value)

    def _executable(self) -> Path:
        executable = server_program(self.kind)
        if self.kind != "debian":
            return executable
        # That program chooses its job by the name it is run under.
        link = self.directory.parent / f"redis-server.{self.port}"
        link.symlink_to(executable)
        return link

    def _is_ready(self) -> bool:
        assert self._process is not None
        if self._process.poll() is not None:
            status = self.wait()
            assert status >= 0, f"{self.kind} crashed while starting:\n{self.log}"
            raise ServerExitError(f"{self.kind} exited with status {status}:\n{self.log}")
        try:
            with Connection(self.port, PATIENCE) as connection:
                connection.call("PING")
        except ConnectionError:
            return False
        except ReplyError as error:
            return not str(error).startswith("LOADING")
        return True

    def _end(self, signal_number: int, expected: tuple[int, ...]) -> None:
        if self._process is None:
            return
        self._process.send_signal(signal_number)
        if (status := self.wait()) not in expected:
            raise ServerExitError(f"{self.kind} exited with status {status}:\n{self.log}")
