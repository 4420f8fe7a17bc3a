"""Bit commands."""

from differential.draw import Draw
from harness.resp import Command

_OPERATORS = ["AND", "or", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE"]


def command(draw: Draw) -> Command:
    key = draw.key("bits")
    offset = draw.integer(-1, draw.choice([40, 700, 90_000]))
    reach = draw.choice([3, 100, 12_000])
    span = [draw.integer(-reach, reach) for _ in range(draw.choice([0, 1, 2, 2, 2]))]
    unit = draw.flags("BIT", "BYTE")
    choices: list[Command] = [
        ["SET", key, draw.choice([draw.value(), b"\xff" * draw.randrange(200)])],
        ["SETBIT", key, offset, draw.integer(0, 1)],
        ["SETBIT", key, offset, 1],
        ["GETBIT", key, offset],
        ["BITCOUNT", key, *span, *unit],
        ["BITPOS", key, draw.integer(0, 1), *span, *unit],
        ["BITOP", draw.choice(_OPERATORS), key, *draw.keys("bits")],
    ]
    return draw.choice(choices)
