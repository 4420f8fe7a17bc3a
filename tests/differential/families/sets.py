"""Set commands. Those that draw at random are given only counts that leave nothing to chance."""

from differential.draw import Draw
from harness.resp import Argument, Command


def _member(draw: Draw) -> Argument:
    number = draw.randrange(12) if draw.chance(0.7) else draw.randrange(600)
    forms: list[Argument] = [number, number, -number * 10**9, f"user:{number}", "x" * number]
    return draw.choice(forms)


def command(draw: Draw) -> Command:
    key, keys = draw.key("set"), draw.keys("set")
    members = [_member(draw) for _ in range(draw.choice([1, 1, 2, 5, 40, 300]))]
    operation = draw.choice(["SUNION", "SINTER", "SDIFF"])
    none_or_all: list[Argument] = [0, 0, 0, 10**6, "x", -(2**63)]
    choices: list[Command] = [
        ["SADD", key, *members],
        ["SADD", key, *members],
        ["SREM", key, *members],
        ["SMOVE", key, draw.key("set"), members[0]],
        ["SCARD", key],
        ["SMEMBERS", key],
        ["SISMEMBER", key, members[0]],
        ["SMISMEMBER", key, *members],
        [operation, *keys],
        [f"{operation}STORE", key, *keys],
        ["SINTERCARD", len(keys), *keys],
        ["SINTERCARD", draw.integer(0, 3), *keys, *draw.flags("LIMIT"), draw.integer(-1, 9)],
        ["SINTERCARD", len(keys), *keys, "LIMIT", draw.integer(-1, 9)],
        [draw.choice(["SPOP", "SRANDMEMBER"]), key, draw.choice(none_or_all)],
        ["SSCAN", key, 0, "MATCH", "user:1", "COUNT", draw.choice(["0", "1000000", "x"])],
    ]
    return draw.choice(choices)
