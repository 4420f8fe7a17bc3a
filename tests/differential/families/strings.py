"""String commands."""

from differential.draw import Draw
from harness.resp import Argument, Command

_FLOATS = ["0.5", "-1.25", "3", "1e3", "0.1", "-0", "1e-5", "inf", "nan", "x", "", " 1", "1e400"]


def _expiry_option(draw: Draw) -> list[Argument]:
    options: list[list[Argument]] = [
        ["EX", draw.lifetime()],
        ["px", draw.lifetime(1000)],
        ["EXAT", draw.deadline()],
        ["PXAT", draw.deadline(1000)],
    ]
    return [
        word for option in draw.sample(options, draw.choice([0, 0, 1, 1, 1, 2])) for word in option
    ]


def command(draw: Draw) -> Command:
    key, value = draw.key("text"), draw.value()
    pairs = [word for name in draw.keys("text", 3) for word in (name, draw.value())]
    choices: list[Command] = [
        ["GET", key],
        ["SET", key, value],
        ["SET", key, value, *draw.flags("NX", "XX", "GET", "KEEPTTL"), *_expiry_option(draw)],
        ["SET", key, value, *_expiry_option(draw), *draw.flags("NX", "XX", "GET", "KEEPTTL")],
        ["SETNX", key, value],
        ["SETEX", key, draw.lifetime(), value],
        ["PSETEX", key, draw.lifetime(1000), value],
        ["GETEX", key, *_expiry_option(draw), *draw.flags("PERSIST")],
        ["GETDEL", key],
        ["GETSET", key, value],
        ["MGET", *draw.keys()],
        [draw.choice(["MSET", "MSETNX"]), *pairs],
        ["APPEND", key, value],
        ["STRLEN", key],
        ["GETRANGE", key, draw.integer(-12, 12), draw.integer(-12, 12)],
        ["SETRANGE", key, draw.integer(-1, 60), value],
        [draw.choice(["INCR", "DECR"]), key],
        [draw.choice(["INCRBY", "DECRBY"]), key, draw.integer(-100, 100)],
        ["INCRBYFLOAT", key, draw.choice(_FLOATS)],
    ]
    return draw.choice(choices)
