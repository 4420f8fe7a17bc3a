"""Random commands against real servers. Set DIFFERENTIAL_SEED and DIFFERENTIAL_STEPS for more."""

import os

import pytest

from differential.run import FAMILIES, Run

SEED = int(os.environ.get("DIFFERENTIAL_SEED", "1"))
STEPS = int(os.environ.get("DIFFERENTIAL_STEPS", "1500"))


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_replies_and_stored_bytes_match(cardis, peer, family, protocol):
    with cardis.connect() as ours, peer.connect() as theirs:
        for connection in (ours, theirs):
            connection.call("HELLO", protocol)
        run = Run(ours, theirs, peer.kind, seed=SEED * 10 + protocol)
        for _ in range(STEPS):
            run.step(family)
        run.compare_everything()
