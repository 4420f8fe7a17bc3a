"""Where a peer is expected to answer differently. Cardis follows Redis 8.8 unless it says here."""

import re
from typing import NamedTuple

from harness.resp import Command, Frame


class Difference(NamedTuple):
    """Regular expressions for the start of a command, in capitals, and of each side's reply."""

    peers: str
    command: str
    ours: str
    theirs: str
    reason: str


KNOWN = [
    Difference(
        ".*",
        "RESTORE",
        "-ERR invalid expire time",
        r"\+OK",
        "the others let the deadline overflow, and delete the key",
    ),
    Difference(
        "valkey",
        "GETEX",
        r"\$|_|-WRONGTYPE",
        "-ERR (invalid expire time|value is not an integer)",
        "Valkey checks the time before it looks for the key",
    ),
    Difference(
        "debian|valkey",
        "BITOP (DIFF1?|ANDOR|ONE)",
        "",
        "-ERR syntax error",
        "these operations are newer",
    ),
    Difference(
        "valkey",
        r"BITCOUNT(?= \S+ ( ?\S*|\S+ )$)",
        "-ERR syntax error",
        "",
        "Valkey takes a start without an end",
    ),
    Difference(
        "valkey",
        "BITCOUNT|BITPOS",
        "-ERR value is not an integer",
        "-ERR syntax error",
        "Valkey checks the unit before the range",
    ),
    Difference(
        "debian",
        "BITCOUNT|BITPOS",
        "-ERR (syntax error|value is not an integer)",
        ":(0|-1)$|-WRONGTYPE",
        "Redis 7.0 looks at the key before it checks the range",
    ),
]


def is_known(peer: str, command: Command, ours: Frame, theirs: Frame) -> bool:
    def text(frame: Frame) -> str:
        body = frame.value.decode("latin-1") if isinstance(frame.value, bytes) else ""
        return frame.marker + body

    return any(
        re.fullmatch(known.peers, peer)
        and re.match(rf"({known.command})\b", " ".join(map(str, command)).upper())
        and re.match(known.ours, text(ours))
        and re.match(known.theirs, text(theirs))
        for known in KNOWN
    )
