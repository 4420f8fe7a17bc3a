"""Data directories on a real disk: shared with the peers, full, damaged and salvaged."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.programs import ROOT, program, server_program
from harness.replication import follow
from harness.resp import ReplyError
from harness.server import Server, ServerExitError, wait_until


def add_visits(server, name):
    visits = [["PFADD", name, *range(3000)], ["PFCOUNT", name], ["EXPIRE", name, 10_000]]
    with server.connect() as connection:
        connection.pipeline([["MULTI"], *visits, ["EXEC"], ["SELECT", 5], ["INCR", "count"]])


def contents(server):
    found = {}
    with server.connect() as connection:
        for database in (0, 5):
            connection.call("SELECT", database)
            for key in connection.call("KEYS", "*"):
                found[database, key] = connection.pipeline([["GET", key], ["PEXPIRETIME", key]])
    assert found
    return found


def rewrite(server):
    server.call("BGREWRITEAOF")
    wait_until(lambda: not server.is_saving())


def files_in(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def check(directory, *options):
    command = [program("cardis-check"), "--dir", directory, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("kind", ["debian", "redis", "valkey"])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_one_directory_passes_between_cardis_and_a_peer(launch, tmp_path, kind, end):
    """Each appends to the other's increment, loads the other's base, and leaves a snapshot."""
    expected = None
    turns = [("cardis", False), (kind, False), ("cardis", True), (kind, True), ("cardis", False)]
    for turn, (owner, rewrites) in enumerate(turns):
        server = launch(owner, tmp_path / "data", appendonly="yes")
        assert expected is None or contents(server) == expected
        if rewrites:
            rewrite(server)
        add_visits(server, f"before:{turn}")
        server.call("SAVE")
        add_visits(server, f"after:{turn}")
        expected = contents(server)
        getattr(server, end)()
    assert contents(server.start()) == expected


@pytest.mark.parametrize("preamble", ["yes", "no"])
@pytest.mark.parametrize("lone", [False, True], ids=["directory", "lone-file"])
def test_a_log_from_redis_loads(launch, preamble, lone):
    options = {"aof_use_rdb_preamble": preamble, "aof_timestamp_enabled": "yes"}
    redis = launch("debian", save="", appendonly="yes", **options)
    add_visits(redis, "a")
    rewrite(redis)
    add_visits(redis, "b")
    expected = contents(redis)
    redis.stop()
    if lone:
        log = redis.directory / "appendonlydir"
        parts = [*log.glob("*.base.*"), *log.glob("*.incr.aof")]
        (redis.directory / "appendonly.aof").write_bytes(b"".join(map(Path.read_bytes, parts)))
        shutil.rmtree(log)

    cardis = launch(directory=redis.directory)
    assert contents(cardis) == expected
    assert contents(cardis.restart()) == expected


@pytest.mark.parametrize("checker", ["redis-check-aof", "valkey-check-aof"])
def test_the_peers_checkers_accept_the_log(cardis, checker):
    add_visits(cardis, "a")
    rewrite(cardis)
    add_visits(cardis, "b")
    cardis.stop()
    manifest = cardis.directory / "appendonlydir/appendonly.aof.manifest"
    output = subprocess.check_output([program(checker), manifest], text=True)
    assert "All AOF files and manifest are valid" in output


def test_a_snapshot_is_kept_if_a_log_with_no_recorded_length_may_be_short(tmp_path):
    directory = tmp_path / "copied"
    shutil.copytree(ROOT / "tests/fixtures/data-v1-stopped", directory)
    snapshot = (directory / "dump.rdb").read_bytes()
    (directory / "appendonlydir/appendonly.aof.1.incr.aof").write_bytes(b"")
    with Server("cardis", directory) as server:
        assert "may hold other data" in server.log
        server.stop()
    assert [path.read_bytes() for path in directory.glob("kept-*/dump.rdb")] == [snapshot]


@pytest.mark.parametrize("fixture", ["data-v1", "data-v2"])
def test_every_format_still_loads_and_can_be_added_to(launch, tmp_path, fixture):
    directory = shutil.copytree(ROOT / "tests/fixtures" / fixture, tmp_path / "data")
    server = launch(directory=directory)
    server.call("SET", "added", 4)
    server.kill()
    assert server.start().call("GET", "added") == b"4"
    assert server.call("MGET", "saved", "rewritten", "logged") == [b"1", b"2", b"3"]
    assert server.call("PFCOUNT", "uv") == 3


@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_skipped_types_are_never_lost(launch, appendonly):
    redis = launch("debian", appendonly=appendonly)
    redis.call("HSET", "profile", "name", "x")
    rewrite(redis) if appendonly == "yes" else redis.call("SAVE")
    add_visits(redis, "a")
    redis.stop()
    for path in redis.directory.glob("appendonlydir/*"):
        os.utime(path, (0, 0))  # as if Redis had been idle for long before its last snapshot

    cardis = launch(directory=redis.directory, start=False)
    with pytest.raises(ServerExitError, match=r'"profile".*hash.*skip-unsupported-types'):
        cardis.start()
    cardis.options["skip_unsupported_types"] = "yes"
    assert "hash" in cardis.start().log
    del cardis.options["skip_unsupported_types"]
    assert cardis.restart().call("KEYS", "*") == [b"a"]

    copies = list(redis.directory.glob("kept-*"))
    assert copies
    for copy in copies:
        has_log = "yes" if (copy / "appendonlydir").exists() else "no"
        assert launch("debian", copy, appendonly=has_log).call("HGET", "profile", "name") == b"x"


def test_a_second_server_is_refused(launch, cardis):
    with pytest.raises(ServerExitError, match="in use by another server"):
        launch(directory=cardis.directory, logfile="second.log")
    assert "in use by another server" in (cardis.directory / "second.log").read_text()


def test_damage_is_reported_and_salvaged_and_the_original_kept(launch, cardis, tmp_path):
    for name in ("first", "second", "third"):
        cardis.call("SET", name, 1)
    cardis.kill()
    assert check(cardis.directory).returncode == 0

    (increment,) = cardis.directory.glob("appendonlydir/*.incr.aof")
    increment.write_bytes(increment.read_bytes().replace(b"second", b"secone"))
    damaged = files_in(cardis.directory)
    with pytest.raises(ServerExitError, match=rf"{increment.name}.*checksum.*offset \d+"):
        cardis.start()
    assert check(cardis.directory).returncode == 1
    assert check(cardis.directory, "--salvage-to", tmp_path / "new").returncode == 0
    assert files_in(cardis.directory) == damaged
    assert sorted(launch(directory=tmp_path / "new").call("KEYS", "*")) == [b"first", b"third"]


def test_a_log_that_a_copy_cut_short_is_refused_and_the_snapshot_salvaged(launch, cardis, tmp_path):
    with cardis.connect() as connection:
        connection.pipeline(["SET", number, 1] for number in range(2000))
    cardis.stop()
    (increment,) = cardis.directory.glob("appendonlydir/*.incr.aof")
    os.truncate(increment, 200)
    with pytest.raises(ServerExitError, match=rf"{increment.name}.*cut short"):
        cardis.start()
    assert check(cardis.directory).returncode == 1
    assert "dump.rdb" in check(cardis.directory, "--salvage-to", tmp_path / "new").stdout
    assert launch(directory=tmp_path / "new").call("DBSIZE") == 2000


def pipe_discarded_commands(server):
    kept = server.directory / "appendonlydir/appendonly.aof.discarded"
    assert str(kept) in server.log
    commands = subprocess.check_output([program("cardis-check"), "--print-commands", kept])
    pipe = [program("redis-cli"), "-p", str(server.port), "--pipe"]
    subprocess.run(pipe, input=commands, check=True, capture_output=True, timeout=60)


def test_a_hole_from_a_power_cut_needs_no_salvage(launch):
    server = launch(appendfsync="no")
    server.call("SET", "before", 1)
    server.call("SET", "holed", "x" * 10_000)
    server.call("SET", "after", 1)
    server.kill()
    (increment,) = server.directory.glob("appendonlydir/*.incr.aof")
    with increment.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    assert check(server.directory).returncode == 0
    assert server.start().call("KEYS", "*") == [b"before"]
    pipe_discarded_commands(server)
    assert sorted(server.call("KEYS", "*")) == [b"after", b"before"]


def test_what_redis_appended_to_a_torn_frame_can_be_got_back(launch, cardis):
    cardis.call("SET", "torn", "x" * 10_000)
    cardis.kill()
    (increment,) = cardis.directory.glob("appendonlydir/*.incr.aof")
    os.truncate(increment, 5000)
    redis = launch("debian", cardis.directory, appendonly="yes", save="")
    redis.call("SET", "from redis", 1)
    redis.stop()
    pipe_discarded_commands(cardis.start())
    assert cardis.call("KEYS", "*") == [b"from redis"]


@pytest.mark.parametrize("writer", ["this version", "the first version"])
def test_commands_that_failed_half_way_replay(launch, tmp_path, writer):
    pipeline = [
        ["PFADD", "sketch"],
        ["SETRANGE", "sketch", 16, b"\x70\x00"],
        ["PFADD", "sketch", "", "a"],
        ["BF.RESERVE", "filter", 0.001, 2, "NONSCALING"],
        ["BF.MADD", "filter", "a", "b", "c", "d"],
    ]
    server = launch()
    with server.connect() as connection:
        replies = [connection.read() for _ in range(connection.send(pipeline))]
    assert [reply.marker for reply in (replies[2], replies[4].value[-1])] == ["-", "-"]
    expected = server.call("DEBUG", "DIGEST")
    server.stop()
    if writer == "the first version":
        fixture = ROOT / "tests/fixtures/data-v1-failed-writes"
        server.directory = shutil.copytree(fixture, tmp_path / "data")
    assert server.start().call("DEBUG", "DIGEST") == expected


def test_a_file_system_without_directory_syncs_reservations_or_links(launch, cardis):
    library = server_program("cardis").with_name("libplain_file_system.so")
    sanitizer = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    assert library.exists()
    server = launch(wrapper=["env", f"LD_PRELOAD={library}", sanitizer])
    server.call("SET", "a", 1)
    assert server.restart().call("GET", "a") == b"1"
    follow(server, cardis)
    wait_until(lambda: "Rewrote the log" in server.log)
    assert launch(directory=server.directory / "replaced-1").call("GET", "a") == b"1"


def test_sigterm_is_refused_while_data_would_be_lost(launch):
    server = launch(appendonly="no")
    server.call("SET", "a", 1)
    obstacle = server.directory / "dump.rdb.tmp"
    obstacle.mkdir()
    os.kill(server.pid, signal.SIGTERM)
    wait_until(lambda: "Not exiting" in server.log)
    assert server.call("GET", "a") == b"1"
    obstacle.rmdir()
    assert server.restart().call("GET", "a") == b"1"


def fill_until_refused(server):
    """Returns how many writes were acknowledged, having checked that reads go on."""
    count = 0
    with server.connect() as connection:
        with pytest.raises(ReplyError, match=r"^MISCONF"):
            for count in range(10_000):
                connection.call("SET", count, "x" * 1000)
        assert connection.call("DBSIZE") == count > 0
        assert connection.call("STRLEN", 0) == 1000
    assert server.info("persistence")["aof_last_write_status"] == "err"
    return count


def accepts_writes(server):
    try:
        return server.call("SET", "resumed", 1) == "OK"
    except ReplyError:
        return False


def test_a_full_disk_refuses_writes_until_there_is_room(launch, tmp_path):
    script = 'mount -t tmpfs -o size=2m none "$PWD" && head -c 1500000 /dev/zero > "$PWD/ballast"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, script], cwd=tmp_path, check=False).returncode != 0:
        pytest.skip("this system lets no test mount a small file system")
    server = launch(wrapper=[*private, script + ' && exec "$0" "$@"'], save="")
    disk = Path(f"/proc/{server.pid}/cwd")

    count = fill_until_refused(server)
    assert "No space left" in server.info("persistence")["aof_last_write_error"]
    with pytest.raises(ReplyError, match="No space left"):
        server.call("SAVE")
    (disk / "ballast").unlink()
    wait_until(lambda: accepts_writes(server))
    copy = shutil.copytree(disk, tmp_path / "copy")
    assert launch(directory=copy).call("DBSIZE") == count + 1


def test_a_file_size_limit_loses_nothing(launch):
    server = launch(wrapper=["prlimit", "--fsize=300000"])
    count = fill_until_refused(server)
    server.kill()
    assert launch(directory=server.directory).call("DBSIZE") == count


@pytest.mark.parametrize("pattern", ["appendonlydir", "*/*.incr.aof", "*/*.rdb", "*/*.manifest"])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_log_that_is_removed_under_the_server_is_written_again(launch, pattern, end):
    server = launch(save="")
    server.call("SET", "a", 1)
    next(server.directory.glob(pattern)).rename(server.directory / "moved")
    if end == "kill":
        wait_until(lambda: server.info("persistence")["aof_rewrites"] != "0")
        wait_until(lambda: accepts_writes(server))
    getattr(server, end)()
    assert server.start().call("GET", "a") == b"1"


def test_a_save_works_after_an_unused_log_is_removed(launch):
    server = launch()
    server.call("SET", "a", 1)
    server.options["appendonly"] = "no"
    shutil.rmtree(server.restart().directory / "appendonlydir")
    assert server.call("SAVE") == "OK"
    assert server.restart().call("GET", "a") == b"1"
