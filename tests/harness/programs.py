"""Where the programs under test, and the ones they are compared with, are found.

CARDIS_BUILD names the build folder (default: build). CARDIS_TOOLS names the folder that
scripts/install-dependencies fills with peers and clients (default: .tools).
"""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARDIS_BUILD", ROOT / "build")).resolve()
TOOLS = Path(os.environ.get("CARDIS_TOOLS", ROOT / ".tools")).resolve()

_SERVERS = {
    "cardis": "cardis-server",
    "redis": str(TOOLS / "redis/bin/redis-server"),
    "valkey": str(TOOLS / "valkey/bin/valkey-server"),
    # Debian's redis-tools holds the whole server under this name, without the system service.
    "debian": "/usr/bin/redis-check-rdb",
}
_FOLDERS = [TOOLS / "redis/bin", TOOLS / "valkey/bin", TOOLS / "bin"]


class MissingProgramError(Exception):
    """An optional peer or client is not installed."""


def program(name: str) -> Path:
    """Finds one of our own programs in the build, and any other in the tools or on PATH."""
    if name.startswith("cardis-"):
        if not (BUILD / name).exists():
            raise FileNotFoundError(f"{BUILD / name} is not built")
        return BUILD / name
    folders = [*map(str, _FOLDERS), *os.get_exec_path(), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise MissingProgramError(f"{name} is not installed: see scripts/install-dependencies")
    return Path(found)


def server_program(kind: str) -> Path:
    """`kind` is cardis, redis (8.8), valkey (9.1) or debian (the distribution's Redis)."""
    return program(_SERVERS[kind])


def is_sanitized() -> bool:
    """Sanitizers hold on to freed memory, so resident size says nothing in such a build."""
    return b"__asan_init" in server_program("cardis").read_bytes()
