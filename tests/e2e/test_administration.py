"""Configuration, access and server commands, on real processes."""

import random
import shlex
import subprocess

import pytest

from harness.load import Load
from harness.programs import is_sanitized, program
from harness.resp import ReplyError
from harness.server import ServerExitError, wait_until

# One connection sends these in order. Each reply must equal that of Redis 8.8 on the wire.
DIALOGUE = """
    PING; PING a; PING a b; ECHO a; ECHO; SELECT x; SELECT 16; SELECT 99999999999; SELECT 1
    HELLO 4; HELLO x; HELLO 2 x; HELLO 2 AUTH a; HELLO 2 AUTH bob x; HELLO 2 SETNAME 'a b'
    AUTH x; AUTH default x; AUTH a b; AUTH a b c; READONLY; READWRITE
    CLIENT; CLIENT x; CLIENT GETNAME; CLIENT SETNAME 'a b'; CLIENT SETNAME a; CLIENT GETNAME
    CLIENT SETNAME ''; CLIENT GETNAME; CLIENT SETINFO x y; CLIENT SETINFO lib-name 'a b'
    CLIENT SETINFO LIB-VER 1; CLIENT MAINT_NOTIFICATIONS ON; CLIENT REPLY x; CLIENT REPLY ON
    CLIENT LIST x; CLIENT LIST TYPE x; CLIENT LIST TYPE pubsub; CLIENT LIST ID x; CLIENT LIST ID 0
    CLIENT KILL x; CLIENT KILL x y; CLIENT KILL ID 0; CLIENT KILL ID 99999; CLIENT KILL ID 1 TYPE
    CLIENT KILL TYPE x; CLIENT KILL USER bob; CLIENT KILL SKIPME x; CLIENT KILL MAXAGE x
    CLIENT KILL MAXAGE 0; CLIENT KILL MAXAGE 9999; CLIENT KILL TYPE master
    COMMAND INFO x; COMMAND DOCS x; COMMAND LIST x; COMMAND LIST FILTERBY PATTERN PFM*
    COMMAND GETKEYS x; COMMAND GETKEYS PING; COMMAND GETKEYS GET; COMMAND GETKEYS MSET a 1 b 2
    COMMAND GETKEYS SINTERCARD 2 a b; COMMAND GETKEYS SINTERCARD 3 a; COMMAND GETKEYS PFMERGE a b
    COMMAND GETKEYS OBJECT ENCODING a; COMMAND GETKEYS BITOP OR a b c; COMMAND INFO GET
    CONFIG GET; CONFIG GET x; CONFIG GET DATABASES; CONFIG GET save; CONFIG GET maxmemory-p*
    CONFIG SET x 1; CONFIG SET timeout 1 x; CONFIG SET timeout 1 TIMEOUT 2; CONFIG SET timeout -1
    CONFIG SET TIMEOUT x; CONFIG SET maxmemory 1.5gb; CONFIG SET maxmemory 2G; CONFIG GET maxmemory
    CONFIG SET dir /; CONFIG SET dbfilename x; CONFIG SET logfile x; CONFIG SET databases 1
    CONFIG SET appendonly x; CONFIG SET loglevel x; CONFIG SET save 1; CONFIG SET save ''
    CONFIG GET save; CONFIG SET proto-max-bulk-len 1; CONFIG REWRITE; CONFIG RESETSTAT
    SET a 1; DBSIZE; FLUSHDB x; FLUSHDB SYNC ASYNC; FLUSHDB ASYNC; DBSIZE; FLUSHALL SYNC
    INFO x; INFO keyspace; INFO cluster; TIME x; LATENCY LATEST
    CONFIG SET slowlog-log-slower-than -1; SLOWLOG RESET; SLOWLOG LEN; SLOWLOG GET; SLOWLOG GET -2
    SLOWLOG GET 1 2; FUNCTION FLUSH; FUNCTION FLUSH x; FUNCTION FLUSH a b
    CONFIG SET requirepass pw; PING; MULTI; RESET; PING; HELLO 3; AUTH x; AUTH pw; EXEC
    CONFIG SET requirepass ''; QUIT
"""


