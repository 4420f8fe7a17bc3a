"""Random arguments: mostly sensible, and now and then on an edge or plainly wrong."""

import itertools
import random
from typing import Any

from harness.resp import Argument, Connection, ReplyError

YEAR_2100 = 4_102_444_800  # absolute deadlines lie after it, and relative ones long before

_KEY_GROUPS = ["hll", "text", "set", "bits"]
_ODD_NUMBERS: list[Argument] = [
    *["", "x", "1.5", " 1", "1 ", "+1", "01", "-0", "0x10", "1e3"],
    *[2**63 - 1, 2**63, -(2**63), -(2**63) - 1],
]


class Draw(random.Random):
    def __init__(self, seed: int, oracle: Connection) -> None:
        super().__init__(seed)
        self._oracle = oracle
        self._lifetimes = itertools.cycle(self.sample(range(1, 20_000), 19_999))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def key(self, group: str | None = None) -> str:
        """One of a few keys. Sometimes from another group, and so likely of another type."""
        if group is None or self.chance(0.08):
            group = self.choice(_KEY_GROUPS)
        return f"{group}:{self.randrange(5)}"

    def keys(self, group: str | None = None, most: int = 4) -> list[str]:
        return [self.key(group) for _ in range(self.randint(1, most))]

    def integer(self, low: int, high: int) -> Argument:
        return self.choice(_ODD_NUMBERS) if self.chance(0.06) else self.randint(low, high)

    def value(self) -> Argument:
        if self.chance(0.4):
            return self.integer(-1000, 1000)
        return self.randbytes(self.choice([0, 1, 3, 7, 8, 9, 20, 44, 45, 300]))

    def flags(self, *names: str) -> list[str]:
        """Up to two of the names, in either case, or rarely a word that no command takes."""
        chosen = self.choices(names, k=self.choice([0, 0, 1, 1, 1, 2]))
        chosen += ["BOGUS"] * self.chance(0.02)
        return [name.lower() if self.chance(0.3) else name for name in chosen]

    def lifetime(self, per_second: int = 1) -> Argument:
        """Long, and far from every other one, so that no reply depends on the pace of the test."""
        if self.chance(0.15):
            return self.integer(-2, 0)
        return next(self._lifetimes) * 1000 * per_second

    def deadline(self, per_second: int = 1) -> Argument:
        if self.chance(0.15):
            return self.integer(-1, 2)
        return YEAR_2100 * per_second + self.randrange(3 * per_second)

    def ask(self, *command: Argument) -> Any:
        """The peer's reply to a command that changes nothing, or None if that is an error."""
        try:
            return self._oracle.call(*command)
        except ReplyError:
            return None


def is_key(argument: Argument) -> bool:
    return isinstance(argument, str) and argument[:-2] in _KEY_GROUPS and argument[-1].isdigit()
