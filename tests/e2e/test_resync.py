"""What restarts, full syncs, slow replicas and failing disks do to replication."""

import random
import resource
import shutil

import pytest

from harness.load import Load
from harness.replication import (
    SHARED_WRITES,
    assert_converges,
    catch_up,
    contents,
    is_linked,
    writing,
)
from harness.server import wait_until


def full_syncs(server):
    return int(server.info("stats")["sync_full"])


def launch_replica(launch, primary, kind="cardis", **options):
    replica = launch(kind, replicaof=f"127.0.0.1 {primary.port}", **options)
    wait_until(lambda: is_linked(replica))
    return replica


@pytest.mark.parametrize("appendonly", ["yes", "no"])
@pytest.mark.parametrize("kind", ["cardis", "redis"])
def test_a_restarted_replica_resumes_in_the_selected_database(launch, kind, appendonly):
    primary = launch(kind, repl_diskless_sync_delay=0, repl_backlog_size="100mb")
    replica = launch_replica(launch, primary, appendonly=appendonly)
    with writing(primary, SHARED_WRITES) as let_run:
        replica.restart()
        let_run(20)
    with primary.connect() as connection:
        connection.pipeline([["SELECT", 5], ["INCR", "count"]])
        catch_up(replica, primary)
        replica.stop()
        connection.call("INCR", "count")
    catch_up(replica.start(), primary)
    assert contents(replica) == contents(primary)
    assert full_syncs(primary) == 1


@pytest.mark.parametrize("appendonly", ["yes", "no"])
@pytest.mark.parametrize("kind", ["cardis", "redis"])
def test_replicas_resume_from_a_restarted_primary(launch, kind, appendonly):
    primary = launch(appendonly=appendonly)
    replica = launch_replica(launch, primary, kind)
    with writing(primary, SHARED_WRITES):
        pass
    primary.call("SET", "expires", 10, "PX", 300)
    catch_up(replica, primary)
    primary.stop()
    wait_until(lambda: replica.call("GET", "expires") is None)
    assert primary.start().call("INCR", "expires") == 1
    catch_up(replica, primary)
    assert contents(replica) == contents(primary)
    assert full_syncs(primary) == 0


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_a_primary_that_wrote_and_crashed_after_a_clean_stop_is_not_mistaken(launch, appendonly):
    primary = launch(appendonly=appendonly)
    replica = launch_replica(launch, primary)
    primary.call("INCR", "count")
    catch_up(replica, primary)
    primary.restart().call("INCR", "count")
    catch_up(replica, primary)
    primary.kill()
    primary.start().call("INCRBY", "count", 100)
    assert_converges(replica, primary)
    assert full_syncs(primary) == 1


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_a_primary_that_restarts_empty_does_not_destroy_the_replicas_copy(
    launch, tmp_path, appendonly
):
    primary = launch(appendonly="no", save="")
    Load("SET key:{i} value", 2000).run(primary)
    replica = launch_replica(launch, primary, appendonly=appendonly)
    for _ in range(3):
        wait_until(lambda: not replica.is_saving())
        primary.restart().call("SET", "stray", 1)
        catch_up(replica, primary)
    assert replica.call("DBSIZE") == 1
    kept = replica.directory / "replaced-1"
    assert str(kept) in replica.log
    assert launch(directory=shutil.copytree(kept, tmp_path / "copy")).call("DBSIZE") == 2000


def test_a_slow_replica_holds_up_no_save_and_still_gets_its_snapshot(launch, tmp_path):
    primary = launch(appendonly="no", replica_output_limit="2mb", repl_timeout=3600)
    for number in range(30):
        primary.call("SET", number, random.randbytes(1_000_000))
    with primary.connect() as slow:
        slow.call("REPLCONF", "capa", "eof")
        slow.send([["PSYNC", "?", -1]])
        wait_until(lambda: full_syncs(primary) == 1)
        assert primary.call("SAVE") == "OK"

        received = bytearray()
        while b"REDIS" not in received:
            received += slow.socket.recv(4096)
        mark, _, snapshot = received.partition(b"$EOF:")[2].partition(b"\r\n")
        while not snapshot.endswith(mark):
            more = slow.socket.recv(1 << 20)
            assert more
            snapshot += more
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/dump.rdb").write_bytes(snapshot.removesuffix(mark))
    copy = launch(directory=tmp_path / "copy", appendonly="no", save="")
    assert copy.call("DEBUG", "DIGEST") == primary.call("DEBUG", "DIGEST")


def test_a_replica_whose_disk_fails_says_so_and_catches_up_later(launch, cardis):
    replica = launch_replica(launch, cardis)
    wait_until(lambda: not replica.is_saving())
    usual = resource.prlimit(replica.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, (100_000, usual[1]))
    cardis.call("SET", "large", "x" * 3_000_000)
    wait_until(lambda: not is_linked(replica))
    assert "cannot write its log" in replica.info()["master_link_error"]
    resource.prlimit(replica.pid, resource.RLIMIT_FSIZE, usual)
    assert_converges(replica, cardis)
    wait_until(lambda: "master_link_error" not in replica.info())