@pytest.mark.parametrize("protocol", [2, 3])
def test_replies_are_those_of_redis(launch, protocol):
    lines = [line.strip() for line in DIALOGUE.strip().replace("\n", ";").split(";")]

    def converse(server):
        with server.connect() as connection:
            connection.call("HELLO", protocol)
            replies = []
            for line in lines:
                connection.send([shlex.split(line)])
                replies.append((line, connection.read()))
            return replies

    assert converse(launch("cardis")) == converse(launch("redis"))


@pytest.mark.parametrize("cli", ["/usr/bin/redis-cli", "redis-cli"])
def test_redis_cli_reads_the_command_docs(cardis, cli):
    command = [program(cli), "-p", str(cardis.port), "help", "bf.insert"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert "key [CAPACITY capacity] [ERROR error_rate]" in shown
    assert "ITEMS item [item ...]" in shown


def test_patterns_match_as_they_do_in_redis(launch):
    draw = random.Random(1)
    keys = {"".join(draw.choices("abz-]^\\*[", k=draw.randint(1, 3))) for _ in range(400)}
    patterns = ["".join(draw.choices("abz-[[]]^\\**?", k=draw.randint(1, 7))) for _ in range(3000)]

    def matches(server):
        with server.connect() as connection:
            connection.pipeline(("SET", key, "") for key in keys)
            found = connection.pipeline(("KEYS", pattern) for pattern in patterns)
        return dict(zip(patterns, map(sorted, found), strict=True))

    assert matches(launch("cardis")) == matches(launch("redis"))


def test_a_typo_stops_start_up(launch, tmp_path):
    file = tmp_path / "cardis.conf"
    file.write_text("hz 10\nrequirpass hunter2\n")
    with pytest.raises(ServerExitError, match=r"cardis\.conf:2: unknown option") as refusal:
        launch(config=file)
    assert "hunter2" not in str(refusal.value)


def test_a_rewritten_file_survives_a_restart(launch, tmp_path):
    file = tmp_path / "cardis.conf"
    file.write_text("# Keep this.\nhz 10\ntimeout 500\n")
    server = launch(config=file)
    server.call("CONFIG", "SET", "timeout", 600, "masterauth", "hunter2 #")
    server.call("CONFIG", "REWRITE")
    server.restart()
    assert file.read_text().startswith("# Keep this.\nhz 10\ntimeout 600\n")
    assert server.call("CONFIG", "GET", "masterauth") == [b"masterauth", b"hunter2 #"]
    assert server.log.count("no effect: hz") == 1


def test_the_log_holds_no_password(launch):
    server = launch(requirepass="hunter2", loglevel="debug")
    with server.connect() as connection, pytest.raises(ReplyError, match="WRONGPASS"):
        connection.call("AUTH", "hunter2x")
    server.stop()
    assert server.log
    assert "hunter2" not in server.log


def test_client_kill_reaches_every_loop(cardis):
    victims = [cardis.connect() for _ in range(4)]
    for victim in victims:
        victim.call("PING")
    assert cardis.call("CLIENT", "KILL", "TYPE", "normal") >= len(victims)
    for victim in victims:
        with victim, pytest.raises(ConnectionError):
            victim.read()


@pytest.mark.parametrize(
    "load",
    [
        Load("PFADD sparse:{i} user:{new}", 500_000),
        Load("SETRANGE dense:{i} 12303 x", 5000),
        Load("SADD set:{i%100} user:{new}", 1_500_000),
    ],
    ids=["small keys", "dense-sized strings", "sets"],
)
def test_used_memory_tracks_resident_memory(launch, load):
    if is_sanitized():
        pytest.skip("a sanitizer changes what is resident")
    server = launch(appendonly="no", save="")

    def measure():
        memory = server.info("memory")
        return int(memory["used_memory"]), int(memory["used_memory_rss"])

    used_before, resident_before = measure()
    load.run(server)

    def ratio():
        used, resident = measure()
        return (resident - resident_before) / (used - used_before)

    wait_until(lambda: 0.8 < ratio() < 1.5, timeout=10)
