"""A loaded server is killed at random moments. CARDIS_CRASH_ROUNDS sets how many times."""

import collections
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

ROUNDS = int(os.environ.get("CARDIS_CRASH_ROUNDS", "25"))


class Writer:
    """Numbers its transactions, so that a restart shows whether each is there, and whole."""

    def __init__(self, database):
        self.database = database
        self.checked = self.acknowledged = self.sent = 0

    def write_until_killed(self, connection, depth):
        try:
            connection.call("SELECT", self.database)
            while True:
                numbers = range(self.sent, self.sent + depth)
                self.sent += depth
                connection.send(command for n in numbers for command in self.transaction(n))
                for n in numbers:
                    replies = [connection.read().plain() for _ in self.transaction(n)]
                    assert replies[-1][0] == n + 1
                    self.acknowledged = n + 1
        except ConnectionError:
            connection.close()

    def transaction(self, n):
        visit = ["PFADD", f"uv:{n % 20}", n]
        return [["MULTI"], ["INCR", "count"], visit, ["SETBIT", "seen", n, 1], ["EXEC"]]

    def check(self, server):
        with server.connect() as connection:
            connection.call("SELECT", self.database)
            count = int(connection.call("GET", "count") or 0)
            assert self.acknowledged <= count <= self.sent
            assert connection.call("BITCOUNT", "seen") == count
            visits = (self.transaction(n)[2] for n in range(self.checked, count))
            assert not any(connection.pipeline(visits))
        self.checked = self.acknowledged = self.sent = count


def interrupted_work(directory):
    if (directory / "dump.rdb.tmp").exists():
        return "in a save"
    if any(directory.glob("appendonlydir/*.next")):
        return "in a rewrite"
    return "otherwise"


def test_no_acknowledged_write_is_lost(launch):
    chance = random.Random(1)
    server = launch(auto_aof_rewrite_min_size="1mb")
    with server.connect() as connection:  # so that snapshots take a while
        connection.pipeline(["SETRANGE", f"ballast:{n}", 20_000, "x"] for n in range(200))
    writers = [Writer(database) for database in (1, 2, 3)]
    kills = collections.Counter()

    for _ in range(ROUNDS):
        with ThreadPoolExecutor() as pool:
            try:
                runs = [
                    pool.submit(writer.write_until_killed, server.connect(), depth)
                    for writer, depth in zip(writers, (1, 8, 64), strict=True)
                ]
                time.sleep(chance.uniform(0, 0.02))
                with server.connect() as connection:
                    connection.send([[chance.choice(["BGSAVE", "BGREWRITEAOF", "PING"])]])
                    time.sleep(chance.uniform(0, 0.03))
            finally:
                server.kill()
        for run in runs:
            run.result()
        kills[interrupted_work(server.directory)] += 1

        server.options["appendfsync"] = chance.choice(["always", "everysec", "no"])
        server.start()
        assert server.call("DBSIZE") == 200
        for writer in writers:
            writer.check(server)

    transactions = sum(writer.checked for writer in writers)
    assert transactions > 0
    print(f"{transactions} transactions survived; kills: {dict(kills)}")
