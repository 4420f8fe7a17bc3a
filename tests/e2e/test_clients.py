"""A daily unique-visitor service, written for Redis, through real clients and tools."""

import json
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import pytest
import redis

from harness.programs import TOOLS, MissingProgramError, program
from harness.resp import ReplyError, encode
from harness.server import free_port, wait_until

WEEK = [f"uv:home:{day}" for day in range(7)]
# Each day has 400 visitors, half of them from the day before: 1,600 in the week.
VISITORS = {key: [f"user:{day * 200 + n}" for n in range(400)] for day, key in enumerate(WEEK)}
WEEK_COUNT = 1611  # Redis's estimate
VISITS = [["PFADD", key, visitor] for key in WEEK for visitor in VISITORS[key]]


@pytest.fixture
def filled(cardis):
    with cardis.connect() as connection:
        connection.pipeline([*VISITS, ["SADD", "pages", "home", "about"]])
    return cardis


def redis_cli(server, *arguments, **options):
    command = [program("redis-cli"), "-p", str(server.port), *arguments]
    return subprocess.check_output(command, timeout=60, **options).decode()


def test_the_expected_count_is_that_of_redis(peer):
    with peer.connect() as connection:
        assert connection.pipeline([*VISITS, ["PFCOUNT", *WEEK]])[-1] == WEEK_COUNT


@pytest.mark.parametrize("transaction", [False, True])
@pytest.mark.parametrize("protocol", [2, 3])
def test_redis_py(launch, protocol, transaction):
    if protocol == 3 and redis.VERSION < (5,):
        raise MissingProgramError("RESP3 needs redis-py 5 or later")
    login = {"username": "default", "password": "s3cret", "db": 2, "client_name": "tracker"}
    login |= {"protocol": 3} if protocol == 3 else {}
    servers = [launch(requirepass="s3cret") for _ in range(2)]
    live, archive = (redis.Redis("127.0.0.1", server.port, **login) for server in servers)
    with live, archive:
        for key, visitors in VISITORS.items():
            pipeline = live.pipeline(transaction=transaction)
            for visitor in visitors:
                pipeline.pfadd(key, visitor).expire(key, 86400)
            assert pipeline.execute()[:2] == [1, True]
        assert live.pfcount(*WEEK) == WEEK_COUNT
        assert live.pfmerge("week", *WEEK)
        assert 86000 < live.ttl(WEEK[0]) <= 86400
        assert archive.restore("week", 0, live.dump("week"))
        assert archive.pfcount("week") == WEEK_COUNT
        assert sorted(live.scan_iter("uv:*")) == [key.encode() for key in WEEK]
        assert live.info()["db2"]["keys"] == 8
        assert live.client_info()["name"] == "tracker"
        assert live.config_get("hll-sparse-max-bytes") == {"hll-sparse-max-bytes": "3000"}


@pytest.mark.parametrize(
    "modules", [Path("/usr/share/nodejs"), TOOLS / "node/node_modules"], ids=["debian", "current"]
)
def test_node_redis(launch, modules):
    if not (modules / "redis").exists():
        raise MissingProgramError(f"node-redis is not in {modules}")
    server = launch(requirepass="s3cret")
    output = subprocess.check_output(
        [program("node"), Path(__file__).with_name("daily_visitors.cjs")],
        input=json.dumps({"port": server.port, "password": "s3cret", "days": VISITORS}).encode(),
        env=os.environ | {"NODE_PATH": str(modules)},
        timeout=60,
    )
    assert json.loads(output) == {"union": WEEK_COUNT, "restored": WEEK_COUNT, "expires": True}


