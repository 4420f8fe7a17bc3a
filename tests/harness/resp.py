"""A plain RESP2/3 client that sends nothing of its own accord and hides nothing in a reply."""

import socket
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

Argument = bytes | str | int | float
Command = Sequence[Argument]


class ReplyError(Exception):
    """The server answered with an error."""


class Frame(NamedTuple):
    """One reply as it was on the wire. A map's value alternates keys and values."""

    marker: str
    value: "bytes | list[Frame] | None"

    def plain(self) -> Any:
        """The reply as Python values: text for statuses, bytes for strings. Raises errors."""
        if self.value is None or self.marker == "_":
            return None
        if isinstance(self.value, list):
            items = [item.plain() for item in self.value]
            return dict(zip(items[::2], items[1::2], strict=True)) if self.marker == "%" else items
        match self.marker:
            case "-":
                raise ReplyError(self.value.decode(errors="replace"))
            case "+":
                return self.value.decode()
            case ":":
                return int(self.value)
            case ",":
                return float(self.value)
            case "#":
                return self.value == b"t"
            case "=":
                return self.value[len("txt:") :]
        return self.value


def encode(command: Command) -> bytes:
    words = [word if isinstance(word, bytes) else str(word).encode() for word in command]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)


class Connection:
    def __init__(self, port: int, timeout: float = 60) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self.socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def call(self, *command: Argument) -> Any:
        self.send([command])
        return self.read().plain()

    def pipeline(self, commands: Iterable[Command]) -> list[Any]:
        return [self.read().plain() for _ in range(self.send(commands))]

    def send(self, commands: Iterable[Command]) -> int:
        """Writes the commands at once, and returns how many there were."""
        encoded = [encode(command) for command in commands]
        self.socket.sendall(b"".join(encoded))
        return len(encoded)

    def read(self) -> Frame:
        line = self._input.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError("the server closed the connection")
        marker, rest = chr(line[0]), line[1:-2]
        if marker in "+-:,#_(":
            return Frame(marker, rest)
        length = int(rest)
        if length < 0:
            return Frame(marker, None)
        if marker in "*~>%":
            return Frame(marker, [self.read() for _ in range(length * (2 if marker == "%" else 1))])
        body = self._input.read(length + 2)
        if body[length:] != b"\r\n":
            raise ConnectionError("the server cut a string short")
        return Frame(marker, body[:length])
