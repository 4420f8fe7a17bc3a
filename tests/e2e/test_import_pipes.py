"""cardis-import on a pipe that stays open."""

import contextlib
import os
import signal
import subprocess
import zlib

import pytest

from harness.programs import program
from harness.server import PATIENCE, wait_until

LOG = '{} - - [14/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" 200 5\n'
ADDRESSES = ["192.0.2.1", "192.0.2.2", "192.0.2.3"]


@pytest.fixture
def redis(launch):
    return launch("debian", save="")


@contextlib.contextmanager
def importing(server, *arguments, ignored=()):
    def set_signals():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    command = [program("cardis-import"), f"--port={server.port}", "--pf", "--key=site", "--id=ip"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*command, *arguments], bufsize=0, preexec_fn=set_signals, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_visitors(server, count):
    wait_until(lambda: server.call("PFCOUNT", "site") == count)


@pytest.mark.parametrize("packed", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("", LOG),
        ("", '{{"ip":"{}"}}\n'),
        ("ip,page\r\n", "{},/\r\n"),
        ("ip,page\r", "{},/\r"),
        ('"A title with a stray quote\nip,page\n', "{},/\n"),
    ],
    ids=["log", "json", "crlf", "cr", "title"],
)
def test_each_row_arrives_without_the_next(redis, top, row, packed):
    packer = zlib.compressobj(wbits=31)
    with importing(redis) as process:
        for count, address in enumerate(ADDRESSES, 1):
            data = ((top if count == 1 else "") + row.format(address)).encode()
            if packed:
                data = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)
            for byte in data:
                process.stdin.write(bytes([byte]))
            wait_for_visitors(redis, count)
        summary, errors = process.communicate(packer.flush() if packed else b"", PATIENCE)
    assert (process.returncode, errors) == (0, b"")
    assert summary.startswith(b"Imported 3 rows")


def test_a_pipe_that_is_never_quiet_is_sent_too(redis):
    with importing(redis) as process:
        row = LOG.format(ADDRESSES[0]).encode()
        wait_until(lambda: process.stdin.write(row) and redis.call("PFCOUNT", "site") == 1)
        assert process.poll() is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("writer_ends", [False, True])
def test_a_signal_sends_every_whole_row(redis, number, writer_ends):
    with importing(redis) as process:
        process.stdin.write(b"ip\n192.0.2.1\n")
        wait_for_visitors(redis, 1)
        process.stdin.write(b"192.0.2.2\n192.0.2.3\n192.0.")
        process.send_signal(number)
        if writer_ends:
            process.stdin.close()
        assert process.wait(PATIENCE) == -number
        summary = process.stdout.read()
    assert summary.startswith(b"Imported 3 rows") and b"Interrupted" in summary
    assert redis.call("PFCOUNT", "site") == 3


def test_a_hang_up_under_nohup_changes_nothing(redis):
    with importing(redis, ignored=[signal.SIGHUP]) as process:
        process.stdin.write(b"ip\n192.0.2.1\n")
        wait_for_visitors(redis, 1)
        process.send_signal(signal.SIGHUP)
        process.communicate(b"192.0.2.2\n", PATIENCE)
    assert (process.returncode, redis.call("PFCOUNT", "site")) == (0, 2)


def test_a_named_pipe_is_read_once_its_writer_comes(redis, tmp_path):
    (tmp_path / "first").write_text("ip\n192.0.2.1\n")
    os.mkfifo(tmp_path / "pipe")
    with importing(redis, tmp_path / "first", tmp_path / "pipe") as process:
        wait_for_visitors(redis, 1)
        (tmp_path / "pipe").write_text("ip\n192.0.2.2\n")
        assert process.wait(PATIENCE) == 0
    assert redis.call("PFCOUNT", "site") == 2


def test_a_refusing_server_ends_the_import_while_the_pipe_is_quiet(redis):
    redis.call("CONFIG", "SET", "maxmemory", 1)
    with importing(redis) as process:
        process.stdin.write(b"ip\n192.0.2.1\n")
        assert process.wait(PATIENCE) == 2
        assert process.stderr.read().startswith(b'cardis-import: the server refused "site": OOM')
