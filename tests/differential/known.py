"""Where a peer is expected to answer differently. Cardis follows Redis 8.8 unless it says here."""

import re
from typing import NamedTuple

from differential.compare import name_of
from harness.resp import Command, Frame


class Difference(NamedTuple):
    """Regular expressions for a command's name and for the start of each side's reply."""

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
]


def is_known(peer: str, command: Command, ours: Frame, theirs: Frame) -> bool:
    def text(frame: Frame) -> str:
        body = frame.value.decode("latin-1") if isinstance(frame.value, bytes) else ""
        return frame.marker + body

    return any(
        re.fullmatch(known.peers, peer)
        and re.fullmatch(known.command, name_of(command))
        and re.match(known.ours, text(ours))
        and re.match(known.theirs, text(theirs))
        for known in KNOWN
    )
