"""Bare Debian 12 systems in folders, and enough of `docker build` to run our Dockerfile in them."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.programs import TOOLS, program

_LOCAL_AUTHORITIES = "/usr/local/share/ca-certificates"
_ENVIRONMENT = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp"]


def _bare_debian() -> Path:
    bare = TOOLS / "debian-12"
    if not bare.exists():
        partial = bare.with_suffix(".partial")
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", partial], check=True)
        for package_list in (partial / "var/lib/apt/lists").glob("*_*"):
            package_list.unlink()  # a container image has none
        partial.rename(bare)
    return bare


class Root:
    def __init__(self, path: Path) -> None:
        subprocess.run(["cp", "-a", _bare_debian(), path], check=True)
        self.path = path
        self.user = "0:0"
        self.workdir = "/"
        self.entrypoint: list[str] = []
        self.health_check: list[str] = []
        # It shares the host's network, so it needs the host's trust in any proxy on the way.
        if authorities := [*Path(_LOCAL_AUTHORITIES).glob("*.crt")]:
            _copy(authorities, self.host_path(_LOCAL_AUTHORITIES))

    def add_micromamba(self, folder: str = "/usr/local/bin") -> None:
        _copy([program("micromamba").resolve()], self.host_path(folder))

    def host_path(self, inside: str) -> Path:
        return self.path / Path(self.workdir, inside).relative_to("/")

    def command(self, words: Sequence[str], environment: Sequence[str] = ()) -> list[str]:
        """What runs `words` inside. Its mounts are private, and go when it ends."""
        terminals = 'mount -t devpts -o ptmxmode=666 devpts "$0/dev/pts"'
        mount = f'mount -t proc proc "$0/proc" && {terminals} && exec "$@"'
        outside = ["unshare", "--mount", "sh", "-c", mount, str(self.path)]
        enter = ["chroot", f"--userspec={self.user}", str(self.path)]
        inside = ["env", "-i", "-C", self.workdir, *_ENVIRONMENT, *environment]
        return [*outside, *enter, *inside, *words]

    def run(self, script: str) -> None:
        subprocess.run(self.command(["sh", "-ec", script]), stdin=subprocess.DEVNULL, check=True)


def _copy(sources: Sequence[Path], folder: Path) -> None:
    assert sources, "COPY matched no file"
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", *sources, folder], check=True)


def build_image(context: Path, folder: Path) -> dict[str, Root]:
    """Runs the Dockerfile in `context`. Returns its stages by name; the last one is "image".

    No image is pulled: a Root stands in for Debian's, and the host's micromamba for that image's.
    """
    allowed = (context / ".dockerignore").read_text().replace("!", "").split()
    for entry in context.iterdir():
        if entry.name not in [*allowed, "Dockerfile"]:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    stages: dict[str, Root] = {}
    for line in (context / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        match line.split():
            case ["FROM", "debian:12-slim", *alias]:
                name = alias[-1] if alias else "image"
                root = stages[name] = Root(folder / name)
            case ["WORKDIR", path]:
                root.host_path(path).mkdir(parents=True, exist_ok=True)
                root.workdir = path
            case ["COPY", "--from=mambaorg/micromamba:2", "/bin/micromamba", target]:
                root.add_micromamba(target)
            case ["COPY", origin, pattern, target] if origin.startswith("--from="):
                stage = stages[origin.removeprefix("--from=")]
                _copy([*stage.path.glob(pattern.lstrip("/"))], root.host_path(target))
            case ["COPY", ".", target]:
                _copy([*context.iterdir()], root.host_path(target))
            case ["COPY", *files, target]:
                _copy([context / file for file in files], root.host_path(target))
            case ["RUN", *_]:
                root.run(line.removeprefix("RUN"))
            case ["USER", user]:
                root.user = user
            case ["HEALTHCHECK", *_]:
                root.health_check = json.loads(line.partition(" CMD ")[2])
            case ["ENTRYPOINT", *_]:
                root.entrypoint = json.loads(line.removeprefix("ENTRYPOINT"))
            case [] | ["#" | "VOLUME" | "EXPOSE", *_]:
                pass
            case _:
                raise NotImplementedError(f"cannot replay: {line}")
    return stages
