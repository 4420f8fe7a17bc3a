"""Replication between Cardis and Redis or Valkey, in both directions."""

import re
import subprocess
import textwrap

import pytest

from harness.programs import ROOT, program
from harness.replication import (
    SHARED_WRITES,
    catch_up,
    contents,
    follow,
    is_linked,
    promote,
    writing,
)
from harness.server import PATIENCE, free_port, wait_until

FOREIGN_WRITES = [
    "HSET o{0} field {2}",
    "RPUSH q{0} {2}",
    "LPOP q{0}",
    "ZADD z{0} {2} x{1}",
    "XADD x{0} * field {2}",
    "EXPIRE o{0} 1{2}000",
    "RENAME o{0} k{1}",
    "COPY z{0} k{1} REPLACE",
    "MOVE z{0} 1",
    "ZUNIONSTORE k{0} 2 z{0} z{1}",
    "SORT q{0} STORE k{1}",
    "SET k{0} {2} XX",
    "SET k{0} {2}",
    "APPEND k{0} {2}",
    "SUNIONSTORE k{0} t{1}",
]


@pytest.fixture(autouse=True)
def without_sync_delay(peer):
    peer.call("CONFIG", "SET", "repl-diskless-sync-delay", 0)


def full_syncs(server):
    return int(server.info("stats")["sync_full"])


def hand_over(old, new):
    """Moves a server under load, with a dropped link on the way."""
    with writing(old, SHARED_WRITES) as let_run:
        follow(new, old)
        let_run(20)
        wait_until(lambda: "state=online" in old.info()["slave0"])
        full = full_syncs(old)
        assert old.call("CLIENT", "KILL", "TYPE", "replica") == 1
        let_run(20)
    with old.connect() as connection:
        script = "redis.call('PFADD', 'h1', 'by a script'); redis.call('SET', 'lua', 1)"
        connection.call(*(["SET", "last", 1] if old.kind == "cardis" else ["EVAL", script, 0]))
        assert connection.call("WAIT", 1, 60_000) == 1
    assert full_syncs(old) == full
    promote(new)
    expected = contents(old)
    assert len(expected) > 100
    assert contents(new) == expected


@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_migrate_under_load_and_go_back(peer, cardis, diskless):
    peer.call("CONFIG", "SET", "repl-diskless-sync", diskless)
    hand_over(peer, cardis)
    expected = contents(cardis)
    cardis.kill()
    assert contents(cardis.start()) == expected
    hand_over(cardis, peer)


def test_the_guides_check_tells_when_a_cluster_node_has_been_copied(launch, peer, cardis):
    """A cluster node sends PUBLISH over its bus, so a message and WAIT would confirm nothing."""
    source = launch(
        peer.kind, cluster_enabled="yes", cluster_port=free_port(), repl_diskless_sync_delay=0
    )
    source.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    wait_until(lambda: b"cluster_state:ok" in source.call("CLUSTER", "INFO"))
    follow(cardis, source)
    cardis.call("REPLICAOF", "127.0.0.1", free_port())
    with source.connect() as connection:
        connection.pipeline(["SET", number, 1] for number in range(302))

    guide = (ROOT / "docs/migration.md").read_text()
    step = textwrap.dedent(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)[1])
    step = step.replace("-h old", f"-p {source.port}").replace("-h new", f"-p {cardis.port}")
    step = step.replace("redis-cli", str(program("redis-cli")))
    with subprocess.Popen(["bash", "-ec", step], stdout=subprocess.DEVNULL) as shell:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                shell.wait(0.5)
            cardis.call("REPLICAOF", "127.0.0.1", source.port)
            assert shell.wait(PATIENCE) == 0
        finally:
            shell.kill()
    assert cardis.call("DBSIZE") == 302


def test_the_old_primary_follows_the_promoted_one_without_a_copy(peer, cardis):
    peer.call("CONFIG", "SET", "repl-ping-replica-period", 3600)
    with writing(peer, SHARED_WRITES):
        follow(cardis, peer)
    catch_up(cardis, peer)
    promote(cardis)
    with writing(cardis, SHARED_WRITES):
        follow(peer, cardis)
    catch_up(peer, cardis)
    assert contents(peer) == contents(cardis)
    assert full_syncs(cardis) == 0


@pytest.mark.parametrize("stage", ["snapshot", "stream"])
def test_a_type_that_cardis_lacks_stops_the_link(peer, cardis, stage):
    cardis.call("SET", "key", "old")
    peer.call("SET", "key", "old")
    if stage == "stream":
        follow(cardis, peer)
    peer.call("HSET", "profile", "field", 1)
    peer.call("SET", "key", "new")
    if stage == "snapshot":
        cardis.call("REPLICAOF", "127.0.0.1", peer.port)

    wait_until(lambda: cardis.info()["master_link_stopped"] == "1")
    info = cardis.info()
    assert ('"profile"' if stage == "snapshot" else '"HSET"') in info["master_link_error"]
    assert info["slave_priority"] == "0"
    wait_until(lambda: info["master_link_error"] in cardis.log)
    assert cardis.call("GET", "key") == b"old"

    cardis.call("CONFIG", "SET", "skip-unsupported-types", "yes")
    follow(cardis, peer)
    assert contents(cardis) == contents(peer)
    assert cardis.info()["replica_skipped_keys"] == "1"
    assert full_syncs(peer) == 2


