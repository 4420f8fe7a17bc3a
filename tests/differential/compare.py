"""When two replies count as the same."""

from differential.draw import YEAR_2100
from harness.resp import Command, Frame

_UNORDERED = {"KEYS", "SMEMBERS", "SINTER", "SUNION", "SDIFF", "SPOP", "SRANDMEMBER"}
_UNITS_PER_SECOND = {"TTL": 1, "EXPIRETIME": 1, "PTTL": 1000, "PEXPIRETIME": 1000}
_CLOCK_SLACK = 100  # seconds between one server's reading of the clock and the other's


def name_of(command: Command) -> str:
    return str(command[0]).upper()


def same(command: Command, ours: Frame, theirs: Frame) -> bool:
    if ours == theirs:
        return True
    if ours.marker != theirs.marker:
        return False
    name = name_of(command)
    if name in _UNORDERED and isinstance(ours.value, list) and isinstance(theirs.value, list):
        return sorted(ours.value) == sorted(theirs.value)
    if name in _UNITS_PER_SECOND and ours.marker == ":":
        unit = _UNITS_PER_SECOND[name]
        low, high = sorted([ours.plain(), theirs.plain()])
        set_absolutely = name.endswith("TIME") and low >= YEAR_2100 * unit
        return bool(low > 0 and not set_absolutely and high - low < _CLOCK_SLACK * unit)
    return False
