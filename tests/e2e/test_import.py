"""cardis-import, against Cardis and against Redis."""

import contextlib
import gzip
import os
import pty
import random
import subprocess
import time
from collections import defaultdict

import pytest

from harness.programs import ROOT, program

FIXTURES = ROOT / "tests/fixtures/import"
DAILY = ["--pf", "--key", "{page}:{date}", "--id", "user_id", "--time", "ts"]
COUNTERS = ["--key", "{page}", "--id", "user_id", "--time", "ts"]
VISITORS = {
    "/home:2026-03-14": ["o'brien", "Zoë Müller"],
    "/a,b:2026-03-15": ["1001"],
    "/home:2026-04-03": ["1001"],
}


def run(server, *arguments, data=b"", password=None, stderr=subprocess.PIPE):
    command = [program("cardis-import"), "--port", str(server.port), *arguments]
    result = subprocess.run(
        command,
        input=data.encode() if isinstance(data, str) else data,
        env={"CARDIS_PASSWORD": password} if password else {},
        stdout=subprocess.PIPE,
        stderr=stderr,
        timeout=120,
        check=False,
    )
    result.stdout, result.stderr = result.stdout.decode(), (result.stderr or b"").decode()
    return result


def assert_holds(server, visitors):
    """Each key has exactly these ids: as many, and none of them new to it."""
    with server.connect() as client:
        assert sorted(client.call("KEYS", "*")) == sorted(key.encode() for key in visitors)
        for key, ids in visitors.items():
            assert client.call("PFCOUNT", key) == len(ids), key
            assert client.call("PFADD", key, *ids) == 0, key


@pytest.fixture
def redis(launch):
    return launch("debian", save="")


@pytest.mark.parametrize(
    "name", ["clean.csv", "spreadsheet.csv", "american.tsv", "joined.csv", "events.jsonl"]
)
def test_files_as_people_save_them_give_the_same_sketches(redis, name):
    result = run(redis, *DAILY, FIXTURES / name)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Imported 5 rows in ")
    assert_holds(redis, VISITORS)


def test_gzip_and_standard_input(peer):
    packed = gzip.compress((FIXTURES / "clean.csv").read_bytes())
    assert run(peer, *DAILY, data=packed + packed + bytes(512)).stdout.startswith(
        "Imported 10 rows"
    )
    assert_holds(peer, VISITORS)


@pytest.mark.parametrize("gzip_first", [True, False])
def test_gzip_joined_with_plain_text_stops_after_the_first(redis, gzip_first):
    plain = (FIXTURES / "clean.csv").read_bytes()
    packed = gzip.compress(plain)
    result = run(redis, *DAILY, data=packed + plain if gzip_first else plain + packed)
    assert result.returncode == 2
    assert "name each file instead of joining them" in result.stderr
    assert_holds(redis, VISITORS)


def test_access_log(redis):
    result = run(
        redis, "--pf", "--key", "{path}:{date}", "--id", "ip,agent", FIXTURES / "access.log"
    )
    assert (result.returncode, result.stderr) == (0, "")
    docs = ["2001:db8::7\x1fcurl/8.5", "192.0.2.9\x1fcurl/8.5", "192.0.2.8\x1f"]
    home = ["192.0.2.1\x1fMozilla/5.0 (X11; Linux)", "192.0.2.1\x1f" + r"say \"hi\" \\"]
    assert_holds(
        redis,
        {"/home:2026-03-14": home, "/docs:2026-03-15": docs, "-:2026-03-15": ["192.0.2.7\x1f-"]},
    )


def test_a_log_line_that_was_not_forwarded_has_no_such_id(redis):
    line = '192.0.2.1 - - [14/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl" "{}"\n'
    data = line.format("198.51.100.7") + line.format("-")
    result = run(redis, "--pf", "--key", "site", "--id", "forwarded_for", data=data)
    assert result.stderr.startswith('standard input:2: "forwarded_for" is empty')
    assert_holds(redis, {"site": ["198.51.100.7"]})


def test_key_pattern_and_nested_fields(redis):
    event = '{"at":"2026-03-31T23:30:00Z","user":{"id":18446744073709551615},"a.b":"x y"}'
    pattern = "{{{a.b}}}:{month}:{hour}"
    run(
        redis,
        "--pf",
        "--key",
        pattern,
        "--id",
        "user.id",
        "--time",
        "at",
        "--tz",
        "+02",
        data=event,
    )
    assert_holds(redis, {"{x y}:2026-04:2026-04-01T01": ["18446744073709551615"]})