def test_skipping_types_keeps_every_other_key_right(launch, peer):
    cardis = launch(skip_unsupported_types="yes")
    with writing(peer, SHARED_WRITES + FOREIGN_WRITES * 2) as let_run:
        follow(cardis, peer)
        let_run(100)
    catch_up(cardis, peer)
    expected = contents(peer)
    assert contents(cardis) == expected
    assert int(cardis.info()["replica_skipped_commands"]) > 100

    chained = launch()
    chained.call("REPLICAOF", "127.0.0.1", cardis.port)
    wait_until(lambda: "leaves out keys" in chained.info().get("master_link_error", ""))
    wait_until(lambda: not cardis.is_saving())
    cardis.kill()
    assert contents(cardis.start()) == expected


def test_skipping_types_in_a_log_keeps_every_other_key_right(launch, peer):
    with writing(peer, SHARED_WRITES + FOREIGN_WRITES * 2) as let_run:
        peer.call("CONFIG", "SET", "appendonly", "yes")
        wait_until(lambda: not peer.is_saving())
        let_run(100)
    expected = contents(peer)
    peer.stop()
    assert contents(launch(directory=peer.directory, skip_unsupported_types="yes")) == expected


@pytest.mark.parametrize("stage", ["snapshot", "stream"])
def test_a_peer_is_told_that_it_cannot_take_our_types(peer, cardis, stage):
    cardis.call("SET", "key", "old")
    peer.call("SET", "key", "old")
    if stage == "stream":
        follow(peer, cardis)
    cardis.call("UV.ADD", "visitors", 0, "a")
    cardis.call("SET", "key", "new")
    peer.call("REPLICAOF", "127.0.0.1", cardis.port)

    wait_until(lambda: "only a Cardis replica can take" in peer.log)
    assert '"visitors"' in cardis.info()["last_replica_refusal"]
    assert not is_linked(peer)
    assert peer.call("GET", "key") == b"old"
    assert full_syncs(cardis) == (stage == "stream")

    cardis.call("DEL", "visitors")
    catch_up(peer, cardis)
    assert contents(peer) == contents(cardis)


def test_writes_that_a_peer_lacks_are_named_with_a_dot_or_logged_as_ones_it_has(peer, cardis):
    """The dot is what keeps a write of Cardis's own from being sent to a peer."""

    def writes(server):
        return {row[0] for row in server.call("COMMAND") if "write" in row[2]}

    undotted = {name for name in writes(cardis) - writes(peer) if b"." not in name}
    assert undotted <= {b"delex", b"msetex"}

    follow(peer, cardis)
    cardis.call("MSETEX", 2, "kept", 1, "gone", 2, "NX", "EX", 1000)
    cardis.call("DELEX", "gone", "IFEQ", 2)
    cardis.call("SET", "kept", 3, "IFEQ", 1, "KEEPTTL")
    catch_up(peer, cardis)
    assert contents(peer) == contents(cardis)


def test_bit_operations_that_a_peer_lacks_reach_it(peer, cardis):
    follow(peer, cardis)
    cardis.call("MSET", "a", "abc", "b", "xbzz", "emptied", 1)
    for operation in ("DIFF", "DIFF1", "ANDOR", "ONE"):
        cardis.call("SET", operation, 1, "EX", 1000)
        cardis.call("BITOP", operation, operation, "a", "b")
    cardis.call("BITOP", "DIFF", "emptied", "missing", "missing")
    catch_up(peer, cardis)
    assert contents(peer) == contents(cardis)


@pytest.mark.parametrize("source_kind", ["redis", "valkey"])
def test_a_restored_key_reaches_a_peer_that_cannot_read_its_payload(
    launch, peer, cardis, source_kind
):
    source = launch(source_kind, save="")
    source.call("SADD", "set", "a", "b")
    follow(peer, cardis)
    cardis.call("RESTORE", "lasting", 0, source.call("DUMP", "set"))
    cardis.call("RESTORE", "passing", 1_000_000, source.call("DUMP", "set"))
    catch_up(peer, cardis)
    assert contents(peer) == contents(cardis)


def test_a_replica_that_may_have_left_out_keys_is_never_offered_to_sentinel(launch, peer):
    peer.call("HSET", "hash", "field", 1)
    cardis = launch(skip_unsupported_types="yes", replicaof=f"127.0.0.1 {peer.port}")
    wait_until(lambda: is_linked(cardis))
    assert cardis.info()["slave_priority"] == "0"
    peer.kill()
    assert cardis.restart().info()["slave_priority"] == "0"
    cardis.call("REPLICAOF", "127.0.0.1", launch().port)
    wait_until(lambda: cardis.info()["slave_priority"] == "100")
