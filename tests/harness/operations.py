"""What an operator sees of a server, and a way to keep one loading."""

import contextlib
import fcntl
import http.client
import signal
from collections.abc import Iterator

from harness.resp import Connection
from harness.server import PATIENCE, Server, wait_until


def fetch(server: Server, target: str, **headers: str) -> tuple[int, str]:
    """The status and body of a page of the dashboard."""
    port = int(str(server.options["http_port"]))
    client = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    with contextlib.closing(client):
        client.request("GET", target, headers=headers)
        response = client.getresponse()
        return response.status, response.read().decode()


def is_answering(server: Server) -> bool:
    try:
        with Connection(server.port, PATIENCE) as connection:
            connection.send([["PING"]])
            connection.read()
    except ConnectionError:
        return False
    return True


@contextlib.contextmanager
def loading(server: Server) -> Iterator[None]:
    """Starts a server that has a snapshot, and keeps it loading until the block ends."""
    with (server.directory / "dump.rdb").open("rb") as snapshot:
        # A lease makes another process's open() wait. SIGURG, which announces that, is harmless.
        fcntl.fcntl(snapshot, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(snapshot, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        server.spawn()
        wait_until(lambda: is_answering(server))
        yield