def test_table_without_a_header(redis):
    rows = "".join((FIXTURES / "clean.csv").read_text().splitlines(keepends=True)[1:])
    assert "--columns" in run(redis, *DAILY, data=rows).stderr
    assert run(redis, *DAILY, "--columns", "ts,user_id,page", data=rows).returncode == 0
    assert_holds(redis, VISITORS)


def test_bad_rows_are_named_and_the_rest_is_imported(redis):
    redis.call("SET", "/taken:2026-03-14", "text")
    rows = [
        "ts,user_id,page",
        '2026-03-14,"two\nlines",/home',
        "\x1b[2Jsoon,a,/home",
        "2026-03-14,,/home",
        "2026-03-14,Lee, Ann,/home",
        '2026-03-14,"open,/home',
        '2026-03-14,"b",/home',
        "2026-03-14,c",
        "2026-03-14,1.23457E+15,/home",
        "2026-03-14,d,",
        "2026-03-14,e,/taken",
        "2026-03-14,NULL,/home",
        "2026-03-14,\\N,/home",
    ]
    result = run(redis, *DAILY, data="\n".join(rows))
    causes = dict(line.split(":", 2)[1:] for line in result.stderr.splitlines())
    expected = {
        "4": r'time "\x1b[2Jsoon"',
        "5": "no id",
        "6": "3 fields but found 4",
        "7": "quote",
        "9": "3 fields but found 2",
        "10": "rounded",
        "11": "no key",
        "12": "WRONGTYPE",
        "13": "no id",
        "14": "no id",
    }
    assert causes.keys() == expected.keys()
    assert all(cause in causes[line] for line, cause in expected.items()), causes
    assert result.returncode == 1
    assert "Imported 2 rows" in result.stdout
    assert "10 rows as bad" in result.stdout
    redis.call("DEL", "/taken:2026-03-14")
    assert_holds(redis, {"/home:2026-03-14": ["two\nlines", "b"]})


def test_only_the_first_bad_rows_are_listed(redis):
    result = run(redis, *DAILY, data='{"ts":1773479700,"uid":1}\n' * 1500)
    assert result.stderr.count('no column "user_id"; the object has "ts", "uid"') == 20
    assert "1,500 rows as bad. Pass --show-bad 1500" in result.stdout


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("ts,user_id,page\n03/04/2026,a,b", 'line 2: the day in "03/04/2026" could be first'),
        (
            "Title\nts;uid;page\n1;2;3",
            'line 2 has "ts", "uid", "page". Name the right one with --id',
        ),
        ("ts,User ID,user-id,page\n", 'more than one column is called "user_id"'),
        ("ts,user_id,page\n".encode("utf-16"), "not UTF-8"),
        ('[{"ts":1}]', "one JSON array"),
        (gzip.compress(b"ts,user_id,page\n2026-03-14,a,/home")[:-9], "cut short"),
        ("ts,user_id,page\n" + "x" * 2**21, "line 2 is longer than 1 MiB"),
    ],
    ids=["date", "missing", "twice", "utf-16", "array", "truncated", "long"],
)
def test_what_cannot_be_read_stops_with_the_cause(redis, data, message):
    result = run(redis, *DAILY, data=data)
    assert result.returncode == 2
    assert message in result.stderr
    assert redis.call("DBSIZE") == 0


def test_date_order_settles_an_ambiguous_date(redis):
    run(redis, *DAILY, "--date-order", "dmy", data="ts,user_id,page\n03/04/2026,a,b")
    assert_holds(redis, {"b:2026-04-03": ["a"]})


@pytest.mark.parametrize(
    ("data", "arguments", "option", "ids"),
    [
        ('id,q\na,"red\nb,27"\n', ["--id=id"], "--quotes none", ["a", "b"]),
        ("a;b,c\n", ["--id=id", "--columns=id,q"], "--separator semicolon", ["a"]),
        (
            '10.0.0.1 192.0.2.1 - - [14/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" 200 5\n',
            ["--id=ip"],
            "--client last",
            ["192.0.2.1"],
        ),
    ],
)
def test_the_option_that_a_stop_names_settles_it(redis, data, arguments, option, ids):
    flag, value = option.split()
    result = run(redis, "--pf", "--key=site", *arguments, data=data)
    assert result.returncode == 2
    assert f"pass {flag}" in result.stderr
    assert run(redis, "--pf", "--key=site", *arguments, flag, value, data=data).returncode == 0
    assert_holds(redis, {"site": ids})


