"""One seeded run: each step's replies are compared, and then the keys that it named."""

import importlib
import pkgutil
from collections import deque
from collections.abc import Iterable, Iterator

from differential import families
from differential.compare import name_of, same
from differential.draw import Draw, is_key
from differential.known import is_known
from harness.resp import Command, Connection, Frame

FAMILIES = {
    module.name: importlib.import_module(f"differential.families.{module.name}").command
    for module in pkgutil.iter_modules(families.__path__)
}

# Cut short, these would have a random answer, or be refused before a transaction by some servers.
_KEPT_WHOLE = {"CONFIG", "SPOP", "SRANDMEMBER", "SSCAN"}

Exchange = tuple[Command, Frame, Frame]


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) < 400 else f"{text[:250]} ... {text[-100:]}"


class Run:
    def __init__(self, ours: Connection, theirs: Connection, peer: str, seed: int) -> None:
        self._connections = (ours, theirs)
        self._peer = peer
        self._draw = Draw(seed, theirs)
        self._history: deque[Command] = deque(maxlen=12)

    def step(self, emphasis: str) -> None:
        """Runs one command or transaction, most likely from the family `emphasis`."""
        commands = list(self._next_commands(emphasis))
        self._history.extend(commands)
        keys = sorted({str(word) for command in commands for word in command if is_key(word)})
        if not (self._agree(commands) and self._agree(self._reading(keys))):
            self._agree([["UNWATCH"], ["SELECT", 0], ["FLUSHALL"]])

    def compare_everything(self) -> None:
        for database in (1, 0):
            self._agree([["SELECT", database], ["KEYS", "*"]])
            self._agree(self._reading(self._draw.ask("KEYS", "*")))

    def _next_commands(self, emphasis: str) -> Iterator[Command]:
        draw = self._draw
        if draw.chance(0.04):
            yield ["WATCH", *draw.keys(most=3)] if draw.chance(0.9) else ["UNWATCH"]
        if draw.chance(0.08):
            yield ["MULTI"]
            yield from (self._command(emphasis) for _ in range(draw.randrange(5)))
            yield ["EXEC" if draw.chance(0.9) else "DISCARD"]
        else:
            yield self._command(emphasis)

    def _command(self, emphasis: str) -> Command:
        draw = self._draw
        family = emphasis if draw.chance(0.8) else draw.choice([*FAMILIES])
        command: Command = FAMILIES[family](draw)
        if draw.chance(0.02) and name_of(command) not in _KEPT_WHOLE:
            return command[: draw.randint(1, len(command))]
        return command

    @staticmethod
    def _reading(keys: Iterable[str | bytes]) -> list[Command]:
        return [[name, key] for key in keys for name in ("TYPE", "GET", "PEXPIRETIME", "SMEMBERS")]

    def _agree(self, commands: list[Command]) -> bool:
        """False after a known difference, which may leave the data unequal. Fails on any other."""
        for command, ours, theirs in self._exchange(commands):
            if same(command, ours, theirs):
                continue
            if is_known(self._peer, command, ours, theirs):
                return False
            history = "\n".join(map(_brief, self._history))
            raise AssertionError(
                f"{_brief(command)}\n  cardis: {_brief(ours)}\n  {self._peer}: {_brief(theirs)}\n"
                f"The latest commands were:\n{history}"
            )
        return True

    def _exchange(self, commands: list[Command]) -> Iterator[Exchange]:
        """Pairs up the replies, with those inside an EXEC beside the commands that they answer."""
        for connection in self._connections:
            connection.send(commands)
        replies = [[connection.read() for _ in commands] for connection in self._connections]
        queued = []
        for command, ours, theirs in zip(commands, *replies, strict=True):
            if theirs == Frame("+", b"QUEUED"):
                queued.append(command)
            if (
                command == ["EXEC"]
                and isinstance(ours.value, list)
                and isinstance(theirs.value, list)
            ):
                yield from zip(queued, ours.value, theirs.value, strict=True)
            else:
                yield command, ours, theirs