def test_go_redis_traffic(launch):
    """What go-redis 9 sends when it has a password, a database and a name."""
    server = launch(requirepass="s3cret")
    with server.connect() as connection:
        connection.call("reset")
        hello = connection.call("hello", 3, "auth", "default", "s3cret", "setname", "tracker")
        assert hello[b"proto"] == 3
        assert isinstance(hello[b"id"], int)
        assert connection.pipeline([["select", 2], ["client", "setname", "tracker"]]) == ["OK"] * 2
        with pytest.raises(ReplyError, match="unknown subcommand"):
            connection.call(
                "client", "maint_notifications", "on", "moving-endpoint-type", "internal-ip"
            )
        library = [["LIB-NAME", "go-redis(,go1.24)"], ["LIB-VER", "9.22.0"]]
        assert connection.pipeline(["client", "setinfo", *pair] for pair in library) == ["OK"] * 2
        for key, visitors in VISITORS.items():
            batch = [["multi"], ["pfadd", key, *visitors], ["expire", key, 86400], ["exec"]]
            assert connection.pipeline(batch) == ["OK", "QUEUED", "QUEUED", [1, 1]]
        assert connection.call("pfmerge", "week", *WEEK) == "OK"
        assert connection.call("restore", "copy", 0, connection.call("dump", "week")) == "OK"
        assert connection.call("pfcount", "copy") == WEEK_COUNT


@pytest.mark.parametrize("protocol", ["-2", "-3"])
def test_redis_cli_merges_and_moves_a_key(filled, protocol):
    assert redis_cli(filled, protocol, "PFMERGE", "week", *WEEK) == "OK\n"
    payload = filled.call("DUMP", "week")
    assert redis_cli(filled, protocol, "-x", "RESTORE", "copy", "0", input=payload) == "OK\n"
    assert redis_cli(filled, protocol, "PFCOUNT", "copy") == f"{WEEK_COUNT}\n"


@pytest.mark.parametrize("render", [encode, lambda words: " ".join(words).encode() + b"\r\n"])
def test_redis_cli_pipe(cardis, render):
    output = redis_cli(cardis, "--pipe", input=b"".join(map(render, VISITS)))
    assert f"errors: 0, replies: {len(VISITS)}" in output
    assert cardis.call("PFCOUNT", *WEEK) == WEEK_COUNT


def test_redis_cli_scan(filled):
    assert sorted(redis_cli(filled, "--scan", "--pattern", "uv:*").split()) == WEEK


@pytest.mark.parametrize("mode", ["--bigkeys", "--memkeys"])
def test_redis_cli_key_survey(filled, mode):
    output = redis_cli(filled, mode)
    assert re.search(r"^7 strings with [1-9]\d{3,} bytes", output, re.MULTILINE), output
    assert re.search(r"^1 sets with [1-9]", output, re.MULTILINE), output


def test_redis_cli_stat(filled):
    command = ["stdbuf", "-oL", program("redis-cli"), "-p", str(filled.port), "--stat"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(3)]
        process.kill()
    keys, memory, clients, blocked, requests, *_ = lines[2].split()
    assert (keys, blocked) == ("8", "0")
    assert re.fullmatch(r"[\d.]+[KM]", memory)
    assert int(clients) >= 1
    assert int(requests) > len(VISITS)


def test_redis_benchmark(cardis):
    tests = "ping,set,get,incr,sadd,spop,mset"
    command = [program("redis-benchmark"), "-p", str(cardis.port), "-n", "500", "-q", "-t", tests]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert result.stdout.count("requests per second") == 8  # PING is sent in two forms
    assert result.stderr == ""


def test_redis_exporter(filled):
    address = f"127.0.0.1:{free_port()}"
    command = [
        program("prometheus-redis-exporter"),
        f"-redis.addr=redis://127.0.0.1:{filled.port}",
        f"-web.listen-address={address}",
        f"-check-single-keys=db0={WEEK[0]}",
    ]

    def scrape():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{address}/metrics", timeout=60) as response:
                return response.read().decode()
        except OSError:
            return None

    with subprocess.Popen(command) as exporter:
        try:
            lines = wait_until(scrape).splitlines()
        finally:
            exporter.kill()
    samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    metrics = {name: float(value) for name, value in samples}
    assert metrics["redis_up"] == 1
    assert metrics['redis_exporter_last_scrape_error{err=""}'] == 0
    assert metrics['redis_db_keys{db="db0"}'] == 8
    assert metrics['redis_commands_total{cmd="pfadd"}'] == len(VISITS)
    assert metrics[f'redis_key_size{{db="db0",key="{WEEK[0]}"}}'] == filled.call("PFCOUNT", WEEK[0])
    assert metrics["redis_memory_used_bytes"] > 0