def test_password_database_and_server_faults(launch):
    server = launch("debian", save="", requirepass="sesame")
    clean = FIXTURES / "clean.csv"
    assert "CARDIS_PASSWORD" in run(server, *DAILY, clean).stderr
    assert "WRONGPASS" in run(server, *DAILY, clean, password="wrong").stderr
    assert "pass --pf" in run(server, *COUNTERS, clean, password="sesame").stderr
    assert run(server, *DAILY, "--db", "3", clean, password="sesame").returncode == 0
    assert server.info("keyspace")["db3"].startswith("keys=3,")

    server.call("CONFIG", "SET", "maxmemory", 1)
    result = run(server, *DAILY, clean, password="sesame")
    assert result.returncode == 2
    assert "OOM" in result.stderr
    server.kill()
    assert "Connection refused" in run(server, *DAILY, clean).stderr


def test_progress_shows_on_a_terminal(redis):
    screen, terminal = pty.openpty()
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, screen)
        stack.callback(os.close, terminal)
        run(redis, *DAILY, FIXTURES / "clean.csv", stderr=terminal)
        assert b"100% of this file read" in os.read(screen, 4096)


def test_counters_match_adding_each_row_by_itself(cardis):
    """Over the night on which Berlin's clocks go back, into counters with different buckets."""
    settings = {"a": ["TZ", "Europe/Berlin", "BUCKET", "1h"], "b": ["TZ", "+05:45"], "c": []}
    chance = random.Random(1)
    rows = [
        (
            f"2025-10-{chance.randint(25, 27)}T{chance.randrange(24):02}:{chance.randrange(60):02}"
            + chance.choice(["", "Z", "-03:30"]),
            f"u{chance.randrange(500)}",
            chance.choice("abc"),
        )
        for _ in range(3000)
    ]
    with cardis.connect() as client:
        client.pipeline(["UV.CREATE", page, *settings[page]] for page in "ab")
        client.pipeline(["UV.CREATE", "model:" + page, *settings[page]] for page in "abc")
        client.pipeline(["UV.ADD", "model:" + page, when, user] for when, user, page in rows)
        data = "ts,user_id,page\n" + "\n".join(map(",".join, rows))
        assert run(cardis, *COUNTERS, data=data).returncode == 0
        for page in "abc":
            series = [
                ["UV.SERIES", key, "2025-10-24", "2025-10-29"] for key in (page, "model:" + page)
            ]
            imported, model = client.pipeline(series)
            assert imported == model
            assert sum(count for _, count in model) > 500

    changes = cardis.info("persistence")["rdb_changes_since_last_save"]
    assert run(cardis, *COUNTERS, data=data).returncode == 0
    assert cardis.info("persistence")["rdb_changes_since_last_save"] == changes


def test_counter_options(cardis):
    now = int(time.time())
    data = f"ts,user_id,page\n{now},a,p\n{now - 40 * 86400},b,p\n{now},c,text"
    cardis.call("SET", "text", "x")
    options = ["--bucket", "60m", "--tz", "asia/tokyo", "--retention", "2w", "--precision", "12"]
    for _ in range(2):
        result = run(cardis, *COUNTERS, *options, data=data)
        assert result.returncode == 1
        old, wrong_type = result.stderr.splitlines()
        assert ":3: " in old and "retention" in old
        assert ":4: " in wrong_type and "WRONGTYPE" in wrong_type
    assert {b"1h", b"Asia/Tokyo", b"14d", 12} <= set(cardis.call("UV.INFO", "p"))
    assert cardis.call("UV.COUNT", "p", "-", "+") == 1

    result = run(cardis, *COUNTERS, "--tz", "UTC", data=data)
    assert result.returncode == 2
    assert '"p" exists with tz Asia/Tokyo, not UTC; drop --tz' in result.stderr
    assert "cannot create" in run(cardis, "--key=q", *COUNTERS[2:], "--bucket=7m", data=data).stderr


def test_a_bad_id_for_an_exact_counter_costs_only_its_row(cardis):
    data = "ts,user_id,page\n" + "".join(f"2026-03-14,{user},p\n" for user in "12x34")
    result = run(cardis, *COUNTERS, "--exact", data=data)
    assert result.stderr.startswith("standard input:4: ")
    assert result.stderr.count("\n") == 1
    assert cardis.call("UV.COUNT", "p", "-", "+") == 4


def test_a_file_of_several_batches(cardis):
    rows = [(1773446400 + n % 3 * 86400, n % 997, n // 200_000) for n in range(600_000)]
    visitors = defaultdict(set)
    for when, user, page in rows:
        visitors[page, when].add(user)
    data = "ts,user_id,page\n" + "".join(f"{when},{user},{page}\n" for when, user, page in rows)
    assert run(cardis, *COUNTERS, data=data).stdout.startswith("Imported 600,000 rows")
    for (page, when), users in visitors.items():
        assert cardis.call("UV.COUNT", page, when * 1000, when * 1000) == len(users)
