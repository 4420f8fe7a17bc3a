"""Each way to install Cardis, from nothing to counting visitors. See scripts/check-install."""

import configparser
import contextlib
import os
import re
import shutil
import subprocess

import pytest

from harness.debian_root import Root, build_image
from harness.programs import ROOT, program
from harness.server import wait_until

# Servers run in a network namespace of their own, where this address stands for another host.
OUTSIDE = "192.0.2.1"
PASSWORD = "p@ss \"word\" \\x41 'é' $HOME"
VISITS_CSV = "user,time\nann,2026-03-14T10:00:00Z\nbob,2026-03-14T11:00:00Z\n"
IMPORT = "cardis-import --pf --key imported --id user /tmp/visits.csv"


class Network:
    def __init__(self, name):
        self.enter = ["ip", "netns", "exec", name]

    def run(self, command):
        return subprocess.run([*self.enter, *command], capture_output=True, text=True, timeout=60)

    def cli(self, *words, host="127.0.0.1"):
        result = self.run([program("redis-cli"), "--no-auth-warning", "-h", host, *words])
        return result.stdout.strip()

    def is_loaded(self):
        reply = self.cli("PING")
        return bool(reply) and not reply.startswith("LOADING")

    @contextlib.contextmanager
    def serving(self, command):
        with subprocess.Popen([*self.enter, *command]) as server:
            try:
                wait_until(lambda: server.poll() is not None or self.is_loaded())
                yield server
            finally:
                server.terminate()
        assert server.returncode == 0


@pytest.fixture
def network():
    name = f"cardis-{os.getpid()}"
    subprocess.run(["ip", "netns", "add", name], check=True)
    try:
        subprocess.run(["ip", "-n", name, "link", "set", "lo", "up"], check=True)
        subprocess.run(["ip", "-n", name, "address", "add", OUTSIDE, "dev", "lo"], check=True)
        yield Network(name)
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("roots")
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="module")
def stages(folder):
    return build_image(clone(folder / "context"), folder)


def clone(target):
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), target], check=True)
    return target


def enabled_services(root):
    return set(root.host_path("/etc/systemd/system").glob("*.wants/*"))


def check_runtime(network, root, folder):
    """Each program loads one C++ runtime, its own, and searches no folder of the compiler's."""
    for name in ["cardis-server", "cardis-import", "cardis-check"]:
        path = f"{folder}/{name}"
        loaded = network.run(root.command(["ldd", path])).stdout
        assert re.findall(r"libstdc\+\+\S* => (\S+)", loaded) == [
            f"{folder}/../lib/cardis/libstdc++.so.6"
        ]
        dynamic = subprocess.check_output(["readelf", "-d", root.host_path(path)], text=True)
        assert re.findall(r"path: \[(.*)\]", dynamic) == ["$ORIGIN/lib:$ORIGIN/../lib/cardis"]


def check_main_job(network, root, command):
    """Counts visitors from a client and from a file, and still has them after a restart."""
    root.host_path("/tmp/visits.csv").write_text(VISITS_CSV)
    with network.serving(command):
        assert network.cli("PFADD", "uv", "ann", "cy") == "1"
        assert network.cli("UV.CREATE", "zoned", "TZ", "Asia/Tokyo") == "OK"
        imported = network.run(root.command(IMPORT.split()))
        assert imported.returncode == 0, imported.stderr
        assert network.cli("PING", host=OUTSIDE) != "PONG"
    with network.serving(command):
        assert network.cli("PFCOUNT", "uv", "imported") == "3"


def test_container_does_the_main_job_without_root(network, stages):
    image = stages["image"]
    check_runtime(network, image, "/usr/bin")
    check_main_job(network, image, image.command(image.entrypoint))
    assert {path.stat().st_uid for path in image.host_path("/data").rglob("*")} == {999}


@pytest.mark.parametrize(
    ("environment", "arguments", "login", "answer"),
    [
        ([], [], [], "DENIED"),
        (["CARDIS_PASSWORD="], [], [], "DENIED"),
        ([f"CARDIS_PASSWORD={PASSWORD}"], [], [], "NOAUTH"),
        ([f"CARDIS_PASSWORD={PASSWORD}"], [], ["-a", PASSWORD], "PONG"),
        ([f"CARDIS_PASSWORD={PASSWORD}"], ["/etc/cardis/cardis.conf"], ["-a", PASSWORD], "PONG"),
        ([], ["--protected-mode", "no"], [], "PONG"),
    ],
)
def test_container_is_closed_until_opened(network, stages, environment, arguments, login, answer):
    image = stages["image"]
    with network.serving(image.command([*image.entrypoint, *arguments], environment)):
        assert network.cli(*login, "PING", host=OUTSIDE).startswith(answer)
        assert network.run(image.command(image.health_check)).returncode == 0
    assert network.run(image.command(image.health_check)).returncode != 0


def test_debian_package(network, folder, stages):
    root = Root(folder / "package")
    (package,) = stages["build"].host_path("build").glob("cardis_*.deb")
    shutil.copy(package, root.host_path("/tmp/cardis.deb"))
    root.run(
        "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq /tmp/cardis.deb"
    )

    unit = configparser.ConfigParser()
    unit.read_string(root.host_path("/lib/systemd/system/cardis.service").read_text())
    service = unit["Service"]
    root.user, root.workdir = f"{service['User']}:{service['Group']}", service["WorkingDirectory"]
    check_main_job(network, root, root.command(service["ExecStart"].split()))
    assert root.host_path("/etc/cardis/cardis.conf").stat().st_mode & 0o007 == 0

    root.user = "0:0"
    root.run(
        "apt-get purge -qq cardis; test ! -e /etc/cardis; test -d /var/lib/cardis/appendonlydir"
    )


def test_readme_commands_as_an_ordinary_user(network, folder):
    root = Root(folder / "readme")
    root.run("apt-get update -qq; apt-get install -qq ca-certificates sudo; useradd -m ann")
    root.run("rm -r /var/lib/apt/lists/*; echo 'ann ALL=NOPASSWD: ALL' > /etc/sudoers.d/ann")
    clone(root.host_path("/home/ann/cardis"))
    root.run("chown -R ann: /home/ann")
    root.user, root.workdir = "ann:ann", "/home/ann/cardis"

    refusal = network.run(root.command(["scripts/run"]))
    assert refusal.returncode == 1
    assert "Cardis needs GCC 16" in refusal.stderr
    root.add_micromamba()

    services = enabled_services(root)
    root.run("scripts/run --version")  # installs and builds, while the network is in reach
    root.run("sudo .tools/bin/cmake --install build")
    check_runtime(network, root, "/usr/local/bin")
    check_main_job(network, root, root.command(["scripts/run"]))
    root.run("scripts/test")
    assert enabled_services(root) == services
