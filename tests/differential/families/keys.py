"""Commands on keys of any type, and on their deadlines."""

from differential.draw import Draw
from harness.resp import Argument, Command

_PATTERNS = ["*", "hll:*", "*:[0-2]", "?e*:[^1]", "*t*t*", "text:\\1", "[", "*[3-1]", ""]
_DATABASES = ["0", "1", "1", "-1", "16", "x"]
_CONDITIONS = ["NX", "XX", "GT", "LT"]


def _restore(draw: Draw, key: str) -> Command:
    payload = draw.ask("DUMP", draw.key()) or b"nothing"
    if draw.chance(0.1):
        payload = payload[:-1] + bytes([payload[-1] ^ 1])
    times: list[list[Argument]] = [
        [0, payload],
        [draw.lifetime(1000), payload],
        [draw.deadline(1000), payload, "ABSTTL"],
    ]
    return ["RESTORE", key, *draw.choice(times), *draw.flags("REPLACE")]


def command(draw: Draw) -> Command:
    key, other = draw.key(), draw.key()
    sibling = draw.key(key.partition(":")[0])
    choices: list[Command] = [
        [draw.choice(["DEL", "UNLINK", "EXISTS", "TOUCH"]), *draw.keys(most=2)],
        ["TYPE", key],
        [draw.choice(["RENAME", "RENAMENX"]), key, sibling],
        ["COPY", key, sibling, *draw.flags("REPLACE")],
        ["COPY", key, other, "DB", draw.choice(_DATABASES), *draw.flags("REPLACE")],
        ["MOVE", key, draw.choice(_DATABASES)],
        ["KEYS", draw.choice(_PATTERNS)],
        ["DBSIZE"],
        ["SELECT", draw.choice(["0"] * 8 + _DATABASES)],
        _restore(draw, sibling),
        ["EXPIRE", key, draw.lifetime(), *draw.flags(*_CONDITIONS)],
        ["PEXPIRE", key, draw.lifetime(1000), *draw.flags(*_CONDITIONS)],
        ["EXPIREAT", key, draw.deadline(), *draw.flags(*_CONDITIONS)],
        ["PEXPIREAT", key, draw.deadline(1000), *draw.flags(*_CONDITIONS)],
        [draw.choice(["TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME"]), key],
        ["PERSIST", key],
    ]
    return draw.choice(choices)
