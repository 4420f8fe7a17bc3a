"""Sketch commands, on sketches that are healthy, hand-made, edited or damaged."""

import re

from differential.draw import Draw
from harness.resp import Command

_REGISTERS = 16384
_DENSE_BYTES = _REGISTERS * 6 // 8
_WEIGHTS = {
    "add": 40,
    "count": 15,
    "union": 10,
    "merge": 10,
    "debug": 4,
    "limit": 1,
    "tamper": 8,
    "drop": 12,
}
_ENDS_INSIDE_A_RUN = re.compile(rb"(?s)HYLL\x01.{11}(?:[\x40-\x7f].|[^\x40-\x7f])*[\x40-\x7f]")
# These give register 5 the ranks 32, 33 and 51. The last two do not fit the sparse encoding.
_RARE_IDS = [bytes.fromhex(x) for x in ("5d6168bf3afec00a", "499bde5f61a09c55", "f42fd7008e528712")]


def _ids(draw: Draw) -> list[bytes]:
    count = draw.choice([0, 1, 1, 1, 2, 5, 20, 100, 600])
    ids = [draw.randbytes(draw.choice([1, 2, 7, 8, 9, 16, 36])) for _ in range(count)]
    return ids + [draw.choice([b"", *_RARE_IDS])] * draw.chance(0.04)


def _header(draw: Draw, encoding: int) -> bytes:
    cache = draw.randrange(1000) | draw.chance(0.8) << 63
    return b"HYLL" + bytes([encoding]) + draw.randbytes(3) + cache.to_bytes(8, "little")


def _sparse_body(draw: Draw) -> bytes:
    """Runs that no writer would choose, with equal neighbours that an update may fuse."""
    body = bytearray()
    remaining = _REGISTERS + draw.choice([0] * 8 + [-1, 1, -5000, 5000])
    longest = draw.choice([30, 300, _REGISTERS])
    while remaining > 0:
        run = min(remaining, draw.randint(1, draw.choice([4, 4, longest])))
        if run <= 4 and draw.chance(0.8):
            body.append(0x80 | draw.choice([0, 0, 0, 1, 31]) << 2 | run - 1)
        elif run <= 64 and draw.chance(0.8):
            body.append(run - 1)
        else:
            body += (0x4000 | run - 1).to_bytes(2)
        remaining -= run
    return bytes(body)


def _dense_body(draw: Draw) -> bytes:
    if draw.chance(0.5):
        return draw.randbytes(_DENSE_BYTES)
    rank = draw.choice([0, 1, 20, 49, 50, 51, 63])
    return (rank * 0x41041).to_bytes(3, "little") * (_DENSE_BYTES // 3)


def _tampering(draw: Draw, key: str) -> Command:
    stored = draw.ask("GET", draw.key("hll")) or b"HYLL"
    anywhere = draw.choice([draw.randrange(18), draw.randrange(len(stored))])
    choices: list[Command] = [
        ["SET", key, stored],
        ["SET", key, stored[: len(stored) - draw.randint(1, 3)]],
        ["SET", key, _header(draw, 1) + _sparse_body(draw)],
        ["SET", key, _header(draw, 1) + _sparse_body(draw)],
        ["SET", key, _header(draw, 0) + _dense_body(draw)],
        ["SETRANGE", key, anywhere, draw.randbytes(draw.randint(1, 3))],
        ["APPEND", key, draw.randbytes(1)],
    ]
    return draw.choice(choices)


def command(draw: Draw) -> Command:
    key = draw.key("hll")
    if _ENDS_INSIDE_A_RUN.fullmatch(draw.ask("GET", key) or b""):
        # Redis reads the byte after such a value, and its own updates leave something there.
        return draw.choice([["PFCOUNT", key], ["PFCOUNT", key, key], ["DEL", key]])
    match draw.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]:
        case "add":
            return ["PFADD", key, *_ids(draw)]
        case "count":
            return ["PFCOUNT", key]
        case "union":
            return ["PFCOUNT", key, *draw.keys("hll", 3)]
        case "merge":
            return ["PFMERGE", key, *draw.keys("hll")[1:]]
        case "debug":
            return ["PFDEBUG", draw.choice(["ENCODING", "DECODE"] * 3 + ["TODENSE", "x"]), key]
        case "limit":
            return ["CONFIG", "SET", "hll-sparse-max-bytes", draw.choice([0, 30, 200] + [3000] * 9)]
        case "tamper":
            return _tampering(draw, key)
    return ["DEL", key]
